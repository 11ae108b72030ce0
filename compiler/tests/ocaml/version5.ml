(* What OCaml 5 compiles or runs in its own way. `.ci/ocaml-5` compares this with its bytecode. *)

let attempt name action =
  try action () with failure -> Printf.printf "%s: %s\n" name (Printexc.to_string failure)

let[@tail_mod_cons] rec doubled = function [] -> [] | x :: rest -> (2 * x) :: doubled rest

let () =
  let long = doubled (List.init 2_000_000 Fun.id) in
  Printf.printf "%d %d\n" (List.length long) (List.nth long 1_999_999)

let () =
  Random.init 7;
  Printf.printf "%d %.6f %Ld\n" (Random.int 1000) (Random.float 1.) (Random.bits64 ());
  Printf.printf "%d %d\n" (String.hash "text") (String.seeded_hash 3 "");
  print_endline (Digest.to_hex (Digest.bytes (Bytes.of_string "abc")));
  [ 0; 3; 128; 300 ]
  |> List.iter (fun n -> print_endline Digest.BLAKE256.(to_hex (string (String.make n 'x'))));
  print_endline Digest.BLAKE512.(to_hex (file "version5.ml"))

let () =
  let keys = List.init 20 (fun n -> Domain.DLS.new_key (fun () -> n)) in
  Domain.DLS.set (List.hd keys) 100;
  Printf.printf "%d %b\n" (List.fold_left (fun sum key -> sum + Domain.DLS.get key) 0 keys)
    (Domain.is_main_domain ());
  let counter = Atomic.make_contended 1 in
  Atomic.incr counter;
  let swapped = Atomic.compare_and_set counter 2 5 in
  Printf.printf "%b %d\n" swapped (Atomic.exchange counter 0)

let () =
  let mutex = Mutex.create () in
  Mutex.protect mutex (fun () ->
      Printf.printf "%b\n" (Mutex.try_lock mutex);
      attempt "twice" (fun () -> Mutex.lock mutex));
  attempt "unlocked" (fun () -> Mutex.unlock mutex);
  Condition.signal (Condition.create ())

let () =
  let rec circular = lazy (Lazy.force circular + 1) and failing = lazy (failwith "lazy") in
  attempt "circular" (fun () -> print_int (Lazy.force circular));
  attempt "first" (fun () -> Lazy.force failing);
  attempt "second" (fun () -> Lazy.force failing)

let () =
  let floats = Float.Array.(append (make 2 1.5) (sub (init 4 float) 1 2)) in
  Float.Array.fill floats 0 1 9.;
  Float.Array.iter (Printf.printf "%g ") floats;
  let name, file = Filename.open_temp_file "unbuffered" "" in
  Out_channel.set_buffered file false;
  output_string file "ab";
  output_char file 'c';
  Printf.printf "%s %b %b\n" (In_channel.with_open_bin name In_channel.input_all)
    (Sys.is_regular_file name) (Out_channel.isatty file);
  Sys.remove name;
  Format.printf "@[<v>a@,b@]@."

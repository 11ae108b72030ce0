(* A tour of the standard library. *)
open Printf
module Names = Map.Make (String)
module Ints = Set.Make (Int)

let ints xs = print_endline (String.concat " " (List.map string_of_int xs))

let () =
  let table = Hashtbl.create 4 in
  for i = 0 to 40 do Hashtbl.replace table (sprintf "k%d" (i mod 17), [ float i ]) i done;
  Hashtbl.filter_map_inplace (fun _ v -> if v mod 3 = 0 then Some (v * 2) else None) table;
  ints (Hashtbl.fold (fun _ v rest -> v :: rest) table []);
  ints [ Hashtbl.hash "abc"; Hashtbl.hash (1, 2.5, 3L); Hashtbl.hash (Some [| `A |]) ];
  let names = Names.of_seq (List.to_seq [ ("b", 2); ("a", 1); ("c", 3) ]) in
  Names.iter (printf "%s=%d ") (Names.update "a" (Option.map succ) (Names.remove "c" names));
  ints Ints.(elements (diff (of_list (List.init 9 (fun i -> i * i mod 7))) (singleton 2)));
  let rec from n () = Seq.Cons (n, from (n + 1)) in
  let rec take n s = match s () with Seq.Cons (x, s) when n > 0 -> x :: take (n - 1) s | _ -> [] in
  ints (take 5 (Seq.filter (fun n -> n mod 3 = 0) (Seq.map (fun n -> n * n) (from 1))));
  let queue = Queue.create () and stack = Stack.create () in
  List.iter (fun n -> Queue.add n queue; Stack.push n stack) [ 1; 2; 3 ];
  ints [ Queue.pop queue; Stack.pop stack; Queue.length queue ];
  let a = Array.init 9 (fun i -> i * 5 mod 9) in
  Array.stable_sort (fun x y -> compare y x) a;
  ints (ListLabels.map ~f:succ (Array.to_list a))

let () =
  let b = Buffer.create 1 in
  Buffer.add_utf_8_uchar b (Uchar.of_int 0x20ac);
  Buffer.add_substitute b String.uppercase_ascii " $x ${yz} ";
  bprintf b "%5d|%-5s|%+.2e|%#x|%C|%S|%B|%a" 42 "ab" 1234.5 255 '\n' "q\"" true Buffer.add_char '!';
  print_endline (Buffer.contents b);
  print_endline (Digest.to_hex (Digest.string (Buffer.contents b)));
  Format.set_margin 30;
  Format.printf "@[<hov 2>list:@ %a@]@." Format.(pp_print_list ~pp_sep:pp_print_space pp_print_int) (List.init 20 Fun.id);
  Format.printf "@[<v>%s@,@{<b>%s@}@]@." (Format.asprintf "%.3f" Float.pi) (Filename.(concat (dirname "a/b.c") (basename "d/e")));
  Scanf.sscanf "12 abc 2.5 \"q\\n\" [x-y]" "%d %s %f %S [%[a-z-]]" (printf "%d %s %g %S %s\n");
  (try Scanf.sscanf "x" "%d" ignore with Scanf.Scan_failure cause -> print_endline cause);
  Arg.parse_argv [| "p"; "-n"; "3"; "rest" |] [ ("-n", Arg.Int (printf "%d "), "") ] print_endline ""

exception Custom of int * string

let () =
  let once = lazy (print_string "forced "; 1.5) and failing = lazy (failwith "no") in
  printf "%b " (Lazy.is_val once);
  printf "%g " (Lazy.force once +. match once with (lazy x) -> x);
  printf "%g " (Lazy.force (Lazy.from_val 2.5));
  List.iter (fun _ -> try Lazy.force failing with Failure s -> print_string s) [ 1; 2 ];
  let rec self = lazy (Lazy.force self + 1) in
  (try ignore (Lazy.force self) with e -> print_endline (Printexc.to_string e));
  print_endline (Printexc.to_string (Custom (1, "a")));
  Printexc.register_printer (function Custom (n, _) -> Some (string_of_int n) | _ -> None);
  print_endline (Printexc.to_string (Custom (2, "b")));
  (try Fun.protect ~finally:(fun () -> print_string "finally ") (fun () -> raise Exit) with Exit -> print_endline "exit");
  Random.init 42;
  ints (List.init 5 (fun _ -> Random.int 1000));
  printf "%h %Ld %b\n" (Random.float 1.) (Random.int64 1_000_000_000_000L) (Random.bool ())

let () =
  let before = Gc.minor_words () in
  Gc.set { (Gc.get ()) with space_overhead = 200 };
  Gc.full_major ();
  printf "%d %b %b\n" (Gc.get ()).space_overhead ((Gc.stat ()).minor_words >= before) (Gc.allocated_bytes () > 0.);
  let block = Obj.new_block 3 2 in
  Obj.set_field block 1 (Obj.repr "s");
  ints Obj.[ tag block; size (dup block); tag (field block 1); tag (repr 1); tag (repr 1.); tag (repr ints); size (repr "8 bytes."); size (repr 1.) ];
  print_string (Printexc.get_backtrace ());
  let key = ref 1 and weak = Weak.create 1 in
  Weak.set weak 0 (Some key);
  printf "%b %d %b\n" (Weak.check weak 0) !key (Sys.getenv_opt "NO_SUCH_VARIABLE" = None);
  let name, out = Filename.open_temp_file "tour" ".txt" in
  fprintf out "one\n%d" 2;
  close_out out;
  let file = open_in name in
  print_endline (input_line file);
  Scanf.bscanf (Scanf.Scanning.from_channel file) "%d" (printf "%d\n");
  close_in file;
  Sys.remove name;
  printf "%b %d\n" (Sys.file_exists name) (Array.length Sys.argv);
  exit 3

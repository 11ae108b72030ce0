(* Marshalled bytes are OCaml's own, and read back as the same value. *)
type t = Leaf | Node of t * string * t | Wide of int * int * int * int * int * int * int * int

let check value =
  let bytes = Marshal.to_string value [ No_sharing ] in
  Printf.printf "%s %b\n" (Digest.to_hex (Digest.string bytes)) (Marshal.from_string bytes 0 = value)

let attempt f = try ignore (f ()) with e -> print_endline (Printexc.to_string e)

let () =
  check [ 0; 63; 64; -1; 127; 128; -129; 32767; 32768; (1 lsl 30) - 1; 1 lsl 30; -(1 lsl 30); min_int ];
  check (List.map (fun n -> String.make n 'x') [ 0; 31; 32; 255; 256 ]);
  check (1.5, [| 2.5 |], Array.make 300 0.25, [||], -1l, -2L, -3n, Nativeint.max_int);
  check (Node (Leaf, "a", Wide (1, 2, 3, 4, 5, 6, 7, 8)), `A 1, Lazy.from_val 3);
  check (List.init 100_000 Fun.id);
  let cell = ref 1 in
  let rec cycle = cell :: cell :: cycle in
  let bytes = Marshal.to_bytes cycle [] in
  Printf.printf "%S %d\n" (Bytes.to_string bytes) (Marshal.total_size bytes 0);
  let copy : int ref list = Marshal.from_bytes bytes 0 in
  incr (List.hd copy);
  Printf.printf "%d %d\n" !(List.nth copy 5) !cell;
  attempt (fun () -> Marshal.to_string check []);
  attempt (fun () -> Marshal.to_buffer (Bytes.create 22) 0 22 "too long" []);
  attempt (fun () -> Marshal.from_string (String.make 30 'x') 0);
  let name, out = Filename.open_temp_file "marshal" "" in
  output_value out (Some "saved");
  close_out out;
  let file = open_in_bin name in
  Option.iter print_endline (input_value file);
  attempt (fun () -> input_value file);
  Sys.remove name

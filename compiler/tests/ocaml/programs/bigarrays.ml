open Bigarray

let attempt f = try f () with Invalid_argument text -> print_endline text
let ints items = print_endline (String.concat " " (List.map string_of_int items))

(* Through the runtime, since the kind is not known here. *)
let[@inline never] through kind show items =
  let a = Array1.of_array kind c_layout (Array.of_list items) in
  List.iteri (fun i _ -> print_string (show a.{i} ^ " ")) items;
  let saved = Stdlib.Marshal.to_string (a, a, Array1.sub a 0 1) [] in
  let copy, _, first = Stdlib.Marshal.from_string saved 0 in
  Printf.printf "%s %b %s " (Digest.to_hex (Digest.string saved)) (copy = a) (show first.{0});
  ints [Array1.size_in_bytes a; Hashtbl.hash a; compare a (Array1.sub a 1 1); compare a a]

let () =
  let numbers = [-1; 300; 70_000; min_int + 5; 7] in
  List.iter (fun run -> run string_of_int numbers)
    [through int8_signed; through int8_unsigned; through int16_signed; through int16_unsigned; through int];
  through float32 string_of_float [0.1; -0.; 1e40];
  through float64 string_of_float [0.1; -0.; 1e40];
  through int32 Int32.to_string [-1l; Int32.max_int];
  through int64 Int64.to_string [-1L; Int64.max_int];
  through nativeint Nativeint.to_string [-1n; Nativeint.max_int];
  through char (String.make 1) ['a'; 'z'];
  through complex32 (fun z -> string_of_float z.Complex.im) [Complex.i; { re = 2.; im = 0.1 }];
  through complex64 (fun z -> string_of_float z.Complex.im) [Complex.i; { re = 2.; im = 0.1 }]

(* In line. *)
let () =
  let s8 = Array1.create int8_signed c_layout 2 and s16 = Array1.create int16_signed fortran_layout 2 in
  let u16 = Array1.create int16_unsigned c_layout 2 and wide = Array1.create int c_layout 2 in
  s8.{1} <- 200; s16.{2} <- 40_000; u16.{1} <- -1; wide.{1} <- min_int;
  ints [s8.{1}; s16.{2}; u16.{1}; wide.{1}];
  let small = Array1.create int32 c_layout 2 and floats = Array1.create float64 c_layout 2 in
  small.{1} <- -5l; floats.{1} <- 2.5;
  ints [Int32.to_int small.{1}; truncate (2. *. (Array1.sub floats 1 1).{0})];
  attempt (fun () -> s16.{0} <- 1);
  attempt (fun () -> ints [s8.{2}])

let () =
  let c = Array3.init int c_layout 2 3 4 (fun i j k -> 100 * i + 10 * j + k) in
  let f = Array3.change_layout c fortran_layout in
  ints [c.{1, 2, 3}; f.{4, 3, 2}; f.{1, 2, 1}; Array3.dim1 f];
  let row = Array3.slice_left_1 c 1 2 and plane = Array3.slice_right_2 f 2 in
  row.{0} <- -1;
  ints [c.{1, 2, 0}; plane.{1, 3}; (Array3.sub_right f 2 1).{2, 1, 1}];
  Array1.fill row 9;
  Array1.blit row (Array3.slice_left_1 c 0 0);
  let flat = reshape_1 (genarray_of_array3 c) 24 in
  ints (List.init 24 (Array1.get flat));
  ints [Genarray.get (genarray_of_array3 f) [|1; 1; 2|]];
  attempt (fun () -> ints [c.{0, 3, 0}]);
  attempt (fun () -> ignore (Array1.sub flat 20 5));
  attempt (fun () -> Array1.blit row flat);
  attempt (fun () -> ignore (reshape_1 (genarray_of_array3 c) 23));
  attempt (fun () -> ignore (Array1.create int c_layout (-1)));
  attempt (fun () -> ignore (Genarray.get (genarray_of_array3 c) [|1|]))

(* Every primitive on numbers, with operands that no pass can know. *)
open Printf

let id = Sys.opaque_identity
let pairs xs f = List.iter (fun a -> List.iter (fun b -> f (id a) (id b)) xs) xs
let tests = List.iter (fun b -> print_char (if b then 't' else 'f'))

let () =
  pairs [ min_int; -7; 3 ] (fun a b ->
      List.iter (printf "%d ") [ a + b; a - b; a * b; a / b; a mod b; -a; a land b; a lor b; a lxor b; compare a b ];
      List.iter (printf "%d ") [ a lsl (b land 15); a lsr (b land 15); a asr (b land 15) ];
      tests [ a = b; a <> b; a < b; a <= b; a > b; a >= b; not (a < b) ];
      print_newline ())

let () =
  pairs [ Int32.min_int; -7l; 3l ] (fun a b ->
      let open Int32 in
      let n = to_int b land 15 in
      List.iter (printf "%ld ") [ add a b; sub a b; mul a b; div a b; rem a b; neg a; logand a b; logor a b; logxor a b ];
      List.iter (printf "%ld ") [ shift_left a n; shift_right a n; shift_right_logical a n; shift_left a 3; of_int n ];
      printf "%d %Ld %nd " (Stdlib.compare a b) (Int64.of_int32 a) (Nativeint.of_int32 a);
      tests [ a = b; a <> b; a < b; a <= b; a > b; a >= b ];
      print_newline ())

let () =
  pairs [ Int64.min_int; -7L; 0x1_0000_0003L ] (fun a b ->
      let open Int64 in
      let n = to_int b land 63 in
      List.iter (printf "%Ld ") [ add a b; sub a b; mul a b; div a b; rem a b; neg a; logand a b; logor a b; logxor a b ];
      List.iter (printf "%Ld ") [ shift_left a n; shift_right a n; shift_right_logical a n; of_float (to_float b) ];
      let x = to_nativeint a and y = to_nativeint b in
      List.iter (printf "%nd ") Nativeint.[ add x y; div x y; neg x; shift_right_logical x 4; of_int n; succ 5n ];
      printf "%d %d %ld %ld %Ld " (Stdlib.compare a b) (Stdlib.compare x y) (to_int32 b) (Nativeint.to_int32 y) (of_nativeint y);
      tests [ a = b; a <> b; a < b; a <= b; x > y; x >= y ];
      print_newline ())

let () =
  pairs [ -0x1.8p-1; 1_0.5; 1e300; infinity ] (fun a b ->
      List.iter (printf "%h ") [ a +. b; a *. b; -.a; abs_float a; floor a; ceil b; sqrt (abs_float a) ];
      let c = a -. b in
      tests [ c = b; c <> b; c < b; c <= b; c > b; c >= b; not (c < b); Float.sign_bit a ];
      printf " %d %Ld\n" (compare c b) (Int64.bits_of_float a));
  let x = id 0.5 in
  List.iter (printf "%.10f ") [ x /. 3.; x ** 2.5; exp x; log x; sin x; cos x; tan x; asin x; acos x; atan x; atan2 x 2.; mod_float 7. x ];
  printf "%d %g\n" (int_of_float (x -. 3.)) (Int64.float_of_bits (id 0x4000_0000_0000_0000L))

external swap16 : int -> int = "%bswap16"
external swap32 : int32 -> int32 = "%bswap_int32"
external swap64 : int64 -> int64 = "%bswap_int64"
external swap_native : nativeint -> nativeint = "%bswap_native"

type vector = { mutable x : float; y : float; z : float }
type wide = { a : int; b : int; c : int; d : int; e : int; f : int; mutable g : int }

let () =
  printf "%x %lx %Lx %nx\n" (swap16 (id 0x1234)) (swap32 (id 0x12345680l)) (swap64 (id 0x12L)) (swap_native (id 0x34n));
  let b = Bytes.make 14 '\000' in
  Bytes.set_int16_le b 0 (-2); Bytes.set_int32_be b 2 (-3l); Bytes.set_int64_le b 6 (-4L);
  printf "%S %d %ld %Ld\n" (Bytes.to_string b) (Bytes.get_int16_le b 0) (Bytes.get_int32_be b 2) (Bytes.get_int64_le b 6);
  let v = id { x = 1.; y = 2.; z = 3. } in
  let w = { v with y = 5. } and r = { (id { a = 1; b = 2; c = 3; d = 4; e = 5; f = 6; g = 7 }) with c = 0 } in
  v.x <- v.y +. w.z;
  r.g <- r.g + r.c;
  let twice x = [| x; x |] and fresh () = [| 1.; 2.; 3.; 4.; 5. |] in
  let floats = twice v.x and first = fresh () in
  floats.(1) <- w.x; first.(0) <- 9.;
  Array.iter (printf "%g ") (Array.concat [ floats; [||]; first; fresh () ]);
  printf "%d %d %d %d %b %s\n" r.g Sys.word_size Sys.int_size Sys.max_array_length Sys.big_endian Sys.os_type

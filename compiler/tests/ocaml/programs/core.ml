(* The order of evaluation, mutable variables, handlers, loops, matches and checks. *)
let say s x = print_string s; x
let show n = print_int n; print_char ' '
let attempt f = try show (f ()) with e -> print_string (Printexc.to_string e ^ " ")

let () =
  show ((say "f" ( + )) (say "a" 1) (say "b" 2));
  show (fst (say "c" 1, say "d" 2));
  for i = say "e" 1 to say "f" 2 do show i done;
  if say "g" false && say "h" true || say "i" true then print_newline ()

(* The handler sees the value that a variable had when the exception was raised. *)
let progress fail =
  let r = ref 0 and s = ref 10 in
  (try r := 1; fail 1; r := 2; incr s; fail 2; r := 3; s := !s / (!r - 3) with _ -> r := !r * 100);
  !r + !s

let () = List.iter (fun k -> show (progress (fun n -> if n = k then raise Exit))) [ 1; 2; 3 ]

(* The result of a call starts a variable of a loop, and is used inside the loop too. *)
let grow f =
  let x = f () in
  let r = ref x in
  while !r < 100 do r := !r + x done;
  !r

let () =
  show (grow (fun () -> 7));
  for i = max_int - 1 to max_int do show (i - max_int) done;
  for i = min_int + 1 downto min_int do show (i - min_int) done;
  for _ = 1 to 0 do assert false done;
  let r = ref 1 in
  show (!r + (r := 5; 10) + !r);
  print_newline ()

type t = A | B | C | D of int | E of int * int | F of { mutable x : int; y : float }

let rank = function A -> 0 | C -> 1 | D n -> n | F { x; _ } -> x | _ -> -1
let full = function A -> 1 | B -> 2 | C -> 3 | D _ -> 4 | E (a, _) | F { x = a; _ } -> a
let letter = function 'a' .. 'f' -> 1 | 'x' | 'z' -> 2 | '\'' | ')' | ' ' | '\255' -> 3 | _ -> 0
let poly = function `A -> 1 | `B n -> n | `Long (_, n) -> n

let word = function
  | "a" -> 1 | "b\"" -> 2 | "c\n" -> 3 | "\200" -> 4 | "" -> 5 | "x/1" -> 6 | "g)" -> 7 | "h" -> 8
  | "i" -> 9 | "j" -> 10 | "a long string" -> 11 | _ -> 0

let () =
  List.iter (fun v -> show (rank v); show (full v)) [ A; B; C; D 7; E (8, 9); F { x = 6; y = 0. } ];
  String.iter (fun c -> show (letter c)) "agxyz') \255";
  List.iter (fun v -> show (poly v)) [ `A; `B 2; `Long (0, 3) ];
  List.iter (fun s -> show (word s)) [ "a"; "b\""; "c\n"; "\200"; ""; "x/1"; "g)"; "j"; "k"; "a long string" ];
  show (match Bool.to_int (Sys.opaque_identity 1 < 2) with 0 -> 5 | 1 -> 6 | 2 -> 7 | 3 -> 9 | _ -> 8);
  print_newline ()

let ( */ ) a b = a * b / 2
let ( .%() ) a i = a.(i)
let ( .%[]<- ) a i x = a.(i) <- x
let ( let* ) x f = f x

let () =
  let a = [| 1; 2; 3 |] and zero = Sys.opaque_identity 0 in
  a.%[0] <- 4 */ 5;
  let* x = a.%(0) in
  show x;
  attempt (fun () -> a.(3));
  attempt (fun () -> a.(-1));
  attempt (fun () -> Char.code "abc".[3]);
  attempt (fun () -> String.get_uint16_le "abc" 1);
  attempt (fun () -> String.get_uint16_le "abc" 2);
  attempt (fun () -> String.get_uint16_le "abc" (-1));
  attempt (fun () -> 1 / zero);
  attempt (fun () -> 1 mod 0);
  attempt (fun () -> min_int / (zero - 1));
  attempt (fun () -> Int64.to_int (Int64.rem 1L (Int64.of_int zero)));
  attempt (fun () -> match List.assoc 1 [] with n -> n | exception Not_found -> failwith "inner");
  attempt (fun () -> let exception Local of int in try raise (Local 3) with Local n -> n);
  attempt (fun () -> let rec depth n = 1 + depth (n + 1) in depth 0);
  print_newline ()

(* The dump of this class has a name with a space. *)
class constrained = (object end : object end)

let () =
  attempt (fun () -> ignore (new constrained); 1);
  List.iter (fun (tag, size) -> attempt (fun () -> Obj.size (Obj.new_block tag size))) [ 255, 1; 252, 0; 3, 2 ];
  print_newline ()

let rec ones = 1 :: twos and twos = 2 :: ones
type point = { u : float; v : float }
type node = { id : int; next : node; get : unit -> int }

let () =
  let rec n = { id = 1; next = m; get } and m = { id = 2; next = n; get = count } and get () = n.next.id
  and count = let r = ref 0 in fun () -> incr r; if !r < 3 then count () else !r
  and p = { u = 1.5; v = float 2 } and later = lazy (p.u +. p.v) in
  List.iter show [ List.nth ones 5; n.get (); m.get (); m.next.next.id; truncate (Lazy.force later) ];
  print_newline ();
  at_exit (fun () -> print_string "last");
  raise Not_found

(* OCaml finds these tags by comparisons, which a tag with an argument goes through too. *)
let () =
  let other = function `P n -> string_of_int n | _ -> "other" in
  let sparse = function `A -> "a" | `Bb -> "b" | `Ccc -> "c" | `Dddd -> "d" | `Eeeee -> "e" | v -> other v in
  let dense = function `A | `B | `C -> "near" | v -> other v in
  List.iter
    (fun v -> print_endline (Sys.opaque_identity sparse v ^ Sys.opaque_identity dense v))
    [`A; `B; `Bb; `Eeeee; `Q; `P (Sys.opaque_identity 42)]

(* Polymorphic code that the passes may specialise, at one type, at several, and behind the runtime's back. *)

let largest array = Array.fold_left max array.(0) array
let swap array = let first = array.(0) in array.(0) <- array.(1); array.(1) <- first
let least a b = if a < b then a else b
let show flag = print_string (if flag then "y" else "n")

let () =
  let numbers = Array.init 5 (fun i -> (i * 7) mod 5) and floats = [| 0.5; nan; 2.5 |] in
  print_int (largest numbers);
  swap floats;
  swap (Array.append [||] (Array.sub numbers 1 2));
  print_float floats.(1);
  print_float (least nan 1.);
  print_float (least 1. nan);
  print_float (max 1. (Sys.opaque_identity 2.));
  print_string (min "b" "ab");
  show (max (Some 1) None = Some 1);
  show (max (Obj.repr (numbers.(0) + 1)) (Obj.repr "text") == Obj.repr 1);
  print_newline ()

(* A forced lazy value equals the number in it. A block that is filled in later may hold anything. *)
let () =
  let delayed = lazy (Sys.opaque_identity 3) in
  print_int (Lazy.force delayed);
  show (compare delayed (Lazy.from_val 3) = 0);
  let rec ring = 1 :: 2 :: ring in
  print_int (max (List.hd ring) (List.nth ring 3));
  let slot = ref None in
  (try raise (Failure (Stdlib.Marshal.to_string [ 1 ] []))
   with Failure text -> slot := Some (Stdlib.Marshal.from_string text 0));
  show (!slot = Some [ 1 ]);
  let fields = Obj.repr (1.5, 2.5) in
  print_float (Obj.obj (Obj.field fields 1));
  print_newline ()

type _ typed = Number : int typed | Text : string typed
type 'a holder = { held : 'a; mutable spare : 'a }

let describe : type a. a typed -> a holder -> string =
 fun typed holder ->
  holder.spare <- holder.held;
  match typed with Number -> string_of_int holder.held | Text -> holder.spare

let () =
  for i = 0 to 2 do
    print_string (describe Number { held = i; spare = 0 });
    print_string (describe Text { held = String.make i 'x'; spare = "" })
  done;
  let counter = Atomic.make 1 in
  print_int (Atomic.fetch_and_add counter 2);
  show (Atomic.compare_and_set counter 1 5);
  show (Atomic.compare_and_set counter 3 5);
  print_int (Atomic.exchange counter 0);
  print_newline ()

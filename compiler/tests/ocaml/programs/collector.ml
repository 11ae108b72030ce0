(* Weak references, ephemerons and finalisers. Each value is made in a function, so that no frame keeps it. *)
let[@inline never] fresh n = ref (Sys.opaque_identity n)
let say = print_endline

let () =
  let weak = Weak.create 3 and kept = fresh 1 in
  let[@inline never] fill () = Weak.set weak 0 (Some kept); Weak.set weak 1 (Some (fresh 2)) in
  fill ();
  Gc.full_major ();
  List.iter (fun i -> say (match Weak.get weak i with Some r -> string_of_int !r | None -> "gone")) [0; 1; 2];
  Weak.blit weak 0 weak 2 1;
  say (string_of_bool (Weak.check weak 2 && Weak.length weak = 3));
  (try ignore (compare weak (Weak.create 3)) with Invalid_argument text -> say text);
  ignore (Sys.opaque_identity kept)

(* Data keeps the next key alive, and does not keep its own. *)
let () =
  let module E = Ephemeron.K1 in
  let root = fresh 0 and chain = Array.init 4 (fun _ -> E.create ()) in
  let[@inline never] fill () =
    let second = fresh 1 and lone = fresh 3 in
    List.iteri (fun i (key, data) -> E.set_key chain.(i) key; E.set_data chain.(i) data)
      [second, fresh 2; root, second; lone, lone] in
  fill ();
  Gc.full_major ();
  Array.iter (fun e -> say (string_of_bool (E.check_data e))) chain;
  ignore (Sys.opaque_identity root)

let () =
  let revived = ref [] in
  let[@inline never] watch () =
    for i = 1 to 3 do Gc.finalise (fun r -> revived := r :: !revived) (fresh i) done;
    Gc.finalise_last (fun () -> revived := fresh 10 :: !revived) (fresh 4) in
  watch ();
  Gc.full_major ();
  Gc.full_major ();
  List.iter (fun n -> say (string_of_int n)) (List.sort compare (List.map ( ! ) !revived));
  try Gc.finalise ignore 1 with Invalid_argument text -> say text

(* Old objects that are given young ones, one by one and in bulk. *)
let () =
  let table = Array.make 20_000 [] in
  Gc.minor ();
  for round = 1 to 3 do
    Array.iteri (fun i old -> table.(i) <- (i + round) :: old) table;
    Array.blit (Array.init 100 (fun i -> [i])) 0 table (100 * round) 100;
    Array.fill table (1000 * round) 50 [round]
  done;
  say (string_of_int (Array.fold_left (List.fold_left ( + )) 0 table))

let () =
  let show = function Sys.Signal_default -> "default" | Signal_ignore -> "ignore" | Signal_handle _ -> "handle" in
  List.iter (fun it -> say (show (Sys.signal Sys.sigusr1 it))) [Signal_handle ignore; Signal_ignore; Signal_default];
  try Sys.set_signal 1000 Signal_ignore with Invalid_argument text -> say text

(* A variable at top level keeps its value, though nothing reads it again. *)
let key = fresh 1
let weak = Weak.create 2
let () = Weak.set weak 0 (Some key); Gc.full_major (); say (string_of_bool (Weak.check weak 0))
let () = say (string_of_int (Obj.reachable_words (Obj.repr (let r = fresh 1 in [r; r]))))

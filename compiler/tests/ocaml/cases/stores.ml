(* Only the loads and stores of integers are marked. *)
type t = { mutable count : int; mutable last : string option }
let stores t (flags : bool array) total =
  t.count <- !total;
  t.last <- None;
  Array.unsafe_set flags 0 (Array.unsafe_get flags 1);
  incr total

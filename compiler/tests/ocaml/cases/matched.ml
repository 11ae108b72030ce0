(* Every field of a pattern is immutable, and the type has no constant constructor to test for. *)
type t = Leaf of int | Pair of t * t | Named of string
let matched = function Pair (Leaf a, _) -> a | _ -> 0

(* An immutable field is loaded once, and a mutable one again after a call. *)
type t = { p : int; mutable q : int; name : string }
let imm r f = let a = r.p and b = r.q in f (); (a - r.p, b - r.q, r.name)

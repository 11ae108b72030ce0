(* No polymorphic comparison is left. *)
let mx (a : int) b = max a b + 1

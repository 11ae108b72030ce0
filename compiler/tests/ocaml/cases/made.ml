(* No bounds check is left. *)
let made n = let a = Array.make n 0 in for i = 0 to n - 1 do a.(i) <- i done; a

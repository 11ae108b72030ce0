(* Floats are compared unboxed. An option may be an integer or a block, so it needs the runtime. *)
let lower a b option = (min (a +. 1.) b, min option None)

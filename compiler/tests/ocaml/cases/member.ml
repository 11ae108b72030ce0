(* Each application of a functor gets its own copy, so `mem` compares without a call. *)
module Numbers = Set.Make (Int)
module Words = Set.Make (String)
let _ = Sys.opaque_identity Words.mem
let member x set = Numbers.mem x set

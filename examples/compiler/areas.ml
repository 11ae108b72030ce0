(* The areas of a square and of a circle, whose size is the first argument. *)
let () =
  let size = float_of_string Sys.argv.(1) in
  List.iter
    (fun shape -> Printf.printf "%.2f\n" (Shapes.area shape))
    [ Shapes.Square size; Shapes.Circle size ]

(* The parts of the compiler's interface that are particular to OCaml 4.13 and 4.14. *)

let with_info ~source_file ~output_prefix =
  Compile_common.with_info ~native:false ~tool_name:"ocamlc" ~source_file ~output_prefix
    ~dump_ext:"cmo"

let unit_name (info : Compile_common.info) = info.module_name

(* A load's index, and whether Lambda shows the field to be immutable, and an integer. *)
let load = function
  | Lambda.Pfield index -> Some (index, false, false)
  | _ -> None

(* The parts of the compiler's interface that are particular to OCaml 5.3. *)

let with_info ~source_file ~output_prefix =
  Compile_common.with_info ~native:false ~tool_name:"ocamlc" ~dump_ext:"cmo"
    (Unit_info.make ~source_file Impl output_prefix)

let unit_name (info : Compile_common.info) = Unit_info.modname info.target

(* A load's index, and whether Lambda shows the field to be immutable, and an integer. *)
let load = function
  | Lambda.Pfield (index, sort, mutability) ->
    Some (index, mutability = Asttypes.Immutable, sort = Lambda.Immediate)
  | _ -> None

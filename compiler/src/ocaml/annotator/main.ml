(* Stands in for [ocamlc -dlambda -c]. It makes no bytecode, and its dump says more of what the type
   checker knew. A load [field_imm] is immutable, [field_int] an integer, and [field_imm_int] both.
   Where a function is applied to two numbers of one type, each is inside [as_int] or [as_float].
   The value that a switch with a default tests is inside [constants N], for its type's number of
   constant constructors. *)

open Lambda
open Typedtree

type fact =
  | Load of { is_immutable : bool; is_integer : bool }
  | Copy of Types.label_description array
  | Numbers of string

let is_integer e = Typeopt.maybe_pointer e = Immediate
let is_float e = Typeopt.value_kind e.exp_env e.exp_type = Pfloatval

let fact_of ~modules_change e =
  match e.exp_desc with
  | _ when e.exp_loc.loc_ghost -> None
  | Texp_field (_, _, { lbl_repres = Record_unboxed _ | Record_float; _ }) -> None
  | Texp_field (_, _, label) ->
    Some (Load { is_immutable = label.lbl_mut = Immutable; is_integer = is_integer e })
  | Texp_record { representation = Record_regular | Record_inlined _; fields; _ } ->
    Some (Copy (Array.map fst fields))
  | Texp_ident (Pdot _, _, { val_kind = Val_reg; _ }) ->
    Some (Load { is_immutable = not modules_change; is_integer = false })
  | Texp_apply ({ exp_desc = Texp_ident (_, _, { val_kind; _ }); _ }, args) -> (
    match (val_kind, args) with
    | Val_prim { prim_name = "%field0"; _ }, [ _ ] ->
      Some (Load { is_immutable = false; is_integer = is_integer e })
    | Val_reg, [ (Nolabel, Some a); (Nolabel, Some b) ] ->
      if is_integer a && is_integer b then Some (Numbers "as_int")
      else if is_float a && is_float b then Some (Numbers "as_float")
      else None
    | _ -> None)
  | _ -> None

(* A recursive module starts with stand-ins in its fields, which are overwritten once it is made. *)
let has_recursive_modules structure =
  let is_found = ref false in
  let structure_item iterator item =
    (match item.str_desc with Tstr_recmodule _ -> is_found := true | _ -> ());
    Tast_iterator.default_iterator.structure_item iterator item
  in
  let iterator = { Tast_iterator.default_iterator with structure_item } in
  iterator.structure iterator structure;
  !is_found

(* Lambda keeps the locations of expressions, so those find the facts again after the translation. *)
let facts_by_location ~modules_change structure =
  let facts = Hashtbl.create 256 in
  let expr iterator e =
    Option.iter (Hashtbl.add facts e.exp_loc) (fact_of ~modules_change e);
    Tast_iterator.default_iterator.expr iterator e
  in
  let iterator = { Tast_iterator.default_iterator with expr } in
  iterator.structure iterator structure;
  fun loc -> Hashtbl.find_all facts (Debuginfo.Scoped_location.to_location loc)

(* The printer writes the name of an external as it is. *)
let printed_as name = Pccall (Primitive.simple ~name ~arity:1 ~alloc:false)

let mark is_immutable is_integer primitive =
  match Version.load primitive with
  | None -> primitive
  | Some (index, shows_immutable, shows_integer) ->
    Printf.ksprintf printed_as "field%s%s %d"
      (if is_immutable || shows_immutable then "_imm" else "")
      (if is_integer || shows_integer then "_int" else "")
      index

(* A pattern binds an immutable field as an alias. [Simplif] then substitutes most aliases. *)
let mark_alias = function
  | Llet (Alias, kind, id, Lprim (primitive, args, loc), body) ->
    Llet (Alias, kind, id, Lprim (mark true (kind = Pintval) primitive, args, loc), body)
  | other -> other

(* This must follow [Simplif], which looks for the loads of a [ref] that it can make a variable. *)
let mark_typed facts = function
  | Lprim (primitive, args, loc) as other -> (
    let marked is_immutable is_integer = Lprim (mark is_immutable is_integer primitive, args, loc) in
    match Version.load primitive with
    | None -> other
    | Some (index, _, _) -> (
      match facts loc with
      | [ Load { is_immutable; is_integer } ] -> marked is_immutable is_integer
      | [ Copy labels ] -> marked (labels.(index).lbl_mut = Immutable) false
      | _ -> marked false false))
  | Lswitch (on, ({ sw_failaction = Some _; sw_blocks = _ :: _; _ } as switch), loc) ->
    let count = Printf.ksprintf printed_as "constants %d" switch.sw_numconsts in
    Lswitch (Lprim (count, [ on ], loc), switch, loc)
  | Lapply ({ ap_args = [ _; _ ] as args; ap_loc; _ } as call) -> (
    match facts ap_loc with
    | [ Numbers name ] ->
      Lapply { call with ap_args = List.map (fun arg -> Lprim (printed_as name, [ arg ], ap_loc)) args }
    | _ -> Lapply call)
  | other -> other

(* The hashes of the constant tags that are matched against values which may be pointers. *)
let mixed_tags structure =
  let tags = Hashtbl.create 16 in
  let pat : type k. Tast_iterator.iterator -> k general_pattern -> unit =
   fun iterator p ->
    (match p.pat_desc with
     | Tpat_variant (label, None, _) when Typeopt.maybe_pointer_type p.pat_env p.pat_type = Pointer ->
       Hashtbl.replace tags (Btype.hash_variant label) ()
     | _ -> ());
    Tast_iterator.default_iterator.pat iterator p
  in
  let iterator = { Tast_iterator.default_iterator with pat } in
  iterator.structure iterator structure;
  fun n -> List.exists (Hashtbl.mem tags) [ n - 1; n; n + 1 ]

(* A match on such tags orders pointers as if they were integers, which the passes take never to happen.
   So an integer beyond every hash stands in for a pointer. *)
let guard_order is_near_tag =
  let as_integer v =
    Lifthenelse (Lprim (Pisint, [ v ], Loc_unknown), v, Lconst (Const_base (Const_int (1 lsl 40))))
  in
  function
  | Lprim
      ((Pintcomp (Clt | Cle | Cgt | Cge) as test), [ v; (Lconst (Const_base (Const_int n)) as bound) ], Loc_unknown)
    when is_near_tag n -> Lprim (test, [ as_integer v; bound ], Loc_unknown)
  | Lprim (Poffsetint n, [ v ], Loc_unknown) when is_near_tag (-n) ->
    Lprim (Poffsetint n, [ as_integer v ], Loc_unknown)
  | other -> other

let implementation ~start_from:_ ~source_file ~output_prefix =
  let backend info { structure; coercion; _ } =
    let modules_change = has_recursive_modules structure in
    let facts = facts_by_location ~modules_change structure in
    (Translmod.transl_implementation (Version.unit_name info) (structure, coercion)).code
    |> Lambda.map (guard_order (mixed_tags structure))
    |> Lambda.map (if modules_change then Fun.id else mark_alias)
    |> Simplif.simplify_lambda
    |> Lambda.map (mark_typed facts)
    |> Format.eprintf "%a@." Printlambda.lambda
  in
  Version.with_info ~source_file ~output_prefix (Compile_common.implementation ~backend)

module Options = Main_args.Make_bytecomp_options (Main_args.Default.Main)

(* A failure needs no message, since [ocamlc] is then asked for its own. *)
let () =
  Gc.set { (Gc.get ()) with minor_heap_size = 1 lsl 20; space_overhead = 400 };
  let errors = Format.err_formatter in
  Format.pp_set_formatter_out_functions errors
    { (Format.pp_get_formatter_out_functions errors ()) with out_indent = ignore };
  Clflags.add_arguments __LOC__ Options.list;
  Compenv.parse_arguments (ref Sys.argv) Compenv.anonymous "ocamlc";
  Compenv.process_deferred_actions (errors, implementation, Compile.interface, ".cmo", ".cma")

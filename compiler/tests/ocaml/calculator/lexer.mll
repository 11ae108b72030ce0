{ open Parser }

let digits = ['0'-'9']+

rule token = parse
  | ' '+ { token lexbuf }
  | (digits as a) ('e' (digits as b))? { NUMBER (int_of_string (a ^ String.make (Option.fold ~none:0 ~some:int_of_string b) '0')) }
  | '+' { PLUS } | '*' { TIMES } | '(' { OPEN } | ')' { CLOSE } | ';' { SEMICOLON }
  | eof { EOF }

{
(* One character at a time, so that the buffer runs out inside tokens. *)
let trickle text =
  let next = ref 0 in
  Lexing.from_function (fun buffer _ ->
      if !next = String.length text then 0 else (Bytes.set buffer 0 text.[!next]; incr next; 1))

let () =
  let deep = String.make 300 '(' ^ "7" ^ String.make 300 ')' ^ ";" in
  [ "1 + 20 * 3e2; (1 + 2) * 3;"; "1 + + 2 3; 4; ) ; 5;"; deep; "1 +"; "12e;" ]
  |> List.iter (fun text -> try all token (trickle text) with e -> print_endline (Printexc.to_string e))
}

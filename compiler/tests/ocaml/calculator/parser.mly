%{ let parse_error = print_endline %}
%token <int> NUMBER
%token PLUS TIMES OPEN CLOSE SEMICOLON EOF
%left PLUS
%left TIMES
%start all
%type <unit> all
%%
all: lines EOF { };
lines: { Printf.printf "start at %d\n" (symbol_start ()) } | lines line { };
line:
  | expr SEMICOLON { Printf.printf "%d in %d-%d\n" $1 (symbol_start ()) (symbol_end ()) }
  | error SEMICOLON { print_endline "skipped" };
expr:
  | NUMBER { $1 }
  | expr PLUS expr { $1 + $3 }
  | expr TIMES expr { $1 * $3 }
  | OPEN expr CLOSE { $2 };

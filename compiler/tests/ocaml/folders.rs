//! Folders of sources, and the files of `ocamllex` and `ocamlyacc`.

use expect_test::expect;

use crate::sandbox::{Sandbox, stderr, stdout};

#[test]
fn lexers_and_parsers_behave_as_in_bytecode() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write("parser.mly", include_str!("calculator/parser.mly"));
    sandbox.write("lexer.mll", include_str!("calculator/lexer.mll"));
    let run = |files: &[&str]| sandbox.trielogc(&[&["run", "-O0"], files].concat());
    let (listed, found) = (run(&["parser.mly", "lexer.mll"]), run(&["."]));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);

    sandbox.tool("ocamlyacc", &["parser.mly"]);
    sandbox.tool("ocamllex", &["lexer.mll"]);
    let generated = ["parser.mli", "parser.ml", "lexer.ml"];
    sandbox.compare(&generated, &["-O0"]);
    let expected = stdout(&run(&generated));
    assert!(!expected.is_empty());
    // What an earlier build left is not taken for a source.
    sandbox.write("lexer.ml", "stale");
    for output in [listed, found, run(&["."])] {
        assert_eq!(stdout(&output), expected, "{}", stderr(&output));
    }
}

#[test]
fn a_folder_runs_in_dependency_order_with_main_last() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    for (name, text) in [
        ("lib/base.ml", "let say = print_string"),
        ("src/a.ml", "let () = Base.say (\"a\" ^ Z.name)"),
        ("src/main.ml", "let () = Base.say \" main\""),
        ("src/types.mli", "type name = string"),
        ("src/y two.ml", "let () = Base.say \" y\""),
        ("src/z.mli", "val name : Types.name"),
        ("src/z.ml", "let name = \"z\" let () = Base.say \"z \""),
        ("src/.hidden.ml", "not a program"),
        ("src/inner.ml/b.ml", "not a program"),
        ("src/notes.txt", "not a program"),
    ] {
        sandbox.write(name, text);
    }
    let output = sandbox.trielogc(&["run", "-O0", "lib", "src"]);
    assert_eq!(stdout(&output), "z az y main", "{}", stderr(&output));
}

#[test]
fn faults_in_folders_and_grammars_are_explained() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    for (name, text) in [
        ("cycle/a.ml", "let x = B.x"),
        ("cycle/b.ml", "let x = A.x"),
        ("empty/notes.txt", ""),
        ("syntax/a.ml", "let x =\n  (1,"),
        ("twice/a.mll", "rule a = parse _ { 0 }"),
        (
            "twice/a.mly",
            "%token A\n%start s\n%type <int> s\n%%\ns: A { 0 }",
        ),
        ("regexp.mll", "rule a = parse\n  | missing { 0 }"),
        ("action.mll", "rule a = parse\n  | _ { 1 + missing }"),
        ("grammar.mly", "%token A\n%wrong"),
    ] {
        sandbox.write(name, text);
    }
    let runs = "cycle empty syntax twice regexp.mll action.mll grammar.mly absent.mly";
    let complain = |path| {
        let output = sandbox.trielogc(&["run", path]);
        assert_eq!(output.status.code(), Some(2));
        stderr(&output)
    };
    expect![[r#"
        error: these files name each other: a.ml -> b.ml -> a.ml; if only inner modules share those names, list the files in order
        error: empty is a folder with no .ml, .mli, .mll or .mly file
        error: syntax/a.ml:2:6: Syntax error
        error: twice/a.mll and twice/a.mly define the same module
        error: regexp.mll:2:5: Reference to unbound regexp name `missing'.
        error: action.mll:2:13: Unbound value missing
        Hint: Did you mean min_int?
        error: grammar.mly:2:1: syntax error
        %wrong
        ^
        error: cannot read absent.mly: No such file or directory (os error 2)
    "#]].assert_eq(&runs.split(' ').map(complain).collect::<String>());
}

#[test]
fn slips_with_files_rules_and_input_get_advice() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write(
        "app/main.ml",
        "let () = print_int (Util.twice (read_int ()))",
    );
    sandbox.write("app/util.ml", "let twice x = x + x");
    sandbox.write("shift.rules", "add(x, x) = lsl(x, 1).");
    let complain = |args: &str| stderr(&sandbox.trielogc(&Vec::from_iter(args.split(' '))));
    let runs = [
        "run app/main.ml app/util.ml",
        "rules shift.rules",
        "experiment rules app --passes simplify",
    ];
    expect![[r#"
        error: app/main.ml:1:21: Unbound module Util; give util.ml before the files that use it, or give their folder
        error: shift.rules:1:13: there is no primitive or table `lsl`; write `shl`
        note: app raises End_of_file, so it may be measured only in part; programs here get no standard input
    "#]].assert_eq(&runs.map(complain).concat());
}

//! What is said when a program cannot be compiled or run.

use std::process::Output;

use expect_test::expect;

use crate::sandbox::{Sandbox, stderr};

fn complaint(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(2));
    stderr(output)
}

#[test]
fn a_missing_compiler_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ml", "");
    let output = sandbox
        .command(&["run", "a.ml"])
        .env("PATH", sandbox.path(""))
        .output()
        .unwrap();
    expect![[r#"
        error: OCaml programs need `ocamlc`, and there is none on the PATH
    "#]]
    .assert_eq(&complaint(&output));
}

#[cfg(unix)]
#[test]
fn another_version_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ml", "");
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ocaml/other-version");
    let output = sandbox
        .command(&["run", "a.ml"])
        .env("PATH", folder)
        .output()
        .unwrap();
    expect![[r#"
        error: OCaml programs need `ocamlc` 4.13, 4.14 or 5.3, and the one on the PATH is 5.1.0
    "#]]
    .assert_eq(&complaint(&output));
}

#[test]
fn faults_in_programs_are_explained() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let nested = format!(
        "let f g = {}0{}",
        "g (fun () -> ".repeat(300),
        ")".repeat(300)
    );
    let files = [
        ("good.ml", "let x = 1"),
        ("types.ml", "let x = 1\nlet y = Good.x + \"one\""),
        ("syntax.ml", "let x = (1,\n  2 +)"),
        ("later.mli", "val x : int"),
        ("early.ml", "let x = Later.x"),
        ("wrong.mli", "val x : bool"),
        ("wrong.ml", "let x = 1"),
        ("Good.ocaml.ml", ""),
        ("other_library.ml", "let x = Str.regexp"),
        (
            "stub.ml",
            "external f : int -> int = \"my_stub\"\nlet () = print_int (f 1)",
        ),
        ("nested.ml", &nested),
    ];
    files
        .iter()
        .for_each(|(name, text)| sandbox.write(name, text));
    let runs = [
        "good.ml types.ml",
        "syntax.ml",
        "later.mli early.ml",
        "wrong.ml",
        "good.ml Good.ocaml.ml",
        "absent.ml",
        "other_library.ml",
        "stub.ml",
        "nested.ml",
    ];
    let complain = |files: &str| {
        let args: Vec<&str> = ["run", "-O0"].into_iter().chain(files.split(' ')).collect();
        format!("$ {files}\n{}", complaint(&sandbox.trielogc(&args)))
    };
    expect![[r#"
        $ good.ml types.ml
        error: types.ml:2:18: This expression has type string but an expression was expected of type
                 int
        $ syntax.ml
        error: syntax.ml:2:6: Syntax error
        $ later.mli early.ml
        error: the module Early uses Later, whose source must come before it
        $ wrong.ml
        error: wrong.ml:1:1: The implementation wrong.ml does not match the interface wrong.cmi:
               Values do not match: val x : int is not included in val x : bool
               File "wrong.mli", line 1, characters 0-12: Expected declaration
               File "wrong.ml", line 1, characters 4-5: Actual declaration
        $ good.ml Good.ocaml.ml
        error: good.ml and Good.ocaml.ml define the same module
        $ absent.ml
        error: cannot read absent.ml: No such file or directory (os error 2)
        $ other_library.ml
        error: cannot link the module Str: it is neither in the standard library nor among the files
        $ stub.ml
        warning: the external `my_stub` is not supported; the run stops if it is called
        error: the external `my_stub` is not supported
        $ nested.ml
        error: in the module Nested: functions nest more than 256 deep
    "#]]
    .assert_eq(&runs.map(complain).concat());
}

#[test]
fn a_missing_external_is_named_first_and_loses_no_output() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write(
        "a.ml",
        r#"external used : int -> int = "used_stub"
        external unused : int -> int = "unused_stub"
        let never x = unused x
        let () = prerr_endline "started"; output_string (open_out "log") "logged";
          print_string "plain "; Format.printf "@[formatted"; exit (used 0)"#,
    );
    for level in ["-O0", "-O2", "--passes=O2,lower"] {
        let output = sandbox.trielogc(&["run", level, "a.ml"]);
        expect![[r#"
            warning: the external `used_stub` is not supported; the run stops if it is called
            started
            error: the external `used_stub` is not supported
        "#]]
        .assert_eq(&complaint(&output));
        assert_eq!(output.stdout, b"plain formatted");
        assert_eq!(std::fs::read(sandbox.path("log")).unwrap(), b"logged");
    }
}

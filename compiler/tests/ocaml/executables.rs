//! What is particular to `trielogc build`.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::sandbox::{Sandbox, stderr, stdout};

#[test]
fn an_executable_needs_nothing_else_and_names_its_functions() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let source = "let rec depth n = if n = 0 then 0 else 2 * depth (n - 1) + 1
        let () = print_string (Filename.basename Sys.argv.(0)); print_int (depth (int_of_string Sys.argv.(1))); failwith \"end\"";
    sandbox.write("a.ml", source);
    let output = sandbox
        .built(&["a.ml"])
        .env_clear()
        .arg("3")
        .output()
        .unwrap();
    assert_eq!(stdout(&output), "executable7");
    assert_eq!(stderr(&output), "Fatal error: exception Failure(\"end\")\n");
    assert_eq!(output.status.code(), Some(2));
    let symbols = Command::new("nm")
        .arg(sandbox.path("executable"))
        .output()
        .unwrap();
    assert!(stdout(&symbols).contains(" t depth"));
    let first = fs::read(sandbox.path("executable")).unwrap();
    sandbox.built(&["a.ml"]);
    assert!(
        first == fs::read(sandbox.path("executable")).unwrap(),
        "a build is reproducible"
    );
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

/// Each recursion meets the guard in another place: in its own code, in the runtime, in the collector, in the barrier,
/// and while it makes room for a tail call.
#[test]
fn an_overflow_is_caught_wherever_it_happens() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let source = r#"let cell = ref []
        let rec plain n = 1 lxor plain (n + 1)
        let rec calling s = Hashtbl.hash s lxor calling s
        let rec allocating l = List.length (Sys.opaque_identity [l]) lxor allocating l
        let rec storing l = cell := []; cell := l; 1 lxor storing l
        let rec few n = (Sys.opaque_identity many) n n n n n n n n n n
        and many a b c d e f g h i j = (a + b + c + d + e + f + g + h + i + j) lxor (Sys.opaque_identity few) a
        let () = List.iter (fun run -> try print_int (run ()) with Stack_overflow -> print_char '.')
          [(fun () -> plain 0); (fun () -> calling "a"); (fun () -> allocating 0);
           (fun () -> storing [Random.bits ()]); (fun () -> few 0)];
          print_int (List.length (List.map succ (List.init 1_000_000 Fun.id)))"#;
    sandbox.write("a.ml", source);
    let output = sandbox.built(&["a.ml"]).output().unwrap();
    assert_eq!(stdout(&output), ".....1000000", "{}", stderr(&output));
}

#[test]
fn floats_cross_known_calls_without_boxes() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let source = "let rec fib x = if x < 2. then 1. else fib (x -. 1.) +. fib (x -. 2.)
        let rec wide n = if n < 2L then n else Int64.(add (wide (sub n 1L)) (wide (sub n 2L)))
        let () =
          let before = Gc.minor_words () in
          let x = Sys.opaque_identity (fib 20.) and n = Sys.opaque_identity (wide 20L) in
          Printf.printf \"%g %Ld %b\" x n (Gc.minor_words () -. before < 200.)";
    sandbox.write("a.ml", source);
    assert_eq!(
        stdout(&sandbox.built(&["a.ml"]).output().unwrap()),
        "10946 6765 true"
    );
}

#[test]
fn the_exceptions_of_externals_are_collected() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let source = "let[@inline never] same a b = a = b
        let () = let f = Sys.opaque_identity succ and g = Sys.opaque_identity pred in
          for _ = 1 to 500_000 do try ignore (same f g) with Invalid_argument _ -> () done;
          for _ = 1 to 500_000 do try ignore (Sys.opaque_identity (f < g)) with Invalid_argument _ -> () done;
          print_int ((Gc.quick_stat ()).heap_words / 1_000_000)";
    sandbox.write("a.ml", source);
    assert_eq!(stdout(&sandbox.built(&["a.ml"]).output().unwrap()), "0");
}

#[test]
fn a_weak_reference_is_cleared_though_nothing_is_promoted() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let source = "let weak = Weak.create 1
        let () = Weak.set weak 0 (Some (Sys.opaque_identity (ref 0)));
          for i = 1 to 5_000_000 do ignore (Sys.opaque_identity (ref i)) done;
          print_string (string_of_bool (Weak.check weak 0))";
    sandbox.write("a.ml", source);
    assert_eq!(stdout(&sandbox.built(&["a.ml"]).output().unwrap()), "false");
}

#[test]
fn a_signal_reaches_its_handler_while_the_program_waits_for_input() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let source = r#"let () = Sys.catch_break true;
        try print_endline "ready"; print_string (read_line ()) with Sys.Break -> print_string "broken""#;
    sandbox.write("a.ml", source);
    for mut command in [sandbox.built(&["a.ml"]), sandbox.command(&["run", "a.ml"])] {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut lines, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        lines.read_line(&mut text).unwrap();
        sandbox.tool("sh", &["-c", &format!("kill -INT {}", child.id())]);
        lines.read_to_string(&mut text).unwrap();
        assert_eq!(text, "ready\nbroken");
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_build_that_fails_leaves_all_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("a.bril", "@main { call @main; nop; }");
    let output = sandbox.built(&["-O0", "a.bril"]).output().unwrap();
    assert_eq!(
        (stderr(&output).as_str(), output.status.code()),
        ("error: stack overflow\n", Some(2))
    );
    sandbox.write("old", "kept");
    let mut without_linker = sandbox.command(&["build", "a.bril", "-o", "old"]);
    for (command, cause) in [
        (without_linker.env("PATH", ""), "cannot run `cc`"),
        (
            &mut sandbox.command(&["build", "a.bril", "-o", "./a.bril"]),
            "names a source",
        ),
        (
            &mut sandbox.command(&["build", "a.bril", "-o", "none/a"]),
            "cannot write none/a",
        ),
    ] {
        let output = command.output().unwrap();
        assert!(stderr(&output).contains(cause), "{}", stderr(&output));
        assert_eq!(output.status.code(), Some(2));
    }
    assert_eq!(fs::read_to_string(sandbox.path("old")).unwrap(), "kept");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 3);
}

/// The file tests of folding apply every operation to constants, so at `-O0` they try the code for each.
#[test]
fn each_operation_gives_what_the_interpreter_gives() {
    let (sandbox, mut count) = (Sandbox::new(), 0);
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/fold")).unwrap() {
        let path = file.unwrap().path().display().to_string();
        if path.ends_with(".ir") {
            let expected = sandbox.trielogc(&["run", "-O0", &path]);
            let actual = sandbox
                .built(&["-O0", "--collect-always", &path])
                .output()
                .unwrap();
            assert_eq!(
                (stdout(&actual), stderr(&actual)),
                (stdout(&expected), stderr(&expected)),
                "{path}"
            );
            count += stdout(&actual).lines().count();
        }
    }
    assert!(count > 100, "{count}");
}

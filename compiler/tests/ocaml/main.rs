//! OCaml programs through `trielogc`, judged by OCaml's own bytecode.
//!
//! A test that needs `ocamlc` says so and passes if there is none, except in CI.

mod errors;
mod executables;
mod folders;
mod knowledge;
mod sandbox;
mod translation;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use sandbox::{Sandbox, stderr, stdout};

/// Each of `programs/` prints the same and ends the same, before and after it is optimised.
#[test]
fn programs_behave_as_in_bytecode() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ocaml/programs");
    let programs: Vec<_> = fs::read_dir(folder).unwrap().map(Result::unwrap).collect();
    assert!(!programs.is_empty());
    for program in programs {
        let name = program.file_name().into_string().unwrap();
        sandbox.write(&name, fs::read(program.path()).unwrap());
        let expected = sandbox.compare(
            &[&name],
            &[
                "-O0",
                "--passes=O2,lower,normalize",
                "build -O0 --collect-always",
            ],
        );
        let checked = knowledge::run_checking_integers(&sandbox, &name);
        assert_eq!(stdout(&checked), stdout(&expected), "{}", stderr(&checked));
        assert_eq!(checked.status.code(), expected.status.code(), "{name}");
    }
}

#[test]
fn units_run_in_order_behind_their_interfaces() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    // This one hides the library's `List`, and has a byte-order mark and CRLF.
    sandbox.write(
        "list.ml",
        "\u{feff}let hidden = 1\r\nlet () = print_string \"list \"\r\nlet shown = hidden + 1\r\n",
    );
    sandbox.write("list.mli", "val shown : int");
    sandbox.write("my main.ml", "module type S = sig val shown : int end\nlet whole = (module List : S)\nlet () = let module L = (val whole) in Printf.printf \"%d %s %s\" L.shown __FILE__ Sys.argv.(1)");
    for files in [
        &["list.ml", "my main.ml"][..],
        &["list.mli", "list.ml", "my main.ml"],
    ] {
        let output = sandbox.trielogc(&[&["run"], files, &["--", "arg"]].concat());
        assert_eq!(
            stdout(&output),
            "list 2 my main.ml arg",
            "{}",
            stderr(&output)
        );
    }
    assert_eq!(
        fs::read_dir(sandbox.path("")).unwrap().count(),
        3,
        "nothing is left beside the sources"
    );
}

#[test]
fn a_compiled_program_runs_without_ocaml() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write(
        "a.ml",
        r#"let () = Printf.printf "%s %.1f\n" "hello" 2.5; failwith "end""#,
    );
    for (form, file) in [("ir-json", "a.ir.json"), ("ir", "a.ir")] {
        let compiled = sandbox.trielogc(&["opt", "a.ml", "--emit", form, "-o", file]);
        assert!(compiled.status.success(), "{}", stderr(&compiled));
        let output = sandbox
            .command(&["run", "-O0", file])
            .env("PATH", "")
            .output()
            .unwrap();
        assert_eq!(stdout(&output), "hello 2.5\n");
        assert_eq!(stderr(&output), "Fatal error: exception Failure(\"end\")\n");
        assert_eq!(output.status.code(), Some(2));
    }
}

#[test]
fn long_and_deep_programs_run() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let items: Vec<String> = (0..13_000).map(|n| n.to_string()).collect();
    let steps: String = (0..1500)
        .map(|n| format!("let x = f x {n};; r := !r + x;;\n"))
        .collect();
    let source = format!(
        "let list () = [{}]\nlet f a b = (a + b) land 255 and x = 0 and r = ref 0\n{steps}\
         let sum = {}x{}\n\
         let () = List.iter print_int [List.length (list ()); !r; sum; Bool.to_int (list () == list ())]",
        items.join(";"),
        "f 1 (".repeat(1500),
        ")".repeat(1500),
    );
    sandbox.write("a.ml", source);
    sandbox.compare(&["a.ml"], &["-O0"]);
    // The library has no large stack of its own, as the command has.
    let files = [sandbox.path("a.ml")];
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    thread
        .spawn(move || {
            trielog_compiler::ocaml::compile(&files)
                .unwrap()
                .verify()
                .unwrap()
        })
        .unwrap()
        .join()
        .unwrap();
}

/// Only there is the cache moved by a variable.
#[cfg(target_os = "linux")]
#[test]
fn the_cache_survives_races_and_damage() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write("a.ml", "let () = print_int (Bool.to_int true + Int.succ 1)");
    let run = |cache: &str| {
        let output = sandbox
            .command(&["run", "-O0", "a.ml"])
            .env("XDG_CACHE_HOME", sandbox.path(cache))
            .output()
            .unwrap();
        assert_eq!(stdout(&output), "3", "{}", stderr(&output));
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| run("cache")))));
    let folder = fs::read_dir(sandbox.path("cache/trielog"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    // The first run falls back on `ocamlc`, and the second builds the annotator again.
    let annotator = folder.join("annotator.exe");
    if annotator.exists() {
        fs::write(&annotator, "").unwrap();
        (0..2).for_each(|_| run("cache"));
        assert!(fs::metadata(&annotator).unwrap().len() > 0);
    }
    let entry = folder.join("Stdlib");
    let whole = fs::read(&entry).unwrap();
    for damaged in [
        &whole[..whole.len() / 2],
        &[],
        &fs::read(folder.join("Std_exit")).unwrap(),
    ] {
        fs::write(&entry, damaged).unwrap();
        run("cache");
        assert!(fs::read(&entry).unwrap() == whole);
    }
    // No folder can be made inside a file.
    run("a.ml");
}

#[test]
fn stdout_is_flushed_before_stderr_at_exit() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write(
        "p.ml",
        "let () = prerr_string \"err \"; print_string \"out \"",
    );
    let both = fs::File::create(sandbox.path("both")).unwrap();
    let mut command = sandbox.command(&["run", "p.ml"]);
    command.stdout(both.try_clone().unwrap()).stderr(both);
    assert!(command.status().unwrap().success());
    assert_eq!(
        fs::read_to_string(sandbox.path("both")).unwrap(),
        "out err "
    );
}

#[cfg(unix)]
#[test]
fn arguments_are_bytes_and_stdin_can_be_a_file() {
    use std::os::unix::ffi::OsStrExt;

    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write("P.MLI", "");
    sandbox.write("P.ML", r#"let () = seek_in stdin 2; Printf.printf "%S %d %s" Sys.argv.(1) (in_channel_length stdin) (read_line ())"#);
    sandbox.write("input", "abcde\n");
    let output = (sandbox.command(&["run", "P.ML", "--"]))
        .arg(std::ffi::OsStr::from_bytes(b"caf\xe9"))
        .stdin(fs::File::open(sandbox.path("input")).unwrap())
        .output()
        .unwrap();
    assert_eq!(stdout(&output), r#""caf\233" 6 cde"#, "{}", stderr(&output));
}

/// A pipe gives fewer bytes than were asked for, and ends its reads in the middle of lines.
#[test]
fn long_lines_pass_through_pipes_unchanged() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    sandbox.write(
        "cat.ml",
        "let () = try while true do print_endline (read_line ()) done with End_of_file -> ()",
    );
    let lengths = (0..3000)
        .map(|n| n % 97)
        .chain([65_535, 65_536, 0, 200_000]);
    let text: String = lengths
        .enumerate()
        .map(|(n, length)| format!("{}{n}\n", "x".repeat(length)))
        .collect();
    let mut command = sandbox.command(&["run", "cat.ml"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, bytes) = (child.stdin.take().unwrap(), text.as_bytes());
    let output = std::thread::scope(|scope| {
        scope.spawn(move || {
            bytes
                .chunks(1000)
                .for_each(|part| stdin.write_all(part).unwrap())
        });
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success() && output.stdout == bytes);
}

#[test]
fn recursion_through_a_record_is_not_unrolled() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    // Each of the functions calls the next two through the record.
    for count in [1, 2, 12] {
        let each = |item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<String>();
        let source = format!(
            "type t = Leaf | Pair of t * t
            type it = {{ {} leaf : unit -> unit }}
            {}
            let printer = {{ {} leaf = Sys.opaque_identity print_newline }}
            let walk t = printer.f0 printer t
            let () = Sys.opaque_identity walk (Pair (Leaf, Leaf)); Printf.printf \"%s\" \"\"",
            each(&|n| format!("f{n} : it -> t -> unit;")),
            each(&|n| format!(
                "let f{n} it = function Leaf -> it.leaf () | Pair (a, b) -> it.f{} it a; it.f{} it b\n",
                (n + 1) % count,
                (n + 2) % count
            )),
            each(&|n| format!("f{n};")),
        );
        sandbox.write("p.ml", source);
        let compiled = stdout(&sandbox.trielogc(&["opt", "p.ml"]));
        let program = trielog_compiler::ir::Program::from_text("p.ir", &compiled).unwrap();
        let mut sizes = Vec::new();
        program.functions[0].for_each_function(&mut |_, function| {
            sizes.extend((&*function.name == "walk").then(|| function.size()))
        });
        assert!(
            matches!(sizes[..], [size] if size <= 50 * count),
            "{count}: {sizes:?}"
        );
    }
}

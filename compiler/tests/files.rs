//! Runs each `files/AREA/NAME.ir` or `NAME.bril` through `trielogc opt`, and expects `NAME.out`.
//!
//! Comments give `# passes: a,b`, and perhaps `# flags: …` and `# ARGS: …`. A program that is refused has
//! its error as its output. One that is not must survive both forms of the IR and, if it has a `main`,
//! behave as it did before. `UPDATE_EXPECT=1` rewrites the outputs, and `ONLY=text` chooses files by path.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, panic};

use trielog_compiler::ir::Program;

const FUEL: &str = "1000000";

#[test]
fn files_compile_as_expected_and_behave_as_before() {
    let entries = |folder: PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let only = env::var("ONLY").unwrap_or_default();
    let mut files: Vec<PathBuf> =
        entries(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"))
            .flat_map(entries)
            .filter(|file| {
                file.extension()
                    .is_some_and(|it| it == "ir" || it == "bril")
            })
            .filter(|file| file.to_string_lossy().contains(&only))
            .collect();
    files.sort();
    assert!(!files.is_empty());
    files.retain(|file| panic::catch_unwind(|| check(file)).is_err());
    assert!(files.is_empty(), "these failed: {files:#?}");
}

fn check(file: &Path) {
    let text = fs::read_to_string(file).unwrap();
    let setting = |name: &str| -> Vec<&str> {
        let line = text
            .lines()
            .find_map(|line| line.strip_prefix("# ")?.strip_prefix(name));
        line.unwrap_or("").split_whitespace().collect()
    };
    let passes = setting("passes:").concat();
    let passes = [
        "--verify-each",
        "--passes",
        if passes.is_empty() { "O0" } else { &passes },
    ];
    let flags = [&passes[..], &setting("flags:")].concat();

    let compiled = trielogc("opt", file, &flags);
    let (printed, error) = (
        String::from_utf8(compiled.stdout).unwrap(),
        String::from_utf8(compiled.stderr).unwrap(),
    );
    assert!(
        matches!(compiled.status.code(), Some(0 | 2)),
        "{}: {error}",
        file.display()
    );
    expect_test::expect_file![file.with_extension("out")].assert_eq(&(error + &printed));
    if !compiled.status.success() {
        return;
    }
    let is_ir = file.extension().is_some_and(|it| it == "ir");
    if is_ir {
        let program = Program::from_text("out", &printed).unwrap();
        assert_eq!(program.to_text(), printed);
        assert_eq!(
            Program::from_json("out", &program.to_json())
                .unwrap()
                .to_text(),
            printed
        );
        if program.function(Program::MAIN).is_none() {
            return;
        }
    }
    let run = |file: &Path| {
        let start = [
            "-O0",
            "--from",
            if is_ir { "ir" } else { "bril" },
            "--fuel",
            FUEL,
            "--",
        ];
        let ran = trielogc("run", file, &[&start[..], &setting("ARGS:")].concat());
        let ends = !String::from_utf8_lossy(&ran.stderr).contains("out of fuel");
        ends.then(|| {
            (
                ran.status.code(),
                String::from_utf8_lossy(&ran.stdout).into_owned(),
            )
        })
    };
    assert_eq!(
        run(file),
        run(&file.with_extension("out")),
        "{} behaves differently",
        file.display()
    );
}

/// Runs in the file's folder, so that errors name it briefly.
fn trielogc(command: &str, file: &Path, flags: &[&str]) -> Output {
    let mut process = Command::new(env!("CARGO_BIN_EXE_trielogc"));
    process
        .current_dir(file.parent().unwrap())
        .arg(command)
        .arg(file.file_name().unwrap());
    process.args(flags).output().unwrap()
}

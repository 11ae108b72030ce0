//! Runs each program under `examples/` and compares its results with its `expected/` folder.
//!
//! `UPDATE_EXPECT=1 cargo test` rewrites the expected files.

#![cfg(feature = "cli")]

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect_file;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn names(dir: &Path) -> BTreeSet<OsString> {
    let entries = fs::read_dir(dir).unwrap();
    entries.map(|entry| entry.unwrap().file_name()).collect()
}

fn sorted(text: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.sort_unstable();
    lines.concat()
}

/// What a successful call without warnings prints.
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{command:?}");
    assert!(output.status.success(), "{command:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_example_gives_its_expected_results() {
    let examples = root().join("examples");
    assert!(!names(&examples).is_empty());
    // The programs in `compiler` are not Datalog.
    for name in names(&examples)
        .into_iter()
        .filter(|name| name != "compiler")
    {
        let (example, out) = (examples.join(&name), tempfile::tempdir().unwrap());
        let printed = stdout(
            Command::new(env!("CARGO_BIN_EXE_trielog"))
                .current_dir(&example)
                .arg(Path::new(&name).with_extension("dl"))
                .args(["-F", "facts", "-D"])
                .arg(out.path()),
        );
        fs::write(out.path().join("stdout"), printed).unwrap();

        let expected = example.join("expected");
        for file in names(out.path()) {
            let text = fs::read_to_string(out.path().join(&file)).unwrap();
            expect_file![expected.join(file)].assert_eq(&sorted(&text));
        }
        assert_eq!(names(out.path()), names(&expected), "{name:?}");
    }
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let (_, rest) = readme.split_once("cargo run --release -- ").unwrap();
    let (arguments, rest) = rest.split_once('\n').unwrap();
    let printed = stdout(
        Command::new(env!("CARGO_BIN_EXE_trielog"))
            .current_dir(root())
            .args(arguments.split_whitespace()),
    );
    let (_, rest) = rest.split_once("```text\n").unwrap();
    let (shown, _) = rest.split_once("```").unwrap();
    assert_eq!(printed, shown);
}

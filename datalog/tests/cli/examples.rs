//! Runs each program under `examples/` and compares its results with its `expected/` folder.
//!
//! `UPDATE_EXPECT=1 cargo test` rewrites the expected files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use expect_test::expect_file;

use crate::folder::{Run, repository};

fn names(dir: &Path) -> BTreeSet<OsString> {
    let entries = fs::read_dir(dir).unwrap();
    entries.map(|entry| entry.unwrap().file_name()).collect()
}

fn sorted(text: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.sort_unstable();
    lines.concat()
}

#[test]
fn every_example_gives_its_expected_results() {
    let examples = repository().join("examples");
    assert!(!names(&examples).is_empty());
    // The programs in `compiler` are not Datalog, and `service` has tests of its own.
    for name in names(&examples)
        .into_iter()
        .filter(|name| name != "compiler" && name != "service")
    {
        let (example, out) = (examples.join(&name), tempfile::tempdir().unwrap());
        let output = Command::new(env!("CARGO_BIN_EXE_trielog"))
            .current_dir(&example)
            .arg(Path::new(&name).with_extension("dl"))
            .args(["-F", "facts", "-D"])
            .arg(out.path())
            .output();
        let printed = Run::from(output.unwrap()).quiet();
        fs::write(out.path().join("stdout"), printed).unwrap();

        let expected = example.join("expected");
        for file in names(out.path()) {
            let text = fs::read_to_string(out.path().join(&file)).unwrap();
            expect_file![expected.join(file)].assert_eq(&sorted(&text));
        }
        assert_eq!(names(out.path()), names(&expected), "{name:?}");
    }
}

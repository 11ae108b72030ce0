//! Fact files, through the library.

use std::fs;

use trielog::ErrorKind;

use crate::{assert_fails, database, sorted};

#[test]
fn all_inputs_are_loaded_or_none() {
    let dir = tempfile::tempdir().unwrap();
    let mut db = database(".decl a, b, c(x: number) .input a, b .input c(IO=stdin)");
    fs::write(dir.path().join("a.facts"), "1\n").unwrap();
    assert_fails(db.load_inputs(&dir), ErrorKind::Io, "b.facts");
    assert_eq!(sorted(db.query::<i64>("a(x)")), [0; 0]);

    fs::write(dir.path().join("b.facts"), "2\n").unwrap();
    let warnings = db.load_inputs(&dir).unwrap();
    assert_eq!(sorted(db.query::<i64>("a(x); b(x); c(x)")), [1, 2]);
    assert_eq!(warnings.len(), 1);
    assert!(warnings[0].message().contains("standard input"));
}

//! `IO=parquet`. The tests of the Python package read files that other programs wrote.

use std::fs;

use trielog::{Database, ErrorKind, Program};

use crate::folder::{Folder, assert_mentions};

const EVERY_TYPE: &str =
    ".type List = [head: symbol, tail: List] .type Tree = Leaf {} | Node {x: float}
    .decl r(n: number, u: unsigned, x: float, s: symbol, l: List, t: Tree)";

/// A folder whose `r.parquet` holds `facts`.
fn written(declaration: &str, facts: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new(&format!("{declaration} .input r .output r(IO=parquet)"));
    let folder = folder.with("r.facts", facts);
    folder.run("p.dl").quiet();
    folder
}

fn reader(folder: Folder, declaration: &str, options: &str) -> Folder {
    folder.with(
        "q.dl",
        format!("{declaration} .input r(IO=parquet{options}) .output r"),
    )
}

#[test]
fn every_type_reads_back() {
    let facts: &[u8] = b"-9223372036854775808\t18446744073709551615\tnan\t\xff\t[a, nil]\t$Leaf\n";
    let folder = reader(written(EVERY_TYPE, facts), EVERY_TYPE, "");
    folder.run("q.dl").quiet();
    assert_eq!(fs::read(folder.path("r.csv")).unwrap(), facts);
}

#[test]
fn no_rows_and_several_row_groups_read_back() {
    for count in [0, 140_000] {
        let facts = String::from_iter((0..count).map(|n| format!("{n}\n")));
        let folder = reader(
            written(".decl r(n: number)", &facts),
            ".decl r(n: number)",
            "",
        );
        folder.run("q.dl").quiet();
        assert!(fs::read_to_string(folder.path("r.csv")).unwrap() == facts);
    }
}

#[test]
fn columns_are_matched_by_name_unless_an_option_chooses() {
    let read = |declaration, options| {
        let folder = written(".decl r(a: number, b: number, c: symbol)", "1\t-2\tx\n");
        reader(folder, declaration, options)
    };
    for (declaration, options, row) in [
        (".decl r(c: symbol, A: float)", "", "x\t1"),
        (".decl r(x: number, y: number, z: symbol)", "", "1\t-2\tx"),
        (
            ".decl r(a: number, b: number)",
            ", columns=\"1:0\"",
            "-2\t1",
        ),
    ] {
        let folder = read(declaration, options);
        folder.run("q.dl").quiet();
        assert_eq!(folder.rows("r.csv"), [row]);
    }
    for (declaration, options, words) in [
        (
            ".decl r(a: number, y: number, z: symbol)",
            "",
            "has no column `y`",
        ),
        (
            ".decl r(a: number)",
            ", columns=\"3\"",
            "has 3 columns, and `r` needs 4",
        ),
        (
            ".decl r(c: number)",
            "",
            "column `c` of `r` has type `number`, but row 1 of",
        ),
        (
            ".decl r(b: unsigned)",
            "",
            "the integer -2, which that type cannot hold",
        ),
    ] {
        let error = read(declaration, options).run("q.dl").failed(1);
        assert_mentions(&error, &["r.parquet", words]);
    }
}

#[test]
fn an_input_with_a_spare_column_is_not_replaced() {
    let program = ".decl r(b: number) .input r(IO=parquet) .output r(IO=parquet)";
    let folder = written(".decl r(a: number, b: number)", "1\t2\n").with("q.dl", program);
    assert_mentions(
        &folder.run("q.dl").failed(1),
        &["other columns would be lost"],
    );
}

#[test]
fn the_wrong_format_is_named() {
    let as_text = ".decl r(n: number) .input r(filename=\"r.parquet\") .output r";
    let folder = written(".decl r(n: number)", "1\n").with("q.dl", as_text);
    assert_mentions(&folder.run("q.dl").failed(1), &["`IO=parquet` reads it"]);
    let folder = reader(folder, ".decl r(n: number)", ", filename=\"r.facts\"");
    assert_mentions(&folder.run("q.dl").failed(1), &["r.facts as Parquet"]);
}

#[test]
fn a_cut_or_changed_file_is_refused_or_keeps_its_count_of_rows() {
    let declaration = ".decl r(n: number, s: symbol)";
    let folder = written(declaration, "1\ta\n2\tbb\n3\ta\n");
    let path = folder.path("r.parquet");
    let (whole, program) = (
        fs::read(&path).unwrap(),
        Program::parse(declaration).unwrap(),
    );
    let r = program.relation("r").unwrap();
    let load = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        let mut db = Database::new(&program);
        let loaded = db.load(&r, &path).map_err(|error| error.kind());
        (loaded.map(drop), db.len(&r).unwrap())
    };
    for at in 0..whole.len() {
        assert_eq!(load(&whole[..at]), (Err(ErrorKind::Fact), 0));
        for byte in [0, 2, 0x7f, 0xff] {
            let mut changed = whole.clone();
            changed[at] = byte;
            // Without checksums, a changed value may come to equal another.
            let found = load(&changed);
            let is_sound = matches!(found, (Err(ErrorKind::Fact), 0) | (Ok(()), 2 | 3));
            assert!(is_sound, "{byte} at {at}: {found:?}");
        }
    }
}

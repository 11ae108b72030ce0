//! `IO=jsonl`.

use crate::folder::{Folder, assert_mentions};

const DECLARATIONS: &str = ".type List = [head: symbol, tail: List] .decl r(n: number, l: List)";

fn copier(output: &str, lines: &str) -> Folder {
    let program = format!("{DECLARATIONS} .input r(IO=jsonl, filename=\"in\") .output r{output}");
    Folder::new(&program).with("in", lines)
}

#[test]
fn objects_and_arrays_are_read_and_objects_are_written() {
    let lines = "\u{feff}{\"l\": null, \"n\": 1}\r\n\n \n[2, [\"a\\nb\", null]]";
    let folder = copier("(IO=jsonl)", lines);
    folder.run("p.dl").quiet();
    let rows = [
        r#"{"n": 1, "l": null}"#,
        r#"{"n": 2, "l": {"head": "a\nb", "tail": null}}"#,
    ];
    assert_eq!(folder.rows("r.jsonl"), rows);

    let folder = copier("(IO=jsonl, format=list)", lines);
    folder.run("p.dl").quiet();
    assert_eq!(
        folder.rows("r.jsonl"),
        ["[1, null]", r#"[2, ["a\nb", null]]"#]
    );
}

#[test]
fn a_compressed_output_of_several_megabytes_reads_back() {
    let line = |n: usize| format!("[{n}, [\"{}\", null]]\n", "x".repeat(n * 997));
    let folder = copier(
        "(IO=jsonl, compress=true)",
        &String::from_iter((0..80).map(line)),
    );
    folder.run("p.dl").quiet();
    let again = format!("{DECLARATIONS} .input r(IO=jsonl, filename=\"r.jsonl.gz\") .printsize r");
    assert_eq!(folder.with("q.dl", again).run("q.dl").quiet(), "r\t80\n");
}

#[test]
fn a_bad_line_is_named_and_nothing_is_written() {
    for (line, parts) in [
        ("[\"x\", null]", ["in:3:", "`n` has type `number`"]),
        ("{\"n\": 1}", ["in:3:", "there is no value for `l`"]),
        (
            "[1, null] [2, null]",
            ["in:3:11", "one whole tuple on each line"],
        ),
        ("[1,\nnull]", ["in:3:", "one whole tuple on each line"]),
        ("null", ["in:3:", "a tuple cannot be `null`"]),
    ] {
        let folder = copier("", &format!("[0, null]\n\n{line}\n"));
        assert_mentions(&folder.run("p.dl").failed(1), &parts);
        assert!(!folder.path("r.csv").exists());
    }
}

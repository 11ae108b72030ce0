//! The options of `.input` and `.output`.

use std::fs;
use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};

use crate::folder::{Folder, assert_mentions};

const PAIR: &str = "s: symbol, n: number";

/// A program that copies the file `in` to the file `copy`.
fn copier(columns: &str, input: &str, output: &str, content: impl AsRef<[u8]>) -> Folder {
    let options = |file: &str, rest: &str| {
        format!(
            "filename=\"{file}\"{}{rest}",
            if rest.is_empty() { "" } else { ", " }
        )
    };
    let (input, output) = (options("in", input), options("copy", output));
    Folder::new(&format!(
        ".decl r({columns}) .input r({input}) .output r({output})"
    ))
    .with("in", content)
}

/// What is written, by a run without warnings.
#[track_caller]
fn copied(columns: &str, input: &str, output: &str, content: impl AsRef<[u8]>) -> String {
    let folder = copier(columns, input, output, content);
    folder.run("p.dl").quiet();
    fs::read_to_string(folder.path("copy")).unwrap()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_format_reads_the_same_however_it_is_saved() {
    for (options, text) in [
        ("delimiter=\"::\"", "a, b::1\nc::2\n"),
        ("delimiter=\";\", headers=true", "s;n\na, b;1\nc;2\n"),
        ("columns=\"2:0\"", "1\tx\ta, b\n2\ty\tc\tz\n"),
        ("rfc4180=true", "\"a, b\",\"1\"\nc,2\n"),
        ("rfc4180=true, delimiter=\", \"", "\"a, b\", 1\nc, 2\n"),
        (
            "IO=jsonfile",
            "[[\"a,\\u0020b\", 1],\n{\"n\": 2, \"s\": \"c\"}]\n",
        ),
    ] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let (start, end) = text.split_at(5);
        for saved in [
            text.into(),
            text.trim_end().into(),
            format!("\n{}\n", text.replace('\n', "\n\n")).into_bytes(),
            [gzip(start), gzip(end)].concat(),
            gzip(&windows),
            windows.into_bytes(),
        ] {
            assert_eq!(
                copied(PAIR, options, "", &saved),
                "a, b\t1\nc\t2\n",
                "{options}: {saved:?}"
            );
        }
    }
}

#[test]
fn each_format_is_written_as_souffle_writes_it() {
    for (options, text) in [
        ("delimiter=\"::\", headers=true", "s::n\na, b::1\nc::2\n"),
        ("rfc4180=true", "\"a, b\",1\n\"c\",2\n"),
        ("IO=jsonfile", "[[\"a, b\", 1],\n[\"c\", 2]]\n"),
        (
            "IO=jsonfile, format=object",
            "[{\"s\": \"a, b\", \"n\": 1},\n{\"s\": \"c\", \"n\": 2}]\n",
        ),
    ] {
        assert_eq!(copied(PAIR, "", options, "a, b\t1\nc\t2\n"), text);
    }
}

#[test]
fn only_a_last_row_can_look_like_a_total() {
    let text = "Total\t1\n".repeat(20_000) + "a\t1\n";
    assert_eq!(copied(PAIR, "", "", text), "Total\t1\na\t1\n");
}

#[test]
fn symbols_that_would_move_a_delimiter_get_a_warning() {
    for (options, text) in [
        ("delimiter=\",\"", "a[\t1\n"),
        ("delimiter=\"::\"", "a:\t1\n"),
    ] {
        assert_mentions(
            &copier(PAIR, "", options, text).run("p.dl").warned(),
            &["may not read back"],
        );
    }
}

#[test]
fn quotes_hold_line_breaks_and_quotes() {
    let json = copied(
        PAIR,
        "rfc4180=true",
        "IO=jsonfile",
        "\"a\n\n\"\"b\"\"\",1\n",
    );
    assert_eq!(json, "[[\"a\\n\\n\\\"b\\\"\", 1]]\n");
}

#[test]
fn a_comma_inside_brackets_is_no_delimiter() {
    assert_eq!(
        copied(PAIR, "delimiter=\",\"", "", "x,0\nf[a,b],1\n[,2\n"),
        "x\t0\nf[a,b]\t1\n[\t2\n"
    );
}

#[test]
fn floats_keep_their_bits() {
    let written = "-inf\n-0\n1.0000000000000001e-05\n0.10000000000000001\n1000\n1e+17\nnan\n";
    assert_eq!(
        copied(
            "x: float",
            "",
            "",
            "-inf\n-0.0\n1E-5\n.1\n1e3\n+1e17\nNaN\n"
        ),
        written
    );
    let json = copied("x: float", "", "IO=jsonfile", written);
    assert_eq!(copied("x: float", "IO=jsonfile", "", json), written);
}

#[test]
fn json_keeps_every_integer() {
    let json = "[[-9223372036854775808, 18446744073709551615]]\n";
    assert_eq!(
        copied("n: number, u: unsigned", "IO=jsonfile", "IO=jsonfile", json),
        json
    );
}

#[test]
fn files_are_named_after_their_relation_and_format() {
    let folder = Folder::new(
        ".decl r(n: number) .input r(name=a) .input r(IO=jsonfile)
         .output r .output r(name=b) .output r(compress=true) .output r(IO=jsonfile)",
    );
    let folder = folder.with("a.facts", "1\n").with("r.json", "[[2]]");
    folder.run("p.dl -D out").quiet();
    assert_eq!(folder.outputs(), ["b.csv", "r.csv", "r.csv.gz", "r.json"]);
    let (file, mut text) = (
        fs::File::open(folder.path("out/r.csv.gz")).unwrap(),
        String::new(),
    );
    GzDecoder::new(file).read_to_string(&mut text).unwrap();
    assert_eq!(text, "1\n2\n");
}

#[test]
fn the_standard_streams_carry_text_and_json() {
    let run = |input, output, text| {
        let program = format!(".decl r(n: number) .input r({input}) .output r({output})");
        Folder::new(&program).feed("p.dl", text).quiet()
    };
    assert_eq!(run("IO=stdin", "IO=json", "1\n2\n"), "[[1],\n[2]]\n");
    let frame = "---------------\nr\n===============\n1\n===============\n";
    assert_eq!(run("IO=json", "IO=stdout", "[[1]]"), frame);
}

#[test]
fn a_bad_file_is_named_with_its_line_and_its_fix() {
    for (columns, options, text, place, cause) in [
        (PAIR, "", "a,1\n", "in:1:", "`rfc4180=true`"),
        (
            PAIR,
            "rfc4180=true",
            "\"a\";1\n",
            "in:1:",
            "delimiter=\";\"",
        ),
        (
            PAIR,
            "rfc4180=true",
            "name,size\na,1\n",
            "in:1:",
            "`headers=true`",
        ),
        (
            PAIR,
            "headers=true",
            "Sizes\t\ns\tn\na\t1\n",
            "in:2:",
            "title",
        ),
        (
            PAIR,
            "rfc4180=true",
            "a,1\n\"b,2\nc,3\n",
            "in:2:1",
            "never closed",
        ),
        (
            PAIR,
            "rfc4180=true",
            "\"a\"b,1\n",
            "in:1:1",
            "after its closing quote",
        ),
        (PAIR, "rfc4180=true", "\"a\nb\",x\n", "in:2:4", "`x`"),
        (
            PAIR,
            "columns=\"0:5\"",
            "a\t1\n",
            "in:1:",
            "needs 6 columns",
        ),
        ("x: float", "", "1.5\n2,5\n", "in:2:1", "decimal comma"),
        ("x: float", "", "1e999\n", "in:1:1", "out of range"),
        (
            PAIR,
            "IO=jsonfile",
            "[[\"a\", 1],\n[\"b\", 1.5]]",
            "in:2:",
            "`1.5`",
        ),
        (
            PAIR,
            "IO=jsonfile",
            "[[\"a\", 9223372036854775808]]",
            "in:1:",
            "out of range",
        ),
        (
            PAIR,
            "IO=jsonfile",
            "[{\"s\": \"a\"}]",
            "in:1:",
            "no value for `n`",
        ),
        (
            PAIR,
            "IO=jsonfile",
            "[{\"n\": 1, \"n\": 2}]",
            "in:1:",
            "two values",
        ),
        (
            PAIR,
            "IO=jsonfile",
            "[[\"a\", 1],\n]",
            "in:2:",
            "strict JSON",
        ),
        (
            PAIR,
            "headers=true",
            "n\ts\n1\ta\n",
            "in:2:3",
            "columns=\"1:0\"",
        ),
        (PAIR, "IO=xml", "", "p.dl:1:", "`jsonfile`"),
        (PAIR, "delimiter=\"\"", "", "p.dl:1:", "empty"),
        (PAIR, "columns=\"a\"", "", "p.dl:1:", "2:0"),
    ] {
        let folder = copier(columns, options, "", text);
        assert_mentions(&folder.run("p.dl").failed(1), &[place, cause]);
        assert!(!folder.path("copy").exists());
    }
}

#[test]
fn a_cut_gzip_file_is_refused() {
    let whole = gzip("a\t1\n");
    let folder = copier(PAIR, "", "", &whole[..whole.len() - 1]);
    assert_mentions(
        &folder.run("p.dl").failed(1),
        &["cannot read the facts of `r`"],
    );
}

#[test]
fn what_may_be_a_misreading_gets_a_warning() {
    for (options, text, cause) in [
        ("headers=true", "a\t1\n", "looks like a tuple"),
        ("headers=true", "n\ts\n1\t2\n", "columns=\"1:0\""),
        ("delimiter=\",\"", "a,1,5\n", "decimal comma"),
        (
            "delimiter=\",\"",
            "\"a\",1\n",
            "`rfc4180=true` takes them off",
        ),
        ("rfc4180=true", "a,1\n\"Total\",1\r\n\n", "in:2:1"),
        ("header=true", "a\t1\n", "`header` means nothing"),
        ("headers=yes", "a\t1\n", "counts as `false`"),
        ("IO=jsonfile", "[[\"a\", 1, 2]]", "ignored"),
    ] {
        assert_mentions(
            &copier(PAIR, options, "", text).run("p.dl").warned(),
            &[cause],
        );
    }
}

#[test]
fn a_spreadsheets_hint_of_the_delimiter_is_named() {
    let (symbols, cause) = ("a: symbol, b: symbol", ["in:1", "spreadsheet's hint"]);
    for options in ["rfc4180=true", "rfc4180=true, headers=true"] {
        let folder = copier(symbols, options, "", "\u{feff}sep=,\r\nx,y\r\n");
        assert_mentions(&folder.run("p.dl").failed(1), &cause);
    }
    let folder = copier(symbols, "delimiter=\";\"", "", "sep=;\nx;y\n");
    assert_mentions(&folder.run("p.dl").warned(), &cause);
    assert_mentions(
        &copier(PAIR, "", "", "sep=,\nx,1\n").run("p.dl").failed(1),
        &cause,
    );
    assert_eq!(
        copied("a: symbol", "rfc4180=true", "", "\"sep=,\"\n"),
        "sep=,\n"
    );
}

#[test]
fn an_empty_line_of_csv_is_no_symbol() {
    let copy = |text| copied("s: symbol", "rfc4180=true", "rfc4180=true", text);
    assert_eq!(copy("a\r\n\r\nb\r\n\r\n"), copy("a\nb\n"));
    assert_eq!(copy("a\n\"\"\nb\n").lines().count(), 3);
}

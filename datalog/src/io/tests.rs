use std::io::{self, Read};

use super::blocks::MAX_LINE;
use super::{Input, Options, RowWriter};
use crate::control::Pool;
use crate::keys::Cell;
use crate::program::{Program, Relation};
use crate::value::Type::{self, Number, Symbol, Unsigned};
use crate::value::Value;

type Rows = Vec<Vec<Value>>;

/// A relation `r` whose columns are `a`, `b`, and so on.
fn relation(types: &[Type]) -> Relation {
    let column = |(ty, name): (&Type, char)| format!("{name}: {ty}");
    let columns: Vec<String> = types.iter().zip('a'..).map(column).collect();
    let program = Program::parse(format!(".decl r({})", columns.join(", ")).as_str());
    program.unwrap().relation("r").unwrap()
}

fn read(types: &[Type], mut stream: impl Read) -> Result<(Rows, Vec<String>), String> {
    let (mut rows, mut warnings) = (Rows::new(), Vec::new());
    let relation = relation(types);
    let mut keep = |row: &[u64]| rows.push(relation.values(row));
    let input = Input {
        file: "r.facts",
        relation: &relation,
        options: &Options::plain(relation.declaration()),
        pool: &Pool::default(),
        warnings: &mut warnings,
        proceed: &mut || Ok(()),
    };
    (input.read_stream(&mut stream, &mut keep)).map_err(|error| error.to_string())?;
    Ok((rows, warnings.iter().map(ToString::to_string).collect()))
}

fn write(types: &[Type], rows: &Rows) -> (Vec<u8>, Vec<String>) {
    let mut text = Vec::new();
    let relation = relation(types);
    let (options, pool) = (Options::plain(relation.declaration()), Pool::default());
    let (mut writer, mut keys) = (
        RowWriter::new(&mut text, &relation, &options, &pool),
        Vec::new(),
    );
    for row in rows {
        relation.encode(
            &relation.value_tables(),
            &Vec::from_iter(row.iter().map(Cell::of)),
            &mut keys,
        );
        writer.row(&keys).unwrap();
    }
    let flaw = writer.finish().unwrap();
    (text, flaw.iter().map(ToString::to_string).collect())
}

/// Yields a few bytes at a time, as a pipe may.
pub struct Trickle<'a>(pub &'a [u8], pub usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(self.1);
        self.0.read(&mut buffer[..count])
    }
}

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let expected = vec![
        vec![Value::Number(1), "x y".into()],
        vec![Value::Number(-20), "é".into()],
    ];
    for text in [
        "1\tx y\n-20\té\n",
        "1\tx y\n-20\té",
        "1\tx y\r\n-20\té\r\n",
        "1\tx y\r\r\n-20\té\r",
        "\u{feff}1\tx y\n-20\té\n",
        "\n1\tx y\n\r\n \n\t\n-20\té\n\n\n",
        " +01 \tx y\t\n-20\té\t\t\n",
    ] {
        for step in [1, 2, 5, 100] {
            let found = read(&[Number, Symbol], Trickle(text.as_bytes(), step));
            assert_eq!(found, Ok((expected.clone(), vec![])), "{text:?}");
        }
    }
    for empty in ["", "\u{feff}"] {
        assert_eq!(read(&[Symbol], empty.as_bytes()), Ok((vec![], vec![])));
    }
}

#[test]
fn doubtful_lines_are_kept_with_one_warning() {
    let cases: [(&[Type], &str, &str, &str, &str); 7] = [
        (&[Symbol], "x\n\n\n", "x\n\n\n", ":2:1", "blank line"),
        (&[], "\n", "()\n", ":1:1", "blank line"),
        (&[Symbol; 2], "x\ty\n\n\t\n", "x\ty\n\t\n", ":3:1", "blank"),
        (&[Number], "2\t3\n4\t5\n", "2\n4\n", ":1:3", "ignored"),
        (&[], "()\nfalse\n", "()\n()\n", ":2:1", "ignored"),
        (&[Symbol], "x\ny \n z\n", "x\ny \n z\n", ":2:1", "`y `"),
        (&[Symbol], "A\nx\na\n", "A\nx\na\n", ":1:1", "header"),
    ];
    for (types, text, kept, place, cause) in cases {
        let (rows, warnings) = read(types, text.as_bytes()).unwrap();
        assert_eq!(write(types, &rows).0, kept.as_bytes());
        assert!(
            matches!(&warnings[..], [only] if only.contains(place) && only.contains(cause)),
            "{text:?}: {warnings:?}"
        );
    }
}

#[test]
fn a_bad_line_is_named_with_its_likely_cause() {
    let cases: &[(Type, &[u8], &str, &str)] = &[
        (Number, b"1,2\n", "1:1", "commas"),
        (Symbol, b"x;1,5\n", "1:6", "semicolons"),
        (Number, b"1\t2\n3  4\n", "2:1", "spaces"),
        (Number, b"1\t2\n\n3\n", "3:2", "this line has 1"),
        (Number, b"\nfrom\tto\n1\t2\n", "2:1", "header"),
        (Symbol, b"Edges of 2020\nx\t2\n", "1:14", "title"),
        (Number, b"# the nodes\n1\t2\n", "1:1", "comment"),
        (Number, b"1\t2,5\n", "1:3", "whole number"),
        (Number, b"1\t2.0\n", "1:3", "whole number"),
        (Number, b"1\t\"2\"\n", "1:3", "quotes"),
        (Number, b"1\t\t2\n", "1:3", "missing values"),
        (Number, b"1\tmany\n", "1:3", "`symbol`"),
        (Number, "1\t−2\n".as_bytes(), "1:3", "ASCII"),
        (Symbol, b"\"x y\nz\"\t2\n", "1:5", "line break"),
        (Symbol, b"\"x\ty\"\t2\n", "1:4", "rfc4180"),
        (Symbol, b"Edges\t\t\nx\t2\n", "1:7", "title"),
        (Number, b"1\t9223372036854775808\n", "1:3", "out of range"),
        (Unsigned, b"-1\t2\n", "1:1", "out of range"),
        (Unsigned, b"0x+1\t2\n", "1:1", "whole number"),
        (Symbol, b"\xff\xfex\0\t\0", "1:1", "UTF-16"),
        (Symbol, b"x\0\t\0", "1:1", "UTF-16"),
        (Symbol, b"\x89PNG\r\n\x1a\n", "1:1", "binary"),
        (Symbol, b"\x01\xf1", "1:1", "binary"),
        (Symbol, b"PK\x03\x04\x14\0", "1:1", "binary"),
        (Symbol, b"x\t1\ny\t2\nz\t1\t5\n", "3:5", "line 1 has 2"),
        (Symbol, b"z\t1\t5\nx\t1\n", "2:4", "line 1 has 3"),
        (Symbol, b"x\t1\t\ny\t2\nz\t1\t5\n", "3:5", "line 2 has 2"),
        (Symbol, b"x\t1\t\nz\t1\t5\t\n", "2:5", "line 1 has 3"),
        (Symbol, b"x\t1\ry\t2\r", "1:4", "carriage return"),
        (Symbol, b"x\ry\t2\nz\t3\n", "1:2", "carriage return"),
        (Symbol, b"z\t3\nx\ry\t2\n", "2:2", "carriage return"),
    ];
    for &(first, text, place, cause) in cases {
        let error = read(&[first, Number], text).unwrap_err();
        let place = format!("r.facts:{place}");
        assert!(error.contains(&place) && error.contains(cause), "{error}");
    }
}

#[test]
fn unsigned_takes_other_bases() {
    let (rows, _) = read(&[Unsigned; 3], &b"0xFFFFffffFFFFffff\t0b101\t010"[..]).unwrap();
    assert_eq!(rows, [[u64::MAX, 5, 10].map(Value::Unsigned)]);
}

#[test]
fn lines_are_read_up_to_the_limit_and_refused_past_it() {
    let lines = |length| b"x\n".chain(io::repeat(b'y').take(length));
    let (rows, _) = read(&[Symbol], lines(MAX_LINE as u64)).unwrap();
    assert!(Cell::of(&rows[1][0]) == Cell::Symbol(&vec![b'y'; MAX_LINE]));
    for length in [MAX_LINE as u64 + 1, u64::MAX] {
        let error = read(&[Symbol], lines(length)).unwrap_err();
        assert!(error.contains("r.facts:2:") && error.contains("16 MiB"));
    }
}

#[test]
fn the_fast_path_agrees_with_the_full_one() {
    let mut fields: Vec<Vec<u8>> = Vec::new();
    for n in [1 << 63, 1 << 64, 10i128.pow(8)] {
        let near = [n - 1, n, n + 1, 1 - n, -n, -n - 1];
        fields.extend(near.map(|n| n.to_string().into_bytes()));
    }
    for byte in (0..=u8::MAX).filter(|byte| !b"\t\n\r".contains(byte)) {
        fields.extend((0..10).map(|at| [&b"987654321"[..at], &[byte]].concat()));
    }
    for ty in [Number, Unsigned, Symbol] {
        for field in &fields {
            // A long first row keeps the field out of the bytes that tell text from binary.
            let first = [&[b'0'; 4096][..], b"\t1\n"].concat();
            let text = [&first[..], field, b"\t1\n1\t1\n1\t1\n"].concat();
            let second = |(rows, _): (Rows, _)| rows[1][0].clone();
            let found = read(&[ty, Number], &text[..]).map(second).ok();
            let expected = super::number::parse(field, ty).map(Cell::to_value).ok();
            assert_eq!(found, expected, "{ty} {field:?}");
        }
    }
}

#[test]
fn written_rows_read_back_across_blocks() {
    let types = [Number, Symbol, Unsigned];
    let row = |i: u64| {
        let bits = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let symbol = Value::Symbol(b"\xe9 \"".repeat(i as usize % 7).into());
        let shift = i % 64;
        vec![
            (bits as i64 >> shift).into(),
            symbol,
            (bits >> shift).into(),
        ]
    };
    let rows: Rows = (0..20_000).map(row).collect();
    let (text, warnings) = write(&types, &rows);
    assert!(warnings.is_empty());
    assert!(read(&types, &text[..]) == Ok((rows, vec![])));
}

#[test]
fn rows_that_together_seem_binary_get_a_warning() {
    let symbol = |bytes: &[u8]| vec![Value::Symbol(bytes.into())];
    for pair in [[&b"a\x01"[..], b"b\xf1"], [b"a\0", b"\0"]] {
        let (text, warnings) = write(&[Symbol], &pair.map(symbol).into());
        assert!(read(&[Symbol], &text[..]).is_err());
        assert!(matches!(&warnings[..], [only] if only.contains("`r` may not read back")));
    }
}

#[test]
fn one_column_that_would_not_read_back_gets_one_warning() {
    for symbol in ["a\tb", "a\nb", "a\r", "\u{feff}a"] {
        let (text, warnings) = write(&[Symbol], &vec![vec![symbol.into()]; 2]);
        assert_eq!(text, format!("{symbol}\n{symbol}\n").as_bytes());
        assert!(matches!(&warnings[..], [only] if only.contains("`r` may not read back")));
    }
}

#[test]
fn the_row_that_runs_into_other_columns_is_named() {
    let row = |first: &str, second: &str| vec![first.into(), second.into()];
    let rows = vec![row("\u{feff}", "a"), row("b", "c\nd"), row("e\tf", "g")];
    let (_, messages) = write(&[Symbol; 2], &rows);
    assert!(
        matches!(&messages[..], [only] if only.starts_with("error") && only.contains(r"`b`, `c\nd`"))
    );
}

#[test]
fn text_that_starts_like_bzip2_is_text() {
    assert_eq!(
        read(&[Symbol], &b"BZh9 Belize"[..]),
        Ok((vec![vec!["BZh9 Belize".into()]], vec![]))
    );
}

#[test]
fn hexadecimal_floats_round_to_the_nearest() {
    let parse = |text: &str| {
        super::number::parse(text.as_bytes(), Type::Float)
            .map(Cell::to_value)
            .ok()
    };
    for (text, x) in [
        ("0x1.8p1", 3.0),
        ("-0X.8", -0.5),
        ("0x10", 16.0),
        ("0x0p99", 0.0),
        ("0x1p-1074", 5e-324),
        ("0x0.fffffffffffff8p-1022", f64::MIN_POSITIVE),
        ("0x1.00000000000008", 1.0),
        ("0x1.00000000000008000000001", 1.0 + f64::EPSILON),
        ("0x1.fffffffffffffp+1023", f64::MAX),
    ] {
        assert_eq!(parse(text), Some(Value::Float(x)), "{text}");
    }
    for text in [
        "0x",
        "0x.",
        "0x1p",
        "0x1g",
        "0x1p1024",
        "0x1p-1075",
        "0x1p-9999",
    ] {
        assert_eq!(parse(text), None, "{text}");
    }
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let n = dice.u128(..) >> dice.u32(..128);
        assert_eq!(parse(&format!("0x{n:x}")), Some(Value::Float(n as f64)));
    }
}

#[test]
fn whole_decimals_are_exact_integers() {
    let parse = |text: &str| {
        super::number::parse_typed(text.as_bytes(), Number)
            .map(Cell::to_value)
            .ok()
    };
    for (text, n) in [
        ("3.0", 3),
        ("-0.0", 0),
        ("1.5e3", 1500),
        ("1200E-2", 12),
        ("-9007199254740993.00", -9007199254740993),
    ] {
        assert_eq!(parse(text), Some(Value::Number(n)), "{text}");
    }
    for text in [
        "3.5",
        "1e-1",
        "1.0000000000000000001",
        "1e19",
        "1e999",
        "nan",
        ".",
        "",
    ] {
        assert_eq!(parse(text), None, "{text}");
    }
}

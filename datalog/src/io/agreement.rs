//! On seeded random files, the fast and the threaded paths agree with the plain ones.

use fastrand::Rng;

use super::print::{Flaw, Style};
use super::{Format, Input, Options, RowWriter};
use crate::control::Pool;
use crate::keys::Cell;
use crate::program::{Program, Relation};

const TYPES: [&str; 6] = ["symbol", "number", "unsigned", "float", "List", "Tree"];

/// A relation `r` with tables of its own. Its rule makes the first column the last to be stored.
fn relation(types: &[&str]) -> Relation {
    let column = |(at, ty)| format!("c{at}: {ty}");
    let columns = Vec::from_iter(types.iter().enumerate().map(column)).join(", ");
    let rest = String::from_iter((1..types.len()).map(|at| format!(", c{at}")));
    let any = ", _".repeat(types.len() - 1);
    let text = format!(
        ".type List = [head: symbol, tail: List]
         .type Tree = Leaf {{}} | Tag {{n: number}} | Node {{name: symbol, left: Tree, x: float}}
         .decl r, s({columns})
         r(c0{rest}) :- r(c0{any}), s(_{rest})."
    );
    let program = Program::parse(text.as_str()).unwrap();
    program.relation("r").unwrap()
}

fn field(ty: &str, random: &mut Rng) -> String {
    let n = random.u64(..600);
    match (ty, random.u8(..4)) {
        ("symbol", 0) => "x".repeat(n as usize % 3 * 150),
        ("symbol", _) => format!("name {n}"),
        ("number", 0) => format!("-{}", n << 40),
        ("unsigned", 0) => (u64::MAX - n).to_string(),
        ("float", _) => format!("{n}.5"),
        ("List", 0) => "nil".to_owned(),
        ("List", 1) => format!("[\"a\\\"{n}]\",nil]"),
        ("List", _) => format!("[name {n}, {}]", field(ty, random)),
        ("Tree", 0) => "$Leaf".to_owned(),
        ("Tree", 1) => format!("$Tag({n})"),
        ("Tree", _) => format!("$Node(name {n}, {}, -1e3)", field(ty, random)),
        _ => n.to_string(),
    }
}

/// Types, options and a file, whose fields often repeat those above, with a few odd lines.
fn case(random: &mut Rng) -> (Vec<&'static str>, Options, String) {
    let (format, delimiter, kinds) = match random.u8(..4) {
        0 => (Format::Csv, ",", 4),
        1 => (Format::Plain, ";", 6),
        _ => (Format::Plain, "\t", 6),
    };
    let types = Vec::from_iter((0..random.usize(1..5)).map(|_| TYPES[random.usize(..kinds)]));
    let mut options = Options::plain(relation(&types).declaration());
    (options.format, options.delimiter) = (format, delimiter.to_owned());
    let (mut row, mut text) = (vec![String::new(); types.len()], String::new());
    for line in 0..3000 {
        for (cell, ty) in row.iter_mut().zip(&types) {
            if line == 0 || random.bool() {
                *cell = field(ty, random);
            }
        }
        let (mut odd, at) = (row.clone(), random.usize(..row.len()));
        match random.u32(..6000) {
            0 => odd[at].push_str(delimiter),
            1 => odd[at].insert(0, '['),
            2..20 if format == Format::Csv && types[at] == "symbol" => {
                odd[at] = format!("\"a\n{}\nb\"", row.join(delimiter));
            }
            20..40 => odd[at].insert(0, ' '),
            40..60 => odd.iter_mut().for_each(String::clear),
            _ => {}
        }
        text += &odd.join(delimiter);
        text += if random.u8(..50) == 0 { "\r\n" } else { "\n" };
    }
    (types, options, text)
}

/// The rows in stored form, and every message.
fn read(
    relation: &Relation,
    options: &Options,
    text: &str,
    pool: &Pool,
) -> (Vec<Vec<u64>>, Vec<String>) {
    let (mut rows, mut warnings) = (Vec::new(), Vec::new());
    let input = Input {
        file: "r.facts",
        relation,
        options,
        pool,
        warnings: &mut warnings,
        proceed: &mut || Ok(()),
    };
    let mut stream = super::tests::Trickle(text.as_bytes(), 1500);
    let outcome = input.read_stream(&mut stream, &mut |row| rows.push(row.to_vec()));
    let error = outcome.err().map(|error| error.to_string());
    let warnings = warnings.iter().map(ToString::to_string);
    (rows, warnings.chain(error).collect())
}

#[test]
fn batches_give_the_keys_and_messages_of_single_lines() {
    let (mut random, mut rows) = (Rng::with_seed(1), 0);
    for _ in 0..60 {
        let (types, options, text) = case(&mut random);
        // Naming the columns turns the fast path off, and changes only this word of the messages.
        let mut by_line = options.clone();
        by_line.columns = Some((0..types.len()).collect());
        let (keys, messages) = read(&relation(&types), &by_line, &text, &Pool::default());
        let unnamed = |messages: &[String]| {
            let is_common = |message: &&String| !message.contains("further ones are ignored");
            Vec::from_iter(
                messages
                    .iter()
                    .filter(is_common)
                    .map(|message| message.replace("` needs ", "` has ")),
            )
        };
        for pool in [Pool::default(), Pool::new(3, 16)] {
            let found = read(&relation(&types), &options, &text, &pool);
            assert_eq!(unnamed(&found.1), unnamed(&messages));
            assert!(found.0 == keys, "{types:?} {options:?}");
        }
        rows += keys.len();
    }
    assert!(rows > 100_000, "only {rows} rows came before the faults");
}

/// The text of `rows` with each value printed afresh, and the first row with the worst flaw.
fn print_plainly<'a>(
    relation: &Relation,
    options: &Options,
    rows: &'a [Vec<u64>],
) -> (Vec<u8>, Option<&'a Vec<u64>>) {
    let (style, mut text) = (Style::new(relation, options), Vec::new());
    let tables = relation.value_tables();
    let (mut cells, mut worst) = (Vec::new(), (None::<Flaw>, None));
    for row in rows {
        relation.decode(&tables, row, &mut cells);
        for (column, &cell) in cells.iter().enumerate() {
            let is_last = column + 1 == cells.len();
            if let Cell::Number(_) | Cell::Unsigned(_) | Cell::Float(_) = cell {
                // No delimiter here can start in a number and end after it.
                let number = cell.to_value().to_string();
                let is_split = number.contains(&options.delimiter);
                let quote = if is_split && options.format == Format::Csv {
                    "\""
                } else {
                    ""
                };
                if is_split && quote.is_empty() && Some(Flaw::Split) > worst.0 {
                    worst = (Some(Flaw::Split), Some(row));
                }
                text.extend(format!("{quote}{number}{quote}").bytes());
            } else if let flaw = style.print(cell, is_last, &mut text)
                && flaw > worst.0
            {
                worst = (flaw, Some(row));
            }
            text.extend(if is_last { "\n" } else { &options.delimiter }.bytes());
        }
    }
    (text, worst.1)
}

fn assert_written_plainly(relation: &Relation, options: &Options, rows: &[Vec<u64>]) {
    let write = |rows: &[Vec<u64>], pool: &Pool| {
        let mut text = Vec::new();
        let mut writer = RowWriter::new(&mut text, relation, options, pool);
        rows.iter().for_each(|row| writer.row(row).unwrap());
        let message = writer.finish().unwrap().map(|found| found.to_string());
        (text, message)
    };
    let (text, flawed) = print_plainly(relation, options, rows);
    let message = flawed.and_then(|row| write(std::slice::from_ref(row), &Pool::default()).1);
    assert_eq!(message.is_some(), flawed.is_some());
    for pool in [Pool::default(), Pool::new(3, 16)] {
        let found = write(rows, &pool);
        assert_eq!(found.1, message);
        assert!(found.0 == text, "{options:?}");
    }
}

#[test]
fn remembered_values_are_printed_like_fresh_ones() {
    let mut random = Rng::with_seed(2);
    for _ in 0..40 {
        let (types, mut options, text) = case(&mut random);
        let relation = relation(&types);
        let (rows, _) = read(&relation, &options, &text, &Pool::default());
        options.format = [Format::Plain, Format::Csv][random.usize(..2)];
        options.delimiter = ["\t", ",", "59", "xx"][random.usize(..4)].to_owned();
        assert_written_plainly(&relation, &options, &rows);
    }
}

#[test]
fn rows_that_outgrow_their_jobs_and_the_memo_are_all_written() {
    let (relation, mut random) = (relation(&["symbol"; 2]), Rng::with_seed(3));
    let mut symbol = |row: usize| {
        let length = match row {
            ..5000 => 100,
            _ if row.is_multiple_of(200) => 70_000,
            _ => 5000,
        };
        let (n, end) = (random.u32(..2000), if row > 6000 { "\t" } else { "" });
        let text = format!("{n}{}{end}", "x".repeat(length));
        relation.value_tables().encode_symbol(text.as_bytes())
    };
    let rows = Vec::from_iter((0..6500).map(|row| vec![symbol(row), symbol(row)]));
    assert_written_plainly(&relation, &Options::plain(relation.declaration()), &rows);
}

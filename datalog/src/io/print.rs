//! Prints stored rows as delimited text, and notes those that would not read back.

use std::io;
use std::sync::Arc;

use super::fields::Splitter;
use super::memo::Memo;
use super::{Format, Options, nested};
use crate::keys::{Cell, Encoding, ValueTables};
use crate::program::Relation;
use crate::value::{Record, Type};

/// Why a row would not read back, from the mildest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    /// A symbol has a mark that delimits records, or starts the file like a byte-order mark.
    Mark,
    /// A reader would find the delimiter in a number, or among the marks of a record.
    Split,
    /// A symbol holds the delimiter or a line break.
    Separator,
}

/// The text of consecutive rows.
#[derive(Default)]
pub struct Page {
    pub text: Vec<u8>,
    /// The worst flaw, and the first row that has it.
    pub worst: Option<(Flaw, Vec<u64>)>,
}

impl Page {
    pub fn note(&mut self, flaw: Flaw, row: &[u64]) {
        if self.worst.as_ref().is_none_or(|(worst, _)| flaw > *worst) {
            self.worst = Some((flaw, row.to_vec()));
        }
    }
}

/// How the values of one output are spelled.
#[derive(Clone)]
pub struct Style {
    delimiter: Vec<u8>,
    is_csv: bool,
    /// Whether a reader would not split inside brackets.
    keeps_brackets: bool,
    /// The reader's own, if the delimiter can start in a value that is no symbol.
    splitter: Option<Splitter<'static>>,
}

pub struct Printer {
    relation: Relation,
    tables: Arc<ValueTables>,
    style: Style,
    /// The stored position and the encoding of each declared column.
    columns: Vec<(usize, Encoding)>,
    memo: Memo<Option<Flaw>>,
}

impl Printer {
    pub fn new(relation: &Relation, style: &Style) -> Self {
        let mut columns = Vec::from_iter(relation.layout().encodings.iter().copied().enumerate());
        columns.sort_by_key(|&(stored, _)| relation.layout().order[stored]);
        Self {
            relation: relation.clone(),
            tables: relation.value_tables().lasting(),
            style: style.clone(),
            columns,
            memo: Memo::new(),
        }
    }

    /// Fails, with a part of the row on the page, if a record is too long.
    #[inline]
    pub fn row(&mut self, keys: &[u64], page: &mut Page) -> io::Result<()> {
        if let Some(splitter) = &self.style.splitter
            && !keys.is_empty()
        {
            return self.checked_row(keys, splitter, page);
        }
        let (tables, out, mut worst) = (&*self.tables, &mut page.text, None);
        for (column, &(stored, encoding)) in self.columns.iter().enumerate() {
            match *self.style.delimiter {
                _ if column == 0 => {}
                [byte] => out.push(byte),
                _ => out.extend_from_slice(&self.style.delimiter),
            }
            let key = keys[stored];
            if matches!(encoding.ty, Type::Number | Type::Unsigned) {
                let mut digits = itoa::Buffer::new();
                out.extend_from_slice(match tables.decode(key, encoding, None) {
                    Cell::Number(n) => digits.format(n).as_bytes(),
                    Cell::Unsigned(n) => digits.format(n).as_bytes(),
                    _ => unreachable!("the column holds integers"),
                });
            } else if let Some((text, flaw)) = self.memo.get((column as u32, key)) {
                out.extend_from_slice(text);
                worst = worst.max(flaw);
            } else {
                let shape = self.relation.declaration().columns[column].shape.as_ref();
                let (cell, start) = (tables.decode(key, encoding, shape), out.len());
                if !cell.is_printable() {
                    return Err(too_long(&self.relation));
                }
                let flaw = self.style.print(cell, column + 1 == keys.len(), out);
                self.memo.insert((column as u32, key), &out[start..], flaw);
                worst = worst.max(flaw);
            }
        }
        if keys.is_empty() {
            out.extend_from_slice(b"()");
        }
        out.push(b'\n');
        if let Some(flaw) = worst {
            page.note(flaw, keys);
        }
        Ok(())
    }

    /// Prints a row, and splits it again as a reader would. CSV quotes the numbers that need it.
    #[cold]
    fn checked_row(
        &self,
        keys: &[u64],
        splitter: &Splitter<'_>,
        page: &mut Page,
    ) -> io::Result<()> {
        let (style, out) = (&self.style, &mut page.text);
        let (line, mut cells, mut starts, mut worst) = (out.len(), Vec::new(), Vec::new(), None);
        self.relation.decode(&self.tables, keys, &mut cells);
        for (column, &cell) in cells.iter().enumerate() {
            if !cell.is_printable() {
                return Err(too_long(&self.relation));
            }
            let (start, is_last) = (out.len(), column + 1 == cells.len());
            starts.push(start - line);
            worst = worst.max(style.print(cell, is_last, out));
            if style.is_csv
                && is_number(cell)
                && holds_separator(&out[start..], &style.delimiter, is_last)
            {
                out.insert(start, b'"');
                out.push(b'"');
            }
            if !is_last {
                out.extend_from_slice(&style.delimiter);
            }
        }
        if !style.is_csv && !(splitter.split(&out[line..]).iter().map(|field| field.at)).eq(starts)
        {
            worst = worst.max(Some(Flaw::Split));
        }
        out.push(b'\n');
        if let Some(flaw) = worst {
            page.note(flaw, keys);
        }
        Ok(())
    }
}

impl Style {
    pub fn new(relation: &Relation, options: &Options) -> Self {
        let declaration = relation.declaration();
        let keeps_brackets = options.keeps_brackets(declaration);
        let has_records = relation.types().any(|ty| ty == Type::Record);
        let can_start_in_value = |byte: u8| match byte {
            // The letters are those of exponents, `inf` and `nan`.
            b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'i' | b'n' | b'f' | b'a' => true,
            b' ' => has_records && !keeps_brackets,
            _ => has_records && (byte.is_ascii_alphabetic() || b"[]()$_?".contains(&byte)),
        };
        let may_split = options
            .delimiter
            .bytes()
            .next()
            .is_some_and(can_start_in_value);
        Self {
            delimiter: options.delimiter.clone().into_bytes(),
            is_csv: options.format == Format::Csv,
            keeps_brackets,
            splitter: may_split.then(|| Splitter::new(options, declaration).into_owned()),
        }
    }

    /// Appends a value.
    pub fn print(&self, cell: Cell<'_>, is_last: bool, out: &mut Vec<u8>) -> Option<Flaw> {
        let (is_quoted, mut flaw) = (self.is_csv && !is_number(cell), None);
        out.extend(is_quoted.then_some(b'"'));
        match cell {
            Cell::Symbol(text) if self.is_csv => double_quotes(text, out),
            Cell::Symbol(text) => {
                out.extend_from_slice(text);
                let is_open = || memchr::memrchr(b'[', text) > memchr::memrchr(b']', text);
                if holds_separator(text, &self.delimiter, is_last) {
                    flaw = Some(Flaw::Separator);
                } else if self.keeps_brackets && is_open() {
                    flaw = Some(Flaw::Mark);
                }
            }
            _ if self.is_csv => cell.print_with(out, &mut quote_in_record),
            _ => cell.print_with(out, &mut |text, out| {
                out.extend_from_slice(text);
                if holds_separator(text, &self.delimiter, true) {
                    flaw = Some(Flaw::Separator);
                } else if flaw.is_none() && nested::needs_quotes(text) {
                    flaw = Some(Flaw::Mark);
                }
            }),
        }
        out.extend(is_quoted.then_some(b'"'));
        flaw
    }
}

/// The refusal to write a record of `relation` that is past [`Record::MAX_TEXT`].
#[cold]
pub(crate) fn too_long(relation: &Relation) -> io::Error {
    let (name, limit) = (relation.name(), Record::MAX_TEXT >> 20);
    io::Error::other(format!(
        "a record of `{name}` is longer than {limit} MiB as text, which is the limit"
    ))
}

fn is_number(cell: Cell<'_>) -> bool {
    matches!(cell, Cell::Number(_) | Cell::Unsigned(_) | Cell::Float(_))
}

fn double_quotes(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(quote) = memchr::memchr(b'"', text) {
        out.extend_from_slice(&text[..=quote]);
        out.push(b'"');
        text = &text[quote + 1..];
    }
    out.extend_from_slice(text);
}

/// Whether a reader would cut the symbol short. A delimiter of several bytes can also start inside
/// it and end in the real one.
#[inline]
fn holds_separator(text: &[u8], delimiter: &[u8], is_last: bool) -> bool {
    memchr::memchr3(delimiter[0], b'\n', b'\r', text).is_some() && {
        let followed = [text, if is_last { b"" } else { delimiter }].concat();
        memchr::memchr2(b'\n', b'\r', text).is_some()
            || memchr::memmem::find(&followed, delimiter).is_some_and(|at| at < text.len())
    }
}

/// A symbol in a record has quotes and backslash escapes of its own, and CSV doubles each quote.
fn quote_in_record(text: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(b"\"\"");
    for &byte in text {
        match byte {
            b'"' => out.extend_from_slice(b"\\\"\""),
            b'\\' => out.extend_from_slice(b"\\\\"),
            _ => out.push(byte),
        }
    }
    out.extend_from_slice(b"\"\"");
}

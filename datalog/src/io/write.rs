//! Writes tuples as delimited text.

use std::io::{self, Write};

use super::{BYTE_ORDER_MARK, Format, Options, fault, nested};
use crate::error::Diagnostic;
use crate::ir::Relation;
use crate::value::Cell;

const BLOCK: usize = 64 << 10;

/// Buffers the rows of one relation. They are complete only after [`finish`](Self::finish).
pub(crate) struct RowWriter<'a, W> {
    out: W,
    buffer: Vec<u8>,
    relation: &'a str,
    delimiter: &'a [u8],
    is_csv: bool,
    /// Whether a reader would not split inside brackets.
    keeps_brackets: bool,
    is_first_row: bool,
    /// The first symbol that reading would change or refuse, and why.
    unreadable: Option<(String, &'static str)>,
}

impl<'a, W: Write> RowWriter<'a, W> {
    pub fn new(out: W, relation: &'a Relation, options: &'a Options) -> Self {
        Self {
            out,
            buffer: Vec::with_capacity(2 * BLOCK),
            relation: &relation.name,
            delimiter: options.delimiter.as_bytes(),
            is_csv: options.format == Format::Csv,
            keeps_brackets: options.keeps_brackets(relation),
            is_first_row: true,
            unreadable: None,
        }
    }

    /// Adds a line that is no tuple.
    pub fn line(&mut self, text: &str) {
        self.buffer.extend_from_slice(text.as_bytes());
        self.buffer.push(b'\n');
    }

    #[inline]
    pub fn row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        let start = self.buffer.len();
        for cell in cells {
            match *cell {
                Cell::Number(n) => self.number(n),
                Cell::Unsigned(n) => self.number(n),
                Cell::Symbol(text) => self.symbol(text),
                other => self.other(other),
            }
            match *self.delimiter {
                [byte] => self.buffer.push(byte),
                _ => self.buffer.extend_from_slice(self.delimiter),
            }
        }
        if cells.is_empty() {
            self.buffer.extend_from_slice(b"()");
        } else {
            self.buffer
                .truncate(self.buffer.len() - self.delimiter.len());
        }
        self.buffer.push(b'\n');
        if self.is_first_row {
            self.check_first_row(start);
        }
        if self.buffer.len() >= BLOCK {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    /// A writer for a later stretch of the rows, which another thread can fill.
    pub fn part(&self, has_first_row: bool) -> RowWriter<'a, Vec<u8>> {
        RowWriter {
            out: Vec::new(),
            buffer: Vec::with_capacity(2 * BLOCK),
            relation: self.relation,
            delimiter: self.delimiter,
            is_csv: self.is_csv,
            keeps_brackets: self.keeps_brackets,
            is_first_row: has_first_row,
            unreadable: None,
        }
    }

    /// Adds the rows of a [part](Self::part).
    pub fn append(&mut self, part: RowWriter<'a, Vec<u8>>) -> io::Result<()> {
        self.unreadable = self.unreadable.take().or(part.unreadable);
        self.out
            .write_all(&std::mem::replace(&mut self.buffer, part.buffer))?;
        self.out.write_all(&part.out)
    }

    /// Writes and flushes the remaining rows, and warns if they would not all read back.
    pub fn finish(mut self, warnings: &mut Vec<Diagnostic>) -> io::Result<()> {
        if let Some((symbol, why)) = &self.unreadable {
            let relation = self.relation;
            let message = format!("`{relation}` may not read back: the symbol {symbol} {why}");
            let help = match self.is_csv {
                true => "it was written as Soufflé writes it; `IO=sqlite` keeps any symbol",
                false => "it was written as it is; `rfc4180=true` quotes symbols",
            };
            warnings.push(Diagnostic::new(message).warning().help(help));
        }
        self.out.write_all(&self.buffer)?;
        self.out.flush()
    }

    #[cold]
    fn check_first_row(&mut self, start: usize) {
        self.is_first_row = false;
        let row = &self.buffer[start..];
        if row.starts_with(BYTE_ORDER_MARK) || fault::foreign_format(row).is_some() {
            let why = "starts the file with the mark of an encoding or of another format";
            self.unreadable
                .get_or_insert_with(|| (fault::quoted(row.trim_ascii_end()), why));
        }
    }

    #[inline]
    fn number(&mut self, n: impl itoa::Integer) {
        let mut digits = itoa::Buffer::new();
        self.buffer.extend_from_slice(digits.format(n).as_bytes());
    }

    fn symbol(&mut self, text: &[u8]) {
        let why = if self.is_csv {
            quote(text, b"\"", &mut self.buffer);
            match memchr::memchr2(b'"', b'\r', text) {
                Some(_) => "holds a quote or a carriage return",
                None => return,
            }
        } else {
            self.buffer.extend_from_slice(text);
            if holds_separator(text, self.delimiter) {
                "holds the delimiter or a line break"
            } else if self.keeps_brackets
                && memchr::memrchr(b'[', text) > memchr::memrchr(b']', text)
            {
                "leaves a bracket open"
            } else {
                return;
            }
        };
        self.unreadable
            .get_or_insert_with(|| (fault::quoted(text), why));
    }

    #[inline(never)]
    fn other(&mut self, cell: Cell<'_>) {
        let is_quoted = self.is_csv && !matches!(cell, Cell::Float(_));
        self.buffer.extend(is_quoted.then_some(b'"'));
        cell.print_with(&mut self.buffer, &mut |text, out| {
            let is_altered = if self.is_csv {
                quote(text, b"\"\"", out);
                memchr::memchr2(b'\\', b'\r', text).is_some()
            } else {
                out.extend_from_slice(text);
                nested::needs_quotes(text) || holds_separator(text, self.delimiter)
            };
            if is_altered {
                let why = "holds a character that can have a meaning inside a record";
                self.unreadable
                    .get_or_insert_with(|| (fault::quoted(text), why));
            }
        });
        self.buffer.extend(is_quoted.then_some(b'"'));
    }
}

#[inline]
fn holds_separator(text: &[u8], delimiter: &[u8]) -> bool {
    memchr::memchr3(delimiter[0], b'\n', b'\r', text).is_some()
        && (memchr::memchr2(b'\n', b'\r', text).is_some()
            || text.ends_with(&delimiter[..1])
            || memchr::memmem::find(text, delimiter).is_some())
}

/// Soufflé puts a backslash before each doubled quote, which RFC 4180 does not.
fn quote(text: &[u8], mark: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(mark);
    for &byte in text {
        match byte {
            b'"' => out.extend_from_slice(b"\\\"\""),
            _ => out.push(byte),
        }
    }
    out.extend_from_slice(mark);
}

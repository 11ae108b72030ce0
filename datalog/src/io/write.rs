//! Writes tuples as a fact file holds them.

use std::io::{self, Write};

use super::{BYTE_ORDER_MARK, fault};
use crate::error::Diagnostic;
use crate::ir::Relation;
use crate::value::Cell;

const BLOCK: usize = 64 << 10;

/// Buffers the rows of one relation. They are complete only after [`finish`](Self::finish).
pub(crate) struct RowWriter<W> {
    out: W,
    buffer: Vec<u8>,
    relation: String,
    is_first_cell: bool,
    /// The first symbol that reading would change or refuse, and why.
    unreadable: Option<(String, &'static str)>,
}

impl<W: Write> RowWriter<W> {
    pub fn new(out: W, relation: &Relation) -> Self {
        Self {
            out,
            buffer: Vec::with_capacity(2 * BLOCK),
            relation: relation.name.clone(),
            is_first_cell: true,
            unreadable: None,
        }
    }

    #[inline]
    pub fn row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        for cell in cells {
            match *cell {
                Cell::Number(n) => self.number(n),
                Cell::Unsigned(n) => self.number(n),
                Cell::Symbol(text) => self.symbol(text),
                other => other.print(&mut self.buffer),
            }
            self.is_first_cell = false;
            self.buffer.push(b'\t');
        }
        match self.buffer.last_mut() {
            Some(tab) if !cells.is_empty() => *tab = b'\n',
            _ => self.buffer.extend_from_slice(b"()\n"),
        }
        if self.buffer.len() >= BLOCK {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    /// Writes and flushes the remaining rows, and warns if they would not all read back.
    pub fn finish(mut self, warnings: &mut Vec<Diagnostic>) -> io::Result<()> {
        if let Some((symbol, why)) = &self.unreadable {
            let relation = &self.relation;
            let message = format!("`{relation}` will not read back: the symbol {symbol} {why}");
            let help = "tab-separated files have no escapes, so it was written as it is";
            warnings.push(Diagnostic::new(message).warning().help(help));
        }
        self.out.write_all(&self.buffer)?;
        self.out.flush()
    }

    #[inline]
    fn number(&mut self, n: impl itoa::Integer) {
        let mut digits = itoa::Buffer::new();
        self.buffer.extend_from_slice(digits.format(n).as_bytes());
    }

    fn symbol(&mut self, text: &[u8]) {
        self.buffer.extend_from_slice(text);
        let why = if memchr::memchr3(b'\t', b'\n', b'\r', text).is_some() {
            "holds a tab or a line break"
        } else if self.is_first_cell
            && (text.starts_with(BYTE_ORDER_MARK) || fault::foreign_format(text).is_some())
        {
            "starts the file with the mark of an encoding or of another format"
        } else {
            return;
        };
        self.unreadable
            .get_or_insert_with(|| (fault::quoted(text), why));
    }
}

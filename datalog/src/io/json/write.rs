//! Writes one tuple a line.

use std::io::{self, BufWriter, Write};

use crate::error::quoted;
use crate::io::Options;
use crate::ir::Relation;
use crate::keys::Cell;
use crate::value::{Shape, deeply, float_text};

/// Buffers the rows of one relation. They are complete only after [`finish`](Self::finish).
pub(crate) struct JsonWriter<'a, W: Write> {
    out: BufWriter<W>,
    relation: &'a Relation,
    has_keys: bool,
    /// Whether the tuples stand alone, as JSON Lines, and not in an array.
    is_lines: bool,
    is_empty: bool,
}

impl<'a, W: Write> JsonWriter<'a, W> {
    pub fn new(out: W, relation: &'a Relation, options: &Options) -> Self {
        Self {
            out: BufWriter::new(out),
            relation,
            has_keys: options.has_keys,
            is_lines: options.format.is_json_lines(),
            is_empty: true,
        }
    }

    pub fn row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        if !self.is_lines {
            self.out.write_all(if is_first { b"[" } else { b",\n" })?;
        }
        let columns = self.relation.columns.iter();
        let slots = columns.map(|column| (column.name.as_str(), column.shape.clone()));
        self.members(slots.zip(cells.iter().copied()))?;
        self.out.write_all(if self.is_lines { b"\n" } else { b"" })
    }

    pub fn finish(mut self) -> io::Result<()> {
        if !self.is_lines {
            self.out
                .write_all(if self.is_empty { b"[]\n" } else { b"]\n" })?;
        }
        self.out.flush()
    }

    fn members<'c>(
        &mut self,
        members: impl Iterator<Item = ((&'c str, Option<Shape>), Cell<'c>)>,
    ) -> io::Result<()> {
        self.out
            .write_all(if self.has_keys { b"{" } else { b"[" })?;
        for (position, ((name, shape), cell)) in members.enumerate() {
            if position > 0 {
                self.out.write_all(b", ")?;
            }
            if self.has_keys {
                serde_json::to_writer(&mut self.out, name)?;
                self.out.write_all(b": ")?;
            }
            self.value(cell, shape.as_ref())?;
        }
        self.out.write_all(if self.has_keys { b"}" } else { b"]" })
    }

    fn value(&mut self, cell: Cell<'_>, shape: Option<&Shape>) -> io::Result<()> {
        match (cell, shape) {
            (Cell::Number(n), _) => Ok(serde_json::to_writer(&mut self.out, &n)?),
            (Cell::Unsigned(n), _) => Ok(serde_json::to_writer(&mut self.out, &n)?),
            (Cell::Float(x), _) if x.is_finite() => self.out.write_all(float_text(x).as_bytes()),
            (Cell::Float(x), _) => write!(self.out, "\"{}\"", float_text(x)),
            (Cell::Symbol(bytes), _) => {
                let text = str::from_utf8(bytes).map_err(|_| {
                    let (symbol, name) = (quoted(bytes), &self.relation.name);
                    io::Error::other(format!(
                        "the symbol {symbol} of `{name}` is not UTF-8, which JSON needs; text and SQLite keep any bytes"
                    ))
                })?;
                Ok(serde_json::to_writer(&mut self.out, &text)?)
            }
            (Cell::Record(parts), Some(shape)) => {
                let slots = shape.definition().forms[0].fields.iter();
                let slots = slots.map(|slot| (slot.name.as_str(), shape.of(slot)));
                deeply(|| self.members(slots.zip(parts.open().1)))
            }
            (Cell::Nil | Cell::Record(_), _) => self.out.write_all(b"null"),
        }
    }
}

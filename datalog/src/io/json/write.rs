//! Writes one tuple a line.

use std::io::{self, BufWriter, Write};

use crate::error::Diagnostic;
use crate::io::fault::quoted;
use crate::ir::Relation;
use crate::value::{Cell, Shape, deeply, float_text};

/// Buffers the rows of one relation. They are complete only after [`finish`](Self::finish).
pub(crate) struct JsonWriter<'a, W: Write> {
    out: BufWriter<W>,
    relation: &'a Relation,
    has_keys: bool,
    is_empty: bool,
    /// The first symbol that is not UTF-8.
    altered: Option<String>,
}

impl<'a, W: Write> JsonWriter<'a, W> {
    pub fn new(out: W, relation: &'a Relation, has_keys: bool) -> Self {
        Self {
            out: BufWriter::new(out),
            relation,
            has_keys,
            is_empty: true,
            altered: None,
        }
    }

    pub fn row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        self.out.write_all(if is_first { b"[" } else { b",\n" })?;
        let columns = self.relation.columns.iter();
        let slots = columns.map(|column| (column.name.as_str(), column.shape.clone()));
        self.members(slots.zip(cells.iter().copied()))
    }

    pub fn finish(mut self, warnings: &mut Vec<Diagnostic>) -> io::Result<()> {
        if let Some(symbol) = &self.altered {
            let name = &self.relation.name;
            let message = format!("`{name}` will not read back: the symbol {symbol} is not UTF-8");
            let help = "JSON holds only Unicode, so the stray bytes became U+FFFD";
            warnings.push(Diagnostic::new(message).warning().help(help));
        }
        self.out
            .write_all(if self.is_empty { b"[]\n" } else { b"]\n" })?;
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
                let text = String::from_utf8_lossy(bytes);
                if text.as_bytes() != bytes {
                    self.altered.get_or_insert_with(|| quoted(bytes));
                }
                Ok(serde_json::to_writer(&mut self.out, &text)?)
            }
            (Cell::Record(parts), Some(shape)) => {
                let slots = shape.definition().forms[0].fields.iter();
                let slots = slots.map(|slot| (slot.name.as_str(), shape.of(slot)));
                deeply(|| self.members(slots.zip(parts.fields())))
            }
            (Cell::Nil | Cell::Record(_), _) => self.out.write_all(b"null"),
        }
    }
}

//! From batches of columns to rows in stored form.

use std::fmt;
use std::ops::Range;

use super::{BATCH_ROWS, Column};
use crate::error::{Error, ErrorKind, quoted};
use crate::io::{nested, number};
use crate::keys::{Cell, Encoding, ValueTables};
use crate::program::Relation;
use crate::value::{Shape, Type, Value};

/// The lookups of symbols that wait for memory together.
const GROUP: usize = 32;

/// Takes the rows of one relation, a batch of [`Column`]s at a time.
pub struct ColumnSink<'a> {
    pub(crate) relation: &'a Relation,
    /// What messages call the origin of the rows.
    pub(crate) source: &'a str,
    /// What messages call the first row of the next batch.
    pub(crate) next_row: u64,
    /// Whether new values get codes. If not, a row that has one is in no relation, and is dropped.
    pub(crate) adds: bool,
    pub(crate) emit: &'a mut dyn FnMut(&[u64]),
    pub(crate) proceed: &'a mut dyn FnMut() -> Result<(), Error>,
}

impl ColumnSink<'_> {
    /// Takes `rows` more rows, given as a column of that length for each column of the relation.
    pub fn push(&mut self, rows: usize, columns: &[Column<'_>]) -> Result<(), Error> {
        let (relation, arity) = (self.relation, self.relation.arity());
        if columns.len() != arity || columns.iter().any(|column| column.len() != rows) {
            let (name, source) = (relation.name(), self.source);
            let message = format!("`{name}` needs {arity} columns of {rows} rows from {source}");
            return Err(Error::plain(ErrorKind::Fact, message));
        }
        let tables = relation.collector().leased();
        let (mut keys, mut is_unknown) = (Vec::new(), Vec::new());
        for start in (0..rows).step_by(BATCH_ROWS) {
            (self.proceed)()?;
            let range = start..rows.min(start + BATCH_ROWS);
            keys.resize(range.len() * arity, 0);
            is_unknown.clear();
            is_unknown.resize(range.len(), false);
            for (place, (column, encoding, shape)) in relation.stored_columns().enumerate() {
                let encoder = Encoder {
                    tables: &tables,
                    encoding,
                    shape,
                    adds: self.adds,
                };
                let set = |row: usize, key| match key {
                    Some(key) => keys[row * arity + place] = key,
                    None => is_unknown[row] = true,
                };
                (encoder.column(&columns[column], range.clone(), set))
                    .map_err(|(row, found)| self.misfit(column, start + row, &found))?;
            }
            for row in (0..range.len()).filter(|&row| !is_unknown[row]) {
                (self.emit)(&keys[row * arity..][..arity]);
            }
        }
        self.next_row += rows as u64;
        Ok(())
    }

    /// The error for a `row` of the next batch that has what no [`Column`] holds, such as `a null`.
    ///
    /// # Panics
    ///
    /// If the relation has no such `column`.
    #[doc(hidden)]
    pub fn misfit(&self, column: usize, row: usize, found: &str) -> Error {
        let (relation, source) = (self.relation.name(), self.source);
        let column = &self.relation.declaration().columns[column];
        let ty = (column.shape.as_ref())
            .map_or_else(|| column.ty.to_string(), |it| it.definition().name.clone());
        let (name, row) = (&column.name, self.next_row + row as u64);
        let message = format!(
            "column `{name}` of `{relation}` has type `{ty}`, but row {row} of {source} has {found}"
        );
        Error::plain(ErrorKind::Fact, message)
    }
}

impl fmt::Debug for ColumnSink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ColumnSink").field(self.relation).finish()
    }
}

/// A key, or `None` for a value that has no code; or words for a value that does not fit.
type Encoded = Result<Option<u64>, String>;

/// Makes the keys of one column.
struct Encoder<'a> {
    tables: &'a ValueTables,
    encoding: Encoding,
    shape: Option<&'a Shape>,
    adds: bool,
}

impl Encoder<'_> {
    /// Calls `set` for each row of `range`, counted from its start.
    fn column(
        &self,
        column: &Column<'_>,
        range: Range<usize>,
        set: impl FnMut(usize, Option<u64>),
    ) -> Result<(), (usize, String)> {
        match (column, self.encoding.ty) {
            (Column::Numbers(all), Type::Number) => {
                each(&all[range], |&n| Ok(self.key(Cell::Number(n))), set)
            }
            (Column::Floats(all), Type::Float) => {
                each(&all[range], |&x| Ok(self.key(Cell::Float(x))), set)
            }
            (Column::Texts(all), Type::Symbol) => {
                self.symbols(&all[range], set);
                Ok(())
            }
            (Column::Numbers(all), _) => each(&all[range], |&n| self.integer(n.into()), set),
            (Column::Unsigned(all), _) => each(&all[range], |&n| self.integer(n.into()), set),
            (Column::Floats(all), _) => each(&all[range], |&x| self.value(&x.into()), set),
            (Column::Texts(all), _) => each(&all[range], |text| self.text(text), set),
            (Column::Decimals(all, scale), _) => {
                each(&all[range], |&n| self.decimal(n, *scale), set)
            }
            (Column::Values(all), _) => each(&all[range], |value| self.value(value), set),
        }
    }

    #[inline(always)]
    fn key(&self, cell: Cell<'_>) -> Option<u64> {
        match self.adds {
            true => Some(self.tables.encode(cell, self.encoding, self.shape)),
            false => self.tables.find(cell, self.encoding, self.shape),
        }
    }

    fn symbols(&self, texts: &[&[u8]], mut set: impl FnMut(usize, Option<u64>)) {
        let (tables, mut key) = (self.tables, None);
        for start in (0..texts.len()).step_by(GROUP) {
            let rows = start..texts.len().min(start + GROUP);
            // A repeat of the row above, which is common in sorted data, needs no lookup.
            let mut hashes = [None; GROUP];
            for (hash, row) in hashes.iter_mut().zip(rows.clone()) {
                let is_repeat = row > 0
                    && texts[row].last() == texts[row - 1].last()
                    && texts[row] == texts[row - 1];
                *hash = (!is_repeat).then(|| tables.symbol_hash(texts[row]));
            }
            let group = hashes.iter().zip(rows);
            tables.prefetch_symbols(
                (group.clone()).filter_map(|(&hash, row)| Some((hash?, texts[row].len()))),
            );
            for (&hash, row) in group {
                key = match hash {
                    None => key,
                    Some(hash) => tables.hashed_symbol(texts[row], hash, self.adds),
                };
                set(row, key);
            }
        }
    }

    #[inline]
    fn integer(&self, n: i128) -> Encoded {
        match (Value::of_integer(n, self.encoding.ty), self.encoding.ty) {
            (Some(value), _) => Ok(self.key(Cell::of(&value))),
            (None, Type::Symbol | Type::Record) => Err(format!("the integer {n}")),
            (None, _) => Err(format!("the integer {n}, which that type cannot hold")),
        }
    }

    fn decimal(&self, n: i128, scale: i32) -> Encoded {
        if scale == 0 {
            return self.integer(n);
        }
        let (text, ty) = (format!("{n}e{}", -i64::from(scale)), self.encoding.ty);
        match number::parse_typed(text.as_bytes(), ty) {
            Ok(cell) if ty != Type::Symbol => Ok(self.key(cell)),
            _ => Err(format!("the decimal {text}")),
        }
    }

    fn text(&self, text: &[u8]) -> Encoded {
        match self.shape {
            Some(shape) => nested::word(text, shape, self.tables, self.adds)
                .map_err(|flaw| format!("the text {}: {}", quoted(text), flaw.why)),
            None if self.encoding.ty == Type::Symbol => Ok(self.key(Cell::Symbol(text))),
            None => Err(format!("the text {}", quoted(text))),
        }
    }

    fn value(&self, value: &Value) -> Encoded {
        match value {
            Value::Number(n) => self.integer((*n).into()),
            Value::Unsigned(n) => self.integer((*n).into()),
            Value::Symbol(text) => self.text(text),
            _ => match (value.convert(self.encoding.ty, self.shape), value) {
                (Some(value), _) => Ok(self.key(Cell::of(&value))),
                (None, Value::Float(x)) => Err(format!("the float {x:?}")),
                (None, Value::Nil) => Err("a null".to_owned()),
                (None, _) => Err(quoted(value.literal().as_bytes())),
            },
        }
    }
}

#[inline(always)]
fn each<T>(
    items: &[T],
    encode: impl Fn(&T) -> Encoded,
    mut set: impl FnMut(usize, Option<u64>),
) -> Result<(), (usize, String)> {
    for (row, item) in items.iter().enumerate() {
        set(row, encode(item).map_err(|found| (row, found))?);
    }
    Ok(())
}

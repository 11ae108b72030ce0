//! From values to the keys of a column, and back.

use std::slice;

use super::storage::TableId;
use super::tables::NIL;
use super::{Cell, Parts, ValueTables};
use crate::value::key::{float_key, key_float, key_number, key_word, number_key, word_key};
use crate::value::{Record, Shape, Type};

/// Numbers nearer to zero than this are dense enough to be their own codes.
const SMALL: i64 = 1 << 20;

/// How a column stores its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    pub ty: Type,
    /// Whether large numbers are replaced by dense codes, which carry no order. Hashes and
    /// addresses then fill bitmaps as well as small numbers do.
    pub is_coded: bool,
}

impl Encoding {
    pub fn plain(ty: Type) -> Self {
        Self {
            ty,
            is_coded: false,
        }
    }

    /// Whether its keys may be codes, which mean nothing without the tables.
    pub fn has_codes(self) -> bool {
        self.is_coded || matches!(self.ty, Type::Symbol | Type::Record)
    }
}

/// The code behind the key of a coded column, unless the number stands for itself.
#[inline]
pub(super) fn code_of_number(key: u64) -> Option<u64> {
    let n = key_number(key);
    (n >= SMALL).then(|| (n - SMALL) as u64)
}

/// The inverse of [`code_of_number`].
#[inline]
pub(super) fn key_of_code(code: u64) -> u64 {
    number_key(SMALL + code as i64)
}

/// In all of these, `shape` is that of the column's records, and a record must fit it.
impl ValueTables {
    /// The key of `cell` in a column, made if need be.
    #[inline(always)]
    pub(crate) fn encode(&self, cell: Cell<'_>, encoding: Encoding, shape: Option<&Shape>) -> u64 {
        self.key(cell, encoding, shape, true)
            .expect("the value fits its column")
    }

    /// The key of `cell` in a column, unless it has none yet and so is in no fact.
    #[inline(always)]
    pub(crate) fn find(
        &self,
        cell: Cell<'_>,
        encoding: Encoding,
        shape: Option<&Shape>,
    ) -> Option<u64> {
        self.key(cell, encoding, shape, false)
    }

    // A cell that is returned through memory stalls the copy that follows.
    #[inline(always)]
    pub(crate) fn decode<'a>(
        &'a self,
        key: u64,
        encoding: Encoding,
        shape: Option<&'a Shape>,
    ) -> Cell<'a> {
        match (encoding.ty, encoding.is_coded) {
            (Type::Number, false) => Cell::Number(key_number(key)),
            (Type::Number, true) => Cell::Number(self.coded_number(key)),
            (Type::Unsigned, false) => Cell::Unsigned(key),
            (Type::Unsigned, true) => Cell::Unsigned(self.coded_number(key) as u64),
            (Type::Symbol, _) => Cell::Symbol(self.text(key)),
            (Type::Float, _) => Cell::Float(key_float(key)),
            (Type::Record, _) => match shape {
                Some(shape) => self.decode_record(key, &shape.all, shape.position),
                None => self.decode_word(key, Type::Record),
            },
        }
    }

    #[inline(always)]
    fn key(
        &self,
        cell: Cell<'_>,
        encoding: Encoding,
        shape: Option<&Shape>,
        adds: bool,
    ) -> Option<u64> {
        match (cell, encoding.is_coded) {
            (Cell::Number(n), false) => Some(number_key(n)),
            (Cell::Unsigned(n), false) => Some(n),
            (Cell::Number(n), true) => self.number_code(n, adds),
            (Cell::Unsigned(n), true) => self.number_code(n as i64, adds),
            (Cell::Float(x), _) => Some(float_key(x)),
            (Cell::Symbol(text), _) if adds => Some(self.encode_symbol(text)),
            (Cell::Symbol(text), _) => self.find_symbol(text),
            (Cell::Nil, _) => Some(NIL),
            (Cell::Record(parts), _) => match shape {
                Some(shape) => self.record_word(parts, (&shape.all, shape.position), adds),
                None => self.untyped_word(parts, adds),
            },
        }
    }

    /// The word of a value that has no shape.
    pub(crate) fn word(&self, cell: Cell<'_>, adds: bool) -> Option<u64> {
        let key = self.key(cell, Encoding::plain(cell.ty()), None, adds)?;
        Some(key_word(key, cell.ty()))
    }

    /// The value of a word that has no shape, or the word as a number if no such value has it.
    #[inline]
    pub(super) fn decode_word(&self, word: u64, ty: Type) -> Cell<'_> {
        let found = match ty {
            Type::Number => None,
            Type::Unsigned => Some(Cell::Unsigned(word)),
            Type::Float => Some(Cell::Float(key_float(word_key(word, ty)))),
            Type::Symbol => self.symbol(word).map(Cell::Symbol),
            Type::Record if word == NIL => Some(Cell::Nil),
            Type::Record => (self.row::<Record>(TableId::Untyped, word - 1))
                .map(|row| Cell::Record(Parts::Owned(&row[0]))),
        };
        found.unwrap_or(Cell::Number(word as i64))
    }

    #[cold]
    fn untyped_word(&self, parts: Parts<'_>, adds: bool) -> Option<u64> {
        let record = parts.to_record();
        Some(self.code::<Record>(TableId::Untyped, slice::from_ref(&record), None, adds)? + 1)
    }

    /// The key of an integer in a coded column.
    #[inline]
    pub(crate) fn number_code(&self, n: i64, adds: bool) -> Option<u64> {
        if (-SMALL..SMALL).contains(&n) {
            return Some(number_key(n));
        }
        let code = self.code::<u64>(TableId::Numbers, &[n as u64], None, adds)?;
        Some(key_of_code(code))
    }

    #[inline]
    pub(super) fn coded_number(&self, key: u64) -> i64 {
        code_of_number(key).map_or(key_number(key), |code| {
            let row = self.row::<u64>(TableId::Numbers, code);
            row.expect("the number has a code")[0] as i64
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_reads_back_and_has_one_key() {
        let tables = ValueTables::default();
        let numbers = [
            0,
            -1,
            SMALL - 1,
            SMALL,
            -SMALL,
            -SMALL - 1,
            i64::MIN,
            i64::MAX,
        ];
        let cells = numbers
            .into_iter()
            .flat_map(|n| [Cell::Number(n), Cell::Unsigned(n as u64)])
            .chain([Cell::Symbol(b""), Cell::Symbol(b"a"), Cell::Symbol(b"\xff")]);
        for (cell, is_coded) in cells.flat_map(|cell| [(cell, false), (cell, true)]) {
            let encoding = Encoding {
                ty: cell.ty(),
                is_coded,
            };
            let key = tables.encode(cell, encoding, None);
            assert_eq!(tables.decode(key, encoding, None), cell);
            assert_eq!(tables.find(cell, encoding, None), Some(key));
        }
    }

    #[test]
    fn scattered_numbers_get_neighbouring_codes() {
        let tables = ValueTables::default();
        let encoding = Encoding {
            ty: Type::Number,
            is_coded: true,
        };
        let [a, b] = [1 << 60, -1 << 40].map(|n| tables.encode(Cell::Number(n), encoding, None));
        assert_eq!(b, a + 1);
    }
}

//! Values as 64-bit trie keys.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ahash::RandomState;
use hashbrown::HashTable;

use crate::value::{Cell, Type};

/// Flipping this bit makes the order of keys the order of signed numbers.
const SIGN: u64 = 1 << 63;
/// Numbers nearer to zero than this are dense enough to be their own codes.
const SMALL: i64 = 1 << 20;

#[inline]
pub(crate) fn number_key(n: i64) -> u64 {
    n as u64 ^ SIGN
}

#[inline]
pub(crate) fn key_number(key: u64) -> i64 {
    (key ^ SIGN) as i64
}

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
}

/// The codes that all versions of a database share. A code never changes.
#[derive(Debug, Default)]
pub(crate) struct Interner(RwLock<Codes>);

impl Interner {
    // Codes are only appended, so a panic elsewhere cannot leave them inconsistent.
    pub fn read(&self) -> RwLockReadGuard<'_, Codes> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Codes> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Codes {
    hasher: RandomState,
    /// All symbols end to end, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    symbol_codes: HashTable<usize>,
    numbers: Vec<i64>,
    number_codes: HashTable<usize>,
}

impl Codes {
    /// The key of `cell` in a column, made if need be.
    #[inline]
    pub fn encode(&mut self, cell: Cell<'_>, encoding: Encoding) -> u64 {
        self.find(cell, encoding).unwrap_or_else(|| match cell {
            Cell::Number(n) => self.add_number(n),
            Cell::Unsigned(n) => self.add_number(n as i64),
            Cell::Symbol(text) => self.add_symbol(text),
        })
    }

    /// The key of `cell` in a column, unless it has none yet and so is in no fact.
    #[inline]
    pub fn find(&self, cell: Cell<'_>, encoding: Encoding) -> Option<u64> {
        match (cell, encoding.is_coded) {
            (Cell::Number(n), false) => Some(number_key(n)),
            (Cell::Unsigned(n), false) => Some(n),
            (Cell::Number(n), true) => self.find_number(n),
            (Cell::Unsigned(n), true) => self.find_number(n as i64),
            (Cell::Symbol(text), _) => {
                let is_match = |&code: &usize| slice(&self.text, &self.ends, code) == text;
                let code = self
                    .symbol_codes
                    .find(self.hasher.hash_one(text), is_match)?;
                Some(*code as u64)
            }
        }
    }

    #[inline]
    pub fn decode(&self, key: u64, encoding: Encoding) -> Cell<'_> {
        let coded = || match key_number(key) {
            n if n < SMALL => n,
            code => self.numbers[(code - SMALL) as usize],
        };
        match (encoding.ty, encoding.is_coded) {
            (Type::Number, false) => Cell::Number(key_number(key)),
            (Type::Number, true) => Cell::Number(coded()),
            (Type::Unsigned, false) => Cell::Unsigned(key),
            (Type::Unsigned, true) => Cell::Unsigned(coded() as u64),
            (Type::Symbol, _) => Cell::Symbol(self.symbol(key)),
        }
    }

    #[inline]
    pub fn symbol(&self, key: u64) -> &[u8] {
        slice(&self.text, &self.ends, key as usize)
    }

    #[inline]
    fn find_number(&self, n: i64) -> Option<u64> {
        if (-SMALL..SMALL).contains(&n) {
            return Some(number_key(n));
        }
        let is_match = |&code: &usize| self.numbers[code] == n;
        let code = self.number_codes.find(self.hasher.hash_one(n), is_match)?;
        Some(number_key(SMALL + *code as i64))
    }

    fn add_number(&mut self, n: i64) -> u64 {
        let code = self.numbers.len();
        self.numbers.push(n);
        let hash = |&code: &usize| self.hasher.hash_one(self.numbers[code]);
        self.number_codes.insert_unique(hash(&code), code, hash);
        number_key(SMALL + code as i64)
    }

    fn add_symbol(&mut self, text: &[u8]) -> u64 {
        let code = self.ends.len();
        self.text.extend_from_slice(text);
        self.ends.push(self.text.len());
        let hash = |&code: &usize| self.hasher.hash_one(slice(&self.text, &self.ends, code));
        self.symbol_codes.insert_unique(hash(&code), code, hash);
        code as u64
    }
}

#[inline]
fn slice<'a>(text: &'a [u8], ends: &[usize], code: usize) -> &'a [u8] {
    &text[code.checked_sub(1).map_or(0, |before| ends[before])..ends[code]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_reads_back_and_has_one_key() {
        let mut codes = Codes::default();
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
                ty: cell.to_value().ty(),
                is_coded,
            };
            let key = codes.encode(cell, encoding);
            assert_eq!(codes.decode(key, encoding), cell);
            assert_eq!(codes.find(cell, encoding), Some(key));
        }
    }

    #[test]
    fn scattered_numbers_get_neighbouring_codes() {
        let mut codes = Codes::default();
        let encoding = Encoding {
            ty: Type::Number,
            is_coded: true,
        };
        let [a, b] = [1 << 60, -1 << 40].map(|n| codes.encode(Cell::Number(n), encoding));
        assert_eq!(b, a + 1);
    }
}

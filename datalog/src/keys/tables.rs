//! The codes that all versions of a database share.

use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use ahash::AHashMap;

use super::arena::ArenaText;
use super::interner::Interner;
use super::validity::CheckedRecords;
use crate::builtin::Symbols;
use crate::builtin::regex::MalformedPatterns;
use crate::value::Record;

/// The code of `nil`. The records of each arity count from 1.
pub(super) const NIL: u64 = 0;

/// The tables of the arities that have one highest bit. Each is made on first use.
type Arities = OnceLock<Box<[OnceLock<Box<Interner<u64>>>]>>;

/// The symbols and records of a database and all its forks, each with a code that never changes.
///
/// Any thread may use the tables at any time. Reading and looking up take no lock, and what they
/// return lasts as long as the tables.
pub struct ValueTables {
    pub(crate) symbols: Interner<ArenaText>,
    records: [Arities; 16],
    /// The large numbers of coded columns.
    pub(super) numbers: Interner<u64>,
    /// Records of no known type, which only pass between closures and queries.
    pub(super) untyped: Interner<Record>,
    pub(super) checked: CheckedRecords,
    /// The symbols that `match` could not use as patterns.
    pub(crate) malformed: MalformedPatterns,
    /// The numbers that `autoinc()` has given out.
    counted: Mutex<AHashMap<Vec<u64>, i64>>,
}

impl Default for ValueTables {
    fn default() -> Self {
        Self {
            symbols: Interner::new(1),
            records: Default::default(),
            numbers: Interner::new(1),
            untyped: Interner::new(1),
            checked: CheckedRecords::default(),
            malformed: MalformedPatterns::default(),
            counted: Mutex::default(),
        }
    }
}

impl ValueTables {
    /// The most fields of a record.
    pub const MAX_FIELDS: usize = (1 << 16) - 2;

    /// The code of a symbol, which is added if it is new. Codes count from 0.
    #[inline]
    pub fn encode_symbol(&self, text: &[u8]) -> u64 {
        self.symbols.intern(text)
    }

    /// The code of a symbol, if it has one.
    #[inline]
    pub fn find_symbol(&self, text: &[u8]) -> Option<u64> {
        self.symbols.find(text)
    }

    /// The symbol that has this code.
    #[inline]
    pub fn symbol(&self, code: u64) -> Option<&[u8]> {
        Some(self.symbols.get(code)?.first()?.bytes())
    }

    /// How many symbols have codes.
    pub fn symbol_count(&self) -> u64 {
        self.symbols.len()
    }

    /// The code of the record with these words, which is added if it is new.
    ///
    /// # Panics
    ///
    /// If there are more than [`ValueTables::MAX_FIELDS`].
    #[inline]
    pub fn pack(&self, fields: &[u64]) -> u64 {
        let (class, position) = arity_slot(fields.len());
        let tables =
            self.records[class].get_or_init(|| (0..1 << class).map(|_| OnceLock::new()).collect());
        let table = tables[position].get_or_init(|| Box::new(Interner::new(fields.len())));
        table.intern(fields) + 1
    }

    /// The code of the record with these words, if it has one.
    #[inline]
    pub fn find_record(&self, fields: &[u64]) -> Option<u64> {
        Some(self.records_of(fields.len())?.find(fields)? + 1)
    }

    /// The words of the record that has this code among those of `arity` fields. `nil` has none.
    #[inline]
    pub fn unpack(&self, code: u64, arity: usize) -> Option<&[u64]> {
        self.records_of(arity)?.get(code.checked_sub(1)?)
    }

    /// The symbol of a key from a column or a checked expression, which always has one.
    #[inline]
    pub(crate) fn text(&self, key: u64) -> &[u8] {
        self.symbol(key).unwrap_or_default()
    }

    /// The position of `keys` among the distinct lists that have been counted.
    pub(crate) fn count(&self, keys: &[u64]) -> i64 {
        let mut counted = self.counted();
        let next = counted.len() as i64;
        *counted.entry(keys.to_vec()).or_insert(next)
    }

    pub(super) fn counted(&self) -> MutexGuard<'_, AHashMap<Vec<u64>, i64>> {
        self.counted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(super) fn records_of(&self, arity: usize) -> Option<&Interner<u64>> {
        let (class, position) = arity_slot(arity);
        Some(self.records.get(class)?.get()?[position].get()?)
    }
}

impl Symbols for ValueTables {
    fn text(&self, key: u64) -> &[u8] {
        self.text(key)
    }

    fn intern(&self, text: &[u8]) -> u64 {
        self.encode_symbol(text)
    }

    fn malformed_patterns(&self) -> &MalformedPatterns {
        &self.malformed
    }
}

#[inline]
fn arity_slot(arity: usize) -> (usize, usize) {
    let number = arity.saturating_add(1);
    (number.ilog2() as usize, number - (1 << number.ilog2()))
}

impl fmt::Debug for ValueTables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValueTables")
            .field("symbols", &self.symbol_count())
            .finish_non_exhaustive()
    }
}

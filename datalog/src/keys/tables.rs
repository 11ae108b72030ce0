//! The codes that all versions of a database share.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::arena::ArenaText;
use super::collect::Cycle;
use super::counters::Counters;
use super::storage::{Storage, Stored, TableId, weight};
use super::validity::CheckedRecords;
use crate::builtin::Symbols;
use crate::builtin::regex::MalformedPatterns;

/// The code of `nil`. The records of each arity count from 1.
pub(super) const NIL: u64 = 0;

/// The symbols and records of a database and all its forks. A code never changes its meaning, but a
/// value that nothing holds may be reclaimed, and gets a new code if it comes back.
///
/// Any thread may use the tables at any time. Reading takes no lock, and what it returns lasts as
/// long as the tables. Nor does looking up, except briefly during a collection.
#[derive(Default)]
pub struct ValueTables {
    pub(super) storage: Arc<Storage>,
    /// The collection that was running when these tables were lent out.
    pub(super) cycle: Option<Arc<Cycle>>,
    pub(super) checked: CheckedRecords,
    pub(super) shared: Arc<Shared>,
}

/// What outlasts a collection.
#[derive(Default)]
pub(super) struct Shared {
    /// The symbols that `match` could not use as patterns.
    pub malformed: MalformedPatterns,
    pub counters: Counters,
    /// The weight of all values that were ever added. It only paces the collector, so threads may
    /// lose each other's updates.
    pub added: AtomicU64,
}

impl ValueTables {
    /// The most fields of a record.
    pub const MAX_FIELDS: usize = (1 << 16) - 2;

    /// The code of a symbol, which is added if it is new. Codes count from 0.
    #[inline]
    pub fn encode_symbol(&self, text: &[u8]) -> u64 {
        self.intern::<ArenaText>(TableId::Symbols, text)
    }

    /// The code of a symbol, if it has one.
    #[inline]
    pub fn find_symbol(&self, text: &[u8]) -> Option<u64> {
        self.code::<ArenaText>(TableId::Symbols, text, None, false)
    }

    /// The symbol that has this code.
    #[inline]
    pub fn symbol(&self, code: u64) -> Option<&[u8]> {
        let row = self.row::<ArenaText>(TableId::Symbols, code)?;
        Some(row.first()?.bytes())
    }

    /// How many codes have been given to symbols.
    pub fn symbol_count(&self) -> u64 {
        self.newest().storage.symbols.next_code()
    }

    /// The code of the record with these words, which is added if it is new.
    ///
    /// # Panics
    ///
    /// If there are more than [`ValueTables::MAX_FIELDS`].
    #[inline]
    pub fn pack(&self, fields: &[u64]) -> u64 {
        self.intern::<u64>(TableId::Records(fields.len()), fields) + 1
    }

    /// The code of the record with these words, if it has one.
    #[inline]
    pub fn find_record(&self, fields: &[u64]) -> Option<u64> {
        Some(self.code::<u64>(TableId::Records(fields.len()), fields, None, false)? + 1)
    }

    /// The words of the record that has this code among those of `arity` fields. `nil` has none.
    #[inline]
    pub fn unpack(&self, code: u64, arity: usize) -> Option<&[u64]> {
        self.row(TableId::Records(arity), code.checked_sub(1)?)
    }

    /// The symbol of a key from a column or a checked expression, which always has one.
    #[inline]
    pub(crate) fn text(&self, key: u64) -> &[u8] {
        self.symbol(key).expect("the symbol has a code")
    }

    /// The hash for [`ValueTables::hashed_symbol`], which another thread can work out beforehand.
    #[inline]
    pub(crate) fn symbol_hash(&self, text: &[u8]) -> u64 {
        self.storage.symbols.hash(text)
    }

    /// The code of a symbol. With `adds`, it gets one if it is new.
    #[inline]
    pub(crate) fn hashed_symbol(&self, text: &[u8], hash: u64, adds: bool) -> Option<u64> {
        self.code::<ArenaText>(TableId::Symbols, text, Some(hash), adds)
    }

    /// Warms the cache for the lookups of symbols with these hashes and lengths.
    #[inline]
    pub(crate) fn prefetch_symbols(&self, symbols: impl Iterator<Item = (u64, usize)> + Clone) {
        self.storage.symbols.prefetch(symbols);
    }

    /// The bytes that all values take.
    pub(crate) fn bytes(&self) -> usize {
        let tables = self.newest().storage.tables();
        tables.map(|(_, table)| table.bytes()).sum()
    }

    #[inline]
    pub(super) fn row<T: Stored>(&self, id: TableId, code: u64) -> Option<&[T]> {
        let row = T::table(&self.storage, id).and_then(|table| table.get(code));
        row.or_else(|| self.newer_row(id, code))
    }

    /// A row that was added after a collection had moved on from this storage.
    #[cold]
    fn newer_row<T: Stored>(&self, id: TableId, code: u64) -> Option<&[T]> {
        T::table(&self.newest().storage, id)?.get(code)
    }

    #[inline]
    fn intern<T: Stored>(&self, id: TableId, row: &T::Row) -> u64 {
        (self.code::<T>(id, row, None, true)).expect("a row that is added has a code")
    }

    /// The code of a row. With `adds`, it gets one if it is new.
    #[inline]
    pub(super) fn code<T: Stored>(
        &self,
        id: TableId,
        row: &T::Row,
        hash: Option<u64>,
        adds: bool,
    ) -> Option<u64> {
        if let Some(cycle) = &self.cycle {
            return cycle.code::<T>(id, row, adds);
        }
        let table = match adds {
            true => T::open(&self.storage, id),
            false => T::table(&self.storage, id)?,
        };
        let hash = hash.unwrap_or_else(|| table.hash(row));
        let found = table.find(row, hash, |_| true);
        found.or_else(|| adds.then(|| self.add::<T>(id, row, hash, |_| true)))
    }

    #[inline(never)]
    pub(super) fn add<T: Stored>(
        &self,
        id: TableId,
        row: &T::Row,
        hash: u64,
        is_live: impl Fn(usize) -> bool,
    ) -> u64 {
        let added = &self.shared.added;
        added.store(added.load(Relaxed) + weight(row), Relaxed);
        T::open(&self.storage, id).add(row, hash, is_live)
    }

    /// Whether a row has this code, which may have come from anywhere. If so, it survives the
    /// collection that is running.
    pub(super) fn claim(&self, id: TableId, code: u64) -> bool {
        let tables = self.newest();
        let position = (tables.storage.table(id)).and_then(|table| table.position(code));
        position.is_some_and(|at| (tables.cycle.as_ref()).is_none_or(|cycle| cycle.claim(id, at)))
    }

    pub(super) fn newest(&self) -> &Self {
        let next = self.cycle.as_ref().and_then(|cycle| cycle.successor());
        next.map_or(self, Arc::as_ref)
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
        &self.shared.malformed
    }
}

impl fmt::Debug for ValueTables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValueTables")
            .field("symbols", &self.symbol_count())
            .finish_non_exhaustive()
    }
}

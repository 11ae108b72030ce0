//! The tables code by code, for snapshots.

use std::sync::Arc;

use super::ValueTables;
use super::arena::ArenaText;
use super::storage::{Storage, Stored, TableId, weight};
use super::tables::Shared;

/// Records keep their words in 44 bits, and no table gets anywhere near.
const MAX_CODE: u64 = 1 << 43;

impl ValueTables {
    /// The tables of large numbers and of records that have ever had a row.
    pub(crate) fn word_tables(&self) -> Vec<TableId> {
        let tables = self.newest().storage.tables();
        let used = tables.filter_map(|(id, table)| (table.next_code() > 0).then_some(id));
        Vec::from_iter(used.filter(|id| matches!(id, TableId::Numbers | TableId::Records(_))))
    }

    /// The rows of one of those, as [`ValueTables::listed_symbols`] gives the symbols.
    pub(crate) fn listed_words(&self, id: TableId) -> (impl Iterator<Item = (u64, &[u64])>, u64) {
        self.listed::<u64>(id)
    }

    /// The symbols with their codes, which ascend, and the code that the next will get.
    pub(crate) fn listed_symbols(&self) -> (impl Iterator<Item = (u64, &[u8])>, u64) {
        self.listed::<ArenaText>(TableId::Symbols)
    }

    fn listed<T: Stored + 'static>(
        &self,
        id: TableId,
    ) -> (impl Iterator<Item = (u64, &T::Row)>, u64) {
        let tables = self.newest();
        let table = T::table(&tables.storage, id).expect("the table exists");
        let (rows, next_code) = (table.len(), table.next_code());
        // Only after a cycle has closed can a value have a second row, beside one that is dead.
        let closed = tables.cycle.as_ref().filter(|cycle| cycle.is_closed());
        let live = (0..rows).filter(move |&at| closed.is_none_or(|cycle| cycle.survives(id, at)));
        (live.filter_map(|at| table.at(at)), next_code)
    }
}

/// Tables that get their rows from a snapshot. A call fails if the codes of a table do not ascend.
/// Its rows must be distinct.
#[derive(Default)]
pub(crate) struct Restored {
    storage: Storage,
    shared: Shared,
}

impl Restored {
    /// Adds a row, or with `None` ends the table, whose next code is `code`.
    pub fn symbol(&mut self, code: u64, text: Option<&[u8]>) -> Option<()> {
        self.row::<ArenaText>(TableId::Symbols, code, text)
    }

    /// Likewise. The row must have the width of its table.
    pub fn words(&mut self, id: TableId, code: u64, words: Option<&[u64]>) -> Option<()> {
        self.row::<u64>(id, code, words)
    }

    /// Likewise for a match and its number of `autoinc()`.
    pub fn counted(&mut self, number: u64, keys: Option<&[u64]>) -> Option<()> {
        (self.shared.counters).restore((number < MAX_CODE).then_some(number as i64)?, keys)
    }

    fn row<T: Stored>(&mut self, id: TableId, code: u64, row: Option<&T::Row>) -> Option<()> {
        let table = T::table_mut(&mut self.storage, id);
        let next_code = table.next_code();
        (next_code..MAX_CODE)
            .contains(&code)
            .then(|| table.skip_to(code))?;
        match row {
            Some(row) => table.append(row)?,
            None => table.index_appended(),
        }
        *self.shared.added.get_mut() += row.map_or(0, weight);
        self.storage.has_gaps |= code > next_code;
        Some(())
    }

    pub(super) fn finish(self) -> ValueTables {
        ValueTables {
            storage: Arc::new(self.storage),
            shared: Arc::new(self.shared),
            ..ValueTables::default()
        }
    }
}

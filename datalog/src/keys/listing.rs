//! The tables code by code, for snapshots.

use super::ValueTables;
use super::interner::Interner;

/// A table whose entries are rows of words.
#[derive(Clone, Copy)]
pub(crate) enum WordTable {
    /// The large numbers of coded columns.
    Numbers,
    /// The records with this many fields.
    Records(usize),
}

impl ValueTables {
    /// The tables of words that have entries, each with a bound on its positions.
    pub(crate) fn word_tables(&self) -> Vec<(WordTable, u64)> {
        let tables = (0..=Self::MAX_FIELDS).map(WordTable::Records);
        let tables = tables.chain([WordTable::Numbers]);
        let lengths = tables.filter_map(|table| Some((table, self.words_of(table)?.len())));
        lengths.filter(|(_, length)| *length > 0).collect()
    }

    pub(crate) fn words_at(&self, table: WordTable, position: u64) -> Option<&[u64]> {
        self.words_of(table)?.get(position)
    }

    /// Adds the next entry of a new table, and tells whether it got this position.
    pub(crate) fn restore_words(&self, table: WordTable, position: u64, words: &[u64]) -> bool {
        match table {
            WordTable::Numbers => self.numbers.intern(words) == position,
            WordTable::Records(_) => self.pack(words) == position + 1,
        }
    }

    /// Adds the next symbol of a new table, and tells whether it got this code.
    pub(crate) fn restore_symbol(&self, code: u64, text: &[u8]) -> bool {
        self.encode_symbol(text) == code
    }

    /// The lists that `autoinc()` has numbered, in the order of their numbers.
    pub(crate) fn counted_lists(&self) -> Vec<Vec<u64>> {
        let mut counted = Vec::from_iter(self.counted().clone());
        counted.sort_unstable_by_key(|(_, number)| *number);
        counted.into_iter().map(|(keys, _)| keys).collect()
    }

    fn words_of(&self, table: WordTable) -> Option<&Interner<u64>> {
        match table {
            WordTable::Numbers => Some(&self.numbers),
            WordTable::Records(arity) => self.records_of(arity),
        }
    }
}

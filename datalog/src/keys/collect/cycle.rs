//! One collection, as the lookups that run beside it see it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::lock;
use crate::keys::ValueTables;
use crate::keys::storage::{Stored, TableId};

pub(in crate::keys) struct Cycle {
    /// The tables that are being collected, as they were lent out before.
    pub(super) from: Arc<ValueTables>,
    /// Sorted. A table that is not here was made since the cycle began, and survives whole.
    marks: Vec<(TableId, Marks)>,
    /// Whether marking is over. A row that has no mark is then dead, and lookups pass over it.
    is_closed: Mutex<bool>,
    /// Held to add a row to `from`, and to copy the last rows from it.
    adding: Mutex<()>,
    next: OnceLock<Arc<ValueTables>>,
}

/// A bit for each row that a table had when the cycle began. The later rows all survive.
pub(super) struct Marks {
    rows: usize,
    words: Box<[AtomicU64]>,
}

impl Marks {
    fn new(rows: usize) -> Self {
        let words = (0..rows.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        Self { rows, words }
    }

    #[inline]
    fn survives(&self, position: usize) -> bool {
        position >= self.rows || self.words[position / 64].load(Relaxed) >> (position % 64) & 1 != 0
    }

    #[inline]
    fn set(&self, position: usize) {
        if !self.survives(position) {
            self.words[position / 64].fetch_or(1 << (position % 64), Relaxed);
        }
    }

    /// The positions that have no mark.
    pub fn unmarked(&self) -> impl Iterator<Item = usize> {
        let is_full = |word: usize| self.words[word].load(Relaxed) == u64::MAX;
        ((0..self.words.len()).filter(move |&word| !is_full(word)))
            .flat_map(|word| 64 * word..64 * word + 64)
            .filter(|&position| !self.survives(position))
    }

    pub fn count_unmarked(&self) -> usize {
        let marked = self
            .words
            .iter()
            .map(|word| word.load(Relaxed).count_ones());
        self.rows - marked.map(|count| count as usize).sum::<usize>()
    }
}

impl Cycle {
    pub(super) fn new(from: Arc<ValueTables>) -> Self {
        let tables = from.storage.tables();
        Self {
            marks: Vec::from_iter(tables.map(|(id, table)| (id, Marks::new(table.len())))),
            from,
            is_closed: Mutex::new(false),
            adding: Mutex::default(),
            next: OnceLock::new(),
        }
    }

    /// The tables that have taken over, once the survivors are copied.
    pub fn successor(&self) -> Option<&Arc<ValueTables>> {
        self.next.get()
    }

    /// [`ValueTables::code`], which also keeps the row alive.
    #[inline(never)]
    pub fn code<T: Stored>(&self, id: TableId, row: &T::Row, adds: bool) -> Option<u64> {
        if self.successor().is_none() {
            let is_live = |position| self.claim(id, position);
            let table = T::table(&self.from.storage, id);
            let found = table.and_then(|table| table.find(row, table.hash(row), is_live));
            if found.is_some() || !adds {
                return found;
            }
            let _adding = lock(&self.adding);
            if self.successor().is_none() {
                let hash = T::open(&self.from.storage, id).hash(row);
                return Some(self.from.add::<T>(id, row, hash, is_live));
            }
        }
        self.successor()?.code::<T>(id, row, None, adds)
    }

    /// Marks a row, unless it is too late. Tells whether the row survives.
    #[inline]
    pub fn claim(&self, id: TableId, position: usize) -> bool {
        let Some(marks) = self.marks(id).filter(|marks| !marks.survives(position)) else {
            return true;
        };
        let is_closed = lock(&self.is_closed);
        if !*is_closed {
            marks.set(position);
        }
        marks.survives(position)
    }

    /// Marks the row that has a code. Only the thread that would close the cycle calls this.
    #[inline]
    pub(super) fn mark(&self, id: TableId, code: u64) {
        let position = (self.from.storage.table(id)).and_then(|table| table.position(code));
        debug_assert!(position.is_some(), "a root holds a reclaimed value");
        if let Some((marks, position)) = self.marks(id).zip(position) {
            marks.set(position);
        }
    }

    /// Likewise for all rows whose codes are below `bound`.
    pub(super) fn mark_below(&self, id: TableId, bound: u64) {
        if let Some((marks, table)) = self.marks(id).zip(self.from.storage.table(id)) {
            let rows = table.rows_below(bound);
            (marks.words[..rows / 64].iter()).for_each(|word| word.store(u64::MAX, Relaxed));
            (rows / 64 * 64..rows).for_each(|position| marks.set(position));
        }
    }

    #[inline]
    pub(super) fn marks(&self, id: TableId) -> Option<&Marks> {
        let at = self.marks.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some(&self.marks[at].1)
    }

    pub fn survives(&self, id: TableId, position: usize) -> bool {
        self.marks(id).is_none_or(|marks| marks.survives(position))
    }

    pub fn is_closed(&self) -> bool {
        *lock(&self.is_closed)
    }

    pub(super) fn close(&self) {
        *lock(&self.is_closed) = true;
    }

    /// Keeps rows from being added, until the guard is given to [`Cycle::hand_over`].
    pub(super) fn stop_adding(&self) -> MutexGuard<'_, ()> {
        lock(&self.adding)
    }

    pub(super) fn hand_over(&self, next: Arc<ValueTables>, _stopped: MutexGuard<'_, ()>) {
        self.next.get_or_init(|| next);
    }
}

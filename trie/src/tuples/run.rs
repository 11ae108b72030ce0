//! Flat sorted runs: the form of a subtrie that has few tuples.
//!
//! A row's *key* is its first visible column. A subset of a run's rows is passed around as a mask
//! with bit `i` for row `i`.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use super::{Repr, TupleSet};
use crate::bits;
use crate::block::Block;

/// The most rows in a run. It is small because a change copies the run and a diff reads it all.
#[inline]
pub(super) fn capacity(arity: usize) -> usize {
    if arity == 1 { MAX_KEYS } else { MAX_ROWS }
}

/// The capacity of a run of one column. Sets of rows are `u64` masks, so it must stay below 64.
pub(super) const MAX_KEYS: usize = 32;
/// The capacity of a run of several columns.
pub(super) const MAX_ROWS: usize = 16;
/// Up to this many keys are a run, however close together they lie.
const ALWAYS_RUN_KEYS: usize = 8;

/// Whether these ascending keys should be stored as a run. Bitmaps are preferred once the keys
/// exceed a run's capacity, or earlier if they all lie in one leaf with at least two to a word on
/// average.
#[inline]
pub(super) fn suits_keys(keys: impl ExactSizeIterator<Item = u64>) -> bool {
    let count = keys.len();
    let is_scattered = || {
        let (mut words, mut leaves, mut last) = (0, 0, u64::MAX);
        for word in keys.map(|key| key >> 6) {
            words += usize::from(word != last);
            leaves += usize::from(word >> 6 != last >> 6);
            last = word;
        }
        leaves > 1 || 2 * words > count
    };
    count <= ALWAYS_RUN_KEYS || count <= MAX_KEYS && is_scattered()
}

/// Borrowed rows of a run, from some column onward.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    /// Starts at the first row's first visible column.
    cells: &'a [u64],
    pub rows: u16,
    /// The visible columns.
    pub arity: u16,
    /// The columns of a stored row, hidden ones included.
    stride: u16,
}

impl<'a> Run<'a> {
    pub const EMPTY: Self = Self::new(0, 0, &[]);
    pub const UNIT: Self = Self::new(0, 1, &[]);

    #[inline]
    pub const fn new(arity: u16, rows: u16, cells: &'a [u64]) -> Self {
        Self {
            cells,
            rows,
            arity,
            stride: arity,
        }
    }

    /// Hides the first `columns` columns, the first `before` rows and the last `after` rows.
    #[inline(always)]
    pub fn without(self, [columns, before, after]: [u16; 3]) -> Self {
        Self {
            cells: &self.cells[usize::from(before * self.stride + columns)..],
            rows: self.rows - before - after,
            arity: self.arity - columns,
            stride: self.stride,
        }
    }

    #[inline]
    pub fn row(&self, index: u16) -> &'a [u64] {
        &self.cells[usize::from(index) * usize::from(self.stride)..][..self.arity.into()]
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = &'a [u64]> {
        (0..self.rows).map(move |index| self.row(index))
    }

    #[inline]
    pub fn key(&self, index: u16) -> u64 {
        self.cells[usize::from(index) * usize::from(self.stride)]
    }

    /// The first row from `start` on whose key is at least `key`. There must be a column.
    #[inline]
    pub fn lower_bound(&self, start: u16, key: u64) -> Option<u16> {
        let (mut base, mut len) = (start, self.rows.checked_sub(start).filter(|&len| len > 0)?);
        // A branch-free binary search: the comparisons would be mispredicted half of the time.
        while len > 1 {
            let half = len / 2;
            base = select_unpredictable(self.key(base + half - 1) < key, base + half, base);
            len -= half;
        }
        Some(base + u16::from(self.key(base) < key)).filter(|&index| index < self.rows)
    }

    /// The keys as a slice, if the stored rows have one column.
    #[inline]
    pub fn as_keys(&self) -> Option<&'a [u64]> {
        (self.stride == 1).then(|| &self.cells[..self.rows.into()])
    }

    /// A bit for each row whose key is within `range`. There must be a column.
    #[inline]
    pub fn within(&self, range: &RangeInclusive<u64>) -> u64 {
        let below = |key| (1 << self.lower_bound(0, key).unwrap_or(self.rows)) - 1;
        let until = range
            .end()
            .checked_add(1)
            .map_or((1 << self.rows) - 1, below);
        match *range.start() {
            0 => until,
            start => until & !below(start),
        }
    }

    /// The next pair of rows, one of each run, with equal keys. The search starts at the pair
    /// `from`.
    #[inline]
    pub fn next_common(&self, other: &Self, from: (u16, u16)) -> Option<(u16, u16)> {
        let (mut ours, mut theirs) = from;
        while ours < self.rows && theirs < other.rows {
            let (a, b) = (self.key(ours), other.key(theirs));
            if a == b {
                return Some((ours, theirs));
            }
            ours += u16::from(a < b);
            theirs += u16::from(b < a);
        }
        None
    }

    /// The first row after `start` that has another key, or the number of rows.
    #[inline]
    pub fn group_end(&self, start: u16) -> u16 {
        let key = self.key(start);
        (start + 1..self.rows)
            .find(|&index| self.key(index) != key)
            .unwrap_or(self.rows)
    }

    /// Where `row` is, or where it belongs.
    #[inline]
    pub fn search(&self, row: &[u64]) -> Result<usize, usize> {
        let start = self.lower_bound(0, row[0]).unwrap_or(self.rows);
        for index in start..self.rows {
            match self.row(index).cmp(row) {
                Ordering::Less => {}
                Ordering::Equal => return Ok(index.into()),
                Ordering::Greater => return Err(index.into()),
            }
        }
        Err(self.rows.into())
    }

    /// Copies the rows whose bit is set in `chosen`.
    pub fn select(self, chosen: u64) -> TupleSet {
        let mut rows = bits::digits(chosen).map(|index| self.row(index as u16));
        TupleSet(match (self.arity, bits::count(chosen)) {
            (_, 0) => Repr::Empty,
            (0, _) => Repr::Unit,
            (1, 1) => Repr::One(rows.next().map_or(0, |row| row[0])),
            (arity, count) => {
                let cells = Block::build((), usize::from(arity) * count, |run| {
                    if arity == self.stride && count == self.rows.into() {
                        run.insert_slice(0, &self.cells[..usize::from(arity) * count])
                    } else {
                        run.extend(rows.flatten().copied())
                    }
                });
                Repr::Run(arity, count as u16, cells)
            }
        })
    }

    /// A bit for each row that passes `test`.
    #[inline]
    pub fn choose(self, mut test: impl FnMut(&'a [u64]) -> bool) -> u64 {
        self.iter().enumerate().fold(0, |chosen, (index, row)| {
            chosen | u64::from(test(row)) << index
        })
    }
}

impl TupleSet {
    /// The rows, if this set is stored flat.
    #[inline]
    pub(super) fn as_run(&self) -> Option<Run<'_>> {
        match &self.0 {
            Repr::Empty => Some(Run::EMPTY),
            Repr::Unit => Some(Run::UNIT),
            Repr::One(key) => Some(Run::new(1, 1, std::slice::from_ref(key))),
            Repr::Run(arity, rows, cells) => Some(Run::new(*arity, *rows, cells.items())),
            Repr::Bits(_) | Repr::Nested(..) => None,
        }
    }

    /// The set of one tuple.
    #[inline]
    pub fn singleton(tuple: &[u64]) -> Self {
        Self(match tuple {
            [] => Repr::Unit,
            [key] => Repr::One(*key),
            _ => Repr::Run(
                checked_arity(tuple.len()),
                1,
                Block::build((), tuple.len(), |run| run.extend(tuple.iter().copied())),
            ),
        })
    }
}

#[inline]
pub(super) fn checked_arity(arity: usize) -> u16 {
    assert!(
        arity <= TupleSet::MAX_ARITY,
        "a tuple has at most {} columns",
        TupleSet::MAX_ARITY
    );
    arity as u16
}

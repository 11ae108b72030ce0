//! Flat sorted runs: the form of a subtrie that has few tuples.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use super::{Repr, TupleSet};
use crate::bits;
use crate::block::Block;

/// The most rows in a run. It is small because a change copies the run and a diff reads it all.
#[inline]
pub(super) fn capacity(arity: usize) -> usize {
    if arity == 1 { MOST_KEYS } else { 16 }
}

pub(super) const MOST_KEYS: usize = 32;

/// Whether ascending keys are better kept as a run than as bitmaps.
#[inline]
pub(super) fn suits_keys(keys: impl ExactSizeIterator<Item = u64>) -> bool {
    let count = keys.len();
    let words = || {
        keys.fold((0, u64::MAX), |(words, last), key| {
            (words + usize::from(key >> 6 != last), key >> 6)
        })
        .0
    };
    count <= 8 || count <= MOST_KEYS && 2 * words() > count
}

/// Borrowed rows of a run, from some column onward.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    /// Starts at the first row's first visible column.
    cells: &'a [u64],
    pub rows: u16,
    /// The visible columns.
    pub arity: u16,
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
        // Where a key lies is hard to predict, so the search has no branch that depends on it.
        while len > 1 {
            let half = len / 2;
            base = select_unpredictable(self.key(base + half - 1) < key, base + half, base);
            len -= half;
        }
        Some(base + u16::from(self.key(base) < key)).filter(|&index| index < self.rows)
    }

    /// Whether the rows are single keys with nothing in between.
    #[inline]
    pub fn is_one_column(&self) -> bool {
        self.stride == 1
    }

    /// Whether a run of one column has `key`. Comparing all at once beats a search.
    #[inline]
    pub fn has_cell(&self, key: u64) -> bool {
        let cells = self.cells[..self.rows.into()].iter();
        cells.fold(false, |has, &cell| has | (cell == key))
    }

    /// The next rows of both runs that have one key, from the rows `from` on.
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

    /// The remaining columns of the rows that share the key of row `start`, their first.
    #[inline]
    pub fn group(&self, start: u16) -> Self {
        if self.arity == 1 {
            return Self::UNIT;
        }
        let key = self.key(start);
        let end = (start + 1..self.rows)
            .find(|&index| self.key(index) != key)
            .unwrap_or(self.rows);
        let cells = &self.cells[usize::from(start) * usize::from(self.stride) + 1..];
        Self {
            cells,
            rows: end - start,
            arity: self.arity - 1,
            stride: self.stride,
        }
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

//! What a running join remembers: bindings that it has seen, and values that it has worked out.

use std::sync::Arc;

use crate::store::IntervalTree;
use crate::tuning::buffers::{FILTER_REST, FILTER_WINDOW, MIN_REPEAT_SHARE};

/// Numbers distinct rows of one length. Clearing is O(1), as a join may do it for each binding.
#[derive(Clone, Default)]
pub(super) struct RowNumbers {
    cells: Vec<u64>,
    len: u32,
    /// A hash table with linear probing. A slot holds a row's number plus `base`, and is free if it
    /// holds less.
    slots: Vec<u64>,
    base: u64,
}

impl RowNumbers {
    pub fn clear(&mut self) {
        self.base += u64::from(std::mem::take(&mut self.len));
        self.cells.clear();
    }

    /// The number of `row`, and whether it is new. Numbers count from 0.
    #[inline]
    pub fn number(&mut self, row: &[u64]) -> (usize, bool) {
        if 2 * self.len as usize >= self.slots.len() {
            self.grow(row.len());
        }
        let mask = self.slots.len() - 1;
        let mut at = hash(row) & mask;
        while let Some(number) = self.slots[at].checked_sub(self.base) {
            let known = &self.cells[number as usize * row.len()..];
            if known.iter().zip(row).all(|(ours, theirs)| ours == theirs) {
                return (number as usize, false);
            }
            at = (at + 1) & mask;
        }
        self.slots[at] = self.base + u64::from(self.len);
        self.cells.extend(row.iter().copied());
        self.len += 1;
        (self.len as usize - 1, true)
    }

    #[cold]
    fn grow(&mut self, width: usize) {
        let (cells, len) = (std::mem::take(&mut self.cells), self.len as usize);
        (self.slots, self.base, self.len) = (vec![0; (4 * len).max(16)], 1, 0);
        for number in 0..len {
            self.number(&cells[number * width..][..width]);
        }
    }
}

#[inline]
fn hash(row: &[u64]) -> usize {
    let mix = |hash: u64, key: &u64| {
        let product = u128::from(hash ^ key) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    row.iter().fold(0, mix) as usize
}

/// The memory of one step. Each kind of step uses `rows` and one other field.
#[derive(Clone, Default)]
pub(super) struct Memory {
    pub rows: RowNumbers,
    /// The value of an aggregate for each row of parameters.
    pub values: Vec<Option<u64>>,
    /// For each set of spans, its tree once it has one.
    pub trees: Vec<Option<Arc<IntervalTree>>>,
    filter: FilterUse,
}

#[derive(Clone, Default)]
struct FilterUse {
    asked: u32,
    repeats: u32,
    /// How many more bindings pass unseen.
    resting: u32,
}

impl Memory {
    /// Whether `row` is not known to be a repeat. Letting one through only repeats work, so the
    /// filter rests while it finds too few to pay for itself.
    #[inline]
    pub fn admits(&mut self, row: &[u64]) -> bool {
        let filter = &mut self.filter;
        if filter.resting > 0 {
            filter.resting -= 1;
            return true;
        }
        let (_, is_new) = self.rows.number(row);
        filter.asked += 1;
        filter.repeats += u32::from(!is_new);
        if filter.asked == FILTER_WINDOW {
            let is_idle = filter.repeats * MIN_REPEAT_SHARE < FILTER_WINDOW;
            *filter = FilterUse {
                resting: u32::from(is_idle) * FILTER_REST * FILTER_WINDOW,
                ..FilterUse::default()
            };
        }
        is_new
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn rows_are_numbered_as_in_a_plain_map() {
        let (mut rows, mut model) = (RowNumbers::default(), HashMap::new());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            if random.u32(..700) == 0 {
                rows.clear();
                model.clear();
            }
            let (row, next) = ([random.u64(..30), random.u64(..30) << 50], model.len());
            let number = *model.entry(row).or_insert(next);
            assert_eq!(rows.number(&row), (number, number == next));
        }
    }
}

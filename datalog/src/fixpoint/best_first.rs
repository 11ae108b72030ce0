//! Handing over the pending facts of a `min` or `max` column best first.
//!
//! If no rule derives a better value than it reads, as with shortest paths, the best pending fact is
//! final. Taking facts in that order is Dijkstra's algorithm, as Knuth generalised it, and improves
//! each key only a few times however the keys are numbered. Otherwise that order can take
//! exponential time, so it is given up at the first such value.

use trielog_trie::{TupleBuilder, TupleSet};

use crate::ir::Merge;
use crate::tuning::sweep::{BEST_SHARE, CHEAP_BATCH};

pub(super) struct BestFirst {
    /// Applied to a key by exclusive or, this makes better values smaller.
    flip: u64,
    /// The best value of the last batch, unless the order has been given up.
    floor: Option<u64>,
}

impl BestFirst {
    pub fn of(merge: &Merge) -> Option<Self> {
        let flip = match merge {
            Merge::Min => 0,
            Merge::Max => u64::MAX,
            Merge::Host(_) | Merge::Lattices(_) => return None,
        };
        Some(Self {
            flip,
            floor: Some(0),
        })
    }

    /// Takes the best of `pending`, unless another order suits. The last batch cost `overhead`
    /// steps whatever its size.
    pub fn take(&mut self, pending: &mut TupleSet, overhead: u64) -> Option<TupleSet> {
        let floor = self.floor.filter(|_| overhead <= CHEAP_BATCH)?;
        let value = |row: &[u64]| row[row.len() - 1] ^ self.flip;
        let mut values = Vec::with_capacity(pending.len() as usize);
        pending.for_each(|row| values.push(value(row)));
        let best = *values.iter().min()?;
        self.floor = (best >= floor).then_some(best);
        let position = values.len() / BEST_SHARE;
        let worst = *values.select_nth_unstable(position).1;
        if values.iter().all(|&value| value <= worst) {
            return Some(std::mem::take(pending));
        }
        let mut parts = [TupleBuilder::new(), TupleBuilder::new()];
        pending.for_each(|row| parts[usize::from(value(row) > worst)].push(row));
        *pending = parts[1].finish();
        Some(parts[0].finish())
    }
}

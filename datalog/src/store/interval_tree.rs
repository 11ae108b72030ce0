//! Finding the spans that hold a point.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use ahash::AHashMap;
use trielog_trie::{TupleSet, View};

/// The keys of a view in order, under an implicit binary tree of the greatest *reach* below each
/// node. A key's reach is the greatest key of its child, or the complement of the least.
pub(crate) struct IntervalTree {
    pub keys: Vec<u64>,
    /// The root is at 1, and the leaves are the second half.
    reach: Vec<u64>,
}

impl IntervalTree {
    pub fn new(view: View<'_>, reaches_down: bool) -> Self {
        let (mut keys, mut leaves) = (Vec::new(), Vec::new());
        _ = view.try_for_each_child(|key, ends| {
            keys.push(key);
            leaves.extend(match reaches_down {
                true => ends.cursor().seek(0).map(|least| !least),
                false => ends.last_key_until(u64::MAX),
            });
            std::ops::ControlFlow::<()>::Continue(())
        });
        let width = keys.len().next_power_of_two();
        let mut reach = vec![0; 2 * width];
        reach[width..][..leaves.len()].copy_from_slice(&leaves);
        for node in (1..width).rev() {
            reach[node] = reach[2 * node].max(reach[2 * node + 1]);
        }
        Self { keys, reach }
    }

    /// The first position from `start` on whose key has at least this reach. O(log n).
    pub fn next(&self, start: usize, wanted: u64) -> Option<usize> {
        let width = self.reach.len() / 2;
        let mut node = (start < self.keys.len()).then_some(width + start)?;
        while self.reach[node] < wanted {
            // Climb while this is a right child, and then move right.
            node >>= node.trailing_ones();
            node = (node > 0).then_some(node + 1)?;
        }
        while node < width {
            node = 2 * node + usize::from(self.reach[2 * node] < wanted);
        }
        Some(node - width).filter(|&position| position < self.keys.len())
    }
}

/// The interval trees of the latest facts that one step of a plan has read, by their prefixes.
#[derive(Default)]
pub(crate) struct Forest(Mutex<(TupleSet, Trees)>);

type Trees = AHashMap<Vec<u64>, Arc<IntervalTree>>;

impl Forest {
    /// The tree of the spans under `prefix` in `facts`.
    pub fn tree(&self, facts: View<'_>, prefix: &[u64], is_end_below: bool) -> Arc<IntervalTree> {
        let (facts, lock) = (facts.to_set(), || {
            self.0.lock().unwrap_or_else(PoisonError::into_inner)
        });
        if let (basis, trees) = &*lock()
            && let Some(tree) = trees.get(prefix).filter(|_| basis.ptr_eq(&facts))
        {
            return tree.clone();
        }
        let tree = Arc::new(IntervalTree::new(facts.view().under(prefix), is_end_below));
        let mut latest = lock();
        if !latest.0.ptr_eq(&facts) {
            *latest = (facts, Trees::new());
        }
        latest.1.insert(prefix.to_vec(), tree.clone());
        tree
    }
}

impl fmt::Debug for Forest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Forest").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use trielog_trie::TupleSet;

    use super::*;

    #[test]
    fn the_tree_finds_the_spans_that_a_scan_finds() {
        let mut random = fastrand::Rng::with_seed(2);
        for count in [1, 2, 5, 64, 100] {
            let ends = Vec::from_iter((0..count).map(|_| random.u64(..50)));
            let spans = TupleSet::from_iter((0..).zip(&ends).map(|(key, &end)| [key, end]));
            let [up, down] = [false, true].map(|down| IntervalTree::new(spans.view(), down));
            for (start, point) in (0..=count).flat_map(|at| (0..52).map(move |point| (at, point))) {
                let first = |test: &dyn Fn(u64) -> bool| (start..count).find(|&at| test(ends[at]));
                assert_eq!(up.next(start, point), first(&|end| end >= point));
                assert_eq!(down.next(start, !point), first(&|end| end <= point));
            }
        }
    }
}

//! For rules with computed heads: each head beside the values that it is computed from.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use trielog_trie::TupleSet;

/// The preimages of the rules of one relation, each under a number that names its rule.
///
/// Versions share them for as long as those rules read the same facts, so what the repair of a fork
/// makes also serves the version that it came from. They hold no value that the version lacks.
#[derive(Clone, Default)]
pub(crate) struct Preimages(Arc<Mutex<Vec<(u64, TupleSet)>>>);

impl Preimages {
    fn lock(&self) -> MutexGuard<'_, Vec<(u64, TupleSet)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, rule: u64) -> Option<TupleSet> {
        let all = self.lock();
        let (_, tuples) = all.iter().find(|(id, _)| *id == rule)?;
        Some(tuples.clone())
    }

    pub fn take(&self, rule: u64) -> Option<TupleSet> {
        let mut all = self.lock();
        let at = all.iter().position(|(id, _)| *id == rule)?;
        Some(all.swap_remove(at).1)
    }

    pub fn set(&self, rule: u64, tuples: TupleSet) {
        let mut all = self.lock();
        // Two forks may have made the same ones at once.
        if all.iter().all(|(id, _)| *id != rule) {
            all.push((rule, tuples));
        }
    }

    pub fn sets(&self) -> Vec<TupleSet> {
        self.lock().iter().map(|(_, set)| set.clone()).collect()
    }

    /// Makes them a copy of their own, if they are still shared with `old`.
    pub fn part(&mut self, old: &Self) -> &Self {
        if Arc::ptr_eq(&self.0, &old.0) {
            self.0 = Arc::new(Mutex::new(old.lock().clone()));
        }
        self
    }
}

//! What the versions of one relation have worked out for each other.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use trielog_trie::TupleSet;

use super::{Order, Sample};

/// Without this, each discarded fork would build the same index again. Readers of all versions take
/// the lock, so nothing is sampled, sorted or freed under it.
#[derive(Default)]
pub(super) struct Cache(Mutex<Contents>);

#[derive(Clone, Default)]
struct Contents {
    sample: Option<Arc<Sample>>,
    indexes: Vec<Entry>,
    credit: u64,
}

#[derive(Clone)]
struct Entry {
    order: Order,
    /// The facts, in primary order, of which `tuples` is the index.
    basis: TupleSet,
    tuples: TupleSet,
}

impl Contents {
    fn take(&mut self, order: &Order) -> Option<Entry> {
        let at = self
            .indexes
            .iter()
            .position(|entry| entry.order == *order)?;
        Some(self.indexes.remove(at))
    }
}

impl Entry {
    /// Whether patching is likely to be cheaper than building.
    fn is_near(&self, facts: &TupleSet) -> bool {
        self.basis.len().abs_diff(facts.len()) <= facts.len() / 2
    }
}

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy that neither sees later changes nor passes on its own.
    pub fn detached(&self) -> Self {
        Self(Mutex::new(self.lock().clone()))
    }

    pub fn sample(&self, facts: &TupleSet) -> Arc<Sample> {
        let known = self.lock().sample.clone();
        known.filter(|known| known.suits(facts)).unwrap_or_else(|| {
            let sample = Arc::new(Sample::of(facts));
            self.lock().sample = Some(sample.clone());
            sample
        })
    }

    pub fn orders(&self, facts: &TupleSet) -> Vec<Order> {
        let contents = self.lock();
        contents
            .indexes
            .iter()
            .filter(|entry| entry.is_near(facts))
            .map(|entry| entry.order.clone())
            .collect()
    }

    /// `facts` in `order`, patched from another version's index if there is one.
    pub fn index<E>(
        &self,
        facts: &TupleSet,
        order: &Order,
        permute: impl Fn(&TupleSet) -> Result<TupleSet, E>,
    ) -> Result<TupleSet, E> {
        let known = self
            .lock()
            .indexes
            .iter()
            .find(|entry| entry.order == *order && entry.is_near(facts))
            .cloned();
        let tuples = match known {
            // A symmetric relation is its own index, which halves what a join needs in the cache.
            None => match permute(facts)? {
                tuples if tuples == *facts => facts.clone(),
                tuples => tuples,
            },
            Some(Entry { basis, tuples, .. }) => {
                let kept = tuples.difference(&permute(&basis.difference(facts))?);
                kept.union(&permute(&facts.difference(&basis))?)
            }
        };
        self.keep(facts, order.clone(), tuples.clone());
        Ok(tuples)
    }

    /// Records that `tuples` are `facts` in `order`.
    pub fn keep(&self, facts: &TupleSet, order: Order, tuples: TupleSet) {
        let mut contents = self.lock();
        let old = contents.take(&order);
        contents.indexes.push(Entry {
            order,
            basis: facts.clone(),
            tuples,
        });
        drop(contents);
        drop(old);
    }

    pub fn forget(&self, order: &Order) {
        let old = self.lock().take(order);
        drop(old);
    }

    pub fn sets(&self) -> Vec<TupleSet> {
        let entries = self.lock().indexes.clone().into_iter();
        entries.flat_map(|it| [it.tuples, it.basis]).collect()
    }

    pub fn add_credit(&self, steps: u64) {
        self.lock().credit += steps;
    }

    pub fn spend_credit(&self, most: u64) -> u64 {
        let credit = &mut self.lock().credit;
        let spent = most.min(*credit);
        *credit -= spent;
        spent
    }

    /// The fewest tuples that [`Cache::index`] must sort.
    pub fn work(&self, facts: &TupleSet, order: &Order) -> u64 {
        let contents = self.lock();
        let mut known = contents.indexes.iter();
        known
            .find(|entry| entry.order == *order && entry.is_near(facts))
            .map_or(facts.len(), |entry| entry.basis.len().abs_diff(facts.len()))
    }
}

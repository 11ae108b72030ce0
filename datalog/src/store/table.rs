//! The facts of one relation, and their indexes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use trielog_trie::TupleSet;

use super::cache::Cache;
use crate::plan::{Order, Sample};

#[derive(Clone, Default)]
pub(crate) struct Table {
    /// The facts that were stated, loaded or inserted.
    pub given: TupleSet,
    /// All facts, given and derived, as of the last evaluation.
    pub full: TupleSet,
    /// While the relation is being derived: the facts that its readers have yet to see. The
    /// indexes may lack them.
    pub pending: TupleSet,
    /// Whether `full` has been derived.
    pub is_evaluated: bool,
    indexes: Vec<Index>,
    cache: Arc<Cache>,
}

/// The facts with their columns in another order.
struct Index {
    order: Order,
    tuples: TupleSet,
    /// The tuples added since a join last read the index.
    idle: AtomicU64,
}

impl Clone for Index {
    fn clone(&self) -> Self {
        Self {
            order: self.order.clone(),
            tuples: self.tuples.clone(),
            idle: AtomicU64::new(0),
        }
    }
}

impl Table {
    pub fn new(given: TupleSet) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    /// The facts in `order`, if they are stored that way. `None` is the primary order.
    #[inline]
    pub fn read(&self, order: Option<&Order>) -> Option<&TupleSet> {
        let Some(order) = order else {
            return Some(&self.full);
        };
        let index = self.indexes.iter().find(|index| index.order == *order)?;
        // Reading first keeps threads that share the table from fighting over its cache line.
        if index.idle.load(Ordering::Relaxed) != 0 {
            index.idle.store(0, Ordering::Relaxed);
        }
        Some(&index.tuples)
    }

    /// The secondary orders that cost nothing, or only a patch, to read.
    pub fn orders(&self) -> Vec<Order> {
        let mut orders: Vec<Order> = self
            .indexes
            .iter()
            .map(|index| index.order.clone())
            .collect();
        for order in self.cache.orders(&self.full) {
            if !orders.contains(&order) {
                orders.push(order);
            }
        }
        orders
    }

    pub fn sample(&self) -> Arc<Sample> {
        self.cache.sample(&self.full)
    }

    /// Stores the facts in `order` too. Other versions are offered the index unless the relation
    /// `is_growing`, since a shared trie cannot grow in place.
    pub fn add_index(&mut self, order: &Order, is_growing: bool) {
        let tuples = if is_growing {
            self.full.permuted(order)
        } else {
            self.cache.index(&self.full, order)
        };
        self.indexes.push(Index {
            order: order.clone(),
            tuples,
            idle: AtomicU64::new(0),
        });
    }

    /// Adds a batch that was pending to the indexes. One whose upkeep since its last use has cost
    /// about as much as building it again is dropped.
    #[inline]
    pub fn index_batch(&mut self, batch: &TupleSet) {
        self.indexes.retain_mut(|index| {
            let is_wanted = *index.idle.get_mut() <= index.tuples.len() / 2 + 1024;
            if is_wanted {
                *index.idle.get_mut() += batch.len();
                add_permuted(&mut index.tuples, batch, &index.order);
            }
            is_wanted
        });
    }

    /// Forgets what was derived.
    pub fn restart(&mut self) {
        self.full = self.given.clone();
        self.pending = TupleSet::new();
        self.indexes.clear();
    }
}

fn add_permuted(index: &mut TupleSet, batch: &TupleSet, order: &[usize]) {
    const FEW: u64 = 32;
    if batch.len() > FEW {
        index.add_all(&[], &batch.permuted(order));
        return;
    }
    batch.for_each(|tuple| {
        index.insert(
            &order
                .iter()
                .map(|&column| tuple[column])
                .collect::<smallvec::SmallVec<[u64; 8]>>(),
        );
    });
}

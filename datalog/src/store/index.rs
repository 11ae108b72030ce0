//! Secondary indexes: the facts of a relation with their columns in another order.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;
use trielog_trie::TupleSet;

/// An order of the stored columns of a relation.
pub(crate) type Order = Arc<[usize]>;

/// What an index holds, or what a join needs one to hold.
///
/// A *partial* index leaves out the last columns of its order (a projection), or holds only the
/// facts that start with some constants (a selection). A join walks it just as it walks the whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IndexShape {
    pub order: Order,
    /// How many columns of the order it has.
    pub width: usize,
    /// The keys of its first columns.
    pub constants: SmallVec<[u64; 2]>,
}

impl IndexShape {
    pub fn whole(order: Order) -> Self {
        Self {
            width: order.len(),
            order,
            constants: SmallVec::new(),
        }
    }

    #[inline]
    pub fn is_whole(&self) -> bool {
        self.width == self.order.len() && self.constants.is_empty()
    }

    pub fn columns(&self) -> &[usize] {
        &self.order[..self.width]
    }

    /// Whether an index of this shape has all that `wanted` asks for.
    #[inline]
    pub fn serves(&self, wanted: &Self) -> bool {
        self.width >= wanted.width
            && (self.order.iter().zip(wanted.columns())).all(|(ours, theirs)| ours == theirs)
            && (self.constants.is_empty() || wanted.constants.starts_with(&self.constants))
    }

    /// Whether indexes of the two shapes hold the same.
    pub fn is_like(&self, other: &Self) -> bool {
        self.serves(other) && other.serves(self)
    }

    /// Those of `facts` that have the constants, still in their primary order.
    pub fn select(&self, facts: &TupleSet) -> TupleSet {
        let mut pattern = SmallVec::<[Option<u64>; 8]>::new();
        for (&column, &key) in self.order.iter().zip(&self.constants) {
            pattern.resize(pattern.len().max(column + 1), None);
            pattern[column] = Some(key);
        }
        facts.view().matching(&pattern)
    }

    /// The tuple that stands for `fact`, unless the selection leaves it out.
    #[inline]
    pub fn entry(&self, fact: &[u64]) -> Option<SmallVec<[u64; 8]>> {
        let mut selection = self.order.iter().zip(&self.constants);
        (selection.all(|(&column, &key)| fact[column] == key))
            .then(|| self.columns().iter().map(|&column| fact[column]).collect())
    }
}

pub(crate) struct Index {
    pub shape: IndexShape,
    pub tuples: TupleSet,
    /// The tuples added since a join last read the index.
    pub idle: AtomicU64,
    /// Whether it was built for a rule that derives the relation from itself.
    pub serves_sweep: bool,
}

impl Index {
    pub fn new(shape: IndexShape, tuples: TupleSet) -> Self {
        Self {
            shape,
            tuples,
            idle: AtomicU64::new(0),
            serves_sweep: false,
        }
    }

    #[inline]
    pub fn read(&self) -> &TupleSet {
        // Reading first keeps threads that share the table from fighting over its cache line.
        if self.idle.load(Ordering::Relaxed) != 0 {
            self.idle.store(0, Ordering::Relaxed);
        }
        &self.tuples
    }
}

impl Clone for Index {
    fn clone(&self) -> Self {
        Self::new(self.shape.clone(), self.tuples.clone())
    }
}

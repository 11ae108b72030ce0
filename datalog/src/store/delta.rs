//! The new facts that a join starts from.

use std::cell::RefCell;

use trielog_trie::TupleSet;

use super::IndexShape;

/// The tuples that the delta atom of a join reads. The rules that read one delta share the indexes
/// that they make of it.
#[derive(Clone)]
pub(crate) struct Delta<'a> {
    pub tuples: &'a TupleSet,
    /// How many more tuples are known to follow in other batches.
    pub waiting: u64,
    /// Whether it says little about the next batch, as when batches are whatever peers have sent.
    pub is_erratic: bool,
    indexes: RefCell<Vec<(IndexShape, TupleSet)>>,
}

/// New facts on their way to their readers, with the indexes that have been made of them.
#[derive(Default)]
pub(crate) struct Batch {
    tuples: TupleSet,
    indexes: Vec<(IndexShape, TupleSet)>,
}

impl Batch {
    /// `tuples`, with the indexes that `read` makes of them.
    #[inline]
    pub fn new(tuples: TupleSet, read: impl FnOnce(&Delta<'_>)) -> Self {
        let delta = Delta::of(&tuples);
        read(&delta);
        let indexes = delta.indexes.into_inner();
        Self { tuples, indexes }
    }

    pub fn is_empty(&self) -> bool {
        self.tuples.is_empty()
    }

    /// A delta of the facts, which takes over their indexes.
    #[inline]
    pub fn delta(&mut self) -> Delta<'_> {
        Delta {
            indexes: std::mem::take(&mut self.indexes).into(),
            ..Delta::of(&self.tuples)
        }
    }
}

static NO_TUPLES: TupleSet = TupleSet::new();

impl<'a> Delta<'a> {
    /// For a join that has no delta atom.
    pub fn none() -> Self {
        Self::of(&NO_TUPLES)
    }

    #[inline]
    pub fn of(tuples: &'a TupleSet) -> Self {
        Self {
            tuples,
            waiting: 0,
            is_erratic: false,
            indexes: RefCell::default(),
        }
    }

    /// The shapes of the indexes made so far.
    pub fn shapes(&self) -> Vec<IndexShape> {
        let indexes = self.indexes.borrow();
        indexes.iter().map(|(shape, _)| shape.clone()).collect()
    }

    /// Whether [`Delta::index`] has that shape at hand.
    pub fn has_index(&self, shape: &IndexShape) -> bool {
        (self.indexes.borrow().iter()).any(|(known, _)| known.is_like(shape))
    }

    /// The index of exactly this shape. If it is new, `permute` brings the selected tuples into
    /// its columns.
    pub fn index<E>(
        &self,
        shape: &IndexShape,
        permute: impl FnOnce(&TupleSet) -> Result<TupleSet, E>,
    ) -> Result<TupleSet, E> {
        let mut indexes = self.indexes.borrow_mut();
        if let Some((_, tuples)) = indexes.iter().find(|(known, _)| known.is_like(shape)) {
            return Ok(tuples.clone());
        }
        let tuples = permute(&shape.select(self.tuples))?;
        indexes.push((shape.clone(), tuples.clone()));
        Ok(tuples)
    }
}

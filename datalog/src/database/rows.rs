//! Facts as values.

use std::sync::Arc;

use trielog_trie::{TupleSet, Tuples};

use crate::codec::Interner;
use crate::program::Relation;
use crate::value::Value;

/// The facts of a relation as they were when it was read. It borrows nothing.
#[derive(Clone, Debug)]
pub struct Rows {
    tuples: Tuples,
    left: u64,
    relation: Relation,
    interner: Arc<Interner>,
}

impl Rows {
    pub(super) fn new(facts: &TupleSet, relation: Relation, interner: Arc<Interner>) -> Self {
        Self {
            tuples: facts.tuples(),
            left: facts.len(),
            relation,
            interner,
        }
    }
}

impl Iterator for Rows {
    type Item = Vec<Value>;

    fn next(&mut self) -> Option<Vec<Value>> {
        let (codes, mut cells) = (self.interner.read(), Vec::new());
        self.relation
            .decode(self.tuples.advance()?, &codes, &mut cells);
        self.left -= 1;
        Some(cells.into_iter().map(|cell| cell.to_value()).collect())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = usize::try_from(self.left).ok();
        (left.unwrap_or(usize::MAX), left)
    }
}

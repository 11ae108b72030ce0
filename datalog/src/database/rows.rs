//! Facts, and differences in facts, as iterators.

use std::fmt;
use std::sync::Arc;

use trielog_trie::{TupleSet, Tuples};

use crate::error::Error;
use crate::keys::ValueTables;
use crate::program::Relation;
use crate::row::{IntoRow, Row, decode_row};
use crate::store;
use crate::value::Value;

/// Facts or answers as they were when they were read. It borrows nothing.
///
/// Their order depends only on the calls made so far, but is not the order of their values.
pub struct Rows<T = Vec<Value>> {
    facts: TupleSet,
    tuples: Tuples,
    left: u64,
    relation: Relation<T>,
    /// Those of its own time, which no collection changes.
    tables: Arc<ValueTables>,
}

impl<T: Row> Rows<T> {
    /// Fails if one of the `facts` has no Rust form, so that iteration cannot. The caller must have
    /// a lease.
    pub(crate) fn new(facts: &TupleSet, relation: Relation<T>) -> Result<Self, Error> {
        Self::within(relation.collector().leased().lasting(), facts, relation)
    }

    fn within(
        tables: Arc<ValueTables>,
        facts: &TupleSet,
        relation: Relation<T>,
    ) -> Result<Self, Error> {
        if T::can_fail() {
            let mut tuples = facts.tuples();
            while let Some(keys) = tuples.advance() {
                decode_row::<T>(relation.name(), relation.values_in(&tables, keys))?;
            }
        }
        Ok(Self {
            facts: facts.clone(),
            tuples: facts.tuples(),
            left: facts.len(),
            relation,
            tables,
        })
    }
}

impl<T> Rows<T> {
    /// The relation, which names the columns. That of a query's answers is in no database.
    pub fn relation(&self) -> &Relation<T> {
        &self.relation
    }

    pub(super) fn tables(&self) -> &ValueTables {
        &self.tables
    }

    /// All the facts, and how many of them have been passed.
    pub(super) fn facts(&self) -> (&TupleSet, u64) {
        (&self.facts, self.facts.len() - self.left)
    }
}

impl<T: Row> Rows<T> {
    /// Whether `row` is among the rows, those already passed included.
    pub fn contains(&self, row: impl IntoRow<T>) -> Result<bool, Error> {
        let keys = self
            .relation
            .find_in(&self.tables, &row.into_row().into_values())?;
        Ok(keys.is_some_and(|keys| self.facts.contains(&keys)))
    }
}

impl<T: Row> Iterator for Rows<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let values = self
            .relation
            .values_in(&self.tables, self.tuples.advance()?);
        self.left -= 1;
        Some(T::from_values(values))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = usize::try_from(self.left).ok();
        (left.unwrap_or(usize::MAX), left)
    }
}

impl<T: Row> ExactSizeIterator for Rows<T> {}

impl<T> Clone for Rows<T> {
    fn clone(&self) -> Self {
        Self {
            facts: self.facts.clone(),
            tuples: self.tuples.clone(),
            left: self.left,
            relation: self.relation.clone(),
            tables: self.tables.clone(),
        }
    }
}

impl<T> fmt::Debug for Rows<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows")
            .field("relation", &self.relation.name())
            .field("left", &self.left)
            .finish()
    }
}

/// A fact that only one of two versions has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change<T = Vec<Value>> {
    /// Only the newer one has it.
    Added(T),
    /// Only the older one has it.
    Removed(T),
}

/// The changes to one relation between two versions: first the added facts, then the removed ones.
#[derive(Clone, Debug)]
pub struct Diff<T = Vec<Value>> {
    added: Rows<T>,
    removed: Rows<T>,
}

impl<T> Diff<T> {
    pub(super) fn new(
        change: &store::Change,
        tables: &Arc<ValueTables>,
        relation: &Relation<T>,
    ) -> Result<Self, Error>
    where
        T: Row,
    {
        Ok(Self {
            added: Rows::within(tables.clone(), &change.added, relation.clone())?,
            removed: Rows::within(tables.clone(), &change.removed, relation.clone())?,
        })
    }

    /// The added facts that are still to come.
    pub fn added(&self) -> Rows<T> {
        self.added.clone()
    }

    /// The removed facts that are still to come.
    pub fn removed(&self) -> Rows<T> {
        self.removed.clone()
    }
}

impl<T: Row> Iterator for Diff<T> {
    type Item = Change<T>;

    fn next(&mut self) -> Option<Change<T>> {
        (self.added.next().map(Change::Added)).or_else(|| self.removed.next().map(Change::Removed))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = usize::try_from(self.added.left + self.removed.left).ok();
        (left.unwrap_or(usize::MAX), left)
    }
}

impl<T: Row> ExactSizeIterator for Diff<T> {}

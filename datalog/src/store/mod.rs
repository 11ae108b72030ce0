//! The facts of one version.

pub(crate) mod bulk;
mod cache;
mod delta;
mod index;
mod interval_tree;
mod lazy;
mod loader;
mod preimages;
mod sample;
mod table;

use trielog_trie::Map;
// It has no weak count, so asking whether it is shared takes no locked instruction.
use triomphe::Arc;

pub(crate) use delta::{Batch, Delta};
pub(crate) use index::{IndexShape, Order};
pub(crate) use interval_tree::{Forest, IntervalTree};
pub(crate) use lazy::Lazy;
pub(crate) use loader::Loader;
pub(crate) use sample::{Columns, Groups, Sample, column_bit, prefixes};
pub(crate) use table::{Change, Frontier, Growth, LastRun, Table};

use crate::ir::RelationId;

/// The table of each relation. Cloning is O(1), and a change copies only the table that it touches.
#[derive(Clone, Default)]
pub(crate) struct Tables(Map<u64, Shared>);

/// Compares by address, so that a diff of two [`Tables`] reads no facts.
#[derive(Clone, Default)]
struct Shared(Arc<Lazy<Table>>);

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A node of the map has a child for each value of six bits, and copying it counts a reference to
/// each. Keys use only three bits of each six, so that a change beside thousands of relations
/// copies a few narrow nodes. The first sixteen relations still share one.
#[inline]
fn key(relation: RelationId) -> u64 {
    let (mut key, mut rest, mut shift) = (u64::from(relation.0 & 15), relation.0 >> 4, 6);
    while rest != 0 {
        key |= u64::from(rest & 7) << shift;
        (rest, shift) = (rest >> 3, shift + 6);
    }
    key
}

/// The inverse of [`key`].
fn relation_at(key: u64) -> RelationId {
    let digits = (1..=10).rev().map(|digit| (key >> (6 * digit)) as u32 & 7);
    RelationId(digits.fold(0, |id, digit| id << 3 | digit) << 4 | key as u32 & 15)
}

impl Tables {
    pub fn insert(&mut self, relation: RelationId, table: impl Into<Lazy<Table>>) {
        self.0.insert(key(relation), Shared(Arc::new(table.into())));
    }

    pub fn remove(&mut self, relation: RelationId) {
        self.0.remove(key(relation));
    }

    /// The table of `relation`, made empty if there is none.
    pub fn entry(&mut self, relation: RelationId) -> &mut Table {
        Arc::<Lazy<_>>::make_mut(&mut self.0.get_or_insert_with(key(relation), Shared::default).0)
    }

    #[inline]
    pub fn get(&self, relation: RelationId) -> Option<&Table> {
        self.0.get(key(relation)).map(|table| &**table.0)
    }

    /// Like [`Tables::get`], but decodes no table of a snapshot.
    pub fn peek(&self, relation: RelationId) -> Option<&Table> {
        self.0.get(key(relation))?.0.peek()
    }

    /// The table of `relation`, which starts as a copy of `blank`.
    #[inline]
    pub fn entry_from(&mut self, relation: RelationId, blank: &Table) -> &mut Table {
        let create = || Shared(Arc::new(blank.clone().into()));
        Arc::<Lazy<_>>::make_mut(&mut self.0.get_or_insert_with(key(relation), create).0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (RelationId, &Table)> {
        self.0
            .iter()
            .map(|(id, table)| (relation_at(id), &**table.0))
    }

    /// Whether neither has been written to since one was cloned from the other.
    #[inline]
    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }

    /// The relations whose tables may differ from those in `other`. It costs what differs.
    pub fn unshared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = RelationId> {
        self.0
            .diff(&other.0)
            .map(|change| relation_at(change.key()))
    }
}

impl std::ops::Index<RelationId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, relation: RelationId) -> &Table {
        &self
            .0
            .get(key(relation))
            .expect("each relation has a table")
            .0
    }
}

impl std::ops::IndexMut<RelationId> for Tables {
    #[inline]
    fn index_mut(&mut self, relation: RelationId) -> &mut Table {
        Arc::<Lazy<_>>::make_mut(
            &mut self
                .0
                .get_mut(key(relation))
                .expect("each relation has a table")
                .0,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_the_order_and_the_identity_of_relations() {
        for id in (1..5000).chain([1 << 31, u32::MAX]) {
            assert_eq!(relation_at(key(RelationId(id))).0, id);
            assert!(key(RelationId(id - 1)) < key(RelationId(id)));
        }
    }
}

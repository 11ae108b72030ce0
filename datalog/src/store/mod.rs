//! The facts of one version.

mod cache;
mod table;

use trielog_trie::Map;
// It has no weak count, so asking whether it is shared takes no locked instruction.
use triomphe::Arc;

pub(crate) use table::{Change, Table};

use crate::ir::RelationId;

/// The table of each relation. Cloning is O(1), and a change copies only the table that it touches.
#[derive(Clone, Default)]
pub(crate) struct Tables(Map<u32, Shared>);

/// Compares by address, so that a diff of two [`Tables`] reads no facts.
#[derive(Clone, Default)]
struct Shared(Arc<Table>);

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Tables {
    pub fn insert(&mut self, relation: RelationId, table: Table) {
        self.0.insert(relation.0, Shared(Arc::new(table)));
    }

    /// The table of `relation`, made empty if there is none.
    pub fn entry(&mut self, relation: RelationId) -> &mut Table {
        Arc::make_mut(&mut self.0.get_or_insert_with(relation.0, Shared::default).0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (RelationId, &Table)> {
        self.0.iter().map(|(id, table)| (RelationId(id), &*table.0))
    }

    /// The relations whose tables may differ from those in `other`. It costs what differs.
    pub fn unshared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = RelationId> {
        self.0.diff(&other.0).map(|change| RelationId(change.key()))
    }
}

impl std::ops::Index<RelationId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, relation: RelationId) -> &Table {
        &self.0.get(relation.0).expect("each relation has a table").0
    }
}

impl std::ops::IndexMut<RelationId> for Tables {
    #[inline]
    fn index_mut(&mut self, relation: RelationId) -> &mut Table {
        Arc::make_mut(
            &mut self
                .0
                .get_mut(relation.0)
                .expect("each relation has a table")
                .0,
        )
    }
}

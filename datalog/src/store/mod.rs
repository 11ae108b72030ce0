//! The facts of one version.

mod cache;
mod table;

use trielog_trie::Map;
// It has no weak count, so asking whether it is shared takes no locked instruction.
use triomphe::Arc;

pub(crate) use table::Table;

use crate::ir::RelationId;

/// The table of each relation. Cloning is O(1), and a change copies only the table that it touches.
#[derive(Clone, Default)]
pub(crate) struct Tables(Map<u32, Arc<Table>>);

impl Tables {
    pub fn insert(&mut self, relation: RelationId, table: Table) {
        self.0.insert(relation.0, Arc::new(table));
    }
}

impl std::ops::Index<RelationId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, relation: RelationId) -> &Table {
        self.0.get(relation.0).expect("each relation has a table")
    }
}

impl std::ops::IndexMut<RelationId> for Tables {
    #[inline]
    fn index_mut(&mut self, relation: RelationId) -> &mut Table {
        Arc::make_mut(
            self.0
                .get_mut(relation.0)
                .expect("each relation has a table"),
        )
    }
}

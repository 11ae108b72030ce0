//! What all the versions of one program share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::ir::RelationId;
use crate::keys::Collector;

/// Within a family, equal ids mean one relation and equal keys one value.
#[derive(Clone, Default)]
pub(crate) struct Family {
    pub ids: RelationIds,
    pub values: Arc<Collector>,
}

/// Hands out relation ids. Clones share the counter, so two forks never pick the same id.
#[derive(Clone, Debug, Default)]
pub(crate) struct RelationIds(Arc<AtomicU32>);

impl RelationIds {
    pub fn starting_at(next: RelationId) -> Self {
        Self(Arc::new(next.0.into()))
    }

    pub fn fresh(&self) -> RelationId {
        RelationId(self.0.fetch_add(1, Ordering::Relaxed))
    }

    /// A counter of its own, which goes on from where this one is.
    pub fn detached(&self) -> Self {
        Self(Arc::new(self.0.load(Ordering::Relaxed).into()))
    }

    /// Whether the ids of the two counters mean the same.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

//! Delete and rederive for relations with merged columns.
//!
//! Such a relation holds only the best candidate for each key. So a fact is overdeleted when it
//! loses the candidate that it equals, and is rederived from all the candidates for its key. That
//! is sound if final values are derived from final values alone. Otherwise a value may have improved
//! itself, as `x / 2` does, and a fact is overdeleted when its key loses any candidate.

use std::sync::Arc;

use trielog_trie::{TupleBuilder, TupleSet};

use crate::control::Interrupt;
use crate::fixpoint::Fixpoint;
use crate::fixpoint::admit::merge_into;
use crate::ir::RelationId;
use crate::plan::Merged;
use crate::program::{Merges, Relation};
use crate::store::{Table, Tables};
use crate::tuning::steps::INDEX_TUPLE;

/// How one repair treats the merged columns of its stratum. By default there are none.
#[derive(Clone, Default)]
pub(in crate::fixpoint) struct Merging {
    merges: Option<Arc<Merges>>,
    is_well_founded: bool,
}

impl Merging {
    #[inline]
    pub fn of(&self, relation: RelationId) -> Option<&Merged> {
        self.merges.as_ref()?.of(relation)
    }

    /// `facts` without their merged columns.
    pub(super) fn keys(&self, relation: RelationId, facts: &TupleSet) -> TupleSet {
        let Some(merged) = self.of(relation) else {
            return facts.clone();
        };
        let mut keys = TupleBuilder::new();
        facts.for_each(|fact| keys.push(&fact[..fact.len() - merged.width]));
        keys.finish()
    }

    /// Those of `facts` that must be overdeleted when the candidates `lost` are.
    pub fn victims(&self, relation: RelationId, facts: &TupleSet, lost: TupleSet) -> TupleSet {
        match self.of(relation) {
            None => lost,
            Some(_) if self.is_well_founded => lost.intersection(facts),
            Some(_) => with_keys(facts, &self.keys(relation, &lost)),
        }
    }

    /// Adds `candidates` to the table of `relation`. What that changes becomes pending.
    pub fn admit(
        &self,
        table: &mut Table,
        relation: &Relation,
        candidates: &TupleSet,
    ) -> Result<(), Interrupt> {
        match self.of(relation.id()) {
            Some(merged) => merge_into(table, relation, &merged.merge, candidates)?,
            None => table.absorb(candidates),
        }
        Ok(())
    }
}

/// Those of `tuples` that start with one of `keys`.
pub(super) fn with_keys(tuples: &TupleSet, keys: &TupleSet) -> TupleSet {
    if tuples.is_empty() || tuples.arity() == keys.arity() {
        return tuples.intersection(keys);
    }
    let mut found = TupleSet::new();
    keys.for_each(|key| _ = found.add_all(key, &tuples.view().under(key).to_set()));
    found
}

impl Fixpoint<'_> {
    /// Checks the weights on the `old` tables, unless nothing `is_lost` and so they do not matter.
    pub(super) fn merging(
        &mut self,
        merges: Option<&Arc<Merges>>,
        is_lost: bool,
        old: &Tables,
    ) -> Result<Merging, Interrupt> {
        let weights = merges.and_then(|merges| merges.well_founded_if.as_ref());
        let mut is_well_founded = weights.is_some();
        for weight in weights.filter(|_| is_lost).into_iter().flatten() {
            let (extremes, sorted) = old[weight.relation].extremes(weight.column);
            self.runner.monitor.raise_budget(sorted * INDEX_TUPLE);
            self.runner.monitor.charge(sorted * INDEX_TUPLE)?;
            let (least, greatest) = weight.bounds;
            is_well_founded &= extremes.is_none_or(|(low, high)| least <= low && high <= greatest);
        }
        Ok(Merging {
            merges: merges.cloned(),
            is_well_founded,
        })
    }
}

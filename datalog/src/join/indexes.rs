//! Getting a plan what it reads, and telling the planner what is there.

use std::sync::Arc;

use trielog_trie::TupleSet;

use super::JoinRunner;
use crate::control::{Interrupt, Monitor};
use crate::error::Error;
use crate::plan::{Atom, Input, Plan, Source};
use crate::store::{Delta, IndexShape, Sample, bulk, prefixes};
use crate::tuning::race::COSTLY_INDEXES;
use crate::tuning::steps::{INDEX_TUPLE, SKIPPED_TUPLES, TRANSPOSED_TUPLES};

impl JoinRunner<'_> {
    /// What the planner needs to know of what `atom` reads.
    pub(super) fn input(&self, atom: &Atom, delta: &Delta<'_>) -> Input {
        if atom.is_delta {
            return Input {
                len: delta.tuples.len(),
                sample: Arc::new(Sample::of(delta.tuples)),
                indexes: delta.shapes(),
                is_growing: false,
                allows_partial: true,
            };
        }
        let table = &self.tables[atom.relation];
        Input {
            len: table.full.len(),
            sample: table.sample(),
            indexes: table.shapes(),
            is_growing: table.is_growing(),
            allows_partial: self.is_final,
        }
    }

    /// The sources of `plan` that lack their index.
    pub(super) fn unindexed<'p>(&self, plan: &'p Plan) -> Vec<(&'p Source, &'p IndexShape)> {
        let lacks = |source: &'p Source| {
            let shape = source.index.as_ref().filter(|_| !source.is_delta)?;
            let is_missing = self.tables[source.relation].read(Some(shape)).is_none();
            is_missing.then_some((source, shape))
        };
        plan.sources.iter().filter_map(lacks).collect()
    }

    /// About how many steps it takes to build the index of a source.
    pub(super) fn index_steps(&self, source: &Source, shape: &IndexShape) -> u64 {
        let table = &self.tables[source.relation];
        match self.is_final && !shape.constants.is_empty() {
            true => table.full.len() / SKIPPED_TUPLES + source.selected * INDEX_TUPLE,
            false => match table.index_work(&shape.order) {
                work if work >= COSTLY_INDEXES && table.sample().has_full_words => {
                    work / TRANSPOSED_TUPLES
                }
                work => work * INDEX_TUPLE,
            },
        }
    }

    pub(super) fn add_indexes(&mut self, plan: &Plan) -> Result<(), Interrupt> {
        // One new index may serve two sources.
        while let Some(&(source, shape)) = self.unindexed(plan).first() {
            if self.is_final {
                let table = &mut self.tables[source.relation];
                let shape = table.partial_shape(shape);
                let selected = shape.select(&table.full);
                let tuples = reorder(&mut self.monitor, &table.full, &selected, &shape)?;
                // A symmetric relation is its own index.
                let is_same = tuples.arity() == table.full.arity() && tuples == table.full;
                table.store_index(shape, if is_same { table.full.clone() } else { tuples });
            } else {
                self.add_whole_index(source, shape)?;
            }
        }
        Ok(())
    }

    /// Builds an index that repairs can keep up, and that other versions can patch.
    fn add_whole_index(&mut self, source: &Source, shape: &IndexShape) -> Result<(), Interrupt> {
        let (steps, table) = (
            self.index_steps(source, shape),
            &self.tables[source.relation],
        );
        let credit = table.spend_index_credit(steps);
        self.monitor.raise_budget(credit);
        if let Err(mut interrupt) = self.monitor.charge(steps) {
            table.add_index_credit(credit);
            if let Interrupt::OverBudget { unindexed } = &mut interrupt {
                *unindexed = Some(source.relation);
            }
            return Err(interrupt);
        }
        self.keep_indexes_private(source.relation);
        let permute = |facts: &TupleSet| permuted(&self.monitor, facts, &shape.order);
        Ok(self.tables[source.relation].try_add_index(&shape.order, permute)?)
    }
}

/// The index of `delta` that has `shape`.
#[inline(never)]
pub(super) fn of_delta(
    monitor: &mut Monitor<'_>,
    delta: &Delta<'_>,
    shape: &IndexShape,
) -> Result<TupleSet, Error> {
    delta.index(shape, |selected| {
        reorder(monitor, delta.tuples, selected, shape)
    })
}

/// Brings those of `all` that were `selected` into the columns of `shape`, and counts the steps.
fn reorder(
    monitor: &mut Monitor<'_>,
    all: &TupleSet,
    selected: &TupleSet,
    shape: &IndexShape,
) -> Result<TupleSet, Error> {
    // Selecting visits the prefixes above the last constant.
    let depth = shape.order[..shape.constants.len()].iter().max();
    let skipped = depth.map_or(0, |&depth| prefixes(all.view(), depth));
    *monitor.allowance() -= (selected.len() * INDEX_TUPLE + skipped / SKIPPED_TUPLES) as i64;
    permuted(monitor, selected, shape.columns())
}

/// Reorders facts within the limits of time and memory.
fn permuted(monitor: &Monitor<'_>, facts: &TupleSet, order: &[usize]) -> Result<TupleSet, Error> {
    let guard = monitor.guard();
    bulk::permuted(monitor.pool(), facts, order, || guard.check(0))
        .map_err(|stop| monitor.error(stop))
}

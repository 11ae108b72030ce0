//! Running one join against the tables: planning, indexes and deferred errors.

use std::cell::Cell;
use std::sync::Arc;

use bumpalo::Bump;
use smallvec::SmallVec;
use trielog_trie::{Gather, TupleSet, View};

use super::machine::Machine;
use super::monitor::{Monitor, Options};
use super::report::Report;
use super::sink::Sink;
use crate::error::Error;
use crate::ir::RelationId;
use crate::plan::{self, Atom, Input, Join, Plan, Sample, Source, Term, TermId};
use crate::program::{Compiled, StratumId};
use crate::store::Tables;

/// A plan is made again when a relation has grown by this factor, or shrunk by its square.
const DRIFT: u64 = 4;

/// One evaluation of one version.
pub(crate) struct Engine<'a> {
    pub(super) program: &'a Compiled,
    pub(super) tables: &'a mut Tables,
    pub(super) monitor: Monitor<'a>,
    pub(super) scratch: Box<Scratch>,
    /// The stratum that is being derived.
    pub(super) growing: Option<StratumId>,
}

/// Buffers that outlive an evaluation, so that a tiny one allocates next to nothing.
#[derive(Default)]
pub(super) struct Scratch {
    pub sink: Sink,
    gather: Gather,
    arena: Bump,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

/// The tuples that the delta atom of a join reads.
#[derive(Clone, Copy)]
pub(super) struct Delta<'a> {
    pub tuples: &'a TupleSet,
    /// How many more tuples are known to follow in other batches.
    pub waiting: u64,
}

impl<'a> Delta<'a> {
    pub const NONE: Self = Self {
        tuples: &NO_TUPLES,
        waiting: 0,
    };
}

static NO_TUPLES: TupleSet = TupleSet::new();

impl<'a> Engine<'a> {
    pub fn new(program: &'a Compiled, tables: &'a mut Tables, options: Options<'a>) -> Self {
        let scratch = SCRATCH.take().unwrap_or_default();
        Self {
            program,
            tables,
            monitor: Monitor::new(options),
            scratch,
            growing: None,
        }
    }

    /// Ends an evaluation that has not failed.
    pub fn finish(self) -> Report {
        SCRATCH.set(Some(self.scratch));
        self.monitor.report
    }

    /// Runs a join, and leaves its answers in the sink.
    #[inline]
    pub(super) fn join(&mut self, join: &Join, delta: Delta<'_>) -> Result<(), Error> {
        let mut plan = join.next_run(delta.tuples.len());
        let failed = loop {
            if let Some(failed) = plan
                .as_ref()
                .map(|plan| self.try_run(plan, delta.tuples))
                .transpose()?
                .flatten()
            {
                break failed;
            }
            plan = self.prepare(join, plan, delta);
            if plan.is_none() {
                return Ok(());
            }
        };
        failed
            .into_iter()
            .try_for_each(|term| self.confirm(join, term, delta))
    }

    /// Raises the fault at `term` if the rest of the rule does not guard against it.
    #[cold]
    fn confirm(&mut self, join: &Join, term: TermId, delta: Delta<'_>) -> Result<(), Error> {
        let answers = std::mem::take(&mut self.scratch.sink);
        let outcome = self.join(&join.failing_at(term), delta);
        self.scratch.sink = answers;
        outcome
    }

    /// Runs a plan and returns the terms that failed, unless it is stale or lacks an index.
    #[inline]
    fn try_run(&mut self, plan: &Plan, delta: &TupleSet) -> Result<Option<Vec<TermId>>, Error> {
        let Scratch {
            sink,
            gather,
            arena,
        } = &mut *self.scratch;
        arena.reset();
        let mut reordered = None;
        let slots = arena.alloc_slice_fill_copy(plan.slots, View::EMPTY);
        for source in plan.sources.iter().filter(|source| !source.is_delta) {
            match self.tables[source.relation].read(source.order.as_ref()) {
                Some(tuples) if !has_drifted(source, self.tables[source.relation].full.len()) => {
                    slots[source.slot] = tuples.view()
                }
                _ => return Ok(None),
            }
        }
        if let Some(source) = plan.sources.iter().find(|source| source.is_delta) {
            slots[source.slot] = source
                .order
                .as_ref()
                .map_or(delta, |order| reordered.insert(delta.permuted(order)))
                .view();
        }
        let mut memories: SmallVec<[TupleSet; 2]> =
            std::iter::repeat_n(TupleSet::new(), plan.memories).collect();
        let mut machine = Machine {
            registers: arena.alloc_slice_copy(&plan.registers),
            slots,
            memories: &mut memories,
            interner: &self.program.interner,
            sink,
            gather,
            allowance: self.monitor.allowance,
            meter: &mut self.monitor,
            tail: None,
            accumulator: None,
            failed: Vec::new(),
            fault: None,
        };
        let _ = machine.run(&plan.steps);
        let Machine {
            allowance,
            failed,
            fault,
            sink,
            ..
        } = machine;
        let fault = fault.filter(|_| !sink.is_empty()).map(Error::from);
        self.monitor.allowance = allowance;
        fault.map_or(Ok(Some(failed)), Err)
    }

    /// Plans again if need be, and builds what the plan reads. `None` if the join has no answers.
    #[inline(never)]
    fn prepare(
        &mut self,
        join: &Join,
        plan: Option<Arc<Plan>>,
        delta: Delta<'_>,
    ) -> Option<Arc<Plan>> {
        let is_empty = |atom: &Atom| !atom.is_delta && self.tables[atom.relation].full.is_empty();
        if join
            .query
            .body
            .iter()
            .any(|&id| matches!(join.query.term(id), Term::Present(atom) if is_empty(atom)))
        {
            return None;
        }
        let is_current = |source: &Source| {
            source.is_delta || !has_drifted(source, self.tables[source.relation].full.len())
        };
        let plan = plan
            .filter(|plan| plan.sources.iter().all(is_current))
            .unwrap_or_else(|| self.replan(join, delta));
        for source in plan.sources.iter().filter(|source| !source.is_delta) {
            if let Some(order) = &source.order
                && self.tables[source.relation].read(Some(order)).is_none()
            {
                let is_growing = self.is_growing(source.relation);
                self.tables[source.relation].add_index(order, is_growing);
            }
        }
        Some(plan)
    }

    fn replan(&mut self, join: &Join, delta: Delta<'_>) -> Arc<Plan> {
        let input = |atom: &Atom| {
            let mut orders = vec![(0..atom.arguments.len()).collect()];
            if atom.is_delta {
                return Input {
                    len: delta.tuples.len(),
                    sample: Arc::new(Sample::of(delta.tuples)),
                    orders,
                    is_growing: false,
                };
            }
            let table = &self.tables[atom.relation];
            orders.extend(table.orders());
            Input {
                len: table.full.len(),
                sample: table.sample(),
                orders,
                is_growing: self.is_growing(atom.relation),
            }
        };
        let batches = 1 + delta.waiting / delta.tuples.len().max(1);
        let plan = join.replan(delta.tuples.len(), batches, |runs| {
            plan::plan(&join.query, runs, &input)
        });
        if let Some(profile) = self.monitor.profile() {
            profile.add_plan(plan.describe(&join.query, &|id| {
                self.program[id].relation.name().to_owned()
            }));
        }
        plan
    }

    fn is_growing(&self, relation: RelationId) -> bool {
        self.growing == Some(self.program[relation].stratum)
    }
}

#[inline]
fn has_drifted(source: &Source, len: u64) -> bool {
    const SLACK: u64 = 16;
    len > source.len * DRIFT + SLACK || source.len > (len + SLACK) * DRIFT * DRIFT
}

//! The life of one join: its plan, its run, and the errors that it defers.

use std::sync::Arc;

use trielog_trie::{TupleSet, View};

use super::execute;
use super::failures::{Failures, HostFailures};
use super::indexes;
use super::interpreter::Job;
use super::pieces;
use super::race::{Contender, delta_index_steps};
use super::scratch::Scratch;
use super::sink::Sink;
use crate::control::{Interrupt, Monitor};
use crate::error::ErrorKind;
use crate::ir::RelationId;
use crate::keys::ValueTables;
use crate::plan::{self, Atom, Plan, PlanRecord, PlannedQuery, Query, Source, Term};
use crate::store::{Delta, Table, Tables};
use crate::tuning::race::{BUDGET_FACTOR, MIN_BUDGET};
use crate::tuning::replan::{DRIFT, DRIFT_SLACK, MIN_RECURSIVE_RUNS};
use crate::tuning::steps;

/// Runs joins on the tables of one version.
pub(crate) struct JoinRunner<'a> {
    pub value_tables: &'a ValueTables,
    pub tables: &'a mut Tables,
    pub monitor: Monitor<'a>,
    scratch: Box<Scratch>,
    /// The failures that are being confirmed.
    known_failures: HostFailures,
    /// Whether the tables will never be repaired or forked, so that indexes may be partial.
    pub(super) is_final: bool,
    /// Whether other tasks read copies of the tables meanwhile, and must not see its indexes.
    pub is_task: bool,
}

/// How to run one join.
#[derive(Clone, Copy, Default)]
pub(crate) struct JoinOptions {
    pub on_fault: OnFault,
    /// Whether the join may end once it has an answer.
    pub wants_one: bool,
    /// Whether each member of a set counts as a step before the set is gathered, so that a large
    /// one cannot take the join far past its budget.
    pub charges_sets_first: bool,
    /// The value of `recursive_iteration_cnt()`.
    pub round: u64,
}

/// What follows if a functor has no value, and the rest of its rule holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum OnFault {
    #[default]
    Raise,
    /// The binding is dropped.
    Ignore,
    /// Likewise for a built-in. A host's functor may once have had a value there, so the repair that
    /// runs the join gives way to a fresh run.
    DoubtRepair,
}

/// What a join tells beside its answers.
#[derive(Clone, Copy, Default)]
pub(crate) struct JoinOutcome {
    /// About how many steps it takes however small its delta is.
    pub overhead: u64,
}

/// One call of [`JoinRunner::join`], which may run several plans.
pub(super) struct Request<'r> {
    pub query: &'r Query,
    pub delta: &'r Delta<'r>,
    pub options: JoinOptions,
    pub failures: Failures,
}

/// How an attempt to run a plan whole has ended.
pub(super) enum Attempt {
    Done,
    /// It would have taken about so many steps.
    Cut(u64),
    /// The plan is stale, or lacks an index.
    NotStarted,
}

impl<'a> JoinRunner<'a> {
    pub fn new(
        value_tables: &'a ValueTables,
        tables: &'a mut Tables,
        monitor: Monitor<'a>,
    ) -> Self {
        Self {
            value_tables,
            tables,
            is_final: monitor.is_final(),
            is_task: false,
            monitor,
            scratch: Scratch::borrow(),
            known_failures: HostFailures::default(),
        }
    }

    /// Hides the next changes to the indexes of `relation` from sibling tasks, which would otherwise
    /// find them in the table's cache, or not, by their timing. A final evaluation caches none.
    pub(super) fn keep_indexes_private(&mut self, relation: RelationId) {
        if self.is_task && !self.is_final {
            self.tables[relation].detach_cache();
        }
    }

    /// Takes the indexes that a task has built on its `copy` of a table.
    pub fn adopt_indexes(&mut self, relation: RelationId, copy: Table) {
        self.keep_indexes_private(relation);
        self.tables[relation].adopt_indexes(copy, !self.is_final);
    }

    /// Ends an evaluation that has not failed.
    pub fn finish(self) {
        self.scratch.give_back();
    }

    /// The answers that [`JoinRunner::join`] has left, and the tables and monitor to admit them.
    #[inline]
    pub fn parts(&mut self) -> (&mut Sink, &mut Tables, &mut Monitor<'a>) {
        (
            &mut self.scratch.buffers.sink,
            self.tables,
            &mut self.monitor,
        )
    }

    pub fn take_answers(&mut self) -> TupleSet {
        self.scratch.buffers.sink.take(self.monitor.pool())
    }

    /// Runs a join, and returns its answers.
    pub fn answers(
        &mut self,
        join: &PlannedQuery,
        delta: &Delta<'_>,
        options: JoinOptions,
    ) -> Result<TupleSet, Interrupt> {
        self.join(join, delta, options)?;
        Ok(self.take_answers())
    }

    /// Runs a plan that has no functors and was made for tables of any size. It stops after `steps`,
    /// not counting those that build an index. Tells whether the answers are complete.
    pub fn run_fixed(
        &mut self,
        (query, plan): (&Query, &Plan),
        delta: &TupleSet,
        steps: u64,
    ) -> Result<(TupleSet, bool), Interrupt> {
        let mut request = Request {
            query,
            delta: &Delta::of(delta),
            options: JoinOptions {
                charges_sets_first: true,
                ..JoinOptions::default()
            },
            failures: Failures::default(),
        };
        loop {
            self.monitor.set_budget(steps);
            let attempt = self.attempt(plan, &mut request, u64::MAX, |_, _| false);
            self.monitor.end_budget();
            match attempt {
                Ok(Attempt::NotStarted) => self.add_indexes(plan)?,
                Err(Interrupt::Failed(error)) => return Err(error.into()),
                _ => return Ok((self.take_answers(), attempt.is_ok())),
            }
        }
    }

    /// Runs a join, and leaves its answers in the sink.
    #[inline]
    pub fn join(
        &mut self,
        join: &PlannedQuery,
        delta: &Delta<'_>,
        options: JoinOptions,
    ) -> Result<JoinOutcome, Interrupt> {
        self.monitor.charge(steps::JOIN)?;
        let (size, record) = (delta.tuples.len(), join.record(delta.tuples.len()));
        let mut request = Request {
            query: &join.query,
            delta,
            options,
            failures: Failures::default(),
        };
        record.start_run();
        // A cheap plan is not worth replacing, unless a repair has few steps to spare or the plan
        // reads an index whose upkeep may have become costly.
        let is_replaceable =
            !record.is_proven() && (record.is_costly() || self.monitor.has_budget());
        let is_stale = |source: &Source, table: &Table| {
            has_drifted(source, table.full.len())
                && (is_replaceable
                    || source.index.is_some() && table.is_growing() && !record.is_proven())
        };
        let mut plan = record
            .plan()
            .filter(|_| !(is_replaceable && record.has_expired()));
        // A plan is reported when it is made, which may have been in an earlier evaluation.
        if self.monitor.profile().is_some_and(|it| it.add_join(record))
            && let Some(kept) = &plan
        {
            self.report_plan(kept, &join.query);
        }
        let mut is_prepared = false;
        let (plan, steps) = loop {
            if let Some(current) = plan.take() {
                let expected = record
                    .expected_steps(size)
                    .unwrap_or(current.estimated_steps);
                let is_long = pieces::count_for(expected, self.monitor.pool().grain()) > 1;
                let start = self.monitor.steps();
                // A plan that reads no table can be neither reordered nor split, so a cut gains nothing.
                let attempt = if options.wants_one || current.sources.is_empty() {
                    self.attempt(&current, &mut request, u64::MAX, is_stale)?
                } else if !is_long {
                    let budget = expected.saturating_mul(BUDGET_FACTOR).max(MIN_BUDGET);
                    self.attempt(&current, &mut request, budget, is_stale)?
                } else if is_prepared {
                    Attempt::Cut(expected)
                } else {
                    Attempt::NotStarted
                };
                match attempt {
                    Attempt::Done => break (current, self.monitor.steps() - start),
                    Attempt::Cut(projected) => {
                        let contender = Contender::new(current, projected);
                        break self.race(record, &mut request, contender, start)?;
                    }
                    Attempt::NotStarted => plan = Some(current),
                }
            }
            plan = self.prepare(record, plan, &mut request, is_stale)?;
            if plan.is_none() {
                return Ok(JoinOutcome::default());
            }
            is_prepared = true;
        };
        record.end_run(size, steps + steps::JOIN);
        if record.steps_until_review() == 0 && !options.wants_one {
            self.review_after_run(record, &mut request, &plan, steps)?;
        }
        if !request.failures.terms.is_empty() {
            self.confirm(join, request.failures, delta, options)?;
        }
        Ok(JoinOutcome {
            overhead: plan.overhead,
        })
    }

    /// Raises a failure that the rest of the rule does not guard against, if there is one.
    #[cold]
    fn confirm(
        &mut self,
        join: &PlannedQuery,
        Failures { terms, of_hosts }: Failures,
        delta: &Delta<'_>,
        options: JoinOptions,
    ) -> Result<(), Interrupt> {
        let is_repair = options.on_fault == OnFault::DoubtRepair;
        if options.on_fault == OnFault::Ignore || is_repair && of_hosts.is_empty() {
            return Ok(());
        }
        // These joins may have failures of their own to confirm.
        let is_outermost = self.known_failures.is_empty();
        self.known_failures.add(of_hosts);
        let answers = std::mem::take(&mut self.scratch.buffers.sink);
        let outcome = (terms.into_iter())
            .try_for_each(|term| self.join(&join.failing_at(term), delta, options).map(drop));
        self.scratch.buffers.sink = answers;
        if is_outermost {
            self.known_failures = HostFailures::default();
        }
        match outcome {
            Err(Interrupt::Failed(error)) if is_repair && error.kind() == ErrorKind::Evaluation => {
                Err(Interrupt::OverBudget { unindexed: None })
            }
            _ => outcome,
        }
    }

    /// Runs a plan whole on this thread, for about `budget` steps at most.
    #[inline]
    pub(super) fn attempt(
        &mut self,
        plan: &Plan,
        request: &mut Request<'_>,
        budget: u64,
        is_stale: impl Fn(&Source, &Table) -> bool,
    ) -> Result<Attempt, Interrupt> {
        let Scratch { buffers, arena } = &mut *self.scratch;
        arena.reset();
        let delta_index;
        let slots = arena.alloc_slice_fill_copy(plan.slots, View::EMPTY);
        for source in plan.sources.iter().filter(|source| !source.is_delta) {
            let table = &self.tables[source.relation];
            match table.read(source.index.as_ref()) {
                Some(tuples) if tuples.is_empty() && source.is_required => {
                    return Ok(Attempt::Done);
                }
                Some(tuples) if !is_stale(source, table) => slots[source.slot] = tuples.view(),
                _ => return Ok(Attempt::NotStarted),
            }
        }
        if let Some(source) = plan.sources.iter().find(|source| source.is_delta) {
            slots[source.slot] = match &source.index {
                None => request.delta.tuples.view(),
                Some(shape) => {
                    delta_index = indexes::of_delta(&mut self.monitor, request.delta, shape)?;
                    delta_index.view()
                }
            };
        }
        let job = Job {
            plan,
            value_tables: self.value_tables,
            known_failures: &self.known_failures,
            options: request.options,
            budget,
            cut_slot: None,
        };
        let (registers, failures) = (
            arena.alloc_slice_copy(&plan.registers),
            &mut request.failures,
        );
        let cut = execute::run_here(job, registers, slots, buffers, &mut self.monitor, failures)?;
        Ok(cut.map_or(Attempt::Done, Attempt::Cut))
    }

    /// The tuples of each source of a plan whose indexes are all there.
    pub(super) fn sources(
        &mut self,
        plan: &Plan,
        delta: &Delta<'_>,
    ) -> Result<Vec<TupleSet>, Interrupt> {
        let tuples = |source: &Source| match (source.is_delta, &source.index) {
            (true, None) => Ok(delta.tuples.clone()),
            (true, Some(shape)) => Ok(indexes::of_delta(&mut self.monitor, delta, shape)?),
            (false, shape) => {
                let tuples = self.tables[source.relation].read(shape.as_ref());
                Ok(tuples.expect("the index was built").clone())
            }
        };
        plan.sources.iter().map(tuples).collect()
    }

    /// Runs a plan on its `sources`, once for each of `pieces` in place of the one at `leader`.
    /// Returns for each piece that was cut the steps that it would have taken.
    pub(super) fn run_pieces(
        &mut self,
        (plan, sources): (&Plan, &[TupleSet]),
        (leader, pieces): (usize, &[TupleSet]),
        request: &mut Request<'_>,
        budget: u64,
    ) -> Result<Vec<Option<u64>>, Interrupt> {
        let mut slots = vec![View::EMPTY; plan.slots];
        for (source, tuples) in plan.sources.iter().zip(sources) {
            slots[source.slot] = tuples.view();
        }
        let job = Job {
            plan,
            value_tables: self.value_tables,
            known_failures: &self.known_failures,
            options: request.options,
            budget,
            cut_slot: Some(plan.sources[leader].slot),
        };
        let (buffers, monitor) = (&mut self.scratch.buffers, &mut self.monitor);
        let (leader, failures) = (plan.sources[leader].slot, &mut request.failures);
        if plan.is_shareable && monitor.can_split() && pieces.len() > 1 {
            return execute::run_shared(job, &slots, (leader, pieces), buffers, monitor, failures);
        }
        let mut cuts = Vec::new();
        for piece in pieces {
            let (mut registers, mut slots) = (plan.registers.clone(), slots.clone());
            slots[leader] = piece.view();
            cuts.push(execute::run_here(
                job,
                &mut registers,
                &mut slots,
                buffers,
                monitor,
                failures,
            )?);
        }
        Ok(cuts)
    }

    /// Plans again if need be, and builds what the plan reads. `None` if the join has no answers.
    #[inline(never)]
    fn prepare(
        &mut self,
        record: &PlanRecord,
        plan: Option<Arc<Plan>>,
        request: &mut Request<'_>,
        is_stale: impl Fn(&Source, &Table) -> bool,
    ) -> Result<Option<Arc<Plan>>, Interrupt> {
        let (query, delta) = (request.query, request.delta);
        let is_empty = |atom: &Atom| !atom.is_delta && self.tables[atom.relation].full.is_empty();
        let mut terms = query.body.iter().map(|&id| query.term(id));
        if terms.any(|term| matches!(term, Term::Present(atom) if is_empty(atom))) {
            return Ok(None);
        }
        let is_current =
            |source: &Source| source.is_delta || !is_stale(source, &self.tables[source.relation]);
        let plan = match plan {
            Some(plan) if plan.sources.iter().all(is_current) => plan,
            _ => {
                let is_fresh_recursion = query.delta().is_some_and(|id| {
                    let relation = query.term(id).atom().map(|atom| atom.relation);
                    relation
                        .and_then(|id| self.tables.get(id))
                        .is_some_and(Table::is_growing)
                });
                let batches = 1 + delta.waiting / delta.tuples.len().max(1);
                let runs = record
                    .expected_runs(batches.max(u64::from(is_fresh_recursion) * MIN_RECURSIVE_RUNS));
                let plan = plan::plan(query, runs as f64, None, &|atom| self.input(atom, delta));
                // More runs cannot repay an index of the delta, so only this batch's sample speaks for
                // one. If batches are erratic, such a plan must win a review instead.
                let is_safer = |old: &Arc<Plan>| {
                    delta.is_erratic
                        && old.sources.iter().all(is_current)
                        && delta_index_steps(old, request) < delta_index_steps(&plan, request)
                };
                let plan = (record.plan().filter(is_safer)).unwrap_or_else(|| Arc::new(plan));
                record.set_plan(plan.clone());
                let winner = self.review_before_indexes(record, request, &plan, runs)?;
                winner.unwrap_or_else(|| {
                    self.report_plan(&plan, query);
                    plan
                })
            }
        };
        self.add_indexes(&plan).map(|()| Some(plan))
    }

    pub(super) fn report_plan(&mut self, plan: &Plan, query: &Query) {
        if let Some(profile) = self.monitor.profile() {
            profile.add_plan(plan.describe(query));
        }
    }
}

#[inline]
fn has_drifted(source: &Source, len: u64) -> bool {
    len > source.len * DRIFT + DRIFT_SLACK || source.len > (len + DRIFT_SLACK) * DRIFT * DRIFT
}

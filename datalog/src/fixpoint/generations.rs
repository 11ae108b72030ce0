//! Saturation in generations, for a recursion of several relations that has much to do.
//!
//! A *generation* hands over the pending facts of all relations together (Jacobi's order, where the
//! queue of `saturate.rs` has Gauss and Seidel's). So its sweeps and joins are independent tasks, and
//! each head then admits its answers independently too.

use std::collections::BTreeMap;
use std::mem;

use trielog_trie::TupleSet;

use super::Fixpoint;
use super::saturate::Saturation;
use super::tasks::Task;
use super::volley::{Bundle, Shot, Wanted};
use crate::control::Interrupt;
use crate::ir::RelationId;
use crate::plan::{Effect, PlannedQuery};
use crate::program::CompiledRule;
use crate::store::{Batch, Delta, Table, bulk};
use crate::tuning::threads::SWEEP_STEPS;

/// For each relation that may have pending facts, the answers that it has yet to admit.
type Arrivals<'a> = BTreeMap<RelationId, Answers<'a>>;
type Answers<'a> = Vec<(&'a CompiledRule, TupleSet)>;

enum Job<'b, 'a> {
    Sweep(RelationId, Batch),
    Joins(Bundle<'b, 'a, 'a>),
}

impl<'a> Fixpoint<'a> {
    /// Like [`Fixpoint::saturate`], for relations that are plain sets and are derived afresh. It goes
    /// by generations whenever the last pass over the queue has taken many steps.
    pub(super) fn saturate_widely(&mut self, saturation: &mut Saturation) -> Result<(), Interrupt> {
        while !saturation.queue.is_empty() {
            let start = self.runner.monitor.steps();
            for _ in 0..saturation.queue.len() {
                self.hand_over_next(saturation)?;
            }
            if self.is_worth_tasks(self.runner.monitor.steps() - start) {
                self.run_generations(saturation)?;
            }
        }
        Ok(())
    }

    fn run_generations(&mut self, saturation: &mut Saturation) -> Result<(), Interrupt> {
        let mut arrivals = Arrivals::from_iter(saturation.queue.drain(..).map(|id| (id, vec![])));
        loop {
            let start = self.runner.monitor.steps();
            let (batches, due) = self.admit_arrivals(arrivals, true);
            arrivals = self.run_generation(batches, due)?;
            if !self.is_worth_tasks(self.runner.monitor.steps() - start) {
                saturation
                    .queue
                    .extend(self.admit_arrivals(arrivals, false).1);
                return Ok(());
            }
        }
    }

    /// Adds answers to their relations. With `hands_over`, one that needs no sweep then gives up its
    /// pending facts as a batch. Returns those batches, and the relations whose facts still pend.
    fn admit_arrivals(
        &mut self,
        arrivals: Arrivals<'a>,
        hands_over: bool,
    ) -> (Vec<(RelationId, Batch)>, Vec<RelationId>) {
        let (program, pool) = (self.program, self.runner.monitor.pool());
        let mut jobs = Vec::from_iter(arrivals.into_iter().map(|(id, answers)| {
            let table = mem::take(&mut self.runner.tables[id]);
            let sizes = answers.iter().map(|(_, facts)| facts.len());
            (
                table.frontier.pending.len() + sizes.sum::<u64>(),
                id,
                table,
                answers,
            )
        }));
        jobs.sort_by_key(|job| std::cmp::Reverse(job.0));
        let admit = |(_, id, mut table, answers): (u64, RelationId, Table, Answers<'a>)| {
            let credits = Vec::from_iter(answers.into_iter().map(|(rule, facts)| {
                let (before, pending) = (table.full.len(), &mut table.frontier.pending);
                bulk::absorb(pool, vec![facts], &mut table.full, pending);
                (rule, table.full.len() - before)
            }));
            // Even an empty batch drops idle indexes, and only one thread brings answers that are
            // all known. So there must be no empty batch, or the number of threads would show.
            let has_batch = hands_over && !table.frontier.pending.is_empty();
            let batch = match has_batch && program[id].own_readers.is_empty() {
                true => table.take_pending(pool),
                false => Batch::default(),
            };
            (id, table, credits, batch)
        };
        let mut admitted = pool.map_if_large(jobs.iter().map(|job| job.0).sum(), jobs, admit);
        // Back to the order of ids: that of sizes depends on whether threads dropped known answers.
        admitted.sort_by_key(|job| job.0);
        let (mut batches, mut due) = (Vec::new(), Vec::new());
        for (id, table, credits, batch) in admitted {
            for (rule, derived) in credits {
                self.runner.monitor.credit(rule, derived);
            }
            due.extend((!table.frontier.pending.is_empty()).then_some(id));
            batches.extend((!batch.is_empty()).then_some((id, batch)));
            self.runner.tables[id] = table;
        }
        (batches, due)
    }

    /// Sweeps the relations that are `due`, and runs the readers of their facts and of `batches`.
    fn run_generation(
        &mut self,
        mut batches: Vec<(RelationId, Batch)>,
        mut due: Vec<RelationId>,
    ) -> Result<Arrivals<'a>, Interrupt> {
        let (mut deltas, mut waiting, mut fired) = (Vec::new(), Vec::new(), Vec::new());
        self.aim(&mut batches, &mut deltas, &mut waiting);
        let mut swept = Vec::new();
        while !due.is_empty() {
            // A relation changes in place as it is swept, so its readers cannot run meanwhile.
            let sweeping = self.take_independent(&mut due);
            let is_free =
                |shot: &mut Shot<'_, '_>| !sweeping.iter().any(|&id| reads(shot.join, id));
            let mut shots = Vec::from_iter(waiting.extract_if(.., is_free));
            swept.extend(self.sweep_beside(&sweeping, &mut shots, &deltas)?);
            fired.append(&mut shots);
        }
        self.aim(&mut swept, &mut deltas, &mut waiting);
        self.fire_volley(&mut waiting, &deltas, Wanted::New, 0)?;
        let mut arrivals = Arrivals::new();
        for shot in fired.into_iter().chain(waiting) {
            if !shot.answers.is_empty() {
                let answers = arrivals.entry(shot.rule.head.id()).or_default();
                answers.push((shot.rule, shot.answers));
            }
        }
        Ok(arrivals)
    }

    /// Adds a delta for each of `batches`, and a shot for each of its readers.
    fn aim<'b>(
        &self,
        batches: &'b mut [(RelationId, Batch)],
        deltas: &mut Vec<Delta<'b>>,
        shots: &mut Vec<Shot<'a, 'a>>,
    ) {
        for (id, batch) in batches {
            for (rule, term) in &self.program[*id].mutual_readers {
                shots.push(Shot::new(rule, &rule.variant(*term).answers, deltas.len()));
            }
            deltas.push(batch.delta());
        }
    }

    /// Takes out of `due` some relations whose sweeps do not read each other.
    fn take_independent(&self, due: &mut Vec<RelationId>) -> Vec<RelationId> {
        let sweep_reads = |own, other| self.own_joins(own).any(|join| reads(join, other));
        let mut taken = Vec::new();
        due.retain(|&id| {
            let clashes = (taken.iter()).any(|&it| sweep_reads(id, it) || sweep_reads(it, id));
            taken.extend((!clashes).then_some(id));
            clashes
        });
        taken
    }

    fn own_joins(&self, relation: RelationId) -> impl Iterator<Item = &'a PlannedQuery> + use<'a> {
        let readers = self.program[relation].own_readers.iter();
        readers.map(|(rule, term)| &rule.variant(*term).answers)
    }

    /// Sweeps `relations` while `shots` run, and returns the new facts of each.
    fn sweep_beside(
        &mut self,
        relations: &[RelationId],
        shots: &mut [Shot<'a, 'a>],
        deltas: &[Delta<'_>],
    ) -> Result<Vec<(RelationId, Batch)>, Interrupt> {
        let mut tasks = Vec::from_iter(relations.iter().map(|&id| Task {
            job: Job::Sweep(id, Batch::default()),
            writes: vec![id],
            effect: (self.own_joins(id).map(PlannedQuery::effect).max()).unwrap_or_default(),
            cost: (self.runner.tables[id].frontier.pending.len()).saturating_mul(SWEEP_STEPS),
        }));
        let effect = tasks
            .iter()
            .map(|task| task.effect)
            .fold(Effect::None, Ord::max);
        let bundles = self.bundle(shots.iter_mut(), deltas, (Wanted::New, 0), effect);
        tasks.extend(bundles.into_iter().map(|task| task.map(Job::Joins)));
        self.run_tasks(&mut tasks, |fixpoint, job| match job {
            Job::Sweep(id, batch) => fixpoint
                .close(&mut Saturation::default(), *id)
                .map(|new| *batch = new),
            Job::Joins(bundle) => fixpoint.fire_bundle(bundle),
        })?;
        let batches = tasks.into_iter().filter_map(|task| match task.job {
            Job::Sweep(id, batch) => Some((id, batch)),
            Job::Joins(_) => None,
        });
        Ok(batches.collect())
    }
}

/// Whether a join reads the table of `relation`, and not just a delta of it.
fn reads(join: &PlannedQuery, relation: RelationId) -> bool {
    let mut atoms = join.query.terms.iter().filter_map(|term| term.atom());
    atoms.any(|atom| atom.relation == relation && !atom.is_delta)
}

//! Parts of a fixpoint that do not depend on each other, and so may run at once.
//!
//! Each task owns the tables that it writes, and reads an O(1) copy of the others. It sees nothing of
//! what its siblings do, not even their indexes, so one thread gives the same result as many. If any
//! task makes new codes, then all that make codes or look them up form a *chain*, which runs in order.

use std::cmp::Reverse;
use std::mem;

use super::Fixpoint;
use crate::control::Interrupt;
use crate::ir::RelationId;
use crate::plan::Effect;
use crate::store::{Table, Tables};
use crate::tuning::threads::{MIN_TASKS, SMALL_JOBS};

pub(super) struct Task<T> {
    pub job: T,
    /// No sibling reads or writes these relations.
    pub writes: Vec<RelationId>,
    pub effect: Effect,
    /// About how many steps it takes.
    pub cost: u64,
}

impl<T> Task<T> {
    pub fn map<U>(self, wrap: impl FnOnce(T) -> U) -> Task<U> {
        Task {
            job: wrap(self.job),
            writes: self.writes,
            effect: self.effect,
            cost: self.cost,
        }
    }
}

/// A task, the tables that it writes, and its copies of those that it has indexed.
struct Running<'t, T> {
    task: &'t mut Task<T>,
    written: Vec<Table>,
    indexed: Vec<(RelationId, Table)>,
}

impl Fixpoint<'_> {
    /// The fewest steps that are worth a task.
    pub(super) fn task_steps(&self) -> u64 {
        self.runner.monitor.pool().grain().div_ceil(SMALL_JOBS)
    }

    /// Whether work of about so many steps is worth dividing into tasks. A repair has no tasks, since
    /// it must stop at a certain step.
    #[inline]
    pub(super) fn is_worth_tasks(&self, steps: u64) -> bool {
        steps / MIN_TASKS >= self.task_steps() && !self.runner.monitor.has_budget()
    }

    /// Runs `work` as all that this fixpoint does, and stops its clock whether or not that fails.
    fn run_part(
        mut self,
        is_task: bool,
        work: impl FnOnce(&mut Self) -> Result<(), Interrupt>,
    ) -> Result<(), Interrupt> {
        self.runner.is_task = is_task;
        work(&mut self).inspect_err(|_| self.stop_clock())?;
        self.finish();
        Ok(())
    }

    /// Runs `work` on a thread of the crew, so that its tasks need not each wake one.
    pub(super) fn in_crew(
        &mut self,
        work: impl FnOnce(&mut Fixpoint<'_>) -> Result<(), Interrupt> + Send,
    ) -> Result<(), Interrupt> {
        if !self.runner.monitor.can_join_crew() {
            return work(self);
        }
        let (program, values) = (self.program, self.runner.value_tables);
        let (tables, is_task) = (&mut *self.runner.tables, self.runner.is_task);
        self.runner.monitor.with_crew(|mut monitor| {
            Fixpoint::new(program, values, tables, monitor.reborrow()).run_part(is_task, work)
        })
    }

    /// Runs `work` on the job of each task. A failure loses the tables that the tasks write, so the
    /// caller must discard the version.
    pub(super) fn run_tasks<T: Send>(
        &mut self,
        tasks: &mut [Task<T>],
        work: impl for<'t> Fn(&mut Fixpoint<'t>, &'t mut T) -> Result<(), Interrupt> + Sync,
    ) -> Result<(), Interrupt> {
        let makes_codes = tasks.iter().any(|task| task.effect == Effect::Makes);
        let is_chained = |task: &Task<T>| makes_codes && task.effect != Effect::None;
        let chained = tasks.iter().filter(|task| is_chained(task)).count();
        let (program, tables) = (self.program, &mut *self.runner.tables);
        let mut running = Vec::from_iter(tasks.iter_mut().map(|task| Running {
            written: (task.writes.iter().map(|&id| mem::take(&mut tables[id]))).collect(),
            indexed: Vec::new(),
            task,
        }));
        // The chain starts first and keeps its order. The longest tasks follow, so that the threads
        // end together.
        running.sort_by_key(|it| (!is_chained(it.task)).then_some(Reverse(it.task.cost)));
        let (values, shared) = (self.runner.value_tables, &*tables);
        self.runner
            .monitor
            .run_tasks(&mut running, chained, |mut monitor, running| {
                let (Task { job, writes, .. }, mut own) =
                    (&mut *running.task, Tables::clone(shared));
                for (&id, table) in writes.iter().zip(running.written.drain(..)) {
                    own.insert(id, table);
                }
                Fixpoint::new(program, values, &mut own, monitor.reborrow())
                    .run_part(true, |fixpoint| work(fixpoint, job))?;
                (running.written).extend(writes.iter().map(|&id| mem::take(&mut own[id])));
                let indexed =
                    Vec::from_iter(own.unshared(shared).filter(|id| !writes.contains(id)));
                (running.indexed)
                    .extend(indexed.into_iter().map(|id| (id, mem::take(&mut own[id]))));
                Ok(())
            })?;
        for Running {
            task,
            written,
            indexed,
        } in running
        {
            for (&id, table) in task.writes.iter().zip(written) {
                self.runner.tables[id] = table;
            }
            for (id, copy) in indexed {
                self.runner.adopt_indexes(id, copy);
            }
        }
        Ok(())
    }
}

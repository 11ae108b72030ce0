//! Deriving the strata of a program, and repairing them after a change.
//!
//! Evaluation is semi-naïve: a recursive rule is joined once for each of its recursive atoms, with
//! that atom reading only new facts, the *delta*. Each stratum runs by one [`Strategy`], and each
//! relation takes answers by one [admission](admit). `docs/internals/fixpoint.md` has an example.

mod admit;
mod best_first;
mod exchange;
mod generations;
mod repair;
mod rounds;
mod saturate;
mod schedule;
mod strategy;
mod sweep;
mod tasks;
mod twins;
mod volley;

use std::collections::BTreeSet;

pub use self::exchange::{Mail, Post};
use self::strategy::Strategy;
use crate::control::{Interrupt, Monitor};
use crate::join::JoinRunner;
use crate::keys::ValueTables;
use crate::program::{Compiled, StratumId};
use crate::store::{Growth, Tables};

/// Runs the rules of a program on the tables of one version.
pub(crate) struct Fixpoint<'a> {
    program: &'a Compiled,
    runner: JoinRunner<'a>,
}

impl<'a> Fixpoint<'a> {
    pub fn new(
        program: &'a Compiled,
        values: &'a ValueTables,
        tables: &'a mut Tables,
        monitor: Monitor<'a>,
    ) -> Self {
        let runner = JoinRunner::new(values, tables, monitor);
        Self { program, runner }
    }

    /// Stops the clock of an evaluation that has failed, so that its profile counts the last rule.
    pub fn stop_clock(&mut self) {
        self.runner.monitor.finish(0);
    }

    /// Ends an evaluation that has not failed.
    pub fn finish(self) {
        self.runner.finish();
    }

    /// Derives the relations of a stratum from their given facts. Lower strata must be complete.
    fn derive(&mut self, id: StratumId) -> Result<(), Interrupt> {
        let has_threads = self.runner.monitor.can_split() && self.program[id].is_recursive;
        match has_threads && (self.is_long() || self.task_for(id).is_some()) {
            true => self.in_crew(|fixpoint| fixpoint.derive_here(id)),
            false => self.derive_here(id),
        }
    }

    fn derive_here(&mut self, id: StratumId) -> Result<(), Interrupt> {
        let (stratum, start) = (&self.program[id], self.runner.monitor.steps());
        let strategy = Strategy::of(self.program, stratum);
        match strategy {
            Strategy::Given => self.runner.tables[stratum.relations[0]].restart(),
            Strategy::Sweeps | Strategy::Merging => self.run_sweeps(stratum)?,
            Strategy::Transitive(rule, join) => self.close_transitively(rule, join)?,
            Strategy::Rounds => self.run_rounds(stratum)?,
        }
        let steps = self.runner.monitor.steps() - start;
        for &relation in &stratum.relations {
            let table = &mut self.runner.tables[relation];
            (table.last_run.is_done, table.last_run.steps) = (true, steps);
            table.frontier.growth = Growth::Stable;
        }
        let has_rules = !self.program[stratum.relations[0]].is_only_given();
        self.runner.monitor.report().fresh_strata += u64::from(has_rules);
        Ok(())
    }
}

/// Those of `strata`, and of the strata below them, that were never derived.
pub(crate) fn underived(
    program: &Compiled,
    tables: &Tables,
    strata: impl IntoIterator<Item = StratumId>,
) -> BTreeSet<StratumId> {
    let (mut needed, mut frontier) = (BTreeSet::new(), Vec::from_iter(strata));
    while let Some(id) = frontier.pop() {
        let stratum = &program[id];
        if !tables[stratum.relations[0]].last_run.is_done && needed.insert(id) {
            frontier.extend(&stratum.reads);
        }
    }
    needed
}

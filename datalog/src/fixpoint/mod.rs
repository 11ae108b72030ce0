//! Deriving the strata of a program, and repairing them after a change.
//!
//! Evaluation is semi-naïve: a recursive rule is joined once for each of its recursive atoms, with
//! that atom reading only new facts, the *delta*. Each stratum runs by one [`Strategy`], and each
//! relation takes answers by one [admission](admit). `docs/internals/fixpoint.md` has an example.

mod admit;
mod best_first;
mod repair;
mod rounds;
mod saturate;
mod strategy;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};

use self::strategy::Strategy;
use crate::control::{Interrupt, Monitor};
use crate::error::Error;
use crate::ir::RelationId;
use crate::join::JoinRunner;
use crate::keys::ValueTables;
use crate::program::{Compiled, StratumId};
use crate::store::{Growth, Table, Tables};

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

    /// Derives `relations` and what they read, where that was never done. If the evaluation is
    /// final, each other relation is freed after its last reader.
    pub fn require(&mut self, relations: &[RelationId]) -> Result<(), Error> {
        let strata = relations.iter().map(|&id| self.program[id].stratum);
        let strata = underived(self.program, self.runner.tables, strata);
        let mut expiring = match self.runner.monitor.is_final() {
            true => self.by_last_reader(&strata),
            false => BTreeMap::new(),
        };
        let wanted = BTreeSet::from_iter(relations.iter().filter(|_| !expiring.is_empty()));
        for stratum in strata {
            self.derive(stratum)?;
            for id in expiring.remove(&stratum).unwrap_or_default() {
                match wanted.contains(&id) {
                    true => self.runner.tables[id].drop_indexes(),
                    false => self.runner.tables[id] = Table::default(),
                }
            }
        }
        Ok(())
    }

    /// The relations of `strata`, each under the last of those that derives or reads it.
    fn by_last_reader(&self, strata: &BTreeSet<StratumId>) -> BTreeMap<StratumId, Vec<RelationId>> {
        let mut expiring = BTreeMap::<_, Vec<_>>::new();
        for &own in strata {
            for &id in &self.program[own].relations {
                let readers = self.program[id].higher_readers.iter();
                let readers = readers.map(|(rule, _)| self.program[rule.head.id()].stratum);
                let last = readers.filter(|reader| strata.contains(reader)).max();
                expiring.entry(last.unwrap_or(own)).or_default().push(id);
            }
        }
        expiring
    }

    /// Derives the relations of a stratum from their given facts. Lower strata must be complete.
    fn derive(&mut self, id: StratumId) -> Result<(), Interrupt> {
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

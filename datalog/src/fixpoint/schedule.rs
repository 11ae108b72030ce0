//! The order in which strata are derived, and relations freed.
//!
//! Strata go in the order of their ids, except that large ones which are near the front and do not
//! read each other go together, as a *wave* of tasks.

use std::collections::{BTreeMap, BTreeSet};

use super::admit::Admission;
use super::tasks::Task;
use super::{Fixpoint, underived};
use crate::control::Interrupt;
use crate::error::Error;
use crate::ir::RelationId;
use crate::plan::Effect;
use crate::program::{Compiled, StratumId};
use crate::store::{Table, Tables};
use crate::tuning::threads::LOOKAHEAD;

struct Schedule {
    remaining: BTreeSet<StratumId>,
    /// If the evaluation is final.
    expiry: Option<Expiry>,
}

/// Frees each relation once the strata that derive and read it are done.
#[derive(Default)]
struct Expiry {
    uses: BTreeMap<StratumId, Vec<RelationId>>,
    users_left: BTreeMap<RelationId, usize>,
    /// These lose only their indexes.
    results: BTreeSet<RelationId>,
}

impl Expiry {
    fn new(program: &Compiled, strata: &BTreeSet<StratumId>, results: &[RelationId]) -> Self {
        let mut expiry = Self::default();
        expiry.results.extend(results);
        for &own in strata {
            for &id in &program[own].relations {
                let readers = program[id].higher_readers.iter();
                let readers = readers.map(|(rule, _)| program[rule.head.id()].stratum);
                let users =
                    BTreeSet::from_iter(readers.filter(|it| strata.contains(it)).chain([own]));
                expiry.users_left.insert(id, users.len());
                (users.into_iter()).for_each(|user| expiry.uses.entry(user).or_default().push(id));
            }
        }
        expiry
    }

    /// Returns the tables that are no longer needed.
    fn end(&mut self, stratum: StratumId, tables: &mut Tables) -> Vec<Table> {
        let mut expired = Vec::new();
        for id in self.uses.remove(&stratum).unwrap_or_default() {
            let left = self.users_left.get_mut(&id).expect("it has users");
            *left -= 1;
            match (*left, self.results.contains(&id)) {
                (0, true) => tables[id].drop_indexes(),
                (0, false) => expired.push(std::mem::take(&mut tables[id])),
                _ => {}
            }
        }
        expired
    }
}

impl Fixpoint<'_> {
    /// Derives `relations` and what they read, where that was never done. If the evaluation is
    /// final, each other relation is freed after its last reader.
    pub fn require(&mut self, relations: &[RelationId]) -> Result<(), Error> {
        let (program, is_final) = (self.program, self.runner.monitor.is_final());
        let strata = relations.iter().map(|&id| program[id].stratum);
        let remaining = underived(program, self.runner.tables, strata);
        let expiry = is_final.then(|| Expiry::new(program, &remaining, relations));
        let schedule = &mut Schedule { remaining, expiry };
        while !schedule.remaining.is_empty() {
            if self.is_long() {
                self.in_crew(|fixpoint| fixpoint.derive_all(schedule))?;
            } else {
                self.derive_next(schedule)?;
            }
        }
        Ok(())
    }

    /// Whether the evaluation is worth starting threads for: it has proved long, or it is all that
    /// the process has to do.
    pub(super) fn is_long(&self) -> bool {
        let monitor = &self.runner.monitor;
        let steps = if monitor.is_final() {
            u64::MAX
        } else {
            monitor.steps()
        };
        monitor.pool().is_worth_splitting(steps)
    }

    fn derive_all(&mut self, schedule: &mut Schedule) -> Result<(), Interrupt> {
        while !schedule.remaining.is_empty() {
            self.derive_next(schedule)?;
        }
        Ok(())
    }

    /// Derives the first stratum that remains, and if it is large, the others that can run now.
    fn derive_next(&mut self, schedule: &mut Schedule) -> Result<(), Interrupt> {
        let (mut wave, mut next) = (Vec::new(), schedule.remaining.first().copied());
        let mut passed = 0;
        while let Some(id) = next.filter(|_| passed < LOOKAHEAD) {
            next = schedule.remaining.range(id..).nth(1).copied();
            let stratum = &self.program[id];
            if (stratum.reads.iter()).any(|lower| schedule.remaining.contains(lower)) {
                passed += 1;
            } else if let Some(task) = self.task_for(id) {
                wave.push(task);
                passed += 1;
            } else {
                self.derive(id)?;
                self.end(id, schedule);
                if wave.is_empty() {
                    return Ok(());
                }
            }
        }
        match &wave[..] {
            [only] => self.derive(only.job)?,
            _ => self.run_tasks(&mut wave, |fixpoint, id| fixpoint.derive(*id))?,
        }
        wave.iter().for_each(|task| self.end(task.job, schedule));
        Ok(())
    }

    /// The task that derives a stratum, if what it reads is large enough for one.
    pub(super) fn task_for(&self, id: StratumId) -> Option<Task<StratumId>> {
        let (program, relations) = (self.program, &self.program[id].relations);
        let rules = || relations.iter().flat_map(|&id| &program[id].rules);
        let steps = rules().map(|rule| self.expected_steps(&rule.whole, 0));
        let cost = steps.fold(0, u64::saturating_add);
        self.is_worth_tasks(cost).then(|| {
            let admissions = (relations.iter()).map(|&id| Admission::of(&program[id].relation));
            let effects =
                (rules().map(|rule| rule.whole.effect())).chain(admissions.map(Admission::effect));
            Task {
                job: id,
                writes: relations.clone(),
                effect: effects.fold(Effect::None, Ord::max),
                cost,
            }
        })
    }

    fn end(&mut self, stratum: StratumId, schedule: &mut Schedule) {
        schedule.remaining.remove(&stratum);
        let Some(expiry) = &mut schedule.expiry else {
            return;
        };
        let (expired, pool) = (
            expiry.end(stratum, self.runner.tables),
            self.runner.monitor.pool(),
        );
        if pool.is_worth_splitting(expired.iter().map(|table| table.full.len()).sum()) {
            pool.start(|| drop(expired));
        }
    }
}

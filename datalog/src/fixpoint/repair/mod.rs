//! Bringing derived facts up to date after a change, by delete and rederive (DRed).
//!
//! A fact that has lost one derivation may have another, and facts in a cycle may support only each
//! other. DRed (Gupta, Mumick and Subrahmanian) therefore deletes too much, and derives again what
//! still holds. The old tables are at hand, so the change that a stratum sees is a diff of the
//! relations that it reads.
//!
//! 1. On the old tables, find the facts that have lost a derivation.
//! 2. Spare those that are still given, or that a rule derives from lower strata alone.
//! 3. On the old tables, *overdelete* the rest and all that was derived from them.
//! 4. Put back those that the survivors derive in one step, add what the change newly derives, and
//!    run the rules on from there.
//!
//! A repair that has taken a third of the steps of a fresh run gives way to one. If an index was
//! what it could not afford, the other two thirds are credited to that index, so it is built once
//! it would have paid for itself. `docs/internals/repair.md` has a worked example.

mod merged;
mod rederive;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use trielog_trie::TupleSet;

pub(super) use self::merged::Merging;
use self::merged::with_keys;
use super::saturate::Saturation;
use super::strategy::Strategy;
use super::{Fixpoint, underived};
use crate::control::Interrupt;
use crate::error::Error;
use crate::ir::RelationId;
use crate::join::{JoinOptions, OnFault};
use crate::plan::{PlannedQuery, Term, TermId};
use crate::program::{CompiledRule, Merges, StratumId};
use crate::store::{Change, Delta, Tables};
use crate::tuning::repair::{BUDGET_SHARE, MAX_EAGER_REMOVALS, MIN_BUDGET};

/// Why a stratum is out of date.
#[derive(Default)]
struct Work<'a> {
    has_new_rules: bool,
    /// Its relations whose given facts have changed.
    given: Vec<RelationId>,
    /// Its atoms that read a changed relation.
    atoms: Vec<ChangedAtom<'a>>,
}

/// An atom of a rule, and the change to what it reads.
type ChangedAtom<'a> = (&'a CompiledRule, TermId, Change);
/// A join that finds new facts, and its delta.
type Gain<'a> = (&'a CompiledRule, &'a PlannedQuery, TupleSet);
type Facts = BTreeMap<RelationId, TupleSet>;

impl<'a> Fixpoint<'a> {
    /// Updates every stratum that has been evaluated, given the relations with new given facts and
    /// those with new rules. Returns the relations whose facts changed.
    pub fn update(
        &mut self,
        given: impl Iterator<Item = RelationId>,
        rules: impl Iterator<Item = RelationId>,
    ) -> Result<Vec<RelationId>, Error> {
        let program = self.program;
        let mut agenda = BTreeMap::<StratumId, Work<'a>>::new();
        given.for_each(|id| {
            agenda
                .entry(program[id].stratum)
                .or_default()
                .given
                .push(id)
        });
        rules.for_each(|id| agenda.entry(program[id].stratum).or_default().has_new_rules = true);
        let (mut old, mut changed) = (self.runner.tables.clone(), Vec::new());
        while let Some((stratum, mut work)) = agenda.pop_first() {
            for relation in self.update_stratum(stratum, &work, &mut old)? {
                let (node, before) = (&program[relation], &old[relation].full);
                let full = &mut self.runner.tables[relation].full;
                if node.can_share() {
                    *full = full.share_with(before);
                }
                let change = Change::between(before, full);
                if change.is_empty() {
                    continue;
                }
                changed.push(relation);
                let readers = node.own_readers.iter().chain(&node.mutual_readers);
                let atoms = readers.map(|(rule, term)| (&**rule, *term, change.clone()));
                work.atoms.extend(atoms);
                for (rule, term) in node.higher_readers.iter() {
                    if old[rule.head.id()].last_run.is_done {
                        let work = agenda.entry(program[rule.head.id()].stratum).or_default();
                        work.atoms.push((rule, *term, change.clone()));
                    }
                }
            }
            if !work.atoms.is_empty()
                && let Some(merges) = self.can_repair(stratum, &work)
            {
                self.repair_preimages(&work.atoms, merges, &mut old)?;
            }
        }
        Ok(changed)
    }

    /// If a stratum can be repaired: its merged columns, should it have any.
    fn can_repair(&self, id: StratumId, work: &Work<'a>) -> Option<Option<&'a Arc<Merges>>> {
        let stratum = &self.program[id];
        match stratum.has_merge || stratum.has_rounds {
            _ if work.has_new_rules => None,
            true => self.program.merges(stratum).map(Some),
            false => Some(None),
        }
    }

    /// Returns the relations that may have changed.
    fn update_stratum(
        &mut self,
        id: StratumId,
        work: &Work<'a>,
        old: &mut Tables,
    ) -> Result<Vec<RelationId>, Interrupt> {
        let stratum = &self.program[id];
        let first = stratum.relations[0];
        if let Strategy::Given = Strategy::of(self.program, stratum) {
            self.runner.tables[first].take_given();
            return Ok(vec![first]);
        }
        if let Some(merges) = self.can_repair(id, work) {
            let share = old[first].last_run.steps / BUDGET_SHARE;
            self.runner.monitor.set_budget(share + MIN_BUDGET);
            let outcome = self.repair(stratum.is_recursive, merges, work, old);
            self.runner.monitor.end_budget();
            let Err(Interrupt::OverBudget { unindexed }) = outcome else {
                self.runner.monitor.report().repaired_strata += 1;
                return outcome.map(Vec::from_iter);
            };
            self.runner.take_answers();
            if let Some(relation) = unindexed {
                // With its own budget, the next repair may spend as much as this fresh run.
                old[relation].add_index_credit(share * (BUDGET_SHARE - 1) + MIN_BUDGET);
            }
        }
        for lower in underived(
            self.program,
            self.runner.tables,
            stratum.reads.iter().copied(),
        ) {
            self.derive(lower)?;
        }
        self.derive(id)?;
        // The preimages outlast a repair that has given way, and are brought up to date as after one.
        for &relation in stratum.relations.iter().filter(|_| !work.has_new_rules) {
            self.runner.tables[relation].preimages = old[relation].preimages.clone();
        }
        Ok(stratum.relations.clone())
    }

    /// Returns the relations that it has touched.
    fn repair(
        &mut self,
        is_recursive: bool,
        merges: Option<&Arc<Merges>>,
        work: &Work<'a>,
        old: &mut Tables,
    ) -> Result<BTreeSet<RelationId>, Interrupt> {
        let (mut overdeleted, gains) = self.losses_and_gains(work, old)?;
        let is_lost = overdeleted.values().any(|facts| !facts.is_empty());
        let merging = self.merging(merges, is_lost, old)?;
        for (&relation, facts) in overdeleted.iter_mut().filter(|_| is_lost) {
            *facts = merging.victims(relation, &old[relation].full, std::mem::take(facts));
            facts.remove_all(&self.runner.tables[relation].given);
            for rule in &self.program[relation].base_rules {
                let keys = merging.keys(relation, facts);
                facts.remove_all(&self.rederive(rule, &keys, &merging, old)?);
            }
        }
        overdeleted.retain(|_, facts| !facts.is_empty());
        if is_recursive && !overdeleted.is_empty() {
            // Putting facts back costs about as much as overdeleting them, so half is kept for that.
            let kept = self.runner.monitor.budget_left().saturating_sub(MIN_BUDGET) / 2;
            self.runner.monitor.lower_budget(kept);
            overdeleted =
                self.with_tables(old, |fixpoint| fixpoint.spread(overdeleted, &merging))?;
            self.runner.monitor.raise_budget(kept);
        }
        for (&relation, facts) in &overdeleted {
            let table = &mut self.runner.tables[relation];
            // Most overdeleted facts come back, and the indexes need not see them go.
            if is_recursive && facts.len() > MAX_EAGER_REMOVALS {
                table.shelve_indexes();
            }
            table.remove_all(facts);
        }

        let mut saturation = Saturation {
            touched: Some(overdeleted.keys().copied().collect()),
            overdeleted: None,
            queue: VecDeque::new(),
            merging: merging.clone(),
        };
        for &relation in &work.given {
            let table = &mut self.runner.tables[relation];
            let added = table.given.difference(&table.last_run.given);
            table.last_run.given = table.given.clone();
            self.restore(relation, &added, &mut saturation)?;
        }
        for (relation, facts) in overdeleted {
            // Without recursion, a set has already kept all that has another derivation.
            if !is_recursive && merging.of(relation).is_none() {
                continue;
            }
            let (node, keys) = (&self.program[relation], merging.keys(relation, &facts));
            let given = with_keys(&self.runner.tables[relation].given, &keys);
            self.restore(relation, &given, &mut saturation)?;
            for rule in node.base_rules.iter().chain(&node.recursive_rules) {
                let answers = self.rederive(rule, &keys, &merging, old)?;
                let restored = self.restore(relation, &answers, &mut saturation)?;
                self.runner.monitor.finish(restored);
            }
        }
        for (rule, join, delta) in gains {
            if (self.fire(&mut saturation, rule, join, &Delta::of(&delta))?).wakes_head {
                saturation.queue.push_back(rule.head.id());
            }
        }
        self.saturate(&mut saturation)?;
        Ok(saturation.touched.unwrap_or_default())
    }

    /// The facts that have lost a derivation or were retracted, and the joins that find new ones.
    fn losses_and_gains(
        &mut self,
        work: &Work<'a>,
        old: &mut Tables,
    ) -> Result<(Facts, Vec<Gain<'a>>), Interrupt> {
        let (mut losses, mut gains) = (Facts::new(), Vec::new());
        for &relation in &work.given {
            let table = &self.runner.tables[relation];
            losses.insert(relation, table.last_run.given.difference(&table.given));
        }
        for &(rule, term, ref change) in &work.atoms {
            let (lost, gain) = self.effect(rule, term, change, old)?;
            let head = losses.entry(rule.head.id()).or_default();
            head.add_all(&[], &lost);
            gains.extend((!gain.2.is_empty()).then_some(gain));
        }
        Ok((losses, gains))
    }

    /// The answers of `rule` that lose a derivation by a change to what one atom reads, and the join
    /// that finds those which gain one.
    fn effect(
        &mut self,
        rule: &'a CompiledRule,
        term: TermId,
        change: &Change,
        old: &mut Tables,
    ) -> Result<(TupleSet, Gain<'a>), Interrupt> {
        let (mut harmful, mut helpful) = (change.removed.clone(), change.added.clone());
        if let Term::Absent(_) = rule.whole.query.term(term) {
            std::mem::swap(&mut harmful, &mut helpful);
        }
        let variant = rule.variant(term);
        if let Some(groups) = &variant.groups {
            let shrunk = self.with_tables(old, |fixpoint| {
                fixpoint.tentative_answers(rule, groups, &harmful)
            })?;
            harmful = self
                .tentative_answers(rule, groups, &helpful)?
                .union(&shrunk);
            helpful = harmful.clone();
        }
        let lost = self.with_tables(old, |fixpoint| {
            fixpoint.tentative_answers(rule, &variant.answers, &harmful)
        })?;
        Ok((lost, (rule, &variant.answers, helpful)))
    }

    /// `seeds`, and all that the rules of their stratum derive from them.
    fn spread(&mut self, seeds: Facts, merging: &Merging) -> Result<Facts, Interrupt> {
        let (queue, mut overdeleted) = (seeds.keys().copied().collect(), Tables::default());
        for (relation, facts) in seeds {
            let table = overdeleted.entry(relation);
            (table.full, table.frontier.pending) = (facts.clone(), facts);
        }
        let mut saturation = Saturation {
            queue,
            overdeleted: Some(overdeleted),
            touched: None,
            merging: merging.clone(),
        };
        self.saturate(&mut saturation)?;
        let tables = saturation.overdeleted.unwrap_or_default();
        Ok((tables.iter().map(|(id, table)| (id, table.full.clone()))).collect())
    }

    /// Adds facts that are known to hold, and counts those that become pending.
    fn restore(
        &mut self,
        relation: RelationId,
        facts: &TupleSet,
        saturation: &mut Saturation,
    ) -> Result<u64, Interrupt> {
        let table = &mut self.runner.tables[relation];
        let waiting = table.frontier.pending.len();
        (saturation.merging).admit(table, &self.program[relation].relation, facts)?;
        let restored = table.frontier.pending.len() - waiting;
        (saturation.queue).extend((waiting == 0 && restored > 0).then_some(relation));
        Ok(restored)
    }

    /// Runs a join whose answers are only looked at. It raises no fault, since a new one will show in
    /// a join that derives.
    fn tentative_answers(
        &mut self,
        rule: &'a CompiledRule,
        join: &PlannedQuery,
        delta: &TupleSet,
    ) -> Result<TupleSet, Interrupt> {
        if delta.is_empty() {
            return Ok(TupleSet::new());
        }
        self.runner.monitor.start(rule);
        let options = JoinOptions {
            on_fault: OnFault::DoubtRepair,
            ..JoinOptions::default()
        };
        let answers = self.runner.answers(join, &Delta::of(delta), options);
        self.runner.monitor.finish(0);
        answers
    }

    /// Does `work` with `tables` in place of the current ones.
    fn with_tables<T>(&mut self, tables: &mut Tables, work: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(self.runner.tables, tables);
        let result = work(self);
        std::mem::swap(self.runner.tables, tables);
        result
    }
}

#[cfg(test)]
mod tests {
    use crate::{Database, Program};

    #[test]
    fn an_index_too_costly_for_one_repair_is_built_for_many() {
        let program = Program::parse(
            ".decl edge, path(from: number, to: number)
             .output path
             path(x, y) :- edge(x, y).
             path(x, z) :- path(x, y), edge(y, z).",
        )
        .unwrap();
        let edge = program.typed::<(i64, i64)>("edge").unwrap();
        let mut base = Database::new(&program);
        // With so few paths, a fresh run is cheaper than sorting the edges by target.
        let pairs = (0..5000).flat_map(|n| [(3 * n, 3 * n + 1), (3 * n + 1, 3 * n + 2)]);
        base.extend(&edge, pairs).unwrap();
        let fresh = base.evaluate().unwrap().steps();
        let retract = |n: i64| {
            let mut fork = base.clone();
            fork.remove(&edge, (3 * n, 3 * n + 1)).unwrap();
            fork.evaluate().unwrap().steps()
        };
        let steps: Vec<u64> = (0..100).map(retract).collect();
        assert!(
            steps[50..].iter().all(|steps| steps * 100 < fresh),
            "{steps:?}"
        );
    }
}

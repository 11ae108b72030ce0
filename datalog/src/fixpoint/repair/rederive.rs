//! Finding which of some facts a rule still derives.
//!
//! The facts bind the head's variables, and the body is joined from there. A head such as
//! `cat(name, release)` binds none, so the join must scan. Once such scans have cost as much as a
//! fresh run, the rule gets its *preimages*: each head beside the values that it is computed from.
//! They are a view of the body, which later repairs keep up.

use std::sync::Arc;

use trielog_trie::{TupleBuilder, TupleSet};

use super::ChangedAtom;
use super::merged::{Merging, with_keys};
use crate::control::Interrupt;
use crate::error::Error;
use crate::fixpoint::Fixpoint;
use crate::join::{JoinOptions, OnFault};
use crate::program::{CompiledRule, Inverse, Merges};
use crate::store::{Delta, Tables};
use crate::tuning::repair::{BUDGET_SHARE, MIN_BUDGET, PREIMAGE_SHARE, STEPS_PER_REDERIVATION};

impl<'a> Fixpoint<'a> {
    /// The answers of `rule` for `keys`, which are facts without their merged columns. It may miss
    /// those that rest on a new fact, which the joins of the gains find.
    pub(super) fn rederive(
        &mut self,
        rule: &'a CompiledRule,
        keys: &TupleSet,
        merging: &Merging,
        old: &mut Tables,
    ) -> Result<TupleSet, Interrupt> {
        let is_merged = merging.of(rule.head.id()).is_some();
        let join = match is_merged {
            true => rule.for_keys(),
            false => rule.for_heads(),
        };
        let Some(inverse) = rule.inverse(is_merged).filter(|_| !keys.is_empty()) else {
            return self.tentative_answers(rule, join, keys);
        };
        match self.preimages(inverse, old)? {
            Some(preimages) if is_merged => {
                self.tentative_answers(rule, &inverse.answers, &with_keys(&preimages, keys))
            }
            Some(preimages) => self.try_preimages(inverse, &preimages, keys.clone()),
            None => {
                let start = self.runner.monitor.steps();
                let answers = self.tentative_answers(rule, join, keys);
                let steps = self.runner.monitor.steps() - start;
                let waste = steps.saturating_sub(keys.len() * STEPS_PER_REDERIVATION);
                // A scan that exhausts the budget also costs the fresh run that follows.
                let is_cut = matches!(answers, Err(Interrupt::OverBudget { unindexed: None }));
                inverse.add_waste(waste * if is_cut { BUDGET_SHARE + 1 } else { 1 });
                answers
            }
        }
    }

    /// The preimages on the `old` tables, if they are there or now worth making.
    fn preimages(
        &mut self,
        inverse: &'a Inverse,
        old: &mut Tables,
    ) -> Result<Option<TupleSet>, Interrupt> {
        let (view, head) = (&inverse.view, inverse.view.head.id());
        let known = old[head].preimages.get(inverse.id);
        if known.is_some() || !inverse.take_waste(old[head].last_run.steps + MIN_BUDGET) {
            return Ok(known);
        }
        let left = self.runner.monitor.budget_left();
        self.runner.monitor.end_budget();
        self.runner.monitor.start(view);
        let options = JoinOptions {
            on_fault: OnFault::DoubtRepair,
            ..JoinOptions::default()
        };
        let preimages = self.with_tables(old, |fixpoint| {
            (fixpoint.runner).answers(&view.whole, &Delta::none(), options)
        })?;
        self.runner.monitor.finish(0);
        self.runner.monitor.set_budget(left);
        old[head].preimages.set(inverse.id, preimages.clone());
        Ok(Some(preimages))
    }

    /// Those of `facts` of which a preimage still holds. One is enough, and a fact may have very
    /// many, so they are tried in batches that double.
    fn try_preimages(
        &mut self,
        inverse: &'a Inverse,
        preimages: &TupleSet,
        mut facts: TupleSet,
    ) -> Result<TupleSet, Interrupt> {
        let (mut found, mut positions, mut row) = (TupleSet::new(), 0..2, Vec::new());
        while !facts.is_empty() {
            let (mut batch, mut unfinished) = (TupleBuilder::new(), TupleBuilder::new());
            facts.for_each(|fact| {
                let own = preimages.view().under(fact);
                for position in positions.start..positions.end.min(own.len()) {
                    fact.clone_into(&mut row);
                    own.nth(position, &mut row);
                    batch.push(&row);
                }
                if own.len() > positions.end {
                    unfinished.push(fact);
                }
            });
            let answers =
                self.tentative_answers(&inverse.view, &inverse.answers, &batch.finish())?;
            facts = unfinished.finish().difference(&answers);
            found.add_all(&[], &answers);
            positions = positions.end..positions.end * 2;
        }
        Ok(found)
    }

    /// Brings the preimages of a stratum up to date, by DRed on each view. `atoms` are all
    /// those of its rules that read a changed relation.
    pub(super) fn repair_preimages(
        &mut self,
        atoms: &[ChangedAtom<'a>],
        merges: Option<&Arc<Merges>>,
        old: &mut Tables,
    ) -> Result<(), Error> {
        for &(rule, term, ref change) in atoms {
            let head = rule.head.id();
            let is_merged = merges.is_some_and(|merges| merges.of(head).is_some());
            let Some(Inverse { id, view, .. }) = rule.inverse(is_merged) else {
                continue;
            };
            let preimages = &mut self.runner.tables[head].preimages;
            let known = preimages.part(&old[head].preimages).take(*id);
            let size = change.added.len() + change.removed.len();
            let Some(mut tuples) = known.filter(|known| size <= known.len() / PREIMAGE_SHARE)
            else {
                continue;
            };
            let mut repair = || {
                let (lost, (_, join, delta)) = self.effect(view, term, change, old)?;
                tuples.remove_all(&lost);
                for (join, delta) in [(view.for_heads(), lost), (join, delta)] {
                    tuples.add_all(&[], &self.tentative_answers(view, join, &delta)?);
                }
                Ok(())
            };
            match repair() {
                Ok(()) => self.runner.tables[head].preimages.set(*id, tuples),
                // A host's functor has failed, so the preimages stay dropped.
                Err(Interrupt::OverBudget { .. }) => _ = self.runner.take_answers(),
                Err(Interrupt::Failed(error)) => return Err(error),
            }
        }
        Ok(())
    }
}

//! Semi-naïve evaluation without rounds.
//!
//! A new fact goes into its relation at once, and waits in the relation's *pending* set. From there
//! facts are handed in batches to the rules that read them. Each combination of facts is found when
//! the last of them is handed over, so any order of batches reaches the same fixpoint.
//!
//! A relation is first closed under the rules that derive it from itself. The other rules of its
//! stratum wait until then, and get all that was pending as one batch.

use std::collections::{BTreeSet, VecDeque};

use trielog_trie::TupleSet;

use super::Fixpoint;
use super::admit::{Admission, admit};
use super::best_first::BestFirst;
use super::repair::Merging;
use super::sweep::Sweep;
use super::volley::Shot;
use crate::control::Interrupt;
use crate::ir::RelationId;
use crate::join::{JoinOptions, OnFault};
use crate::plan::{PlannedQuery, STARTING_FACTS};
use crate::program::{CompiledRule, Relation, Stratum};
use crate::store::{Batch, Delta, Growth, Table, Tables};
use crate::tuning::steps;

/// One spreading of pending facts through the rules of a stratum.
#[derive(Default)]
pub(super) struct Saturation {
    /// The relations that have pending facts.
    pub queue: VecDeque<RelationId>,
    /// If it spreads a deletion: the tables that take the rules' answers in place of the real ones.
    pub overdeleted: Option<Tables>,
    /// If it repairs: the relations that have handed over facts.
    pub touched: Option<BTreeSet<RelationId>>,
    /// If it repairs: how relations merge, which then includes some subsumptions.
    pub merging: Merging,
}

impl Saturation {
    /// The table that takes the answers of the rules for `relation`.
    #[inline]
    fn target<'t>(&'t mut self, tables: &'t mut Tables, relation: RelationId) -> &'t mut Table {
        match &mut self.overdeleted {
            Some(overdeleted) => overdeleted.entry(relation),
            None => &mut tables[relation],
        }
    }

    /// Takes the answers for a merged relation during a repair, and returns the target table.
    #[inline(never)]
    fn merge<'t>(
        &'t mut self,
        tables: &'t mut Tables,
        head: &Relation,
        answers: TupleSet,
    ) -> Result<&'t mut Table, Interrupt> {
        let id = head.id();
        if let Some(overdeleted) = &mut self.overdeleted {
            let victims = self.merging.victims(id, &tables[id].full, answers);
            overdeleted.entry(id).absorb(&victims);
        } else {
            self.merging.admit(&mut tables[id], head, &answers)?;
        }
        Ok(self.target(tables, id))
    }
}

/// What running a rule did.
pub(super) struct Firing {
    /// Whether its head had nothing pending before and now has, and so must be queued.
    pub wakes_head: bool,
    /// About how many steps it takes however small its delta is.
    pub overhead: u64,
}

impl<'a> Fixpoint<'a> {
    pub(super) fn run_sweeps(&mut self, stratum: &Stratum) -> Result<(), Interrupt> {
        let mut saturation = Saturation::default();
        self.derive_bases(&stratum.relations)?;
        for &relation in &stratum.relations {
            if self.start(relation, stratum.is_recursive)? {
                saturation.queue.push_back(relation);
            }
        }
        match stratum.relations.len() > 1 && !stratum.has_merge {
            true => self.saturate_widely(&mut saturation),
            false => self.saturate(&mut saturation),
        }
    }

    pub(super) fn close_transitively(
        &mut self,
        rule: &'a CompiledRule,
        linearised: &PlannedQuery,
    ) -> Result<(), Interrupt> {
        let (relation, mut start) = (rule.head.id(), Table::default());
        self.derive_bases(&[relation])?;
        self.start(relation, true)?;
        start.full = self.runner.tables[relation].full.clone();
        self.runner.tables.insert(STARTING_FACTS, start);
        let joins = [(rule, linearised)].into_iter();
        let outcome = self.sweep(&mut Saturation::default(), relation, joins);
        self.runner.tables.remove(STARTING_FACTS);
        outcome.map(drop)
    }

    /// Fills `relations` with their given facts and the answers of their base rules.
    fn derive_bases(&mut self, relations: &[RelationId]) -> Result<(), Interrupt> {
        let program = self.program;
        (relations.iter()).for_each(|&id| self.runner.tables[id].restart());
        let rules = relations.iter().flat_map(|&id| &program[id].base_rules);
        let shots = rules.map(|rule| Shot::new(rule, &rule.whole, 0));
        let is_wide = self.are_worth_tasks(shots.clone());
        self.fire_all(
            shots,
            &[Delta::none()],
            0,
            is_wide,
            |fixpoint, rule, answers| {
                let added = fixpoint.runner.tables[rule.head.id()]
                    .full
                    .add_all(&[], &answers);
                fixpoint.runner.monitor.credit(rule, added);
            },
        )
    }

    /// Begins to grow a relation from its base facts. In a recursion they become pending, and this
    /// tells whether there are any.
    fn start(&mut self, relation: RelationId, is_recursive: bool) -> Result<bool, Interrupt> {
        let node = &self.program[relation];
        let table = &mut self.runner.tables[relation];
        table.frontier.growth = Growth::Monotone;
        if Admission::of(&node.relation) == Admission::Lattice {
            table.frontier.growth = Growth::Replacing;
            let candidates = std::mem::take(&mut table.full);
            admit(table, &node.relation, &candidates, &mut self.runner.monitor)?;
        }
        table.frontier.pending = match is_recursive {
            true => table.full.clone(),
            false => TupleSet::new(),
        };
        Ok(!table.frontier.pending.is_empty())
    }

    /// Hands over pending facts until there are none.
    pub(super) fn saturate(&mut self, saturation: &mut Saturation) -> Result<(), Interrupt> {
        while !saturation.queue.is_empty() {
            self.hand_over_next(saturation)?;
        }
        Ok(())
    }

    /// Hands over the pending facts of the first relation in the queue.
    #[inline]
    pub(super) fn hand_over_next(&mut self, saturation: &mut Saturation) -> Result<(), Interrupt> {
        let relation = saturation.queue.pop_front().expect("one is queued");
        if let Some(touched) = &mut saturation.touched {
            touched.insert(relation);
        }
        let mut batch = self.close(saturation, relation)?;
        let delta = batch.delta();
        for (rule, term) in &self.program[relation].mutual_readers {
            if (self.fire(saturation, rule, &rule.variant(*term).answers, &delta)?).wakes_head {
                saturation.queue.push_back(rule.head.id());
            }
        }
        Ok(())
    }

    /// Closes a relation under its own rules, and takes its pending facts for the other rules.
    #[inline]
    pub(super) fn close(
        &mut self,
        saturation: &mut Saturation,
        relation: RelationId,
    ) -> Result<Batch, Interrupt> {
        let (node, pool) = (&self.program[relation], self.runner.monitor.pool());
        let table = saturation.target(self.runner.tables, relation);
        if node.own_readers.is_empty() {
            return Ok(table.take_pending(pool));
        }
        let is_awaited = !node.mutual_readers.is_empty();
        let waiting =
            (is_awaited && table.frontier.growth == Growth::Monotone).then(|| table.begin_sweep());
        let readers = node.own_readers.iter();
        let joins = readers.map(|(rule, term)| (&**rule, &rule.variant(*term).answers));
        let fresh = self.sweep(saturation, relation, joins)?;
        Ok(Batch::new(fresh, |delta| {
            if let Some(indexes) = waiting {
                (saturation.target(self.runner.tables, relation)).end_sweep(indexes, delta, pool);
            }
        }))
    }

    /// Closes a relation under `joins`, which derive it from itself. Returns all that was pending,
    /// if other relations wait for it.
    fn sweep<'j>(
        &mut self,
        saturation: &mut Saturation,
        relation: RelationId,
        joins: impl Iterator<Item = (&'a CompiledRule, &'j PlannedQuery)> + Clone,
    ) -> Result<TupleSet, Interrupt> {
        let node = &self.program[relation];
        let mut sweep = Sweep::new(self.runner.monitor.pool().grain());
        let declared = node.relation.declaration().merge.as_ref();
        let merge = (saturation.merging.of(relation)).map_or(declared, |it| Some(&it.merge));
        let is_deriving = saturation.overdeleted.is_none();
        let mut best_first = merge.filter(|_| is_deriving).and_then(BestFirst::of);
        let (mut fresh, mut overhead) = (TupleSet::new(), 0);
        loop {
            let table = saturation.target(self.runner.tables, relation);
            let pending = &mut table.frontier.pending;
            let best = best_first
                .as_mut()
                .and_then(|order| order.take(pending, overhead));
            let Some(batch) = best.or_else(|| sweep.take(pending, overhead)) else {
                return Ok(fresh);
            };
            let mut delta = Delta::of(&batch);
            delta.waiting = pending.len();
            table.index_batch(&delta, self.runner.monitor.pool());
            overhead = 0;
            for (rule, join) in joins.clone() {
                overhead += steps::JOIN + self.fire(saturation, rule, join, &delta)?.overhead;
            }
            drop(delta);
            if !node.mutual_readers.is_empty() {
                fresh.add_all(&[], &batch);
            }
            let pool = self.runner.monitor.pool();
            if pool.is_worth_splitting(batch.len()) {
                // Freeing a batch takes about as long as building it did.
                pool.start(|| drop(batch));
            }
        }
    }

    /// Runs a rule, and admits its answers.
    #[inline]
    pub(super) fn fire(
        &mut self,
        saturation: &mut Saturation,
        rule: &'a CompiledRule,
        join: &PlannedQuery,
        delta: &Delta<'_>,
    ) -> Result<Firing, Interrupt> {
        // A fault on the old tables would have been raised when they were derived.
        let is_deleting = saturation.overdeleted.is_some();
        let options = JoinOptions {
            on_fault: match is_deleting {
                true => OnFault::DoubtRepair,
                false => OnFault::Raise,
            },
            ..JoinOptions::default()
        };
        self.runner.monitor.start(rule);
        let overhead = self.runner.join(join, delta, options)?.overhead;
        let (sink, tables, monitor) = self.runner.parts();
        let (mut wakes_head, mut derived) = (false, 0);
        if !sink.is_empty() {
            let head = rule.head.id();
            let is_merged = saturation.merging.of(head).is_some();
            let table = saturation.target(tables, head);
            let waiting = table.frontier.pending.len();
            let table = if is_merged {
                saturation.merge(tables, &rule.head, sink.take(monitor.pool()))?
            } else if Admission::of(&rule.head) == Admission::Set {
                sink.absorb_into(&mut table.full, &mut table.frontier.pending, monitor.pool());
                table
            } else {
                admit(table, &rule.head, &sink.take(monitor.pool()), monitor)?;
                table
            };
            derived = table.frontier.pending.len() - waiting;
            wakes_head = waiting == 0 && derived > 0;
        }
        monitor.finish(if is_deleting { 0 } else { derived });
        Ok(Firing {
            wakes_head,
            overhead,
        })
    }
}

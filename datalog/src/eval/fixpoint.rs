//! Semi-naïve evaluation of a stratum.
//!
//! There are no rounds. New facts go into their relation at once and wait in its `pending` set,
//! from which they are handed in batches to the rules that read it. Each combination of facts is
//! found when the last of them is handed over. Batches are taken in sweeps over the first column,
//! up and down in turn, so a fact often reaches its key before the sweep does and joins the batch
//! that is already waiting there. Rules for the stratum's other relations wait until the sweeps
//! end, and get all of it as one batch.

use std::collections::{BTreeSet, VecDeque};

use trielog_trie::TupleSet;

use super::engine::{Delta, Engine};
use super::merge;
use super::monitor::Monitor;
use crate::error::Error;
use crate::ir::RelationId;
use crate::plan::{Catalogue, Join};
use crate::program::{Compiled, CompiledRule, Stratum, StratumId};
use crate::store::{Table, Tables};

/// Runs the rules of a program on the tables of one version.
pub(crate) struct Evaluator<'a> {
    pub(super) program: &'a Compiled,
    pub(super) engine: Engine<'a>,
    /// While a deletion spreads: the tables that take the rules' answers in place of the real ones.
    pub(super) doomed: Option<Tables>,
    /// During a repair: the relations that have handed over facts.
    pub(super) touched: Option<BTreeSet<RelationId>>,
}

/// The relations that have pending facts.
pub(super) type Queue = VecDeque<RelationId>;

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Compiled, tables: &'a mut Tables, monitor: Monitor<'a>) -> Self {
        let engine = Engine::new(program.interner(), tables, monitor);
        Self {
            program,
            engine,
            doomed: None,
            touched: None,
        }
    }

    /// Ends an evaluation that has not failed.
    pub fn finish(self) {
        self.engine.finish();
    }

    /// Derives those of `strata` and of the strata below them that never were.
    pub fn require(&mut self, strata: impl IntoIterator<Item = StratumId>) -> Result<(), Error> {
        let mut needed = BTreeSet::new();
        let mut frontier: Vec<StratumId> = strata.into_iter().collect();
        while let Some(id) = frontier.pop() {
            let stratum = &self.program[id];
            if !self.engine.tables[stratum.relations[0]].is_evaluated && needed.insert(id) {
                frontier.extend(&stratum.reads);
            }
        }
        needed.into_iter().try_for_each(|id| self.derive(id))
    }

    /// Derives the relations of a stratum from their given facts. Lower strata must be complete.
    pub(super) fn derive(&mut self, id: StratumId) -> Result<(), Error> {
        let (stratum, steps) = (&self.program[id], self.engine.monitor.steps());
        if stratum.has_rounds {
            self.run_rounds(stratum)?;
        } else {
            self.run_sweeps(stratum)?;
        }
        let cost = self.engine.monitor.steps() - steps;
        for &relation in &stratum.relations {
            let table = &mut self.engine.tables[relation];
            (table.is_evaluated, table.is_growing, table.cost) = (true, false, cost);
        }
        let has_rules = !self.program[stratum.relations[0]].is_only_given();
        self.engine.monitor.report().fresh_strata += u64::from(has_rules);
        Ok(())
    }

    fn run_sweeps(&mut self, stratum: &Stratum) -> Result<(), Error> {
        let mut queue = Queue::new();
        for &relation in &stratum.relations {
            self.start(relation)?;
            let table = &mut self.engine.tables[relation];
            table.is_growing = true;
            if stratum.is_recursive && !table.full.is_empty() {
                table.pending = table.full.clone();
                queue.push_back(relation);
            }
        }
        self.saturate(queue)
    }

    /// Fills a relation with its given facts and the answers of its base rules.
    fn start(&mut self, relation: RelationId) -> Result<(), Error> {
        let node = &self.program[relation];
        self.engine.tables[relation].restart();
        for rule in &node.base_rules {
            self.engine.monitor.start(rule);
            let answers = self.engine.answers(&rule.whole, Delta::NONE)?;
            let added = self.engine.tables[relation].full.add_all(&[], &answers);
            self.engine.monitor.finish(added);
        }
        if node.relation.declaration().merge.is_some() {
            let table = &mut self.engine.tables[relation];
            let candidates = std::mem::take(&mut table.full);
            merge::merge_into(table, &node.relation, &candidates)?;
            table.pending = TupleSet::new();
        }
        Ok(())
    }

    /// Hands over pending facts until there are none.
    pub(super) fn saturate(&mut self, mut queue: Queue) -> Result<(), Error> {
        while let Some(relation) = queue.pop_front() {
            if let Some(touched) = &mut self.touched {
                touched.insert(relation);
            }
            let fresh = self.close(relation)?;
            for (rule, term) in &self.program[relation].mutual_readers {
                if self.fire(rule, &rule.variant(*term).answers, Delta::of(&fresh))? {
                    queue.push_back(rule.head.id());
                }
            }
        }
        Ok(())
    }

    /// Closes a relation under the rules that derive it from itself. Returns all that was pending,
    /// if other relations wait for it.
    fn close(&mut self, relation: RelationId) -> Result<TupleSet, Error> {
        let node = &self.program[relation];
        if node.own_readers.is_empty() {
            let table = target(&mut self.doomed, self.engine.tables, relation);
            let fresh = std::mem::take(&mut table.pending);
            table.index_batch(&fresh);
            return Ok(fresh);
        }
        let (mut fresh, mut position, mut ascending) = (TupleSet::new(), 0, true);
        loop {
            let table = target(&mut self.doomed, self.engine.tables, relation);
            if table.pending.is_empty() {
                return Ok(fresh);
            }
            let Some((key, batch)) = table.pending.take_batch(position, ascending) else {
                ascending = !ascending;
                continue;
            };
            position = key;
            table.index_batch(&batch);
            let delta = Delta {
                tuples: &batch,
                waiting: table.pending.len(),
            };
            for (rule, term) in &node.own_readers {
                self.fire(rule, &rule.variant(*term).answers, delta)?;
            }
            if !node.mutual_readers.is_empty() {
                fresh.add_all(&[], &batch);
            }
        }
    }

    /// Runs a rule, and tells whether that gave its head its only pending facts.
    #[inline]
    pub(super) fn fire(
        &mut self,
        rule: &'a CompiledRule,
        join: &Join,
        delta: Delta<'_>,
    ) -> Result<bool, Error> {
        self.engine.monitor.start(rule);
        self.engine.join(join, delta)?;
        let sink = &mut self.engine.scratch.sink;
        if sink.is_empty() {
            self.engine.monitor.finish(0);
            return Ok(false);
        }
        let is_deriving = self.doomed.is_none();
        let table = target(&mut self.doomed, self.engine.tables, rule.head.id());
        let waiting = table.pending.len();
        if rule.head.declaration().merge.is_some() {
            merge::merge_into(table, &rule.head, &sink.take())?;
        } else {
            sink.absorb_into(&mut table.full, &mut table.pending);
        }
        self.engine.monitor.finish(if is_deriving {
            table.pending.len() - waiting
        } else {
            0
        });
        Ok(waiting == 0 && !table.pending.is_empty())
    }
}

/// The table that takes the answers of the rules for `relation`.
#[inline]
fn target<'t>(
    doomed: &'t mut Option<Tables>,
    tables: &'t mut Tables,
    relation: RelationId,
) -> &'t mut Table {
    match doomed {
        Some(doomed) => doomed.entry(relation),
        None => &mut tables[relation],
    }
}

//! Semi-naïve evaluation of a stratum.
//!
//! There are no rounds. New facts go into their relation at once and wait in its `pending` set,
//! from which they are handed in batches to the rules that read it. Each combination of facts is
//! found when the last of them is handed over. Batches are taken in sweeps over the first column,
//! up and down in turn, so a fact often reaches its key before the sweep does and joins the batch
//! that is already waiting there. Rules for the stratum's other relations wait until the sweeps
//! end, and get all of it as one batch.

use std::collections::VecDeque;

use trielog_trie::TupleSet;

use super::engine::{Delta, Engine};
use crate::error::Error;
use crate::ir::RelationId;
use crate::plan::Join;
use crate::program::{CompiledRule, StratumId};

impl<'a> Engine<'a> {
    /// Derives the relations of a stratum from their given facts. Lower strata must be complete.
    pub fn derive(&mut self, id: StratumId) -> Result<(), Error> {
        let stratum = &self.program[id];
        for &relation in &stratum.relations {
            self.tables[relation].restart();
        }
        for rule in &stratum.base_rules {
            self.monitor.start(rule);
            self.join(&rule.whole, Delta::NONE)?;
            let answers = self.scratch.sink.take();
            let added = self.tables[rule.head.id()].full.add_all(&[], &answers);
            self.monitor.finish(added);
        }
        let mut queue = VecDeque::new();
        for &relation in &stratum.relations {
            let table = &mut self.tables[relation];
            table.is_evaluated = true;
            if stratum.is_recursive && !table.full.is_empty() {
                table.pending = table.full.clone();
                queue.push_back(relation);
            }
        }
        self.growing = Some(id);
        self.saturate(queue)?;
        self.growing = None;
        Ok(())
    }

    /// Hands over pending facts until there are none.
    fn saturate(&mut self, mut queue: VecDeque<RelationId>) -> Result<(), Error> {
        while let Some(relation) = queue.pop_front() {
            let fresh = self.close(relation)?;
            for (rule, term) in &self.program[relation].mutual_readers {
                if self.fire(
                    rule,
                    rule.with_delta(*term),
                    Delta {
                        tuples: &fresh,
                        waiting: 0,
                    },
                )? {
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
            let table = &mut self.tables[relation];
            let fresh = std::mem::take(&mut table.pending);
            table.index_batch(&fresh);
            return Ok(fresh);
        }
        let (mut fresh, mut position, mut ascending) = (TupleSet::new(), 0, true);
        loop {
            let table = &mut self.tables[relation];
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
                self.fire(rule, rule.with_delta(*term), delta)?;
            }
            if !node.mutual_readers.is_empty() {
                fresh.add_all(&[], &batch);
            }
        }
    }

    /// Runs a rule, and tells whether that gave its head its only pending facts.
    #[inline]
    fn fire(
        &mut self,
        rule: &'a CompiledRule,
        join: &Join,
        delta: Delta<'_>,
    ) -> Result<bool, Error> {
        self.monitor.start(rule);
        self.join(join, delta)?;
        if self.scratch.sink.is_empty() {
            self.monitor.finish(0);
            return Ok(false);
        }
        let table = &mut self.tables[rule.head.id()];
        let waiting = table.pending.len();
        self.scratch
            .sink
            .absorb_into(&mut table.full, &mut table.pending);
        self.monitor.finish(table.pending.len() - waiting);
        Ok(waiting == 0 && !table.pending.is_empty())
    }
}

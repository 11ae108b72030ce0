//! Semi-naïve evaluation of a stratum.
//!
//! There are no rounds. New facts go into their relation at once and wait in its `pending` set,
//! from which they are handed in batches to the rules that read it. Each combination of facts is
//! found when the last of them is handed over. Batches are taken in sweeps over the first column,
//! up and down in turn, so a fact often reaches its key before the sweep does and joins the batch
//! that is already waiting there.

use std::collections::VecDeque;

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
                queue.push_back((relation, true));
            }
        }
        self.growing = Some(id);
        self.saturate(queue)?;
        self.growing = None;
        Ok(())
    }

    /// Sweeps each relation in the queue, in its direction, until none has pending facts.
    fn saturate(&mut self, mut queue: VecDeque<(RelationId, bool)>) -> Result<(), Error> {
        while let Some((relation, ascending)) = queue.pop_front() {
            let readers = &self.program[relation].recursive_readers;
            let mut position = if ascending { 0 } else { u64::MAX };
            loop {
                let table = &mut self.tables[relation];
                let Some((key, batch)) = table.pending.take_batch(position, ascending) else {
                    if !table.pending.is_empty() {
                        queue.push_back((relation, !ascending));
                    }
                    break;
                };
                position = key;
                table.index_batch(&batch);
                let delta = Delta {
                    tuples: &batch,
                    waiting: table.pending.len(),
                };
                let mut has_more = delta.waiting > 0;
                for (rule, term) in readers {
                    let head = rule.head.id();
                    if self.fire(rule, rule.with_delta(*term), delta)? {
                        has_more |= head == relation;
                        if head != relation {
                            queue.push_back((head, !ascending));
                        }
                    }
                }
                if !has_more {
                    break;
                }
            }
        }
        Ok(())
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

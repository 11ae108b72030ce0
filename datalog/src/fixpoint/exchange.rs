//! Saturation on one of several processes, whose rules derive facts for each other.
//!
//! The answers of a routed rule go to an outbox instead of their table. Every so many steps the
//! outbox is traded for the facts that have arrived, which become pending like any others. There are
//! no rounds, as any order of batches reaches the same fixpoint (see `saturate.rs`).

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::mem;
use std::ops::ControlFlow;

use trielog_trie::TupleSet;

use super::Fixpoint;
use super::saturate::Saturation;
use super::sweep::Sweep;
use super::twins::Twins;
use crate::control::Interrupt;
use crate::error::Error;
use crate::ir::RelationId;
use crate::join::JoinOptions;
use crate::plan::PlannedQuery;
use crate::program::{CompiledRule, LinkedStep};
use crate::store::{Batch, Delta, Growth, Table};
use crate::tuning::steps;

/// Facts for some relations.
pub type Mail = Vec<(RelationId, TupleSet)>;

/// Carries the answers of routed rules between processes.
pub trait Post {
    /// Sends `outgoing` to its owners, and returns what has come for this process, from itself too.
    ///
    /// A process that `is_idle` has no pending facts. It then waits for some, and gets `None` once
    /// all processes are idle and nothing is on its way.
    fn trade(&mut self, outgoing: Mail, is_idle: bool) -> Result<Option<Mail>, Error>;

    /// Whether the step is to end short of its fixpoint, now that this process holds so many facts
    /// of the stratum, and so many of growing relations that the step has made up.
    fn is_halted(&mut self, own: u64, made: u64) -> bool;
}

/// Fewer arrivals are not worth sorting into those that can be used and those that cannot.
const MIN_SORTED: u64 = 1 << 12;

type Outbox = BTreeMap<RelationId, TupleSet>;

/// A growing relation, and how far its pending facts have been swept.
struct Member {
    id: RelationId,
    sweep: Sweep,
    /// The steps that its last batch took whatever its size.
    overhead: u64,
    /// Facts whose first keys include all those of its facts that any rule can use.
    partner: Option<TupleSet>,
    twins: Twins,
}

impl<'a> Fixpoint<'a> {
    /// Runs a step that routes answers. The facts that its growing relations have are all new to it.
    pub fn exchange(&mut self, step: &'a LinkedStep, post: &mut dyn Post) -> Result<(), Error> {
        let mut members = Vec::new();
        for &id in &step.growing {
            let partner = step
                .sole_partner(id)
                .map(|it| self.runner.tables[it].full.clone());
            let table = &mut self.runner.tables[id];
            table.drop_indexes();
            (table.frontier.growth, table.frontier.pending) =
                (Growth::Monotone, table.full.clone());
            members.push(Member {
                id,
                sweep: Sweep::new(self.runner.monitor.pool().grain()),
                overhead: 0,
                partner,
                twins: Twins::default(),
            });
        }
        let mut outbox = Outbox::new();
        for rule in &step.base_rules {
            self.fire_or_route(step, (rule, &rule.whole), &Delta::none(), &mut outbox)?;
            self.trade(post, &mut members, &mut outbox, false)?;
        }
        loop {
            let size = |ids: &[RelationId]| {
                ids.iter()
                    .map(|&id| self.runner.tables[id].full.len())
                    .sum()
            };
            let (made, own) = step.growing.split_at(step.made);
            let mut is_idle = post.is_halted(size(own), size(made));
            let start = self.runner.monitor.steps();
            while !is_idle && self.runner.monitor.steps() - start < steps::BETWEEN_TRADES {
                for member in &mut members {
                    self.hand_over_part(step, member, &mut outbox)?;
                }
                let tables = &*self.runner.tables;
                is_idle = members
                    .iter()
                    .all(|it| tables[it.id].frontier.pending.is_empty());
            }
            if !self.trade(post, &mut members, &mut outbox, is_idle)? {
                break;
            }
        }
        (step.growing.iter()).for_each(|&id| self.runner.tables[id].frontier = Default::default());
        Ok(())
    }

    /// Tells whether the step goes on.
    fn trade(
        &mut self,
        post: &mut dyn Post,
        members: &mut [Member],
        outbox: &mut Outbox,
        is_idle: bool,
    ) -> Result<bool, Error> {
        let Some(arrivals) = post.trade(mem::take(outbox).into_iter().collect(), is_idle)? else {
            return Ok(false);
        };
        for (id, facts) in arrivals {
            let table = &mut self.runner.tables[id];
            let before = table.full.len();
            match members.iter_mut().find(|member| member.id == id) {
                Some(Member {
                    partner: Some(partner),
                    twins,
                    ..
                }) if facts.len() >= MIN_SORTED => {
                    absorb_usable(table, &facts, partner, twins);
                }
                _ => table.absorb(&facts),
            }
            let added = table.full.len() - before;
            self.runner.monitor.report().derived += added;
        }
        Ok(true)
    }

    /// Hands over one batch of a relation's pending facts, so that the outbox stays small.
    fn hand_over_part(
        &mut self,
        step: &'a LinkedStep,
        member: &mut Member,
        outbox: &mut Outbox,
    ) -> Result<(), Interrupt> {
        let node = &step.program[member.id];
        let (table, pool) = (
            &mut self.runner.tables[member.id],
            self.runner.monitor.pool(),
        );
        let pending = &mut table.frontier.pending;
        if pending.is_empty() {
            return Ok(());
        }
        let mut batch = if !node.own_readers.is_empty() {
            self.close(&mut Saturation::default(), member.id)?
        } else if node.mutual_readers.is_empty() {
            table.take_pending(pool)
        } else {
            let facts = member
                .sweep
                .take(pending, member.overhead)
                .unwrap_or_default();
            Batch::new(facts, |delta| table.index_batch(delta, pool))
        };
        let mut delta = batch.delta();
        delta.waiting = self.runner.tables[member.id].frontier.pending.len();
        delta.is_erratic = true;
        member.overhead = 0;
        for (rule, term) in &node.mutual_readers {
            let join = (&**rule, &rule.variant(*term).answers);
            member.overhead += steps::JOIN + self.fire_or_route(step, join, &delta, outbox)?;
        }
        Ok(())
    }

    /// Runs a rule, and returns about how many steps it takes however small its delta is.
    fn fire_or_route(
        &mut self,
        step: &LinkedStep,
        (rule, join): (&'a CompiledRule, &PlannedQuery),
        delta: &Delta<'_>,
        outbox: &mut Outbox,
    ) -> Result<u64, Interrupt> {
        if !step.is_routed(rule) {
            return Ok(self
                .fire(&mut Saturation::default(), rule, join, delta)?
                .overhead);
        }
        self.runner.monitor.start(rule);
        let overhead = self
            .runner
            .join(join, delta, JoinOptions::default())?
            .overhead;
        let answers = self.runner.take_answers();
        if !answers.is_empty() {
            outbox
                .entry(rule.head.id())
                .or_default()
                .add_all(&[], &answers);
        }
        self.runner.monitor.stop_clock(answers.len());
        Ok(overhead)
    }
}

/// Adds facts to a table, of which only those whose first key `partner` has become pending. Arrivals
/// wait longer for their sweep than a process's own answers would, so this saves much memory.
fn absorb_usable(table: &mut Table, facts: &TupleSet, partner: &TupleSet, twins: &mut Twins) {
    let ControlFlow::Continue(()) = facts.view().try_for_each_child(|key, rest| {
        if partner.contains(&[key]) {
            let added = table.full.absorb(&[key], &rest.to_set());
            table.frontier.pending.add_all(&[key], &added);
        } else {
            table.full.add_all(&[key], &rest.to_set());
        }
        twins.share(&mut table.full, key);
        ControlFlow::<Infallible>::Continue(())
    });
}

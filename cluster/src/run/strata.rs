//! Deriving the strata in order. Every process makes the same plans, and so meets the others in the
//! same epochs.

use std::collections::{BTreeMap, BTreeSet};

use trielog::Error;
use trielog::shard::Shard;
use trielog_language::ir::RelationId;
use trielog_language::transform::partition::{
    Partitioner, Placement, Statistics, Step, StratumPlan,
};

use super::account::{self, Tally};
use super::checkpoint::Checkpoint;
use super::courier::Courier;
use super::{Job, survey};
use crate::stop::Stop;

/// A recursion is planned again once its replicas and stages have so many times the facts of a relation
/// that is copied. It then starts over from its facts, so each further plan gets far longer.
const FIRST_PATIENCE: u64 = 16;
const PATIENCE_GROWTH: u64 = 4;

/// Which facts a relation holds.
#[derive(Clone, Copy, PartialEq)]
enum Facts {
    /// Those that each process has read. They are not placed yet.
    Given,
    SoFar,
    Complete,
}

pub struct Strata<'a> {
    job: &'a Job<'a>,
    shard: &'a mut Shard,
    courier: &'a mut Courier,
    partitioner: Partitioner,
    /// Those that the results need, lowest first.
    order: Vec<Vec<RelationId>>,
    /// The last stratum that reads each relation, if a higher one does.
    last_reader: BTreeMap<RelationId, usize>,
    results: BTreeSet<RelationId>,
    /// The number of given facts of each relation, and of all its facts once it is complete.
    sizes: BTreeMap<RelationId, u64>,
    tally: Tally,
}

/// The results, each with its size if it is divided.
pub type Results = Vec<(RelationId, Option<u64>)>;

impl<'a> Strata<'a> {
    pub fn new(
        job: &'a Job<'a>,
        shard: &'a mut Shard,
        courier: &'a mut Courier,
    ) -> Result<Self, Error> {
        let leading = |id| shard.relation(id).codings().first().map_or(0, |it| it.0);
        let place = (courier.mesh.index(), courier.mesh.processes());
        let partitioner = Partitioner::new(
            job.program.checked_rules(),
            place,
            job.flags.copy_below,
            &leading,
        );
        (partitioner.partials()).for_each(|relation| shard.declare(relation.clone()));

        let results = BTreeSet::from_iter(partitioner.program().results());
        let (mut order, mut needed) = (partitioner.program().strata()?, results.clone());
        order.reverse();
        order.retain(|stratum| {
            let is_needed = stratum.iter().any(|id| needed.contains(id));
            for rule in partitioner.rules(stratum).into_iter().filter(|_| is_needed) {
                rule.for_each_atom(|atom, _| _ = needed.insert(atom.relation));
            }
            is_needed
        });
        order.reverse();
        let mut last_reader = BTreeMap::new();
        for (number, stratum) in order.iter().enumerate() {
            for rule in partitioner.rules(stratum) {
                rule.for_each_atom(|atom, _| _ = last_reader.insert(atom.relation, number));
            }
            stratum.iter().for_each(|id| _ = last_reader.remove(id));
        }
        Ok(Self {
            job,
            shard,
            courier,
            partitioner,
            order,
            last_reader,
            results,
            sizes: BTreeMap::new(),
            tally: Tally::default(),
        })
    }

    pub fn derive_all(mut self) -> Result<Results, Stop> {
        let all = self.order.concat();
        self.measure(&all, Facts::Given)?;
        let (mut checkpoint, mut done) = (None, 0);
        if let Some(dir) = &self.job.flags.checkpoint {
            let mesh = &mut self.courier.mesh;
            let opened =
                checkpoint.insert(Checkpoint::open(dir, self.job, (self.shard, &all), mesh)?);
            done = opened.agree(mesh)?.min(self.order.len());
            self.resume(opened, done)?;
        }
        if self.job.shows_plan() {
            let bits = self.courier.owners.block_bits;
            self.job.console.say(format_args!(
                "inputs\n  sent {} bytes; a block has 2^{bits} keys",
                self.tally.bytes_sent.iter().sum::<u64>()
            ));
        }
        for number in done..self.order.len() {
            let (stratum, before) = (self.order[number].clone(), self.tally.clone());
            self.derive(number, &stratum)?;
            if self.job.shows_plan() {
                self.job
                    .console
                    .say(format_args!("  {}", self.tally.since(&before)));
            }
            let is_spent = |id: &RelationId| !self.is_needed(*id, number + 1);
            let read = self
                .last_reader
                .iter()
                .filter(|it| *it.1 == number)
                .map(|it| it.0);
            for id in Vec::from_iter(read.chain(&stratum).copied().filter(is_spent)) {
                self.shard.take_facts(id);
            }
            if let Some(checkpoint) = &mut checkpoint {
                let placed = |&id: &RelationId| (id, self.partitioner.placement(id).clone());
                checkpoint.save(self.shard, &Vec::from_iter(stratum.iter().map(placed)))?;
            }
        }
        if self.job.shows_plan() {
            self.job.console.say(format_args!(
                "in all\n  {}",
                self.tally.since(&Tally::default())
            ));
        }
        let is_divided = |id| matches!(self.partitioner.placement(id), Placement::Divided(_));
        Ok(Vec::from_iter(
            self.results
                .iter()
                .map(|&id| (id, is_divided(id).then(|| self.sizes[&id]))),
        ))
    }

    /// Whether a relation is a result, or is read by the stratum `from` or a later one.
    fn is_needed(&self, id: RelationId, from: usize) -> bool {
        self.results.contains(&id) || self.last_reader.get(&id).is_some_and(|&last| last >= from)
    }

    /// Takes the first `done` strata from a checkpoint.
    fn resume(&mut self, checkpoint: &mut Checkpoint, done: usize) -> Result<(), Stop> {
        let mut saved = self.order[..done].concat();
        saved.iter().for_each(|&id| _ = self.shard.take_facts(id));
        saved.retain(|&id| self.is_needed(id, done));
        for (id, placement) in checkpoint.restore(self.shard, &saved)? {
            self.partitioner.place(id, placement);
        }
        self.measure(&saved, Facts::Complete)?;
        if done > 0 && self.courier.mesh.index() == 0 {
            let all = self.order.len();
            self.job
                .console
                .say(format_args!("note: resuming after stratum {done} of {all}"));
        }
        Ok(())
    }

    fn derive(&mut self, number: usize, stratum: &[RelationId]) -> Result<(), Error> {
        let mut plan = self.partitioner.plan(stratum);
        let name = &self.partitioner.relation(stratum[0]).name;
        self.job.console.stage(format_args!(
            "deriving stratum {} of {}: {name}",
            number + 1,
            self.order.len()
        ));
        if self.job.shows_plan() {
            self.job
                .console
                .say(account::choices(&self.partitioner, number + 1, &plan));
        }
        let given = plan.placements.iter().filter(|(id, _)| self.sizes[id] > 0);
        self.relocate(given.cloned().collect())?;
        let mut patience = (self.job.flags.copy_below)
            .saturating_add(1)
            .saturating_mul(FIRST_PATIENCE);
        for step in &plan.steps {
            self.run(stratum, &plan, step, patience)?;
        }
        while std::mem::take(&mut self.courier.is_halted) {
            self.measure(stratum, Facts::SoFar)?;
            let old = std::mem::replace(&mut plan, self.partitioner.replan(stratum));
            if self.job.shows_plan() {
                let choices = account::choices(&self.partitioner, number + 1, &plan);
                self.job.console.say(format_args!(
                    "  its replicas and stages have outgrown the plan, so anew:\n{choices}"
                ));
            }
            let moved = plan
                .placements
                .iter()
                .filter(|it| !old.placements.contains(it));
            self.relocate(moved.cloned().collect())?;
            patience = patience.saturating_mul(PATIENCE_GROWTH);
            self.run(stratum, &plan, &plan.steps[0], patience)?;
        }
        self.measure(stratum, Facts::Complete)?;

        let is_small = |id: &&RelationId| {
            self.last_reader.contains_key(id)
                && self.partitioner.is_small(self.sizes[id])
                && *self.partitioner.placement(**id) != Placement::Copied
        };
        let mut small = Vec::from_iter(
            stratum
                .iter()
                .filter(is_small)
                .map(|&id| (id, Placement::Copied)),
        );
        (small.iter()).for_each(|(id, _)| self.partitioner.place(*id, Placement::Copied));
        small.retain(|(id, _)| self.sizes[id] > 0);
        self.relocate(small)
    }

    /// Moves the facts of some relations to where they belong, wherever they are.
    fn relocate(&mut self, placements: Vec<(RelationId, Placement)>) -> Result<(), Error> {
        if placements.is_empty() || self.courier.mesh.processes() == 1 {
            return Ok(());
        }
        let outgoing = placements
            .iter()
            .map(|it| (it.0, self.shard.take_facts(it.0)))
            .collect();
        let targets = placements
            .into_iter()
            .map(|(id, to)| (self.shard.relation(id).clone(), to));
        self.courier.aim(targets);
        for (id, facts) in self.courier.deliver(outgoing)? {
            self.shard.set_facts(id, facts);
        }
        Ok(())
    }

    fn run(
        &mut self,
        stratum: &[RelationId],
        plan: &StratumPlan,
        step: &Step,
        patience: u64,
    ) -> Result<(), Error> {
        self.courier.patience = if step.is_recursive {
            patience
        } else {
            u64::MAX
        };
        let ready = self.shard.prepare(stratum, step);
        let made = step
            .made
            .iter()
            .map(|it| (it.relation.id, it.placement.clone()));
        let targets = made.chain(plan.placements.iter().cloned());
        (self.courier).aim(targets.map(|(id, to)| (self.shard.relation(id).clone(), to)));

        let mut outgoing = Vec::new();
        for made in step
            .made
            .iter()
            .filter(|it| step.replicas.contains(&it.relation.id))
        {
            let (id, original) = (made.relation.id, made.original.expect("it is a replica"));
            let facts = self.shard.facts(original).clone();
            match self.partitioner.placement(original) {
                Placement::Copied => self.shard.set_facts(id, self.courier.own_part(id, &facts)),
                _ => outgoing.push((id, facts)),
            }
        }
        if !outgoing.is_empty() {
            for (id, facts) in self.courier.deliver(outgoing)? {
                self.shard.set_facts(id, facts);
            }
        }
        self.shard.run(ready, self.courier)
    }

    /// Tells the partitioner of the facts of some relations. The given ones also settle the size of blocks.
    fn measure(&mut self, relations: &[RelationId], facts: Facts) -> Result<(), Error> {
        let are_complete = facts == Facts::Complete;
        let is_leader = self.courier.mesh.index() == 0;
        let counts = |id| {
            is_leader
                || facts == Facts::Given
                || *self.partitioner.placement(id) != Placement::Copied
        };
        let size = |&id: &RelationId| {
            if counts(id) {
                self.shard.facts(id).len()
            } else {
                0
            }
        };
        let mut own = Vec::from_iter(relations.iter().map(size));
        own.extend([
            self.courier.facts_sent,
            self.courier.mesh.bytes_sent(),
            self.shard.steps(),
        ]);
        let mut sizes = survey::gather_numbers(&mut self.courier.mesh, &own)?;
        let Tally {
            facts_sent,
            bytes_sent,
            steps,
            held,
        } = &mut self.tally;
        for counts in [steps, bytes_sent, facts_sent] {
            *counts = sizes.pop().expect("they came last");
        }
        held.resize(self.courier.mesh.processes(), 0);
        let mut read = Vec::new();
        for (&id, sizes) in relations.iter().zip(&sizes) {
            self.sizes.insert(id, sizes.iter().sum());
            if are_complete {
                held.iter_mut()
                    .zip(sizes)
                    .for_each(|(held, size)| *held += size);
            }
            read.extend(
                (!are_complete || self.last_reader.contains_key(&id)).then_some((id, &sizes[..])),
            );
        }
        let samples = survey::sample(self.shard, self.courier, &read)?;
        let owners = &mut self.courier.owners;
        if facts == Facts::Given {
            let large = read
                .iter()
                .zip(&samples)
                .filter(|((id, _), _)| !self.partitioner.is_small(self.sizes[id]));
            let suited = || owners.suited_block_bits(large.flat_map(|(_, columns)| columns));
            owners.block_bits = self.job.flags.block_bits.unwrap_or_else(suited);
        }
        for ((id, _), columns) in read.iter().zip(samples) {
            let statistics = Statistics::new(
                self.sizes[id],
                &columns,
                owners.block_bits,
                owners.processes,
            );
            self.partitioner.observe(*id, statistics);
        }
        Ok(())
    }
}

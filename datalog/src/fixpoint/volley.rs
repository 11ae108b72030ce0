//! Joins that all read the tables as they stand, and whose answers are admitted afterwards.
//!
//! Most rules of a large program take microseconds, so they go to the threads in *bundles*.

use trielog_trie::TupleSet;

use super::Fixpoint;
use super::tasks::Task;
use crate::control::Interrupt;
use crate::join::JoinOptions;
use crate::plan::{Effect, PlannedQuery, Term};
use crate::program::CompiledRule;
use crate::store::{Delta, IndexShape};
use crate::tuning::steps;

/// One join of a volley.
pub(super) struct Shot<'r, 'j> {
    pub rule: &'r CompiledRule,
    pub join: &'j PlannedQuery,
    /// The position of its delta among those of the volley.
    pub delta: usize,
    pub answers: TupleSet,
}

impl<'r, 'j> Shot<'r, 'j> {
    pub fn new(rule: &'r CompiledRule, join: &'j PlannedQuery, delta: usize) -> Self {
        Self {
            rule,
            join,
            delta,
            answers: TupleSet::new(),
        }
    }
}

/// What the caller needs of the answers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    All,
    /// Those that the head has may be left out.
    New,
}

/// Shots that one thread runs in order, in groups that have one delta.
pub(super) struct Bundle<'b, 'a, 'j> {
    groups: Vec<(Delta<'b>, Vec<&'b mut Shot<'a, 'j>>)>,
    round: u64,
    wanted: Wanted,
}

/// Shots on one delta that should stay together, and their steps.
struct Group<'b, 'a, 'j> {
    shots: Vec<&'b mut Shot<'a, 'j>>,
    cost: u64,
    /// The index of the delta that they all need, and that the first will build.
    shape: Option<IndexShape>,
    /// Whether they must run in the chain of tasks that make codes.
    is_chained: bool,
}

impl<'a> Fixpoint<'a> {
    /// Whether joins without a delta are worth a volley.
    pub(super) fn are_worth_tasks<'j>(
        &self,
        shots: impl Iterator<Item = Shot<'a, 'j>> + Clone,
    ) -> bool {
        let steps = shots.clone().map(|shot| self.expected_steps(shot.join, 0));
        shots.count() > 1 && self.is_worth_tasks(steps.fold(0, u64::saturating_add))
    }

    /// Runs `shots`, as a volley if `is_wide`, and hands the answers to `take` in order. `take` must
    /// not change what a shot reads.
    #[inline]
    pub(super) fn fire_all<'j>(
        &mut self,
        shots: impl Iterator<Item = Shot<'a, 'j>>,
        deltas: &[Delta<'_>],
        round: u64,
        is_wide: bool,
        mut take: impl FnMut(&mut Self, &'a CompiledRule, TupleSet),
    ) -> Result<(), Interrupt> {
        if is_wide {
            let mut shots = Vec::from_iter(shots);
            self.fire_volley(&mut shots, deltas, Wanted::All, round)?;
            (shots.into_iter()).for_each(|shot| take(self, shot.rule, shot.answers));
            return Ok(());
        }
        for shot in shots {
            let answers = self.find(shot.rule, shot.join, &deltas[shot.delta], round)?;
            take(self, shot.rule, answers);
        }
        Ok(())
    }

    #[inline]
    fn find(
        &mut self,
        rule: &'a CompiledRule,
        join: &PlannedQuery,
        delta: &Delta<'_>,
        round: u64,
    ) -> Result<TupleSet, Interrupt> {
        let options = JoinOptions {
            round,
            ..JoinOptions::default()
        };
        self.runner.monitor.start(rule);
        let answers = self.runner.answers(join, delta, options)?;
        self.runner.monitor.stop_clock(0);
        Ok(answers)
    }

    /// Finds the answers of `shots`, which are in the order of their deltas.
    pub(super) fn fire_volley(
        &mut self,
        shots: &mut [Shot<'a, '_>],
        deltas: &[Delta<'_>],
        wanted: Wanted,
        round: u64,
    ) -> Result<(), Interrupt> {
        let mut bundles = self.bundle(shots.iter_mut(), deltas, (wanted, round), Effect::None);
        self.run_tasks(&mut bundles, |fixpoint, bundle| {
            fixpoint.fire_bundle(bundle)
        })
    }

    pub(super) fn fire_bundle(
        &mut self,
        bundle: &'a mut Bundle<'_, '_, '_>,
    ) -> Result<(), Interrupt> {
        // One thread admits all answers of a head, so the others spare it those that are known.
        let drops_known = bundle.wanted == Wanted::New && self.runner.monitor.can_split();
        for (delta, shots) in &mut bundle.groups {
            for shot in shots {
                shot.answers = self.find(shot.rule, shot.join, delta, bundle.round)?;
                if drops_known && !shot.answers.is_empty() {
                    let known = &self.runner.tables[shot.rule.head.id()].full;
                    shot.answers = shot.answers.difference(known);
                }
            }
        }
        Ok(())
    }

    /// Deals `shots` into tasks, which will run beside others that have the effect `beside`.
    pub(super) fn bundle<'b, 'j>(
        &self,
        shots: impl Iterator<Item = &'b mut Shot<'a, 'j>>,
        deltas: &[Delta<'b>],
        (wanted, round): (Wanted, u64),
        beside: Effect,
    ) -> Vec<Task<Bundle<'b, 'a, 'j>>> {
        let shots = Vec::from_iter(shots);
        let effect = (shots.iter().map(|shot| shot.join.effect())).fold(beside, Ord::max);
        let empty = |effect| Task {
            job: Bundle {
                groups: Vec::new(),
                round,
                wanted,
            },
            writes: Vec::new(),
            effect,
            cost: 0,
        };
        let (mut chain, mut bundles) = (empty(effect), vec![empty(Effect::None)]);
        for group in self.group(shots, deltas, effect == Effect::Makes) {
            if !group.is_chained
                && bundles
                    .last()
                    .is_some_and(|it| it.cost >= self.task_steps())
            {
                bundles.push(empty(Effect::None));
            }
            let task = match bundles.last_mut() {
                Some(last) if !group.is_chained => last,
                _ => &mut chain,
            };
            task.cost = task.cost.saturating_add(group.cost);
            let delta = group.shots[0].delta;
            match task.job.groups.last_mut() {
                Some((_, shots)) if shots[0].delta == delta => shots.extend(group.shots),
                _ => task.job.groups.push((deltas[delta].clone(), group.shots)),
            }
        }
        bundles.push(chain);
        bundles.retain(|task| !task.job.groups.is_empty());
        bundles
    }

    /// Puts together the shots that need the same index of one delta, so that it is built once.
    fn group<'b, 'j>(
        &self,
        shots: Vec<&'b mut Shot<'a, 'j>>,
        deltas: &[Delta<'_>],
        makes_codes: bool,
    ) -> Vec<Group<'b, 'a, 'j>> {
        let mut groups = Vec::<Group<'b, 'a, 'j>>::new();
        for shot in shots {
            let (delta, is_chained) = (
                &deltas[shot.delta],
                makes_codes && shot.join.effect() != Effect::None,
            );
            let plan = shot.join.record(delta.tuples.len()).plan();
            let source = (plan.iter().flat_map(|plan| &plan.sources)).find(|it| it.is_delta);
            let shape = (source.and_then(|it| it.index.as_ref())).filter(|it| !delta.has_index(it));
            let cost = self.expected_steps(shot.join, delta.tuples.len());
            let is_alike = |group: &&mut Group<'_, '_, '_>| {
                group.is_chained == is_chained
                    && match (&group.shape, shape) {
                        _ if is_chained => true,
                        (Some(theirs), Some(ours)) => theirs.is_like(ours),
                        (None, None) => group.cost < self.task_steps(),
                        _ => false,
                    }
            };
            let on_delta = |group: &&mut Group<'_, '_, '_>| group.shots[0].delta == shot.delta;
            match groups.iter_mut().rev().take_while(on_delta).find(is_alike) {
                Some(group) => {
                    group.cost = group.cost.saturating_add(cost);
                    group.shots.push(shot);
                }
                None => groups.push(Group {
                    shape: shape.cloned(),
                    shots: vec![shot],
                    cost,
                    is_chained,
                }),
            }
        }
        groups
    }

    /// A guess at the steps of a join on a delta of that size: from its earlier runs, or else from
    /// what it reads.
    pub(super) fn expected_steps(&self, join: &PlannedQuery, delta: u64) -> u64 {
        let unmeasured = || {
            let mut size = 0u64;
            for term in join.query.body.iter().map(|&id| join.query.term(id)) {
                match term {
                    Term::Present(atom) if atom.is_delta => {}
                    Term::Present(atom) => match self.runner.tables[atom.relation].full.len() {
                        0 => return 0,
                        len => size = size.saturating_add(len),
                    },
                    _ => {}
                }
            }
            if delta > 0 { delta } else { size }
        };
        let expected = join.record(delta).expected_steps(delta);
        expected
            .unwrap_or_else(unmeasured)
            .saturating_add(steps::JOIN)
    }
}

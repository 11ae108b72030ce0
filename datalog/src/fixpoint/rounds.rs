//! Evaluation in strict rounds, for the strata whose meaning or upkeep depends on them.
//!
//! Each round runs the rules on the facts of the round before, and only then admits their answers:
//! through the keys of `choice-domain`, into the classes of an `eqrel`, and past subsumption.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use trielog_trie::TupleSet;

use super::Fixpoint;
use super::admit::{Admission, Choices, Representatives, admit};
use super::tasks::Task;
use super::volley::Shot;
use crate::control::Interrupt;
use crate::ir::{Functor, RelationId};
use crate::plan::{PlannedQuery, Term};
use crate::program::{CompiledRule, Node, Stratum};
use crate::store::{Delta, Growth};
use crate::tuning::steps;

/// What rules have found for each relation, in the order of the rules.
type Answers = Vec<(RelationId, TupleSet)>;
type Facts = BTreeMap<RelationId, TupleSet>;

/// What a relation keeps from round to round.
struct Member<'a> {
    choices: Choices,
    representatives: Option<Representatives>,
    /// The joins that read its new facts, if they are not the rules' own.
    readers: Option<Vec<(&'a CompiledRule, PlannedQuery)>>,
}

impl<'a> Fixpoint<'a> {
    pub(super) fn run_rounds(&mut self, stratum: &Stratum) -> Result<(), Interrupt> {
        let (program, mut members) = (self.program, self.members(stratum));
        let (mut answers, mut limits, mut round) = (Vec::new(), Vec::new(), 0);
        for (&id, member) in &members {
            let (node, table) = (&program[id], &mut self.runner.tables[id]);
            let admission = Admission::of(&node.relation);
            table.restart();
            table.is_symmetric =
                admission == Admission::Equivalence && member.representatives.is_none();
            table.frontier.growth = match (admission, node.subsumptions().next()) {
                (Admission::Set, None) => Growth::Monotone,
                _ => Growth::Replacing,
            };
            answers.push((id, std::mem::take(&mut table.full)));
            let limit = node.relation.declaration().traits.size_limit;
            limits.extend(limit.map(|limit| (id, limit)));
        }
        let rules = members.keys().flat_map(|&id| &program[id].base_rules);
        let shots = rules.map(|rule| Shot::new(rule, &rule.whole, 0));
        let mut is_wide = self.are_worth_tasks(shots.clone());
        self.fire_all(
            shots,
            &[Delta::none()],
            round,
            is_wide,
            collect(&mut answers),
        )?;
        loop {
            let start = self.runner.monitor.steps();
            let mut fresh = self.admit_all(std::mem::take(&mut answers), &mut members)?;
            self.subsume(&mut fresh, &mut members, round)?;
            fresh.retain(|_, facts| !facts.is_empty());
            let is_full =
                |&(id, limit): &(RelationId, u64)| self.runner.tables[id].full.len() >= limit;
            if fresh.is_empty() || limits.iter().any(is_full) {
                break;
            }
            round += 1;
            let deltas = SmallVec::<[_; 4]>::from_iter(fresh.values().map(Delta::of));
            let mut shots = Vec::new();
            for (delta, id) in fresh.keys().enumerate() {
                let own = program[*id]
                    .own_readers
                    .iter()
                    .chain(&program[*id].mutual_readers);
                match &members[id].readers {
                    Some(readers) => shots.extend(
                        readers
                            .iter()
                            .map(|(rule, join)| Shot::new(rule, join, delta)),
                    ),
                    None => {
                        shots.extend(own.map(|(rule, term)| {
                            Shot::new(rule, &rule.variant(*term).answers, delta)
                        }))
                    }
                }
            }
            is_wide &= shots.len() > 1;
            self.fire_all(
                shots.into_iter(),
                &deltas,
                round,
                is_wide,
                collect(&mut answers),
            )?;
            is_wide = self.is_worth_tasks(self.runner.monitor.steps() - start);
        }
        for (id, member) in members {
            let table = &mut self.runner.tables[id];
            table.last_run.rounds = round;
            if member.representatives.is_some() {
                let pairs = std::mem::take(&mut table.full);
                table.drop_indexes();
                admit(
                    table,
                    &program[id].relation,
                    &pairs,
                    &mut self.runner.monitor,
                )?;
                (table.is_symmetric, table.frontier.pending) = (true, TupleSet::new());
            }
        }
        Ok(())
    }

    fn members(&self, stratum: &Stratum) -> BTreeMap<RelationId, Member<'a>> {
        let program = self.program;
        let nodes = || stratum.relations.iter().map(|&id| &program[id]);
        // A renamed member is new again, which would show in a count of rounds or of facts.
        let reads_round = |term: &Term| matches!(term.functor(), Some(Functor::Round));
        let allows_representatives = stratum.is_recursive
            && nodes().all(|node| {
                node.relation.declaration().traits.size_limit.is_none()
                    && node.subsumptions().next().is_none()
                    && !(node.rules.iter())
                        .any(|rule| rule.whole.query.terms.iter().any(reads_round))
            });
        let has_representatives = |id: RelationId| {
            allows_representatives
                && stratum.relations.contains(&id)
                && Admission::of(&program[id].relation) == Admission::Equivalence
        };
        let any_has_representatives = stratum.relations.iter().any(|&id| has_representatives(id));
        let member = |node: &'a Node| {
            let readers = node.own_readers.iter().chain(&node.mutual_readers);
            let by_representatives = readers.flat_map(|(rule, term)| {
                let (query, twins) = rule.whole.query.by_representatives(has_representatives);
                let twin = twins
                    .iter()
                    .find(|(of, _)| of == term)
                    .map(|(_, twin)| *twin);
                let deltas = [*term].into_iter().chain(twin);
                deltas.map(move |atom| (&**rule, PlannedQuery::new(query.variant(atom).answers)))
            });
            Member {
                choices: Choices::new(&node.relation),
                representatives: has_representatives(node.relation.id())
                    .then(Representatives::default),
                readers: any_has_representatives.then(|| by_representatives.collect()),
            }
        };
        nodes()
            .map(|node| (node.relation.id(), member(node)))
            .collect()
    }

    /// Adds the `answers` of a round to their relations, and returns the new facts.
    fn admit_all(
        &mut self,
        mut answers: Answers,
        members: &mut BTreeMap<RelationId, Member<'a>>,
    ) -> Result<Facts, Interrupt> {
        answers.sort_by_key(|(id, _)| *id);
        let size = |answers: &[(RelationId, TupleSet)]| answers.iter().map(|it| it.1.len()).sum();
        let is_wide = answers.first().map(|it| it.0) != answers.last().map(|it| it.0)
            && self.is_worth_tasks(u64::saturating_mul(size(&answers), steps::INDEX_TUPLE));
        let groups = answers.chunk_by_mut(|a, b| a.0 == b.0);
        if !is_wide {
            let mut fresh = Facts::new();
            for group in groups {
                let member = members.get_mut(&group[0].0).expect("it is of this stratum");
                fresh.insert(group[0].0, self.admit_to(member, group)?);
            }
            return Ok(fresh);
        }
        let mut members = members.iter_mut();
        let mut tasks = Vec::from_iter(groups.map(|group| {
            let own = members.find(|(id, _)| **id == group[0].0);
            let (&id, member) = own.expect("both are in order");
            Task {
                writes: vec![id],
                effect: Admission::of(&self.program[id].relation).effect(),
                cost: size(group),
                job: (member, group, TupleSet::new()),
            }
        }));
        self.run_tasks(&mut tasks, |fixpoint, (member, group, added)| {
            fixpoint.admit_to(member, group).map(|new| *added = new)
        })?;
        Ok(tasks
            .into_iter()
            .map(|it| (it.writes[0], it.job.2))
            .collect())
    }

    /// Adds the answers of some rules to their one relation, and returns those that are new.
    fn admit_to(
        &mut self,
        member: &mut Member<'_>,
        answers: &mut [(RelationId, TupleSet)],
    ) -> Result<TupleSet, Interrupt> {
        let id = answers[0].0;
        let (table, monitor) = (&mut self.runner.tables[id], &mut self.runner.monitor);
        // An earlier rule has the first choice.
        let mut chosen =
            (answers.iter_mut()).map(|it| member.choices.filter(std::mem::take(&mut it.1)));
        let mut candidates = chosen.next().unwrap_or_default();
        chosen.for_each(|facts| _ = candidates.add_all(&[], &facts));
        match &mut member.representatives {
            Some(representatives) => representatives.unite(table, &candidates, monitor)?,
            None => admit(table, &self.program[id].relation, &candidates, monitor)?,
        }
        let added = std::mem::take(&mut table.frontier.pending);
        monitor.report().derived += added.difference(&table.given).len();
        table.index_batch(&Delta::of(&added), monitor.pool());
        Ok(added)
    }

    /// Deletes the fresh facts that others subsume, and then those that the survivors subsume. So
    /// of two facts that subsume each other, the older one stays.
    fn subsume(
        &mut self,
        fresh: &mut Facts,
        members: &mut BTreeMap<RelationId, Member<'_>>,
        round: u64,
    ) -> Result<(), Interrupt> {
        let program = self.program;
        for are_victims_fresh in [true, false] {
            let (mut shots, mut deltas, mut steps) = (Vec::new(), Vec::new(), 0u64);
            for (&id, facts) in fresh.iter().filter(|(_, facts)| !facts.is_empty()) {
                let (node, earlier) = (&program[id], shots.len());
                let shot = |rule, join| Shot::new(rule, join, deltas.len());
                if are_victims_fresh {
                    shots.extend(node.subsumptions().map(|rule| shot(rule, rule.for_heads())));
                } else {
                    let readers = node.subsuming_readers.iter();
                    shots.extend(
                        readers.map(|(rule, term)| shot(rule, &rule.variant(*term).answers)),
                    );
                }
                for shot in &shots[earlier..] {
                    steps = steps.saturating_add(self.expected_steps(shot.join, facts.len()));
                }
                deltas.extend((shots.len() > earlier).then(|| Delta::of(facts)));
            }
            let is_wide = shots.len() > 1 && self.is_worth_tasks(steps);
            let mut subsumed = Facts::new();
            self.fire_all(
                shots.into_iter(),
                &deltas,
                round,
                is_wide,
                |_, rule, victims| {
                    subsumed
                        .entry(rule.head.id())
                        .or_default()
                        .add_all(&[], &victims);
                },
            )?;
            drop(deltas);
            for (id, victims) in subsumed {
                self.runner.tables[id].remove_all(&victims);
                fresh.entry(id).or_default().remove_all(&victims);
                (members.entry(id)).and_modify(|member| member.choices.release(&victims));
            }
        }
        Ok(())
    }
}

/// Adds the answers of each rule to `answers`.
fn collect<'a>(answers: &mut Answers) -> impl FnMut(&mut Fixpoint<'a>, &'a CompiledRule, TupleSet) {
    |fixpoint, rule, found| {
        // Admission tells what is new, but not which rule found it.
        let known = &fixpoint.runner.tables[rule.head.id()].full;
        (fixpoint.runner.monitor).credit_in_profile(rule, || found.difference(known).len());
        answers.extend((!found.is_empty()).then(|| (rule.head.id(), found)));
    }
}

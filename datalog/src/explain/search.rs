//! The search for a well-founded proof.
//!
//! A premise from a lower stratum cannot lead back, so it is proved later by a search of its own.
//! Within a stratum, the search goes backwards through all derivations, and a fact counts as proved
//! once all the premises of one of them do. A cycle never gets there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::Inquiry;
use super::links::Links;
use super::opened::{Bindings, Matcher, Opened};
use super::proof::{Derivation, Goal, Graph, Proof, Reason};
use super::words;
use crate::error::{Error, ErrorKind};
use crate::ir::{Argument, Effect, Functor, RelationId, TermKind};
use crate::program::{Compiled, CompiledRule};
use crate::value::{Record, Value};

pub(super) fn prove(
    inquiry: Inquiry,
    relation: RelationId,
    values: Vec<Value>,
) -> Result<Proof, Error> {
    let program = inquiry.version.program.clone();
    let mut prover = Prover {
        program: &program,
        inquiry,
        goals: Vec::new(),
        known: AHashMap::new(),
        tried: AHashSet::new(),
        rules: AHashMap::new(),
        links: AHashMap::new(),
    };
    let index = prover.goal(relation, values);
    let (mut todo, mut seen) = (vec![index], AHashSet::new());
    while let Some(goal) = todo.pop() {
        if !prover.prove_directly(goal)? {
            prover.search(goal)?;
        }
        if let Some(Reason::Derived(derivation)) = &prover.goals[goal].reason {
            todo.extend(
                derivation
                    .premises
                    .iter()
                    .filter(|&&premise| seen.insert(premise)),
            );
        }
    }
    let goals = prover.goals;
    Ok(Proof {
        depth: None,
        graph: Arc::new(Graph { program, goals }),
        index,
    })
}

struct Prover<'a> {
    program: &'a Compiled,
    inquiry: Inquiry,
    goals: Vec<Goal>,
    known: AHashMap<(RelationId, Vec<Value>), usize>,
    /// The goals for which a direct proof has been looked for.
    tried: AHashSet<usize>,
    rules: AHashMap<*const CompiledRule, Rc<(Arc<Opened>, Matcher)>>,
    links: AHashMap<RelationId, Links>,
}

/// The derivations that wait for premises.
#[derive(Default)]
struct Waiting {
    /// Each with its conclusion and the number of premises that it lacks.
    derivations: Vec<(usize, usize, Option<Derivation>)>,
    by_premise: AHashMap<usize, Vec<usize>>,
}

impl Prover<'_> {
    fn goal(&mut self, relation: RelationId, values: Vec<Value>) -> usize {
        *self
            .known
            .entry((relation, values))
            .or_insert_with_key(|(_, values)| {
                self.goals.push(Goal {
                    relation,
                    values: values.clone(),
                    reason: None,
                });
                self.goals.len() - 1
            })
    }

    fn is_proved(&self, goal: usize) -> bool {
        self.goals[goal].reason.is_some()
    }

    /// Proves a goal that is given or follows from lower strata. Tells whether it is now proved.
    fn prove_directly(&mut self, goal: usize) -> Result<bool, Error> {
        if !self.tried.insert(goal) {
            return Ok(self.is_proved(goal));
        }
        let Goal {
            relation, values, ..
        } = &self.goals[goal];
        let (node, values) = (&self.program[*relation], values.clone());
        let given = &self.inquiry.version.tables[*relation].given;
        if node
            .relation
            .find(&values)?
            .is_some_and(|keys| given.contains(&keys))
        {
            self.goals[goal].reason = Some(Reason::Given);
            return Ok(true);
        }
        for rule in &node.base_rules {
            let (opened, matcher) = &*self.open(rule)?;
            if let Some(bindings) = self.inquiry.matches(matcher, &values, true)?.next() {
                self.goals[goal].reason = Some(Reason::Derived(self.derivation(opened, bindings)?));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn search(&mut self, root: usize) -> Result<(), Error> {
        let (mut waiting, mut expanded) = (Waiting::default(), AHashSet::new());
        let mut merged = Vec::new();
        // Goals that would complete a derivation alone come first, and then the nearest.
        let mut frontier = BinaryHeap::from([Reverse((0, 0, root))]);
        while let Some(Reverse((detours, depth, goal))) =
            frontier.pop().filter(|_| !self.is_proved(root))
        {
            if self.is_proved(goal) || !expanded.insert(goal) {
                continue;
            }
            let (node, values) = (
                &self.program[self.goals[goal].relation],
                self.goals[goal].values.clone(),
            );
            let replaces =
                node.relation.declaration().merge.is_some() || node.subsumptions().next().is_some();
            merged.extend(replaces.then_some(goal));
            'rules: for rule in &node.recursive_rules {
                let (opened, matcher) = &*self.open(rule)?;
                let matches: Box<dyn Iterator<Item = Bindings>> = match rule.source.effect {
                    Effect::Explain => Box::new(
                        self.links(rule.source.head)?
                            .matches(&rule.source, &values)
                            .into_iter(),
                    ),
                    _ => Box::new(self.inquiry.matches(matcher, &values, false)?),
                };
                for bindings in matches {
                    let (derivation, mut missing) =
                        (self.derivation(opened, bindings)?, Vec::new());
                    for &premise in &derivation.premises {
                        if self.program[self.goals[premise].relation].stratum == node.stratum
                            && !self.prove_directly(premise)?
                        {
                            missing.push(premise);
                        }
                    }
                    if missing.is_empty() {
                        self.conclude(goal, Reason::Derived(derivation), &mut waiting);
                        break 'rules;
                    }
                    for &premise in &missing {
                        waiting
                            .by_premise
                            .entry(premise)
                            .or_default()
                            .push(waiting.derivations.len());
                        frontier.push(Reverse((detours + missing.len() - 1, depth + 1, premise)));
                    }
                    waiting
                        .derivations
                        .push((goal, missing.len(), Some(derivation)));
                }
            }
        }
        if !self.is_proved(root) {
            self.blame_functors(root)?;
        }
        // Only a merge or a subsumption can hide a derivation, by replacing one of its facts.
        for goal in merged.into_iter().rev().chain([root]) {
            if !self.is_proved(root) {
                self.conclude(goal, Reason::Merged, &mut waiting);
            }
        }
        Ok(())
    }

    /// Fails if only a host's functor can be why `goal`, which holds, has no derivation.
    fn blame_functors(&self, goal: usize) -> Result<(), Error> {
        let Goal {
            relation, values, ..
        } = &self.goals[goal];
        let node = &self.program[*relation];
        let stratum = &self.program[node.stratum];
        let mut rules = (stratum.relations.iter()).flat_map(|&id| &self.program[id].rules);
        let calls_host = rules.any(|rule| rule.source.calls(|it| matches!(it, Functor::Host(_))));
        if !calls_host || stratum.has_merge || stratum.has_rounds {
            return Ok(());
        }
        let message = format!(
            "`{}` cannot be derived again, as a functor now fails or gives another result",
            words::fact(node.relation.name(), values)
        );
        Err(Error::plain(ErrorKind::Evaluation, message))
    }

    /// Gives a goal its reason, and so each goal that waited for nothing else.
    fn conclude(&mut self, goal: usize, reason: Reason, waiting: &mut Waiting) {
        let mut proved = vec![(goal, reason)];
        while let Some((goal, reason)) = proved.pop() {
            self.goals[goal].reason.get_or_insert(reason);
            for index in waiting.by_premise.remove(&goal).unwrap_or_default() {
                let (conclusion, missing, derivation) = &mut waiting.derivations[index];
                *missing -= 1;
                proved.extend(
                    derivation
                        .take_if(|_| *missing == 0)
                        .map(|derivation| (*conclusion, Reason::Derived(derivation))),
                );
            }
        }
    }

    fn derivation(&mut self, rule: &Arc<Opened>, bindings: Bindings) -> Result<Derivation, Error> {
        // Hashing and comparing a record take as long as printing it.
        if !bindings.iter().flatten().all(Value::is_printable) {
            let limit = Record::MAX_TEXT >> 20;
            let message = format!(
                "a record of the proof is longer than {limit} MiB as text, which is the limit"
            );
            return Err(Error::plain(ErrorKind::Fact, message));
        }
        let value = |argument: &Argument| match argument {
            Argument::Var(var) => bindings[var.0 as usize].clone(),
            Argument::Constant(value) => Some(value.clone()),
            Argument::Wildcard => None,
        };
        let premises = rule.rule.body.iter().filter_map(|term| match &term.kind {
            TermKind::Positive(atom) => Some(self.goal(
                atom.relation,
                atom.arguments.iter().filter_map(value).collect(),
            )),
            _ => None,
        });
        Ok(Derivation {
            premises: premises.collect(),
            rule: rule.clone(),
            bindings,
        })
    }

    fn links(&mut self, relation: RelationId) -> Result<&Links, Error> {
        Ok(match self.links.entry(relation) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Links::new(&mut self.inquiry, relation)?),
        })
    }

    fn open(&mut self, rule: &CompiledRule) -> Result<Rc<(Arc<Opened>, Matcher)>, Error> {
        let key = std::ptr::from_ref(rule);
        if !self.rules.contains_key(&key) {
            let opened = Opened::new(&rule.source, &self.inquiry.version);
            let matcher = opened.matcher(
                [&opened.equations[..], &opened.rule.body].concat(),
                self.program,
            )?;
            self.rules.insert(key, Rc::new((Arc::new(opened), matcher)));
        }
        Ok(self.rules[&key].clone())
    }
}

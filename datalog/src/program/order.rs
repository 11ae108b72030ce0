//! Keeps the strata in order as rules are added, and records which rules read each relation.
//!
//! Most new rules read only what lies below their heads, and change no stratum. One that reads a
//! higher relation may close a cycle, or need its head to be derived later. Its head, and all that
//! depends on that, is then taken out, stratified again with the new relations, and put on top.
//! Nothing that stays reads what moves, so the rest of the order still holds.

use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::AHashMap;

use super::compiled::Node;
use super::{Compiled, CompiledRule, Stratum, StratumId};
use crate::error::Error;
use crate::ir::{self, Effect, Functor, RelationId};

/// The strata that an addition puts on top of a program.
pub(super) struct Reordering {
    /// The old strata that they replace.
    dissolved: BTreeSet<StratumId>,
    /// The old rules of those.
    moved_rules: Vec<Arc<CompiledRule>>,
    strata: Vec<(StratumId, Vec<RelationId>)>,
    stratum_of: AHashMap<RelationId, StratumId>,
}

impl Reordering {
    /// Fails if the program, with `new`, has no strata.
    pub fn new(program: &Compiled, new: &ir::Program) -> Result<Self, Error> {
        let dissolved = displaced_strata(program, &new.rules);
        let members = dissolved.iter().flat_map(|&id| &program[id].relations);
        let (mut relations, mut moved_rules) = (Vec::new(), Vec::new());
        for node in members.map(|&id| &program[id]) {
            relations.push(node.relation.declaration());
            let laws = node
                .recursive_rules
                .iter()
                .filter(|rule| rule.source.effect == Effect::Explain);
            moved_rules.extend(laws.chain(&node.rules).cloned());
        }
        relations.extend(&new.relations);
        let names: AHashMap<_, _> = relations.iter().map(|it| (it.id, &it.name)).collect();
        let ids: Vec<RelationId> = relations.iter().map(|relation| relation.id).collect();
        let rules = moved_rules
            .iter()
            .map(|rule| &rule.source)
            .chain(&new.rules);
        let rules: Vec<&ir::Rule> = rules
            .filter(|rule| names.contains_key(&rule.head))
            .collect();
        let groups = ir::stratify(&ids, &rules, &|id| names[&id].clone())?;

        let first = program.strata.last().map_or(0, |(id, _)| id as usize + 1);
        let strata: Vec<_> = (first..).map(StratumId).zip(groups).collect();
        let stratum_of = (strata.iter())
            .flat_map(|(stratum, ids)| ids.iter().map(|&id| (id, *stratum)))
            .collect();
        Ok(Self {
            dissolved,
            moved_rules,
            strata,
            stratum_of,
        })
    }

    /// The stratum that `relation` is about to have in `program`.
    pub fn stratum(&self, program: &Compiled, relation: RelationId) -> StratumId {
        (self.stratum_of.get(&relation).copied()).unwrap_or_else(|| program[relation].stratum)
    }

    /// Puts the strata in place, and adds `new_rules` to them. The new relations must have nodes.
    pub fn apply(self, program: &mut Compiled, new_rules: &[Arc<CompiledRule>]) {
        for id in self.dissolved {
            program.strata.remove(id.0 as u64);
        }
        for (id, relations) in self.strata {
            let mut stratum = Stratum {
                relations,
                is_recursive: false,
                has_merge: false,
                has_rounds: false,
                reads: Vec::new(),
                merges: Default::default(),
            };
            for &relation in &stratum.relations {
                let node = program.node_mut(relation);
                *node = Node::unlinked(node.relation.clone(), node.facts.clone());
                node.stratum = id;
                let ir::Relation { merge, traits, .. } = node.relation.declaration();
                stratum.has_merge |= merge.is_some();
                stratum.has_rounds |= *traits != ir::Traits::default();
            }
            program.strata.insert(id.0 as u64, Arc::new(stratum));
        }
        // A relation that stays already lists the moved rules among its higher readers.
        for rule in &self.moved_rules {
            program.place(rule, |read| self.stratum_of.contains_key(&read));
        }
        new_rules
            .iter()
            .for_each(|rule| program.place(rule, |_| true));
    }
}

/// The strata whose place `rules` put in doubt, and all that depend on those.
fn displaced_strata(program: &Compiled, rules: &[ir::Rule]) -> BTreeSet<StratumId> {
    if program.has_trace {
        // A `debug_delta` moves down into the relation that it reads, once that is recursive.
        return program.nodes().map(|node| node.stratum).collect();
    }
    let (mut frontier, mut new_readers) = (Vec::new(), AHashMap::<_, Vec<StratumId>>::new());
    for (rule, head) in rules
        .iter()
        .filter_map(|rule| Some((rule, program.get(rule.head)?.stratum)))
    {
        frontier.extend((!fits(program, rule, head)).then_some(head));
        rule.for_each_atom(|atom, _| new_readers.entry(atom.relation).or_default().push(head));
    }
    let mut displaced = BTreeSet::new();
    while let Some(stratum) = frontier.pop() {
        if displaced.insert(stratum) {
            for &relation in &program[stratum].relations {
                let readers = program[relation].higher_readers.iter();
                frontier.extend(readers.map(|(rule, _)| program[rule.head.id()].stratum));
                frontier.extend(new_readers.remove(&relation).unwrap_or_default());
            }
        }
    }
    displaced
}

/// Whether the rule can join the stratum `own` of its head as things stand.
fn fits(program: &Compiled, rule: &ir::Rule, own: StratumId) -> bool {
    let may_recur = !rule.calls(|functor| matches!(functor, Functor::Counter));
    rule.body.iter().all(|outer| {
        let mut fits = true;
        outer.for_each(&mut |term| {
            if let ir::TermKind::Positive(atom) | ir::TermKind::Negative(atom) = &term.kind {
                fits &= program.get(atom.relation).is_some_and(|read| {
                    read.stratum < own
                        || read.stratum == own && may_recur && outer.positive_atom().is_some()
                });
            }
        });
        fits
    })
}

impl Compiled {
    /// Lists the rule with its head, and with each relation that it reads and that `lacks` it.
    fn place(&mut self, rule: &Arc<CompiledRule>, lacks: impl Fn(RelationId) -> bool) {
        let (head, query, effect) = (rule.head.id(), &rule.whole.query, rule.source.effect);
        if effect == Effect::Explain {
            return self.node_mut(head).recursive_rules.push(rule.clone());
        }
        let (own, mut is_recursive) = (self[head].stratum, false);
        for id in query.all_terms() {
            let Some(atom) = query.term(id).atom() else {
                continue;
            };
            let read = self[atom.relation].stratum;
            let is_victim =
                effect == Effect::Delete && atom.relation == head && atom.arguments == query.head;
            if read != own
                && let Err(position) = self[own].reads.binary_search(&read)
            {
                self.stratum_mut(own).reads.insert(position, read);
            }
            if is_victim || !lacks(atom.relation) {
                continue;
            }
            is_recursive |= read == own;
            let node = self.node_mut(atom.relation);
            let reader = (rule.clone(), id);
            match (read == own, atom.relation == head) {
                (true, _) if effect == Effect::Delete => node.subsuming_readers.push(reader),
                (true, true) => node.own_readers.push(reader),
                (true, false) => node.mutual_readers.push(reader),
                (false, _) => node.higher_readers.push(reader),
            }
        }
        let stratum = self.stratum_mut(own);
        stratum.is_recursive |= is_recursive;
        stratum.has_rounds |=
            effect == Effect::Delete || rule.source.calls(|it| matches!(it, Functor::Round));
        let node = self.node_mut(head);
        node.rules.push(rule.clone());
        match effect {
            Effect::Delete => {}
            _ if is_recursive => node.recursive_rules.push(rule.clone()),
            _ => node.base_rules.push(rule.clone()),
        }
    }
}

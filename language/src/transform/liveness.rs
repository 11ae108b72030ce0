//! Which rules can fire, and which relations the results need, in a closed run.

use ahash::{AHashMap, AHashSet};

use crate::ir::{Effect, RelationId, Rule};

/// The relations that can hold a fact.
pub struct Liveness<'a> {
    rules: Vec<&'a Rule>,
    can_hold: AHashSet<RelationId>,
}

impl<'a> Liveness<'a> {
    /// Runs the rules as if no relation had columns, on the relations that are `given` facts. A
    /// count of missing atoms for each rule makes that linear, as in Horn satisfiability.
    pub fn new(
        rules: impl IntoIterator<Item = &'a Rule>,
        given: impl IntoIterator<Item = RelationId>,
    ) -> Self {
        let (rules, mut frontier) = (Vec::from_iter(rules), Vec::from_iter(given));
        let (mut missing, mut readers) = (Vec::new(), AHashMap::<_, Vec<usize>>::new());
        for (index, rule) in rules.iter().enumerate() {
            (rule.positive_atoms())
                .for_each(|atom| readers.entry(atom.relation).or_default().push(index));
            missing.push(rule.positive_atoms().count());
            frontier.extend((missing[index] == 0).then_some(rule.head));
        }
        let mut can_hold = AHashSet::new();
        while let Some(relation) = frontier.pop() {
            can_hold.insert(relation);
            for index in readers.remove(&relation).into_iter().flatten() {
                missing[index] -= 1;
                frontier.extend((missing[index] == 0).then_some(rules[index].head));
            }
        }
        Self { rules, can_hold }
    }

    /// Like [`Liveness::new`], but by Soufflé's weaker test: a relation is empty only if each of its
    /// rules reads one that is known to be. So a recursion without a start counts as holding facts.
    pub fn assuming_recursions_start(
        rules: impl IntoIterator<Item = &'a Rule>,
        given: impl IntoIterator<Item = RelationId>,
    ) -> Self {
        let (rules, given) = (Vec::from_iter(rules), AHashSet::from_iter(given));
        let mut liveness = Self {
            can_hold: given.clone(),
            rules,
        };
        liveness
            .can_hold
            .extend(liveness.rules.iter().map(|rule| rule.head));
        loop {
            let derives = |rule: &&&Rule| rule.effect != Effect::Explain && liveness.can_fire(rule);
            let mut can_hold = given.clone();
            can_hold.extend(liveness.rules.iter().filter(derives).map(|rule| rule.head));
            if can_hold.len() == liveness.can_hold.len() {
                return liveness;
            }
            liveness.can_hold = can_hold;
        }
    }

    pub(crate) fn is_always_empty(&self, relation: RelationId) -> bool {
        !self.can_hold.contains(&relation)
    }

    pub fn can_fire(&self, rule: &Rule) -> bool {
        !rule
            .positive_atoms()
            .any(|atom| self.is_always_empty(atom.relation))
    }

    /// The `results`, and the relations that they read through rules that can fire.
    pub fn needed_by(&self, results: impl IntoIterator<Item = RelationId>) -> AHashSet<RelationId> {
        reachable(
            self.rules
                .iter()
                .copied()
                .filter(|rule| self.can_fire(rule)),
            results,
        )
    }
}

/// The `roots`, and the relations that they read through `rules`.
pub(super) fn reachable<'a>(
    rules: impl IntoIterator<Item = &'a Rule>,
    roots: impl IntoIterator<Item = RelationId>,
) -> AHashSet<RelationId> {
    let mut reads = AHashMap::<_, Vec<RelationId>>::new();
    for rule in rules {
        rule.for_each_atom(|atom, _| reads.entry(rule.head).or_default().push(atom.relation));
    }
    let (mut reached, mut frontier) = (AHashSet::new(), Vec::from_iter(roots));
    while let Some(relation) = frontier.pop() {
        reached.insert(relation);
        frontier.extend(reads.remove(&relation).unwrap_or_default());
    }
    reached
}

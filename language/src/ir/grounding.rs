//! Which variables of a conjunction get values.
//!
//! A term can be evaluated in one or more *modes*. `x = y` binds `x` once `y` is known, or the
//! other way round; an atom needs nothing and binds all its variables. [`propagate`] applies modes
//! until nothing more follows. The checker, the rewrites and the planner each describe their own
//! terms as modes, and share that one fixpoint.

use std::hash::Hash;

use ahash::AHashSet;

use super::{Comparison, Expr, Term, TermKind, Var};
use crate::value::deeply;

/// One way to evaluate a term. `V` names a variable.
#[derive(Clone)]
pub struct Mode<V> {
    /// The position of the term in its conjunction.
    pub term: usize,
    /// The variables that must have values first.
    pub needs: Vec<V>,
    /// The variables that have values afterwards.
    pub gives: Vec<V>,
}

/// The variables that have values.
pub trait Grounded<V> {
    fn has(&self, variable: V) -> bool;
    fn add(&mut self, variable: V);
}

impl Grounded<usize> for [bool] {
    fn has(&self, variable: usize) -> bool {
        self[variable]
    }

    fn add(&mut self, variable: usize) {
        self[variable] = true;
    }
}

impl Grounded<Var> for [bool] {
    fn has(&self, variable: Var) -> bool {
        self[variable.index()]
    }

    fn add(&mut self, variable: Var) {
        self[variable.index()] = true;
    }
}

impl<V: Hash + Eq> Grounded<V> for AHashSet<V> {
    fn has(&self, variable: V) -> bool {
        self.contains(&variable)
    }

    fn add(&mut self, variable: V) {
        self.insert(variable);
    }
}

/// Adds to `grounded` all that follows by `modes`. Returns the modes that applied, in an order in
/// which they can be evaluated.
pub fn propagate<V: Copy>(
    mut modes: Vec<Mode<V>>,
    grounded: &mut (impl Grounded<V> + ?Sized),
) -> Vec<Mode<V>> {
    let mut applied = Vec::new();
    loop {
        let before = applied.len();
        applied.extend(modes.extract_if(.., |mode| {
            let is_ready = mode.needs.iter().all(|&variable| grounded.has(variable));
            if is_ready {
                mode.gives
                    .iter()
                    .for_each(|&variable| grounded.add(variable));
            }
            is_ready
        }));
        if applied.len() == before {
            return applied;
        }
    }
}

/// Marks the variables that get values from `body` and from those that are marked already.
pub fn spread(body: &[Term], is_grounded: &mut [bool]) {
    let modes = body
        .iter()
        .enumerate()
        .flat_map(|(position, term)| modes(position, term));
    propagate(modes.collect(), is_grounded);
}

/// The ways in which `term` can bind variables. A negation or an inequality has none.
pub(crate) fn modes(position: usize, term: &Term) -> Vec<Mode<Var>> {
    let mode = |needs, gives| Mode {
        term: position,
        needs,
        gives,
    };
    match &term.kind {
        TermKind::Positive(_) => vec![mode(Vec::new(), term.variables())],
        TermKind::Compare(Comparison::Eq, left, right) => vec![
            mode(right.variables(), matched(left)),
            mode(left.variables(), matched(right)),
        ],
        TermKind::Aggregate(aggregate) => {
            vec![mode(aggregate.parameters.clone(), vec![aggregate.result])]
        }
        TermKind::Negative(_) | TermKind::Compare(..) => Vec::new(),
    }
}

/// The variables that get values when `pattern` is equal to something that has one.
fn matched(pattern: &Expr) -> Vec<Var> {
    match pattern {
        Expr::Var(var) => vec![*var],
        _ => deeply(|| {
            pattern
                .parts()
                .into_iter()
                .flatten()
                .flat_map(matched)
                .collect()
        }),
    }
}

//! How each relation is stored: the order of its columns, and their encodings.
//!
//! A relation's first columns can be looked up without an index, and its last ones move from rule
//! to rule as whole subtries. So a recursive relation stores first the columns that its recursion
//! looks up, and last those that it only copies. A relation that takes such a column from it follows its order, and any
//! other keeps the declared one.

mod constants;
mod encoding;

use ahash::AHashMap;

use super::subsumed_column;
use crate::ir::{Argument, Atom, Comparison, Effect, Expr, Relation, RelationId, Rule, TermKind};
use crate::keys::Encoding;
use crate::value::Type;

/// The stored form of a relation. It never changes, so that versions can be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    /// For each stored column in turn, its declared position.
    pub order: Vec<usize>,
    /// For each stored column in turn.
    pub encodings: Vec<Encoding>,
}

type Column = (RelationId, usize);

/// Lays out new `relations` to suit `rules`. A stratum has a greater number than those it reads.
pub(crate) fn choose_layouts(
    relations: &[Relation],
    rules: &[Rule],
    stratum: &dyn Fn(RelationId) -> usize,
) -> Vec<Layout> {
    let mut scores = AHashMap::<Column, Score>::new();
    let mut deriving = Vec::from_iter(rules.iter().filter(|rule| rule.effect == Effect::Derive));
    for rule in &deriving {
        score(rule, &|id| stratum(id) == stratum(rule.head), &mut scores);
    }
    let constants = constants::constant_columns(rules);
    let mut orders = AHashMap::<RelationId, Vec<usize>>::new();
    let subsumed = |rule: &Rule| Some((rule.head, subsumed_column(rule)?.0));
    let subsumed: AHashMap<_, _> = rules.iter().filter_map(subsumed).collect();
    for relation in relations {
        let mut merged = relation.merged_columns();
        merged.extend(subsumed.get(&relation.id).filter(|_| merged.is_empty()));
        for &column in &merged {
            // It is looked up by all the others.
            scores.insert(
                (relation.id, column),
                Score {
                    lookups: 1,
                    ..Score::default()
                },
            );
        }
        let mut order = Vec::from_iter(0..relation.columns.len());
        if order
            .iter()
            .any(|&column| scores.contains_key(&(relation.id, column)))
        {
            order.sort_by_key(|&column| {
                scores
                    .get(&(relation.id, column))
                    .copied()
                    .unwrap_or_default()
            });
            // A set of the last column would have one member if that column were constant.
            let varies = |&column: &usize| !constants.contains(&(relation.id, column));
            if let Some(last) = order.iter().rposition(varies).filter(|_| merged.is_empty()) {
                order[last..].rotate_left(1);
            }
            orders.insert(relation.id, order);
        }
    }
    deriving.sort_by_key(|rule| stratum(rule.head));
    for rule in deriving {
        if !orders.contains_key(&rule.head)
            && let Some(order) = inherited_order(rule, &orders)
        {
            orders.insert(rule.head, order);
        }
    }
    let computed = encoding::computed_columns(relations, rules);
    let layout = |relation: &Relation| {
        let declared = || (0..relation.columns.len()).collect();
        let order: Vec<usize> = orders.remove(&relation.id).unwrap_or_else(declared);
        let encoding = |&column: &usize| {
            let (ty, is_computed) = (
                relation.columns[column].ty,
                computed.contains(&(relation.id, column)),
            );
            Encoding {
                ty,
                is_coded: matches!(ty, Type::Number | Type::Unsigned) && !is_computed,
            }
        };
        Layout {
            encodings: order.iter().map(encoding).collect(),
            order,
        }
    };
    relations.iter().map(layout).collect()
}

/// If the head of `rule` takes the last stored column of an atom unchanged: the order in which that
/// atom has the head's columns, after those that it lacks.
fn inherited_order(rule: &Rule, orders: &AHashMap<RelationId, Vec<usize>>) -> Option<Vec<usize>> {
    let inherit = |source: &Atom| {
        let order = orders.get(&source.relation)?;
        let position = |&column: &usize| match &rule.arguments[column] {
            Expr::Var(var) => {
                (order.iter()).position(|&at| source.arguments[at] == Argument::Var(*var))
            }
            _ => None,
        };
        let mut inherited = Vec::from_iter(0..rule.arguments.len());
        inherited.sort_by_key(position);
        let last = &source.arguments[*order.last()?];
        let uses = rule
            .positive_atoms()
            .filter(|atom| atom.arguments.contains(last));
        (position(inherited.last()?) == Some(order.len() - 1) && uses.count() == 1)
            .then_some(inherited)
    };
    rule.positive_atoms().find_map(inherit)
}

/// How well a column suits the end of its relation's order. Greater is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// Falls each time that a recursive rule looks the column up.
    lookups: i64,
    /// Rises each time that one copies it from a recursive atom to its head.
    copies: i64,
    /// Both together, in the rules that select by a constant. Those see few of the facts.
    selections: i64,
}

/// Adds what a rule says of the columns of the relations in its own stratum.
fn score(
    rule: &Rule,
    is_recursive: &dyn Fn(RelationId) -> bool,
    scores: &mut AHashMap<Column, Score>,
) {
    // For each variable, its uses in recursive atoms and in other terms.
    let mut uses = vec![(0, 0); rule.variables.len()];
    let mut is_selective = false;
    for term in &rule.body {
        match &term.kind {
            TermKind::Positive(atom) | TermKind::Negative(atom) => {
                for argument in &atom.arguments {
                    match (argument, is_recursive(atom.relation)) {
                        (Argument::Var(var), true) => uses[var.0 as usize].0 += 1,
                        (Argument::Var(var), false) => uses[var.0 as usize].1 += 1,
                        (Argument::Constant(_), true) => is_selective = true,
                        _ => {}
                    }
                }
            }
            // A variable that an equation computes is looked up like one that another atom binds.
            TermKind::Compare(Comparison::Eq, Expr::Var(var), _)
            | TermKind::Compare(Comparison::Eq, _, Expr::Var(var)) => uses[var.0 as usize].1 += 1,
            _ => {}
        }
    }
    let mut add = |column, lookups: i64, copies| {
        let score = scores.entry(column).or_default();
        if is_selective {
            score.selections += copies - lookups;
        } else {
            score.lookups -= lookups;
            score.copies += copies;
        }
    };
    rule.for_each_atom(|atom, _| {
        let arguments = atom.arguments.iter().enumerate();
        for (column, argument) in arguments.filter(|_| is_recursive(atom.relation)) {
            // Only a join with another recursive atom reads the whole relation by this column.
            let lookups = match argument {
                Argument::Var(var) if uses[var.0 as usize].0 > 1 => 3,
                Argument::Var(var) if uses[var.0 as usize].1 > 0 => 2,
                Argument::Constant(_) => 2,
                _ => 0,
            };
            add((atom.relation, column), lookups, 0);
        }
    });
    for (column, argument) in rule.arguments.iter().enumerate() {
        if let Expr::Var(var) = argument {
            // A column that no other atom looks at moves most freely.
            let copies = match uses[var.0 as usize] {
                (1, 0) => 4,
                (1, _) => 2,
                (0, _) => continue,
                _ => 1,
            };
            add((rule.head, column), 0, copies);
        } else if combines_recursive_atoms(rule, argument, is_recursive) {
            // Its operands are paired one by one, as the keys of a join are.
            add((rule.head, column), 6, 0);
        }
    }
}

/// Whether `expr` is an operator between columns of two recursive atoms, such as a sum of lengths.
fn combines_recursive_atoms(
    rule: &Rule,
    expr: &Expr,
    is_recursive: &dyn Fn(RelationId) -> bool,
) -> bool {
    let Expr::Call(call) = expr else {
        return false;
    };
    let source = |operand: &Expr| {
        let Expr::Var(var) = operand else {
            return None;
        };
        rule.positive_atoms().position(|atom| {
            is_recursive(atom.relation) && atom.arguments.contains(&Argument::Var(*var))
        })
    };
    let mut sources = call.arguments.iter().filter_map(source);
    let first = sources.next();
    call.functor.is_operator() && sources.any(|other| Some(other) != first)
}

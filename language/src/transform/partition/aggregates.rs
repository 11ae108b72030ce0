//! Splits an aggregate over whole relations into one for each process, and one over their results.
//!
//! `n = count : path(x, y)` becomes `n = sum c : part(p, c)`, where each process derives `part` with
//! its own number as `p`, from the bindings that it owns. An aggregate with parameters needs no such
//! thing, since its groups can be divided.

use ahash::AHashSet;

use super::stages::head_relation;
use crate::ir::{Aggregate, Argument, Expr, Fold, Program, RelationId, Rule, Term, TermKind};
use crate::transform::survey::is_movable;
use crate::value::{Type, Value};

/// Rewrites `program` for the process `index`, and returns the relations of the parts.
pub(super) fn split_totals(
    program: &mut Program,
    index: usize,
    next_id: &mut u32,
) -> AHashSet<RelationId> {
    let mut parts = Vec::new();
    for rule in &mut program.rules {
        for position in 0..rule.body.len() {
            let Some(part) = part_of(rule, &rule.body[position], index, RelationId(*next_id))
            else {
                continue;
            };
            *next_id += 1;
            let relation = head_relation(&part, format!("total#{}", parts.len() + 1));
            let [process, value] = [0, 1].map(|at| rule.fresh_variable(&relation.columns[at]));
            let atom = rule.atom(part.head, [process, value].map(Argument::Var).into());
            if let TermKind::Aggregate(total) = &mut rule.body[position].kind {
                total.fold = if total.fold == Fold::Count {
                    Fold::Sum
                } else {
                    total.fold
                };
                (total.target, total.body) = (Some(Expr::Var(value)), vec![atom]);
            }
            program.relations.push(relation);
            parts.push(part);
        }
    }
    let ids = parts.iter().map(|part| part.head).collect();
    program.rules.extend(parts);
    ids
}

/// The rule for one process's part of `term`, if that is an aggregate that can be split.
fn part_of(rule: &Rule, term: &Term, index: usize, head: RelationId) -> Option<Rule> {
    let TermKind::Aggregate(Aggregate {
        result,
        fold,
        parameters,
        body,
        ..
    }) = &term.kind
    else {
        return None;
    };
    // A sum of floats depends on its order.
    let is_associative = matches!(fold, Fold::Count | Fold::Sum | Fold::Min | Fold::Max)
        && !matches!(
            rule.variables[result.index()].ty,
            Type::Float | Type::Record
        );
    let mut atoms = body.iter().filter_map(Term::positive_atom);
    let has_key = atoms.any(|atom| atom.variables().next().is_some());
    (is_associative && has_key && parameters.is_empty() && is_movable(term)).then(|| Rule {
        arguments: vec![
            Expr::Constant(Value::Number(index as i64)),
            Expr::Var(*result),
        ],
        body: vec![term.clone()],
        variables: rule.variables.clone(),
        ..Rule::empty(head, &rule.span)
    })
}

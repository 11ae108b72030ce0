//! Comparisons that can narrow a join, for [`key_joins`](super::key_joins).
//!
//! The engine seeks a column that lies between two bounds, and finds the spans around a point if
//! both ends are columns. An end that is computed, as in `start <= p, p < start + length`, must first
//! become a column of an index.

use crate::ir::{Column, Comparison, Expr, Functor, Rule, Term, TermKind, Var};
use crate::value::Type;

use super::survey::is_movable;

/// Turns `max(a, b) < min(c, d)` into four comparisons, and gives each computed side a variable.
pub(super) fn name_bounds(body: &mut Vec<Term>, rule: &mut Rule) {
    for mut term in std::mem::take(body) {
        if let TermKind::Aggregate(aggregate) = &mut term.kind {
            name_bounds(&mut aggregate.body, rule);
        }
        let Some((comparison, low, high)) = ascending(&term, rule).filter(|_| is_movable(&term))
        else {
            body.push(term);
            continue;
        };
        let (span, mut kinds) = (&term.span, Vec::new());
        let mut name = |side: &Expr| match side {
            Expr::Call(call) if !side.variables().is_empty() => {
                let (name, ty, shape) = (String::new(), call.ty, None);
                let var = Expr::Var(rule.fresh_variable(&Column { name, ty, shape }));
                kinds.push(TermKind::Compare(Comparison::Eq, var.clone(), side.clone()));
                var
            }
            _ => side.clone(),
        };
        let [lows, highs] = [(low, "max"), (high, "min")]
            .map(|(side, extreme)| Vec::from_iter(operands(side, extreme).iter().map(&mut name)));
        for low in &lows {
            let compare = |high: &Expr| TermKind::Compare(comparison, low.clone(), high.clone());
            kinds.extend(highs.iter().map(compare));
        }
        body.extend(kinds.into_iter().map(|kind| Term {
            kind,
            span: span.clone(),
        }));
    }
}

/// How many comparisons of order a body has, in its aggregates too.
pub(super) fn count(body: &[Term], rule: &Rule) -> usize {
    let mut count = 0;
    for term in body {
        term.for_each(&mut |term| count += usize::from(ascending(term, rule).is_some()));
    }
    count
}

/// The two arguments of the built-in `extreme` on integers, or else the expression itself.
fn operands<'e>(expr: &'e Expr, extreme: &str) -> &'e [Expr] {
    match expr {
        Expr::Call(call)
            if matches!(call.functor, Functor::Function(_))
                && call.functor.spelling(call.ty) == extreme
                && (call.ty != Type::Float && call.arguments.len() == 2) =>
        {
            &call.arguments
        }
        _ => std::slice::from_ref(expr),
    }
}

/// A comparison of numbers as `<` or `<=`, with its lower and its higher side.
fn ascending<'t>(term: &'t Term, rule: &Rule) -> Option<(Comparison, &'t Expr, &'t Expr)> {
    let TermKind::Compare(comparison, left, right) = &term.kind else {
        return None;
    };
    match comparison {
        _ if matches!(rule.type_of(left), Type::Symbol | Type::Record) => None,
        Comparison::Lt | Comparison::Le => Some((*comparison, left, right)),
        Comparison::Gt | Comparison::Ge => Some((comparison.mirrored(), right, left)),
        Comparison::Eq | Comparison::Ne => None,
    }
}

/// Each pair of unbound variables that follow from one atom, of which the first lies below a bound
/// variable and the second above one. They may be the same.
pub(super) fn enclosed(
    body: &[Term],
    rule: &Rule,
    follows: &[bool],
    is_bound: &[bool],
) -> Vec<[Var; 2]> {
    let pairs = body.iter().filter_map(|term| {
        let (_, low, high) = ascending(term, rule)?;
        low.as_var().zip(high.as_var())
    });
    let is_limited = |&(own, limit): &(Var, Var)| {
        follows[own.index()] && !is_bound[own.index()] && is_bound[limit.index()]
    };
    let above = pairs
        .clone()
        .map(|(low, high)| (high, low))
        .filter(is_limited);
    let with_above = |(below, _)| above.clone().map(move |(above, _)| [below, above]);
    pairs.filter(is_limited).flat_map(with_above).collect()
}

//! Whether a rule is monotone in the merged values that it reads from its own stratum.
//!
//! A relation with merged columns forgets the values that it has beaten, and so what was derived
//! from them. It can be repaired only if that loses nothing: better values must pass the same
//! tests, and give the same key a value at least as good. Sums are taken not to overflow.

use std::collections::BTreeSet;

use super::query::{Expr, Query, Reg, Term};
use crate::ir::{self, Comparison, Functor, Merge, RelationId, TermKind};
use crate::value::key::{float_key, number_key};
use crate::value::{Type, deeply};

/// The last stored columns of a relation, which are a function of the others, its *key*.
#[derive(Clone)]
pub(crate) struct Merged {
    pub merge: Merge,
    pub width: usize,
}

/// How the merged value of a monotone rule's head follows those of its body.
#[derive(Default)]
pub(crate) struct Monotone {
    /// False if it goes through a functor that is only trusted to be monotone.
    pub is_proved: bool,
    /// Whether it improves whenever one of them does, as a sum of integers does.
    pub is_strict: bool,
    /// If it is never better than any of them (Knuth's *superior* functions): on what condition.
    pub superior_if: Option<Vec<Weight>>,
}

/// A stored column of a lower stratum, none of whose values may improve what it is added to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Weight {
    pub relation: RelationId,
    pub column: usize,
    /// The least and the greatest key that it may hold.
    pub bounds: (u64, u64),
}

/// How a register follows the merged values that it is computed from.
#[derive(Clone, PartialEq)]
struct Trend {
    /// The registers of those values.
    sources: BTreeSet<Reg>,
    /// Whether it rises as they get worse, or falls. `None` if that is not known.
    rises: Option<bool>,
    is_strict: bool,
    superior_if: Option<Vec<Weight>>,
}

/// Whether a worse value is a greater one.
fn worse_is_greater(merge: &Merge) -> Option<bool> {
    match merge {
        Merge::Min => Some(true),
        Merge::Max => Some(false),
        Merge::Host(_) | Merge::Lattices(_) => None,
    }
}

impl Query {
    /// `None` unless the rule is monotone. `own` tells of a relation whether it is in the rule's
    /// stratum, and if so how it merges.
    pub fn monotone<'m>(
        &self,
        head: Option<&Merged>,
        own: impl Fn(RelationId) -> Option<Option<&'m Merged>>,
    ) -> Option<Monotone> {
        let (mut trends, mut reads_set) = (vec![None; self.registers.len()], false);
        for &id in &self.body {
            let Term::Present(atom) = self.term(id) else {
                continue;
            };
            reads_set |= matches!(own(atom.relation), Some(None));
            let Some(merged) = own(atom.relation).flatten() else {
                continue;
            };
            for &reg in &atom.arguments[atom.arguments.len() - merged.width..] {
                trends[reg.0] = Some(Trend {
                    sources: [reg].into(),
                    rises: worse_is_greater(&merged.merge),
                    is_strict: true,
                    superior_if: Some(Vec::new()),
                });
            }
        }
        let sources = trends.iter().flatten().count();
        self.spread(&mut trends, &|relation| own(relation).is_none())?;
        let (key, value) = (self.head).split_at(self.head.len() - head.map_or(0, |it| it.width));
        if key.iter().any(|reg| trends[reg.0].is_some()) {
            return None;
        }
        let wanted = head.and_then(|head| worse_is_greater(&head.merge));
        let Some(trend) = value.iter().find_map(|reg| trends[reg.0].clone()) else {
            let is_base = sources == 0 && !reads_set;
            return Some(Monotone {
                is_proved: true,
                is_strict: is_base,
                superior_if: is_base.then(Vec::new),
            });
        };
        match trend.rises.zip(wanted) {
            Some((rises, wanted)) if rises != wanted => None,
            None => Some(Monotone::default()),
            Some(_) => {
                let reads_all = trend.sources.len() == sources && !reads_set;
                Some(Monotone {
                    is_proved: true,
                    is_strict: trend.is_strict && reads_all,
                    superior_if: trend.superior_if.filter(|_| reads_all),
                })
            }
        }
    }

    /// Finds the trends of the computed registers. `None` if a term may fail for a better value.
    fn spread(
        &self,
        trends: &mut [Option<Trend>],
        is_lower: &dyn Fn(RelationId) -> bool,
    ) -> Option<()> {
        let terms = || self.body.iter().map(|&id| self.term(id));
        let mut binders =
            Vec::from_iter(self.registers.iter().map(|it| it.constant.iter().count()));
        for term in terms() {
            match term {
                Term::Present(atom) => atom.arguments.iter().for_each(|reg| binders[reg.0] += 1),
                _ => term.result().iter().for_each(|reg| binders[reg.0] += 1),
            }
        }
        // Terms come in no order of dependence, so this passes over them until nothing changes.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for term in terms() {
                if let Term::Let(result, expr) = term
                    && let Some(trend) = self.trend(expr, trends, is_lower)
                {
                    if binders[result.0] > 1 {
                        return None;
                    }
                    has_changed |= trends[result.0].as_ref() != Some(&trend);
                    trends[result.0] = Some(trend);
                }
            }
        }
        let is_free = |reg: &Reg| trends[reg.0].is_none();
        let goes = |reg: &Reg, up| (trends[reg.0].as_ref()).is_none_or(|it| it.rises == Some(up));
        let keeps_holding = |term: &Term| match term {
            Term::Present(atom) => {
                (atom.arguments.iter()).all(|it| is_free(it) || binders[it.0] == 1)
            }
            Term::Let(..) => true,
            Term::Compare(Comparison::Lt | Comparison::Le, less, more)
            | Term::Compare(Comparison::Gt | Comparison::Ge, more, less) => {
                goes(less, true) && goes(more, false)
            }
            _ => term.operands().iter().all(is_free),
        };
        terms().all(keeps_holding).then_some(())
    }

    /// `None` if the expression reads no merged value.
    fn trend(
        &self,
        expr: &Expr,
        trends: &[Option<Trend>],
        is_lower: &dyn Fn(RelationId) -> bool,
    ) -> Option<Trend> {
        let call = match expr {
            Expr::Reg(reg) | Expr::Recode(reg, ..) => return trends[reg.0].clone(),
            Expr::Call(call) => call,
        };
        let (mut parts, mut others) = (Vec::new(), Vec::new());
        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(mut part) = deeply(|| self.trend(argument, trends, is_lower)) else {
                others.push(argument);
                continue;
            };
            if let (Functor::Negate, _) | (Functor::Subtract, 1) = (&call.functor, position) {
                (part.rises, part.superior_if) = (part.rises.map(|rises| !rises), None);
            }
            parts.push(part);
        }
        let is_single = parts.len() == 1;
        let mut trend = parts.into_iter().reduce(Trend::and)?;
        match (&call.functor, &*call.functor.spelling(call.ty)) {
            (Functor::Add | Functor::Subtract | Functor::Negate, _) => {
                // Rounding may absorb a difference.
                trend.is_strict &= call.ty != Type::Float;
                let is_sum = matches!(call.functor, Functor::Add) && is_single;
                let condition = (trend.rises.filter(|_| is_sum))
                    .and_then(|rises| self.never_improves(others[0], call.ty, rises, is_lower));
                trend.superior_if = both(trend.superior_if, condition);
            }
            (Functor::Function(_), name @ ("min" | "max")) if call.ty != Type::Symbol => {
                let takes_worse = trend.rises == Some(name == "max");
                trend.is_strict = false;
                trend.superior_if.take_if(|_| !takes_worse);
            }
            _ => (trend.rises, trend.is_strict, trend.superior_if) = (None, false, None),
        }
        Some(trend)
    }

    /// The condition on which adding `addend` makes no value better, if it is a constant or a column.
    fn never_improves(
        &self,
        addend: &Expr,
        ty: Type,
        worse_is_greater: bool,
        is_lower: &dyn Fn(RelationId) -> bool,
    ) -> Option<Vec<Weight>> {
        let &Expr::Reg(addend) = addend else {
            return None;
        };
        let zero = match ty {
            Type::Number => number_key(0),
            Type::Float => float_key(0.0),
            _ => 0,
        };
        let bounds = match worse_is_greater {
            true => (zero, u64::MAX),
            false => (0, zero),
        };
        if let Some(key) = self.registers[addend.0].constant {
            return (bounds.0..=bounds.1).contains(&key).then(Vec::new);
        }
        self.body.iter().find_map(|&id| match self.term(id) {
            Term::Present(atom) if is_lower(atom.relation) => Some(vec![Weight {
                relation: atom.relation,
                column: atom.arguments.iter().position(|&reg| reg == addend)?,
                bounds,
            }]),
            _ => None,
        })
    }
}

impl Trend {
    /// The trend of a function that rises with both.
    fn and(self, other: Self) -> Self {
        Self {
            sources: &self.sources | &other.sources,
            rises: self.rises.filter(|_| self.rises == other.rises),
            is_strict: self.is_strict && other.is_strict,
            superior_if: both(self.superior_if, other.superior_if),
        }
    }
}

/// Two conditions together, of which `None` never holds.
pub(crate) fn both(first: Option<Vec<Weight>>, second: Option<Vec<Weight>>) -> Option<Vec<Weight>> {
    let all: BTreeSet<Weight> = first?.into_iter().chain(second?).collect();
    Some(Vec::from_iter(all))
}

/// The declared column and its merge, if `rule` is a subsumption that only keeps the least or the
/// greatest integer there, such as `r(k, a) <= r(k, b) :- b < a`.
pub(crate) fn subsumed_column(rule: &ir::Rule) -> Option<(usize, Merge)> {
    let is_distinctness = |term: &&ir::Term| {
        matches!(&term.kind, TermKind::Compare(_, ir::Expr::Call(call), _)
            if matches!(call.functor, Functor::Differ))
    };
    let terms = rule.body.iter().filter(|term| !is_distinctness(term));
    let terms =
        (rule.effect == ir::Effect::Delete).then(|| Vec::from_iter(terms.map(|it| &it.kind)))?;
    let [
        TermKind::Positive(victim),
        TermKind::Positive(dominant),
        TermKind::Compare(comparison, ir::Expr::Var(left), ir::Expr::Var(right)),
    ] = terms[..]
    else {
        return None;
    };
    let [ours, theirs] = [victim, dominant].map(|atom| Vec::from_iter(atom.variables()));
    let arity = rule.arguments.len();
    let column = (ours.iter().zip(&theirs)).position(|(a, b)| a != b)?;
    let (worse, better) = (ours[column], theirs[column]);
    let is_plain = dominant.relation == rule.head
        && theirs.len() == arity
        && ours[column + 1..] == theirs[column + 1..]
        && BTreeSet::from_iter(ours.iter().chain([&better])).len() == arity + 1
        && matches!(
            rule.variables[worse.index()].ty,
            Type::Number | Type::Unsigned
        );
    let comparison = match (*left, *right) {
        sides if sides == (better, worse) => *comparison,
        sides if sides == (worse, better) => comparison.mirrored(),
        _ => return None,
    };
    match comparison {
        Comparison::Lt | Comparison::Le if is_plain => Some((column, Merge::Min)),
        Comparison::Gt | Comparison::Ge if is_plain => Some((column, Merge::Max)),
        _ => None,
    }
}

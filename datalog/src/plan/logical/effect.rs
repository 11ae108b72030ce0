//! What a join has to do with the making of new codes, which must happen in a fixed order.

use super::{Expr, Linkage, Query, Term, TermId};
use crate::ir::Functor;
use crate::value::Type;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    #[default]
    None,
    /// It asks whether a value has a code, so it can tell whether another join has made one.
    Finds,
    /// It may give codes to new values, or numbers to `autoinc()`.
    Makes,
}

impl Expr {
    pub fn effect(&self) -> Effect {
        let call = match self {
            Self::Reg(_) => return Effect::None,
            Self::Recode(_, _, to) if to.is_coded => return Effect::Makes,
            Self::Recode(..) => return Effect::None,
            Self::Call(call) => call,
        };
        let own = match (&call.functor, &call.linkage, call.ty) {
            (Functor::Pack(_) | Functor::Counter, ..)
            | (Functor::Function(_) | Functor::Convert(_), _, Type::Symbol) => Effect::Makes,
            (_, Linkage::Host(functor), _) if functor.may_make_values() => Effect::Makes,
            (Functor::Cast(_), _, Type::Symbol | Type::Record) => Effect::Finds,
            _ => Effect::None,
        };
        call.arguments.iter().map(Self::effect).fold(own, Ord::max)
    }
}

impl Query {
    /// The greatest effect of any plan of the query, and of the queries that confirm its faults.
    pub fn effect(&self) -> Effect {
        let is_held = |reg| {
            let mut terms = self.body.iter().map(|&id| self.term(id));
            terms.any(|term| matches!(term, Term::Present(atom) if atom.arguments.contains(reg)))
        };
        let of = |id: TermId| match self.term(id) {
            // Such a record is matched or looked up, unless a fault leaves its atom out.
            term @ Term::Let(record, _)
                if term.packing().is_some()
                    && self.body.contains(&id)
                    && is_held(record)
                    && !self.body.iter().any(|&id| self.can_fail(id)) =>
            {
                Effect::Finds
            }
            // A plan may recode in either direction.
            Term::Let(_, Expr::Recode(..)) => Effect::Makes,
            Term::Let(_, expr) | Term::Fails(expr) => expr.effect(),
            Term::Aggregate(aggregate) if let Some(reducer) = &aggregate.reducer => {
                reducer.initial.effect().max(reducer.step.effect())
            }
            _ => Effect::None,
        };
        (self.all_terms().into_iter().map(of).max()).unwrap_or_default()
    }
}

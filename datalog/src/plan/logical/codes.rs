//! Which rules forbid reclaiming values.
//!
//! A value that is reclaimed gets a new code if it comes back. Repair joins a rule again to find what
//! it derived before, so a rule that turns a code into a number must meet the same code each time.
//! It does if a fact holds the value.

use ahash::AHashSet;

use crate::ir::{Expr, Functor, Rule, Term, TermKind, Var};
use crate::value::Type;

/// Whether the rule reads a number as a code, or sees the code of a value that no fact need hold.
pub(super) fn needs_lasting_codes(rule: &Rule) -> bool {
    let has_code = |ty| matches!(ty, Type::Symbol | Type::Record);
    let is_passing = |expr: &Expr| {
        has_code(rule.type_of(expr))
            && match expr {
                Expr::Var(var) => !scanned(&rule.body).contains(var),
                Expr::Constant(_) => false,
                Expr::Call(_) => true,
            }
    };
    let mut needs = false;
    rule.for_each_call(&mut |call| {
        needs |= match call.functor {
            Functor::Cast(_) if has_code(call.ty) => true,
            Functor::Cast(_) | Functor::Counter => call.arguments.iter().any(is_passing),
            _ => false,
        }
    });
    needs
}

/// The variables that take their values from facts.
fn scanned(body: &[Term]) -> AHashSet<Var> {
    let mut variables = AHashSet::new();
    for term in body {
        match &term.kind {
            TermKind::Positive(_) => variables.extend(term.variables()),
            TermKind::Aggregate(aggregate) => {
                let inner = scanned(&aggregate.body).into_iter();
                variables.extend(inner.filter(|var| !aggregate.parameters.contains(var)));
            }
            TermKind::Negative(_) | TermKind::Compare(..) => {}
        }
    }
    variables
}

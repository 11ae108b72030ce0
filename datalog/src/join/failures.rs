//! The calls that had no value in the runs of one join.
//!
//! A failure only drops its binding, and a second join tells whether the rule guards against it. That
//! join calls the functor again. A host's functor might then succeed, as one may that reads a file,
//! and the row would be lost in silence. So its failures are remembered, and stand.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;

use ahash::AHasher;
use smallvec::SmallVec;

use super::functor::Fault;
use crate::plan::{Expr, TermId};

#[derive(Default)]
pub(super) struct Failures {
    /// Sorted, since bindings that are put off fail out of order.
    pub terms: Vec<TermId>,
    pub of_hosts: HostFailures,
}

/// The cause of each failure of a host's functor, by its term and the keys that the term read.
#[derive(Default)]
pub(super) struct HostFailures(HashMap<(TermId, Operands), Cow<'static, str>, Unseeded>);

/// Each run of a plan makes a map, nearly always in vain, so that must cost nothing.
type Unseeded = BuildHasherDefault<AHasher>;

type Operands = SmallVec<[u64; 2]>;

impl Failures {
    #[cold]
    pub fn note(&mut self, term: TermId, expr: &Expr, registers: &[u64], fault: Fault<'_>) {
        self.add_term(term);
        if let Some(cause) = fault.into_host_cause() {
            (self.of_hosts.0).insert((term, operands(expr, registers)), cause);
        }
    }

    pub fn add(&mut self, other: Self) {
        other.terms.into_iter().for_each(|term| self.add_term(term));
        self.of_hosts.add(other.of_hosts);
    }

    fn add_term(&mut self, term: TermId) {
        if let Err(at) = self.terms.binary_search(&term) {
            self.terms.insert(at, term);
        }
    }
}

impl HostFailures {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The fault that `expr`, the expression of `term`, has had on these registers.
    pub fn recall<'a>(&self, term: TermId, expr: &'a Expr, registers: &[u64]) -> Option<Fault<'a>> {
        let (Expr::Call(call), false) = (expr, self.is_empty()) else {
            return None;
        };
        let cause = self.0.get(&(term, operands(expr, registers)))?;
        Some(Fault::new(call, cause.clone()))
    }
}

fn operands(expr: &Expr, registers: &[u64]) -> Operands {
    let mut keys = Operands::new();
    expr.for_each_reg(&mut |reg| keys.push(registers[reg.0]));
    keys
}

//! How a stratum reaches its fixpoint.

use crate::plan::PlannedQuery;
use crate::program::{Compiled, CompiledRule, Stratum};

pub(super) enum Strategy<'a> {
    /// It has no rules, so its facts are the given ones.
    Given,
    /// New facts are handed to the rules in batches, in any order.
    Sweeps,
    /// Sweeps, in which a new fact may replace an old one by merging with it.
    Merging,
    /// Its only recursive rule is transitivity, which runs as this linear join.
    Transitive(&'a CompiledRule, &'a PlannedQuery),
    /// Strict rounds, on which choice, subsumption, a size limit, a round counter or an `eqrel` depend.
    Rounds,
}

impl<'a> Strategy<'a> {
    pub fn of(program: &'a Compiled, stratum: &Stratum) -> Self {
        let first = &program[stratum.relations[0]];
        match (&stratum.relations[..], &first.recursive_rules[..]) {
            _ if stratum.has_rounds => Self::Rounds,
            _ if stratum.has_merge => Self::Merging,
            _ if first.is_only_given() => Self::Given,
            ([_], [rule]) if let Some(join) = rule.linearised() => Self::Transitive(rule, join),
            _ => Self::Sweeps,
        }
    }
}

//! Demand: rules that derive only the facts that their readers can use.
//!
//! This is the magic-sets transformation (Bancilhon, Maier, Sagiv and Ullman). An atom whose
//! arguments are partly bound is a *call*. It reads a *part* of its relation, whose rules start with
//! a *guard*: an atom of the part's *demand*, which holds the values that are asked for.
//!
//! ```text
//! asked(d) :- needs("curl", d).         asked(d) :- needs_bf("curl", d).
//!                                       needs_bf_demand("curl").
//! needs(p, d) :- depends(p, d).         needs_bf(p, d) :- needs_bf_demand(p), depends(p, d).
//! needs(p, e) :- needs(p, d), …         needs_bf(p, e) :- needs_bf(p, d), …
//! ```
//!
//! A part holds only true facts, and all those that are asked for, so a negation or an aggregate
//! may read it too. Where that would leave no strata, or a call binds nothing, the relation is
//! derived *whole*. Its parts are then needless, and the transformation starts again without them.
//!
//! | File | Job |
//! |---|---|
//! | `parts.rs` | Makes each part, and finds the relations that must be whole |
//! | `sideways.rs` | Passes bindings through a body, from call to call |
//! | `linear.rs` | Keeps the part of a closure linear in size, whichever end is bound |
//! | `query.rs`, `run.rs` | Start from a query, and from the outputs of a closed run |

mod linear;
mod parts;
mod query;
mod run;
mod sideways;

pub use self::query::{DemandedQuery, demand_query};
pub(super) use self::run::demand_outputs;
use crate::ir::{Effect, Functor, Magic, Merge, Relation, RelationId, Rule, TermKind, Traits};

/// A call's demand repeats the terms before it, so a body's rules grow with the square of its length.
const MAX_TERMS: usize = 64;

/// A stratified program, as demand sees it.
pub trait Definitions {
    fn declaration(&self, id: RelationId) -> &Relation;

    fn rules(&self, id: RelationId) -> Vec<&Rule>;

    /// The relations of its stratum, itself among them.
    fn stratum(&self, id: RelationId) -> &[RelationId];

    /// Whether it may have given facts. A part reads those under the relation's own id.
    fn may_be_given(&self, id: RelationId) -> bool;

    /// It must be the same for all relations of a stratum.
    fn access(&self, id: RelationId) -> Access;

    /// Whether this rule of a whole relation may be rewritten to read parts.
    fn makes_calls(&self, rule: &Rule) -> bool;
}

/// Which calls of a relation may read a part of it, if that is sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// None, as it is there or will be anyway.
    Whole,
    /// Those with constants, unless the parts could cost much more than the whole.
    AtConstants,
    Any,
}

/// Whether the text asks for magic sets in the stratum of `id`.
fn is_requested(program: &dyn Definitions, id: RelationId) -> bool {
    (program.stratum(id).iter()).any(|&id| program.declaration(id).magic == Magic::Requested)
}

/// Whether a part of the stratum of `id` has the same facts as that part of the whole.
///
/// A rule that can fail would fail in the whole but perhaps not in a part, so that takes a request.
fn has_sound_parts(program: &dyn Definitions, id: RelationId) -> bool {
    let (stratum, may_skip_faults) = (program.stratum(id), is_requested(program, id));
    let is_plain = |rule: &&Rule| {
        rule.effect == Effect::Derive
            && rule.body.len() <= MAX_TERMS
            && !rule.calls(|functor| matches!(functor, Functor::Counter | Functor::Round))
            && (may_skip_faults || !can_fail(rule))
    };
    stratum.iter().all(|&id| {
        let (relation, rules) = (program.declaration(id), program.rules(id));
        let merges_soundly = match relation.merge {
            None => true,
            // Another relation of the recursion would keep the values that are later beaten.
            Some(Merge::Min | Merge::Max) => stratum.len() == 1,
            Some(Merge::Host(_) | Merge::Lattices(_)) => false,
        };
        merges_soundly
            && relation.magic != Magic::Refused
            && relation.traits == Traits::default()
            && !rules.is_empty()
            && rules.iter().all(is_plain)
    })
}

fn can_fail(rule: &Rule) -> bool {
    let mut can_fail = false;
    rule.for_each_call(&mut |call| can_fail |= call.can_fail());
    for term in &rule.body {
        term.for_each(&mut |term| {
            can_fail |= matches!(&term.kind, TermKind::Aggregate(it) if it.reducer.is_some());
        });
    }
    can_fail
}

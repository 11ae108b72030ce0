//! Rewrites from a checked program to a cheaper one with the same outputs.
//!
//! The rewrites assume a *closed* run: facts come only from the text and the `.input` files, and
//! only what `.output` and `.printsize` name is read. Any other relation may vanish. The two
//! exceptions suit any use: [`fold_rule`] keeps the meaning of a single rule, and [`demand_query`]
//! only adds relations.
//!
//! Every rewrite also keeps these:
//! - No evaluation fails that did not before. So a functor that can fail is never moved away from
//!   the terms that may guard it.
//! - The atoms of a body stay in the author's order, which the planner tries as one candidate.
//! - A new rule has the span of the rule that it serves, so messages and profiles point there.
//! - Where results depend on the order of derivation, the recursion keeps its shape (see `survey`).

mod auxiliary;
mod bounds;
mod copies;
mod demand;
mod fold;
mod hoist;
mod key_joins;
mod liveness;
pub mod partition;
mod prune;
mod share;
mod survey;

pub use self::demand::{Access, Definitions, DemandedQuery, demand_query};
pub use self::fold::fold_rule;
pub use self::liveness::Liveness;
use crate::ir::{Program, RelationId};

/// One function from program to program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    /// Puts constants and equal variables in place.
    FoldConstants,
    /// Drops the rules that cannot fire, and the relations that no output needs.
    Prune,
    /// Reads the result of a join where another rule has stored it.
    ShareJoins,
    /// Reads the original in place of a relation that only copies it.
    DropCopies,
    /// Derives only the part of a relation that its readers can use.
    Demand,
    /// Folds an aggregate once if a recursion cannot change it.
    HoistAggregates,
    /// Indexes a relation by a field of its records, or by a computed value, that a join needs.
    IndexKeys,
}

impl Rewrite {
    /// All of them, in an order in which each profits from those before it.
    pub const ALL: [Self; 7] = [
        Self::FoldConstants,
        Self::Prune,
        Self::ShareJoins,
        Self::DropCopies,
        Self::Demand,
        Self::HoistAggregates,
        Self::IndexKeys,
    ];

    /// Rewrites a whole program that has strata. `fresh_id` numbers each relation that is made up.
    pub fn apply(self, program: Program, fresh_id: &dyn Fn() -> RelationId) -> Program {
        match self {
            Self::FoldConstants => fold::fold_constants(program),
            Self::Prune => prune::prune(program),
            Self::ShareJoins => share::share_joins(program),
            Self::DropCopies => copies::drop_copies(program),
            Self::Demand => demand::demand_outputs(program, fresh_id),
            Self::HoistAggregates => hoist::hoist_aggregates(program, fresh_id),
            Self::IndexKeys => key_joins::index_keys(program, fresh_id),
        }
    }
}

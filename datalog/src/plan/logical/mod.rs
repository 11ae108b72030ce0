//! What a join must find, with no word on how.

mod classes;
mod codes;
mod delta;
mod effect;
mod failing;
mod lower;
mod monotone;
mod query;
mod transitive;

pub(crate) use delta::Variant;
pub(crate) use effect::Effect;
pub(crate) use lower::{Catalogue, lower, lower_query};
pub(crate) use monotone::{Merged, Weight, both, subsumed_column};
pub(crate) use query::{
    Aggregate, Atom, Call, Expr, Linkage, Packing, Query, Reducer, Reg, Register, Term, TermId,
};
pub(crate) use transitive::STARTING_FACTS;

//! What passes work out about a program without changing it.

mod bril;
pub(crate) mod cache;
mod calls;
mod cfg;
#[cfg(feature = "native")]
mod closure_code;
mod free;
mod frequency;
mod identity;
mod loops;
mod memory;
mod points_to;
mod slots;
mod unset;
mod var_table;

pub(crate) use bril::{BRIL_TYPES, bril_type, has_bril_types};
pub(crate) use cache::{Analyses, Cache, Erased, Requests};
pub(crate) use calls::{Callee, Calls, self_calls};
pub use cfg::Cfg;
#[cfg(feature = "native")]
pub(crate) use closure_code::closure_code;
pub(crate) use free::free_variables;
pub(crate) use frequency::Frequency;
pub(crate) use identity::Exposed;
pub use loops::{Loop, Loops};
pub(crate) use memory::{Access, Place, Pointers, ReadOnly};
pub(crate) use points_to::{PointsTo, Scalar};
pub(crate) use slots::Slots;
pub(crate) use unset::Unset;
pub(crate) use var_table::VarTable;

//! The passes other than the simplifier.

pub(crate) mod accumulate;
pub(crate) mod base_cases;
pub(crate) mod coalesce;
pub(crate) mod contify;
pub(crate) mod dead_code;
pub(crate) mod dead_stores;
pub(crate) mod duplicate_tails;
pub(crate) mod eta;
pub(crate) mod flatten;
pub(crate) mod float_out;
pub(crate) mod forward_loads;
pub(crate) mod freeze;
pub(crate) mod hoist;
pub(crate) mod layout;
pub(crate) mod normalize;
pub(crate) mod place_constants;
pub(crate) mod regroup;
pub(crate) mod rotate;
pub(crate) mod save_jumps;
pub(crate) mod short_circuit;
pub(crate) mod sink;
pub(crate) mod unbox;
pub(crate) mod unfold;
pub(crate) mod unpack_cells;
pub(crate) mod unroll;

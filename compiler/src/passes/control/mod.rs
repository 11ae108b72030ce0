//! Passes over branches and jumps, and the removal of dead code.

pub(crate) mod dead_code;
pub(crate) mod merge_switches;
pub(crate) mod prune;
pub(crate) mod save_jumps;
pub(crate) mod short_circuit;
pub(crate) mod sink;

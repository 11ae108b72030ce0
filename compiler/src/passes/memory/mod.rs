//! Passes that remove allocations, reads and writes.

pub(crate) mod dead_stores;
pub(crate) mod forward_loads;
pub(crate) mod freeze;
pub(crate) mod specialize;
pub(crate) mod unbox;
pub(crate) mod unpack_cells;

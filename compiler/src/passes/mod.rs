//! The passes other than the simplifier.

pub(crate) mod dead_code;
pub(crate) mod eta;
pub(crate) mod unbox;

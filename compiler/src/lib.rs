//! An optimiser for programs in continuation-passing style.

pub mod analysis;
mod error;
pub mod ir;
mod options;

pub use error::Error;
pub use options::Options;

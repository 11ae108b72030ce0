//! An optimiser for programs in continuation-passing style.

pub mod analysis;
pub mod bril;
#[cfg(feature = "cli")]
pub mod cli;
mod edit;
mod error;
mod eval;
mod form;
pub mod interp;
pub mod ir;
mod options;
pub mod pipeline;
mod verify;

pub use error::Error;
pub use options::Options;

//! An optimiser for programs in continuation-passing style.

pub mod analysis;
pub mod bril;
mod clean;
#[cfg(feature = "cli")]
pub mod cli;
mod edit;
mod error;
mod eval;
#[cfg(feature = "cli")]
mod experiment;
mod form;
pub mod interp;
pub mod ir;
pub mod ocaml;
mod options;
mod passes;
pub mod pipeline;
mod simplify;
mod verify;
mod verify_lowered;

pub use error::Error;
pub use options::Options;

//! An optimiser for programs in continuation-passing style.

pub mod analysis;
pub mod bril;
mod edit;
mod error;
mod form;
pub mod ir;
mod options;
mod verify;

pub use error::Error;
pub use options::Options;

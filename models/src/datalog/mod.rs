//! Random programs, and a naive evaluator that judges the engine's answers to them.
//!
//! The model shares only `Value` and `Type` with the engine. `facts` and `preprocessor` have no
//! model, and check what must hold of any input to those readers.

mod check;
pub mod command;
mod dice;
mod domain;
pub mod facts;
mod generate;
mod naive;
pub mod preprocessor;
mod print;
pub mod rewrites;
mod rules;
mod seeded;
mod shrink;
pub mod snapshots;
mod syntax;
mod threads;
pub mod versions;

pub use check::{Verdict, check};
pub use syntax::Case;

//! Running one join on the tables of a version.
//!
//! [`runner`] fetches a plan and its indexes, and [`interpreter`] runs it. A long run is cut into
//! [`pieces`], which threads share in [`execute`], and is reviewed against rival plans by [`race`]. Answers wait in
//! a [`sink`], so a join only reads the tables. Pieces make new values in [`turns`].

mod aggregate;
mod conclusion;
mod execute;
mod failures;
mod functor;
mod indexes;
mod interpreter;
mod memory;
mod pieces;
mod progress;
mod race;
mod runner;
mod scans;
mod scratch;
mod sink;
mod turns;

pub(crate) use runner::{JoinOptions, JoinRunner, OnFault};

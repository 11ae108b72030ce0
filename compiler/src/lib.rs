//! An optimiser, an interpreter and a native back end for Bril, OCaml and an IR in continuation-passing style.
//!
//! ```
//! use trielog_compiler::interp::{self, Ending, RunOptions};
//! use trielog_compiler::pipeline::{Compilation, Registry};
//! use trielog_compiler::{Options, bril};
//!
//! let source = "@main { a: int = const 6; b: int = const 7; c: int = mul a b; print c; }";
//! let program = bril::from_text("answer.bril", source)?;
//!
//! let (registry, options) = (Registry::standard(), Options::default());
//! let mut compilation = Compilation::new(program, &registry, &options);
//! for pass in registry.expand(&["O2"])? {
//!     compilation.run(pass)?;
//! }
//! let program = compilation.finish();
//! assert!(bril::to_text(&program)?.contains("const 42"));
//!
//! let mut printed = Vec::new();
//! let outcome = interp::run(&program, &RunOptions::default(), &mut printed);
//! assert_eq!(printed, b"42\n");
//! assert_eq!((outcome.ending, outcome.counters.instructions), (Ending::Exit(0), 2));
//! # Ok::<(), trielog_compiler::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read or write a program | [`bril`], [`ocaml`], and the methods of [`ir::Program`] |
//! | Optimise it | [`pipeline`], with [`Options`] and [`Rules`] |
//! | Run it | [`interp`] |
//! | Build an executable | `native::build`, behind the feature `native`, which `cli` includes |
//! | Write a pass | [`pipeline::Pass`], on the [`ir`] and with [`analysis`] |
//! | Offer all of `trielogc` with that pass | `cli::main`, behind the default feature `cli` |
//!
//! Functions and constants nest within stated limits, and the readers and passes recurse over them.
//! For programs near those limits, call them on a thread with a large stack: `trielogc` has 256 MiB.

pub mod analysis;
pub mod bril;
mod clean;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "native")]
mod destination;
mod edit;
mod error;
#[cfg(feature = "cli")]
mod experiment;
mod input;
pub mod interp;
pub mod ir;
#[cfg(feature = "native")]
pub mod native;
pub mod ocaml;
mod options;
mod passes;
pub mod pipeline;
mod prims;
mod rules;
mod simplify;
mod target;
mod text;
mod verify;

pub use error::Error;
pub use options::Options;
pub use rules::Rules;
pub use target::Target;

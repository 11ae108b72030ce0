//! What a program needs while it runs, whether `trielog-compiler` interprets it or builds an executable.
//!
//! Do not depend on this crate. It is a part of that one, which pins its version, and it has no stable interface of
//! its own. All that a user needs of it is [`Effect`], [`Kind`] and [`Op`], which are in `trielog_compiler::ir`.

// Only `trielog-compiler` calls in, and it documents the items that it passes on.
#![allow(missing_docs)]

mod cells;
mod effect;
#[cfg(feature = "executable")]
mod executable;
#[doc(hidden)]
pub mod heap;
#[doc(hidden)]
pub mod image;
mod kind;
#[doc(hidden)]
pub mod ocaml;
mod op;
mod prims;
#[doc(hidden)]
pub mod scalar;
mod state;
mod stop;
#[doc(hidden)]
pub mod tag;
#[doc(hidden)]
pub mod word;

pub use effect::Effect;
pub use kind::Kind;
pub use op::Op;
#[doc(hidden)]
pub use state::{Process, Runtime};
#[doc(hidden)]
pub use stop::{Step, Stop, misshapen, trap};

/// The object file that executables are linked with. It is empty on a system for which none are built.
#[cfg(feature = "object")]
#[doc(hidden)]
pub static OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

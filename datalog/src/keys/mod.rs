//! The tables that give symbols and records their codes, and functors that work on those codes.
//!
//! Most programs never need this module: closures on Rust values are bound with
//! [`Builder::functor`](crate::build::Builder::functor). It serves foreign code, and functors that
//! must not copy long symbols or lists.
//!
//! A value that nothing holds is reclaimed, unless a [`Functor`] [may keep](Functor::keeps_words) words.
//!
//! Values cross this interface as *words*, which are those of 64-bit Soufflé:
//!
//! | Type | Word |
//! |---|---|
//! | `number`, `unsigned`, `float` | Its bits |
//! | `symbol` | Its code |
//! | A record | Its code among the records of that many fields, or 0 for `nil` |
//! | A branch | The code of the record `[n, x]`, where `n` is its position among its type's branches in the order of their names, and `x` its only field or else the record of its fields |
//! | A branch of a type whose branches have no fields | `n` |
//!
//! ```
//! use std::sync::Arc;
//! use trielog::build::Builder;
//! use trielog::keys::{Functor, ValueTables};
//!
//! struct Length;
//!
//! impl Functor for Length {
//!     fn call(&self, tables: &ValueTables, arguments: &[u64]) -> Result<u64, String> {
//!         let rest = |&list: &u64| Some(tables.unpack(list, 2)?[1]);
//!         Ok(std::iter::successors(Some(arguments[0]), rest).count() as u64 - 1)
//!     }
//! }
//!
//! let program = Builder::new()
//!     .text(".type List = [head: number, tail: List] .functor length(l: List): number stateful")
//!     .link_word_functors(|_| Arc::new(Length))
//!     .build()?;
//! let lengths: Vec<i64> = trielog::Database::new(&program)
//!     .query("n = @length([7, [8, nil]])")?
//!     .collect();
//! assert_eq!(lengths, [2]);
//! # Ok::<(), trielog::Error>(())
//! ```

mod arena;
mod cell;
mod chunks;
mod codec;
mod collect;
mod counters;
mod functor;
mod interner;
mod journal;
mod listing;
mod numbering;
mod record;
mod storage;
mod tables;
mod translate;
mod validity;

pub(crate) use cell::{Cell, Parts};
pub(crate) use codec::Encoding;
pub(crate) use collect::{
    Census, Collector, ColumnTypes, Hold, Holder, Holdings, Lease, Role, Root, RootMut, Tenancy,
};
pub use functor::Functor;
pub(crate) use functor::{BoundFunctor, HostCode};
#[doc(hidden)]
pub use journal::ValueJournal;
pub(crate) use listing::Restored;
pub(crate) use record::Constructor;
pub(crate) use storage::TableId;
pub use tables::ValueTables;
#[doc(hidden)]
pub use translate::{Coding, Translator};

//! Persistent big-endian Patricia tries.

#![allow(dead_code)]

mod bits;
mod block;
mod tree;
mod tuples;

pub use tree::Violation;
pub use tuples::{ColumnCursor, Gather, TupleBuilder, TupleSet, Tuples, View};

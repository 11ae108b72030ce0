//! Persistent ordered maps, sets and sets of tuples, on big-endian Patricia tries.
//!
//! ```
//! use trielog_trie::{Map, map::Change};
//!
//! let squares: Map<u32, u32> = (0..10_000).map(|n| (n, n * n)).collect();
//!
//! let mut fork = squares.clone(); // O(1)
//! fork.insert(7, 0); // Copies one path.
//! assert_eq!((squares[7], fork[7]), (49, 0));
//!
//! // A diff skips all that the two versions share.
//! let changes: Vec<_> = fork.diff(&squares).collect();
//! assert_eq!(changes, [Change::Updated { key: 7, old: &49, new: &0 }]);
//! ```
//!
//! | To | Use |
//! |---|---|
//! | store keys of up to 64 bits, with or without values | [`Map`], [`Set`], [`Key`] |
//! | combine two maps in any way | [`Map::merge`] |
//! | intersect many collections at once | [`Leapfrog`] |
//! | store a relation, and join it column by column | [`TupleSet`], [`View`], [`ColumnCursor`] |
//! | build a relation in bulk | [`TupleBuilder`] |
//!
//! No change to a collection shows in its clones. All collections are `Send` and `Sync` if their
//! values are both.
//!
//! # Costs
//!
//! - *n* is the number of entries.
//! - *depth* is the number of nodes on the way to a key. A node tells keys apart by six bits, and
//!   bits on which they agree take no node. So the depth is about log₆₄ *n* for dense or random
//!   keys, and never above 11 (per column, in a [`TupleSet`]). A change also moves or copies up to
//!   64 entries in each node that it touches.
//! - *What differs* is the number of nodes that two collections do not share. If one came from a
//!   clone of the other by *k* changes, that is O(*k* · depth), whatever their sizes. Collections
//!   that were built apart share nothing, even if they are equal.

// Items marked `doc(hidden)` serve the Datalog engine alone, and may change in any release.

mod bits;
mod block;
mod iterators;
mod key;
mod leapfrog;
pub mod map;
pub mod set;
mod tree;
mod tuples;
#[doc(hidden)]
pub mod wire;

pub use key::Key;
pub use leapfrog::{Leapfrog, Seek};
pub use map::Map;
pub use set::Set;
pub use tree::{Merged, Policy, Shared, Side, Violation};
#[doc(hidden)]
pub use tuples::{Census, Chunk, Encoder, Gather};
pub use tuples::{ColumnCursor, TupleBuilder, TupleSet, Tuples, View};

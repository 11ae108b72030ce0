//! The Patricia tree that every collection in this crate is made of.
//!
//! A tree is an `Option<Node<V>>` from 64-bit keys to items.

mod absorb;
mod build;
mod diff;
mod entries;
mod members;
mod merge;
mod node;
mod search;
mod slice;
mod update;
mod validate;

pub use absorb::Absorb;
pub use build::{Builder, graft};
pub use diff::Unshared;
pub use entries::{Entries, Leaf};
pub use members::{Members, from_words, remove_member};
pub use merge::{Merged, Policy, Shared, Side, merge, merge_trees};
pub use node::{Head, Item, Node, Word, ptr_eq};
pub use search::{Finger, MemberFinger};
pub use update::{detach_leaf, remove};
pub use validate::Violation;

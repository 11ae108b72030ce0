//! The shapes that a value of a variant type may have.

use std::fmt;

use trielog_trie::Set;

use super::Domain;
use crate::id::Const;

/// Whether a value may be an integer, and the tags that it may have as a block. It is never empty.
#[derive(Clone, PartialEq, Eq)]
pub struct Tags {
    has_int: bool,
    /// `None` allows every tag.
    blocks: Option<Set<u32>>,
}

impl Tags {
    /// An integer if `has_int`, or a block with one of `tags`. `None` if that allows nothing.
    pub fn new(has_int: bool, tags: impl IntoIterator<Item = u32>) -> Option<Self> {
        Self {
            has_int,
            blocks: Some(tags.into_iter().collect()),
        }
        .unless_empty()
    }

    /// An integer.
    pub fn int() -> Self {
        Self {
            has_int: true,
            blocks: Some(Set::new()),
        }
    }

    /// A block with this tag.
    pub fn block(tag: u32) -> Self {
        Self {
            has_int: false,
            blocks: Some([tag].into_iter().collect()),
        }
    }

    /// A block with any tag.
    pub fn any_block() -> Self {
        Self {
            has_int: false,
            blocks: None,
        }
    }

    /// Whether the value may be an integer.
    pub fn may_be_int(&self) -> bool {
        self.has_int
    }

    /// Whether the value may be a block.
    pub fn may_be_block(&self) -> bool {
        self.blocks.as_ref().is_none_or(|tags| !tags.is_empty())
    }

    /// The tags that it may have as a block, in order. `None` if it may have any.
    pub fn block_tags(&self) -> Option<impl DoubleEndedIterator<Item = u32> + ExactSizeIterator> {
        self.blocks.as_ref().map(Set::iter)
    }

    fn unless_empty(self) -> Option<Self> {
        (self.has_int || self.may_be_block()).then_some(self)
    }
}

impl Domain for Tags {
    const SPELLINGS: &[(&str, usize)] = &[("int", 0), ("block", 0), ("block", 1)];

    fn spelled(name: &str, arguments: &[i64]) -> Option<Self> {
        match (name, arguments) {
            ("int", []) => Some(Self::int()),
            ("block", []) => Some(Self::any_block()),
            ("block", &[tag]) => tag.try_into().ok().map(Self::block),
            _ => None,
        }
    }

    fn top() -> Self {
        Self {
            has_int: true,
            blocks: None,
        }
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        let blocks = match (&self.blocks, &other.blocks) {
            (Some(ours), Some(theirs)) => Some(ours.intersection(theirs)),
            (ours, theirs) => ours.as_ref().or(theirs.as_ref()).cloned(),
        };
        Self {
            has_int: self.has_int && other.has_int,
            blocks,
        }
        .unless_empty()
    }

    fn join(&self, other: &Self) -> Self {
        let both = self.blocks.as_ref().zip(other.blocks.as_ref());
        Self {
            has_int: self.has_int || other.has_int,
            blocks: both.map(|(ours, theirs)| ours.union(theirs)),
        }
    }

    fn of_const(constant: Const) -> Self {
        match constant {
            Const::Int(_) => Self::int(),
            Const::Opaque(_) => Self::top(),
        }
    }
}

impl fmt::Debug for Tags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut set = f.debug_set();
        set.entries(self.has_int.then_some(format_args!("int")));
        match self.block_tags() {
            Some(tags) => set.entries(tags).finish(),
            None => set.entry(&format_args!("any block")).finish(),
        }
    }
}

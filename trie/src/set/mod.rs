//! A persistent ordered set, with its iterators, cursor and diff.

mod combine;
mod cursor;
mod diff;
mod iter;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

pub use cursor::Cursor;
pub use diff::{Change, Diff};
pub use iter::{IntoIter, Iter, Range};

use crate::tree::{self, Item, Node, Violation, Word};
use crate::{Key, bits};

/// A persistent set, ordered by the codes of its [`Key`]s.
///
/// Neighbouring keys are bits of one word, so a dense set takes little over a bit per key, and set
/// algebra handles 64 keys a step. Cloning is O(1). See the [crate's page](crate#costs) for the
/// terms in which costs are given.
///
/// ```
/// use trielog_trie::Set;
///
/// let small: Set<i32> = (-3..=3).collect();
/// let squares = Set::from([0, 1, 4, 9]);
/// assert_eq!(&small & &squares, Set::from([0, 1]));
/// assert!(small.range(..0).rev().eq([-1, -2, -3]));
/// ```
pub struct Set<K> {
    root: Option<Node<Word>>,
    keys: PhantomData<fn() -> K>,
}

impl<K> Set<K> {
    /// The empty set, which allocates nothing.
    pub const fn new() -> Self {
        Self::from_root(None)
    }

    const fn from_root(root: Option<Node<Word>>) -> Self {
        Self {
            root,
            keys: PhantomData,
        }
    }

    /// The number of keys. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        self.root.as_ref().map_or(0, |root| root.weight() as usize)
    }

    /// Whether there are no keys.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// Whether the sets share all their storage, and so are equal. O(1).
    #[inline]
    pub fn ptr_eq(&self, other: &Self) -> bool {
        tree::ptr_eq(&self.root, &other.root)
    }

    /// Removes all keys.
    pub fn clear(&mut self) {
        self.root = None;
    }

    /// Checks the invariants, for tests. O(n).
    pub fn validate(&self) -> Result<(), Violation> {
        self.root
            .iter()
            .try_for_each(|root| root.validate(&|_| Ok(())))
    }
}

impl<K: Key> Set<K> {
    /// Whether `key` is in the set. O(depth).
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.root
            .as_ref()
            .is_some_and(|root| root.has_member(key.to_u64()))
    }

    /// Adds `key`, and tells whether it is new. If it is not, nothing is copied. O(depth).
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        let code = key.to_u64();
        match &mut self.root {
            Some(root) => root.add_member(code),
            None => {
                self.root = Some(Node::singleton(code >> 6, Word(bits::bit(code))));
                true
            }
        }
    }

    /// Removes `key`, and tells whether it was there. If it was not, nothing is copied. O(depth).
    pub fn remove(&mut self, key: K) -> bool {
        let present = self.contains(key);
        if present {
            tree::remove_member(&mut self.root, key.to_u64());
        }
        present
    }

    /// The least key. O(depth).
    pub fn first(&self) -> Option<K> {
        self.iter().next()
    }

    /// The greatest key. O(depth).
    pub fn last(&self) -> Option<K> {
        self.iter().next_back()
    }

    /// Removes and returns the least key. O(depth).
    pub fn pop_first(&mut self) -> Option<K> {
        self.first()
            .inspect(|key| tree::remove_member(&mut self.root, key.to_u64()))
    }

    /// Removes and returns the greatest key. O(depth).
    pub fn pop_last(&mut self) -> Option<K> {
        self.last()
            .inspect(|key| tree::remove_member(&mut self.root, key.to_u64()))
    }
}

impl<K> Clone for Set<K> {
    #[inline]
    fn clone(&self) -> Self {
        Self::from_root(self.root.clone())
    }
}

impl<K> Default for Set<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Key + fmt::Debug> fmt::Debug for Set<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

/// Costs what differs.
impl<K: Key> PartialEq for Set<K> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.is_subset(other)
    }
}

impl<K: Key> Eq for Set<K> {}

impl<K: Key> PartialOrd for Set<K> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Lexicographic, by keys.
impl<K: Key> Ord for Set<K> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.iter().map(K::to_u64).cmp(other.iter().map(K::to_u64))
    }
}

impl<K: Key> Hash for Set<K> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.iter().for_each(|key| key.to_u64().hash(state));
    }
}

/// Sorts, then builds in bulk: O(n log n), and O(n) if the keys ascend.
impl<K: Key> FromIterator<K> for Set<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut words: Vec<(u64, u64)> = Vec::new();
        for code in keys.into_iter().map(K::to_u64) {
            match words.last_mut() {
                Some((index, word)) if *index == code >> 6 => *word |= bits::bit(code),
                _ => words.push((code >> 6, bits::bit(code))),
            }
        }
        words.sort_unstable_by_key(|&(index, _)| index);
        Self::from_root(tree::from_words(words.into_iter()))
    }
}

impl<K: Key, const N: usize> From<[K; N]> for Set<K> {
    fn from(keys: [K; N]) -> Self {
        Self::from_iter(keys)
    }
}

impl<K: Key> Extend<K> for Set<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        for key in keys {
            self.insert(key);
        }
    }
}

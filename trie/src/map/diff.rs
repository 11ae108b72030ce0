//! What changed between two versions of a map.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::{Map, Value};
use crate::Key;
use crate::tree::Unshared;

/// How a key's entry differs from that in an older [`Map`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<K, V> {
    /// Only the newer map has the key.
    Added(K, V),
    /// Only the older map has the key.
    Removed(K, V),
    /// The values differ.
    Updated {
        /// The key of both.
        key: K,
        /// The older map's value.
        old: V,
        /// The newer map's value.
        new: V,
    },
}

impl<K: Copy, V> Change<K, V> {
    /// The key whose entry differs.
    pub fn key(&self) -> K {
        match self {
            Self::Added(key, _) | Self::Removed(key, _) | Self::Updated { key, .. } => *key,
        }
    }
}

/// The changes that [`Map::diff`] finds.
pub struct Diff<'a, K, V> {
    unshared: Unshared<'a, Value<V>>,
    keys: PhantomData<fn() -> K>,
}

impl<K: Key, V: Clone + PartialEq> Map<K, V> {
    /// What this map has gained, lost and changed against `old`, in key order.
    ///
    /// The walk is lazy and costs what differs. Values in shared subtrees are not compared, so they
    /// count as equal even if, like NaN, they are not equal to themselves.
    ///
    /// ```
    /// use trielog_trie::{Map, map::Change};
    ///
    /// let old = Map::from([(1, "one"), (2, "two")]);
    /// let mut new = old.clone();
    /// new.remove(1);
    /// new.insert(3, "three");
    /// assert!(new.diff(&old).eq([Change::Removed(1, &"one"), Change::Added(3, &"three")]));
    /// ```
    pub fn diff<'a>(&'a self, old: &'a Self) -> Diff<'a, K, V> {
        Diff {
            unshared: Unshared::new(old.root.as_ref(), self.root.as_ref()),
            keys: PhantomData,
        }
    }
}

impl<K: Key, V: Clone> Diff<'_, K, V> {
    /// Skips the changes to keys less than `key`, without a look at them. O(1).
    pub fn skip_to(&mut self, key: K) {
        self.unshared.skip_to(key.to_u64());
    }
}

impl<'a, K: Key, V: Clone + PartialEq> Iterator for Diff<'a, K, V> {
    type Item = Change<K, &'a V>;

    fn next(&mut self) -> Option<Self::Item> {
        self.unshared.find_map(|(code, old, new)| {
            let key = K::from_u64(code);
            match (old, new) {
                (None, Some(Value(new))) => Some(Change::Added(key, new)),
                (Some(Value(old)), None) => Some(Change::Removed(key, old)),
                (Some(Value(old)), Some(Value(new))) if old != new => {
                    Some(Change::Updated { key, old, new })
                }
                _ => None,
            }
        })
    }
}

impl<K: Key, V: Clone + PartialEq> FusedIterator for Diff<'_, K, V> {}

impl<K, V> Clone for Diff<'_, K, V> {
    fn clone(&self) -> Self {
        Self {
            unshared: self.unshared.clone(),
            keys: PhantomData,
        }
    }
}

impl<K: Key + fmt::Debug, V: Clone + PartialEq + fmt::Debug> fmt::Debug for Diff<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

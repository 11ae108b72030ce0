//! Iterating over a map.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::{Map, Value};
use crate::iterators::{counted_iterator, popping_iterator};
use crate::key::{self, Key};
use crate::tree::Entries;

impl<K: Key, V: Clone> Map<K, V> {
    /// The entries in key order. A step is O(1) within a leaf and O(depth) to the next.
    #[inline]
    pub fn iter(&self) -> Iter<'_, K, V> {
        Iter {
            range: self.range(..),
            len: self.len(),
        }
    }

    /// The entries with a key in `range`, which is empty if it ends before it starts. Steps cost
    /// as in [`Map::iter`].
    #[inline]
    pub fn range(&self, range: impl RangeBounds<K>) -> Range<'_, K, V> {
        Range {
            entries: Entries::new(self.root.as_ref(), key::codes(&range)),
            keys: PhantomData,
        }
    }

    /// The keys in order.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone {
        self.iter().map(|(key, _)| key)
    }

    /// The values in key order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator + Clone {
        self.iter().map(|(_, value)| value)
    }
}

#[inline]
pub(super) fn decode<K: Key, V>((code, value): (u64, &Value<V>)) -> (K, &V) {
    (K::from_u64(code), &value.0)
}

/// The entries that [`Map::range`] finds.
pub struct Range<'a, K, V> {
    entries: Entries<'a, Value<V>>,
    keys: PhantomData<fn() -> K>,
}

impl<'a, K: Key, V: Clone> Iterator for Range<'a, K, V> {
    type Item = (K, &'a V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.entries.next().map(decode)
    }
}

impl<K: Key, V: Clone> DoubleEndedIterator for Range<'_, K, V> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.entries.next_back().map(decode)
    }
}

impl<K: Key, V: Clone> FusedIterator for Range<'_, K, V> {}

impl<K, V> Clone for Range<'_, K, V> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            keys: PhantomData,
        }
    }
}

impl<K: Key + fmt::Debug, V: Clone + fmt::Debug> fmt::Debug for Range<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// All entries of a [`Map`].
#[derive(Clone, Debug)]
pub struct Iter<'a, K: Key, V: Clone> {
    range: Range<'a, K, V>,
    len: usize,
}

counted_iterator!(['a, K: Key, V: Clone] Iter<'a, K, V>, (K, &'a V));

impl<'a, K: Key, V: Clone> IntoIterator for &'a Map<K, V> {
    type Item = (K, &'a V);
    type IntoIter = Iter<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The entries of a [`Map`], moved out of it or, where shared, cloned. A step is O(depth).
#[derive(Clone, Debug)]
pub struct IntoIter<K: Key, V: Clone>(Map<K, V>);

popping_iterator!([K: Key, V: Clone] IntoIter<K, V>, (K, V));

impl<K: Key, V: Clone> IntoIterator for Map<K, V> {
    type Item = (K, V);
    type IntoIter = IntoIter<K, V>;

    fn into_iter(self) -> Self::IntoIter {
        IntoIter(self)
    }
}

//! Iterating over a set.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::Set;
use crate::iterators::{counted_iterator, popping_iterator};
use crate::key::{self, Key};
use crate::tree::Members;

impl<K: Key> Set<K> {
    /// The keys in order. A step is O(1) within a leaf and O(depth) to the next.
    #[inline]
    pub fn iter(&self) -> Iter<'_, K> {
        Iter {
            range: self.range(..),
            len: self.len(),
        }
    }

    /// The keys in `range`, which is empty if it ends before it starts. Steps cost as in
    /// [`Set::iter`].
    #[inline]
    pub fn range(&self, range: impl RangeBounds<K>) -> Range<'_, K> {
        Range {
            members: Members::new(self.root.as_ref(), key::codes(&range)),
            keys: PhantomData,
        }
    }
}

/// The keys that [`Set::range`] finds.
#[derive(Clone)]
pub struct Range<'a, K> {
    members: Members<'a>,
    keys: PhantomData<fn() -> K>,
}

impl<K: Key> Iterator for Range<'_, K> {
    type Item = K;

    #[inline]
    fn next(&mut self) -> Option<K> {
        self.members.next().map(K::from_u64)
    }
}

impl<K: Key> DoubleEndedIterator for Range<'_, K> {
    #[inline]
    fn next_back(&mut self) -> Option<K> {
        self.members.next_back().map(K::from_u64)
    }
}

impl<K: Key> FusedIterator for Range<'_, K> {}

impl<K: Key + fmt::Debug> fmt::Debug for Range<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// All keys of a [`Set`].
#[derive(Clone, Debug)]
pub struct Iter<'a, K: Key> {
    range: Range<'a, K>,
    len: usize,
}

counted_iterator!([K: Key] Iter<'_, K>, K);

impl<'a, K: Key> IntoIterator for &'a Set<K> {
    type Item = K;
    type IntoIter = Iter<'a, K>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The keys of a [`Set`], taken out of it. A step is O(depth), so [`Set::iter`] is faster.
#[derive(Clone, Debug)]
pub struct IntoIter<K: Key>(Set<K>);

popping_iterator!([K: Key] IntoIter<K>, K);

impl<K: Key> IntoIterator for Set<K> {
    type Item = K;
    type IntoIter = IntoIter<K>;

    fn into_iter(self) -> Self::IntoIter {
        IntoIter(self)
    }
}

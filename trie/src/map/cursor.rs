//! Seeking among the keys of a map.

use std::fmt;
use std::marker::PhantomData;

use super::{Map, Value};
use crate::tree::Finger;
use crate::{Key, Seek};

/// Seeks among the keys of a [`Map`], in either direction.
pub struct Cursor<'a, K, V> {
    finger: Option<Finger<'a, Value<V>>>,
    found: Option<(u64, &'a Value<V>)>,
    keys: PhantomData<fn() -> K>,
}

impl<K: Key, V: Clone> Map<K, V> {
    /// A cursor that stands at no entry yet. O(1).
    pub fn cursor(&self) -> Cursor<'_, K, V> {
        Cursor {
            finger: self.root.as_ref().map(Finger::new),
            found: None,
            keys: PhantomData,
        }
    }
}

impl<'a, K: Key, V: Clone> Cursor<'a, K, V> {
    /// Moves to the entry with the least key of at least `key`. O(depth), and O(1) for a near key.
    #[inline]
    pub fn seek(&mut self, key: K) -> Option<(K, &'a V)> {
        self.seek_code(key.to_u64());
        self.entry()
    }

    /// The entry that the last seek found.
    #[inline]
    pub fn entry(&self) -> Option<(K, &'a V)> {
        self.found.map(super::iter::decode)
    }
}

impl<K: Key, V: Clone> Seek for Cursor<'_, K, V> {
    type Key = K;

    #[inline]
    fn seek_code(&mut self, code: u64) -> Option<u64> {
        self.found = self.finger.as_mut()?.seek(code);
        Some(self.found?.0)
    }
}

impl<K, V> Clone for Cursor<'_, K, V> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<K: Key + fmt::Debug, V: Clone + fmt::Debug> fmt::Debug for Cursor<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cursor").field(&self.entry()).finish()
    }
}

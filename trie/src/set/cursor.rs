//! Seeking among the keys of a set.

use std::fmt;
use std::marker::PhantomData;

use super::Set;
use crate::tree::MemberFinger;
use crate::{Key, Seek};

/// Seeks among the keys of a [`Set`], in either direction.
#[derive(Clone)]
pub struct Cursor<'a, K> {
    finger: Option<MemberFinger<'a>>,
    keys: PhantomData<fn() -> K>,
}

impl<K: Key> Set<K> {
    /// A cursor that stands at no key yet. O(1).
    pub fn cursor(&self) -> Cursor<'_, K> {
        Cursor {
            finger: self.root.as_ref().map(MemberFinger::new),
            keys: PhantomData,
        }
    }
}

impl<K: Key> Cursor<'_, K> {
    /// Moves to the least key of at least `key`. O(depth), and O(1) for a near key.
    #[inline]
    pub fn seek(&mut self, key: K) -> Option<K> {
        self.seek_code(key.to_u64()).map(K::from_u64)
    }
}

impl<K: Key> Seek for Cursor<'_, K> {
    type Key = K;

    #[inline]
    fn seek_code(&mut self, code: u64) -> Option<u64> {
        self.finger.as_mut()?.seek(code)
    }
}

impl<K> fmt::Debug for Cursor<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor").finish_non_exhaustive()
    }
}

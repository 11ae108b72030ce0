//! What changed between two versions of a set.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::Set;
use crate::tree::{Unshared, Word};
use crate::{Key, bits};

/// A key that just one of two versions of a [`Set`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<K> {
    /// Only the newer set has it.
    Added(K),
    /// Only the older set has it.
    Removed(K),
}

impl<K: Copy> Change<K> {
    /// The key.
    pub fn key(&self) -> K {
        let (Self::Added(key) | Self::Removed(key)) = self;
        *key
    }
}

/// The changes that [`Set::diff`] finds.
#[derive(Clone)]
pub struct Diff<'a, K> {
    unshared: Unshared<'a, Word>,
    /// No change below this code is reported.
    from: u64,
    /// The current word: its least code, its bits in the newer set, and its changes to report.
    base: u64,
    new: u64,
    changed: u64,
    keys: PhantomData<fn() -> K>,
}

impl<K: Key> Set<K> {
    /// What this set has gained and lost against `old`, in key order. The walk is lazy and costs
    /// what differs.
    pub fn diff<'a>(&'a self, old: &'a Self) -> Diff<'a, K> {
        Diff {
            unshared: Unshared::new(old.root.as_ref(), self.root.as_ref()),
            from: 0,
            base: 0,
            new: 0,
            changed: 0,
            keys: PhantomData,
        }
    }
}

impl<K: Key> Diff<'_, K> {
    /// Skips the changes to keys less than `key`, without a look at them. O(1).
    pub fn skip_to(&mut self, key: K) {
        self.from = self.from.max(key.to_u64());
        self.unshared.skip_to(self.from >> 6);
        self.drop_skipped();
    }

    fn drop_skipped(&mut self) {
        self.changed &= bits::at_least(self.from.saturating_sub(self.base));
    }
}

impl<K: Key> Iterator for Diff<'_, K> {
    type Item = Change<K>;

    fn next(&mut self) -> Option<Change<K>> {
        while self.changed == 0 {
            let (index, old, new) = self.unshared.next()?;
            let [old, new] = [old, new].map(|word| word.map_or(0, |word| word.0));
            (self.base, self.new, self.changed) = (index << 6, new, old ^ new);
            self.drop_skipped();
        }
        let digit = bits::lowest(self.changed);
        self.changed &= self.changed - 1;
        let key = K::from_u64(self.base | digit);
        Some(match self.new & bits::bit(digit) {
            0 => Change::Removed(key),
            _ => Change::Added(key),
        })
    }
}

impl<K: Key> FusedIterator for Diff<'_, K> {}

impl<K: Key + fmt::Debug> fmt::Debug for Diff<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

//! Set algebra.

use std::ops::{BitAnd, BitOr, BitXor, Sub};

use super::Set;
use crate::tree::{self, Absorb, Merged, Policy, Shared, Word};
use crate::{Key, bits};

/// Each of these visits only the subtrees that overlap and are not shared, so it costs at most what
/// differs. A result shares the subtrees of `self` that it leaves whole.
impl<K: Key> Set<K> {
    fn merge(&self, other: &Self, policy: Policy) -> Self {
        Self::from_root(tree::merge_trees(
            &self.root,
            &other.root,
            policy,
            |_, a, b| a.merge(*b, policy),
        ))
    }

    /// The keys in either set: `self | other`.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.merge(other, Policy::UNION)
    }

    /// The keys in both sets: `self & other`.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        self.merge(other, Policy::INTERSECTION)
    }

    /// The keys that are not in `other`: `self - other`.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        self.merge(other, Policy::DIFFERENCE)
    }

    /// The keys in just one of the sets: `self ^ other`.
    #[must_use]
    pub fn symmetric_difference(&self, other: &Self) -> Self {
        self.merge(other, Policy::UNION.with_shared(Shared::Omit))
    }

    /// Whether every key is also in `other`. It allocates nothing, and stops at the first that is not.
    pub fn is_subset(&self, other: &Self) -> bool {
        match (&self.root, &other.root) {
            (Some(ours), Some(theirs)) => ours.is_subset(theirs),
            (ours, _) => ours.is_none(),
        }
    }

    /// Whether no key is in both sets.
    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.intersection(other).is_empty()
    }

    /// Adds the keys of `other` in place, and returns those that were new.
    pub fn absorb(&mut self, other: &Self) -> Self {
        match (&mut self.root, &other.root) {
            (Some(ours), Some(theirs)) => return Self::from_root(ours.absorb::<true>(theirs).1),
            (None, _) => self.clone_from(other),
            (_, None) => {}
        }
        other.clone()
    }
}

impl<K: Key> Set<K> {
    /// Removes the keys that fail `keep`. Subtrees that lose nothing stay shared. O(n).
    pub fn retain(&mut self, mut keep: impl FnMut(K) -> bool) {
        let visit = Policy::INTERSECTION.with_shared(Shared::Visit);
        let retain = |index: u64, word: &Word, _: &Word| -> Merged<Word> {
            let kept = bits::digits(word.0).filter(|digit| keep(K::from_u64(index << 6 | digit)));
            word.merge(Word(kept.map(bits::bit).sum()), Policy::INTERSECTION)
        };
        self.root = tree::merge_trees(&self.root, &self.root, visit, retain);
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $operation:ident,)*) => {$(
        impl<K: Key> $operator for &Set<K> {
            type Output = Set<K>;

            fn $method(self, other: Self) -> Set<K> {
                self.$operation(other)
            }
        }
    )*};
}

operators! {
    BitOr bitor union,
    BitAnd bitand intersection,
    Sub sub difference,
    BitXor bitxor symmetric_difference,
}

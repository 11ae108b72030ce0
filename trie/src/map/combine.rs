//! The general merge, and the operations that derive from it.

use super::{Map, Value};
use crate::Key;
use crate::tree::{self, Merged, Policy, Shared};

impl<K: Key, V: Clone> Map<K, V> {
    /// Merges this map, the *left*, with another. `policy` decides on the keys that only one has
    /// and on shared subtrees. `combine` decides on the other keys, in ascending order.
    ///
    /// Only subtrees that overlap are visited, so unless the policy says [`Shared::Visit`], the cost
    /// is at most what differs. The result shares each subtree of this map that it leaves whole,
    /// and each one of `other` that it takes whole.
    ///
    /// ```
    /// use trielog_trie::{Map, Merged, Policy, Shared};
    ///
    /// let a = Map::from([(1, 10), (2, 20)]);
    /// let b = Map::from([(2, 5), (3, 30)]);
    ///
    /// // The least of a value and itself is that value, so shared subtrees can be skipped.
    /// let least = |_, x: &i32, y: &i32| if x <= y { Merged::Left } else { Merged::New(*y) };
    /// assert_eq!(a.merge(&b, Policy::UNION, least), Map::from([(1, 10), (2, 5), (3, 30)]));
    ///
    /// // A sum has to visit them.
    /// let visit = Policy::UNION.with_shared(Shared::Visit);
    /// assert_eq!(a.merge(&a, visit, |_, x, y| Merged::New(x + y))[2], 40);
    /// ```
    #[must_use]
    pub fn merge(
        &self,
        other: &Self,
        policy: Policy,
        mut combine: impl FnMut(K, &V, &V) -> Merged<V>,
    ) -> Self {
        Self::from_root(tree::merge_trees(
            &self.root,
            &other.root,
            policy,
            |code, left, right| combine(K::from_u64(code), &left.0, &right.0).map(Value),
        ))
    }

    /// The entries whose key is in either map. This map's values win. Costs as [`Map::merge`].
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.merge(other, Policy::UNION, |_, _, _| Merged::Left)
    }

    /// The entries whose key is also in `other`. Costs as [`Map::merge`].
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        self.merge(other, Policy::INTERSECTION, |_, _, _| Merged::Left)
    }

    /// The entries whose key is not in `other`. Costs as [`Map::merge`].
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        self.merge(other, Policy::DIFFERENCE, |_, _, _| Merged::Omit)
    }

    /// Whether each key has the same value in `other`. Costs as [`Map::merge`].
    pub fn is_subset(&self, other: &Self) -> bool
    where
        V: Eq,
    {
        let keep_equal = |_, a: &V, b: &V| if a == b { Merged::Left } else { Merged::Omit };
        self.len() <= other.len()
            && self
                .merge(other, Policy::INTERSECTION, keep_equal)
                .ptr_eq(self)
    }

    /// Removes the entries that fail `keep`. Subtrees that lose nothing stay shared. O(n).
    pub fn retain(&mut self, mut keep: impl FnMut(K, &V) -> bool) {
        let visit = Policy::INTERSECTION.with_shared(Shared::Visit);
        *self = self.merge(self, visit, |key, value, _| {
            if keep(key, value) {
                Merged::Left
            } else {
                Merged::Omit
            }
        });
    }
}

//! Changing a set in place.

use super::run::{self, Run};
use super::{Repr, TupleSet, build};
use crate::bits;
use crate::block::Block;
use crate::tree::{self, Absorb, Node};

impl TupleSet {
    /// Adds a tuple, and tells whether it is new. If it is not, nothing is copied. O(depth).
    pub fn insert(&mut self, tuple: &[u64]) -> bool {
        self.expect_arity(tuple.len());
        match &mut self.0 {
            Repr::Empty => *self = Self::singleton(tuple),
            Repr::Unit => return false,
            Repr::One(key) if *key == tuple[0] => return false,
            Repr::One(key) => {
                let pair = [tuple[0].min(*key), tuple[0].max(*key)];
                self.0 = Repr::Run(1, 2, Block::build((), 3, |run| run.insert_slice(0, &pair)));
            }
            Repr::Run(arity, rows, cells) => {
                let Err(index) = Run::new(*arity, *rows, cells.items()).search(tuple) else {
                    return false;
                };
                cells.edit().insert_slice(index * tuple.len(), tuple);
                *rows += 1;
                let is_run = match tuple {
                    [_] => run::suits_keys(cells.items().iter().copied()),
                    _ => usize::from(*rows) <= run::capacity(tuple.len()),
                };
                if !is_run {
                    *self = build::from_sorted(cells.items(), tuple.len(), 0);
                }
            }
            Repr::Bits(node) => return node.add_member(tuple[0]),
            Repr::Nested(_, node) => {
                let rest = &tuple[1..];
                let add = |child: &mut Self| child.insert(rest).into();
                return node.upsert(tuple[0], &|child| child.contains(rest), add, || {
                    Self::singleton(rest)
                }) > 0;
            }
        }
        true
    }

    /// Removes a tuple, and tells whether it was there. If it was not, nothing is copied. O(depth).
    pub fn remove(&mut self, tuple: &[u64]) -> bool {
        let present = tuple.len() == self.arity() && self.contains(tuple);
        if present {
            self.remove_present(tuple);
        }
        present
    }

    /// Removes the tuples of `other`. If it is small, they are removed one by one in place.
    /// Otherwise this costs a [difference](TupleSet::difference).
    pub fn remove_all(&mut self, other: &Self) {
        const MAX_SINGLE_REMOVALS: u64 = 8;
        if other.len() > MAX_SINGLE_REMOVALS {
            *self = self.difference(other);
        } else {
            other.for_each(|tuple| _ = self.remove(tuple));
        }
    }

    fn remove_present(&mut self, tuple: &[u64]) {
        *self = match std::mem::take(&mut self.0) {
            Repr::Empty | Repr::Unit | Repr::One(_) | Repr::Run(_, 1, _) => Self::new(),
            Repr::Run(arity, rows, mut cells) => {
                let (Ok(index) | Err(index)) = Run::new(arity, rows, cells.items()).search(tuple);
                cells
                    .edit()
                    .remove_range(index * tuple.len()..(index + 1) * tuple.len());
                Self(Repr::Run(arity, rows - 1, cells))
            }
            Repr::Bits(node) => {
                let mut words = Some(node);
                tree::remove_member(&mut words, tuple[0]);
                Self::from_words(words)
            }
            Repr::Nested(arity, node) => {
                let mut children = Some(node);
                tree::remove(&mut children, tuple[0], |child| {
                    child.remove_present(&tuple[1..]);
                    1
                });
                Self::from_children(arity, children)
            }
        };
    }

    /// Adds `prefix` followed by each of `suffixes`, and returns the suffixes of the new tuples.
    /// Subtries that are new as a whole are shared, not copied.
    pub fn absorb(&mut self, prefix: &[u64], suffixes: &Self) -> Self {
        self.add_under::<true>(prefix, suffixes)
            .1
            .unwrap_or_default()
    }

    /// Like [`TupleSet::absorb`], but only counts the new tuples, which is cheaper.
    pub fn add_all(&mut self, prefix: &[u64], suffixes: &Self) -> u64 {
        self.add_under::<false>(prefix, suffixes).0
    }

    /// Adds `prefix` followed by each of `suffixes`. Returns the number of new tuples and, with
    /// `REPORT`, their suffixes.
    fn add_under<const REPORT: bool>(
        &mut self,
        prefix: &[u64],
        suffixes: &Self,
    ) -> (u64, Option<Self>) {
        if suffixes.is_empty() {
            return (0, None);
        }
        let Some((&key, rest)) = prefix.split_first() else {
            return Absorb::absorb::<REPORT>(self, suffixes);
        };
        let arity = prefix.len() + suffixes.arity();
        self.expect_arity(arity);
        // A run of suffixes is inserted tuple by tuple, unless there is a trie to descend first.
        if let (Some(run), false) = (
            suffixes.as_run(),
            matches!(self.0, Repr::Nested(..)) && arity > prefix.len(),
        ) {
            let mut scratch = [0; 8];
            let mut spilled = if arity > scratch.len() {
                vec![0; arity]
            } else {
                Vec::new()
            };
            let tuple = scratch.get_mut(..arity).unwrap_or(&mut spilled);
            tuple[..prefix.len()].copy_from_slice(prefix);
            return suffixes.report::<REPORT>(run, |suffix| {
                tuple[prefix.len()..].copy_from_slice(suffix);
                self.insert(tuple)
            });
        }
        let create = || {
            let mut child = Self::new();
            child.add_under::<false>(rest, suffixes);
            child
        };
        match &mut self.0 {
            Repr::Empty => {
                self.0 = Repr::Nested(run::checked_arity(arity), Node::singleton(key, create()))
            }
            Repr::Run(_, _, cells) => {
                *self = build::nested(cells.items(), arity, 0);
                return self.add_under::<REPORT>(prefix, suffixes);
            }
            Repr::Nested(_, node) => {
                let mut existed = None;
                let is_complete =
                    |child: &Self| suffixes.is_subset(&child.view().under(rest).to_set());
                let grow =
                    |child: &mut Self| existed.insert(child.add_under::<REPORT>(rest, suffixes)).0;
                if node.upsert(key, &is_complete, grow, create) == 0 {
                    return (0, None);
                } else if let Some(outcome) = existed {
                    return outcome;
                }
            }
            Repr::Unit | Repr::One(_) | Repr::Bits(_) => {
                unreachable!("the prefix and the suffixes each have a column")
            }
        }
        (suffixes.len(), REPORT.then(|| suffixes.clone()))
    }

    /// Calls `insert` on each row of `run`, which holds the rows of `self`. Returns the rows for
    /// which it was true, as [`Absorb::absorb`] does.
    #[inline]
    fn report<const REPORT: bool>(
        &self,
        run: Run<'_>,
        insert: impl FnMut(&[u64]) -> bool,
    ) -> (u64, Option<Self>) {
        self.chosen::<REPORT>(run, run.choose(insert))
    }

    /// The result of [`Absorb::absorb`] when the new rows are those in the mask `new`. `run` holds
    /// the rows of `self`.
    #[inline]
    fn chosen<const REPORT: bool>(&self, run: Run<'_>, new: u64) -> (u64, Option<Self>) {
        let added = bits::count(new) as u64;
        (
            added,
            (REPORT && added > 0).then(|| {
                if added == self.len() {
                    self.clone()
                } else {
                    run.select(new)
                }
            }),
        )
    }
}

impl Absorb for TupleSet {
    fn absorb<const REPORT: bool>(&mut self, other: &Self) -> (u64, Option<Self>) {
        if other.is_empty() {
            return (0, None);
        }
        self.expect_arity(other.arity());
        match (&mut self.0, &other.0) {
            (Repr::Bits(ours), Repr::Bits(theirs)) => {
                let (added, fresh) = ours.absorb::<REPORT>(theirs);
                (added, fresh.map(|fresh| Self::from_words(Some(fresh))))
            }
            (Repr::Nested(_, ours), Repr::Nested(arity, theirs)) => {
                let (added, fresh) = ours.absorb::<REPORT>(theirs);
                (added, fresh.map(|fresh| Self(Repr::Nested(*arity, fresh))))
            }
            (Repr::Empty, _) => {
                *self = other.clone();
                (other.len(), REPORT.then(|| other.clone()))
            }
            (Repr::Run(1, rows, ours), Repr::Run(1, _, theirs)) => {
                let mut union = [0; 2 * run::MAX_KEYS];
                let new = unite(ours.items(), theirs.items(), &mut union);
                if new == 0 {
                    return (0, None);
                }
                let (old, union) = (
                    usize::from(*rows),
                    &union[..usize::from(*rows) + bits::count(new)],
                );
                if ours.is_shared() || !run::suits_keys(union.iter().copied()) {
                    *self = build::from_sorted(union, 1, 0);
                } else {
                    let mut keys = ours.edit();
                    keys.insert_slice(old, &union[old..]);
                    keys.items()[..old].copy_from_slice(&union[..old]);
                    *rows = union.len() as u16;
                }
                other.chosen::<REPORT>(Run::new(1, other.len() as u16, theirs.items()), new)
            }
            _ => match other.as_run() {
                Some(run) => other.report::<REPORT>(run, |row| self.insert(row)),
                None if other.is_subset(self) => (0, None),
                None => {
                    // `self` is a run and `other` is a trie, so it is cheaper to share the trie and
                    // add the run to that.
                    let (before, fresh) = (self.len(), REPORT.then(|| other.difference(self)));
                    let few = std::mem::replace(self, other.clone());
                    self.add_all(&[], &few);
                    (self.len() - before, fresh)
                }
            },
        }
    }

    fn is_subset(&self, other: &Self) -> bool {
        Self::is_subset(self, other)
    }
}

/// Merges two ascending lists of keys. Writes their `union`, and returns a mask of the
/// positions in `theirs` whose key is not in `ours`.
#[inline]
fn unite(ours: &[u64], theirs: &[u64], union: &mut [u64; 2 * run::MAX_KEYS]) -> u64 {
    let (mut left, mut right, mut count, mut new) = (0, 0, 0, 0);
    while let (Some(&a), Some(&b)) = (ours.get(left), theirs.get(right)) {
        union[count] = a.min(b);
        new |= u64::from(b < a) << right;
        left += usize::from(a <= b);
        right += usize::from(b <= a);
        count += 1;
    }
    new |= (1 << theirs.len()) - (1 << right);
    for (cell, &key) in union[count..]
        .iter_mut()
        .zip(ours[left..].iter().chain(&theirs[right..]))
    {
        *cell = key;
    }
    new
}

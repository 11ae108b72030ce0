//! Reading the tuples under a prefix.

use std::fmt;
use std::ops::ControlFlow;

use super::run::Run;
use super::{Repr, TupleSet};
use crate::bits;
use crate::tree::{Item, Node, Unshared, Word};

/// A borrowed [`TupleSet`], or the remaining columns of those of its tuples that share a prefix.
///
/// A view's *keys* are the distinct values of its first column.
#[derive(Clone, Copy)]
pub struct View<'a>(pub(super) Shape<'a>);

#[derive(Clone, Copy)]
pub(super) enum Shape<'a> {
    Run(Run<'a>),
    Bits(&'a Node<Word>),
    Nested(u16, &'a Node<TupleSet>),
}

impl TupleSet {
    /// Borrows the set for reading column by column.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View(match &self.0 {
            Repr::Empty => Shape::Run(Run::EMPTY),
            Repr::Unit => Shape::Run(Run::UNIT),
            Repr::One(key) => Shape::Run(Run::new(1, 1, std::slice::from_ref(key))),
            Repr::Run(arity, rows, cells) => Shape::Run(Run::new(*arity, *rows, cells.items())),
            Repr::Bits(node) => Shape::Bits(node),
            Repr::Nested(arity, node) => Shape::Nested(*arity, node),
        })
    }
}

impl<'a> View<'a> {
    /// The view of no tuples.
    pub const EMPTY: Self = Self(Shape::Run(Run::EMPTY));
    pub(super) const UNIT: Self = Self(Shape::Run(Run::UNIT));

    /// The view of one tuple of one column.
    #[inline]
    pub fn of_key(key: &'a u64) -> Self {
        Self(Shape::Run(Run::new(1, 1, std::slice::from_ref(key))))
    }

    /// The number of tuples. O(1).
    #[inline]
    pub fn len(&self) -> u64 {
        match self.0 {
            Shape::Run(run) => run.rows.into(),
            Shape::Bits(node) => node.weight(),
            Shape::Nested(_, node) => node.weight(),
        }
    }

    /// Whether there are no tuples.
    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Shape::Run(Run { rows: 0, .. }))
    }

    /// The number of columns, or 0 if there are no tuples.
    #[inline]
    pub fn arity(&self) -> usize {
        match self.0 {
            Shape::Run(Run { arity, .. }) | Shape::Nested(arity, _) => arity.into(),
            Shape::Bits(_) => 1,
        }
    }

    /// The remaining columns of the tuples that start with `key`, if there are any.
    #[inline]
    pub fn child(&self, key: u64) -> Option<Self> {
        match self.0 {
            Shape::Run(Run { arity: 0, .. }) => None,
            Shape::Run(run) if run.is_one_column() => run.has_cell(key).then_some(Self::UNIT),
            Shape::Run(run) => {
                let start = run
                    .lower_bound(0, key)
                    .filter(|&start| run.key(start) == key)?;
                Some(Self(Shape::Run(run.group(start))))
            }
            Shape::Bits(node) => node.has_member(key).then_some(Self::UNIT),
            Shape::Nested(_, node) => node.get(key).map(TupleSet::view),
        }
    }

    /// The least key from `from` on under which this view may have a tuple that `old` lacks, with
    /// the children of both. It skips what the two share, so a walk by it costs what differs.
    pub fn next_unshared(&self, old: Self, from: u64) -> Option<(u64, Self, Self)> {
        let key = match (self.0, old.0) {
            (Shape::Nested(_, ours), Shape::Nested(_, theirs)) => {
                let mut entries = Unshared::new(Some(ours), Some(theirs));
                entries.skip_to(from);
                entries.find_map(|(key, ours, theirs)| {
                    let ours = ours?;
                    theirs
                        .is_none_or(|theirs| !theirs.ptr_eq(ours))
                        .then_some(key)
                })?
            }
            (Shape::Bits(ours), Shape::Bits(theirs)) => {
                let mut words = Unshared::new(Some(ours), Some(theirs));
                words.skip_to(from >> 6);
                words.find_map(|(index, ours, theirs)| {
                    let new = ours?.0 & !theirs.map_or(0, |word| word.0);
                    bits::digits(new)
                        .map(|digit| index << 6 | digit)
                        .find(|&key| key >= from)
                })?
            }
            // One side is a short run, so either few keys are left or nearly all are new.
            _ => self.cursor().seek(from)?,
        };
        Some((key, self.child(key)?, old.child(key).unwrap_or(Self::EMPTY)))
    }

    /// The remaining columns of the tuples that start with `prefix`. It may be empty.
    #[inline]
    pub fn under(&self, prefix: &[u64]) -> Self {
        prefix
            .iter()
            .try_fold(*self, |view, &key| view.child(key))
            .unwrap_or(Self::EMPTY)
    }

    /// Whether some tuple starts with `prefix`, which may be a whole tuple.
    #[inline]
    pub fn contains(&self, prefix: &[u64]) -> bool {
        !self.under(prefix).is_empty()
    }

    /// The tuples as a set of their own, which shares their storage. O(1).
    #[inline]
    pub fn to_set(&self) -> TupleSet {
        match self.0 {
            Shape::Run(run) => run.select((1 << run.rows) - 1),
            Shape::Bits(node) => TupleSet(Repr::Bits(node.clone())),
            Shape::Nested(arity, node) => TupleSet(Repr::Nested(arity, node.clone())),
        }
    }

    /// Visits the keys in order, each with its [child](View::child), until `visit` breaks.
    #[inline]
    pub fn try_for_each_child<B>(
        &self,
        mut visit: impl FnMut(u64, Self) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        match self.0 {
            Shape::Run(Run { arity: 0, .. }) => ControlFlow::Continue(()),
            Shape::Run(run) => {
                let mut start = 0;
                while start < run.rows {
                    let group = run.group(start);
                    visit(run.key(start), Self(Shape::Run(group)))?;
                    start += group.rows;
                }
                ControlFlow::Continue(())
            }
            Shape::Bits(node) => node.try_for_each(|index, word| {
                bits::digits(word.0).try_for_each(|digit| visit(index << 6 | digit, Self::UNIT))
            }),
            Shape::Nested(_, node) => node.try_for_each(|key, child| visit(key, child.view())),
        }
    }

    /// Visits the tuples in order, until `visit` breaks.
    pub fn try_for_each<B>(
        &self,
        mut visit: impl FnMut(&[u64]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        match self.0 {
            Shape::Run(run) => run.iter().try_for_each(visit),
            _ => self.walk(&mut vec![0; self.arity()], 0, &mut visit),
        }
    }

    fn walk<B>(
        &self,
        tuple: &mut [u64],
        column: usize,
        visit: &mut impl FnMut(&[u64]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        match self.0 {
            Shape::Run(run) => run.iter().try_for_each(|row| {
                tuple[column..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(cell, &value)| *cell = value);
                visit(tuple)
            }),
            Shape::Bits(_) => self.try_for_each_child(|key, _| {
                tuple[column] = key;
                visit(tuple)
            }),
            Shape::Nested(_, node) => node.try_for_each(|key, child| {
                tuple[column] = key;
                child.view().walk(tuple, column + 1, visit)
            }),
        }
    }

    /// Appends the tuple at `position` to `out`, and tells whether there is one. O(depth).
    pub fn nth(&self, position: u64, out: &mut Vec<u64>) -> bool {
        match self.0 {
            Shape::Run(run) => {
                let found = position < run.rows.into();
                out.extend(if found { run.row(position as u16) } else { &[] });
                found
            }
            Shape::Bits(node) => node
                .by_weight(position)
                .is_some_and(|(index, word, position)| {
                    out.extend(
                        bits::digits(word.0)
                            .nth(position as usize)
                            .map(|digit| index << 6 | digit),
                    );
                    true
                }),
            Shape::Nested(_, node) => {
                node.by_weight(position)
                    .is_some_and(|(key, child, position)| {
                        out.push(key);
                        child.view().nth(position, out)
                    })
            }
        }
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_set().fmt(f)
    }
}

//! The keys that two views share, found 64 at a time.

use std::ops::ControlFlow::{self, Continue};

use super::run::Run;
use super::view::Shape;
use super::{TupleSet, View};
use crate::bits;
use crate::tree::{Finger, Item, Node, Word};

impl<'a> View<'a> {
    /// Visits the keys of both views in order, each with its two [children](View::child), until
    /// `visit` breaks. The cost is bounded by the view with fewer keys.
    #[inline]
    pub fn try_for_each_common<B>(
        &self,
        other: &Self,
        mut visit: impl FnMut(u64, Self, Self) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        if let (Shape::Run(ours), Shape::Run(theirs)) = (self.0, other.0) {
            let mut from = (0, 0);
            while ours.arity.min(theirs.arity) > 0
                && let Some(rows) = ours.next_common(&theirs, from)
            {
                let (left, right) = (ours.group(rows.0), theirs.group(rows.1));
                from = (rows.0 + left.rows, rows.1 + right.rows);
                visit(
                    ours.key(rows.0),
                    Self(Shape::Run(left)),
                    Self(Shape::Run(right)),
                )?;
            }
            return Continue(());
        }
        let (Some(mut ours), Some(mut theirs)) = (Groups::of(self), Groups::of(other)) else {
            let leads = matches!(self.0, Shape::Run(_));
            let (few, many) = if leads { (self, other) } else { (other, self) };
            if let (Shape::Run(run), Shape::Nested(_, node)) = (few.0, many.0) {
                prefetch(run, node);
            }
            return few.try_for_each_child(|key, child| match many.child(key) {
                Some(found) => {
                    let (ours, theirs) = if leads {
                        (child, found)
                    } else {
                        (found, child)
                    };
                    visit(key, ours, theirs)
                }
                None => Continue(()),
            });
        };
        let mut from = 0;
        while let Some(left) = ours.seek(from)
            && let Some(right) = theirs.seek(left.index)
        {
            from = right.index;
            if left.index == right.index {
                for digit in bits::digits(left.mask & right.mask) {
                    visit(from << 6 | digit, left.child(digit), right.child(digit))?;
                }
                from += 1;
            }
        }
        Continue(())
    }
}

/// Touches the children that a run's keys lead to. In this tight loop their cache misses overlap,
/// which they cannot do between two visits.
#[inline(never)]
fn prefetch(run: Run<'_>, node: &Node<TupleSet>) {
    /// A smaller trie is in the cache already.
    const LARGE: u64 = 1 << 16;
    if run.rows > 1 && run.arity > 0 && node.weight() >= LARGE {
        for child in (0..run.rows).filter_map(|row| node.get(run.key(row))) {
            std::hint::black_box(child.view());
        }
    }
}

/// A trie's keys in groups that share all but their last six bits.
enum Groups<'a> {
    Words(Finger<'a, Word>),
    Leaves(&'a Node<TupleSet>),
}

struct Group<'a> {
    index: u64,
    mask: u64,
    /// Empty in the last column.
    children: &'a [TupleSet],
}

impl<'a> Groups<'a> {
    #[inline]
    fn of(view: &View<'a>) -> Option<Self> {
        match view.0 {
            Shape::Run(_) => None,
            Shape::Bits(node) => Some(Self::Words(Finger::new(node))),
            Shape::Nested(_, node) => Some(Self::Leaves(node)),
        }
    }

    /// The first group from `index` on.
    #[inline]
    fn seek(&mut self, index: u64) -> Option<Group<'a>> {
        let (index, mask, children) = match self {
            Self::Words(words) => words
                .seek(index)
                .map(|(index, word)| (index, word.0, &[][..]))?,
            Self::Leaves(root) => {
                let key = index.checked_mul(64)?;
                let (leaf, children) = root.leaf_at(key).or_else(|| root.leaf_from(key))?;
                (leaf.head().prefix() >> 6, leaf.head().mask, children)
            }
        };
        Some(Group {
            index,
            mask,
            children,
        })
    }
}

impl<'a> Group<'a> {
    #[inline]
    fn child(&self, digit: u64) -> View<'a> {
        match self.children {
            [] => View::UNIT,
            children => children[bits::rank(self.mask, digit)].view(),
        }
    }
}

//! Sets of tuples, stored as tries of tries.
//!
//! A join reads a relation one column at a time: it seeks among the values of the first column,
//! then among the values of the second that follow one of those, and so on. So a set of tuples is a
//! tree from the first column to the sets of remaining columns, as leapfrog triejoin requires. The
//! last column is a bitmap set, as in Soufflé's Brie.
//!
//! In sparse data most prefixes have only a few tuples, and a node for each column would cost far
//! more than the tuples themselves. Such a subtrie is stored as a *run*, a flat sorted array of
//! rows (`run.rs`). A [`View`] hides the difference from readers. The form of a set depends on its
//! history as well as its tuples, so no result may depend on the form.

mod build;
mod census;
mod combine;
mod cursor;
mod gather;
mod meet;
mod permute;
mod run;
mod slice;
mod sort;
mod stored;
mod transpose;
mod update;
mod view;

use std::fmt;
use std::ops::ControlFlow;

pub use build::TupleBuilder;
pub use census::Census;
pub use cursor::{ColumnCursor, Tuples};
pub use gather::Gather;
pub use stored::{Chunk, Encoder};
pub use view::View;

use crate::block::Block;
use crate::tree::{Item, Node, Violation, Word};

/// A persistent set of tuples of `u64`, all of one length, in lexicographic order.
///
/// The first column is a Patricia trie that leads to the sets of remaining columns, and the last
/// column is a trie of bitmaps. A subtrie of a few tuples is a flat sorted run instead, so sparse
/// data does not pay for a node per column. Cloning is O(1).
///
/// ```
/// use trielog_trie::TupleSet;
///
/// let mut edges: TupleSet = [[1, 2], [1, 3], [2, 3]].into_iter().collect();
/// let before = edges.clone();
/// edges.insert(&[3, 1]);
/// assert_eq!(edges.view().child(1).map(|targets| targets.len()), Some(2));
/// assert_eq!(edges.difference(&before), [[3, 1]].into_iter().collect());
/// ```
///
/// # Panics
///
/// Adding tuples of another length than those in the set panics, as does a length above
/// [`TupleSet::MAX_ARITY`].
#[derive(Clone, Default)]
pub struct TupleSet(Repr);

/// The forms that a set can take. All but `Empty` have at least one tuple.
#[derive(Clone, Default)]
enum Repr {
    #[default]
    Empty,
    /// The tuple of no columns.
    Unit,
    /// One tuple of one column.
    One(u64),
    /// A run: the arity, the number of rows (at most [`run::capacity`]), and the rows end to end.
    Run(u16, u16, Block<(), u64>),
    /// One column, as a tree of bitmaps.
    Bits(Node<Word>),
    /// Two or more columns: the arity, and a tree from the first column to sets of the others.
    Nested(u16, Node<TupleSet>),
}

impl Item for TupleSet {
    #[inline]
    fn weight(&self) -> u64 {
        self.len()
    }
}

impl TupleSet {
    /// The most columns that a tuple may have.
    pub const MAX_ARITY: usize = 1024;

    /// The empty set.
    pub const fn new() -> Self {
        Self(Repr::Empty)
    }

    /// The number of tuples. O(1).
    #[inline]
    pub fn len(&self) -> u64 {
        match &self.0 {
            Repr::Empty => 0,
            Repr::Unit | Repr::One(_) => 1,
            Repr::Run(_, rows, _) => (*rows).into(),
            Repr::Bits(node) => node.weight(),
            Repr::Nested(_, node) => node.weight(),
        }
    }

    /// Whether there are no tuples.
    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Repr::Empty)
    }

    /// The length of the tuples, or 0 for the empty set.
    #[inline]
    pub fn arity(&self) -> usize {
        match &self.0 {
            Repr::Empty | Repr::Unit => 0,
            Repr::One(_) | Repr::Bits(_) => 1,
            Repr::Run(arity, ..) | Repr::Nested(arity, _) => (*arity).into(),
        }
    }

    /// Whether some tuple starts with `prefix`, which may be a whole tuple.
    #[inline]
    pub fn contains(&self, prefix: &[u64]) -> bool {
        self.view().contains(prefix)
    }

    /// Whether the sets are known to be equal without a look at their tuples. O(1).
    #[inline]
    pub fn ptr_eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Empty, Repr::Empty) | (Repr::Unit, Repr::Unit) => true,
            (Repr::One(a), Repr::One(b)) => a == b,
            (Repr::Run(.., a), Repr::Run(.., b)) => a.ptr_eq(b),
            (Repr::Bits(a), Repr::Bits(b)) => a.ptr_eq(b),
            (Repr::Nested(_, a), Repr::Nested(_, b)) => a.ptr_eq(b),
            _ => false,
        }
    }

    /// Visits the tuples in order. This is faster than [`TupleSet::tuples`].
    pub fn for_each(&self, mut visit: impl FnMut(&[u64])) {
        let ControlFlow::Continue(()) = self.view().try_for_each(|tuple| {
            visit(tuple);
            ControlFlow::<std::convert::Infallible>::Continue(())
        });
    }

    /// The tuples in order. They stay readable when the set changes or is dropped.
    pub fn tuples(&self) -> Tuples {
        Tuples::new(self.clone())
    }

    /// Checks the invariants, for tests.
    pub fn validate(&self) -> Result<(), Violation> {
        match &self.0 {
            Repr::Empty | Repr::Unit | Repr::One(_) => Ok(()),
            Repr::Run(arity, rows, cells) => {
                let (arity, rows, cells) = (usize::from(*arity), usize::from(*rows), cells.items());
                Violation::unless(
                    arity > 0 && cells.len() == arity * rows,
                    "a run holds whole rows",
                )?;
                Violation::unless(
                    (1..=run::capacity(arity)).contains(&rows),
                    "a run is short and not empty",
                )?;
                Violation::unless(
                    cells.chunks(arity).is_sorted_by(|a, b| a < b),
                    "a run ascends",
                )
            }
            Repr::Bits(node) => node.validate(&|_| Ok(())),
            Repr::Nested(arity, node) => node.validate(&|child| {
                Violation::unless(
                    *arity >= 2 && child.arity() + 1 == usize::from(*arity),
                    "a child has one column less",
                )?;
                child.validate()
            }),
        }
    }

    /// The set of one column with these words. A single member is stored inline, with no
    /// allocation.
    #[inline]
    fn from_words(words: Option<Node<Word>>) -> Self {
        Self(match words {
            None => Repr::Empty,
            Some(node) if node.weight() == 1 => match node.by_weight(0) {
                Some((index, word, _)) => Repr::One(index << 6 | crate::bits::lowest(word.0)),
                None => unreachable!("the node has a member"),
            },
            Some(node) => Repr::Bits(node),
        })
    }

    #[inline]
    fn from_children(arity: u16, children: Option<Node<Self>>) -> Self {
        Self(children.map_or(Repr::Empty, |node| Repr::Nested(arity, node)))
    }

    #[inline]
    fn expect_arity(&self, arity: usize) {
        assert!(
            self.arity() == arity || self.is_empty(),
            "the tuples of a set have one length"
        );
    }
}

/// Costs what differs between related sets.
impl PartialEq for TupleSet {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.is_subset(other)
    }
}

impl Eq for TupleSet {}

impl fmt::Debug for TupleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_set();
        self.for_each(|tuple| {
            list.entry(&tuple);
        });
        list.finish()
    }
}

impl<T: AsRef<[u64]>> FromIterator<T> for TupleSet {
    fn from_iter<I: IntoIterator<Item = T>>(tuples: I) -> Self {
        let mut builder = TupleBuilder::new();
        tuples
            .into_iter()
            .for_each(|tuple| builder.push(tuple.as_ref()));
        builder.finish()
    }
}

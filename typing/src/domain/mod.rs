//! The values of lattice tables.

mod bits;
mod interval;
mod order;
mod tags;

pub use bits::Bits;
pub use interval::Interval;
pub use order::Order;
pub use tags::Tags;

use crate::id::Const;

/// What can be known of some values: a set of possibilities, in a lattice.
///
/// A value must not hold an [`Id`](crate::Id), since merging classes could not update it.
pub trait Domain: Clone + Eq + std::fmt::Debug + Send + Sync + 'static {
    /// The names by which [rules](crate::Schema::add_rules) spell values, each with its number of
    /// integer arguments. `a..b` is short for `range(a, b)`.
    const SPELLINGS: &[(&str, usize)] = &[];

    /// Nothing is known.
    fn top() -> Self;

    /// Both are true. `None` if they cannot be.
    fn meet(&self, other: &Self) -> Option<Self>;

    /// At least one is true.
    fn join(&self, other: &Self) -> Self;

    /// Something that `next` implies, chosen so that a chain of widenings soon ends. `self` implies
    /// `next`. The default suits a domain whose chains are short.
    fn widen(&self, next: &Self) -> Self {
        next.clone()
    }

    /// What is known of a constant, in a table of one key.
    fn of_const(_: Const) -> Self {
        Self::top()
    }

    /// The one constant that this allows, in a table of one key.
    fn as_const(&self) -> Option<Const> {
        None
    }

    /// The value that one of [`Domain::SPELLINGS`] stands for. `None` if nothing can have it.
    fn spelled(_name: &str, _arguments: &[i64]) -> Option<Self> {
        None
    }

    /// Whether `other` is true whenever this is.
    fn implies(&self, other: &Self) -> bool {
        self.meet(other).as_ref() == Some(self)
    }
}

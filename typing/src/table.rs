//! The handles of tables.

use std::fmt;

use trielog::raw;

use crate::id::{Id, SchemaId};

/// The arity of a handle whose type does not tell it.
pub(crate) const ANY_ARITY: usize = usize::MAX;

/// A table of rows `f(x1, …, xN) = y`. Each says that the term is defined and equals `y`.
///
/// Equal keys have equal results, which makes common subexpressions aliases. Only pure, immutable
/// things belong in one. A plain `Function` has any arity, and takes slices as keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Function<const N: usize = ANY_ARITY>(pub(crate) raw::Table, pub(crate) SchemaId);

impl<const N: usize> Function<N> {
    /// The same table, with its arity left out of the type.
    pub fn erased(self) -> Function {
        Function(self.0, self.1)
    }

    /// The number of keys.
    pub fn arity(self) -> usize {
        self.0.keys()
    }
}

/// A table from `N` ids to a value of the [`Domain`](crate::Domain) `D`. A missing row means top.
pub struct Lattice<D, const N: usize = ANY_ARITY>(pub(crate) raw::Valued<D>, pub(crate) SchemaId);

impl<D, const N: usize> Clone for Lattice<D, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D, const N: usize> Copy for Lattice<D, N> {}

impl<D, const N: usize> fmt::Debug for Lattice<D, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lattice").field(&self.0).finish()
    }
}

/// The key of a table of arity `N`: an array of that length, or a borrowed array, slice or
/// vector, which panics if its length is wrong.
pub trait Key<const N: usize, T = Id>: AsRef<[T]> + Sealed {}

impl<const N: usize, T> Key<N, T> for [T; N] {}

impl<const N: usize, const M: usize, T> Key<N, T> for &[T; M] {}

impl<const N: usize, T> Key<N, T> for &[T] {}

impl<const N: usize, T> Key<N, T> for &Vec<T> {}

/// No other crate can name this, and so none can implement [`Key`].
pub trait Sealed {}

impl<const N: usize, T> Sealed for [T; N] {}

impl<T: ?Sized> Sealed for &T {}

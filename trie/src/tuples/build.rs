//! Building a set in bulk.

use std::convert::Infallible;
use std::ops::ControlFlow;

use super::view::Shape;
use super::{Repr, TupleSet, View, run, sort};
use crate::bits;
use crate::block::Block;
use crate::tree::{self, Builder};

/// Bounds the memory that unsorted rows take, and keeps a batch in the cache while it is sorted.
const BATCH_CELLS: usize = 1 << 18;

/// Collects tuples in any order, with repeats, and builds their set from sorted batches. That is
/// several times as fast as inserting them one by one.
#[derive(Clone, Debug, Default)]
pub struct TupleBuilder {
    built: TupleSet,
    arity: usize,
    cells: Vec<u64>,
}

impl TupleBuilder {
    /// A builder with no tuples.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tuple.
    #[inline]
    pub fn push(&mut self, tuple: &[u64]) {
        if tuple.len() != self.arity || self.cells.len() >= BATCH_CELLS {
            self.flush();
            self.arity = run::checked_arity(tuple.len()).into();
        }
        if tuple.is_empty() {
            self.built.insert(tuple);
        }
        self.cells.extend(tuple.iter().copied());
    }

    /// Adds `prefix` followed by each of `suffixes`, whose storage is shared.
    pub fn push_all(&mut self, prefix: &[u64], suffixes: &TupleSet) {
        self.built.add_all(prefix, suffixes);
    }

    /// The set of all that was added. The builder is empty again, and keeps its buffer.
    pub fn finish(&mut self) -> TupleSet {
        self.flush();
        std::mem::take(&mut self.built)
    }

    fn flush(&mut self) {
        if !self.cells.is_empty() {
            sort::sort_rows(&mut self.cells, self.arity);
            self.built
                .add_all(&[], &from_sorted(&self.cells, self.arity, 0));
            self.cells.clear();
        }
    }
}

impl TupleSet {
    /// The same tuples with their columns in another order: column `i` of the result is column
    /// `order[i]` of this set. If the last column stays last, its subtries are shared.
    ///
    /// # Panics
    ///
    /// If `order` names a column that the tuples lack.
    #[must_use]
    pub fn permuted(&self, order: &[usize]) -> Self {
        let Ok(set) = self.try_permuted(order, &mut || Ok::<(), Infallible>(()));
        set
    }

    /// Like [`TupleSet::permuted`], but now and then asks `proceed` whether to go on. A set whose
    /// subtries are shared can take far more time and memory in another order.
    pub fn try_permuted<E>(
        &self,
        order: &[usize],
        proceed: &mut dyn FnMut() -> Result<(), E>,
    ) -> Result<Self, E> {
        if self.is_empty() || order.iter().copied().eq(0..self.arity()) {
            return Ok(self.clone());
        }
        let last = self.arity().saturating_sub(1);
        let keeps_last =
            order.iter().position(|&column| column == last) == Some(order.len().wrapping_sub(1));
        let mut walk = Permute {
            order,
            keeps_last,
            tuple: vec![0; self.arity()],
            moved: vec![0; order.len()],
            builder: TupleBuilder::new(),
            proceed,
            visited: 0,
        };
        walk.visit(self.view(), 0)
            .break_value()
            .map_or(Ok(()), Err)?;
        Ok(walk.builder.finish())
    }
}

/// The keys that a reordering visits between two calls of `proceed`.
const POLL_KEYS: u64 = 4096;

struct Permute<'a, E> {
    order: &'a [usize],
    keeps_last: bool,
    tuple: Vec<u64>,
    moved: Vec<u64>,
    builder: TupleBuilder,
    proceed: &'a mut dyn FnMut() -> Result<(), E>,
    visited: u64,
}

impl<E> Permute<'_, E> {
    fn visit(&mut self, view: View<'_>, column: usize) -> ControlFlow<E> {
        match view.0 {
            Shape::Run(run) => {
                for row in run.iter() {
                    self.tuple[column..]
                        .iter_mut()
                        .zip(row)
                        .for_each(|(cell, &value)| *cell = value);
                    self.push();
                }
            }
            Shape::Bits(_) if self.keeps_last => {
                self.reorder();
                self.builder
                    .push_all(&self.moved[..self.moved.len() - 1], &view.to_set());
            }
            _ => {
                view.try_for_each_child(|key, child| {
                    self.visited += 1;
                    if self.visited.is_multiple_of(POLL_KEYS) {
                        (self.proceed)().map_or_else(ControlFlow::Break, ControlFlow::Continue)?;
                    }
                    self.tuple[column] = key;
                    if child.arity() == 0 {
                        self.push()
                    } else {
                        self.visit(child, column + 1)?
                    }
                    ControlFlow::Continue(())
                })?;
            }
        }
        ControlFlow::Continue(())
    }

    #[inline]
    fn reorder(&mut self) {
        self.moved
            .iter_mut()
            .zip(self.order)
            .for_each(|(cell, &column)| *cell = self.tuple[column]);
    }

    #[inline]
    fn push(&mut self) {
        self.reorder();
        self.builder.push(&self.moved);
    }
}

/// The set of the columns from `column` on, of rows that ascend strictly and agree before it.
pub(super) fn from_sorted(cells: &[u64], stride: usize, column: usize) -> TupleSet {
    let arity = stride - column;
    if arity == 1 && cells.len() == stride {
        return TupleSet(Repr::One(cells[column]));
    }
    let rows = cells.chunks_exact(stride);
    let is_run = match arity {
        1 => run::suits_keys(rows.clone().map(|row| row[column])),
        _ => cells.len() <= run::capacity(arity) * stride,
    };
    if is_run {
        let count = rows.len();
        let run = Block::build((), count * arity, |run| match column {
            0 => run.insert_slice(0, cells),
            _ => rows.for_each(|row| run.extend(row[column..].iter().copied())),
        });
        TupleSet(Repr::Run(arity as u16, count as u16, run))
    } else if arity == 1 {
        let words = rows.map(|row| (row[column] >> 6, bits::bit(row[column])));
        TupleSet::from_words(tree::from_words(words))
    } else {
        nested(cells, stride, column)
    }
}

/// Like [`from_sorted`] for two or more columns, but never a run.
pub(super) fn nested(mut cells: &[u64], stride: usize, column: usize) -> TupleSet {
    let mut builder = Builder::new();
    while let Some(&key) = cells.get(column) {
        let mut end = stride;
        while cells.get(end + column) == Some(&key) {
            end += stride;
        }
        builder.push(key, from_sorted(&cells[..end], stride, column + 1));
        cells = &cells[end..];
    }
    TupleSet::from_children((stride - column) as u16, builder.finish())
}

//! The handle of a relation.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use trielog_trie::{TupleBuilder, TupleSet};

use super::{Compiled, Family};
use crate::error::{Error, ErrorKind};
use crate::ir::{self, RelationId};
use crate::keys::{BoundFunctor, Cell, Collector, ColumnTypes, Encoding, Lease, ValueTables};
use crate::plan::Layout;
use crate::row::{Row, check_columns};
use crate::value::{Shape, Type, Value};

/// A relation of a [`Program`](crate::Program), whose facts go in and out as `T`.
///
/// Cloning is cheap. Handles are equal if they come from one declaration.
pub struct Relation<T = Vec<Value>>(Arc<LinkedRelation>, PhantomData<fn() -> T>);

struct LinkedRelation {
    declaration: ir::Relation,
    layout: Layout,
    column_types: ColumnTypes,
    merge_functors: Vec<BoundFunctor>,
    family: Family,
}

impl Relation {
    pub(super) fn new(declaration: ir::Relation, layout: Layout, program: &Compiled) -> Self {
        let shape = |&column: &usize| declaration.columns[column].shape.clone();
        let shapes = layout.order.iter().map(shape);
        Self(
            Arc::new(LinkedRelation {
                column_types: layout.encodings.iter().copied().zip(shapes).collect(),
                merge_functors: program.host.merge_functors(&declaration),
                declaration,
                layout,
                family: program.family.clone(),
            }),
            PhantomData,
        )
    }
}

impl<T> Relation<T> {
    /// The name that it was declared with.
    pub fn name(&self) -> &str {
        &self.0.declaration.name
    }

    /// The number of columns.
    pub fn arity(&self) -> usize {
        self.0.declaration.columns.len()
    }

    /// The name and the type of each column.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, Type)> {
        let columns = self.0.declaration.columns.iter();
        columns.map(|column| (column.name.as_str(), column.ty))
    }

    /// The same relation with facts of type `U`, if that fits its columns.
    pub fn typed<U: Row>(&self) -> Result<Relation<U>, Error> {
        check_columns::<U>(self.declaration())?;
        Ok(Relation(self.0.clone(), PhantomData))
    }

    /// The same relation with facts as lists of values.
    pub fn untyped(&self) -> Relation {
        Relation(self.0.clone(), PhantomData)
    }

    #[inline]
    pub(crate) fn id(&self) -> RelationId {
        self.0.declaration.id
    }

    #[inline]
    pub(crate) fn declaration(&self) -> &ir::Relation {
        &self.0.declaration
    }

    /// Whether the text declares it. The answers of a query are a relation that it does not.
    pub(crate) fn is_declared(&self) -> bool {
        self.0.declaration.is_declared
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// The functor that merges each merged column, unless it merges by `min` or `max`.
    pub(crate) fn merge_functors(&self) -> &[BoundFunctor] {
        &self.0.merge_functors
    }

    /// How to read each stored column.
    pub(crate) fn column_types(&self) -> &ColumnTypes {
        &self.0.column_types
    }

    pub(crate) fn collector(&self) -> &Arc<Collector> {
        &self.0.family.values
    }

    /// The tables for keys that a version or the caller's lease keeps alive.
    pub(crate) fn value_tables(&self) -> Lease {
        self.collector().tables()
    }

    /// How many of its last stored columns merge, if any do.
    pub(crate) fn merged_width(&self) -> usize {
        self.merge_functors().len().max(1)
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = Type> {
        self.columns().map(|(_, ty)| ty)
    }

    /// Whether `other` has the same types, down to the fields of its records.
    pub(crate) fn stores_like(&self, other: &ir::Relation) -> bool {
        let is_like =
            |(ours, theirs): (&ir::Column, &ir::Column)| match (&ours.shape, &theirs.shape) {
                (Some(ours), Some(theirs)) => ours.is_like(theirs),
                (None, None) => ours.ty == theirs.ty,
                _ => false,
            };
        let columns = &self.declaration().columns;
        columns.len() == other.columns.len() && columns.iter().zip(&other.columns).all(is_like)
    }

    /// Fails unless the facts of `other` would fit this relation.
    pub(crate) fn expect_types_of<U>(&self, other: &Relation<U>) -> Result<(), Error> {
        if self.types().eq(other.types()) {
            return Ok(());
        }
        let (name, ours, theirs) = (
            self.name(),
            Type::list(self.types()),
            Type::list(other.types()),
        );
        let message =
            format!("`{name}` has the types {ours} in this version, but {theirs} in the other");
        Err(Error::plain(ErrorKind::Program, message))
    }

    /// Fails unless `row` has a value of the right type for each column.
    pub(crate) fn check(&self, row: &[Value]) -> Result<(), Error> {
        if row.len() != self.arity() {
            let (name, arity) = (self.name(), self.arity());
            let message = format!(
                "`{name}` has {arity} columns, but the row has {}",
                row.len()
            );
            return Err(Error::plain(ErrorKind::Fact, message));
        }
        (row.iter().enumerate()).try_for_each(|(column, value)| self.check_value(column, value))
    }

    /// Fails unless `value` has the type of the column at that declared position.
    #[inline]
    pub(crate) fn check_value(&self, column: usize, value: &Value) -> Result<(), Error> {
        let ir::Column { name, ty, shape } = &self.declaration().columns[column];
        let (ty, found) = match shape {
            _ if value.ty() != *ty => (ty.to_string(), format!("the {} `{value}`", value.ty())),
            Some(shape) if !shape.admits(value) => (
                shape.definition().name.to_string(),
                format!("`{}`", value.literal()),
            ),
            _ => return Ok(()),
        };
        let relation = self.name();
        let message =
            format!("column `{name}` of `{relation}` has type `{ty}`, but the row has {found}");
        Err(Error::plain(ErrorKind::Fact, message))
    }

    /// The stored form of `row`, unless one of its values is in no fact at all.
    pub(crate) fn find(&self, row: &[Value]) -> Result<Option<Vec<u64>>, Error> {
        self.find_in(&self.value_tables(), row)
    }

    pub(crate) fn find_in(
        &self,
        tables: &ValueTables,
        row: &[Value],
    ) -> Result<Option<Vec<u64>>, Error> {
        self.check(row)?;
        let find = |(column, encoding, shape): (usize, _, _)| {
            tables.find(Cell::of(&row[column]), encoding, shape)
        };
        Ok(self.stored_columns().map(find).collect())
    }

    /// The stored form of `rows`. The caller must have a lease.
    pub(crate) fn encode_all(
        &self,
        rows: impl IntoIterator<Item = impl AsRef<[Value]>>,
    ) -> Result<TupleSet, Error> {
        let (mut builder, mut keys) = (TupleBuilder::new(), Vec::new());
        let tables = self.collector().leased();
        for row in rows {
            self.check(row.as_ref())?;
            let cells: smallvec::SmallVec<[Cell<'_>; 8]> =
                row.as_ref().iter().map(Cell::of).collect();
            self.encode(&tables, &cells, &mut keys);
            builder.push(&keys);
        }
        Ok(builder.finish())
    }

    /// The declared position, the encoding and the shape of each stored column.
    #[inline]
    pub(crate) fn stored_columns(&self) -> impl Iterator<Item = (usize, Encoding, Option<&Shape>)> {
        let (Layout { order, encodings }, columns) = (self.layout(), &self.declaration().columns);
        let shape =
            |column: usize, ty| (ty == Type::Record).then(|| columns[column].shape.as_ref())?;
        (order.iter().zip(encodings))
            .map(move |(&column, &encoding)| (column, encoding, shape(column, encoding.ty)))
    }

    /// Replaces `keys` by the stored form of a row whose types fit.
    #[inline]
    pub(crate) fn encode(&self, tables: &ValueTables, row: &[Cell<'_>], keys: &mut Vec<u64>) {
        keys.clear();
        keys.extend(
            (self.stored_columns())
                .map(|(column, encoding, shape)| tables.encode(row[column], encoding, shape)),
        );
    }

    /// Replaces `row` by the declared form of a stored tuple.
    #[inline]
    pub(crate) fn decode<'a>(
        &'a self,
        tables: &'a ValueTables,
        keys: &[u64],
        row: &mut Vec<Cell<'a>>,
    ) {
        row.resize(keys.len(), Cell::Number(0));
        for ((column, encoding, shape), &key) in self.stored_columns().zip(keys) {
            row[column] = tables.decode(key, encoding, shape);
        }
    }

    pub(crate) fn values(&self, keys: &[u64]) -> Vec<Value> {
        self.values_in(&self.value_tables(), keys)
    }

    pub(crate) fn values_in(&self, tables: &ValueTables, keys: &[u64]) -> Vec<Value> {
        let mut cells = Vec::new();
        self.decode(tables, keys, &mut cells);
        cells.into_iter().map(Cell::to_value).collect()
    }

    /// The `facts` of `other` as this relation stores them.
    pub(crate) fn adopt<U>(
        &self,
        other: &Relation<U>,
        facts: &TupleSet,
    ) -> Result<TupleSet, Error> {
        if self.is_related(other)
            && self.layout() == other.layout()
            && self.stores_like(other.declaration())
        {
            return Ok(facts.clone());
        }
        let mut tuples = facts.tuples();
        self.encode_all(std::iter::from_fn(|| Some(other.values(tuples.advance()?))))
    }

    /// Like [`Relation::adopt`], but leaves out the facts that do not fit this relation's types.
    pub(crate) fn adopt_fitting<U>(&self, other: &Relation<U>, facts: &TupleSet) -> TupleSet {
        let adopted = self.adopt(other, facts).or_else(|_| {
            let mut tuples = facts.tuples();
            let rows = std::iter::from_fn(|| Some(other.values(tuples.advance()?)));
            self.encode_all(rows.filter(|row| self.check(row).is_ok()))
        });
        adopted.expect("each row that is left fits")
    }

    fn is_related<U>(&self, other: &Relation<U>) -> bool {
        self.belongs_to(&other.0.family)
    }

    pub(crate) fn belongs_to(&self, family: &Family) -> bool {
        self.0.family.ids.is_shared_with(&family.ids)
    }
}

impl<T> Clone for Relation<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T, U> PartialEq<Relation<U>> for Relation<T> {
    fn eq(&self, other: &Relation<U>) -> bool {
        self.id() == other.id() && self.is_related(other)
    }
}

impl<T> Eq for Relation<T> {}

impl<T> fmt::Debug for Relation<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Relation").field(&self.name()).finish()
    }
}

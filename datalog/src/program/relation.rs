//! The handle of a relation.

use std::fmt;
use std::sync::Arc;

use crate::codec::Codes;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{self, RelationId};
use crate::plan::Layout;
use crate::value::{Cell, Type};

/// A relation of a [`Program`](crate::Program). Cloning is cheap.
#[derive(Clone)]
pub struct Relation(Arc<Definition>);

struct Definition {
    declaration: ir::Relation,
    layout: Layout,
}

impl Relation {
    pub(super) fn new(declaration: ir::Relation, layout: Layout) -> Self {
        Self(Arc::new(Definition {
            declaration,
            layout,
        }))
    }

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
        self.0
            .declaration
            .columns
            .iter()
            .map(|column| (column.name.as_str(), column.ty))
    }

    #[inline]
    pub(crate) fn id(&self) -> RelationId {
        self.0.declaration.id
    }

    pub(crate) fn declaration(&self) -> &ir::Relation {
        &self.0.declaration
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// Fails unless `row` has a value of the right type for each column.
    pub(crate) fn check(&self, row: &[Cell<'_>]) -> Result<(), Error> {
        let name = self.name();
        let message = match self
            .columns()
            .zip(row)
            .find(|((_, ty), cell)| cell.ty() != *ty)
        {
            _ if row.len() != self.arity() => format!(
                "`{name}` has {} columns, but the row has {}",
                self.arity(),
                row.len()
            ),
            Some(((column, ty), cell)) => format!(
                "column `{column}` of `{name}` has type `{ty}`, but the row has the {} `{}`",
                cell.ty(),
                cell.to_value()
            ),
            None => return Ok(()),
        };
        Err(Error::new(ErrorKind::Fact, Diagnostic::new(message)))
    }

    /// Replaces `keys` by the stored form of a row whose types fit.
    #[inline]
    pub(crate) fn encode(&self, row: &[Cell<'_>], codes: &mut Codes, keys: &mut Vec<u64>) {
        let Layout { order, encodings } = self.layout();
        keys.clear();
        keys.extend(
            order
                .iter()
                .zip(encodings)
                .map(|(&column, &encoding)| codes.encode(row[column], encoding)),
        );
    }

    /// Replaces `row` by the declared form of a stored tuple.
    #[inline]
    pub(crate) fn decode<'a>(&self, keys: &[u64], codes: &'a Codes, row: &mut Vec<Cell<'a>>) {
        let Layout { order, encodings } = self.layout();
        row.resize(keys.len(), Cell::Number(0));
        for ((&column, &encoding), &key) in order.iter().zip(encodings).zip(keys) {
            row[column] = codes.decode(key, encoding);
        }
    }
}

/// Handles are equal if they come from one declaration.
impl PartialEq for Relation {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Relation {}

impl fmt::Debug for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Relation").field(&self.name()).finish()
    }
}

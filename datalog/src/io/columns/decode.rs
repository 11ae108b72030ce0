//! From rows in stored form to batches of columns.

use std::ops::ControlFlow;

use trielog_trie::TupleSet;

use super::{BATCH_ROWS, Column};
use crate::error::{Error, ErrorKind};
use crate::io::{nested, too_long};
use crate::keys::{Cell, ValueTables};
use crate::program::Relation;
use crate::value::Type;

/// The text of a record has no useful bound, so fewer are held at a time.
const RECORD_BATCH_ROWS: usize = 64;

/// Calls `visit` with the size and the columns of each batch of `facts`, after the first `skipped`.
pub(crate) fn for_each_batch<E: From<Error>>(
    relation: &Relation,
    tables: &ValueTables,
    facts: &TupleSet,
    mut skipped: u64,
    visit: &mut impl FnMut(usize, &[Column<'_>]) -> Result<(), E>,
) -> Result<(), E> {
    let has_records = relation.types().any(|ty| ty == Type::Record);
    let most = if has_records {
        RECORD_BATCH_ROWS
    } else {
        BATCH_ROWS
    };
    let (mut keys, mut rows) = (Vec::new(), 0);
    let mut flush = |keys: &[u64], rows| {
        let mut records = Vec::new();
        visit(rows, &columns(relation, tables, keys, &mut records)?)
    };
    let stopped = facts.view().try_for_each(|row| {
        if skipped > 0 {
            skipped -= 1;
            return ControlFlow::Continue(());
        }
        keys.extend(row.iter().copied());
        rows += 1;
        if rows == most {
            if let Err(error) = flush(&keys, std::mem::take(&mut rows)) {
                return ControlFlow::Break(error);
            }
            keys.clear();
        }
        ControlFlow::Continue(())
    });
    match stopped {
        ControlFlow::Break(error) => Err(error),
        ControlFlow::Continue(()) if rows > 0 => flush(&keys, rows),
        ControlFlow::Continue(()) => Ok(()),
    }
}

/// The declared columns of the rows in `keys`. `records` holds the texts of their records.
fn columns<'a>(
    relation: &'a Relation,
    tables: &'a ValueTables,
    keys: &[u64],
    records: &'a mut Vec<Vec<Vec<u8>>>,
) -> Result<Vec<Column<'a>>, Error> {
    let arity = relation.arity();
    records.resize(arity, Vec::new());
    let mut columns = vec![Column::Values(&[]); arity];
    let stored = relation.stored_columns().zip(records).enumerate();
    for (place, ((column, encoding, shape), texts)) in stored {
        let keys = keys.chunks_exact(arity).map(|row| row[place]);
        let cells = (keys.clone()).map(|key| tables.decode(key, encoding, shape));
        let bits = cells.clone().map(|cell| match cell {
            Cell::Number(n) => n as u64,
            Cell::Unsigned(n) => n,
            Cell::Float(x) => x.to_bits(),
            _ => unreachable!("the column is numeric"),
        });
        columns[column] = match encoding.ty {
            Type::Number => Column::Numbers(bits.map(u64::cast_signed).collect()),
            Type::Unsigned => Column::Unsigned(bits.collect()),
            Type::Float => Column::Floats(bits.map(f64::from_bits).collect()),
            Type::Symbol => Column::Texts(keys.map(|key| tables.text(key)).collect()),
            Type::Record => {
                for cell in cells {
                    if !cell.is_printable() {
                        return Err(Error::plain(ErrorKind::Io, too_long(relation).to_string()));
                    }
                    cell.print_with(texts.push_mut(Vec::new()), &mut nested::print_exactly);
                }
                Column::Texts(texts.iter().map(Vec::as_slice).collect())
            }
        };
    }
    Ok(columns)
}

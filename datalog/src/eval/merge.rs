//! Relations whose last column is a function of the others.

use std::ops::ControlFlow::{Break, Continue};

use trielog_trie::TupleSet;

use super::functor;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::Merge;
use crate::program::Relation;
use crate::store::Table;

/// Merges each candidate with the fact that has its key. What that changes becomes pending.
#[inline(never)]
pub(super) fn merge_into(
    table: &mut Table,
    relation: &Relation,
    candidates: &TupleSet,
) -> Result<(), Error> {
    let (declaration, mut row) = (relation.declaration(), Vec::new());
    let failure = candidates.view().try_for_each(|candidate| {
        let (&new, key) = candidate
            .split_last()
            .expect("a merged relation has a column");
        let old = table.full.view().under(key).cursor().seek(0);
        let merged = match (old, &declaration.merge) {
            (None, _) | (_, None) => new,
            (Some(old), _) if old == new => old,
            (Some(old), Some(Merge::Min)) => old.min(new),
            (Some(old), Some(Merge::Max)) => old.max(new),
            (Some(old), Some(Merge::Host(function))) => {
                functor::call_host(function, &[old, new], relation.interner())
                    .map_or_else(Break, Continue)?
            }
        };
        if old != Some(merged) {
            candidate.clone_into(&mut row);
            if let Some(old) = old {
                row[key.len()] = old;
                table.remove_row(&row);
                table.pending.remove(&row);
            }
            row[key.len()] = merged;
            table.full.insert(&row);
            table.pending.insert(&row);
        }
        Continue(())
    });
    failure.break_value().map_or(Ok(()), |cause| {
        let message = format!("cannot merge two facts of `{}`: {cause}", declaration.name);
        Err(Error::new(
            ErrorKind::Evaluation,
            Diagnostic::at(&declaration.span, message),
        ))
    })
}

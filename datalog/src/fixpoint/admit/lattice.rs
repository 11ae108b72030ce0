//! Relations whose last stored columns are a function of the others.

use std::ops::ControlFlow::{Break, Continue};

use smallvec::SmallVec;
use trielog_trie::TupleSet;

use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::Merge;
use crate::program::Relation;
use crate::store::Table;

/// Merges each candidate with the fact that has its key. What that changes becomes pending.
#[inline(never)]
pub(in crate::fixpoint) fn merge_into(
    table: &mut Table,
    relation: &Relation,
    merge: &Merge,
    candidates: &TupleSet,
) -> Result<(), Error> {
    let (declaration, mut row) = (relation.declaration(), Vec::new());
    let (functors, width) = (relation.merge_functors(), relation.merged_width());
    let join = |position: usize, old: u64, new: u64| match merge {
        _ if old == new => Ok(old),
        Merge::Min => Ok(old.min(new)),
        Merge::Max => Ok(old.max(new)),
        _ => functors[position].call(&relation.value_tables(), &[old, new]),
    };
    let failure = candidates.view().try_for_each(|candidate| {
        let (key, new) = candidate.split_at(candidate.len() - width);
        let mut old = SmallVec::<[u64; 2]>::new();
        let mut view = table.full.view().under(key);
        while old.len() < width
            && let mut cursor = view.cursor()
            && let Some(value) = cursor.seek(0)
        {
            old.push(value);
            view = cursor.child();
        }
        let mut merged = SmallVec::<[u64; 2]>::from_slice(new);
        for (position, (&old, new)) in old.iter().zip(&mut merged).enumerate() {
            *new = join(position, old, *new).map_or_else(Break, Continue)?;
        }
        if !old.iter().eq(&merged) {
            candidate.clone_into(&mut row);
            if !old.is_empty() {
                row[key.len()..].copy_from_slice(&old);
                table.remove_row(&row);
                table.frontier.pending.remove(&row);
            }
            row[key.len()..].copy_from_slice(&merged);
            table.full.insert(&row);
            table.frontier.pending.insert(&row);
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

//! How the answers of rules enter a relation.

mod choice;
mod eqrel;
mod lattice;

pub(super) use choice::Choices;
pub(super) use eqrel::Representatives;
pub(super) use lattice::merge_into;
use trielog_trie::TupleSet;

use crate::control::{Interrupt, Monitor};
use crate::plan::Effect;
use crate::program::Relation;
use crate::store::Table;

/// What adding a fact to a relation means. A `choice-domain` filters the facts first ([`Choices`]).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Admission {
    Set,
    /// It merges with the fact that agrees on the other columns.
    Lattice,
    /// It unites two classes.
    Equivalence,
}

impl Admission {
    #[inline]
    pub fn of(relation: &Relation) -> Self {
        match relation.declaration() {
            declaration if declaration.traits.is_equivalence => Self::Equivalence,
            declaration if declaration.merge.is_some() => Self::Lattice,
            _ => Self::Set,
        }
    }

    /// A merge may call the host, which may make values.
    pub fn effect(self) -> Effect {
        match self {
            Self::Lattice => Effect::Makes,
            Self::Set | Self::Equivalence => Effect::None,
        }
    }
}

/// Adds `candidates` to the table of `relation`. What that adds becomes pending.
pub(super) fn admit(
    table: &mut Table,
    relation: &Relation,
    candidates: &TupleSet,
    monitor: &mut Monitor<'_>,
) -> Result<(), Interrupt> {
    let added = match Admission::of(relation) {
        Admission::Set => table.full.absorb(&[], candidates),
        Admission::Lattice => {
            let merge = relation.declaration().merge.as_ref();
            let merge = merge.expect("the relation merges");
            return Ok(merge_into(table, relation, merge, candidates)?);
        }
        Admission::Equivalence => eqrel::unite(&mut table.full, candidates, monitor)?,
    };
    table.frontier.pending.add_all(&[], &added);
    Ok(())
}

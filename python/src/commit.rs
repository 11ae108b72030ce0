//! The edits of a commit.

use pyo3::prelude::*;
use trielog::{Changes, Commit, Relation, Value};

use crate::errors::Result;
use crate::rows::Rows;
use crate::source::{Passed, Source};
use crate::values;

/// What `trielog.Commit` passes: a verb, a relation's name, the columns of a key, and rows or else
/// the values of that key.
pub type PassedEdit<'py> = (String, String, Vec<String>, Bound<'py, PyAny>);

/// The name, the gains and the losses of each relation that has changed.
pub type Changed = Vec<(String, Rows, Rows)>;

pub enum Edit {
    Insert(Source),
    Remove(Source),
    Replace(Vec<String>, Source),
    RemoveWhere(Vec<(String, Value)>),
}

impl Edit {
    pub fn new((verb, _, key, data): PassedEdit<'_>, relation: &Relation) -> Result<Self> {
        let source = || Source::new(data.extract::<Passed<'_>>()?);
        Ok(match verb.as_str() {
            "insert" => Self::Insert(source()?),
            "remove" => Self::Remove(source()?),
            "replace" => Self::Replace(key, source()?),
            _ => {
                let values = values::row(&data.extract::<Vec<_>>()?)?;
                let typed = |(name, value): (String, Value)| {
                    let mut row = vec![value.clone(); relation.arity()];
                    relation.convert(&mut row);
                    let column = relation.columns().position(|(own, _)| own == name);
                    (name, column.map_or(value, |column| row.swap_remove(column)))
                };
                Self::RemoveWhere(key.into_iter().zip(values).map(typed).collect())
            }
        })
    }

    pub fn add_to(self, commit: &mut Commit, relation: &Relation) -> Result<()> {
        let rows = |source: Source| {
            let (source, fill) = source.into_filler(relation);
            relation.rows_of_columns(&source, fill).map(Vec::into_iter)
        };
        match self {
            Self::Insert(source) => rows(source)?.for_each(|row| _ = commit.insert(relation, row)),
            Self::Remove(source) => rows(source)?.for_each(|row| _ = commit.remove(relation, row)),
            Self::Replace(key, source) => {
                let key = Vec::from_iter(key.iter().map(String::as_str));
                rows(source)?.for_each(|row| _ = commit.replace(relation, &key, row));
            }
            Self::RemoveWhere(key) => _ = commit.remove_where(relation, key),
        }
        Ok(())
    }
}

pub fn changed(changes: &Changes) -> Changed {
    let parts = |(relation, diff): (&Relation, trielog::Diff)| {
        (
            relation.name().to_owned(),
            Rows(diff.added()),
            Rows(diff.removed()),
        )
    };
    changes.iter().map(parts).collect()
}

//! `:diff`.

use std::collections::BTreeSet;

use trielog::{Limits, Relation, Rows};

use super::line::Part;
use super::table::{Selection, Table};
use super::version::Version;
use trielog::command::failure::Failure;

/// What `new` gained against `old`, and then what it lost, in one relation or in each.
pub fn between(
    old: &Version,
    new: &Version,
    only: Option<Part<'_>>,
    max_rows: usize,
    limits: &Limits,
) -> Result<Vec<Table>, Failure> {
    let (ours, theirs) = (new.db.program(), old.db.program());
    let relations = match only {
        Some(name) => vec![old.relation(name).or_else(|_| new.relation(name))?],
        None => [ours.relations(), theirs.relations()].concat(),
    };
    let mut tables = Vec::new();
    let mut add = |sign: char, relation: &Relation, rows: Rows| {
        if rows.len() > 0 {
            let columns = Vec::from_iter(relation.columns().map(|(name, _)| name.to_owned()));
            let table = Table::gather(columns, rows, &Selection::default(), max_rows, limits)?;
            let label = Some(format!("{sign}{}", relation.name()));
            tables.push(Table { label, ..table });
        }
        Ok::<(), Failure>(())
    };
    for name in BTreeSet::from_iter(relations.iter().map(Relation::name)) {
        if let Ok(relation) = ours.relation(name) {
            let diff = new.db.diff(&old.db, &relation)?;
            add('+', &relation, diff.added())?;
            add('-', &relation, diff.removed())?;
        } else {
            let relation = theirs.relation(name)?;
            add('-', &relation, old.db.rows(&relation)?)?;
        }
    }
    tables.sort_by(|a, b| a.label.cmp(&b.label));
    Ok(tables)
}

//! `?- BODY | select … | order by … | limit N`.

use trielog::{Limits, Value};

use super::line::Part;
use super::table::{Selection, SortKey, Table};
use super::version::Version;
use trielog::command::failure::Failure;

pub fn ask(
    version: &Version,
    text: Part<'_>,
    max_rows: usize,
    limits: &Limits,
) -> Result<Table, Failure> {
    let (body, stages) = text.split_at('|');
    let program = version.db.program();
    let query = program.query::<(), Vec<Value>>(&[], body.datalog())?;
    let mut names = Vec::from_iter(query.columns().map(|(name, _)| name.to_owned()));
    let selection = match stages {
        Some(stages) => parse(stages.without_full_stop(), &mut names)?,
        None => Selection::default(),
    };
    let rows = version.db.ask(&query, ())?;
    Table::gather(names, rows, &selection, max_rows, limits)
}

/// Parses the stages, and narrows the `names` of the columns to those that are selected.
fn parse(text: Part<'_>, names: &mut Vec<String>) -> Result<Selection, Failure> {
    let mut stages = text.separated('|').peekable();
    let mut arguments_of = |word| Some(stages.next_if(|it| it.split().0.text == word)?.split().1);
    let mut selection = Selection::default();
    if let Some(list) = arguments_of("select") {
        let columns = list.separated(',').map(|name| position(name, names));
        let columns: Vec<_> = columns.collect::<Result<_, _>>()?;
        *names = columns.iter().map(|&it| names[it].clone()).collect();
        selection.columns = Some(columns);
    }
    if let Some(arguments) = arguments_of("order") {
        let (by, list) = arguments.split();
        if by.text != "by" {
            return Err(by.error("expected `by`"));
        }
        let keys = list.separated(',').map(|key| sort_key(key, names));
        selection.order = keys.collect::<Result<_, _>>()?;
    }
    selection.limit = arguments_of("limit").map(Part::count).transpose()?;
    match stages.next() {
        Some(stage) => Err(stage.error("expected `select`, `order by` or `limit`, in that order")),
        None => Ok(selection),
    }
}

fn sort_key(key: Part<'_>, names: &[String]) -> Result<SortKey, Failure> {
    let (name, direction) = key.split();
    if !matches!(direction.text, "" | "asc" | "desc") {
        return Err(direction.error("expected `asc`, `desc` or `,`"));
    }
    Ok(SortKey {
        column: position(name, names)?,
        is_descending: direction.text == "desc",
    })
}

fn position(name: Part<'_>, names: &[String]) -> Result<usize, Failure> {
    let missing = || {
        name.error(format!(
            "expected one of the variables ({})",
            names.join(", ")
        ))
    };
    (names.iter().position(|it| it == name.text)).ok_or_else(missing)
}

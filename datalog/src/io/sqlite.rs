//! Relations from and to SQLite databases.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, OpenFlags, Statement, params_from_iter};

use super::fault::quoted;
use super::{Input, nested, number};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{Column, Relation};
use crate::value::{Cell, Type, Value, float_text};

/// The rows between two looks at the limits.
const POLL_ROWS: usize = 4096;

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn read(
    input: Input<'_>,
    path: &Path,
    emit: &mut dyn FnMut(&[Cell<'_>]),
) -> Result<(), Error> {
    let (relation, options) = (input.relation, input.options);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database =
        Connection::open_with_flags(path, flags).map_err(|cause| input.unreadable(cause))?;
    let query = format!("SELECT * FROM {}", identifier(&options.name));
    let mut query = database
        .prepare(&query)
        .map_err(|cause| input.unreadable(cause))?;

    let table = format!("the table `{}` in {}", options.name, input.file);
    let (found, needed) = (query.column_count(), options.width(relation));
    let sizes = format!(
        "{table} has {found} columns, and `{}` needs {needed}",
        relation.name
    );
    // A database may be damaged, and `column_names` panics on a name that is not UTF-8.
    let names: Vec<Vec<u8>> = database
        .prepare("SELECT CAST(name AS BLOB) FROM pragma_table_info(?)")
        .and_then(|mut names| {
            names
                .query_map([&options.name], |row| row.get(0))?
                .collect()
        })
        .map_err(|cause| input.unreadable(cause))?;
    let names: Vec<&[u8]> = names.iter().map(Vec::as_slice).collect();
    if found < needed {
        return Err(Error::plain(ErrorKind::Fact, sizes));
    } else if let Some(help) = input.misordered(&names) {
        let message = format!(
            "{table} has the columns of `{}` in other places",
            relation.name
        );
        input
            .warnings
            .push(Diagnostic::new(message).warning().help(help));
    } else if found > needed && needed > 0 && options.columns.is_none() {
        input
            .warnings
            .push(Diagnostic::new(format!("{sizes}; further ones are ignored")).warning());
    }

    let (mut rows, mut values, mut count) = (query.raw_query(), Vec::new(), 0);
    while let Some(row) = rows.next().map_err(|cause| input.unreadable(cause))? {
        count += 1;
        values.clear();
        for (position, column) in relation.columns.iter().enumerate() {
            let stored = row
                .get_ref(options.source_of(position))
                .map_err(|cause| input.unreadable(cause))?;
            values.push(value(stored, column).map_err(|found| {
                let (name, relation, ty) = (&column.name, &relation.name, column.ty);
                let message =
                    format!("column `{name}` of `{relation}` has type `{ty}`, but row {count} of {table} has {found}");
                let help = "a view can convert or leave out such rows; the option `name` chooses it";
                Error::new(ErrorKind::Fact, Diagnostic::new(message).help(help))
            })?);
        }
        emit(
            &values
                .iter()
                .map(Value::cell)
                .collect::<smallvec::SmallVec<[_; 8]>>(),
        );
        if count % POLL_ROWS == 0 {
            (input.proceed)()?;
        }
    }
    Ok(())
}

/// The value, or words for what is there instead.
fn value(stored: ValueRef<'_>, column: &Column) -> Result<Value, String> {
    let text: Cow<'_, [u8]> = match (stored, column.ty) {
        (ValueRef::Null, _) => return Err("NULL".to_owned()),
        (ValueRef::Integer(n), Type::Number) => return Ok(n.into()),
        (ValueRef::Real(x), Type::Float) => return Ok(x.into()),
        (ValueRef::Integer(n), _) => n.to_string().into_bytes().into(),
        (ValueRef::Real(x), _) => format!("{x:?}").into_bytes().into(),
        (ValueRef::Text(text) | ValueRef::Blob(text), _) => text.into(),
    };
    match &column.shape {
        Some(shape) => {
            nested::parse(&text, shape).map_err(|flaw| format!("{}: {}", quoted(&text), flaw.why))
        }
        None => number::parse(&text, column.ty)
            .map(Cell::to_value)
            .map_err(|_| quoted(&text)),
    }
}

/// A database in a transaction, which dropping it rolls back.
pub(crate) struct Transaction(Connection);

/// Adds the rows of one relation.
pub(crate) struct TableWriter<'a> {
    add_row: Statement<'a>,
    add_symbol: Statement<'a>,
    find_symbol: Statement<'a>,
}

impl Transaction {
    pub fn begin(path: &Path) -> io::Result<Self> {
        let database = Connection::open(path).map_err(io::Error::other)?;
        let start = "BEGIN IMMEDIATE;
            CREATE TABLE IF NOT EXISTS __SymbolTable(id INTEGER PRIMARY KEY, symbol TEXT UNIQUE)";
        database.execute_batch(start).map_err(io::Error::other)?;
        Ok(Self(database))
    }

    /// Makes the table `_name` and the view `name`, in place of any old ones.
    pub fn table(&self, name: &str, relation: &Relation) -> io::Result<TableWriter<'_>> {
        let is_table =
            "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE";
        if self
            .0
            .query_row(is_table, [name], |row| row.get(0))
            .map_err(io::Error::other)?
        {
            return Err(io::Error::other(format!(
                "it has a table `{name}`, which would be lost; the option `name` chooses another"
            )));
        }
        let (view, table) = (identifier(name), identifier(&format!("_{name}")));
        let (mut stored, mut shown) = (Vec::new(), Vec::new());
        for (position, column) in relation.columns.iter().enumerate() {
            let (own, name) = (format!("{table}.\"{position}\""), identifier(&column.name));
            // A column without a type keeps as text what SQLite's numbers cannot hold.
            let ty = if matches!(column.ty, Type::Unsigned | Type::Float) {
                ""
            } else {
                "INTEGER"
            };
            stored.push(format!("\"{position}\" {ty}"));
            shown.push(match column.ty {
                Type::Symbol | Type::Record => {
                    format!("(SELECT symbol FROM __SymbolTable WHERE id = {own}) AS {name}")
                }
                _ => format!("{own} AS {name}"),
            });
        }
        if stored.is_empty() {
            stored.push("\"0\" TEXT".to_owned());
            shown.push("\"0\"".to_owned());
        }
        let marks = vec!["?"; stored.len()].join(", ");
        let (stored, shown) = (stored.join(", "), shown.join(", "));
        let prepare = || -> rusqlite::Result<_> {
            self.0.execute_batch(&format!(
                "DROP VIEW IF EXISTS {view}; DROP TABLE IF EXISTS {table};
                 CREATE TABLE {table}({stored}); CREATE VIEW {view} AS SELECT {shown} FROM {table}"
            ))?;
            Ok(TableWriter {
                add_row: self
                    .0
                    .prepare(&format!("INSERT INTO {table} VALUES ({marks})"))?,
                add_symbol: self
                    .0
                    .prepare("INSERT INTO __SymbolTable(symbol) VALUES (?)")?,
                find_symbol: self
                    .0
                    .prepare("SELECT id FROM __SymbolTable WHERE symbol = ?")?,
            })
        };
        prepare().map_err(io::Error::other)
    }

    pub fn commit(self) -> io::Result<()> {
        self.0.execute_batch("COMMIT").map_err(io::Error::other)
    }
}

impl TableWriter<'_> {
    pub fn row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        let values: rusqlite::Result<Vec<Sql>> = match cells {
            [] => Ok(vec![Sql::Text("()".to_owned())]),
            _ => cells.iter().map(|&cell| self.stored(cell)).collect(),
        };
        let added = values.and_then(|values| self.add_row.execute(params_from_iter(values)));
        added.map(drop).map_err(io::Error::other)
    }

    fn stored(&mut self, cell: Cell<'_>) -> rusqlite::Result<Sql> {
        Ok(match cell {
            Cell::Number(n) => Sql::Integer(n),
            Cell::Unsigned(n) => {
                i64::try_from(n).map_or_else(|_| Sql::Text(n.to_string()), Sql::Integer)
            }
            Cell::Float(x) if x.is_nan() => Sql::Text(float_text(x)),
            Cell::Float(x) => Sql::Real(x),
            Cell::Symbol(text) => Sql::Integer(self.symbol(text)?),
            Cell::Nil | Cell::Record(_) => {
                let mut text = Vec::new();
                cell.print_with(&mut text, &mut nested::print_exactly);
                Sql::Integer(self.symbol(&text)?)
            }
        })
    }

    fn symbol(&mut self, text: &[u8]) -> rusqlite::Result<i64> {
        let text = [ValueRef::Text(text)];
        match self.find_symbol.query_row(text, |row| row.get(0)) {
            Err(rusqlite::Error::QueryReturnedNoRows) => self.add_symbol.insert(text),
            found => found,
        }
    }
}

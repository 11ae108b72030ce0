//! One relation to one stream.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;

use trielog_trie::TupleSet;

use super::Database;
use super::shard::{Page, Remote, TextStyle};
use crate::control::LimitChecker;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::io::{Format, JsonWriter, Options, RowWriter, too_long};
use crate::keys::Cell;
use crate::program::Relation;

/// The rows that are written between two looks at the limits.
const POLL_ROWS: u64 = 4096;
/// The same in bytes, for long rows.
const POLL_BYTES: usize = 1 << 20;
const FRAME_START: &str = "---------------";
const ROWS_EDGE: &str = "===============";

/// Why rows stopped being written.
pub(super) enum Stop {
    Engine(Error),
    Sink(io::Error),
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        cause.downcast().map_or_else(Self::Sink, Self::Engine)
    }
}

/// A stream that fails once a limit is reached. [`Stop`] unwraps that error.
struct Polled<'a> {
    out: &'a mut dyn Write,
    guard: LimitChecker,
    relation: &'a str,
    /// The bytes written since the last look at the limits.
    unchecked: usize,
}

impl Write for Polled<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unchecked >= POLL_BYTES {
            (self.guard.check_while("writing", self.relation)).map_err(io::Error::other)?;
            self.unchecked = 0;
        }
        let count = self.out.write(&bytes[..bytes.len().min(POLL_BYTES)])?;
        self.unchecked += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Stop {
    /// Only the caller knows what was being written.
    pub fn blame(self, what: impl Display) -> Error {
        match self {
            Self::Engine(error) => error,
            Self::Sink(cause) => {
                Error::plain(ErrorKind::Io, format!("cannot write {what}: {cause}"))
            }
        }
    }
}

impl Database {
    /// Writes a relation as tab-separated rows, and returns warnings.
    ///
    /// If it has several columns and a symbol holds a tab or a line break, all rows are written,
    /// and then the call fails with [`ErrorKind::Fact`].
    pub fn write<T>(
        &self,
        relation: &Relation<T>,
        mut out: impl Write,
    ) -> Result<Vec<Diagnostic>, Error> {
        let options = Options::plain(relation.declaration());
        let flaw = (Results::of(self).write_as(&relation.untyped(), &options, false, &mut out))
            .map_err(|stop| stop.blame(format_args!("`{}`", relation.name())))?;
        verdict(flaw.into_iter().collect())
    }
}

/// The facts to write.
#[derive(Clone, Copy)]
pub(super) struct Results<'a> {
    pub db: &'a Database,
    /// Those that other processes hold.
    pub remote: Option<&'a dyn Remote>,
}

impl<'a> Results<'a> {
    pub fn of(db: &'a Database) -> Self {
        Self { db, remote: None }
    }

    /// Visits the facts of a relation, part by part.
    pub fn for_each_part(
        &self,
        relation: &Relation,
        visit: &mut dyn FnMut(&TupleSet) -> io::Result<()>,
    ) -> io::Result<()> {
        self.for_each_page(relation, None, &mut |page| match page {
            Page::Facts(facts) => visit(&facts),
            Page::Text(_) => unreachable!("text takes a style"),
        })
    }

    fn for_each_page(
        &self,
        relation: &Relation,
        style: Option<TextStyle>,
        visit: &mut dyn FnMut(Page) -> io::Result<()>,
    ) -> io::Result<()> {
        visit(Page::Facts(
            self.db.facts(relation).map_err(io::Error::other)?,
        ))?;
        (self.remote).map_or(Ok(()), |remote| {
            remote.for_each_page(relation, style, visit)
        })
    }

    /// Writes a relation in any format but SQLite. Text may be `framed` by its name and by rules.
    /// Returns a message if a row would not read back.
    pub fn write_as(
        &self,
        relation: &Relation,
        options: &Options,
        is_framed: bool,
        out: &mut dyn Write,
    ) -> Result<Option<Diagnostic>, Stop> {
        let _lease = self.db.lease();
        let out = &mut Polled {
            out,
            guard: LimitChecker::new(&self.db.version().limits),
            relation: relation.name(),
            unchecked: 0,
        };
        if options.format == Format::Size {
            let size = self.db.len(relation).map_err(Stop::Engine)?
                + self.remote.map_or(0, |remote| remote.len(relation));
            writeln!(out, "{}\t{size}", options.name)?;
            return Ok(None);
        } else if options.format.is_json() {
            let mut writer = JsonWriter::new(out, relation.declaration(), options);
            self.for_each_row(relation, |row| writer.row(row))?;
            writer.finish()?;
            return Ok(None);
        }
        #[cfg(feature = "parquet")]
        if options.format == Format::Parquet {
            let guard = LimitChecker::new(&self.db.version().limits);
            let proceed = || guard.check_while("writing", relation.name());
            crate::io::parquet::write(
                relation,
                &|visit| self.for_each_part(relation, visit),
                out,
                &proceed,
            )?;
            return Ok(None);
        }
        let pool = self.db.version().limits.pool();
        let mut writer = RowWriter::new(out, relation, options, &pool);
        if is_framed {
            writer.line(FRAME_START)?;
            writer.line(&options.name)?;
        }
        if options.has_header {
            let names: Vec<&str> = relation.columns().map(|(name, _)| name).collect();
            writer.line(&names.join(&options.delimiter))?;
        }
        if is_framed {
            writer.line(ROWS_EDGE)?;
        }
        let style = TextStyle {
            delimiter: options.delimiter.clone(),
            is_csv: options.format == Format::Csv,
        };
        self.for_each_page(relation, Some(style), &mut |page| match page {
            Page::Text(text) => writer.printed_rows(&text),
            Page::Facts(facts) => self.for_each_tuple(relation, &facts, |keys| writer.row(keys)),
        })?;
        if is_framed {
            writer.line(ROWS_EDGE)?;
        }
        Ok(writer.finish()?)
    }

    /// Hands each fact to `write` as a row of values, none of them too long to print.
    pub fn for_each_row(
        &self,
        relation: &Relation,
        mut write: impl FnMut(&[Cell<'_>]) -> io::Result<()>,
    ) -> Result<(), Stop> {
        let tables = self.db.lease();
        let (guard, mut row) = (LimitChecker::new(&self.db.version().limits), Vec::new());
        let may_be_long = |cell: &Cell<'_>| match cell {
            Cell::Symbol(text) => text.len() > POLL_BYTES / POLL_ROWS as usize,
            _ => matches!(cell, Cell::Record(_)),
        };
        let mut write_keys = |keys: &[u64]| {
            relation.decode(&tables, keys, &mut row);
            if row.iter().any(may_be_long) {
                (guard.check_while("writing", relation.name())).map_err(io::Error::other)?;
                if !row.iter().all(|cell| cell.is_printable()) {
                    return Err(too_long(relation));
                }
            }
            write(&row)
        };
        let write_part =
            &mut |facts: &TupleSet| self.for_each_tuple(relation, facts, &mut write_keys);
        Ok(self.for_each_part(relation, write_part)?)
    }

    /// Hands each fact to `write` in stored form.
    fn for_each_tuple(
        &self,
        relation: &Relation,
        facts: &TupleSet,
        mut write: impl FnMut(&[u64]) -> io::Result<()>,
    ) -> io::Result<()> {
        let (guard, mut count) = (LimitChecker::new(&self.db.version().limits), 0);
        let stopped = facts.view().try_for_each(|keys| {
            count += 1;
            if count % POLL_ROWS == 0
                && let Err(error) = guard.check_while("writing", relation.name())
            {
                return ControlFlow::Break(io::Error::other(error));
            }
            write(keys).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        stopped.break_value().map_or(Ok(()), Err)
    }
}

/// The warnings, unless some of the messages are errors.
pub(super) fn verdict(messages: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Error> {
    let (warnings, errors): (Vec<_>, Vec<_>) =
        messages.into_iter().partition(Diagnostic::is_warning);
    match Error::if_any(ErrorKind::Fact, errors) {
        Ok(()) => Ok(warnings),
        Err(error) => Err(error.with_warnings(&warnings)),
    }
}

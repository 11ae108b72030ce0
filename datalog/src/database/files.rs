//! Relations from and to fact files.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use trielog_trie::TupleBuilder;

use super::Database;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::eval::Guard;
use crate::io::{RowWriter, read_facts};
use crate::program::Relation;

/// The rows that are written between two looks at the limits.
const POLL_ROWS: u64 = 4096;

impl Database {
    /// Adds the rows of a tab-separated file as given facts, and returns warnings about it.
    pub fn load<T>(
        &mut self,
        relation: &Relation<T>,
        path: impl AsRef<Path>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let version = self.version_mut();
        version.program.expect(relation)?;
        let (mut builder, mut keys, mut warnings) = (TupleBuilder::new(), Vec::new(), Vec::new());
        let mut guard = Guard::new(&version.limits);
        let mut codes = relation.interner().write();
        read_facts(
            path.as_ref(),
            relation.declaration(),
            &mut warnings,
            || guard.check_while("reading", relation.name()),
            |row| {
                relation.encode(row, &mut codes, &mut keys);
                builder.push(&keys);
            },
        )?;
        drop(codes);
        version.give(relation.id(), &builder.finish());
        Ok(warnings)
    }

    /// Writes a relation as tab-separated rows, and warns if they would not read back.
    pub fn write<T>(
        &self,
        relation: &Relation<T>,
        out: impl Write,
    ) -> Result<Vec<Diagnostic>, Error> {
        let mut guard = Guard::new(&self.version().limits);
        let facts = self.facts(relation)?;
        let unwritable = |cause| {
            let message = format!("cannot write `{}`: {cause}", relation.name());
            Error::plain(ErrorKind::Io, message)
        };

        let (codes, mut row, mut warnings) = (relation.interner().read(), Vec::new(), Vec::new());
        let (mut writer, mut count) = (RowWriter::new(out, relation.declaration()), 0);
        let stopped = facts.view().try_for_each(|keys| {
            count += 1;
            if count % POLL_ROWS == 0
                && let Err(error) = guard.check_while("writing", relation.name())
            {
                return ControlFlow::Break(error);
            }
            relation.decode(keys, &codes, &mut row);
            let written = writer.row(&row).map_err(unwritable);
            written.map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        stopped.break_value().map_or(Ok(()), Err)?;
        writer.finish(&mut warnings).map_err(unwritable)?;
        Ok(warnings)
    }
}

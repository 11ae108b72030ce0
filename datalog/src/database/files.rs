//! Relations from and to fact files.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use trielog_trie::TupleBuilder;

use super::Database;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::io::{RowWriter, read_facts};
use crate::program::Relation;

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
        let mut codes = relation.interner().write();
        read_facts(
            path.as_ref(),
            relation.declaration(),
            &mut warnings,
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
        let facts = self.facts(relation)?;

        let (codes, mut row, mut warnings) = (relation.interner().read(), Vec::new(), Vec::new());
        let mut writer = RowWriter::new(out, relation.declaration());
        let stopped = facts.view().try_for_each(|keys| {
            relation.decode(keys, &codes, &mut row);
            writer
                .row(&row)
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        let written = stopped
            .break_value()
            .map_or_else(|| writer.finish(&mut warnings), Err);
        written.map_err(|cause| {
            Error::plain(
                ErrorKind::Io,
                format!("cannot write `{}`: {cause}", relation.name()),
            )
        })?;
        Ok(warnings)
    }
}

//! Opens a source of facts, and hands it to the reader of its format.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::{Format, Options};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::Relation;
use crate::value::Cell;

const GZIP_MARK: [u8; 2] = [0x1f, 0x8b];

/// One reading of one source.
///
/// Its methods call `row` for each tuple, in order, repeats included. They stop at the first bad
/// one, by which time `row` has seen those before it.
pub(crate) struct Input<'a> {
    /// What messages call the source.
    pub file: &'a str,
    pub relation: &'a Relation,
    pub options: &'a Options,
    pub warnings: &'a mut Vec<Diagnostic>,
    /// Asked every few thousand rows.
    pub proceed: &'a mut dyn FnMut() -> Result<(), Error>,
}

impl Input<'_> {
    pub fn read_file(self, path: &Path, mut row: impl FnMut(&[Cell<'_>])) -> Result<(), Error> {
        #[cfg(feature = "sqlite")]
        if self.options.format == Format::Sqlite {
            return super::sqlite::read(self, path, &mut row);
        }
        let mut file = File::open(path).map_err(|cause| self.unreadable(cause))?;
        self.read_stream(&mut file, &mut row)
    }

    pub fn read_stream(
        self,
        stream: &mut dyn Read,
        row: &mut impl FnMut(&[Cell<'_>]),
    ) -> Result<(), Error> {
        let mut start = Vec::new();
        let peeked = stream.take(GZIP_MARK.len() as u64).read_to_end(&mut start);
        peeked.map_err(|cause| self.unreadable(cause))?;
        let mut whole = start.chain(stream);
        let text: &mut dyn Read = if start == GZIP_MARK {
            &mut MultiGzDecoder::new(whole)
        } else {
            &mut whole
        };
        match self.options.format {
            Format::Json => super::json::read(self, text, row),
            _ => super::read::read(self, text, row),
        }
    }

    pub(super) fn unreadable(&self, cause: impl Display) -> Error {
        let (name, file) = (&self.relation.name, self.file);
        Error::plain(
            ErrorKind::Io,
            format!("cannot read the facts of `{name}` from {file}: {cause}"),
        )
    }

    /// A warning's words if the source has the relation's column names in another order.
    pub(super) fn misordered(&self, names: &[&[u8]]) -> Option<String> {
        let position = |name: &str| {
            names
                .iter()
                .position(|found| found.trim_ascii().eq_ignore_ascii_case(name.as_bytes()))
        };
        let columns = self.relation.columns.iter();
        let order: Vec<usize> = columns
            .map(|column| position(&column.name))
            .collect::<Option<_>>()?;
        let list: Vec<String> = order.iter().map(usize::to_string).collect();
        let is_in_order = order.into_iter().eq(0..list.len());
        (!is_in_order && self.options.columns.is_none()).then(|| {
            let list = list.join(":");
            format!("columns are read by position; to read them by these names, add `columns=\"{list}\"`")
        })
    }
}

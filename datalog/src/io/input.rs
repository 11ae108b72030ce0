//! Opens a source of facts, and hands it to the reader of its format.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Format, Options, encoding};
use crate::control::Pool;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::keys::Cell;
use crate::program::Relation;

/// One reading of one source.
///
/// Its methods call `row` for each tuple in stored form, in order, repeats included. They stop at the
/// first bad one, by which time `row` has seen those before it. They return how many columns of the
/// source hold data, which may be more than the relation takes.
pub(crate) struct Input<'a> {
    /// What messages call the source.
    pub file: &'a str,
    pub relation: &'a Relation,
    pub options: &'a Options,
    pub pool: &'a Pool,
    pub warnings: &'a mut Vec<Diagnostic>,
    /// Asked every few thousand rows.
    pub proceed: &'a mut dyn FnMut() -> Result<(), Error>,
}

/// Takes rows of cells, and hands them to `row` in stored form. `keys` is its buffer.
pub(super) fn encoded(
    relation: &Relation,
    keys: &mut Vec<u64>,
    row: &mut impl FnMut(&[u64]),
) -> impl FnMut(&[Cell<'_>]) {
    let tables = relation.value_tables();
    move |cells| {
        relation.encode(&tables, cells, keys);
        row(keys);
    }
}

impl Input<'_> {
    pub fn read_file(self, path: &Path, mut row: impl FnMut(&[u64])) -> Result<usize, Error> {
        #[cfg(feature = "sqlite")]
        if self.options.format == Format::Sqlite {
            let (relation, keys) = (self.relation, &mut Vec::new());
            return super::sqlite::read(self, path, &mut encoded(relation, keys, &mut row));
        }
        #[cfg(feature = "parquet")]
        if self.options.format == Format::Parquet {
            return super::parquet::read(self, path, &mut row);
        }
        let mut file = File::open(path).map_err(|cause| self.unreadable(cause))?;
        self.read_stream(&mut file, &mut row)
    }

    pub fn read_stream(
        self,
        stream: &mut dyn Read,
        row: &mut impl FnMut(&[u64]),
    ) -> Result<usize, Error> {
        let (start, rest) = encoding::decompress(stream).map_err(|cause| self.unreadable(cause))?;
        if let Some((what, help)) = encoding::binary_format(&start) {
            let fault = Diagnostic::in_data(self.file, 1, b"", 0, format!("the file is {what}"));
            return Err(Error::new(ErrorKind::Fact, fault.help(help)));
        }
        let (text, relation) = (&mut start.chain(rest), self.relation);
        match self.options.format {
            Format::Json => {
                super::json::read(self, text, &mut encoded(relation, &mut Vec::new(), row))
            }
            #[cfg(feature = "jsonl")]
            Format::JsonLines => {
                super::json::read_lines(self, text, &mut encoded(relation, &mut Vec::new(), row))
            }
            _ => super::text::read(self, text, row),
        }
    }

    pub fn unreadable(&self, cause: impl Display) -> Error {
        let (name, file) = (self.relation.name(), self.file);
        Error::plain(
            ErrorKind::Io,
            format!("cannot read the facts of `{name}` from {file}: {cause}"),
        )
    }

    /// Advice if the source's column `names` have one of the relation's in another place, and no
    /// option says which order is meant.
    pub(super) fn misordered(&self, names: &[&[u8]]) -> Option<String> {
        if self.options.columns.is_some() {
            return None;
        }
        let is_named = |position: usize, name: &str| {
            names.get(position).is_some_and(|found| {
                let ([b'"', found @ .., b'"'] | found) = found.trim_ascii();
                found.eq_ignore_ascii_case(name.as_bytes())
            })
        };
        let columns = self.relation.declaration().columns.iter().enumerate();
        let places: Vec<Option<usize>> = columns
            .map(|(own, column)| {
                let mut candidates = [own].into_iter().chain(0..names.len());
                candidates.find(|&position| is_named(position, &column.name))
            })
            .collect();
        let mut pairs = places.iter().enumerate();
        pairs.find(|&(own, place)| place.is_some_and(|place| place != own))?;
        let option = |order: Vec<usize>| {
            let list: Vec<String> = order.iter().map(usize::to_string).collect();
            format!("`columns=\"{}\"`", list.join(":"))
        };
        let by_position = option((0..places.len()).collect());
        match places.into_iter().collect() {
            Some(order) => Some(format!(
                "add {} to read by these names, or {by_position} to read by position",
                option(order)
            )),
            // Every table has names, unasked, so one that agrees may do so by chance.
            None if self.options.is_table() => None,
            None => Some(format!(
                "say which to read with `columns`; {by_position} reads by position"
            )),
        }
    }
}

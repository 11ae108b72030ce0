//! Which file, or which table in it, a directive means, however it spells the name.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Options, Staging};
use crate::source::SQLITE_MAGIC;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Absolute, and without links.
    pub file: PathBuf,
    pub table: Option<String>,
}

impl Place {
    /// `None` for what is no regular file: a device, a pipe or a database in memory.
    pub fn of(options: &Options, path: &Path) -> io::Result<Option<Self>> {
        let file = match options.is_uri(path) {
            true => file_of_uri(&path.to_string_lossy()).map(Cow::Owned),
            false => Some(Cow::Borrowed(path)),
        };
        let file = file.map_or(Ok(None), |file| Staging::target(&file))?;
        let table = options.table();
        Ok(file.map(|file| Self { file, table }))
    }

    /// Whether the file exists and is a SQLite database.
    pub fn is_database(&self) -> bool {
        let mut start = [0; SQLITE_MAGIC.len()];
        let read = File::open(&self.file).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start == *SQLITE_MAGIC
    }

    /// Whether writing one would replace the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file
            && (self.table.is_none() || other.table.is_none() || self.table == other.table)
    }
}

/// The path in one of SQLite's URIs, `file:[//authority]path[?query][#fragment]`.
fn file_of_uri(uri: &str) -> Option<PathBuf> {
    let uri = uri.strip_prefix("file:")?.split('#').next()?;
    let (mut path, query) = uri.split_once('?').unwrap_or((uri, ""));
    if let Some(rest) = path.strip_prefix("//") {
        path = &rest[rest.find('/')?..];
    }
    let is_temporary =
        matches!(path, "" | ":memory:") || query.split('&').any(|pair| pair == "mode=memory");
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    (!is_temporary).then(|| path.into_owned().into())
}

//! Snapshots: named versions in one file.
//!
//! A snapshot is a set of *chunks*, strings of bytes that are found by their hashes (`chunks.rs`).
//! Saving encodes all versions, and then changes only the chunks that differ from those in the file,
//! in one transaction of SQLite (`file.rs`).
//!
//! Opening reads and verifies every chunk, so the file is never needed again and damage shows at
//! once. It restores the codes of values (`values.rs`) and links the programs (`programs.rs`), but
//! leaves each set of facts encoded until it is first read (`sets.rs`).
//!
//! Each file here states the form of its part. Changing one needs a new [`FORMAT`].

mod chunks;
#[cfg_attr(not(feature = "sqlite"), path = "no_file.rs")]
mod file;
mod manifest;
mod programs;
mod rebind;
mod sets;
mod values;
mod versions;

use std::path::Path;
use std::{fmt, vec};

use super::Database;
use crate::build::Builder;
use crate::error::{Error, ErrorKind};

/// The version of the format that is written, and the newest that is read.
const FORMAT: i64 = 1;

/// Named versions, which are saved to one file and opened from it together.
///
/// The file has their rules and their given and derived facts, and stores once what they share.
/// It needs the feature `sqlite`.
///
/// ```
/// use trielog::{Database, Program, Snapshot};
///
/// let program = Program::parse(".decl n, even(x: number) n(2). even(x) :- n(x), x % 2 = 0.")?;
/// let old = Database::new(&program);
/// let mut new = old.clone();
/// new.insert(&program.typed::<i64>("n")?, 4)?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("numbers.db");
/// Snapshot::from_iter([("old", old), ("new", new)]).save(&path)?;
///
/// let opened = Snapshot::open(&path)?;
/// let (old, new) = (opened.get("old").unwrap(), opened.get("new").unwrap());
/// let even = new.program().typed::<i64>("even")?;
/// assert_eq!(new.diff(old, &even)?.added().collect::<Vec<_>>(), [4]);
/// # Ok::<(), trielog::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    versions: Vec<(String, Database)>,
    note: String,
}

impl Snapshot {
    /// The name of the version of [`Database::save_snapshot`] and [`Database::open`].
    pub const MAIN: &str = "main";

    /// A snapshot of no versions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a version, and returns the one that had its name. The file is smallest if each version
    /// comes soon after one that is like it.
    pub fn insert(&mut self, name: impl Into<String>, db: Database) -> Option<Database> {
        let name = name.into();
        match self.position(&name) {
            Some(at) => Some(std::mem::replace(&mut self.versions[at].1, db)),
            None => {
                self.versions.push((name, db));
                None
            }
        }
    }

    /// The version of that name.
    pub fn get(&self, name: &str) -> Option<&Database> {
        Some(&self.versions[self.position(name)?].1)
    }

    /// Takes out the version of that name.
    pub fn remove(&mut self, name: &str) -> Option<Database> {
        Some(self.versions.remove(self.position(name)?).1)
    }

    /// The names and the versions, in the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Database)> {
        self.versions.iter().map(|(name, db)| (name.as_str(), db))
    }

    /// A text of the caller's that is saved with the versions, such as a position in a log.
    pub fn note(&self) -> &str {
        &self.note
    }

    /// Replaces the [note](Snapshot::note).
    pub fn set_note(&mut self, note: impl Into<String>) {
        self.note = note.into();
    }

    /// Makes the file hold these versions and no others, as far as they have been evaluated.
    ///
    /// It writes only what the file lacks. If the process dies, the file holds its old or its new
    /// state. A file that is neither empty nor a snapshot is left as it is, with an error.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let saved = manifest::write(self).and_then(|image| file::write(path, image));
        saved.map_err(|fault| fault.into_error("save", path))
    }

    /// Reads a file of [`Snapshot::save`], which is not needed afterwards.
    ///
    /// The handles of relations and queries must be taken anew from [`Database::program`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &Builder::new())
    }

    /// Like [`Snapshot::open`], for programs with functors or merges. They are bound to those of
    /// the same names in `closures`, whose rules and options are ignored.
    pub fn open_with(path: impl AsRef<Path>, closures: &Builder) -> Result<Self, Error> {
        let path = path.as_ref();
        let opened = file::read(path).and_then(|image| manifest::read(image, closures.host()));
        opened.map_err(|fault| fault.into_error("open", path))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.versions.iter().position(|(known, _)| known == name)
    }
}

impl<N: Into<String>> FromIterator<(N, Database)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (N, Database)>>(versions: I) -> Self {
        let mut snapshot = Self::new();
        for (name, db) in versions {
            snapshot.insert(name, db);
        }
        snapshot
    }
}

impl IntoIterator for Snapshot {
    type Item = (String, Database);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.versions.into_iter()
    }
}

impl Database {
    /// [Saves](Snapshot::save) a snapshot of this version alone, under the name `main`.
    pub fn save_snapshot(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Snapshot::from_iter([(Snapshot::MAIN, self.clone())]).save(path)
    }

    /// [Opens](Snapshot::open) a snapshot, and gives its version `main`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &Builder::new())
    }

    /// Like [`Database::open`], with the [functors and merges](Snapshot::open_with) of `closures`.
    pub fn open_with(path: impl AsRef<Path>, closures: &Builder) -> Result<Self, Error> {
        let mut snapshot = Snapshot::open_with(&path, closures)?;
        snapshot.remove(Snapshot::MAIN).ok_or_else(|| {
            let cause = format!("it has no version `{}`", Snapshot::MAIN);
            Fault::File(cause).into_error("open", path.as_ref())
        })
    }
}

/// Why a snapshot cannot be saved or opened.
enum Fault {
    Damaged,
    File(String),
    Unsupported(String),
    /// A saved program does not link.
    Program(Error),
}

impl Fault {
    fn file(cause: impl fmt::Display) -> Self {
        Self::File(cause.to_string())
    }

    fn into_error(self, verb: &str, path: &Path) -> Error {
        let (kind, cause) = match self {
            Self::Damaged => (ErrorKind::Io, "it is damaged or cut short".to_owned()),
            Self::File(cause) => (ErrorKind::Io, cause),
            Self::Unsupported(cause) => (ErrorKind::Program, cause),
            Self::Program(error) => return error,
        };
        let path = path.display();
        Error::plain(kind, format!("cannot {verb} the snapshot {path}: {cause}"))
    }
}

//! Snapshots: named versions in one file.
//!
//! A snapshot is a set of *chunks*, strings of bytes that are found by their hashes (`chunks.rs`).
//! Saving encodes all versions and the values that they hold, and then changes only the chunks that
//! differ from those in the file, in one transaction of SQLite (`file.rs`).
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
#[cfg_attr(not(feature = "sqlite"), allow(dead_code))]
mod names;
mod programs;
mod rebind;
mod retracted;
mod sets;
mod values;
mod versions;

use std::path::Path;
use std::{fmt, vec};

use super::Database;
use crate::build::Builder;
use crate::error::{Error, ErrorKind};
use crate::source::Text;

/// The version of the format that is written, and the newest that is read.
const FORMAT: i64 = 1;

/// Gives the functors and merges for a saved program that starts with these texts.
type Closures<'a> = dyn FnMut(&[Text]) -> Builder + 'a;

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
    /// A retraction or a change of rules that awaits its repair is repaired first, in a copy.
    ///
    /// It writes only what the file lacks. If the process dies, the file holds its old or its new
    /// state. A file that is neither empty nor a snapshot is left as it is, with an error.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.write(path.as_ref(), None)
    }

    /// Like [`Snapshot::save`], but refuses a file that has a version whose name this one lacks.
    #[doc(hidden)]
    pub fn save_sparing(&self, path: &Path) -> Result<(), Error> {
        self.write(
            path,
            Some(&Vec::from_iter(self.iter().map(|(name, _)| name))),
        )
    }

    fn write(&self, path: &Path, kept: Option<&[&str]>) -> Result<(), Error> {
        let saved = manifest::write(self).and_then(|image| file::write(path, image, kept));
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
        Self::open_linking(path.as_ref(), &mut |_| closures.clone())
    }

    /// Like [`Snapshot::open_with`], for closures that depend on the first texts of a program.
    #[doc(hidden)]
    pub fn open_linking(path: &Path, closures: &mut Closures<'_>) -> Result<Self, Error> {
        let opened = file::read(path).and_then(|image| manifest::read(image, closures));
        opened.map_err(|fault| fault.into_error("open", path))
    }

    /// Fails if [`Database::save_snapshot`] would refuse the file. The command asks before a long run.
    #[doc(hidden)]
    pub fn check_target(path: &Path) -> Result<(), Error> {
        file::check(path, &[Self::MAIN]).map_err(|fault| fault.into_error("save", path))
    }

    /// The version `main` of the snapshot that was read from `path`.
    #[doc(hidden)]
    pub fn into_main(mut self, path: &Path) -> Result<Database, Error> {
        self.remove(Self::MAIN).ok_or_else(|| {
            let cause = format!("it has no version `{}`", Self::MAIN);
            Fault::File(cause).into_error("open", path)
        })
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
    /// [Saves](Snapshot::save) a snapshot of this version alone, under the name `main`. It drops the
    /// file's note. A file that has other versions is left as it is, with an error that names them.
    pub fn save_snapshot(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Snapshot::from_iter([(Snapshot::MAIN, self.clone())]).save_sparing(path.as_ref())
    }

    /// [Opens](Snapshot::open) a snapshot, and gives its version `main`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &Builder::new())
    }

    /// Like [`Database::open`], with the [functors and merges](Snapshot::open_with) of `closures`.
    pub fn open_with(path: impl AsRef<Path>, closures: &Builder) -> Result<Self, Error> {
        Snapshot::open_with(&path, closures)?.into_main(path.as_ref())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Program;

    #[test]
    fn opened_versions_share_all_that_a_commit_left_alone() {
        let text = ".decl pair(a: number, b: number) .decl copy(a: number, b: number) .output copy
                    copy(a, b) :- pair(a, b).";
        let program = Program::parse(text).unwrap();
        let (pair, copy) = (
            program.typed("pair").unwrap(),
            program.relation("copy").unwrap(),
        );
        let (mut db, mut snapshot) = (Database::new(&program), Snapshot::new());
        db.extend::<(i64, i64)>(&pair, (0..5000).map(|n| (n % 500, n)))
            .unwrap();
        for number in 0..20 {
            db.insert(&pair, (number, -1)).unwrap();
            db.evaluate().unwrap();
            snapshot.insert(number.to_string(), db.clone());
        }
        let image = manifest::write(&snapshot).ok().unwrap();
        let opened = manifest::read(image, &mut |_| Builder::new()).ok().unwrap();
        let facts = |name| {
            opened.get(name).unwrap().version().tables[copy.id()]
                .full
                .clone()
        };
        let (new, old) = (facts("19"), facts("16"));
        let unshared = |from| {
            new.view()
                .next_unshared(old.view(), from)
                .map(|(key, ..)| key)
        };
        assert_eq!(
            std::iter::successors(unshared(0), |key| unshared(key + 1)).count(),
            3
        );
    }
}

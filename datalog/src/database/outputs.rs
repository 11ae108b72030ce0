//! The `.output` directives of a program, followed all together.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::Database;
use super::write::Stop;
use crate::error::{Diagnostic, Error, ErrorKind};
#[cfg(feature = "sqlite")]
use crate::io::sqlite::Transaction;
use crate::io::{Format, Options, Staging};
use crate::ir::DirectiveKind;
use crate::program::{Program, Relation};

/// Where and how the `.output` directives of a program write their relations.
///
/// Making one checks their options and their files, so it is worth doing before an evaluation.
#[derive(Debug, Default)]
pub struct Outputs {
    files: Vec<(Relation, Options, PathBuf)>,
    printed: Vec<(Relation, Options)>,
    warnings: Vec<Diagnostic>,
}

impl Outputs {
    /// The outputs with file names relative to `dir`. Without one, they are all printed.
    pub fn new(program: &Program, dir: Option<&Path>) -> Result<Self, Error> {
        if let Some(dir) = dir {
            let found = dir.metadata().and_then(|found| match found.is_dir() {
                true => Ok(()),
                false => Err(io::ErrorKind::NotADirectory.into()),
            });
            found.map_err(|cause| {
                let message = format!("cannot use the output directory {}: {cause}", dir.display());
                Error::plain(ErrorKind::Io, message)
            })?;
        }
        // Nothing of the trial is kept, so that an interrupted evaluation leaves nothing behind.
        let (mut outputs, mut trial, mut places) =
            (Self::default(), Staging::default(), BTreeMap::new());
        let mut seen = BTreeMap::<_, Vec<Options>>::new();
        let directives = program.0.directives.iter();
        for directive in directives.filter(|directive| directive.kind == DirectiveKind::Output) {
            let relation = program.0[directive.relation].relation.clone();
            let mut options =
                Options::new(directive, relation.declaration(), &mut outputs.warnings)?;
            if dir.is_none() {
                options = options.framed();
            }
            let earlier = seen.entry(relation.id()).or_default();
            if earlier.contains(&options) {
                continue;
            }
            earlier.push(options.clone());
            let Some(path) = dir.and_then(|dir| options.path(dir)) else {
                outputs.printed.push((relation, options));
                continue;
            };
            let target = try_out(&options, &path, &mut trial).map_err(unwritable(&path))?;
            let table = options.is_table().then(|| options.name.to_lowercase());
            if let Some(target) = target
                && let Some(other) = places.insert((target, table), relation.clone())
            {
                let message = format!(
                    "this output replaces that of `{}` in {}",
                    other.name(),
                    path.display()
                );
                outputs
                    .warnings
                    .push(Diagnostic::at(&directive.span, message).warning());
            }
            outputs.files.push((relation, options, path));
        }
        Ok(outputs)
    }

    /// What is legal in the directives but looks like a mistake.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Writes every file aside, and only then moves them into place. Returns warnings.
    pub fn save(&self, db: &Database) -> Result<Vec<Diagnostic>, Error> {
        let (mut staging, mut warnings) = (Staging::default(), Vec::new());
        for (relation, options, path) in self.files.iter().filter(|file| !file.1.is_table()) {
            let mut write = || {
                let mut file = staging.create(path)?;
                if !options.is_compressed {
                    return db.write_as(relation, options, false, &mut file, &mut warnings);
                }
                let mut gzip = GzEncoder::new(file, Compression::default());
                db.write_as(relation, options, false, &mut gzip, &mut warnings)?;
                Ok(gzip.try_finish()?)
            };
            write().map_err(|stop| stop.blame(path.display()))?;
        }
        #[cfg(feature = "sqlite")]
        self.save_tables(db, &mut staging)?;
        staging
            .commit()
            .map_err(|(path, cause)| unwritable(&path)(cause))?;
        Ok(warnings)
    }

    /// Writes the outputs that go to standard output. Returns warnings.
    pub fn print(&self, db: &Database, mut out: impl Write) -> Result<Vec<Diagnostic>, Error> {
        let mut warnings = Vec::new();
        for (relation, options) in &self.printed {
            let is_framed = options.format != Format::Json;
            let written = db.write_as(relation, options, is_framed, &mut out, &mut warnings);
            written.map_err(|stop| stop.blame(format_args!("`{}`", relation.name())))?;
        }
        Ok(warnings)
    }

    /// A new database is written aside, and an old one is changed in a transaction.
    #[cfg(feature = "sqlite")]
    fn save_tables(&self, db: &Database, staging: &mut Staging) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let mut transactions = BTreeMap::new();
        for (relation, options, path) in self.files.iter().filter(|file| file.1.is_table()) {
            let mut write = || {
                let target = target(options, path)?;
                let (transaction, _) = match transactions
                    .entry(target.clone().unwrap_or(path.clone()))
                {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let new = target.filter(|file| !file.exists());
                        let scratch = new.map(|new| staging.scratch_for(new)).transpose()?;
                        entry.insert((Transaction::begin(scratch.as_ref().unwrap_or(path))?, path))
                    }
                };
                let mut table = transaction.table(&options.name, relation.declaration())?;
                db.for_each_row(relation, |row| table.row(row))
            };
            write().map_err(|stop| stop.blame(path.display()))?;
        }
        (transactions.into_values())
            .try_for_each(|(transaction, path)| transaction.commit().map_err(unwritable(path)))
    }
}

impl Database {
    /// Writes a relation to a file, whole or not at all, and returns warnings.
    ///
    /// The format is that of the relation's `.output`, chosen as in [`Database::load`].
    pub fn save<T>(
        &self,
        relation: &Relation<T>,
        path: impl AsRef<Path>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let options = self.options_for(relation, DirectiveKind::Output, path.as_ref())?;
        let files = vec![(relation.untyped(), options, path.as_ref().to_owned())];
        Outputs {
            files,
            ..Outputs::default()
        }
        .save(self)
    }
}

/// The regular file that an output goes to, if it is known to be one.
fn target(options: &Options, path: &Path) -> io::Result<Option<PathBuf>> {
    if options.is_uri(path) {
        return Ok(None);
    }
    Staging::target(path)
}

/// Fails now if writing is bound to fail later.
fn try_out(options: &Options, path: &Path, trial: &mut Staging) -> io::Result<Option<PathBuf>> {
    let target = target(options, path)?;
    target
        .clone()
        .map(|target| trial.scratch_for(target))
        .transpose()?;
    Ok(target)
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Stop::Sink(cause).blame(path.display())
}

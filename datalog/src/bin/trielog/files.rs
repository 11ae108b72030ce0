//! Output files, which appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::TempDir;
use trielog::{Database, Diagnostic, Relation};

use crate::console::Console;
use crate::failure::Failure;
use crate::stream;

pub struct OutputFiles<'a> {
    dir: &'a Path,
    relations: &'a [Relation],
}

impl<'a> OutputFiles<'a> {
    /// Fails now if writing is bound to fail later, so that no evaluation is wasted.
    pub fn check(dir: &'a Path, relations: &'a [Relation]) -> Result<Self, Failure> {
        let unusable = Failure::output_dir(dir);
        if !fs::metadata(dir).map_err(&unusable)?.is_dir() {
            return Err(unusable(ErrorKind::NotADirectory.into()));
        }
        for relation in relations {
            let path = dir.join(file_name(relation));
            let cause = match fs::metadata(&path) {
                Ok(found) if found.is_dir() => ErrorKind::IsADirectory.into(),
                Err(cause) if cause.kind() != ErrorKind::NotFound => cause,
                _ => continue,
            };
            return Err(Failure::OutputFile(path, cause));
        }
        let files = Self { dir, relations };
        if !relations.is_empty() {
            // Not kept, so that an interrupted evaluation leaves nothing behind.
            staging(dir).map_err(unusable)?;
        }
        Ok(files)
    }

    /// Writes every file aside, and only then moves them into place.
    pub fn write(&self, db: &Database, console: &Console) -> Result<(), Failure> {
        if self.relations.is_empty() {
            return Ok(());
        }
        let staging = staging(self.dir).map_err(Failure::output_dir(self.dir))?;
        for relation in self.relations {
            let name = file_name(relation);
            let path = self.dir.join(&name);
            let unwritable = Failure::output_file(&path);
            console.status(format_args!("writing {}", path.display()));
            let file = File::create(staging.path().join(name)).map_err(&unwritable)?;
            console.warn(&stream::write_rows(db, relation, file, unwritable)?);
        }
        for name in self.relations.iter().map(file_name) {
            let path = self.dir.join(&name);
            fs::rename(staging.path().join(name), &path).map_err(Failure::output_file(&path))?;
        }
        Ok(())
    }
}

/// Writes one relation to `path`, or to the file that it links to. Returns the warnings.
pub fn write_one(
    db: &Database,
    relation: &Relation,
    path: &Path,
) -> Result<Vec<Diagnostic>, Failure> {
    let unwritable = Failure::output_file(path);
    let target = match fs::metadata(path) {
        Ok(found) if found.is_file() => fs::canonicalize(path),
        // A rename would replace a device or a pipe.
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(_) => std::path::absolute(path),
    };
    let target = target.map_err(&unwritable)?;
    let staging = staging(target.parent().unwrap_or(&target)).map_err(&unwritable)?;
    let staged = staging.path().join("rows");
    let file = File::create(&staged).map_err(&unwritable)?;
    let warnings = stream::write_rows(db, relation, file, &unwritable)?;
    fs::rename(staged, target).map_err(unwritable)?;
    Ok(warnings)
}

/// A scratch folder on the file system of `dir`, where a rename is atomic.
fn staging(dir: &Path) -> io::Result<TempDir> {
    // The cause's own text would name the scratch folder, which means nothing to the user.
    TempDir::with_prefix_in(".trielog-", dir).map_err(|cause| cause.kind().into())
}

fn file_name(relation: &Relation) -> String {
    format!("{}.csv", relation.name())
}

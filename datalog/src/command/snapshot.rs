//! Opens and saves snapshots with the command's libraries of functors and its care for files.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Database, Snapshot, Text};

use super::args::Args;
use super::console::Console;
use super::failure::Failure;
use super::signals::Signals;
use super::{check_unused, program};

/// Opens all versions. It hands the pragmas of the saved program to `args`, since they may name its libraries.
pub fn open(path: &Path, args: &mut Args, console: &Console) -> Result<Snapshot, Failure> {
    console.stage(format_args!("opening {}", path.display()));
    let mut closures = |texts: &[Text]| {
        // A text that does not parse fails when it is checked.
        let pragmas = texts.iter().flat_map(|it| it.pragmas().unwrap_or_default());
        program::take_pragmas(pragmas.collect(), args, console);
        program::builder(args)
    };
    Ok(Snapshot::open_linking(path, &mut closures)?)
}

/// The version that a run without the shell goes on with.
pub fn open_main(path: &Path, args: &mut Args, console: &Console) -> Result<Database, Failure> {
    let db = open(path, args, console)?.into_main(path)?;
    check_unused(path, &db.program(), args)?;
    Ok(db)
}

/// Without `may_drop`, it refuses a file that has a version whose name `snapshot` lacks.
pub fn save(
    snapshot: &Snapshot,
    path: &Path,
    may_drop: bool,
    console: &Console,
    signals: &Signals,
) -> Result<(), Failure> {
    console.stage(format_args!("saving {}", path.display()));
    Ok(signals.writing(|| match may_drop {
        true => snapshot.save(path),
        false => snapshot.save_sparing(path),
    })?)
}

/// Fails if writing `path` would replace the snapshot of `--open` or `--save`.
pub fn check_spared(path: &Path, args: &Args) -> Result<(), Failure> {
    let snapshot = args.open.as_deref().or(args.save.as_deref());
    match snapshot.and_then(resolve).zip(resolve(path)) {
        Some((snapshot, file)) if snapshot == file => {
            let cause = io::Error::other("it is the snapshot");
            Err(Failure::Write(path.to_owned(), cause))
        }
        _ => Ok(()),
    }
}

/// The absolute path, without links, of a file that need not exist yet.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    })
}

//! Where an output goes.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The absolute path to which a finished draft is renamed, so that `output` is replaced whole or not at all. A
/// symbolic link is followed. `None` is for a device or a pipe, which must be written to and not replaced by a file.
pub(crate) fn file_to_replace(output: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(output) {
        Ok(existing) if existing.is_file() => output.canonicalize().map(Some),
        Ok(_) => Ok(None),
        Err(_) => std::path::absolute(output).map(Some),
    }
}

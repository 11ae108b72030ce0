//! Telling whether files have the same contents: on two processes, or in two runs.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use trielog::Limits;
use trielog_trie::wire::Writer;
use twox_hash::XxHash3_128;

use crate::net::Mesh;
use crate::stop::Stop;

const READ_BYTES: usize = 1 << 20;

/// The size of a file that does not exist.
pub const MISSING: u64 = u64::MAX;

/// The size of each file. There are none if a path leads to a stream, which only one process can read.
pub fn sizes(paths: &[PathBuf]) -> Option<Vec<u64>> {
    let size = |path| match fs::metadata(path) {
        Ok(found) => found.is_file().then_some(found.len()),
        Err(_) => Some(MISSING),
    };
    paths.iter().map(size).collect()
}

/// A hash of the contents of a file.
pub fn hash(path: &Path, limits: &Limits) -> Result<u128, Stop> {
    let unreadable = |cause: io::Error| Stop::unreadable(path, &cause);
    let file = File::open(path).map_err(unreadable)?;
    let (mut input, mut hasher) = (
        BufReader::with_capacity(READ_BYTES, file),
        XxHash3_128::new(),
    );
    while let bytes @ [_, ..] = input.fill_buf().map_err(unreadable)? {
        let count = bytes.len();
        hasher.write(bytes);
        input.consume(count);
        limits.check()?;
    }
    Ok(hasher.finish_128())
}

/// The first process whose files at its `paths` are not the leader's or copies of them.
///
/// Copies must be read in full. A shared file is known by its inode and the time of its last change,
/// so that each process need read only its own blocks of it.
pub fn first_with_others(
    paths: &[PathBuf],
    mesh: &mut Mesh,
    limits: &Limits,
) -> Result<Option<usize>, Stop> {
    let existing = || (paths.iter()).filter_map(|path| Some((path, fs::metadata(path).ok()?)));
    let (mut stamps, mut hashes) = (Vec::new(), Vec::new());
    for (_, file) in existing() {
        stamps.number(file.ino());
        stamps.number(file.ctime().cast_unsigned());
        stamps.number(file.ctime_nsec().cast_unsigned());
    }
    if mesh.first_dissenter(stamps)?.is_none() {
        return Ok(None);
    }
    for (path, _) in existing() {
        hashes.extend(hash(path, limits)?.to_le_bytes());
    }
    Ok(mesh.first_dissenter(hashes)?)
}

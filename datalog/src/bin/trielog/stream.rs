//! Writes a relation to a stream, and tells the stream's failures from the engine's.

use std::io::{self, Write};

use trielog::{Database, Diagnostic, Relation};

use crate::failure::Failure;

/// Returns the warnings. Only the caller knows what `out` is, so `blame` words its failures.
pub fn write_rows(
    db: &Database,
    relation: &Relation,
    out: impl Write,
    blame: impl FnOnce(io::Error) -> Failure,
) -> Result<Vec<Diagnostic>, Failure> {
    let mut watched = Watched { out, cause: None };
    let written = db.write(relation, &mut watched);
    written.map_err(|error| watched.cause.map_or(Failure::Engine(error), blame))
}

/// A writer that keeps the cause of its last failure.
struct Watched<W> {
    out: W,
    cause: Option<io::Error>,
}

impl<W> Watched<W> {
    fn keep(&mut self, cause: io::Error) -> io::Error {
        self.cause.insert(cause).kind().into()
    }
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).map_err(|cause| self.keep(cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|cause| self.keep(cause))
    }
}

//! Results on standard output, in Soufflé's forms.

use std::io::{self, Write};

use crate::shard::Remote;
use crate::{Database, Outputs, Relation};
use clap::CommandFactory;

use super::args::Args;
use super::console::Console;
use super::failure::Failure;

/// Prints the script that teaches `shell` the flags.
pub fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "trielog", &mut script);
    io::stdout().write_all(&script).map_err(Failure::Stdout)
}

pub fn text(text: &str) -> Result<(), Failure> {
    io::stdout()
        .write_all(text.as_bytes())
        .map_err(Failure::Stdout)
}

/// Prints the name and the size of each relation.
pub fn sizes(
    db: &Database,
    remote: Option<&dyn Remote>,
    relations: &[Relation],
) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    for relation in relations {
        let size = db.len(relation)? + remote.map_or(0, |remote| remote.len(relation));
        writeln!(out, "{}\t{size}", relation.name()).map_err(Failure::Stdout)?;
    }
    Ok(())
}

/// Prints the outputs that go to no file, and tells the stream's failures from the engine's.
pub fn outputs(
    db: &Database,
    remote: Option<&dyn Remote>,
    outputs: &Outputs,
    console: &Console,
) -> Result<(), Failure> {
    let mut watched = Watched {
        out: io::stdout().lock(),
        cause: None,
    };
    let printed = outputs.print_with(db, remote, &mut watched);
    console.warn(&printed.map_err(|error| {
        watched
            .cause
            .map_or(Failure::Engine(error), Failure::Stdout)
    })?);
    Ok(())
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

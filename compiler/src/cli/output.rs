//! Writes results whole or not at all, and notes on stderr.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::args::Emit;
use crate::ir::Program;
use crate::{Error, bril};

pub fn render(program: &Program, emit: Emit, shows_locations: bool) -> Result<String, Error> {
    match emit {
        Emit::Ir if shows_locations => Ok(program.to_text_with_locations()),
        Emit::Ir => Ok(program.to_text()),
        Emit::IrJson => Ok(program.to_json()),
        Emit::Bril => bril::to_text(program),
        Emit::BrilJson => bril::to_json(program),
    }
}

/// Writes to a file, or else to stdout.
pub fn write(file: Option<&Path>, text: &str) -> Result<(), Error> {
    match file.filter(|file| file.as_os_str() != "-") {
        Some(file) => replace(file, text)
            .map_err(|cause| Error::new(None, format!("cannot write {}: {cause}", file.display()))),
        None => check_stdout(
            io::stdout()
                .write_all(text.as_bytes())
                .and_then(|()| io::stdout().flush()),
        ),
    }
}

/// A reader that has seen enough and closed its pipe is no error.
pub fn check_stdout(outcome: io::Result<()>) -> Result<(), Error> {
    match outcome {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(None, format!("cannot write to stdout: {cause}")))
        }
        _ => Ok(()),
    }
}

fn replace(file: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(file).ok();
    // A device or a pipe must not be replaced by a file.
    if existing
        .as_ref()
        .is_some_and(|existing| !existing.is_file())
    {
        return fs::write(file, text);
    }
    let file = if existing.is_some() {
        file.canonicalize()?
    } else {
        std::path::absolute(file)?
    };
    let create = |path: &Path| fs::File::create_new(path);
    let mut draft = tempfile::Builder::new().make_in(file.parent().unwrap_or(&file), create)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.persist(&file).map(drop).map_err(|fault| fault.error)
}

pub fn note(text: impl Display) {
    // There is nowhere left to report that stderr is closed.
    let _ = writeln!(io::stderr(), "{text}");
}

//! Writes results whole or not at all, and notes on stderr.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::args::{Emit, Opt};
use super::source::{Form, form_by_name, is_stdin};
use crate::destination::file_to_replace;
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
    let Some(file) = file_to_replace(file)? else {
        return fs::write(file, text);
    };
    let create = |path: &Path| fs::File::create_new(path);
    let mut draft = tempfile::Builder::new().make_in(file.parent().unwrap_or(&file), create)?;
    if let Ok(existing) = fs::metadata(&file) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.persist(&file).map(drop).map_err(|fault| fault.error)
}

pub fn note(text: impl Display) {
    // There is nowhere left to report that stderr is closed.
    let _ = writeln!(io::stderr(), "{text}");
}

/// The form to write: the one asked for, or the one that the output's name tells, or the input's.
pub fn form(opt: &Opt, input: Form) -> Result<Emit, Error> {
    if let Some(emit) = opt.emit {
        return Ok(emit);
    }
    let named = opt.output.as_deref().filter(|file| !is_stdin(file));
    let form = match named.map(|file| (file, form_by_name(file))) {
        Some((file, Ok(Some(Form::Ocaml)))) => {
            let cause = format!("cannot write {}: OCaml is only read", file.display());
            return Err(Error::new(None, cause));
        }
        Some((_, Ok(Some(form)))) => form,
        Some((_, Ok(None))) if matches!(input, Form::Bril | Form::BrilJson) => Form::BrilJson,
        Some((_, Ok(None))) => Form::IrJson,
        Some((_, Err(_))) | None => input,
    };
    Ok(match form {
        Form::Bril => Emit::Bril,
        Form::BrilJson => Emit::BrilJson,
        Form::Ir | Form::Ocaml => Emit::Ir,
        Form::IrJson => Emit::IrJson,
    })
}

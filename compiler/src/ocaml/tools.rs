//! Runs OCaml's tools, and turns their complaints into errors.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::Error;
use crate::ir::Location;

/// A file for a tool.
pub(super) struct File {
    /// With `.ml` or `.mli`, and no folder.
    pub name: String,
    pub text: Vec<u8>,
}

impl File {
    /// Its name, in a form that is not taken for a flag.
    pub fn argument(&self) -> String {
        let folder = if self.name.starts_with('-') { "./" } else { "" };
        format!("{folder}{}", self.name)
    }
}

/// A temporary folder that holds `files`.
pub(super) fn folder_with(files: &[File]) -> Result<TempDir, Error> {
    let fail =
        |cause: io::Error| Error::new(None, format!("cannot write temporary files: {cause}"));
    let folder = tempfile::tempdir().map_err(fail)?;
    for file in files {
        std::fs::write(folder.path().join(&file.name), &file.text).map_err(fail)?;
    }
    Ok(folder)
}

/// A tool that runs in `folder`, without the variables that would give it further flags.
pub(super) fn command(tool: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(tool);
    command
        .current_dir(folder)
        .env_remove("OCAMLPARAM")
        .env_remove("OCAMLRUNPARAM");
    command
}

/// Fails unless the tool succeeds.
pub(super) fn run(command: &mut Command) -> Result<Output, Error> {
    let tool = command.get_program().display().to_string();
    let output = command.output().map_err(|cause| {
        let message = match cause.kind() {
            ErrorKind::NotFound => {
                format!("OCaml programs need `{tool}`, and there is none on the PATH")
            }
            _ => format!("cannot run `{tool}`: {cause}"),
        };
        Error::new(None, message)
    })?;
    if output.status.success() {
        return Ok(output);
    }
    // What follows the dumps of earlier files is the complaint. Their inner lines are indented.
    let text = String::from_utf8_lossy(&output.stderr);
    let lines = text.lines().skip_while(|line| line.starts_with(['(', ' ']));
    let complaint = lines.map(str::trim_end).collect::<Vec<_>>().join("\n");
    Err(match located(&complaint) {
        Some((location, cause)) => Error::new(Some(&location), cause),
        None if complaint.is_empty() => {
            Error::new(None, format!("`{tool}` failed with {}", output.status))
        }
        None => Error::new(None, format!("`{tool}` failed: {complaint}")),
    })
}

/// Splits off `File "a.ml", line 3, characters 4-9:`, or `lines 3-5`, or a line alone.
fn located(complaint: &str) -> Option<(Location, &str)> {
    let (file, rest) = complaint.strip_prefix("File \"")?.split_once("\", line")?;
    let (place, cause) = rest.split_once(':')?;
    let first_number = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .find_map(|digits| digits.parse().ok())
    };
    let column: Option<u32> = place
        .split_once("character")
        .and_then(|(_, range)| first_number(range));
    let location = Location::new(file.into(), first_number(place)?, column.unwrap_or(0) + 1);
    Some((location, cause.trim_start().trim_start_matches("Error: ")))
}

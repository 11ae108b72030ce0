//! Calls `ocamlc`, for its Lambda dump alone.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::Error;
use crate::ir::Location;

/// The dump is no stable format, so only this version is read.
pub(super) const VERSION: &str = "4.13.1";

/// A file for `ocamlc`.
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

/// The folder of the standard library. Fails unless the right `ocamlc` is installed.
pub(super) fn find_library() -> Result<PathBuf, Error> {
    let config = run(Command::new("ocamlc").arg("-config"))?.stdout;
    let config = String::from_utf8_lossy(&config);
    let setting = |key| {
        config
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    };
    match (setting("version"), setting("standard_library")) {
        (Some(VERSION), Some(folder)) => Ok(folder.into()),
        (version, _) => Err(Error::new(
            None,
            format!(
                "OCaml programs need `ocamlc` {VERSION}, and the one on the PATH {}",
                version.map_or("does not tell its version".into(), |version| format!(
                    "is {version}"
                ))
            ),
        )),
    }
}

/// Runs `ocamlc -c` with `args` in a temporary folder that holds `files`, and gives its dump.
pub(super) fn dump(files: &[File], args: &[String]) -> Result<String, Error> {
    let fail =
        |cause: io::Error| Error::new(None, format!("cannot write temporary files: {cause}"));
    let folder = tempfile::tempdir().map_err(fail)?;
    for file in files {
        std::fs::write(folder.path().join(&file.name), &file.text).map_err(fail)?;
    }
    let output = run(command(folder.path()).args(args))?;
    let text = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        return Ok(text.into());
    }
    // What follows the dumps of earlier files is the complaint. Their inner lines are indented.
    let lines = text.lines().skip_while(|line| line.starts_with(['(', ' ']));
    let complaint: Vec<&str> = lines.map(str::trim_end).collect();
    Err(match complaint.split_first() {
        None => Error::new(None, format!("`ocamlc` failed with {}", output.status)),
        Some((first, rest)) => match location(first) {
            Some(location) => Error::new(
                Some(&location),
                rest.join("\n").trim_start_matches("Error: "),
            ),
            None => Error::new(None, format!("`ocamlc` failed: {}", complaint.join("\n"))),
        },
    })
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new("ocamlc");
    command
        .current_dir(folder)
        .env_remove("OCAMLPARAM")
        .env_remove("OCAMLRUNPARAM");
    command.args([
        "-w",
        "-a",
        "-alert",
        "-all",
        "-color",
        "never",
        "-error-style",
        "short",
    ]);
    command.args(["-dlambda", "-dno-locations", "-c"]);
    command
}

fn run(command: &mut Command) -> Result<Output, Error> {
    command.output().map_err(|cause| {
        let message = match cause.kind() {
            ErrorKind::NotFound => {
                format!("OCaml programs need `ocamlc` {VERSION}, and there is none on the PATH")
            }
            _ => format!("cannot run `ocamlc`: {cause}"),
        };
        Error::new(None, message)
    })
}

/// Reads `File "a.ml", line 3, characters 4-9:`, or `lines 3-5`, or a line alone.
fn location(heading: &str) -> Option<Location> {
    let (file, place) = heading.strip_prefix("File \"")?.rsplit_once("\", line")?;
    let first_number = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .find_map(|digits| digits.parse().ok())
    };
    let column: Option<u32> = place
        .split_once("characters")
        .and_then(|(_, range)| first_number(range));
    Some(Location::new(
        file.into(),
        first_number(place)?,
        column.unwrap_or(0) + 1,
    ))
}

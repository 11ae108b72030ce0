//! Reads a program in any form.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::input::{Locator, read_all, without_mark};
use crate::ir::Program;
use crate::{Error, bril, ocaml};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    Bril,
    BrilJson,
    Ir,
    IrJson,
    Ocaml,
}

pub struct Source {
    pub program: Program,
    pub form: Form,
}

impl Source {
    pub fn read(files: &[PathBuf], from: Option<Form>) -> Result<Self, Error> {
        let is_stray = |file: &&PathBuf| form_by_name(file).is_err() && !file.exists();
        if let Some(stray) = files.iter().skip(1).find(is_stray) {
            let cause = format!(
                "there is no file `{}`; a program's arguments go after `--`",
                stray.display()
            );
            return Err(Error::new(None, cause));
        }
        let form = |file: &Path| from.map_or_else(|| form_by_name(file), |form| Ok(Some(form)));
        let forms = files
            .iter()
            .map(|file| form(file))
            .collect::<Result<Vec<_>, _>>()?;
        if forms.iter().all(|&form| form == Some(Form::Ocaml)) {
            if files.iter().any(|file| is_stdin(file)) {
                return Err(Error::new(
                    None,
                    "OCaml is read only from files, whose names are those of its modules",
                ));
            }
            return Ok(Self {
                program: ocaml::compile(files)?,
                form: Form::Ocaml,
            });
        }
        let [file] = files else {
            return Err(Error::new(
                None,
                "only OCaml programs may have more than one file",
            ));
        };
        Self::parse(file, &read_text(file)?, forms[0])
    }

    /// For every form but OCaml, whose compiler reads the files.
    pub fn parse(file: &Path, text: &str, form: Option<Form>) -> Result<Self, Error> {
        let name = &display_name(file);
        let form = form.unwrap_or_else(|| form_of_json(text));
        let program = match form {
            Form::Ir => Program::from_text(name, text),
            Form::IrJson => Program::from_json(name, text),
            Form::Bril => bril::from_text(name, text),
            Form::BrilJson => bril::from_json(name, text),
            Form::Ocaml => unreachable!("it is not read from a text"),
        }?;
        Ok(Self { program, form })
    }
}

/// `None` for JSON, of which the text tells the form.
pub fn form_by_name(file: &Path) -> Result<Option<Form>, Error> {
    let extension = |file: &Path| Some(file.extension()?.to_str()?.to_ascii_lowercase());
    match extension(file).as_deref() {
        _ if file.is_dir() => Ok(Some(Form::Ocaml)),
        Some("bril") => Ok(Some(Form::Bril)),
        Some("ir") => Ok(Some(Form::Ir)),
        Some("ml" | "mli" | "mll" | "mly") => Ok(Some(Form::Ocaml)),
        Some("json") if extension(&file.with_extension("")).is_some_and(|inner| inner == "ir") => {
            Ok(Some(Form::IrJson))
        }
        Some("json") => Ok(None),
        _ if is_stdin(file) => Ok(None),
        Some("rules") => {
            let cause = format!("{}: a file of rules goes after `--rules`", file.display());
            Err(Error::new(None, cause))
        }
        _ => Err(Error::new(
            None,
            format!(
                "{}: its name does not tell its form; give `--from`",
                file.display()
            ),
        )),
    }
}

fn form_of_json(text: &str) -> Form {
    #[derive(Deserialize)]
    struct Marked {
        #[serde(rename = "ir")]
        _version: IgnoredAny,
    }

    // The IR is written with its version first, so even a damaged one is told from Bril.
    let text = without_mark(text);
    if text.starts_with("{\"ir\":") || serde_json::from_str::<Marked>(text).is_ok() {
        Form::IrJson
    } else {
        Form::BrilJson
    }
}

pub fn is_stdin(file: &Path) -> bool {
    file.as_os_str() == "-"
}

pub fn display_name(file: &Path) -> String {
    if is_stdin(file) {
        "<stdin>".into()
    } else {
        file.display().to_string()
    }
}

pub fn read_text(file: &Path) -> Result<String, Error> {
    let name = display_name(file);
    let bytes = if is_stdin(file) {
        read_all(&name, Ok(std::io::stdin()))
    } else {
        read_all(&name, std::fs::File::open(file))
    }?;
    String::from_utf8(bytes).map_err(|fault| {
        let before = String::from_utf8_lossy(&fault.as_bytes()[..fault.utf8_error().valid_up_to()]);
        let location = Locator::new(&name, &before).locate(before.len());
        Error::new(Some(&location), "this is not UTF-8")
    })
}

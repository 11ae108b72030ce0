//! `trielogc experiment`.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::Path;

use super::args::Study;
use super::output::{self, note};
use super::source::{Form, Source, display_name, form_by_name, read_text};
use crate::Error;
use crate::experiment::{Experiment, Lab, Subject, WORKER_VARIABLE, worker};
use crate::pipeline::Registry;

pub fn experiment(args: &Study, registry: &Registry) -> Result<(), Error> {
    for (flag, is_given, user, name) in [
        ("--dot", args.dot.is_some(), Experiment::Deps, "deps"),
        (
            "--edit",
            !args.edit.is_empty(),
            Experiment::Bisect,
            "bisect",
        ),
    ] {
        if is_given && args.name != user {
            return Err(Error::new(
                None,
                format!("`{flag}` is only for the experiment `{name}`"),
            ));
        }
    }
    let mut lab = Lab {
        registry,
        options: args.settings.options()?,
        stages: Lab::stages(&args.pipeline.resolve(registry)?),
        subjects: Vec::new(),
        fuel: args.fuel,
        timeout: args.timeout,
        jobs: args.jobs.unwrap_or_else(|| {
            std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN)
        }),
    };
    if std::env::var_os(WORKER_VARIABLE).is_some() {
        return worker::serve(&lab);
    }
    lab.subjects = args
        .files
        .iter()
        .map(|file| subject(file, args))
        .collect::<Result<_, _>>()?;
    let table = args.name.run(&lab, &args.edit)?;
    table
        .notes
        .iter()
        .for_each(|text| note(format_args!("note: {text}")));
    output::write(None, &table.to_tsv())?;
    if let Some(file) = &args.html {
        output::write(Some(file), &args.name.to_html(&lab, &table))?;
    }
    args.dot
        .as_ref()
        .zip(table.dot)
        .map_or(Ok(()), |(file, dot)| output::write(Some(file), &dot))
}

/// A file that cannot be opened is an error. One that is malformed is a program that must be rejected.
fn subject(file: &Path, args: &Study) -> Result<Subject, Error> {
    let form = args
        .from
        .map_or_else(|| form_by_name(file), |form| Ok(Some(form)))?;
    let text = match file.is_dir() && form == Some(Form::Ocaml) {
        true => String::new(),
        false => read_text(file)?,
    };
    let source = match form {
        Some(Form::Ocaml) => Source::read(&[file.into()], form),
        _ => Source::parse(file, &text, form),
    };
    Ok(Subject {
        name: display_name(file),
        is_bril: source
            .as_ref()
            .is_ok_and(|source| matches!(source.form, Form::Bril | Form::BrilJson)),
        program: source
            .map(|source| source.program.to_json())
            .map_err(|error| error.to_string()),
        args: if args.args.is_empty() {
            stated_arguments(&text)
        } else {
            args.args.clone()
        },
    })
}

/// Those of the first comment `# ARGS: …`.
fn stated_arguments(text: &str) -> Vec<OsString> {
    let stated = text
        .lines()
        .find_map(|line| line.split_once('#')?.1.trim_start().strip_prefix("ARGS:"));
    stated
        .unwrap_or("")
        .split_whitespace()
        .map(OsString::from)
        .collect()
}

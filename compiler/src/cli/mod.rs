//! The `trielogc` command, which another crate can offer with passes of its own.

mod args;
mod build;
mod compile;
mod diff;
mod experiment;
mod listing;
mod output;
mod rules;
mod run;
pub(crate) mod source;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Command, Emit};
use self::source::Source;
use crate::pipeline::Registry;
use crate::{Error, Target};

/// Functions and data nest within limits, for which this is room enough.
const STACK_BYTES: usize = 256 << 20;

/// The exit status for any error.
const FAILURE: u8 = 2;

/// Runs the command line of this process with the passes of `registry`.
///
/// Call it from `main`, with the same registry each time: experiments start the executable again, so
/// that a pass can crash or hang without ending them.
pub fn main(registry: &Registry) -> ExitCode {
    let command = Command::parse();
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        match thread.spawn_scoped(scope, || dispatch(&command, registry)) {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(cause) => Err(Error::new(None, format!("cannot start a thread: {cause}"))),
        }
    });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::note(format_args!("error: {error}"));
        FAILURE
    }))
}

fn dispatch(command: &Command, registry: &Registry) -> Result<u8, Error> {
    match command {
        Command::Run(run) => run::run(run, registry),
        Command::Build(build) => build::build(build, registry).map(|()| 0),
        Command::Opt(opt) => {
            let source = Source::read(&opt.compile.files, opt.compile.from)?;
            let emit = output::form(opt, source.form)?;
            let target = matches!(emit, Emit::Bril | Emit::BrilJson).then_some(Target::Bril);
            let program = compile::compile(source.program, &opt.compile, target, registry)?;
            output::write(
                opt.output.as_deref(),
                &output::render(&program, emit, opt.locations)?,
            )
            .map(|()| 0)
        }
        Command::Diff(diff) => diff::diff(diff, registry),
        Command::Experiment(study) => experiment::experiment(study, registry).map(|()| 0),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Command::command(), "trielogc", &mut script);
            output::write(None, &String::from_utf8_lossy(&script)).map(|()| 0)
        }
        Command::Rules { files } => rules::check(files).map(|()| 0),
        Command::Passes => output::write(None, &listing::listing(registry)).map(|()| 0),
    }
}

//! The shell: commands on named versions of a database.
//!
//! `input.rs` gathers the lines of a command, `command.rs` parses it, `session.rs` runs it on a clone
//! of the current version, and `screen.rs` prints its results.

mod ancestry;
mod command;
mod comments;
mod complete;
mod continuation;
mod diff;
mod history;
mod input;
mod line;
mod proofs;
mod query;
mod rules;
mod screen;
mod session;
mod snapshots;
mod table;
mod version;
mod versions;

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use trielog::{Database, ErrorKind, Program, Snapshot};

use self::command::{Command, Request};
use self::input::Input;
use self::session::Session;
use self::versions::Versions;
use trielog::command::args::Args;
use trielog::command::batch;
use trielog::command::console::Console;
use trielog::command::failure::Failure;
use trielog::command::report::{Stage, Stages};
use trielog::command::signals::{INTERRUPTED, Signals};

pub fn run(
    program: &Program,
    args: Args,
    console: &Console,
    started: Instant,
) -> Result<ExitCode, Failure> {
    let mut db = Database::new(program);
    db.set_limits(args.limits(started));
    let mut stages = Stages::since(started);
    stages.end(Stage::Checking);
    batch::load(&mut db, &program.inputs(), &args, console)?;
    stages.end(Stage::Reading);
    let report = batch::evaluate(
        |options| db.evaluate_with(options),
        &mut stages,
        &args,
        console,
    );
    console.warn(&db.take_warnings());
    batch::show_profile(&report?, &stages, &args, console)?;
    converse(Versions::new(db, args), console)
}

/// Starts with the versions of the snapshot that was read from `path`.
pub fn resume(
    snapshot: Snapshot,
    path: &Path,
    args: Args,
    console: &Console,
) -> Result<ExitCode, Failure> {
    let mut versions = Versions::new(Database::new(&Program::default()), args);
    versions.open(snapshot, path)?;
    versions.keep();
    converse(versions, console)
}

fn converse(versions: Versions, console: &Console) -> Result<ExitCode, Failure> {
    console.end_status();
    // The process ends after the last command, which frees the facts far faster than dropping them.
    let mut session = ManuallyDrop::new(Session::new(versions, console));
    let is_script = !io::stdin().is_terminal();
    let signals = Signals::catch().map_err(Failure::Signals)?;
    signals.start_shell(is_script);
    let cancel = &signals.cancel;
    let mut input = if is_script {
        Input::script()
    } else {
        console.say("Type :help for the commands, and :quit or Ctrl-D to leave.");
        Input::terminal(console)?
    };

    let mut status = ExitCode::SUCCESS;
    while let Some(line) = input.next(&session)? {
        // Without this, a script of quick commands could not be stopped.
        if is_script && cancel.is_cancelled() {
            return Ok(INTERRUPTED.into());
        } else if !is_script {
            cancel.reset();
        }
        let outcome = match Request::parse(&line) {
            Ok(request) if matches!(request.command, Command::Quit) => break,
            Ok(request) => session.run(request, &line, &signals),
            Err(failure) => Err(failure),
        };
        match outcome {
            Ok(()) => {}
            // Later commands of a script may still write files.
            Err(failure) if failure.is_closed_pipe() && is_script => {}
            Err(failure) if failure.is_closed_pipe() => break,
            Err(failure @ Failure::Stdout(_)) => return Err(failure),
            Err(failure) => {
                if failure.is(ErrorKind::Cancelled) {
                    cancel.reset();
                    // The terminal has echoed `^C` without a line end.
                    if !is_script {
                        console.say("");
                    }
                }
                if failure.is(ErrorKind::Cancelled) || failure.is(ErrorKind::Limit) {
                    // Until it is returned, freed memory counts against the next command.
                    mimalloc::collect(true);
                }
                console.say(format_args!("{}\n", line.blame(&failure)));
                if is_script {
                    status = ExitCode::FAILURE;
                }
            }
        }
    }
    Ok(status)
}

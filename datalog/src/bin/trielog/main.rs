//! The `trielog` command: runs a Datalog program on a folder of fact files.

mod shell;

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use trielog::command::args::{Args, Show};
use trielog::command::console::Console;
use trielog::command::failure::Failure;
use trielog::command::signals::Signals;
use trielog::command::watchdog::Watchdog;
use trielog::command::{
    batch, check_profile, check_unused, executable, functors, print, program, snapshot,
};
use trielog::{Database, Snapshot};

// Evaluation allocates and frees small trie nodes above all else.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let started = Instant::now();
    let args = executable::embedded_args().map(|embedded| {
        embedded.unwrap_or_else(|| {
            let line: Vec<_> = std::env::args_os().collect();
            Args::parse_line(&line).unwrap_or_else(|error| error.exit())
        })
    });
    let console = Console::new(args.as_ref().is_ok_and(|args| args.verbose));
    match args.and_then(|args| run(args, &console, started)) {
        Ok(status) => status,
        Err(failure) if failure.is_closed_pipe() => ExitCode::SUCCESS,
        Err(failure) => {
            console.say(&failure);
            failure.status()
        }
    }
}

fn run(mut args: Args, console: &Console, started: Instant) -> Result<ExitCode, Failure> {
    if let Some(shell) = args.completions {
        return print::completions(shell).map(|()| ExitCode::SUCCESS);
    } else if let Some(dir) = &args.write_headers {
        return functors::write_headers(dir).map(|()| ExitCode::SUCCESS);
    } else if let Some(path) = args.open.clone() {
        return run_opened(&path, args, console, started);
    }
    let watchdog = Watchdog::start(args.any_limits(started), "checking the program");
    let text = &program::read(&mut args, console)?;
    if args.only_parses() {
        text.check_syntax()?;
        return Ok(ExitCode::SUCCESS);
    }
    let program = program::check(text, &args, console)?;
    drop(watchdog);
    if args.show == Some(Show::TransformedAst) {
        return print::text(&program::transformed(text, &program)?).map(|()| ExitCode::SUCCESS);
    } else if args.shell {
        check_profile(&program, &args)?;
        return shell::run(&program, args, console, started);
    }
    let signals = Signals::catch().map_err(Failure::Signals)?;
    if let Some(path) = &args.dl_program {
        check_unused(path, &program, &args)?;
        let written = signals.writing(|| executable::write(path, text));
        written.map_err(|cause| Failure::Write(path.clone(), cause))?;
        if !args.souffle.runs_executable() {
            // The libraries may yet be put in place, so their absence is no error until a run.
            if let Err(error) = program.check_functors() {
                (error.diagnostics().iter()).for_each(|fault| console.caution(fault.message()));
            }
            return Ok(ExitCode::SUCCESS);
        }
    }
    check_profile(&program, &args)?;
    program.check_functors()?;
    program.keep_all_values();
    let program = match &args.save {
        None => program.optimized(),
        Some(path) => {
            check_unused(path, &program, &args)?;
            Snapshot::check_target(path)?;
            program
        }
    };
    let db = Database::new(&program);
    batch::run(db, &args, console, &signals, started).map(|()| ExitCode::SUCCESS)
}

/// Goes on from a snapshot, in place of a program and its inputs.
fn run_opened(
    path: &Path,
    mut args: Args,
    console: &Console,
    started: Instant,
) -> Result<ExitCode, Failure> {
    let watchdog = Watchdog::start(args.any_limits(started), "opening the snapshot");
    if args.shell {
        let snapshot = snapshot::open(path, &mut args, console)?;
        drop(watchdog);
        return shell::resume(snapshot, path, args, console);
    }
    let db = snapshot::open_main(path, &mut args, console)?;
    drop(watchdog);
    check_profile(&db.program(), &args)?;
    db.program().keep_all_values();
    let signals = Signals::catch().map_err(Failure::Signals)?;
    batch::run(db, &args, console, &signals, started).map(|()| ExitCode::SUCCESS)
}

//! The `trielog-cluster` command: runs a Datalog program over several processes.
//!
//! Every process checks the program, joins the others (`net/`), and then takes the same steps on its
//! share of the facts (`run/`). Process 0, the *leader*, prints the messages and writes the outputs.
//! `docs/internals/cluster.md` tells how the parts fit.

mod flags;
mod net;
mod roster;
mod run;
mod stop;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use trielog::Program;
use trielog::command::args::Show;
use trielog::command::console::Console;
use trielog::command::signals::Signals;
use trielog::command::watchdog::Watchdog;
use trielog::command::{check_profile, functors, print, program};
use trielog::{Outputs, Text};

use crate::flags::Flags;
use crate::net::{Mesh, Verdict, Watch};
use crate::roster::Roster;
use crate::stop::Stop;

// Evaluation allocates and frees small trie nodes above all else.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A process that waits for others passes the time limit this much later. One that works thus reports
/// it first, and can name its rule.
const WAITING_SLACK: Duration = Duration::from_secs(1);

fn main() -> ExitCode {
    let started = Instant::now();
    let flags = Flags::from_command_line();
    let console = Console::new(flags.common.verbose && flags.is_leader());
    if !flags.is_leader() {
        console.end_status();
    }
    start(flags, &console, started).unwrap_or_else(|stop| {
        console.say(&stop.message);
        stop.status.into()
    })
}

fn start(mut flags: Flags, console: &Console, started: Instant) -> Result<ExitCode, Stop> {
    if let Some(shell) = flags.common.completions {
        print::text(&Flags::completions(shell))?;
    } else if let Some(dir) = &flags.common.write_headers {
        functors::write_headers(dir)?;
    } else if let Some((text, program)) = check(&mut flags, console, started)? {
        if flags.common.show != Some(Show::TransformedAst) {
            program.check_functors()?;
            program.keep_all_values();
            return run_together(&program.optimized(), &flags, console, started);
        }
        print::text(&program::transformed(&text, &program)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The program, unless only its syntax is in question.
fn check(
    flags: &mut Flags,
    console: &Console,
    started: Instant,
) -> Result<Option<(Text, Program)>, Stop> {
    let _watchdog = Watchdog::start(flags.common.any_limits(started), "checking the program");
    // Only the leader warns. The flag also lets inputs be missing, so it is put back.
    let no_warn = flags.common.no_warn;
    flags.common.no_warn |= !flags.is_leader();
    let text = program::read(&mut flags.common, console)?;
    flags.common.no_warn = no_warn;
    if flags.common.only_parses() {
        text.check_syntax()?;
        return Ok(None);
    }
    let program = program::check(&text, &flags.common, console)?;
    Ok(Some((text, program)))
}

fn run_together(
    program: &Program,
    flags: &Flags,
    console: &Console,
    started: Instant,
) -> Result<ExitCode, Stop> {
    let signals = Signals::catch().map_err(trielog::command::failure::Failure::Signals)?;
    let limits = flags.common.limits(started).cancel(&signals.cancel);
    let digest = flags.digest(program);
    let mut roster = Roster::new(flags)?;
    console.stage(format_args!("waiting for the other processes"));
    let links = net::connect(&mut roster, digest, (flags.join_timeout, &limits), console)?;
    let watch = Watch::start(&roster, links.watch, flags.peer_timeout, &signals.cancel)?;
    let outcome = (|| {
        let waiting = (flags.common.limits(started + WAITING_SLACK)).cancel(&signals.cancel);
        let mesh = Mesh::new(roster.index, links.data, &watch, waiting)?;
        let mut outputs = Outputs::default();
        if flags.is_leader() {
            check_profile(program, &flags.common)?;
            outputs = signals.writing(|| Outputs::new(program, flags.common.output_dir()))?;
            console.warn(outputs.warnings());
        }
        let job = run::Job {
            program,
            digest,
            flags,
            outputs,
            limits,
            console,
            signals: &signals,
            watch: watch.clone(),
            started,
        };
        job.run(mesh)
    })();
    // A process that fails because another has stopped reports what stopped that one.
    let verdict = match outcome {
        Ok(()) => {
            watch.conclude(Verdict::Finished);
            Verdict::Finished
        }
        Err(stop) => watch.conclude(Verdict::Failed(roster.index, stop)),
    };
    Ok(watch
        .report(&verdict, |message| console.say(message))
        .into())
}

//! The command line.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use trielog::Limits;

const STATUS: &str = "Exit status: 0 on success, 1 for a fault in the program, its facts or a file, \
                      2 for a wrong call, 3 for a limit.";

/// Runs a Datalog program written in Soufflé's language.
#[derive(Debug, clap::Parser)]
#[command(name = "trielog", version, args_override_self = true, after_help = STATUS)]
pub struct Args {
    /// The program to run
    #[arg(value_name = "PROGRAM.dl", required_unless_present = "shell")]
    pub program: Option<PathBuf>,

    /// Read each `.input` relation from DIR/NAME.facts
    #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
    pub fact_dir: PathBuf,

    /// Write each `.output` relation to DIR/NAME.csv, or with `-` to standard output
    #[arg(short = 'D', long, value_name = "DIR", default_value = ".")]
    output_dir: PathBuf,

    /// A number of threads, or `auto`; accepted, but evaluation runs on one thread
    #[arg(short = 'j', long, value_name = "N", value_parser = jobs)]
    jobs: Option<Jobs>,

    /// Evaluate, then read commands from standard input; write no outputs
    #[arg(long)]
    pub shell: bool,

    /// Stop this long after the start of the run, or of a command of the shell
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,

    /// Stop when the process holds more memory than this
    #[arg(long, value_name = "MIB")]
    memory_limit: Option<NonZeroU64>,

    /// Print no warnings
    #[arg(short = 'w', long)]
    pub no_warn: bool,

    /// Print each rule's join orders and indexes on standard error
    #[arg(long)]
    pub plan: bool,

    /// Print each rule's time and new facts on standard error
    #[arg(long)]
    pub profile: bool,
}

impl Args {
    /// The folder for the outputs, unless they go to standard output.
    pub fn output_dir(&self) -> Option<&Path> {
        (self.output_dir.as_os_str() != "-").then_some(&self.output_dir)
    }

    /// The limits of work that began at `start`.
    pub fn limits(&self, start: Instant) -> Limits {
        let mut limits = Limits::new();
        if let Some(deadline) = self.time_limit.and_then(|time| start.checked_add(time)) {
            limits = limits.deadline(deadline);
        }
        if let Some(mebibytes) = self.memory_limit {
            limits = limits.memory(mebibytes.get().saturating_mul(1 << 20));
        }
        limits
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds) if seconds > 0.0 => {
            Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        }
        _ => Err("expected a number of seconds above 0"),
    }
}

/// A number of threads, or `None` for as many as the machine has.
type Jobs = Option<NonZeroUsize>;

fn jobs(text: &str) -> Result<Jobs, &'static str> {
    match text {
        "auto" => Ok(None),
        _ => (text.parse().map(Some)).map_err(|_| "expected a number from 1, or `auto`"),
    }
}

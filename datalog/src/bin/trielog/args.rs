//! The command line.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::builder::{PathBufValueParser, TypedValueParser};
use trielog::Limits;

use crate::foreign::Foreign;
use crate::pragmas::Pragmas;

const STATUS: &str = "Exit status: 0 on success, 1 for a fault in the program, its facts or a file, \
                      2 for a wrong call, 3 for a limit.";

/// Runs a Datalog program written in Soufflé's language.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "trielog", version, args_override_self = true, after_help = STATUS)]
pub struct Args {
    /// The program to run
    #[arg(value_name = "PROGRAM.dl", required_unless_present_any = ["shell", "completions"])]
    pub program: Option<PathBuf>,

    /// Read each `.input` relation from DIR/NAME.facts [default: .]
    #[arg(short = 'F', long, value_name = "DIR")]
    fact_dir: Option<PathBuf>,

    /// Write each `.output` relation to DIR/NAME.csv, or with `-` to standard output [default: .]
    #[arg(short = 'D', long, value_name = "DIR")]
    output_dir: Option<PathBuf>,

    /// Look for included files in DIR too
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include_dir: Vec<PathBuf>,

    /// Define macros, as in "A=3 B=4"
    #[arg(short = 'M', long = "macro", value_name = "MACROS")]
    pub macros: Vec<String>,

    /// Skip `#` lines and expand no macros
    #[arg(long)]
    pub no_preprocessor: bool,

    /// Take functors from the C library libNAME
    #[arg(short = 'l', long, value_name = "NAME")]
    libraries: Vec<String>,

    /// Look for C libraries in DIR [default: .]
    #[arg(short = 'L', long, value_name = "DIR")]
    library_dir: Vec<PathBuf>,

    /// Act as if the program ended with `.pragma "KEY" "VALUE"`
    #[arg(short = 'P', long, value_name = "KEY:VALUE")]
    pub pragma: Vec<String>,

    /// Let a variable fill a column of one of its type's subtypes
    #[arg(long)]
    pub legacy: bool,

    /// Join in the order that each `.plan` gives
    #[arg(long)]
    pub honour_plans: bool,

    /// Use this many threads, or with `auto` one for each core
    #[arg(short = 'j', allow_negative_numbers = true, long, value_name = "N", value_parser = jobs, default_value = "1")]
    jobs: NonZeroUsize,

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

    /// Print each rule's time and new facts on standard error, or write them to FILE
    #[arg(long, value_name = "FILE", require_equals = true, value_parser = profile_path())]
    profile: Option<Option<PathBuf>>,

    /// The same as --profile=FILE
    #[arg(short = 'p', value_name = "FILE", value_parser = profile_path())]
    profile_file: Option<PathBuf>,

    /// Print each stage of the run on standard error
    #[arg(short = 'v', long)]
    pub verbose: bool,

    /// Print a script of completions for SHELL, and run nothing
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,

    #[command(flatten)]
    foreign: Foreign,

    /// What the program sets, which counts where no flag does.
    #[arg(skip)]
    pub pragmas: Pragmas,
}

impl Args {
    /// The folder for the outputs, unless they go to standard output.
    pub fn output_dir(&self) -> Option<&Path> {
        let dir = self
            .output_dir
            .as_deref()
            .or(self.pragmas.output_dir.as_deref());
        Some(dir.unwrap_or(Path::new("."))).filter(|dir| dir.as_os_str() != "-")
    }

    pub fn fact_dir(&self) -> &Path {
        let dir = self
            .fact_dir
            .as_deref()
            .or(self.pragmas.fact_dir.as_deref());
        dir.unwrap_or(Path::new("."))
    }

    /// The names of the C libraries. One flag or pragma may list several.
    pub fn libraries(&self) -> impl Iterator<Item = &str> {
        let lists = if self.libraries.is_empty() {
            &self.pragmas.libraries
        } else {
            &self.libraries
        };
        lists.iter().flat_map(|list| list.split_whitespace())
    }

    pub fn library_dirs(&self) -> &[PathBuf] {
        if self.library_dir.is_empty() {
            &self.pragmas.library_dirs
        } else {
            &self.library_dir
        }
    }

    /// Whether a profile is wanted, and if so its file, unless it goes to standard error.
    pub fn profile(&self) -> Option<Option<&Path>> {
        let flag = self.profile.as_ref().map(Option::as_deref);
        (self.profile_file.as_deref().map(Some)).or(flag).or(self
            .pragmas
            .profile
            .as_deref()
            .map(Some))
    }

    /// The limits of work that began at `start`.
    pub fn limits(&self, start: Instant) -> Limits {
        let mut limits = Limits::new().threads(self.jobs);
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

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    match text {
        "auto" => Ok(std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)),
        _ => (text.parse()).map_err(|_| "expected a number from 1, or `auto`"),
    }
}

/// `-p` looks like a switch, so the name after it may well be that of the program.
fn profile_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.extension() {
        Some(extension) if extension == "dl" => Err("this is the name of a program; use --profile"),
        _ => Ok(path),
    })
}

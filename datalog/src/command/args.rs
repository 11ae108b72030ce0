//! The command line.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::Limits;
use clap::Parser;
use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use trielog_functors::WordSize;

use super::executable::Embedded;
use super::pragmas::Pragmas;
use super::souffle_flags::{self, SouffleFlags};

/// Build scripts cut the word size out of the third line, where Soufflé has it.
const VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    "\nVersion: 2.5 (the Souffle that it follows)",
    "\nWord size: 64 bits"
);

const STATUS: &str = "Exit status: 0 on success, 1 for a fault in the program, its facts or a file, \
                      2 for a wrong call, 3 for a limit.";

/// Runs a Datalog program written in Soufflé's language.
#[derive(Clone, Debug, Parser)]
#[command(name = "trielog", version, long_version = VERSION, after_help = STATUS)]
#[command(args_override_self = true, infer_long_args = true)]
#[allow(
    rustdoc::broken_intra_doc_links,
    reason = "the comments are the text of `--help`"
)]
pub struct Args {
    /// The program to run
    #[arg(value_name = "PROGRAM.dl", required_unless_present_any = ["shell", "open", "completions", "write_headers"])]
    pub program: Option<PathBuf>,

    /// Read each `.input` relation from DIR/NAME.facts [default: .]
    #[arg(short = 'F', long, value_name = "DIR", value_parser = possibly_empty_path())]
    pub fact_dir: Option<PathBuf>,

    /// Write each `.output` relation to DIR/NAME.csv, or with `-` to standard output [default: .]
    #[arg(short = 'D', long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,

    /// Check the program and write an executable that runs it, in place of running it
    #[arg(short = 'o', long, value_name = "EXE", conflicts_with = "shell")]
    pub dl_program: Option<PathBuf>,

    /// Report errors of syntax, and run nothing
    #[arg(long)]
    parse_errors: bool,

    /// Print `transformed-ast`, the program after its rewrites, and run nothing
    #[arg(long, value_name = "WHAT", value_parser = show, conflicts_with = "shell")]
    pub show: Option<Show>,

    /// Look for included files in DIR too
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include_dir: Vec<PathBuf>,

    /// Define macros, as in "A=3 B=4"
    #[arg(short = 'M', long = "macro", value_name = "MACROS", value_parser = macros)]
    macros: Vec<Words>,

    /// Preprocess with this shell command, or with `gcc`, in place of the built-in preprocessor
    #[arg(long, value_name = "COMMAND")]
    pub preprocessor: Option<String>,

    /// Skip `#` lines and expand no macros
    #[arg(long)]
    pub no_preprocessor: bool,

    /// Take functors from the C library libNAME
    #[arg(short = 'l', long, value_name = "NAME")]
    libraries: Vec<String>,

    /// Look for C libraries in DIR, and then where the system does [default: .]
    #[arg(short = 'L', long, value_name = "DIR", value_parser = possibly_empty_path())]
    library_dir: Vec<PathBuf>,

    /// The width of the numbers that the C libraries were built for, 32 or 64 [default: detected]
    #[arg(long, value_name = "BITS", value_parser = word_size)]
    word_size: Option<WordSize>,

    /// Write the C++ headers for functors to DIR/souffle, and run nothing
    #[arg(long, value_name = "DIR")]
    pub write_headers: Option<PathBuf>,

    /// Act as if the program ended with `.pragma "KEY" "VALUE"`
    #[arg(short = 'P', long, value_name = "KEY:VALUE")]
    pragma: Vec<String>,

    /// Let a head take any type of the same primitive as its column's
    #[arg(long)]
    pub legacy: bool,

    /// Join in the order that each `.plan` gives
    #[arg(long)]
    pub honour_plans: bool,

    /// Derive only what is demanded of these relations, as in "a,b", or of all with "*"
    #[arg(short = 'm', long, value_name = "RELATIONS")]
    pub magic_transform: Option<String>,

    /// Derive these relations whole
    #[arg(long, value_name = "RELATIONS")]
    pub magic_transform_exclude: Option<String>,

    /// Use this many threads, or with `auto` one for each core
    #[arg(short = 'j', allow_negative_numbers = true, long, value_name = "N", value_parser = jobs, default_value = "1")]
    pub jobs: NonZeroUsize,

    /// Evaluate, then read commands from standard input; write no outputs
    #[arg(long)]
    pub shell: bool,

    /// Also save the rules and all facts as a snapshot in FILE
    #[arg(long, value_name = "FILE", conflicts_with_all = ["shell", "dl_program", "show", "parse_errors"])]
    pub save: Option<PathBuf>,

    /// Start from the snapshot in FILE, in place of a program and its inputs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["program", "save", "dl_program", "show", "parse_errors",
        "macros", "magic_transform", "magic_transform_exclude"])]
    pub open: Option<PathBuf>,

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
    pub profile_file: Option<PathBuf>,

    /// Print each stage of the run on standard error
    #[arg(short = 'v', long)]
    pub verbose: bool,

    /// Print a script of completions for SHELL, and run nothing
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,

    #[command(flatten)]
    pub souffle: SouffleFlags,

    /// The program, if this executable was written by `-o`.
    #[arg(skip)]
    pub embedded: Option<Embedded>,

    /// What the program sets, which counts where no flag does.
    #[arg(skip)]
    pub pragmas: Pragmas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Show {
    ParseErrors,
    TransformedAst,
}

/// One value for clap, which would take a `Vec` for many.
type Words = Box<[String]>;

impl Args {
    /// Parses a command line, which starts with the command's name.
    pub fn parse_line(line: &[OsString]) -> Result<Self, clap::Error> {
        parse_leniently(line, |line| Self::try_parse_from(line))
    }

    pub fn only_parses(&self) -> bool {
        self.parse_errors || self.show == Some(Show::ParseErrors)
    }

    /// The key of each `-P`, and its value if it has one.
    pub fn given_pragmas(&self) -> impl Iterator<Item = (String, Option<String>)> {
        self.pragma
            .iter()
            .map(|pragma| match pragma.split_once(':') {
                Some((key, value)) => (key.to_owned(), Some(value.to_owned())),
                None => (pragma.clone(), None),
            })
    }

    /// Each macro that `-M` defines, as `NAME` or `NAME=BODY`.
    pub fn macros(&self) -> impl Iterator<Item = &str> {
        self.macros.iter().flatten().map(String::as_str)
    }

    pub fn word_size(&self) -> Option<WordSize> {
        self.word_size.or(self.pragmas.word_size)
    }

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
        dir.filter(|dir| !dir.as_os_str().is_empty())
            .unwrap_or(Path::new("."))
    }

    /// The names of the C libraries. One flag or pragma may list several, or none.
    pub fn libraries(&self) -> Vec<&str> {
        let sources = [&self.libraries, &self.pragmas.libraries];
        let names = sources.map(|lists| lists.iter().flat_map(|list| list.split_whitespace()));
        first_or(names, "functors")
    }

    /// The folders of the C libraries. Build scripts pass an empty name to mean none.
    pub fn library_dirs(&self) -> Vec<&Path> {
        let sources = [&self.library_dir, &self.pragmas.library_dirs];
        let is_named = |dir: &&Path| !dir.as_os_str().is_empty();
        let dirs = sources.map(|dirs| dirs.iter().map(PathBuf::as_path).filter(is_named));
        first_or(dirs, Path::new("."))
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

    /// The limits, if there are any.
    pub fn any_limits(&self, start: Instant) -> Option<Limits> {
        (self.time_limit.is_some() || self.memory_limit.is_some()).then(|| self.limits(start))
    }

    /// A little more than the memory limit, so that an evaluation mostly stops itself first, and
    /// names its rule.
    pub fn memory_backstop(&self) -> Option<Limits> {
        let mebibytes = self.memory_limit?.get();
        let most = mebibytes.saturating_add(mebibytes / 8).saturating_add(16);
        Some(Limits::new().memory(most.saturating_mul(1 << 20)))
    }
}

/// Soufflé's `--profile` takes the next word as its file. Ours needs none, so it takes that word only
/// if `parse` can make no sense of the line otherwise.
pub fn parse_leniently<T>(
    line: &[OsString],
    parse: impl Fn(&[OsString]) -> Result<T, clap::Error>,
) -> Result<T, clap::Error> {
    parse(line).or_else(|error| {
        let mut line = line.to_vec();
        match line.iter().rposition(|word| word == "--profile") {
            Some(position) => line[position] = "-p".into(),
            None => return Err(error),
        }
        parse(&line).map_err(|_| error)
    })
}

/// The first of `lists` that is not empty, or else just `default`.
fn first_or<T>(lists: [impl Iterator<Item = T>; 2], default: T) -> Vec<T> {
    let mut lists = lists.into_iter().map(Vec::from_iter);
    lists.find(|list| !list.is_empty()).unwrap_or(vec![default])
}

/// Soufflé hands the macros to a shell, so its users quote them for one. Nothing is expanded here.
/// Those who write `S="a"` mean a string, though, so there the quotes stay.
fn macros(text: &str) -> Result<Words, &'static str> {
    let first_quote = text.find(['"', '\'', '\\']);
    let words = if first_quote.is_some_and(|at| {
        text[..at].ends_with('=')
            && text[at..].starts_with('"')
            && !text[at..].starts_with("\"\\\"")
    }) {
        let (mut is_in_string, mut is_escaped) = (false, false);
        let separates = |c: char| {
            is_in_string ^= c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            c.is_whitespace() && !is_in_string
        };
        let words = text.split(separates).map(str::to_owned).collect();
        (!is_in_string).then_some(words)
    } else {
        shlex::split(text)
    };
    let words = words.ok_or("a quote is not closed, or a `\\` ends the value")?;
    Ok(words.into_iter().filter(|word| !word.is_empty()).collect())
}

fn show(text: &str) -> Result<Show, &'static str> {
    match text {
        "parse-errors" => Ok(Show::ParseErrors),
        "transformed-ast" | "transformed-datalog" => Ok(Show::TransformedAst),
        _ => Err(souffle_flags::SHOW_ADVICE),
    }
}

pub fn word_size(text: &str) -> Result<WordSize, &'static str> {
    match text {
        "32" => Ok(WordSize::Bits32),
        "64" => Ok(WordSize::Bits64),
        _ => Err("expected 32 or 64"),
    }
}

pub fn possibly_empty_path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds) if seconds > 0.0 => {
            Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        }
        _ => Err("expected a number of seconds above 0"),
    }
}

pub fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    match text {
        "auto" => Ok(std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)),
        _ => (text.parse()).map_err(|_| "expected a number from 1, or `auto`"),
    }
}

/// `-p` looks like a switch, so the name after it may well be that of the program.
pub fn profile_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.extension() {
        Some(extension) if extension == "dl" => Err("this is the name of a program; use --profile"),
        _ => Ok(path),
    })
}

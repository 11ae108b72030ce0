//! The command line.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};

use super::source::Form;
use crate::experiment::{Edit, Experiment};
use crate::pipeline::{Pass, Registry};
use crate::{Error, Options, Target};

/// Optimises, runs and builds Bril, OCaml and IR programs.
#[derive(Parser)]
#[command(name = "trielogc", version)]
pub enum Command {
    /// Optimise a program and run it
    Run(Run),
    /// Optimise a program and make a native executable of it
    Build(Build),
    /// Optimise a program and write it
    Opt(Opt),
    /// Show how two normalised programs differ; exit with 1 if they do
    Diff(Diff),
    /// Try variants of the pipeline on programs, and print a table
    Experiment(Study),
    /// Check files of peephole rules; exit with 2 and a counterexample if one is false
    Rules {
        /// The files, or `-` for stdin
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// List the passes, pipelines, invariants and analyses
    Passes,
    /// Print a script of completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub compile: Compile,
    /// Print the counts of instructions, branches and allocations on stderr
    #[arg(short, long)]
    pub profile: bool,
    /// Stop with an error after this many steps
    #[arg(long, value_name = "STEPS")]
    pub fuel: Option<u64>,
    /// The arguments of the program
    #[arg(last = true)]
    pub args: Vec<OsString>,
}

#[derive(Args)]
pub struct Build {
    /// The executable to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Make it collect at every allocation, to test the compiler
    #[arg(long)]
    pub collect_always: bool,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Opt {
    #[command(flatten)]
    pub compile: Compile,
    /// The form to write [default: by the output's name, else the input's, or `ir` for OCaml]
    #[arg(long, value_name = "FORM")]
    pub emit: Option<Emit>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Show source locations in the IR's text form
    #[arg(long)]
    pub locations: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Emit {
    Bril,
    BrilJson,
    Ir,
    IrJson,
}

#[derive(Args)]
pub struct Diff {
    /// The first program
    pub old: PathBuf,
    /// The second program
    pub new: PathBuf,
    /// The form of both, if their names do not tell
    #[arg(long, value_name = "FORM")]
    pub from: Option<Form>,
    /// Run these passes and pipelines on both first
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub passes: Vec<String>,
    /// The number of unchanged lines around each change
    #[arg(short = 'U', long, value_name = "LINES", default_value_t = 3)]
    pub unified: u16,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Study {
    /// The question to answer
    pub name: Experiment,
    /// The programs, each in one file or, for OCaml, one folder
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The form of the files, if their names do not tell
    #[arg(long, value_name = "FORM")]
    pub from: Option<Form>,
    /// Also write the table as a page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// For `deps`: also write the graph, for Graphviz
    #[arg(long, value_name = "FILE")]
    pub dot: Option<PathBuf>,
    /// For `bisect`: the next edit, such as 'drop eta#2', 'move unbox before simplify' or 'add eta last'
    #[arg(long)]
    pub edit: Vec<Edit>,
    /// The most instructions for one run of a program
    #[arg(long, value_name = "STEPS", default_value_t = 200_000_000)]
    pub fuel: u64,
    /// The most time for one pass on one program
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// The number of programs to study at once [default: one for each processor]
    #[arg(short, long, value_name = "COUNT")]
    pub jobs: Option<NonZero<usize>>,
    /// The arguments of every program [default: those of its comment `# ARGS: …`]
    #[arg(last = true)]
    pub args: Vec<OsString>,
    #[command(flatten)]
    pub pipeline: Pipeline,
    #[command(flatten)]
    pub settings: Settings,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit
        .filter(|limit| !limit.is_zero())
        .ok_or("expected a positive number")
}

#[derive(Args)]
pub struct Compile {
    /// One .bril, .json, .ir or .ir.json file, `-` for stdin, or OCaml files and folders in link order
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The form of the input, if its name does not tell
    #[arg(long, value_name = "FORM")]
    pub from: Option<Form>,
    #[command(flatten)]
    pub pipeline: Pipeline,
    /// After each pass, check the program and what the pass declares
    #[arg(long, help_heading = "Passes")]
    pub verify_each: bool,
    /// Print the IR on stderr after these passes, or after `all`
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        help_heading = "Passes"
    )]
    pub print_after: Vec<String>,
    /// Print the time of each pass, and of joins, on stderr
    #[arg(long, help_heading = "Passes")]
    pub time_passes: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
#[command(next_help_heading = "Passes")]
pub struct Pipeline {
    /// Run the pipeline `O0`, which is empty, or `O2`
    #[arg(
        short = 'O',
        value_name = "LEVEL",
        default_value = "2",
        conflicts_with = "passes"
    )]
    level: String,
    /// Run these passes and pipelines instead
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    passes: Vec<String>,
    /// Move and add passes so that each has what it requires
    #[arg(long)]
    pub schedule: bool,
}

impl Pipeline {
    pub fn resolve<'a>(&self, registry: &'a Registry) -> Result<Vec<&'a Pass>, Error> {
        let passes = match &self.passes[..] {
            [] => registry.expand(&[format!("O{}", self.level)])?,
            names => registry.expand(names)?,
        };
        if self.schedule {
            registry.schedule(&passes)
        } else {
            Ok(passes)
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Settings of the passes")]
pub struct Settings {
    /// The machine to optimise for [default: `native` for `build`, `bril` if Bril is read or written, else `interpreter`]
    #[arg(long, value_name = "NAME")]
    target: Option<TargetName>,
    /// Do not evaluate primitives on constants
    #[arg(long, conflicts_with = "strict_fold")]
    no_fold: bool,
    /// Refuse a program with an application that is sure to trap
    #[arg(long)]
    strict_fold: bool,
    /// The size of the largest function that is copied into its callers
    #[arg(long, value_name = "SIZE", default_value_t = Options::default().inline_budget)]
    inline_budget: usize,
    /// The most variables that continuation lifting may create in a function in a round
    #[arg(long, value_name = "COUNT", default_value_t = Options::default().lift_budget)]
    lift_budget: usize,
    /// Let a handler know only what was known before its uses forked
    #[arg(long)]
    no_joins: bool,
    /// The longest chain of unnamed values that a join keeps
    #[arg(long, value_name = "DEPTH", default_value_t = Options::default().join_depth)]
    join_depth: u32,
    /// Keep these typing tables empty
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(crate::simplify::TABLES))]
    no_table: Vec<String>,
    /// Fill these typing tables, which are empty by default
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(crate::simplify::OFF_BY_DEFAULT))]
    table: Vec<String>,
    /// Check the peephole rules of this file, and use them beside the built-in ones
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Leave these steps out of `normalize`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(value_parser = crate::passes::normalize::STEPS)]
    no_step: Vec<String>,
    /// Let `normalize` keep the names that the source gave
    #[arg(long)]
    keep_names: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TargetName {
    Bril,
    Interpreter,
    Native,
}

impl Settings {
    pub fn options(&self) -> Result<Options, Error> {
        Ok(Options {
            target: self.target.map(|name| match name {
                TargetName::Bril => Target::Bril,
                TargetName::Interpreter => Target::Interpreter,
                TargetName::Native => Target::Native,
            }),
            folds: !self.no_fold,
            strict_fold: self.strict_fold,
            inline_budget: self.inline_budget,
            lift_budget: self.lift_budget,
            joins: !self.no_joins,
            join_depth: self.join_depth,
            disabled_tables: (Options::default().disabled_tables.into_iter())
                .filter(|name| !self.table.contains(name))
                .chain(self.no_table.clone())
                .collect(),
            rules: super::rules::load(&self.rules)?,
            disabled_steps: self.no_step.clone(),
            keeps_names: self.keep_names,
        })
    }
}

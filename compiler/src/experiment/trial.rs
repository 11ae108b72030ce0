//! What a worker is asked, and what it answers.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ir::Accesses;

/// A program under study.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    /// The IR's JSON, or why the program could not be read.
    pub program: Result<String, String>,
    pub is_bril: bool,
    pub args: Vec<OsString>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trial {
    pub passes: Vec<String>,
    pub goal: Goal,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Goal {
    /// Run the IR that the passes leave.
    Run,
    /// Run what `opt` would write, which for Bril has other copies and jumps than the IR.
    Emit,
    /// Watch the last pass.
    Observe,
    /// Time the passes, and then as `Emit`.
    Time(Without),
    /// The same, but only once, for the counts.
    Count(Without),
}

/// Knowledge that is switched off, or for one case on.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Without {
    Nothing,
    Table(String),
    /// A table that is off is switched on.
    NothingAndWith(String),
    /// By its text.
    Rule(String),
    Existentials,
    Joins,
    Lifting,
}

pub type Record = Result<Product, Failure>;

/// What came of a trial. Its goal decides which parts are filled in.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Product {
    /// A hash of the normalised text.
    pub fingerprint: u64,
    pub size: u64,
    pub run: Run,
    pub observed: Observed,
    pub cost: Cost,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Run {
    /// How it ended, and a hash of its output. `None` if it ran out of fuel.
    pub behaviour: Option<(String, u64)>,
    /// The message of its trap, with the location.
    pub trap: Option<String>,
    pub instructions: u64,
    pub allocations: u64,
}

impl Run {
    /// The ending of a program that succeeds.
    pub const SUCCESS: &str = "exits with 0";
}

/// A note for each program whose source fails when it runs, since its counts then cover only a part of it.
pub fn notes_on_failures(names: &[String], sources: &[Record]) -> Vec<String> {
    let note = |(name, source): (&String, &Record)| {
        let (ending, _) = source.as_ref().ok()?.run.behaviour.as_ref()?;
        (ending != Run::SUCCESS).then(|| {
            format!("{name} {ending}, so it may be measured only in part; programs here get no standard input")
        })
    };
    names.iter().zip(sources).filter_map(note).collect()
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Observed {
    pub attributes: Accesses,
    pub analyses: BTreeSet<String>,
    /// The analyses that the pass is wrong to declare preserved.
    pub stale: BTreeSet<String>,
    /// The invariants that do not hold afterwards, and where.
    pub absent: BTreeMap<String, String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cost {
    pub time: Duration,
    pub join_time: Duration,
    pub rewrites: u64,
    /// How often each rule fired, by its text.
    pub firings: BTreeMap<String, u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    /// The number of passes that had finished.
    pub after: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The reader or a pass refused the program.
    Rejected,
    /// An invariant that a pass requires did not hold.
    Unmet,
    /// A pass panicked, ended the process, or left a program that is ill-formed or cannot be written.
    Crashed,
    Timeout,
}

impl Failure {
    pub fn new(cause: Cause, message: impl ToString) -> Self {
        Self {
            cause,
            message: message.to_string(),
            after: 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub subject: Subject,
    pub trials: Vec<Trial>,
    /// The steps that ended earlier workers, by their keys.
    pub fatal: BTreeMap<u64, Failure>,
}

/// A line from a worker. It starts with [`MARK`], because passes may print too.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// The key and the name of a step.
    Starting(u64, String),
    Done(Box<Record>),
}

/// Set for a worker, which is otherwise started just as its parent was.
pub const WORKER_VARIABLE: &str = "TRIELOGC_WORKER";

pub const MARK: &str = "trielogc-worker ";

/// The exit status of a worker whose step took too long.
pub const TIMED_OUT: i32 = 124;

//! Random histories of a pool of versions, each of which is judged by a fresh naive evaluation.

mod commits;
mod demand;
mod explanations;
mod history;
mod paths;
mod replay;
mod saving;
mod version;

pub use history::History;
pub use replay::replay;

use super::naive::TooMuchWork;

/// Something that a history has exercised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    /// The model had work enough for all of it.
    Finished,
    Repaired,
    /// A stratum with unchanged rules was derived afresh.
    FellBack,
    Cancelled,
    RanOutOfFuel,
    DividedByZero,
    /// A merge changed given facts.
    Merged,
    /// A diff was not empty.
    Differed,
    /// A query had answers.
    Answered,
    /// A bound query had answers, and left its relation underived.
    Demanded,
    /// A proof used a rule.
    Proved,
    /// A term that was said to fail does fail.
    Refuted,
    /// A commit changed a watched relation.
    Committed,
    /// A replacement or removal by key retracted a fact.
    RemovedByKey,
    /// A feed reported a change.
    Heard,
    /// It went on with versions from a snapshot.
    Reopened,
}

/// Why a history ends early.
enum Halt {
    TooMuchWork,
    Disagreement(String),
}

type Checked<T = ()> = Result<T, Halt>;

impl From<TooMuchWork> for Halt {
    fn from(_: TooMuchWork) -> Self {
        Self::TooMuchWork
    }
}

impl From<trielog::Error> for Halt {
    fn from(error: trielog::Error) -> Self {
        Self::Disagreement(error.to_string())
    }
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    holds
        .then_some(())
        .ok_or_else(|| Halt::Disagreement(fault()))
}

/// The number in a name such as `r3` or `v12`.
fn number(name: &str) -> usize {
    name[1..].parse().expect("a generated name")
}

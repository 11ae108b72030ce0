//! Experiments on a pipeline: each compiles programs with variants of it, and makes a table.
//!
//! The `lab` sends `trial`s to `worker` processes, so that a pass may crash or hang, and the `judge`
//! compares the results.

mod declarations;
mod edits;
mod html;
mod judge;
mod knowledge;
mod lab;
mod order;
mod rules;
mod stages;
mod table;
mod trial;
mod watch;
pub mod worker;

use clap::ValueEnum;

pub use self::edits::Edit;
pub use self::lab::Lab;
pub use self::table::Table;
pub use self::trial::{Subject, WORKER_VARIABLE};
use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Experiment {
    /// Which stage changes which program?
    Changes,
    /// What breaks, slows or grows without each stage?
    Drop,
    /// How far forward can each stage move, and what stops it?
    Hoist,
    /// Does a second run of each stage change anything?
    Idempotence,
    /// Which stages can leave the gap between two runs of a pass, and can one run go?
    Duplicates,
    /// Which runs of stages must stay together?
    Chunks,
    /// What does each pass read, write and depend on, and does it declare that?
    Deps,
    /// Which stage breaks each invariant, and which restores it?
    Invariants,
    /// In a list of edits to the pipeline, which is the first to break a program?
    Bisect,
    /// What does each typing table cost, and what does it gain?
    Tables,
    /// How often does each peephole rule fire, and what does it gain?
    Rules,
}

impl Experiment {
    /// Only `bisect` reads `edits`.
    pub fn run(self, lab: &Lab, edits: &[Edit]) -> Result<Table, Error> {
        match self {
            Self::Changes => stages::changes(lab),
            Self::Drop => stages::drop(lab),
            Self::Hoist => order::hoist(lab),
            Self::Idempotence => stages::idempotence(lab),
            Self::Duplicates => order::duplicates(lab),
            Self::Chunks => order::chunks(lab),
            Self::Deps => declarations::deps(lab),
            Self::Invariants => declarations::invariants(lab),
            Self::Bisect => edits::bisect(lab, edits),
            Self::Tables => knowledge::tables(lab),
            Self::Rules => rules::rules(lab),
        }
    }

    pub fn to_html(self, lab: &Lab, table: &Table) -> String {
        let value = self.to_possible_value().expect("none is skipped");
        let question = value
            .get_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        html::page(value.get_name(), &question, lab, table)
    }
}

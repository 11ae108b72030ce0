//! What surrounds an evaluation: its limits, its count of steps, its report and its threads.

mod alarm;
mod audience;
mod limits;
mod monitor;
mod observer;
mod options;
mod report;
mod scoped;
mod tasks;
mod threads;

pub use alarm::Alarm;
pub(crate) use limits::LimitChecker;
pub use limits::{Cancel, Limits};
pub(crate) use monitor::{Evaluation, Interrupt, Monitor, PieceSteps, RunningRule, StepSource};
pub use observer::Observer;
pub use options::{Options, Progress};
pub use report::{Report, RuleReport};
pub(crate) use threads::Pool;

//! Running plans, rules to their fixpoint, and repairs after a change.

mod arithmetic;
mod classes;
mod convert;
mod engine;
mod fixpoint;
mod fold;
mod functor;
mod limits;
mod machine;
mod merge;
mod monitor;
mod options;
mod repair;
mod report;
mod rounds;
mod sink;
mod split;
mod sweep;

pub(crate) use engine::{Delta, Engine};
pub(crate) use fixpoint::Evaluator;
pub(crate) use limits::Guard;
pub use limits::{Cancel, Limits};
pub(crate) use monitor::Run;
pub use options::{Options, Progress};
pub use report::{Report, RuleReport};

//! Running plans, and rules to their fixpoint.

mod engine;
mod fixpoint;
mod functor;
mod machine;
mod monitor;
mod report;
mod sink;

pub(crate) use engine::Engine;
pub use monitor::{Options, Progress};
pub use report::{Report, RuleReport};

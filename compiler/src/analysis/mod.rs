//! What passes work out about a program without changing it.

mod flow;
mod loops;

pub use flow::Flow;
pub use loops::{Loop, Loops};

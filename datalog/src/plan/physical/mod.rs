//! The steps that the interpreter runs, and the index that each atom reads.

mod compile;
mod describe;
mod index_choice;
mod peephole;
mod step;

pub(super) use compile::compile;
pub(crate) use step::{Bounds, Conclusion, Plan, Source, Spans, Step};

//! JSON: one array of tuples. Tuples and records are arrays or objects, and `nil` is `null`.

mod read;
mod write;

pub(super) use read::read;
pub(crate) use write::JsonWriter;

//! JSON, which is one array of tuples, and JSON Lines, which is one tuple a line. Tuples and records
//! are arrays or objects, and `nil` is `null`.

#[cfg(feature = "jsonl")]
mod lines;
mod read;
mod write;

#[cfg(feature = "jsonl")]
pub(super) use lines::read_lines;
pub(super) use read::read;
pub(crate) use write::JsonWriter;

//! The formats of facts: delimited text, CSV, JSON, JSON Lines, Parquet and SQLite.

#[cfg(test)]
mod agreement;
mod batch;
mod blocks;
mod cause;
mod columns;
mod csv;
mod encoding;
mod fault;
mod fields;
mod input;
mod json;
mod memo;
mod nested;
mod number;
mod options;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
mod pipeline;
mod place;
mod plain;
mod print;
mod ragged;
mod read;
mod split;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;
mod staging;
mod streams;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub(crate) use columns::for_each_batch;
pub use columns::{Column, ColumnSink};
pub(crate) use input::Input;
pub(crate) use json::JsonWriter;
pub(crate) use options::{Format, Options};
pub(crate) use place::Place;
pub(crate) use print::too_long;
pub use split::Readers;
pub(crate) use staging::Staging;
pub(crate) use streams::Streams;
pub(crate) use write::RowWriter;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

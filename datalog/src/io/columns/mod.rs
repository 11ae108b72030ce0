//! Facts in batches of columns, as dataframes and Parquet hold them.

mod decode;
mod names;
mod sink;

use std::borrow::Cow;

pub(crate) use decode::for_each_batch;
pub use sink::ColumnSink;

use crate::value::Value;

/// The rows that are converted at a time. Their keys stay in the cache.
const BATCH_ROWS: usize = 4096;

/// One column of a batch of rows.
///
/// On the way in, an integer fits any numeric column that holds it exactly.
#[derive(Clone, Debug, PartialEq)]
pub enum Column<'a> {
    /// Signed integers.
    Numbers(Cow<'a, [i64]>),
    /// Unsigned integers.
    Unsigned(Cow<'a, [u64]>),
    /// Floats, which fit only a `float` column.
    Floats(Cow<'a, [f64]>),
    /// Symbols; or records and branches as a fact file spells them, such as `[1, "a,b"]`.
    Texts(Vec<&'a [u8]>),
    /// Integers that stand for themselves divided by 10 to the given power. Only read.
    Decimals(Vec<i128>, i32),
    /// Values of any types, of which symbols are read as [`Column::Texts`]. Only read.
    Values(&'a [Value]),
}

impl Column<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(all) => all.len(),
            Self::Unsigned(all) => all.len(),
            Self::Floats(all) => all.len(),
            Self::Texts(all) => all.len(),
            Self::Decimals(all, _) => all.len(),
            Self::Values(all) => all.len(),
        }
    }
}

//! Parquet: flat columns, matched by name. Records and branches are stored as their text.

mod column;
mod guard;
mod hints;
mod read;
mod write;

pub(super) use read::read;
pub(crate) use write::write;

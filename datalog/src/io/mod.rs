//! Fact files: one tuple a line, columns separated by tabs, no quoting.

mod blocks;
mod fault;
mod number;
mod plain;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use {read::read_facts, write::RowWriter};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

//! Bril, read and written as text and as JSON.

mod block_order;
mod check;
mod json;
mod parse;
pub(crate) mod passes;
mod print;
mod read;
mod syntax;
mod write;

use crate::Error;
use crate::input::without_mark;
use crate::ir::{Prim, Program};

/// Whether Bril has an instruction for a primitive.
pub(crate) fn has_instruction(prim: Prim) -> bool {
    syntax::prim_name(prim).is_some()
}

/// Reads Bril's text form. `file` is the name that locations carry.
pub fn from_text(file: &str, text: &str) -> Result<Program, Error> {
    read::program(&parse::functions(file, without_mark(text))?)
}

/// Reads Bril's JSON form. `file` is the name that locations carry.
pub fn from_json(file: &str, text: &str) -> Result<Program, Error> {
    read::program(&json::functions(file, without_mark(text))?)
}

/// Writes Bril's text form. Fails on what Bril lacks, such as closures, blocks and exceptions.
pub fn to_text(program: &Program) -> Result<String, Error> {
    Ok(print::text(&write::functions(program)?))
}

/// Writes Bril's JSON form. Fails where [`to_text`] does.
pub fn to_json(program: &Program) -> Result<String, Error> {
    Ok(print::json(&write::functions(program)?))
}

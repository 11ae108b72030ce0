//! The IR as text and as JSON. Both spell one `tree`, in which things go by name.

mod describe;
mod json;
mod lexer;
mod literal;
mod names;
mod parser;
mod prim;
mod printer;
mod resolve;
mod spelled;
mod tree;
mod version_1;

use describe::Detail;
pub(crate) use prim::named as prim_named;

use crate::Error;
use crate::input::without_mark;
use crate::ir::Program;

/// The version that is written, and the latest that is read.
const VERSION: u32 = 2;

impl Program {
    /// Reads and [verifies](Program::verify) the text form. `file` is for locations.
    pub fn from_text(file: &str, text: &str) -> Result<Self, Error> {
        resolve::program(&parser::program(file, without_mark(text))?)
    }

    /// Reads and [verifies](Program::verify) the JSON form. `file` is for errors.
    pub fn from_json(file: &str, text: &str) -> Result<Self, Error> {
        resolve::program(&json::read(file, without_mark(text))?)
            .map_err(|error| error.in_file(file))
    }

    /// The text form, without locations. It does not depend on how variables are numbered.
    pub fn to_text(&self) -> String {
        printer::program(&describe::program(self, Detail::Brief))
    }

    /// The text form, with locations.
    pub fn to_text_with_locations(&self) -> String {
        printer::program(&describe::program(self, Detail::Located))
    }

    /// The JSON form, with locations and with every kind.
    pub fn to_json(&self) -> String {
        json::write(&describe::program(self, Detail::Full))
    }
}

fn check_version(version: u32) -> Result<(), String> {
    if (1..=VERSION).contains(&version) {
        return Ok(());
    }
    Err(format!(
        "this is version {version} of the IR, and the latest known is {VERSION}"
    ))
}

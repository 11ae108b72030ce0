//! The tree as JSON.

use serde::Deserialize;

use super::{check_version, tree};
use crate::Error;
use crate::ir::{Function, Location};

/// A local function lies six levels below the one around it.
const MAX_DEPTH: usize = 6 * (Function::MAX_NESTING + 3);

pub fn write(program: &tree::Program) -> String {
    serde_json::to_string(program).expect("every key is a string") + "\n"
}

pub fn read(file: &str, text: &str) -> Result<tree::Program, Error> {
    /// Read first, because a later version may have keys that this one would refuse.
    #[derive(Deserialize)]
    struct Header {
        ir: u32,
    }

    let at = |line: usize, byte: usize, message: &str| {
        let bytes = text
            .lines()
            .nth(line.saturating_sub(1))
            .unwrap_or("")
            .char_indices();
        let column = bytes.take_while(|&(start, _)| start < byte).count().max(1);
        Error::new(
            Some(&Location::new(
                file.into(),
                line.max(1) as u32,
                column as u32,
            )),
            message,
        )
    };
    let placed = |error: serde_json::Error| {
        let message = error.to_string();
        let cause = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(cause, _)| cause);
        at(error.line(), error.column(), cause)
    };
    let header: Header = serde_json::from_str(text).map_err(placed)?;
    check_version(header.ir).map_err(|cause| at(1, 1, &cause))?;
    if let Some((line, byte)) = too_deep(text) {
        return Err(at(
            line,
            byte,
            &format!("JSON nests more than {MAX_DEPTH} deep"),
        ));
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    tree::Program::deserialize(&mut reader).map_err(placed)
}

/// The line and the byte at which well-formed JSON passes `MAX_DEPTH`.
fn too_deep(text: &str) -> Option<(usize, usize)> {
    let (mut depth, mut is_in_string, mut is_escaped) = (0, false, false);
    for (line, content) in text.lines().enumerate() {
        for (offset, byte) in content.bytes().enumerate() {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = true,
                b'"' => is_in_string = !is_in_string,
                b'[' | b'{' if !is_in_string => depth += 1,
                b']' | b'}' if !is_in_string => depth -= 1,
                _ => {}
            }
            if depth > MAX_DEPTH {
                return Some((line + 1, offset + 1));
            }
        }
    }
    None
}

/// Kinds, primitives and literals are strings, spelled as in the text form.
pub mod spelled {
    use std::fmt::Display;

    use serde::{Deserialize, Deserializer, Serializer, de};

    use super::super::parser::{Phrase, whole};

    pub fn serialize<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(value)
    }

    pub fn deserialize<'de, T: Phrase, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        whole(&String::deserialize(from)?).map_err(|error| de::Error::custom(error.message()))
    }
}

//! What all readers of programs share: limits, the byte-order mark, and the places of faults.

use std::io::Read;

use serde::Deserialize;

use crate::Error;
use crate::ir::{Function, Location};

/// The largest file that is read. A program takes many times its size in memory.
const MAX_BYTES: u64 = 512 << 20;

/// A local function lies six levels below the one around it.
const MAX_JSON_DEPTH: usize = 6 * (Function::MAX_NESTING + 3);

/// All of the file `name`, or an error as soon as it passes the limit.
pub(crate) fn read_all(name: &str, file: std::io::Result<impl Read>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let cause = match file.and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 <= MAX_BYTES => return Ok(bytes),
        Ok(_) => format!("it is larger than {} MiB", MAX_BYTES >> 20),
        Err(cause) => cause.to_string(),
    };
    Err(Error::new(None, format!("cannot read {name}: {cause}")))
}

/// A text without its byte-order mark.
pub(crate) fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Finds the places of offsets in a text, in linear time if they ascend.
pub(crate) struct Locator<'a> {
    text: &'a str,
    offset: usize,
    location: Location,
}

impl<'a> Locator<'a> {
    pub fn new(file: &str, text: &'a str) -> Self {
        Self {
            text,
            offset: 0,
            location: Location::new(file.into(), 1, 1),
        }
    }

    pub fn locate(&mut self, offset: usize) -> Location {
        if offset < self.offset {
            (self.offset, self.location.line, self.location.column) = (0, 1, 1);
        }
        for c in self.text[self.offset..offset].chars() {
            if c == '\n' {
                (self.location.line, self.location.column) = (self.location.line + 1, 0);
            }
            self.location.column += 1;
        }
        self.offset = offset;
        self.location.clone()
    }
}

/// A text that should be JSON, and the name that its errors carry.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    pub file: &'a str,
    pub text: &'a str,
}

impl<'a> Json<'a> {
    /// For a `T` that does not recurse.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, Error> {
        serde_json::from_str(self.text).map_err(|error| self.place(&error))
    }

    /// Moves the place of `error` from its message to where ours have it.
    pub fn place(self, error: &serde_json::Error) -> Error {
        let message = error.to_string();
        let cause = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(cause, _)| cause);
        self.error(error.line(), error.column(), cause)
    }

    /// Both `line` and `byte` count from 1.
    pub fn error(self, line: usize, byte: usize, cause: &str) -> Error {
        let content = self.text.lines().nth(line.saturating_sub(1)).unwrap_or("");
        let column = content
            .char_indices()
            .take_while(|&(start, _)| start < byte)
            .count();
        let location = Location::new(self.file.into(), line.max(1) as u32, column.max(1) as u32);
        Error::new(Some(&location), cause)
    }

    /// Refuses well-formed JSON that nests more deeply than any program needs.
    pub fn check_depth(self) -> Result<(), Error> {
        let (mut depth, mut is_in_string, mut is_escaped) = (0, false, false);
        for (line, content) in self.text.lines().enumerate() {
            for (offset, byte) in content.bytes().enumerate() {
                match byte {
                    _ if is_escaped => is_escaped = false,
                    b'\\' => is_escaped = true,
                    b'"' => is_in_string = !is_in_string,
                    b'[' | b'{' if !is_in_string => depth += 1,
                    b']' | b'}' if !is_in_string => depth -= 1,
                    _ => {}
                }
                if depth > MAX_JSON_DEPTH {
                    let cause = format!("JSON nests more than {MAX_JSON_DEPTH} deep");
                    return Err(self.error(line + 1, offset + 1, &cause));
                }
            }
        }
        Ok(())
    }
}

//! Errors as values.

use std::fmt;

use crate::ir::Location;

/// Why a program cannot be read, compiled or written. It displays as `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    location: Option<Location>,
}

impl Error {
    /// An error, with its place if it has one. A very long line of the message loses its middle.
    pub fn new(location: Option<&Location>, message: impl Into<String>) -> Self {
        Self {
            message: abridged(message.into()),
            location: location.cloned(),
        }
    }

    /// The same, naming `file` if it has no place.
    pub(crate) fn in_file(self, file: &str) -> Self {
        match self.location {
            Some(_) => self,
            None => Self::new(None, format!("{file}: {}", self.message)),
        }
    }

    /// The same, with `context` before its cause.
    pub(crate) fn after(self, context: &str) -> Self {
        Self {
            message: format!("{context}: {}", self.message),
            ..self
        }
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The place.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

/// Messages quote the input, in which one word may be megabytes long.
fn abridged(message: String) -> String {
    const KEPT: usize = 300;
    let abridge = |line: &str| match line.len() {
        length if length > 3 * KEPT => format!(
            "{}…{}",
            &line[..line.floor_char_boundary(KEPT)],
            &line[line.ceil_char_boundary(length - KEPT)..]
        ),
        _ => line.to_owned(),
    };
    if message.len() <= 3 * KEPT {
        return message;
    }
    message.split_inclusive('\n').map(abridge).collect()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

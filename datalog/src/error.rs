//! Errors as values.

use std::fmt;

use crate::source::Span;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program does not parse or does not pass the checks.
    Program,
    /// A fact does not fit its relation.
    Fact,
    /// A functor has no result, as in a division by zero.
    Evaluation,
    /// A file could not be read or written.
    Io,
}

/// One message, with its place if it has one.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    message: String,
    span: Option<Span>,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span: None,
        }
    }

    pub(crate) fn at(span: &Span, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span: Some(span.clone()),
        }
    }

    /// A message about the text `line` of a data file, found at line `number` and byte `offset`.
    pub(crate) fn in_data(
        file: &str,
        number: usize,
        line: &[u8],
        offset: usize,
        message: impl Into<String>,
    ) -> Self {
        let _ = line;
        Self::new(format!(
            "{file}:{number}:{}: {}",
            offset + 1,
            message.into()
        ))
    }
}

/// A failure, described by one or more [`Diagnostic`]s.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, diagnostic: Diagnostic) -> Self {
        Self {
            kind,
            diagnostics: vec![diagnostic],
        }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for diagnostic in &self.diagnostics {
            if let Some(span) = &diagnostic.span {
                write!(f, "{span:?}: ")?;
            }
            writeln!(f, "{}", diagnostic.message)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

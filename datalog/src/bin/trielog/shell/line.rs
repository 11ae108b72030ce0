//! A line of input, and messages that point into it.

use std::ops::Range;

use trielog::{Diagnostic, Text};

use crate::failure::Failure;

const FILE: &str = "<stdin>";

pub struct Line {
    /// From 1.
    pub number: usize,
    /// With spaces in place of its comments.
    pub text: String,
    /// Why it cannot be a command.
    pub fault: Option<&'static str>,
}

/// A stretch of a line, without blanks at its ends.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    line: &'a Line,
    start: usize,
    pub text: &'a str,
}

impl Line {
    pub fn whole(&self) -> Part<'_> {
        let (line, start, text) = (self, 0, self.text.trim_end());
        Part { line, start, text }.after(0)
    }

    /// The text of a failure of this line's command, which names the line if the failure does not.
    pub fn blame(&self, failure: &Failure) -> String {
        let diagnostics = match failure {
            Failure::Command(diagnostic) => std::slice::from_ref(diagnostic),
            Failure::Engine(error) => error.diagnostics(),
            _ => &[],
        };
        let is_here = |at: &Diagnostic| (at.file(), at.line()) == (Some(FILE), Some(self.number));
        match diagnostics {
            _ if diagnostics.iter().any(is_here) => failure.to_string(),
            [only] if only.file().is_none() => self.whole().error(only.message()).to_string(),
            _ => format!("{failure}\nnote: in the command at {}", self.location()),
        }
    }

    pub fn location(&self) -> String {
        format!("{FILE}:{}", self.number)
    }
}

impl Part<'_> {
    /// What follows the first `length` bytes.
    pub fn after(self, length: usize) -> Self {
        let text = self.text[length..].trim_start();
        let start = self.bytes().end - text.len();
        Self {
            start,
            text,
            ..self
        }
    }

    /// The first word, and the rest.
    pub fn split(self) -> (Self, Self) {
        let length = (self.text.find(char::is_whitespace)).unwrap_or(self.text.len());
        let text = &self.text[..length];
        (Self { text, ..self }, self.after(length))
    }

    /// As Datalog, with spaces for what comes before it so that columns stay true.
    pub fn datalog(self) -> Text {
        let before = self.line.text[..self.start].chars();
        let blanks = before.map(|c| if c == '\t' { c } else { ' ' });
        Text::at_line(
            FILE,
            self.line.number,
            blanks.collect::<String>() + self.text,
        )
    }

    pub fn error(self, message: impl Into<String>) -> Failure {
        let line = Text::at_line(FILE, self.line.number, &self.line.text);
        Failure::Command(line.diagnostic(self.bytes(), message))
    }

    fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

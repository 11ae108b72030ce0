//! The text of a command, and messages that point into it.

use std::ops::Range;
use std::path::Path;

use trielog::{Diagnostic, Text};

use trielog::command::failure::Failure;

const FILE: &str = "<stdin>";

/// A logical line: those of one command, with line feeds between them.
pub struct Line {
    /// That of the first, from 1.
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
        let numbers = self.number..=self.number + self.text.matches('\n').count();
        let is_here = |at: &Diagnostic| {
            at.file() == Some(FILE) && at.line().is_some_and(|line| numbers.contains(&line))
        };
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

impl<'a> Part<'a> {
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

    /// What comes before the first `mark` outside quotes, and what follows that if there is one.
    pub fn split_at(self, mark: char) -> (Self, Option<Self>) {
        match unquoted(self.text).find(|&(_, c)| c == mark) {
            Some((at, _)) => {
                let text = self.text[..at].trim_end();
                (Self { text, ..self }, Some(self.after(at + 1)))
            }
            None => (self, None),
        }
    }

    /// The parts between each `mark` that is outside quotes.
    pub fn separated(self, mark: char) -> impl Iterator<Item = Self> {
        let next = move |(_, rest): &(Self, Option<Self>)| Some((*rest)?.split_at(mark));
        std::iter::successors(Some(self.split_at(mark)), next).map(|(part, _)| part)
    }

    pub fn without_full_stop(self) -> Self {
        let text = self.text.strip_suffix('.').unwrap_or(self.text).trim_end();
        Self { text, ..self }
    }

    pub fn count(self) -> Result<usize, Failure> {
        (self.text.parse()).map_err(|_| self.error("expected a whole number that is not negative"))
    }

    /// As the name of a file, which may stand in double quotes.
    pub fn path(self) -> &'a Path {
        let unquoted = (self.text.strip_prefix('"')).and_then(|text| text.strip_suffix('"'));
        Path::new(unquoted.unwrap_or(self.text))
    }

    /// As Datalog, with spaces for what comes before it so that columns stay true.
    pub fn datalog(self) -> Text {
        let before = self.line.text[..self.start].chars();
        let blanks = before.map(|c| if c == '\t' || c == '\n' { c } else { ' ' });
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

/// The characters of `text` that are not between double quotes, with their offsets.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.char_indices().filter(move |&(_, c)| {
        let is_quote = c == '"' && !is_escaped;
        is_escaped = is_quoted && c == '\\' && !is_escaped;
        is_quoted ^= is_quote;
        is_quote || !is_quoted
    })
}

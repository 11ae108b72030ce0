//! Program text, and places in it.

mod origin;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::origin::Patchwork;
use self::origin::{ArgumentToken, Origin};

/// The most bytes of program text.
pub(crate) const MAX_TEXT: usize = 256 << 20;

/// How a SQLite database starts, and so a snapshot, which may be given in place of a text.
pub const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

/// Datalog text, with the name and the line numbers that messages give it.
///
/// A plain string converts to a text named `<text>`.
#[derive(Clone, Debug)]
pub struct Text(pub(crate) Arc<Source>);

impl Text {
    /// A text that messages call `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::at_line(name, 1, text)
    }

    /// A part of the file `name` that starts on `line`, counted from 1.
    pub fn at_line(name: impl Into<String>, line: usize, text: impl Into<String>) -> Self {
        Self(Source::new(name.into(), None, line, text.into()))
    }

    /// As much of `bytes` as the text has.
    #[doc(hidden)]
    pub fn span(&self, bytes: Range<usize>) -> Span {
        let start = self.0.text.floor_char_boundary(bytes.start);
        Span {
            source: self.0.clone(),
            bytes: start..self.0.text.ceil_char_boundary(bytes.end).max(start),
        }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::new("<text>", text)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Text {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

#[derive(Debug)]
pub struct Source {
    name: String,
    path: Option<PathBuf>,
    text: String,
    first_line: usize,
    line_starts: Vec<usize>,
    /// Empty unless the text was pieced together from others.
    origins: Vec<Origin>,
    argument_tokens: Vec<ArgumentToken>,
}

impl Source {
    /// Drops a byte-order mark, so that columns agree with an editor's. A carriage return alone
    /// ends a line, as it does in C.
    pub(crate) fn new(
        name: String,
        path: Option<PathBuf>,
        first_line: usize,
        mut text: String,
    ) -> Arc<Self> {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            text = text.split_inclusive('\n').map(end_lines_in_lf).collect();
        }
        Arc::new(Self::verbatim(name, path, first_line, text))
    }

    fn verbatim(name: String, path: Option<PathBuf>, first_line: usize, text: String) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self {
            name,
            text,
            first_line: first_line.max(1),
            line_starts,
            path,
            origins: Vec::new(),
            argument_tokens: Vec::new(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}

/// Replaces each carriage return of `line` by a line feed, apart from those just before its own.
fn end_lines_in_lf(line: &str) -> String {
    let (body, end) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
    match end.ends_with('\n') {
        true => body.replace('\r', "\n") + end,
        false => line.replace('\r', "\n"),
    }
}

/// A stretch of a [`Source`]. It keeps the text alive, so an error needs nothing else to print.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub bytes: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.bytes.clone()]
    }

    /// The line on which the span starts in its original file, from 1.
    pub(crate) fn line(&self) -> usize {
        let (span, _) = self.original();
        span.source.first_line.saturating_add(span.lines_before())
    }

    /// The file and the line, as `file:line`.
    pub fn location(&self) -> String {
        let (span, _) = self.original();
        format!("{}:{}", span.source.name, span.line())
    }

    fn lines_before(&self) -> usize {
        let starts = &self.source.line_starts;
        starts.partition_point(|&start| start <= self.bytes.start) - 1
    }

    /// The line on which an original span starts, and the span's bytes counted from there.
    pub(crate) fn in_line(&self) -> (&str, Range<usize>) {
        let start = self.source.line_starts[self.lines_before()];
        let line = self.source.text[start..].lines().next().unwrap_or("");
        (line, self.bytes.start - start..self.bytes.end - start)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.location())
    }
}

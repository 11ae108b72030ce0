//! Program text, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A named piece of program text.
#[derive(Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    /// Drops a byte-order mark, so that columns agree with an editor's.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Arc::new(Self {
            name: name.into(),
            text,
            line_starts,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A stretch of a [`Source`]. It keeps the text alive, so an error needs nothing else to print.
#[derive(Clone)]
pub(crate) struct Span {
    pub source: Arc<Source>,
    pub bytes: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.bytes.clone()]
    }

    /// The line on which the span starts, from 1.
    pub fn line(&self) -> usize {
        self.source
            .line_starts
            .partition_point(|&start| start <= self.bytes.start)
    }

    /// The line on which the span starts, and the span's bytes counted from there.
    pub fn in_line(&self) -> (&str, Range<usize>) {
        let start = self.source.line_starts[self.line() - 1];
        let line = self.source.text[start..].lines().next().unwrap_or("");
        (line, self.bytes.start - start..self.bytes.end - start)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}

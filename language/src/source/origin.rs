//! A source map: text that was pieced together from other texts, and the way back to them.
//!
//! The parser sees one preprocessed text, but a message must point at what a person wrote. So the
//! text is cut into pieces, each with an [`Origin`]: a copy of part of a file, or the expansion of a
//! macro call. A fault inside an expansion points at the call, or at its argument if it lies there.

mod snapshot;

use std::ops::Range;
use std::sync::Arc;

use super::{Source, Span};

/// Where the text from `start` up to the next origin comes from.
#[derive(Debug)]
pub(super) struct Origin {
    start: usize,
    from: Span,
    /// Whether it is a copy of `from`, and not what a macro there expands to.
    is_copy: bool,
}

/// A token that a macro has copied from its arguments. It is small, since there can be millions.
#[derive(Debug)]
pub(super) struct ArgumentToken {
    /// Its bytes in the derived text.
    bytes: Range<u32>,
    /// Its offset in the macro call.
    offset: u32,
}

/// Builds a text from pieces of others, and records the origin of each.
#[derive(Default)]
pub(crate) struct Patchwork {
    text: String,
    origins: Vec<Origin>,
    argument_tokens: Vec<ArgumentToken>,
}

impl Patchwork {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Appends some `bytes` of `source`.
    pub fn copy(&mut self, source: &Arc<Source>, bytes: Range<usize>) {
        let start = self.text.len();
        self.text.push_str(&source.text[bytes.clone()]);
        match self.origins.last_mut() {
            Some(Origin {
                from,
                is_copy: true,
                ..
            }) if from.bytes.end == bytes.start && Arc::ptr_eq(&from.source, source) => {
                from.bytes.end = bytes.end;
            }
            _ => {
                let from = Span {
                    source: source.clone(),
                    bytes,
                };
                self.origins.push(Origin {
                    start,
                    from,
                    is_copy: true,
                });
            }
        }
    }

    /// Appends `text`, which stands for all of `from`.
    pub fn replace(&mut self, from: Span, text: &str) {
        let start = self.text.len();
        self.origins.push(Origin {
            start,
            from,
            is_copy: false,
        });
        self.text.push_str(text);
    }

    /// Notes that `bytes` of the next replacement are a copy of those at `offset` in its macro call.
    pub fn mark_argument(&mut self, bytes: Range<usize>, offset: usize) {
        let start = self.text.len();
        self.argument_tokens.push(ArgumentToken {
            bytes: (start + bytes.start) as u32..(start + bytes.end) as u32,
            offset: offset as u32,
        });
    }

    /// The finished text, under the name of `main`.
    pub fn finish(self, main: &Source) -> Arc<Source> {
        Arc::new(Source {
            name: main.name.clone(),
            path: main.path.clone(),
            text: self.text,
            first_line: main.first_line,
            line_starts: vec![0],
            origins: self.origins,
            argument_tokens: self.argument_tokens,
        })
    }
}

impl Span {
    /// The place that a person wrote, and whether a macro there has expanded to this span.
    pub(crate) fn original(&self) -> (Self, bool) {
        let Some(first) = self.source.origin(self.bytes.start) else {
            return (self.clone(), false);
        };
        if let Some(argument) = self.in_arguments(first) {
            let (span, is_expanded) = argument.original();
            return (span, is_expanded || argument.text() != self.text());
        }
        let start = first.place_of(self.bytes.start, first.from.bytes.start);
        let last = self.source.origin(self.bytes.end.saturating_sub(1));
        let end = match last.filter(|last| Arc::ptr_eq(&last.from.source, &first.from.source)) {
            Some(last) => last.place_of(self.bytes.end, last.from.bytes.end),
            None => first.from.bytes.end,
        };
        let source = first.from.source.clone();
        let (span, is_expanded) = Self {
            source,
            bytes: start..end.max(start),
        }
        .original();
        (span, is_expanded || !first.is_copy)
    }

    /// The part of the macro `call` that this span starts and ends with, if both its ends come from
    /// the call's arguments, in their order.
    fn in_arguments(&self, call: &Origin) -> Option<Self> {
        let last = self.bytes.end.checked_sub(1)?;
        let start = self.source.offset_in_call(self.bytes.start)?;
        let end = self.source.offset_in_call(last)? + 1;
        let base = call.from.bytes.start;
        (start < end && std::ptr::eq(call, self.source.origin(last)?)).then(|| Self {
            source: call.from.source.clone(),
            bytes: base + start..base + end,
        })
    }
}

impl Source {
    /// Where `byte` stands in its macro call, if it was copied from an argument.
    fn offset_in_call(&self, byte: usize) -> Option<usize> {
        let (tokens, byte) = (&self.argument_tokens, byte as u32);
        let token = tokens.get(tokens.partition_point(|token| token.bytes.end <= byte))?;
        Some((token.offset + byte.checked_sub(token.bytes.start)?) as usize)
    }

    fn origin(&self, byte: usize) -> Option<&Origin> {
        let after = self.origins.partition_point(|origin| origin.start <= byte);
        self.origins.get(after.checked_sub(1)?)
    }
}

impl Origin {
    /// Where `byte` was copied from, or `edge` if it was not.
    fn place_of(&self, byte: usize, edge: usize) -> usize {
        if self.is_copy {
            (self.from.bytes.start + byte - self.start).min(self.from.bytes.end)
        } else {
            edge
        }
    }
}

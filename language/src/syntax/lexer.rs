//! From text to tokens.

use std::sync::Arc;

use super::Place;
use crate::builtin;
use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Identifier,
    /// A reserved word, a directive with its dot, or punctuation.
    Fixed,
    Number,
    /// With its quotes and escapes.
    String,
    /// Text that is no token, and why.
    Invalid(&'static str),
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: Place<'a>,
}

impl Token<'_> {
    pub fn is(&self, fixed: &str) -> bool {
        self.kind == Kind::Fixed && self.text == fixed
    }

    /// Whether it names a built-in that is written in this way.
    pub fn is_builtin(&self, notation: builtin::Notation) -> bool {
        self.kind == Kind::Fixed && builtin::is_written(self.text, notation)
    }

    pub fn is_among(&self, words: &[&str]) -> bool {
        self.kind == Kind::Fixed && words.contains(&self.text)
    }
}

#[rustfmt::skip]
pub(super) const DIRECTIVES: &[&str] = &[
    ".decl", ".type", ".number_type", ".symbol_type", ".input", ".output", ".printsize",
    ".limitsize", ".comp", ".init", ".override", ".pragma", ".functor", ".lattice", ".plan",
    ".include", ".once",
];
#[rustfmt::skip]
pub(super) const QUALIFIERS: &[&str] = &[
    "input", "output", "printsize", "overridable", "inline", "no_inline", "magic", "no_magic",
    "brie", "btree", "btree_delete", "eqrel",
];
/// The reserved words that are neither qualifiers nor built-ins.
const OTHER_WORDS: &[&str] = &[
    "_", "as", "nil", "true", "false", "count", "sum", "mean", "stateful",
];
const PAIRS: &[&str] = &[":-", "<:", "<=", ">=", "!=", "->"];
const MARKS: &str = "()[]{}<>=,;:.!+-*/%^|$@";
const CHOICE: &str = "choice-domain";

/// The tokens of a text, of which the last is [`Kind::End`].
pub(super) fn tokens(source: &Arc<Source>) -> Vec<Token<'_>> {
    let text = source.text();
    let (mut tokens, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let (kind, length) = next(&text[start..]);
        let end = start + length;
        if let Some(kind) = kind {
            let at = Place {
                source,
                start: start as u32,
                end: end as u32,
            };
            tokens.push(Token {
                kind,
                text: &text[start..end],
                at,
            });
        }
        start = end;
    }
    let end = tokens.last().map_or(0, |last| last.at.end);
    tokens.push(Token {
        kind: Kind::End,
        text: "",
        at: Place {
            source,
            start: end,
            end,
        },
    });
    tokens
}

/// The kind and the length of the token that starts `text`. Blanks and comments have no kind.
fn next(text: &str) -> (Option<Kind>, usize) {
    let line = || text.find('\n').unwrap_or(text.len());
    let (kind, length) = match text.as_bytes() {
        [b' ' | b'\t'..=b'\r', ..] => return (None, 1),
        [b'/', b'/', ..] => return (None, line()),
        [b'/', b'*', ..] => match text[2..].find("*/") {
            Some(end) => return (None, end + 4),
            None => (Kind::Invalid("this comment is never closed"), text.len()),
        },
        [b'#', ..] => (
            Kind::Invalid("`#` must start its line, in a text that is preprocessed"),
            line(),
        ),
        [b'"', ..] => string(text),
        [b'0'..=b'9', ..] => (Kind::Number, number(text.as_bytes())),
        [b'.', ..] => {
            let length = 1 + word(&text[1..]);
            let ends_word = text[length..]
                .chars()
                .next()
                .is_none_or(char::is_whitespace);
            let is_directive = ends_word && DIRECTIVES.contains(&&text[..length]);
            (Kind::Fixed, if is_directive { length } else { 1 })
        }
        _ if text.starts_with(CHOICE) => (Kind::Fixed, CHOICE.len()),
        _ => match word(text) {
            0 => punctuation(text),
            length if is_reserved(&text[..length]) => (Kind::Fixed, length),
            length => (Kind::Identifier, length),
        },
    };
    (Some(kind), length)
}

fn is_reserved(word: &str) -> bool {
    QUALIFIERS.contains(&word)
        || OTHER_WORDS.contains(&word)
        || builtin::named(word).next().is_some()
}

fn word(text: &str) -> usize {
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_?".contains(byte))
        .count()
}

fn punctuation(text: &str) -> (Kind, usize) {
    match text.chars().next() {
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => (Kind::Fixed, 2),
        Some(mark) if MARKS.contains(mark) => (Kind::Fixed, 1),
        Some('\'') => (Kind::Invalid("a string needs double quotes"), 1),
        other => (
            Kind::Invalid("this character has no meaning outside a string"),
            other.map_or(1, char::len_utf8),
        ),
    }
}

fn number(text: &[u8]) -> usize {
    let digits = |from: usize, radix| {
        from + text[from..]
            .iter()
            .take_while(|&&byte| char::from(byte).is_digit(radix))
            .count()
    };
    let mut end = match text {
        [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => digits(2, 16),
        [b'0', b'b', b'0' | b'1', ..] => digits(2, 2),
        _ => digits(0, 10),
    };
    while let [b'.', b'0'..=b'9', ..] = text[end..] {
        end = digits(end + 1, 10);
    }
    end + usize::from(text.get(end) == Some(&b'u'))
}

fn string(text: &str) -> (Kind, usize) {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'"' if !is_escaped => return (Kind::String, at + 1),
            b'\n' => return (Kind::Invalid("this string is not closed on its line"), at),
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    (Kind::Invalid("this string is never closed"), text.len())
}

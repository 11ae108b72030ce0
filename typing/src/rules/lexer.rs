//! The words, numbers and symbols of a text of rules.

use super::{Place, RuleError};

/// The longer of two that start alike comes first.
const SYMBOLS: [&str; 25] = [
    ":-", "..", "==", "!=", "<=", ">=", "<<", ">>", "(", ")", ",", ".", "=", "<", ">", "+", "-",
    "*", "/", "%", "&", "|", "^", "~", "!",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Number(i64),
    Symbol(&'static str),
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Lexeme<'a> {
    pub token: Token<'a>,
    pub text: &'a str,
    pub place: Place,
    /// Whether blanks or a comment come before it.
    pub is_spaced: bool,
}

pub(super) struct Lexer<'a> {
    rest: &'a str,
    place: Place,
}

fn word_length(text: &str) -> usize {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.bytes().take_while(is_part).count()
}

/// A dot also ends a rule, so it is part of a name such as `add.i64` only before an argument list.
fn name_length(text: &str) -> usize {
    let mut end = word_length(text);
    while let Some(more @ 1..) = text[end..].strip_prefix('.').map(word_length) {
        end += 1 + more;
    }
    if text[end..].trim_start_matches(' ').starts_with('(') {
        end
    } else {
        word_length(text)
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text.strip_prefix('\u{feff}').unwrap_or(text),
            place: Place { line: 1, column: 1 },
        }
    }

    pub fn next(&mut self) -> Result<Lexeme<'a>, RuleError> {
        let (before, end_of_last) = (self.rest.len(), self.place);
        self.skip_blanks();
        let (rest, is_spaced) = (self.rest, self.rest.len() < before);
        let (token, length) = match rest.chars().next() {
            None => (Token::End, 0),
            Some('0'..='9') => (Token::Number(self.number()?), word_length(rest)),
            Some('a'..='z' | 'A'..='Z' | '_') => {
                let length = name_length(rest);
                (Token::Word(&rest[..length]), length)
            }
            Some(other) => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                Some(symbol) => (Token::Symbol(symbol), symbol.len()),
                None => return Err(self.place.error(format!("{other:?} is no part of a rule"))),
            },
        };
        Ok(Lexeme {
            token,
            place: if length == 0 { end_of_last } else { self.place },
            text: self.take(length),
            is_spaced,
        })
    }

    fn number(&self) -> Result<i64, RuleError> {
        let (digits, after) = self.rest.split_at(word_length(self.rest));
        if matches!(after.as_bytes(), [b'.', b'0'..=b'9', ..]) {
            return Err(self.place.error("a rule's literals are integers"));
        }
        let number = match digits.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).map(u64::cast_signed),
            None => digits.parse(),
        };
        number.map_err(|_| self.place.error("this is not an integer of 64 bits"))
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if !self.rest.starts_with("//") && !self.rest.starts_with('#') {
                return;
            }
            self.take(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        for character in taken.chars() {
            let Place { line, column } = &mut self.place;
            (*line, *column) = match character {
                '\n' => (line.saturating_add(1), 1),
                _ => (*line, column.saturating_add(1)),
            };
        }
        taken
    }
}

//! The words of a dump.

use std::str::FromStr;

/// A failure says what was expected.
pub(super) type Read<T> = Result<T, String>;

/// The one name with a space, which `ocamlc` makes up in some classes.
const SPACED_NAME: &str = "*dummy method*/";

pub(super) struct Cursor<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// What is left, from the next word on.
    pub fn rest(&mut self) -> &'a str {
        let rest = self.text[self.position..].trim_ascii_start();
        self.position = self.text.len() - rest.len();
        rest
    }

    pub fn advance(&mut self, bytes: usize) {
        self.position += bytes;
    }

    pub fn fail<T>(&mut self, wanted: &str) -> Read<T> {
        let found: String = self
            .rest()
            .chars()
            .take_while(|&c| c != '\n')
            .take(40)
            .collect();
        Err(format!("expected {wanted} before `{found}`"))
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        self.advance(if is_there { prefix.len() } else { 0 });
        is_there
    }

    pub fn expect(&mut self, prefix: &str) -> Read<()> {
        if self.eat(prefix) {
            Ok(())
        } else {
            self.fail(&format!("`{prefix}`"))
        }
    }

    /// The next word, which may hold balanced parentheses, as `.%()/95` and `unroll(2)` do.
    pub fn peek_word(&mut self) -> &'a str {
        let (rest, mut depth) = (self.rest(), 0);
        let after_name = rest.strip_prefix(SPACED_NAME).unwrap_or(rest);
        let end = after_name.bytes().position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth < 0 || byte.is_ascii_whitespace()
        });
        &rest[..end.map_or(rest.len(), |end| rest.len() - after_name.len() + end)]
    }

    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let end = rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.advance(end);
        &rest[..end]
    }

    pub fn number<T: FromStr>(&mut self) -> Read<T> {
        let digits = self.take_while(|c| c.is_ascii_digit() || c == '-');
        digits.parse().or_else(|_| self.fail("a number"))
    }

    /// A string or a character, with OCaml's escapes.
    pub fn quoted(&mut self, quote: u8) -> Read<Vec<u8>> {
        let (text, mut bytes) = (self.rest().as_bytes(), Vec::new());
        let mut rest = text.strip_prefix(&[quote]).unwrap_or_default();
        loop {
            let (byte, length) = match *rest {
                [byte, ..] if byte == quote => break,
                [b'\\', a @ b'0'..=b'2', b @ b'0'..=b'9', c @ b'0'..=b'9', ..] => {
                    let code = [a, b, c]
                        .iter()
                        .fold(0, |code, digit| code * 10 + u32::from(digit - b'0'));
                    (code as u8, 4)
                }
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b'b', ..] => (8, 2),
                [b'\\', byte, ..] => (byte, 2),
                [byte, ..] => (byte, 1),
                [] => return self.fail("a quoted text"),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        self.advance(text.len() - rest.len() + 1);
        Ok(bytes)
    }
}

/// The name and the stamp in a word such as `x/12`, `*/92` or `x/12[int]`.
pub(super) fn identifier(word: &str) -> Option<(&str, u32)> {
    let (name, suffix) = word.rsplit_once('/')?;
    let stamp = suffix.split_once('[').map_or(suffix, |(stamp, _)| stamp);
    // No name holds a quotation mark, but a constant may look like a name otherwise.
    let is_name =
        !name.contains('"') && (!name.starts_with(['(', '[']) || matches!(name, "()" | "[]"));
    Some((name, stamp.parse().ok().filter(|_| is_name)?))
}

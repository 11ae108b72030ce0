//! The regular expressions of `match`.

use std::borrow::Cow;
use std::cell::RefCell;

use ahash::AHashMap;
use fancy_regex::Regex;

/// The most compiled patterns that a thread keeps.
const MOST_KEPT: usize = 1024;

thread_local! {
    static COMPILED: RefCell<AHashMap<Vec<u8>, Option<Regex>>> = RefCell::default();
}

/// Whether `pattern` matches all of `text`, or `None` if it is malformed or backtracks too far.
pub(crate) fn matches(pattern: &[u8], text: &[u8]) -> Option<bool> {
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            if compiled.len() == MOST_KEPT {
                compiled.clear();
            }
            compiled.insert(pattern.to_vec(), compile(&bytewise(pattern)));
        }
        compiled[pattern].as_ref()?.is_match(&*bytewise(text)).ok()
    })
}

fn compile(pattern: &str) -> Option<Regex> {
    let pattern = &translated(pattern)?;
    // Alone first, since the group around it would balance `a)(b`.
    Regex::new(pattern).ok()?;
    Regex::new(&format!(r"\A(?:{pattern})\z")).ok()
}

/// An ECMAScript pattern in the crate's syntax, which gives more marks a meaning.
fn translated(pattern: &str) -> Option<String> {
    let (mut text, mut rest, mut is_in_class) = (String::new(), pattern, false);
    while let Some(mark) = rest.chars().next() {
        let mut length = mark.len_utf8();
        let replacement = match (mark, is_in_class) {
            ('\\', _) => {
                let escaped = rest[1..].chars().next()?;
                length += escaped.len_utf8();
                match escaped {
                    '0' => r"\x00",
                    'b' if is_in_class => r"\x08",
                    '1'..='9' => &rest[..length],
                    _ if r"bBdDsSwWfnrtvxu\.+*?()|[]{}^$-&~".contains(escaped) => &rest[..length],
                    _ => &rest[1..length],
                }
            }
            ('.', false) => r"[^\n\r]",
            ('{', false) => {
                length = rest.find('}')? + 1;
                let (least, most) = rest[1..length - 1]
                    .split_once(',')
                    .unwrap_or((&rest[1..length - 1], ""));
                let is_count = |digits: &str| digits.parse::<u32>().is_ok();
                (is_count(least) && (most.is_empty() || is_count(most)))
                    .then_some(&rest[..length])?
            }
            ('[', false) if rest.starts_with("[]") || rest.starts_with("[^]") => {
                length = rest.find(']')? + 1;
                if length == 2 { "(?!)" } else { r"[\s\S]" }
            }
            ('[', true) if rest.starts_with("[:") => {
                length = rest.find(":]")? + 2;
                &rest[..length]
            }
            ('[', true) => r"\[",
            ('&', true) => r"\x26",
            ('~', true) => r"\x7e",
            ('[' | ']', _) => {
                is_in_class = mark == '[';
                &rest[..length]
            }
            _ => &rest[..length],
        };
        text.push_str(replacement);
        rest = &rest[length..];
    }
    Some(text)
}

/// One character for each byte. Those beyond ASCII become private ones, which are in no class.
fn bytewise(bytes: &[u8]) -> Cow<'_, str> {
    let private = |byte: u8| char::from_u32(0xe000 + u32::from(byte)).filter(|_| !byte.is_ascii());
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.into(),
        _ => (bytes
            .iter()
            .map(|&byte| private(byte).unwrap_or(byte.into())))
        .collect(),
    }
}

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
    // Alone first, since the group around it would balance `a)(b`.
    Regex::new(pattern).ok()?;
    Regex::new(&format!(r"\A(?:{pattern})\z")).ok()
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

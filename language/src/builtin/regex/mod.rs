//! The regular expressions of `match`: ECMAScript as C++'s `std::regex` has it, over bytes.
//!
//! `syntax.rs` parses a pattern and `fancy-regex` runs it: in linear time, unless it has look-around
//! or back-references, and then within a budget of backtracking. `regress` reads ECMAScript itself,
//! but nothing stops it on `(a*)*b` and it lacks C++'s `[[:alpha:]]`, so it only judges the tests.

mod syntax;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use ahash::AHashMap;
use fancy_regex::{BytesMode, CompileError, Regex, RegexBuilder};

use crate::error::{Diagnostic, MAX_DIAGNOSTICS, quoted};
use crate::source::Span;

/// The most compiled patterns that a thread keeps.
const MAX_CACHED: usize = 1 << 14;
const MAX_BACKTRACKS: usize = 1_000_000;
/// The most malformed literals whose warnings are never repeated. Added rules can bring ever new ones.
const MAX_REMEMBERED: usize = 1024;
/// How each message about a malformed pattern starts.
const COMPLAINT: &str = "the pattern";

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::new(Cache::new(MAX_CACHED));
}

/// Why a pattern gives no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Malformed(&'static str),
    /// The pattern is valid, but past one of our limits.
    Limit(&'static str),
}

/// Whether `pattern` matches all of `text`.
pub(crate) fn matches(pattern: &[u8], text: &[u8]) -> Result<bool, Fault> {
    CACHE.with_borrow_mut(|cache| {
        let regex = cache.get(pattern).as_ref().map_err(|fault| *fault)?;
        (regex.is_match(text)).map_err(|_| Fault::Limit("backtracks more than a million times"))
    })
}

/// The cause of a pattern being malformed, if it is.
pub(crate) fn malformation(pattern: &[u8]) -> Option<&'static str> {
    match syntax::normalize(pattern) {
        Err(Fault::Malformed(cause)) => Some(cause),
        _ => None,
    }
}

type Compiled = Result<Regex, Fault>;

fn compile(pattern: &[u8]) -> Compiled {
    let regex = RegexBuilder::new(&syntax::normalize(pattern)?)
        .bytes_mode(BytesMode::Ascii)
        .backtrack_limit(MAX_BACKTRACKS)
        .build();
    regex.map_err(|error| match error {
        fancy_regex::Error::CompileError(cause)
            if matches!(
                *cause,
                CompileError::LookBehindNotConst | CompileError::VariableLookBehindRequiresFeature
            ) =>
        {
            Fault::Limit("has a look-behind of no fixed length")
        }
        _ => Fault::Limit("is too large to compile"),
    })
}

/// Compiled patterns, with random replacement. A join tries its patterns in a cycle, on which
/// evicting the least recently used one would miss every time.
struct Cache {
    capacity: usize,
    entries: Vec<(Box<[u8]>, Compiled)>,
    positions: AHashMap<Box<[u8]>, usize>,
    misses: u64,
}

impl Cache {
    fn new(capacity: usize) -> Self {
        Self {
            capacity,
            entries: Vec::new(),
            positions: AHashMap::new(),
            misses: 0,
        }
    }

    fn get(&mut self, pattern: &[u8]) -> &Compiled {
        if let Some(&position) = self.positions.get(pattern) {
            return &self.entries[position].1;
        }
        self.misses += 1;
        let (entry, mut position) = ((pattern.into(), compile(pattern)), self.entries.len());
        if position < self.capacity {
            self.entries.push(entry);
        } else {
            position = self.positions.hasher().hash_one(self.misses) as usize % self.capacity;
            let (evicted, _) = std::mem::replace(&mut self.entries[position], entry);
            self.positions.remove(&evicted);
        }
        self.positions.insert(pattern.into(), position);
        &self.entries[position].1
    }
}

/// The malformed patterns that evaluations have met, as a warning for each.
#[derive(Debug, Default)]
pub struct MalformedPatterns {
    met: Mutex<BTreeMap<Vec<u8>, Diagnostic>>,
    /// The messages that checking has given, which cover the patterns that are literals.
    given: Mutex<BTreeSet<String>>,
}

/// The message about a malformed pattern.
pub(crate) fn complaint(pattern: &[u8], cause: &str) -> String {
    format!("{COMPLAINT} {} is malformed: {cause}", quoted(pattern))
}

impl MalformedPatterns {
    /// Records a warning. Past the limit it keeps the patterns that sort first, so that the warnings
    /// do not depend on the order of evaluation.
    pub(crate) fn note(&self, call: &Span, pattern: &[u8], cause: &str) {
        let mut warnings = self.met.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains_key(pattern) {
            let warning = Diagnostic::at(call, complaint(pattern, cause)).warning();
            warnings.insert(
                pattern.to_vec(),
                warning.help("neither `match` nor `!match` holds for it"),
            );
            if warnings.len() > MAX_DIAGNOSTICS {
                warnings.pop_last();
            }
        }
    }

    /// Keeps [`MalformedPatterns::take`] from saying again what one of `warnings` says.
    pub fn never_repeat(&self, warnings: &[Diagnostic]) {
        let mut given = self.given.lock().unwrap_or_else(PoisonError::into_inner);
        let messages = warnings.iter().map(Diagnostic::message);
        given.extend(
            messages
                .filter(|it| it.starts_with(COMPLAINT))
                .map(str::to_owned),
        );
        while given.len() > MAX_REMEMBERED {
            given.pop_last();
        }
    }

    pub fn take(&self) -> Vec<Diagnostic> {
        let mut warnings = self.met.lock().unwrap_or_else(PoisonError::into_inner);
        let given = self.given.lock().unwrap_or_else(PoisonError::into_inner);
        let met = std::mem::take(&mut *warnings).into_values();
        met.filter(|warning| !given.contains(warning.message()))
            .collect()
    }
}

//! Records, and the branches of algebraic data types.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ahash::AHashMap;

use super::Value;

/// Runs one level of a recursion that may need more stack than the thread has.
#[inline]
pub fn deeply<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 4 << 20, level)
}

/// A record `[a, b]` or a branch `$Name(a, b)`. It clones in O(1).
#[derive(Clone)]
pub struct Record(Arc<Contents>);

struct Contents {
    branch: Option<Box<str>>,
    fields: Vec<Value>,
}

impl Record {
    /// The most bytes of a record that is written or shown. Records share their parts, so a few
    /// dozen of them can stand for more text than any disk holds.
    pub const MAX_TEXT: usize = 64 << 20;

    /// The record `[fields]`.
    pub fn new(fields: impl IntoIterator<Item = Value>) -> Self {
        Self(Arc::new(Contents {
            branch: None,
            fields: fields.into_iter().collect(),
        }))
    }

    /// The branch `$name(fields)`.
    pub fn of_branch(name: &str, fields: impl IntoIterator<Item = Value>) -> Self {
        Self(Arc::new(Contents {
            branch: Some(name.into()),
            fields: fields.into_iter().collect(),
        }))
    }

    /// The name of the branch, without `$`, or `None` for a record.
    pub fn branch(&self) -> Option<&str> {
        self.0.branch.as_deref()
    }

    /// The fields, in the order of their declaration.
    pub fn fields(&self) -> &[Value] {
        &self.0.fields
    }

    /// Whether its text has at most [`Record::MAX_TEXT`] bytes. Long shared parts are measured once.
    #[doc(hidden)]
    pub fn is_printable(&self) -> bool {
        self.text_length(&mut AHashMap::new()) <= Self::MAX_TEXT
    }

    fn text_length(&self, known: &mut AHashMap<*const Contents, usize>) -> usize {
        /// A shorter part is cheaper to measure again than to remember.
        const REMEMBERED: usize = 256;
        if let Some(&length) = known.get(&Arc::as_ptr(&self.0)) {
            return length;
        }
        // Each field brings two marks: the brackets, or a comma and a space.
        let marks = 2 * self.fields().len();
        let own = (self.branch()).map_or(marks.max(2), |name| 1 + name.len() + marks);
        let lengths = self.fields().iter().map(|field| match field {
            Value::Record(inner) => deeply(|| inner.text_length(known)),
            Value::Symbol(text) => text.len(),
            _ => field.to_string().len(),
        });
        let length = lengths.fold(own, usize::saturating_add);
        if length >= REMEMBERED && Arc::strong_count(&self.0) > 1 {
            known.insert(Arc::as_ptr(&self.0), length);
        }
        length
    }

    /// Orders records by branch, and then by fields.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        (self.branch().cmp(&other.branch()))
            .then_with(|| deeply(|| self.fields().cmp(other.fields())))
    }

    /// Appends the record as a fact file holds it.
    pub(super) fn write_unquoted(&self, out: &mut String) {
        let (open, close) = match (self.branch(), self.fields()) {
            (None, _) => ("[".to_owned(), "]"),
            (Some(name), []) => (format!("${name}"), ""),
            (Some(name), _) => (format!("${name}("), ")"),
        };
        out.push_str(&open);
        for (position, field) in self.fields().iter().enumerate() {
            if position > 0 {
                out.push_str(", ");
            }
            match field {
                Value::Record(inner) => deeply(|| inner.write_unquoted(out)),
                _ => out.push_str(&field.to_string()),
            }
        }
        out.push_str(close);
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        deeply(|| self.fields.clear());
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.compare(other).is_eq()
    }
}

impl Eq for Record {}

impl Hash for Record {
    fn hash<H: Hasher>(&self, state: &mut H) {
        deeply(|| (self.branch(), self.fields()).hash(state));
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Value::Record(self.clone()).literal())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_measured_length_is_that_of_the_text() {
        let leaf = Record::of_branch("Leaf", []).into();
        let mut record = Record::new([leaf, Record::new([]).into(), "ab".into(), Value::Nil]);
        for level in 0..8_i64 {
            let part = Value::from(record);
            record = Record::of_branch("Node", [part.clone(), level.into(), 0.1.into(), part]);
            let text = Value::from(record.clone()).to_string();
            assert_eq!(record.text_length(&mut AHashMap::new()), text.len());
        }
    }

    #[test]
    fn a_message_elides_a_record_past_the_limit() {
        let double = |part: Value, _| Record::new([part.clone(), part]).into();
        assert_eq!((0..100).fold(Value::Nil, double).literal(), "[…]");
    }
}

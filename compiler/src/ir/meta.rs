//! Source locations and named attributes.

use std::fmt;
use std::sync::Arc;

use super::{Accesses, Name};

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The name of the file.
    pub file: Name,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}

impl Location {
    /// A place.
    pub fn new(file: Name, line: u32, column: u32) -> Self {
        Self { file, line, column }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The location and the attributes of a function, a continuation, a binding or an exit.
///
/// An attribute has a name and a text, which is empty for a flag. Cloning is O(1).
/// `trielogc experiment deps` sees each use of an attribute by its name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meta(Option<Arc<Contents>>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Contents {
    location: Option<Location>,
    /// Sorted by name.
    attributes: Vec<(Name, Name)>,
}

impl Meta {
    /// Marks a jump or a return that the source did not have, and that a run does not count.
    pub const FREE: &str = "free";
    /// Marks a binding that may trap in general, but cannot where it stands. It may be dropped.
    pub const SAFE: &str = "safe";
    /// Marks a binding whose result is an integer and no pointer, or a store of such a value.
    pub(crate) const INTEGER: &str = "int";
    /// On an `is_int`: a count. Where it stands, its operand is a block or an integer from 0 and below that.
    pub(crate) const CONSTANTS: &str = "constants";
    /// Marks a call that is not to be replaced by a copy of its callee.
    pub(crate) const NOINLINE: &str = "noinline";

    /// A location with no attributes.
    pub fn at(location: Location) -> Self {
        Self(Some(Arc::new(Contents {
            location: Some(location),
            attributes: Vec::new(),
        })))
    }

    /// Where it came from.
    pub fn location(&self) -> Option<&Location> {
        self.0.as_ref()?.location.as_ref()
    }

    /// The text of an attribute.
    pub fn get(&self, name: &str) -> Option<&str> {
        Accesses::note_read(name);
        self.attributes()
            .find(|(known, _)| *known == name)
            .map(|(_, text)| text)
    }

    /// Whether it has an attribute.
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Adds or replaces an attribute.
    pub fn set(&mut self, name: &str, text: &str) {
        Accesses::note_write(name);
        let attributes = &mut Arc::make_mut(self.0.get_or_insert_default()).attributes;
        match attributes.binary_search_by(|(known, _)| (**known).cmp(name)) {
            Ok(place) => attributes[place].1 = text.into(),
            Err(place) => attributes.insert(place, (name.into(), text.into())),
        }
    }

    /// Removes an attribute, if it is there.
    pub fn remove(&mut self, name: &str) {
        if self.attributes().any(|(known, _)| known == name) {
            Accesses::note_write(name);
            Arc::make_mut(self.0.get_or_insert_default())
                .attributes
                .retain(|(known, _)| &**known != name);
        }
    }

    /// The same with a flag added.
    #[must_use]
    pub fn with(mut self, flag: &str) -> Self {
        self.set(flag, "");
        self
    }

    /// All attributes, by name.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .flat_map(|contents| &contents.attributes)
            .map(|(name, text)| (&**name, &**text))
    }
}

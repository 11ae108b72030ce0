//! The values that columns hold.

use std::fmt;
use std::sync::Arc;

/// The primitive type of a column or an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Type {
    /// A signed 64-bit integer.
    Number,
    /// An unsigned 64-bit integer.
    Unsigned,
    /// A string of bytes.
    Symbol,
}

/// One column of one fact.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Value {
    /// A `number`.
    Number(i64),
    /// An `unsigned`.
    Unsigned(u64),
    /// A `symbol`, which need not be UTF-8.
    Symbol(Arc<[u8]>),
}

/// A [`Value`] that borrows its text, for bulk input and output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cell<'a> {
    Number(i64),
    Unsigned(u64),
    Symbol(&'a [u8]),
}

impl Type {
    /// The types in brackets, for a message.
    pub(crate) fn list(types: impl IntoIterator<Item = Self>) -> String {
        let names: Vec<String> = types.into_iter().map(|ty| ty.to_string()).collect();
        format!("({})", names.join(", "))
    }
}

impl Value {
    /// The type of the columns that can hold this value.
    pub fn ty(&self) -> Type {
        self.cell().ty()
    }

    /// The value as a program writes it.
    pub(crate) fn literal(&self) -> String {
        let Self::Symbol(_) = self else {
            return self.to_string();
        };
        let mut literal = String::from('"');
        for character in self.to_string().chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => literal.extend(character.escape_default()),
                _ => literal.push(character),
            }
        }
        literal + "\""
    }

    pub(crate) fn cell(&self) -> Cell<'_> {
        match self {
            Self::Number(n) => Cell::Number(*n),
            Self::Unsigned(n) => Cell::Unsigned(*n),
            Self::Symbol(text) => Cell::Symbol(text),
        }
    }
}

impl Cell<'_> {
    pub fn ty(self) -> Type {
        match self {
            Self::Number(_) => Type::Number,
            Self::Unsigned(_) => Type::Unsigned,
            Self::Symbol(_) => Type::Symbol,
        }
    }

    pub fn to_value(self) -> Value {
        match self {
            Self::Number(n) => Value::Number(n),
            Self::Unsigned(n) => Value::Unsigned(n),
            Self::Symbol(text) => Value::Symbol(text.into()),
        }
    }
}

impl From<i64> for Value {
    fn from(n: i64) -> Self {
        Self::Number(n)
    }
}

impl From<u64> for Value {
    fn from(n: u64) -> Self {
        Self::Unsigned(n)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Symbol(text.as_bytes().into())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "number",
            Self::Unsigned => "unsigned",
            Self::Symbol => "symbol",
        })
    }
}

/// Prints the value as a fact file holds it: symbols have no quotes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(n) => n.fmt(f),
            Self::Unsigned(n) => n.fmt(f),
            Self::Symbol(text) => String::from_utf8_lossy(text).fmt(f),
        }
    }
}

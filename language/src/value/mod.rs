//! The values that columns hold.

mod convert;
mod hexadecimal;
pub mod key;
mod kinds;
mod record;
mod shape;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use hexadecimal::{Misfit, hexadecimal_float};
pub(crate) use kinds::Kinds;
pub use record::Record;
pub use record::deeply;
pub use shape::{Form, RecordType, RecordTypes, Shape, Slot};

/// The primitive type of a column or an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// A signed 64-bit integer.
    Number,
    /// An unsigned 64-bit integer.
    Unsigned,
    /// A string of bytes.
    Symbol,
    /// A 64-bit floating-point number.
    Float,
    /// A record type or an algebraic data type.
    Record,
}

/// One column of one fact. Two floats are equal if their bits are.
#[derive(Clone)]
pub enum Value {
    /// A `number`.
    Number(i64),
    /// An `unsigned`.
    Unsigned(u64),
    /// A `symbol`, which need not be UTF-8.
    Symbol(Arc<[u8]>),
    /// A `float`.
    Float(f64),
    /// `nil`, which every record type has.
    Nil,
    /// A record, or a branch of an algebraic data type.
    Record(Record),
}

/// As a derived one would, but with a symbol as text.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(n) => write!(f, "Number({n})"),
            Self::Unsigned(n) => write!(f, "Unsigned({n})"),
            Self::Symbol(bytes) => match str::from_utf8(bytes) {
                Ok(text) => write!(f, "Symbol({text:?})"),
                Err(_) => write!(f, "Symbol(b\"{}\")", bytes.escape_ascii()),
            },
            Self::Float(x) => write!(f, "Float({x:?})"),
            Self::Nil => f.write_str("Nil"),
            Self::Record(record) => f.debug_tuple("Record").field(record).finish(),
        }
    }
}

impl Type {
    /// The types in brackets, for a message.
    #[doc(hidden)]
    pub fn list(types: impl IntoIterator<Item = Self>) -> String {
        let names: Vec<String> = types.into_iter().map(|ty| ty.to_string()).collect();
        format!("({})", names.join(", "))
    }
}

impl Value {
    /// The type of the columns that can hold this value.
    pub fn ty(&self) -> Type {
        match self {
            Self::Number(_) => Type::Number,
            Self::Unsigned(_) => Type::Unsigned,
            Self::Symbol(_) => Type::Symbol,
            Self::Float(_) => Type::Float,
            Self::Nil | Self::Record(_) => Type::Record,
        }
    }

    /// Whether it is anything but a record past [`Record::MAX_TEXT`].
    #[doc(hidden)]
    pub fn is_printable(&self) -> bool {
        !matches!(self, Self::Record(record) if !record.is_printable())
    }

    /// The value as a program writes it, or `[…]` for a record that is too long to print.
    #[doc(hidden)]
    pub fn literal(&self) -> String {
        if !self.is_printable() {
            return "[…]".to_owned();
        }
        let mut literal = Vec::new();
        self.write_literal(&mut literal);
        String::from_utf8_lossy(&literal).into_owned()
    }

    /// [`Value::literal`] as bytes, at any length.
    #[doc(hidden)]
    pub fn write_literal(&self, out: &mut Vec<u8>) {
        match self {
            Self::Symbol(text) => {
                out.push(b'"');
                for &byte in text.iter() {
                    match byte {
                        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => out.extend(byte.escape_ascii()),
                        _ => out.push(byte),
                    }
                }
                out.push(b'"');
            }
            // A program's floats have a point and no exponent.
            Self::Float(x) if x.fract() == 0.0 => out.extend(format!("{x}.0").bytes()),
            Self::Float(x) if x.is_finite() => out.extend(x.to_string().bytes()),
            Self::Record(record) => {
                let (open, close) = match record.branch() {
                    Some(name) => (format!("${name}("), b')'),
                    None => ("[".to_owned(), b']'),
                };
                out.extend(open.bytes());
                for (position, field) in record.fields().iter().enumerate() {
                    if position > 0 {
                        out.extend(b", ");
                    }
                    deeply(|| field.write_literal(out));
                }
                out.push(close);
            }
            _ => out.extend(self.to_string().bytes()),
        }
    }
}

/// A float as C's `%.17g` prints it, which reads back to the same bits.
pub fn float_text(x: f64) -> String {
    if !x.is_finite() {
        let sign = if x.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if x.is_nan() { "nan" } else { "inf" });
    }
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{x:.16e}");
    let (digits, exponent) = scientific.split_once('e').expect("an exponent");
    match exponent.parse::<i32>().expect("a whole exponent") {
        exponent @ -4..17 => trimmed(&format!("{x:.*}", (16 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

/// Floats are in the total order of their bits, and `nil` comes before every record.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.cmp(b),
            (Self::Unsigned(a), Self::Unsigned(b)) => a.cmp(b),
            (Self::Symbol(a), Self::Symbol(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Record(a), Self::Record(b)) => a.compare(b),
            (Self::Nil, Self::Record(_)) => Ordering::Less,
            (Self::Record(_), Self::Nil) => Ordering::Greater,
            _ => self.ty().cmp(&other.ty()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Number(n) => n.hash(state),
            Self::Unsigned(n) => n.hash(state),
            Self::Symbol(text) => text.hash(state),
            Self::Float(x) => x.to_bits().hash(state),
            Self::Nil => state.write_u8(0),
            Self::Record(record) => record.hash(state),
        }
    }
}

impl From<f64> for Value {
    fn from(x: f64) -> Self {
        Self::Float(x)
    }
}

impl From<Record> for Value {
    fn from(record: Record) -> Self {
        Self::Record(record)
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

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "number",
            Self::Unsigned => "unsigned",
            Self::Symbol => "symbol",
            Self::Float => "float",
            Self::Record => "record",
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
            Self::Float(x) => float_text(*x).fmt(f),
            Self::Nil => "nil".fmt(f),
            Self::Record(record) => {
                let mut text = String::new();
                record.write_unquoted(&mut text);
                text.fmt(f)
            }
        }
    }
}

//! Values that borrow their contents, for bulk input and output.

use std::cmp::Ordering;
use std::fmt;

use ahash::AHashMap;

use super::record::StoredRecord;
use crate::value::{Record, Type, Value, deeply, float_text};

/// A [`Value`] that borrows its contents.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Number(i64),
    Unsigned(u64),
    Symbol(&'a [u8]),
    Float(f64),
    Nil,
    Record(Parts<'a>),
}

/// A record or a branch, which is taken apart only as far as it is asked for.
#[derive(Clone, Copy)]
pub(crate) enum Parts<'a> {
    Owned(&'a Record),
    Stored(StoredRecord<'a>),
}

impl<'a> Parts<'a> {
    /// The name of the branch, without `$`, or `None` for a record; and the fields.
    #[inline]
    pub fn open(self) -> (Option<&'a str>, impl ExactSizeIterator<Item = Cell<'a>>) {
        let (branch, owned, stored): (_, &[Value], _) = match self {
            Self::Owned(record) => (record.branch(), record.fields(), None),
            Self::Stored(record) => {
                let (branch, fields) = record.open();
                (branch, &[], Some(fields))
            }
        };
        let count = stored.map_or(owned.len(), |fields| fields.len());
        let field =
            move |at: usize| stored.map_or_else(|| Cell::of(&owned[at]), |fields| fields.get(at));
        (branch, (0..count).map(field))
    }

    /// The parts that a large record shares stay shared, or it could grow exponentially.
    pub fn to_record(self) -> Record {
        self.copy(&mut Copies::default())
    }

    fn copy(self, copies: &mut Copies) -> Record {
        let id = match self {
            Self::Owned(record) => return record.clone(),
            Self::Stored(record) => record.id(),
        };
        if let Some(record) = copies.large.as_ref().and_then(|large| large.get(&id)) {
            return record.clone();
        }
        let ((branch, fields), before) = (self.open(), copies.count);
        copies.count += 1 + fields.len();
        let fields = fields.map(|field| match field {
            Cell::Record(inner) => Value::Record(inner.copy(copies)),
            _ => field.to_value(),
        });
        let record = deeply(|| match branch {
            None => Record::new(fields),
            Some(name) => Record::of_branch(name, fields),
        });
        if copies.count - before >= Copies::LARGE {
            (copies.large.get_or_insert_default()).insert(id, record.clone());
        }
        record
    }
}

/// The stored records that have been copied for one value.
#[derive(Default)]
struct Copies {
    /// Records and fields so far.
    count: usize,
    large: Option<AHashMap<u64, Record>>,
}

impl Copies {
    /// A record that took fewer steps to copy is not worth remembering.
    const LARGE: usize = 64;
}

impl<'a> Cell<'a> {
    pub fn of(value: &'a Value) -> Self {
        match value {
            Value::Number(n) => Self::Number(*n),
            Value::Unsigned(n) => Self::Unsigned(*n),
            Value::Symbol(text) => Self::Symbol(text),
            Value::Float(x) => Self::Float(*x),
            Value::Nil => Self::Nil,
            Value::Record(record) => Self::Record(Parts::Owned(record)),
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Number(_) => Type::Number,
            Self::Unsigned(_) => Type::Unsigned,
            Self::Symbol(_) => Type::Symbol,
            Self::Float(_) => Type::Float,
            Self::Nil | Self::Record(_) => Type::Record,
        }
    }

    pub fn to_value(self) -> Value {
        match self {
            Self::Number(n) => Value::Number(n),
            Self::Unsigned(n) => Value::Unsigned(n),
            Self::Symbol(text) => Value::Symbol(text.into()),
            Self::Float(x) => Value::Float(x),
            Self::Nil => Value::Nil,
            Self::Record(parts) => Value::Record(parts.to_record()),
        }
    }

    /// [`Value::is_printable`], which copies only a record that may be near the limit.
    #[inline]
    pub fn is_printable(self) -> bool {
        match self {
            Self::Record(parts) => {
                self.room_left(Record::MAX_TEXT).is_some() || parts.to_record().is_printable()
            }
            _ => true,
        }
    }

    /// What is left of `room` after an upper bound on the length of the text.
    fn room_left(self, room: usize) -> Option<usize> {
        /// The longest number, with the marks around it.
        const FIELD: usize = 26;
        match self {
            Self::Symbol(text) => room.checked_sub(FIELD + text.len()),
            Self::Record(parts) => {
                let (branch, mut fields) = parts.open();
                let room = room.checked_sub(FIELD + branch.map_or(0, str::len))?;
                deeply(|| fields.try_fold(room, |room, field| field.room_left(room)))
            }
            _ => room.checked_sub(FIELD),
        }
    }

    /// Appends the cell, and leaves each symbol in it to `symbol`.
    pub fn print_with(self, out: &mut Vec<u8>, symbol: &mut dyn FnMut(&[u8], &mut Vec<u8>)) {
        let mut digits = itoa::Buffer::new();
        match self {
            Self::Number(n) => out.extend_from_slice(digits.format(n).as_bytes()),
            Self::Unsigned(n) => out.extend_from_slice(digits.format(n).as_bytes()),
            Self::Symbol(text) => symbol(text, out),
            Self::Float(x) => out.extend_from_slice(float_text(x).as_bytes()),
            Self::Nil => out.extend_from_slice(b"nil"),
            Self::Record(parts) => {
                let (branch, fields) = parts.open();
                let [open, close] = match branch {
                    None => *b"[]",
                    Some(name) => {
                        out.push(b'$');
                        out.extend_from_slice(name.as_bytes());
                        if fields.len() == 0 {
                            return;
                        }
                        *b"()"
                    }
                };
                out.push(open);
                for (position, field) in fields.enumerate() {
                    if position > 0 {
                        out.extend_from_slice(b", ");
                    }
                    match field {
                        Self::Record(_) => deeply(|| field.print_with(out, symbol)),
                        _ => field.print_with(out, symbol),
                    }
                }
                out.push(close);
            }
        }
    }
}

/// The order of [`Value`].
impl Ord for Cell<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Number(a), Self::Number(b)) => a.cmp(&b),
            (Self::Unsigned(a), Self::Unsigned(b)) => a.cmp(&b),
            (Self::Symbol(a), Self::Symbol(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(&b),
            (Self::Record(a), Self::Record(b)) => {
                let ((our_branch, ours), (their_branch, theirs)) = (a.open(), b.open());
                (our_branch.cmp(&their_branch)).then_with(|| deeply(|| ours.cmp(theirs)))
            }
            (Self::Nil, Self::Record(_)) => Ordering::Less,
            (Self::Record(_), Self::Nil) => Ordering::Greater,
            (a, b) => a.ty().cmp(&b.ty()),
        }
    }
}

impl PartialOrd for Cell<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cell<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cell<'_> {}

impl fmt::Debug for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(f)
    }
}

//! Constants and symbols.

use std::sync::Arc;

use trielog_runtime::heap::{Header, Shape};
use trielog_runtime::scalar::Scalar;

use super::{Boxed, Integer, Kind, Name, tag};

/// A value that is known before the run. Floats are held, and so compared, by their bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Const {
    /// A [`Kind::VALUE`] that is an integer, within 63 bits.
    Int(i64),
    /// A [`Kind::BOOL`].
    Bool(bool),
    /// A [`Kind::CHAR`].
    Char(char),
    /// A [`Kind::I64`].
    I64(i64),
    /// A [`Kind::I32`].
    I32(i32),
    /// A [`Kind::BIG`].
    Big(Integer),
    /// A [`Kind::F64`].
    F64(u64),
    /// A [`Kind::F32`].
    F32(u32),
    /// A [`Kind::STR`].
    Str(Arc<str>),
    /// A [`Kind::VALUE`] that is never changed or allocated. Equal data is one object.
    Data(Arc<Data>),
    /// A top-level function, as a [`Kind::VALUE`].
    Function(Name),
    /// A function of the runtime, which takes all its arguments at once and can only be called.
    External(Name),
    /// A variable that was never set. It may be passed to a handler. What any other use does depends
    /// on the [dialect](super::Dialect).
    Undef(Kind),
}

/// Static data.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Data {
    /// A tag, and fields that are values.
    Block(u8, Vec<Const>),
    /// An OCaml string.
    Bytes(Vec<u8>),
    /// A box, and the number in it.
    Boxed(Boxed, Const),
    /// An array of unboxed floats, by their bits.
    Floats(Vec<u64>),
}

impl Const {
    /// A [`Kind::F64`].
    pub fn f64(x: f64) -> Self {
        Self::F64(x.to_bits())
    }

    /// The constant of `kind` that a switch takes for `n`, if there is one.
    pub fn integer(kind: Kind, n: i64) -> Option<Self> {
        match kind {
            Kind::VALUE => (n << 1 >> 1 == n).then_some(Self::Int(n)),
            Kind::BOOL => matches!(n, 0 | 1).then_some(Self::Bool(n == 1)),
            Kind::CHAR => u32::try_from(n)
                .ok()
                .and_then(char::from_u32)
                .map(Self::Char),
            Kind::I64 => Some(Self::I64(n)),
            Kind::I32 => n.try_into().ok().map(Self::I32),
            _ => None,
        }
    }

    /// The key that a switch takes this for, if it is an integer, a bool or a char.
    pub fn as_integer(&self) -> Option<i64> {
        match *self {
            Self::Int(n) | Self::I64(n) => Some(n),
            Self::Bool(b) => Some(b.into()),
            Self::Char(c) => Some(u32::from(c).into()),
            Self::I32(n) => Some(n.into()),
            _ => None,
        }
    }

    /// Its value, if it is a number, a bool, a char or a string.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        Some(match *self {
            Self::Int(n) => Scalar::Int(n),
            Self::Bool(b) => Scalar::Bool(b),
            Self::Char(c) => Scalar::Char(c),
            Self::I64(n) => Scalar::I64(n),
            Self::I32(n) => Scalar::I32(n),
            Self::Big(ref n) => Scalar::Big(n.0.clone()),
            Self::F64(bits) => Scalar::F64(bits),
            Self::F32(bits) => Scalar::F32(bits),
            Self::Str(ref text) => Scalar::Str(text.clone()),
            Self::Data(_) | Self::Function(_) | Self::External(_) | Self::Undef(_) => return None,
        })
    }

    pub(crate) fn of_scalar(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Int(n) => Self::Int(n),
            Scalar::Bool(b) => Self::Bool(b),
            Scalar::Char(c) => Self::Char(c),
            Scalar::I64(n) => Self::I64(n),
            Scalar::I32(n) => Self::I32(n),
            Scalar::Big(n) => Self::Big(Integer(n)),
            Scalar::F64(bits) => Self::F64(bits),
            Scalar::F32(bits) => Self::F32(bits),
            Scalar::Str(text) => Self::Str(text),
        }
    }

    /// Its kind.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Int(_) | Self::Data(_) | Self::Function(_) | Self::External(_) => Kind::VALUE,
            Self::Bool(_) => Kind::BOOL,
            Self::Char(_) => Kind::CHAR,
            Self::I64(_) => Kind::I64,
            Self::I32(_) => Kind::I32,
            Self::Big(_) => Kind::BIG,
            Self::F64(_) => Kind::F64,
            Self::F32(_) => Kind::F32,
            Self::Str(_) => Kind::STR,
            Self::Undef(kind) => *kind,
        }
    }
}

impl From<Data> for Const {
    fn from(data: Data) -> Self {
        Self::Data(Arc::new(data))
    }
}

impl Data {
    /// The deepest nesting of blocks that is read. A list nests as deep as it is long.
    pub const MAX_NESTING: usize = 12_000;

    /// The tag of a function, and of the block that stands for one in control-flow form.
    pub const CLOSURE_TAG: u8 = tag::CLOSURE;

    /// The header and the words of its object, given the word of each constant in it.
    pub(crate) fn laid_out(&self, mut word: impl FnMut(&Const) -> u64) -> (Header, Vec<u64>) {
        match self {
            Self::Block(tag, fields) => (
                Header::block(*tag, fields.len()),
                fields.iter().map(word).collect(),
            ),
            Self::Bytes(bytes) => {
                let (whole, rest) = bytes.as_chunks();
                let mut last = [0; 8];
                last[..rest.len()].copy_from_slice(rest);
                let words = whole.iter().copied().chain([last]).map(u64::from_ne_bytes);
                (Header::bytes(bytes.len()), words.collect())
            }
            Self::Boxed(boxed, number) => (Header::new(boxed.shape(), 1), vec![word(number)]),
            Self::Floats(floats) => (Header::new(Shape::Floats, floats.len()), floats.clone()),
        }
    }

    /// Its tag, as OCaml numbers them.
    pub(crate) fn tag(&self) -> u8 {
        match self {
            Self::Block(tag, _) => *tag,
            Self::Bytes(_) => tag::STRING,
            Self::Boxed(boxed, _) => boxed.tag(),
            Self::Floats(_) => tag::FLOATS,
        }
    }
}

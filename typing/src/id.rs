//! Names and constants, and the 64-bit codes that stand for them in tables.

use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

use ahash::AHashMap;
use trielog::raw::{serial_key, serial_of};

/// A value that is known outright. Two different constants are never equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Const {
    /// An integer.
    Int(i64),
    /// Any other value, such as a float or a string, by a number that the client gives it.
    Opaque(u64),
}

/// A constant, a name that the client has declared, or a hidden name.
///
/// A name always stands for the same value. Ids sort in order of preference: constants, then
/// declared names from the oldest on, then hidden ones. They print as `7`, `#7`, `x7` and `?7`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(Kind);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Kind {
    Int(i64),
    Opaque(u64),
    Name(Code, SchemaId),
}

/// Tells schemas apart, so that each can refuse the tables and names of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SchemaId(u32);

impl Default for SchemaId {
    fn default() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Id {
    /// An integer constant.
    pub const fn int(n: i64) -> Self {
        Self(Kind::Int(n))
    }

    /// A [constant of the client's own](Const::Opaque).
    pub const fn opaque(n: u64) -> Self {
        Self(Kind::Opaque(n))
    }

    /// The constant, if this is one. [`Env::constant`](crate::Env::constant) also follows aliases.
    pub fn as_const(self) -> Option<Const> {
        match self.0 {
            Kind::Int(n) => Some(Const::Int(n)),
            Kind::Opaque(n) => Some(Const::Opaque(n)),
            Kind::Name(..) => None,
        }
    }

    /// Whether this names a value that exists, but that the client has not declared.
    pub fn is_hidden(self) -> bool {
        matches!(self.0, Kind::Name(code, _) if is_hidden(code))
    }
}

impl From<Const> for Id {
    fn from(constant: Const) -> Self {
        match constant {
            Const::Int(n) => Self::int(n),
            Const::Opaque(n) => Self::opaque(n),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Kind::Int(n) => write!(f, "{n}"),
            Kind::Opaque(n) => write!(f, "#{n}"),
            Kind::Name(code, _) if is_hidden(code) => write!(f, "?{}", serial_of(code % SCOPE)),
            Kind::Name(code, _) => write!(f, "x{}", serial_of(code % SCOPE)),
        }
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An [`Id`] as a key of the engine. Of two codes in one class, the smaller is preferred.
pub(crate) type Code = u64;
pub(crate) type Codes = smallvec::SmallVec<[Code; 4]>;

/// `items.iter().map(code).collect()`, with fast paths for one and two items. Most keys are that
/// short, and collecting them would cost more than the lookup that follows.
#[inline(always)]
pub(crate) fn map_codes<T: Copy>(items: &[T], mut code: impl FnMut(T) -> Code) -> Codes {
    match *items {
        [a] => Codes::from_buf_and_len([code(a), 0, 0, 0], 1),
        [a, b] => Codes::from_buf_and_len([code(a), code(b), 0, 0], 2),
        _ => items.iter().copied().map(code).collect(),
    }
}

// Where each kind of code starts. Integers of magnitude below 2^59 come first, as offsets from
// `ZERO`. Constants precede declared names and those precede hidden ones, so the least code of a
// class is its preferred id.
const ZERO: Code = 1 << 59;
const OPAQUE: Code = 1 << 60;
const LARGE: Code = 2 << 60;
const DECLARED: Code = 4 << 60;
const HIDDEN: Code = 8 << 60;
/// A name's code has the depth of its [scope](crate::Env::begin_scope) in the digit of a trie that
/// starts here, and its serial number below.
const SCOPE: Code = 1 << 54;
pub(crate) const MAX_SCOPE: u8 = 63;

pub(crate) fn is_constant(code: Code) -> bool {
    code < DECLARED
}

pub(crate) fn is_hidden(code: Code) -> bool {
    code >= HIDDEN
}

/// The codes of one schema, which all its environments share.
#[derive(Default)]
pub(crate) struct Names {
    pub schema: SchemaId,
    next: AtomicU64,
    /// The constants that are too large to be their own codes.
    large: RwLock<(Vec<Const>, AHashMap<Const, Code>)>,
}

impl Names {
    pub fn declared(&self, scope: u8) -> Code {
        DECLARED + SCOPE * Code::from(scope) + self.serial()
    }

    pub fn hidden(&self, scope: u8) -> Code {
        HIDDEN + SCOPE * Code::from(scope) + self.serial()
    }

    /// A key that is greater than all earlier ones.
    pub fn serial(&self) -> u64 {
        serial_key(self.next.fetch_add(1, Ordering::Relaxed))
    }

    #[inline]
    pub fn code(&self, id: Id) -> Code {
        match id.0 {
            Kind::Name(code, schema) => {
                assert!(schema == self.schema, "this name is of another schema");
                code
            }
            Kind::Int(n) if n.unsigned_abs() < ZERO => ZERO.wrapping_add_signed(n),
            Kind::Opaque(n) if n < LARGE - OPAQUE => OPAQUE + n,
            Kind::Int(n) => self.intern(Const::Int(n)),
            Kind::Opaque(n) => self.intern(Const::Opaque(n)),
        }
    }

    #[inline]
    pub fn id(&self, code: Code) -> Id {
        match code {
            ..OPAQUE => Id::int(code.wrapping_sub(ZERO) as i64),
            OPAQUE..LARGE => Id::opaque(code - OPAQUE),
            LARGE..DECLARED => self.large.read().unwrap_or_else(PoisonError::into_inner).0
                [(code - LARGE) as usize]
                .into(),
            DECLARED.. => Id(Kind::Name(code, self.schema)),
        }
    }

    #[cold]
    fn intern(&self, constant: Const) -> Code {
        let (constants, codes) = &mut *self.large.write().unwrap_or_else(PoisonError::into_inner);
        *codes.entry(constant).or_insert_with(|| {
            constants.push(constant);
            LARGE + constants.len() as u64 - 1
        })
    }
}

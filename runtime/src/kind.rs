//! The static types of variables.

use std::fmt;

/// What a variable may hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    /// An index into `NAMES`.
    base: u8,
    pointers: u8,
}

const NAMES: [&str; 9] = [
    "value", "bool", "char", "i64", "i32", "big", "f64", "f32", "str",
];

impl Kind {
    /// OCaml's uniform value: an integer of 63 bits, a block, an array, bytes, a box or a function.
    pub const VALUE: Self = Self::base(0);
    /// False or true. It [fits](Kind::fits) a value, as 0 or 1.
    pub const BOOL: Self = Self::base(1);
    /// A Unicode scalar.
    pub const CHAR: Self = Self::base(2);
    /// A wrapping integer of 64 bits.
    pub const I64: Self = Self::base(3);
    /// A wrapping integer of 32 bits.
    pub const I32: Self = Self::base(4);
    /// An integer of any size.
    pub const BIG: Self = Self::base(5);
    /// An IEEE binary64.
    pub const F64: Self = Self::base(6);
    /// An IEEE binary32.
    pub const F32: Self = Self::base(7);
    /// An immutable string of code points.
    pub const STR: Self = Self::base(8);

    const fn base(base: u8) -> Self {
        Self { base, pointers: 0 }
    }

    /// The kind that displays as `name`, unless that is a pointer.
    #[doc(hidden)]
    pub fn from_name(name: &str) -> Option<Self> {
        NAMES
            .iter()
            .position(|known| *known == name)
            .map(|base| Self::base(base as u8))
    }

    /// A Bril pointer to this kind. `None` past 255 levels.
    pub fn pointer(self) -> Option<Self> {
        Some(Self {
            pointers: self.pointers.checked_add(1)?,
            ..self
        })
    }

    /// What it points to, if it is a pointer.
    pub fn pointee(self) -> Option<Self> {
        Some(Self {
            pointers: self.pointers.checked_sub(1)?,
            ..self
        })
    }

    /// As errors show them: `(i64, bool)`.
    #[doc(hidden)]
    pub fn list(kinds: &[Self]) -> String {
        let names: Vec<String> = kinds.iter().map(Self::to_string).collect();
        format!("({})", names.join(", "))
    }

    /// Whether `given` are as many as `wanted`, and each [fits](Kind::fits).
    #[doc(hidden)]
    pub fn all_fit(given: &[Self], wanted: &[Self]) -> bool {
        given.len() == wanted.len()
            && given
                .iter()
                .zip(wanted)
                .all(|(it, &wanted)| it.fits(wanted))
    }

    #[doc(hidden)]
    pub fn to_bytes(self) -> [u8; 2] {
        [self.base, self.pointers]
    }

    #[cfg(feature = "executable")]
    pub(crate) fn from_bytes([base, pointers]: [u8; 2]) -> Self {
        Self { base, pointers }
    }

    /// Whether a word of this kind is an object when it is odd.
    #[doc(hidden)]
    pub fn is_traced(self) -> bool {
        matches!(self, Self::VALUE | Self::BOOL | Self::BIG | Self::STR)
    }

    /// Whether it may stand where `wanted` is expected.
    pub fn fits(self, wanted: Self) -> bool {
        self == wanted || self == Self::BOOL && wanted == Self::VALUE
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let depth = self.pointers.into();
        write!(
            f,
            "{}{}{}",
            "ptr<".repeat(depth),
            NAMES[usize::from(self.base)],
            ">".repeat(depth)
        )
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

//! How two integers may compare.

use std::cmp::Ordering;
use std::fmt;

use super::Domain;

/// A subset of `{<, =, >}` that is not empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Order(u8);

impl Order {
    /// Less.
    pub const LT: Self = Self(0b001);
    /// Equal.
    pub const EQ: Self = Self(0b010);
    /// Greater.
    pub const GT: Self = Self(0b100);
    /// Less or equal.
    pub const LE: Self = Self(0b011);
    /// Greater or equal.
    pub const GE: Self = Self(0b110);
    /// Less or greater.
    pub const NE: Self = Self(0b101);

    /// Whether `ordering` is possible.
    pub fn allows(self, ordering: Ordering) -> bool {
        self.0 & 1 << (ordering as i8 + 1) != 0
    }

    /// Whether the left is known to be less.
    pub fn is_lt(self) -> bool {
        self.implies(&Self::LT)
    }

    /// Whether the left is known to be less or equal.
    pub fn is_le(self) -> bool {
        self.implies(&Self::LE)
    }

    /// Whether the left is known to be greater.
    pub fn is_gt(self) -> bool {
        self.implies(&Self::GT)
    }

    /// Whether the left is known to be greater or equal.
    pub fn is_ge(self) -> bool {
        self.implies(&Self::GE)
    }

    /// Whether they are known to differ.
    pub fn is_ne(self) -> bool {
        self.implies(&Self::NE)
    }

    /// The order with its sides swapped.
    #[must_use]
    pub(crate) fn mirrored(self) -> Self {
        Self(self.0.reverse_bits() >> 5)
    }

    /// The orderings that this rules out, if there are any.
    pub(crate) fn complement(self) -> Option<Self> {
        Self::allowing(
            !self.allows(Ordering::Less),
            !self.allows(Ordering::Equal),
            !self.allows(Ordering::Greater),
        )
    }

    pub(crate) fn allowing(less: bool, equal: bool, greater: bool) -> Option<Self> {
        let bits = u8::from(less) | u8::from(equal) << 1 | u8::from(greater) << 2;
        (bits != 0).then_some(Self(bits))
    }
}

impl Domain for Order {
    const SPELLINGS: &[(&str, usize)] = &[
        ("lt", 0),
        ("le", 0),
        ("eq", 0),
        ("ne", 0),
        ("ge", 0),
        ("gt", 0),
    ];

    fn spelled(name: &str, arguments: &[i64]) -> Option<Self> {
        match (name, arguments) {
            ("lt", []) => Some(Self::LT),
            ("le", []) => Some(Self::LE),
            ("eq", []) => Some(Self::EQ),
            ("ne", []) => Some(Self::NE),
            ("ge", []) => Some(Self::GE),
            ("gt", []) => Some(Self::GT),
            _ => None,
        }
    }

    fn top() -> Self {
        Self(0b111)
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        (self.0 & other.0 != 0).then_some(Self(self.0 & other.0))
    }

    fn join(&self, other: &Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Debug for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["", "<", "=", "<=", ">", "!=", ">=", "any"][usize::from(self.0)])
    }
}

//! Ranges of integers.

use std::fmt;

use super::Domain;
use crate::id::Const;

/// The integers between two bounds, both included. It is never empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Interval {
    min: i64,
    max: i64,
}

impl Interval {
    /// From `min` to `max`, unless that is empty.
    pub fn new(min: i64, max: i64) -> Option<Self> {
        (min <= max).then_some(Self { min, max })
    }

    /// The one integer `n`.
    pub fn exactly(n: i64) -> Self {
        Self { min: n, max: n }
    }

    /// The least member.
    pub fn min(self) -> i64 {
        self.min
    }

    /// The greatest member.
    pub fn max(self) -> i64 {
        self.max
    }

    /// Whether `n` is a member.
    pub fn contains(self, n: i64) -> bool {
        (self.min..=self.max).contains(&n)
    }

    pub(crate) fn only(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// The least interval that holds both.
    pub(crate) fn spanning(a: i64, b: i64) -> Self {
        Self {
            min: a.min(b),
            max: a.max(b),
        }
    }
}

impl Domain for Interval {
    const SPELLINGS: &[(&str, usize)] = &[("range", 2)];

    fn spelled(name: &str, arguments: &[i64]) -> Option<Self> {
        match (name, arguments) {
            ("range", &[min, max]) => Self::new(min, max),
            _ => None,
        }
    }

    fn top() -> Self {
        Self {
            min: i64::MIN,
            max: i64::MAX,
        }
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        Self::new(self.min.max(other.min), self.max.min(other.max))
    }

    fn join(&self, other: &Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The standard widening of intervals: a bound that has moved outward jumps to its extreme.
    fn widen(&self, next: &Self) -> Self {
        Self {
            min: if next.min < self.min {
                i64::MIN
            } else {
                self.min
            },
            max: if next.max > self.max {
                i64::MAX
            } else {
                self.max
            },
        }
    }

    fn of_const(constant: Const) -> Self {
        match constant {
            Const::Int(n) => Self::exactly(n),
            Const::Opaque(_) => Self::top(),
        }
    }

    fn as_const(&self) -> Option<Const> {
        self.only().map(Const::Int)
    }
}

impl fmt::Debug for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |n| match n {
            i64::MIN => "MIN".to_owned(),
            i64::MAX => "MAX".to_owned(),
            _ => n.to_string(),
        };
        write!(f, "{}..{}", bound(self.min), bound(self.max))
    }
}

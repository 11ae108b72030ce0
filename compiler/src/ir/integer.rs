//! Integers of any size.

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;

/// An integer of any size. It displays in decimal, and cloning is O(1).
///
/// ```
/// use trielog_compiler::ir::Integer;
///
/// assert_eq!(Integer::from_decimal("-12"), Some(Integer::from(-12)));
/// assert_eq!(Integer::from(-12).to_string(), "-12");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Integer(pub(crate) Arc<BigInt>);

impl Integer {
    pub(crate) fn new(n: impl Into<BigInt>) -> Self {
        Self(Arc::new(n.into()))
    }

    /// The integer that `text` spells, if it spells one.
    pub fn from_decimal(text: &str) -> Option<Self> {
        text.parse::<BigInt>().ok().map(Self::new)
    }
}

impl From<i64> for Integer {
    fn from(n: i64) -> Self {
        Self::new(n)
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

//! The types that can be keys.

use std::ops::{Bound, RangeBounds, RangeInclusive};

/// A type whose values have 64-bit *codes*. Collections store the codes, in ascending order.
///
/// The codes of integers, `char` and `bool` ascend as their values do. Neighbouring codes share
/// nodes, so densely numbered keys are the cheapest.
///
/// ```
/// use trielog_trie::{Key, Set};
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// struct Var(u32);
///
/// impl Key for Var {
///     fn to_u64(self) -> u64 {
///         self.0.to_u64()
///     }
///     fn from_u64(code: u64) -> Self {
///         Var(u32::from_u64(code))
///     }
/// }
///
/// assert_eq!(Set::from([Var(7), Var(3)]).first(), Some(Var(3)));
/// ```
pub trait Key: Copy {
    /// The key's code. Keys with one code are one key.
    fn to_u64(self) -> u64;

    /// The inverse of [`Key::to_u64`]. Given a number that is no key's code, it may panic.
    fn from_u64(code: u64) -> Self;
}

/// Counting from the type's least value keeps the order of signed numbers.
macro_rules! integer_keys {
    ($($integer:ty)*) => {$(
        impl Key for $integer {
            #[inline]
            fn to_u64(self) -> u64 {
                (self as u64).wrapping_sub(Self::MIN as u64)
            }

            #[inline]
            fn from_u64(code: u64) -> Self {
                code.wrapping_add(Self::MIN as u64) as Self
            }
        }
    )*};
}

integer_keys!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl Key for char {
    #[inline]
    fn to_u64(self) -> u64 {
        self.into()
    }

    #[inline]
    fn from_u64(code: u64) -> Self {
        Self::from_u32(code as u32).expect("the code is that of a char")
    }
}

impl Key for bool {
    #[inline]
    fn to_u64(self) -> u64 {
        self.into()
    }

    #[inline]
    fn from_u64(code: u64) -> Self {
        code != 0
    }
}

/// The codes within `range`, unless there are none.
pub(crate) fn codes<K: Key>(range: &impl RangeBounds<K>) -> Option<RangeInclusive<u64>> {
    let first = match range.start_bound() {
        Bound::Included(key) => key.to_u64(),
        Bound::Excluded(key) => key.to_u64().checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let last = match range.end_bound() {
        Bound::Included(key) => key.to_u64(),
        Bound::Excluded(key) => key.to_u64().checked_sub(1)?,
        Bound::Unbounded => u64::MAX,
    };
    (first <= last).then_some(first..=last)
}

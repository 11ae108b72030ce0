//! The bits of an integer that are known.

use std::fmt;

use super::{Domain, Interval};
use crate::id::Const;

const SIGN: u64 = 1 << 63;

/// The integers that have given values at some of their 64 bits. A narrower one is sign-extended.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bits {
    known: u64,
    /// The known bits that are 1.
    ones: u64,
}

impl Bits {
    /// The integers that agree with `value` on the bits set in `known`.
    pub fn new(known: u64, value: u64) -> Self {
        Self {
            known,
            ones: value & known,
        }
    }

    /// The bits known to be 1.
    pub fn ones(self) -> u64 {
        self.ones
    }

    /// The bits known to be 0.
    pub fn zeros(self) -> u64 {
        self.known & !self.ones
    }

    /// Whether `n` has the known bits.
    pub fn contains(self, n: i64) -> bool {
        n as u64 & self.known == self.ones
    }

    pub(crate) fn known(self) -> u64 {
        self.known
    }

    /// The leading bits that all members of an interval share.
    pub(crate) fn of_interval(interval: Interval) -> Self {
        let differing = (interval.min() ^ interval.max()) as u64;
        Self::new(
            !u64::MAX.unbounded_shr(differing.leading_zeros()),
            interval.min() as u64,
        )
    }

    /// The least interval that holds the members of `interval` with these bits, if there are any.
    pub(crate) fn trim(self, interval: Interval) -> Option<Interval> {
        // `!n` reverses the order, so the greatest member mirrors the least.
        let mirrored = Self::new(self.known, !self.ones);
        Interval::new(
            self.least_from(interval.min())?,
            !mirrored.least_from(!interval.max())?,
        )
    }

    /// The least integer of at least `from` that has these bits.
    fn least_from(self, from: i64) -> Option<i64> {
        // With the sign flipped, unsigned order is signed order.
        let (from, ones) = (from as u64 ^ SIGN, self.ones ^ (SIGN & self.known));
        let Some(wrong) = ((from ^ ones) & self.known).checked_ilog2() else {
            return Some((from ^ SIGN) as i64);
        };
        // `wrong` is the highest bit at which `from` breaks the pattern. The answer is larger, so
        // it turns some 0 of `from`, at or above `wrong`, into a 1. Take the lowest bit that allows
        // this, keep the bits above it, and make those below it as small as the pattern lets them
        // be.
        let raisable = !from & (ones | !self.known) & u64::MAX << wrong;
        let raised = (raisable != 0).then(|| raisable & raisable.wrapping_neg())?;
        let least = from & !(raised - 1) | raised | ones & (raised - 1);
        Some((least ^ SIGN) as i64)
    }
}

impl Domain for Bits {
    const SPELLINGS: &[(&str, usize)] = &[("zeros", 1), ("ones", 1)];

    fn spelled(name: &str, arguments: &[i64]) -> Option<Self> {
        match (name, arguments) {
            ("zeros", &[mask]) => Some(Self::new(mask as u64, 0)),
            ("ones", &[mask]) => Some(Self::new(mask as u64, u64::MAX)),
            _ => None,
        }
    }

    fn top() -> Self {
        Self::new(0, 0)
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        let agrees = (self.ones ^ other.ones) & self.known & other.known == 0;
        agrees.then(|| Self::new(self.known | other.known, self.ones | other.ones))
    }

    fn join(&self, other: &Self) -> Self {
        Self::new(
            self.known & other.known & !(self.ones ^ other.ones),
            self.ones,
        )
    }

    /// Forgets every bit from the lowest one that `next` has lost upward. A plain join would lose
    /// one bit of a loop counter in each round, and take 64 rounds.
    fn widen(&self, next: &Self) -> Self {
        let lost = self.known & !next.known;
        Self::new(
            next.known & (lost & lost.wrapping_neg()).wrapping_sub(1),
            next.ones,
        )
    }

    fn of_const(constant: Const) -> Self {
        match constant {
            Const::Int(n) => Self::new(u64::MAX, n as u64),
            Const::Opaque(_) => Self::top(),
        }
    }

    fn as_const(&self) -> Option<Const> {
        (self.known == u64::MAX).then_some(Const::Int(self.ones as i64))
    }
}

/// Prints from the highest bit, with `?` for an unknown one and `…` for a repeat of the first.
impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit = |bit: u32| match (self.known >> bit & 1, self.ones >> bit & 1) {
            (0, _) => '?',
            (_, 0) => '0',
            _ => '1',
        };
        let rest: String = (0..64)
            .rev()
            .map(digit)
            .skip_while(|&next| next == digit(63))
            .collect();
        write!(f, "…{}{rest}", digit(63))
    }
}

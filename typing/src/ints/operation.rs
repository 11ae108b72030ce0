//! The transfer functions: each operation on numbers, on intervals and on known bits. Nothing here
//! knows of environments.

use crate::domain::{Bits, Domain, Interval};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
    Lt,
    Le,
    Eq,
    Ult,
}

impl Operation {
    pub fn is_commutative(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::Eq
        )
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Lt | Self::Le | Self::Eq | Self::Ult)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Operand {
    pub range: Interval,
    pub bits: Bits,
}

/// The number of bits of an integer. Narrow ones are held sign-extended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Width(pub u32);

impl Width {
    pub fn all(self) -> Interval {
        Interval::spanning(i64::MIN >> self.spare(), i64::MAX >> self.spare())
    }

    fn spare(self) -> u32 {
        64 - self.0
    }

    fn wrap(self, n: i64) -> i64 {
        n << self.spare() >> self.spare()
    }

    fn unsigned(self, n: i64) -> u64 {
        (n as u64) << self.spare() >> self.spare()
    }

    fn shift(self, n: i64) -> Option<u32> {
        u32::try_from(n).ok().filter(|&n| n < self.0)
    }

    pub fn evaluate(self, operation: Operation, a: i64, b: i64) -> Option<i64> {
        Some(self.wrap(match operation {
            Operation::Add => a.wrapping_add(b),
            Operation::Sub => a.wrapping_sub(b),
            Operation::Mul => a.wrapping_mul(b),
            Operation::Div | Operation::Rem if b == 0 => return None,
            Operation::Div => a.wrapping_div(b),
            Operation::Rem => a.wrapping_rem(b),
            Operation::Shl => a << self.shift(b)?,
            Operation::Shr => a >> self.shift(b)?,
            Operation::Ushr => (self.unsigned(a) >> self.shift(b)?) as i64,
            Operation::And => a & b,
            Operation::Or => a | b,
            Operation::Xor => a ^ b,
            Operation::Lt | Operation::Le | Operation::Eq | Operation::Ult => return None,
        }))
    }

    /// Bounds on the result, if any are known. A sum, a difference or a product has bounds only if
    /// it cannot wrap, and callers rely on that.
    pub fn range(self, operation: Operation, a: Interval, b: Interval) -> Option<Interval> {
        let may_shift = || self.shift(b.min()).and(self.shift(b.max()));
        match operation {
            Operation::Add => self.by_corners(a, b, |a, b| a + b),
            Operation::Sub => self.by_corners(a, b, |a, b| a - b),
            Operation::Mul => self.by_corners(a, b, |a, b| a * b),
            Operation::Div => {
                let sides = [
                    Interval::new(b.min(), b.max().min(-1)),
                    Interval::new(b.min().max(1), b.max()),
                ];
                let quotients = sides
                    .into_iter()
                    .flatten()
                    .map(|b| self.by_corners(a, b, |a, b| a / b));
                quotients.reduce(|below, above| Some(below?.join(&above?)))?
            }
            Operation::Rem => {
                let most = b
                    .min()
                    .unsigned_abs()
                    .max(b.max().unsigned_abs())
                    .checked_sub(1)? as i64;
                Interval::new(a.min().clamp(-most, 0), a.max().clamp(0, most))
            }
            Operation::Shl => may_shift().and_then(|_| self.by_corners(a, b, |a, b| a << b)),
            Operation::Ushr if a.min() < 0 => may_shift()
                .filter(|_| b.min() > 0)
                .and_then(|_| Interval::new(0, (self.unsigned(-1) >> b.min()) as i64)),
            Operation::Shr | Operation::Ushr => {
                may_shift().and_then(|_| self.by_corners(a, b, |a, b| a >> b))
            }
            Operation::And => Interval::new(
                0,
                [a, b]
                    .iter()
                    .filter(|side| side.min() >= 0)
                    .map(|side| side.max())
                    .min()?,
            ),
            Operation::Or | Operation::Xor if a.min() >= 0 && b.min() >= 0 => {
                let least = if operation == Operation::Or {
                    a.min().max(b.min())
                } else {
                    0
                };
                let all_ones = u64::MAX.unbounded_shr((a.max() | b.max()).leading_zeros());
                Interval::new(least, all_ones as i64)
            }
            _ => None,
        }
    }

    /// The range of an operation that is monotone in each operand, unless it may wrap.
    fn by_corners(
        self,
        a: Interval,
        b: Interval,
        operation: fn(i128, i128) -> i128,
    ) -> Option<Interval> {
        let corner = |a: i64, b: i64| {
            i64::try_from(operation(a.into(), b.into()))
                .ok()
                .filter(|&n| self.all().contains(n))
        };
        let ends = Interval::spanning(corner(a.min(), b.min())?, corner(a.max(), b.max())?);
        Some(ends.join(&Interval::spanning(
            corner(a.min(), b.max())?,
            corner(a.max(), b.min())?,
        )))
    }

    /// The known bits of the result, which hold whether it wraps or not.
    pub fn bits(self, operation: Operation, x: Operand, y: Operand) -> Bits {
        let (a, b) = (x.bits, y.bits);
        let low = |count: u32| !u64::MAX.unbounded_shl(count);
        let from = |zeros: u64, ones: u64| Bits::new(zeros | ones, ones);
        let shift = y.range.only().and_then(|n| self.shift(n));
        let bits = match (operation, shift) {
            (Operation::Add, _) => sum(a, b, 0),
            (Operation::Sub, _) => sum(a, from(b.ones(), b.zeros()), 1),
            (Operation::Mul, _) => {
                // If one factor has `z` trailing zeros and the other's low `k` bits are known, and
                // likewise the other way round, the product's low `z + k` bits are known for the
                // lesser of the two sums.
                let [ours, theirs] =
                    [a, b].map(|bits| (bits.zeros().trailing_ones(), bits.known().trailing_ones()));
                Bits::new(
                    low((ours.0 + theirs.1).min(ours.1 + theirs.0)),
                    a.ones().wrapping_mul(b.ones()),
                )
            }
            // The remainder differs from the dividend by a multiple of the divisor. So where the
            // divisor has trailing zeros, the two have the same bits.
            (Operation::Rem, _) => Bits::new(a.known() & low(b.zeros().trailing_ones()), a.ones()),
            (Operation::Shl, Some(n)) => from(a.zeros() << n | low(n), a.ones() << n),
            (Operation::Shr, Some(n)) => from(
                (a.zeros() as i64 >> n) as u64,
                (a.ones() as i64 >> n) as u64,
            ),
            (Operation::Ushr, Some(n)) => from(
                !(self.unsigned(!a.zeros() as i64) >> n),
                self.unsigned(a.ones() as i64) >> n,
            ),
            (Operation::And, _) => from(a.zeros() | b.zeros(), a.ones() & b.ones()),
            (Operation::Or, _) => from(a.zeros() & b.zeros(), a.ones() | b.ones()),
            (Operation::Xor, _) => Bits::new(a.known() & b.known(), a.ones() ^ b.ones()),
            _ => Bits::top(),
        };
        Bits::new(
            self.wrap(bits.known() as i64) as u64,
            self.wrap(bits.ones() as i64) as u64,
        )
    }
}

/// The known bits of `a + b + carry`. A bit is known if it is known in both operands and the carry
/// into it is the same for the least and for the greatest possible operands.
fn sum(a: Bits, b: Bits, carry: u64) -> Bits {
    let least = a.ones().wrapping_add(b.ones()).wrapping_add(carry);
    let greatest = (!a.zeros()).wrapping_add(!b.zeros()).wrapping_add(carry);
    Bits::new(a.known() & b.known() & !(least ^ greatest), least)
}

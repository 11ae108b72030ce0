//! Integers of any size. Bitwise operations see two's complement.

use num_bigint::BigInt;
use num_traits::{Euclid, One, Signed, ToPrimitive, Zero};

use super::DIVISION_BY_ZERO;
use super::Scalar;
use super::{Evaluated, Failure, require};
use crate::Op;

/// The most bits in the operands of `powmod` that are folded, since its cost is cubic.
const FOLDED_MODULAR_BITS: u64 = 1 << 12;

pub(super) fn constant(n: impl Into<BigInt>) -> Scalar {
    Scalar::Big(n.into().into())
}

/// `limit` is in bytes, and is checked before any long computation.
pub(super) fn evaluate(op: Op, args: &[&BigInt], limit: usize) -> Evaluated {
    let fitting = |bits: Option<u64>| {
        bits.filter(|&bits| bits <= 8 * limit as u64)
            .ok_or(Failure::TooLarge)
    };
    Ok(constant(match (op, args) {
        (Op::AddBig, &[a, b]) => a + b,
        (Op::SubBig, &[a, b]) => a - b,
        (Op::MulBig, &[a, b]) => {
            fitting(Some((a.bits() + b.bits()).saturating_sub(1)))?;
            a * b
        }
        (Op::DivBig | Op::RemBig | Op::EuclidDivBig | Op::EuclidModBig, [_, b]) if b.is_zero() => {
            return Err(Failure::Undefined(DIVISION_BY_ZERO));
        }
        (Op::DivBig, &[a, b]) => a / b,
        (Op::RemBig, &[a, b]) => a % b,
        (Op::EuclidDivBig, &[a, b]) => a.div_euclid(b),
        (Op::EuclidModBig, &[a, b]) => a.rem_euclid(b),
        (Op::PowBig, &[base, exponent]) => {
            require(!exponent.is_negative(), "the exponent is negative")?;
            if base.bits() <= 1 && !exponent.is_zero() {
                if exponent.bit(0) {
                    base.clone()
                } else {
                    base.abs()
                }
            } else {
                let exponent = exponent.to_u32().ok_or(Failure::TooLarge)?;
                fitting(base.bits().saturating_sub(1).checked_mul(exponent.into()))?;
                base.pow(exponent)
            }
        }
        (Op::PowModBig, &[base, exponent, modulus]) => {
            require(!modulus.is_zero(), DIVISION_BY_ZERO)?;
            if limit < super::COMPUTED_BYTES
                && exponent.bits().max(modulus.bits()) > FOLDED_MODULAR_BITS
            {
                return Err(Failure::TooLarge);
            }
            let modulus = modulus.abs();
            let base = base.rem_euclid(&modulus);
            let base = if exponent.is_negative() {
                base.modinv(&modulus)
            } else {
                Some(base)
            };
            base.ok_or(Failure::Undefined("the base has no inverse"))?
                .modpow(&exponent.abs(), &modulus)
        }
        (Op::ShlBig | Op::ShrBig, [_, count]) if count.is_negative() => {
            return Err(Failure::Undefined("the shift is negative"));
        }
        (Op::ShlBig, &[a, _]) if a.is_zero() => a.clone(),
        (Op::ShlBig, &[a, count]) => a << fitting(count.to_u64())?,
        (Op::ShrBig, &[a, count]) => shift_right(a, count),
        (Op::NotBig, &[a]) => !a,
        (Op::AndBig, &[a, b]) => a & b,
        (Op::OrBig, &[a, b]) => a | b,
        (Op::XorBig, &[a, b]) => a ^ b,
        (Op::MinBig, &[a, b]) => a.min(b).clone(),
        (Op::MaxBig, &[a, b]) => a.max(b).clone(),
        (Op::AbsBig, &[a]) => a.abs(),
        (Op::Log2Big, &[a]) => {
            require(a.is_positive(), "the logarithm of an integer below 1")?;
            (a.bits() - 1).into()
        }
        (Op::BitsBig | Op::SignedBitsBig, &[a, start, length]) => {
            require(
                !start.is_negative() && !length.is_negative(),
                "the range of bits is negative",
            )?;
            let (a, is_signed) = (shift_right(a, start), op == Op::SignedBitsBig);
            if *length > a.bits().into() && (is_signed || !a.is_negative()) {
                a
            } else {
                let length = fitting(length.to_u64())?;
                let size = BigInt::one() << length;
                let bits: BigInt = a & (&size - 1);
                if is_signed && length > 0 && bits.bit(length - 1) {
                    bits - size
                } else {
                    bits
                }
            }
        }
        (Op::EqBig, [a, b]) => return Ok(Scalar::Bool(a == b)),
        (Op::NeBig, [a, b]) => return Ok(Scalar::Bool(a != b)),
        (Op::LtBig, [a, b]) => return Ok(Scalar::Bool(a < b)),
        (Op::LeBig, [a, b]) => return Ok(Scalar::Bool(a <= b)),
        (Op::GtBig, [a, b]) => return Ok(Scalar::Bool(a > b)),
        (Op::GeBig, [a, b]) => return Ok(Scalar::Bool(a >= b)),
        (Op::BigToI64, &[a]) => {
            return Ok(Scalar::I64(
                (a & BigInt::from(u64::MAX)).to_u64().unwrap_or(0) as i64,
            ));
        }
        _ => return Err(Failure::Unknown),
    }))
}

fn shift_right(a: &BigInt, count: &BigInt) -> BigInt {
    a >> count.to_u64().unwrap_or(u64::MAX).min(a.bits())
}

//! The operations on floats that take or give big integers.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use super::Scalar;
use super::big::constant as big;
use super::{Evaluated, Failure, require};
use crate::Op;

pub(super) fn evaluate(op: Op, args: &[Scalar]) -> Evaluated {
    let (x, precision, exponent_bits) = match (op, &args[0]) {
        (_, &Scalar::F64(bits)) => (f64::from_bits(bits), 53, 11),
        (_, &Scalar::F32(bits)) => (f32::from_bits(bits).into(), 24, 8),
        (Op::BigToF64, Scalar::Big(n)) => {
            return n.to_f64().map(Scalar::f64).ok_or(Failure::Unknown);
        }
        (Op::BigToF32, Scalar::Big(n)) => {
            return n
                .to_f32()
                .map(|x| Scalar::F32(x.to_bits()))
                .ok_or(Failure::Unknown);
        }
        _ => return Err(Failure::Unknown),
    };
    match (op, &args[1..]) {
        (Op::PrecisionF64 | Op::PrecisionF32, []) => Ok(big(precision)),
        (Op::ExponentBitsF64 | Op::ExponentBitsF32, []) => Ok(big(exponent_bits)),
        (Op::ExponentF64 | Op::ExponentF32, []) => {
            let bias = (1 << (exponent_bits - 1)) - 1;
            Ok(big(if x.is_nan() {
                bias + 1
            } else {
                libm::ilogb(x).clamp(-bias, bias + 1)
            }))
        }
        (Op::F64ToBig | Op::F32ToBig, []) => {
            let n = BigInt::from_f64(x.round_ties_even());
            n.map(big)
                .ok_or(Failure::Undefined("the float is not finite"))
        }
        (Op::RootF64 | Op::RootF32, [Scalar::Big(degree)]) => {
            require(degree.is_positive(), "the degree of the root is below 1")?;
            let root = root(x, degree);
            Ok(if op == Op::RootF64 {
                Scalar::f64(root)
            } else {
                Scalar::F32((root as f32).to_bits())
            })
        }
        _ => Err(Failure::Unknown),
    }
}

/// The greatest degree at which a root is rounded correctly.
const EXACT_DEGREE: u32 = 64;

fn root(x: f64, degree: &BigInt) -> f64 {
    let is_odd = degree.bit(0);
    if x < 0.0 && !is_odd {
        return f64::NAN;
    }
    let size = match degree.to_u32() {
        _ if x.is_zero() || !x.is_finite() => x.abs(),
        Some(degree @ ..=EXACT_DEGREE) => exact_root(x.abs(), degree),
        _ => x.abs().powf(degree.to_f64().map_or(0.0, f64::recip)),
    };
    if is_odd { size.copysign(x) } else { size }
}

/// Takes an integer root of 64 bits or more, and marks it odd if it is not exact, so that it rounds well.
fn exact_root(x: f64, degree: u32) -> f64 {
    let (fraction, exponent) = libm::frexp(x);
    let (mantissa, exponent) = (libm::ldexp(fraction, 53) as u64, exponent - 53);
    let scaled =
        BigInt::from(mantissa) << (64 * degree as i32 + exponent.rem_euclid(degree as i32));
    let mut root = scaled.nth_root(degree);
    if root.pow(degree) != scaled {
        root.set_bit(0, true);
    }
    libm::ldexp(
        root.to_f64().unwrap_or(f64::NAN),
        exponent.div_euclid(degree as i32) - 64,
    )
}

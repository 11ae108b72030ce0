//! Integers that wrap, on the [words](trielog_runtime::word) that hold them.

use trielog_runtime::scalar::Scalar;
pub(crate) use trielog_runtime::word::{evaluator, of_bool, of_int, to_int};

use crate::ir::{Const, IntOp, Kind, Width};

/// The word of a constant that needs no object.
pub(crate) fn encode(constant: &Const) -> Option<u64> {
    constant.scalar()?.word()
}

/// The reverse of [`encode`].
pub(crate) fn decode(kind: Kind, word: u64) -> Option<Const> {
    Scalar::of_word(kind, word).map(Const::of_scalar)
}

/// Applies an operation on integers. `None` is a division by zero.
#[inline(always)]
pub(crate) fn integers(op: IntOp, width: Width, a: u64, b: u64) -> Option<u64> {
    let shift = u32::from(width == Width::I63);
    let (x, y) = (a as i64, b as i64);
    let count = (b >> shift) as u32 & if width == Width::I32 { 31 } else { 63 };
    let result = match op {
        IntOp::Add => x.wrapping_add(y),
        IntOp::Sub => x.wrapping_sub(y),
        IntOp::Mul => x.wrapping_mul(y >> shift),
        IntOp::Div | IntOp::Rem if y == 0 => return None,
        IntOp::Div => x.wrapping_div(y) << shift,
        IntOp::Rem => x.wrapping_rem(y),
        IntOp::And => x & y,
        IntOp::Or => x | y,
        IntOp::Xor => x ^ y,
        IntOp::Shl => x << count,
        IntOp::Shr => x >> count >> shift << shift,
        IntOp::Ushr if width == Width::I32 => (a as u32 >> count).into(),
        IntOp::Ushr => (a >> count >> shift << shift) as i64,
        IntOp::Eq => return Some(of_bool(x == y)),
        IntOp::Ne => return Some(of_bool(x != y)),
        IntOp::Lt => return Some(of_bool(x < y)),
        IntOp::Le => return Some(of_bool(x <= y)),
        IntOp::Gt => return Some(of_bool(x > y)),
        IntOp::Ge => return Some(of_bool(x >= y)),
        IntOp::Ult => return Some(of_bool(a < b)),
    };
    Some(if width == Width::I32 {
        result as i32 as u64
    } else {
        result as u64
    })
}

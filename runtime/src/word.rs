//! The evaluators of numbers that fit in a word.
//!
//! An integer of 63 bits is held doubled, and so is a bool, which leaves the odd words to
//! objects. One of 32 bits is sign-extended. So all widths compare alike.

use std::cmp::Ordering;

use crate::Op;

/// The word of an integer value, which wraps at 63 bits.
pub const fn of_int(n: i64) -> u64 {
    (n as u64) << 1
}

pub const fn to_int(word: u64) -> i64 {
    word as i64 >> 1
}

pub const fn of_bool(b: bool) -> u64 {
    (b as u64) << 1
}

/// A Rust type that stands for the words of one kind.
trait Word {
    fn read(word: u64) -> Self;
    fn write(self) -> u64;
}

/// An integer of 63 bits.
struct Int(i64);

macro_rules! words {
    ($($type:ty: $read:expr, $write:expr;)*) => {$(
        impl Word for $type {
            fn read(word: u64) -> Self {
                $read(word)
            }
            fn write(self) -> u64 {
                $write(self)
            }
        }
    )*};
}

words! {
    bool: |word| word != 0, of_bool;
    Int: |word| Int(to_int(word)), |Int(n)| of_int(n);
    i64: u64::cast_signed, i64::cast_unsigned;
    i32: |word| word as i32, |n| n as u64;
    f64: f64::from_bits, f64::to_bits;
    f32: |word| f32::from_bits(word as u32), |x: f32| x.to_bits().into();
}

/// Makes [`evaluator`]. An operation of one operand ignores the second word.
macro_rules! evaluators {
    ($($($op:ident)|+ => |$a:ident $(, $b:ident)?: $type:ty| $body:expr;)*) => {
        /// The evaluator of an operation on one or two words, if it is defined on all of them.
        #[inline(always)]
        pub fn evaluator(op: Op) -> Option<fn(u64, u64) -> u64> {
            Some(match op {
                $($(Op::$op)|+ => |first, _second| {
                    let $a = <$type>::read(first);
                    $(let $b = <$type>::read(_second);)?
                    Word::write($body)
                },)*
                _ => return None,
            })
        }
    };
}

evaluators! {
    Not => |a: bool| !a;
    And | AndThen => |a, b: bool| a & b;
    Or | OrElse => |a, b: bool| a | b;
    Xor | NeBool => |a, b: bool| a != b;
    EqBool => |a, b: bool| a == b;
    Implies => |a, b: bool| !a | b;

    AddF64 => |a, b: f64| a + b;
    SubF64 => |a, b: f64| a - b;
    MulF64 => |a, b: f64| a * b;
    DivF64 => |a, b: f64| a / b;
    NegF64 => |a: f64| -a;
    AbsF64 => |a: f64| a.abs();
    EqF64 => |a, b: f64| a == b;
    NeF64 => |a, b: f64| a != b;
    LtF64 => |a, b: f64| a < b;
    LeF64 => |a, b: f64| a <= b;
    GtF64 => |a, b: f64| a > b;
    GeF64 => |a, b: f64| a >= b;
    FloatToBits | BitsToFloat | CharToInt | I32ToI64 => |a: i64| a;

    RemF64 => |a, b: f64| a % b;
    PowF64 => |a, b: f64| a.powf(b);
    MinF64 => |a, b: f64| if a.is_nan() || b < a || b == a && b.is_sign_negative() { b } else { a };
    MaxF64 => |a, b: f64| if a.is_nan() || b > a || b == a && b.is_sign_positive() { b } else { a };
    Atan2F64 => |a, b: f64| a.atan2(b);
    SqrtF64 => |a: f64| a.sqrt();
    FloorF64 => |a: f64| a.floor();
    CeilF64 => |a: f64| a.ceil();
    ExpF64 => |a: f64| a.exp();
    LogF64 => |a: f64| a.ln();
    SinF64 => |a: f64| a.sin();
    CosF64 => |a: f64| a.cos();
    TanF64 => |a: f64| a.tan();
    AsinF64 => |a: f64| a.asin();
    AcosF64 => |a: f64| a.acos();
    AtanF64 => |a: f64| a.atan();
    SignF64 => |a: f64| a.is_sign_negative();
    IsNanF64 => |a: f64| a.is_nan();
    F32ToF64 => |a: f32| f64::from(a);

    AddF32 => |a, b: f32| a + b;
    SubF32 => |a, b: f32| a - b;
    MulF32 => |a, b: f32| a * b;
    DivF32 => |a, b: f32| a / b;
    NegF32 => |a: f32| -a;
    AbsF32 => |a: f32| a.abs();
    EqF32 => |a, b: f32| a == b;
    NeF32 => |a, b: f32| a != b;
    LtF32 => |a, b: f32| a < b;
    LeF32 => |a, b: f32| a <= b;
    GtF32 => |a, b: f32| a > b;
    GeF32 => |a, b: f32| a >= b;
    RemF32 => |a, b: f32| a % b;
    PowF32 => |a, b: f32| a.powf(b);
    MinF32 => |a, b: f32| if a.is_nan() || b < a || b == a && b.is_sign_negative() { b } else { a };
    MaxF32 => |a, b: f32| if a.is_nan() || b > a || b == a && b.is_sign_positive() { b } else { a };
    Atan2F32 => |a, b: f32| a.atan2(b);
    FloorF32 => |a: f32| a.floor();
    CeilF32 => |a: f32| a.ceil();
    ExpF32 => |a: f32| a.exp();
    LogF32 => |a: f32| a.ln();
    SinF32 => |a: f32| a.sin();
    CosF32 => |a: f32| a.cos();
    TanF32 => |a: f32| a.tan();
    AsinF32 => |a: f32| a.asin();
    AcosF32 => |a: f32| a.acos();
    AtanF32 => |a: f32| a.atan();
    SignF32 => |a: f32| a.is_sign_negative();
    IsNanF32 => |a: f32| a.is_nan();
    F64ToF32 => |a: f64| a as f32;

    EqChar => |a, b: i64| a == b;
    LtChar => |a, b: i64| a < b;
    LeChar => |a, b: i64| a <= b;
    GtChar => |a, b: i64| a > b;
    GeChar => |a, b: i64| a >= b;

    IntToI64 => |a: Int| a.0;
    IntToI32 => |a: Int| a.0 as i32;
    IntToF64 => |a: Int| a.0 as f64;
    I64ToInt | I32ToInt => |a: i64| Int(a);
    I64ToI32 => |a: i64| a as i32;
    I64ToF64 => |a: i64| a as f64;
    F64ToInt => |a: f64| Int(truncate(a));
    F64ToI64 => |a: f64| truncate(a);
    CompareInt | CompareI64 | CompareI32 => |a, b: i64| Int(a.cmp(&b) as i64);
    CompareF64 => |a, b: f64| Int(compare_floats(a, b) as i64);
    Swap16 => |a: Int| Int((a.0 as u16).swap_bytes().into());
    SwapI32 => |a: i32| a.swap_bytes();
    SwapI64 => |a: i64| a.swap_bytes();
}

/// Rounds towards zero. Out of range it gives the least integer, as OCaml does on x86-64.
pub(crate) fn truncate(x: f64) -> i64 {
    if x < 2f64.powi(63) {
        x as i64
    } else {
        i64::MIN
    }
}

/// OCaml's total order, in which NaN equals itself and is below all else.
pub(crate) fn compare_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b)
        .unwrap_or_else(|| b.is_nan().cmp(&a.is_nan()))
}

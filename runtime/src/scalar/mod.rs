//! What each operation on numbers and strings computes. The folder, the interpreter and native code all ask here.

mod big;
mod float;
mod format;
mod numeral;
mod print;
mod string;

use std::sync::Arc;

use num_bigint::BigInt;

pub(crate) use format::Format;
pub use numeral::parse_float;
pub(crate) use numeral::parse_integer;

use crate::{Kind, Op, word};

/// A number, a bool, a char or a string. Floats are held by their bits.
#[derive(Clone, Debug)]
pub enum Scalar {
    Int(i64),
    Bool(bool),
    Char(char),
    I64(i64),
    I32(i32),
    Big(Arc<BigInt>),
    F64(u64),
    F32(u32),
    Str(Arc<str>),
}

impl Scalar {
    fn f64(x: f64) -> Self {
        Self::F64(x.to_bits())
    }

    /// Its word, if it needs no object.
    pub fn word(&self) -> Option<u64> {
        Some(match *self {
            Self::Int(n) => word::of_int(n),
            Self::Bool(b) => word::of_bool(b),
            Self::Char(c) => c.into(),
            Self::I64(n) => n as u64,
            Self::I32(n) => n as u64,
            Self::F64(bits) => bits,
            Self::F32(bits) => bits.into(),
            Self::Big(_) | Self::Str(_) => return None,
        })
    }

    /// Its word. A big integer or a string is held in an object of bytes, which `allocate` makes.
    pub fn encode(&self, allocate: impl FnOnce(&[u8]) -> u64) -> u64 {
        match self {
            Self::Big(n) => allocate(&n.to_signed_bytes_le()),
            Self::Str(text) => allocate(text.as_bytes()),
            _ => self.word().unwrap_or(0),
        }
    }

    /// The reverse of [`Scalar::word`].
    pub fn of_word(kind: Kind, word: u64) -> Option<Self> {
        Some(match kind {
            Kind::VALUE if word & 1 == 0 => Self::Int(word::to_int(word)),
            Kind::BOOL => Self::Bool(word != 0),
            Kind::CHAR => Self::Char(char::from_u32(word as u32)?),
            Kind::I64 => Self::I64(word as i64),
            Kind::I32 => Self::I32(word as i32),
            Kind::F64 => Self::F64(word),
            Kind::F32 => Self::F32(word as u32),
            _ => return None,
        })
    }

    /// The scalar of `kind` that `text` spells on a command line.
    pub(crate) fn parse(kind: Kind, text: &str) -> Option<Self> {
        Some(match kind {
            Kind::VALUE => Self::Int(text.parse().ok().filter(|n| n << 1 >> 1 == *n)?),
            Kind::BOOL => Self::Bool(text.parse().ok()?),
            Kind::CHAR => Self::Char(text.parse().ok()?),
            Kind::I64 => Self::I64(text.parse().ok()?),
            Kind::I32 => Self::I32(text.parse().ok()?),
            Kind::BIG => Self::Big(Arc::new(text.parse().ok()?)),
            Kind::F64 => Self::f64(text.parse().ok()?),
            Kind::F32 => Self::F32(text.parse::<f32>().ok()?.to_bits()),
            Kind::STR => Self::Str(text.into()),
            _ => return None,
        })
    }
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Undefined(&'static str),
    TooLarge,
    /// Its operands alone do not decide it.
    Unknown,
}

type Evaluated = Result<Scalar, Failure>;

pub const DIVISION_BY_ZERO: &str = "division by zero";
pub const UNSET_READ: &str = "a variable is read before it is set";
const NOT_A_CHARACTER: &str = "the code is not that of a character";

/// The most bytes in a big integer or a string that a run makes.
pub(crate) const COMPUTED_BYTES: usize = 1 << 26;

fn require(condition: bool, cause: &'static str) -> Result<(), Failure> {
    condition.then_some(()).ok_or(Failure::Undefined(cause))
}

/// The result for operands of the right kinds. `limit` is its greatest size in bytes.
pub fn evaluate(op: Op, args: &[Scalar], limit: usize) -> Evaluated {
    match unchecked(op, args, limit)? {
        Scalar::Big(n) if n.bits() > 8 * limit as u64 => Err(Failure::TooLarge),
        Scalar::Str(text) if text.len() > limit => Err(Failure::TooLarge),
        value => Ok(value),
    }
}

fn unchecked(op: Op, args: &[Scalar], limit: usize) -> Evaluated {
    if let Some(apply) = word::evaluator(op) {
        let on_words = || {
            let result = apply(args.first()?.word()?, args.last()?.word()?);
            Scalar::of_word(op.result()?, result)
        };
        return on_words().ok_or(Failure::Unknown);
    }
    let takes = |kind| op.params().contains(&kind) || op.result() == Some(kind);
    let integers = args.iter().map(|arg| match arg {
        Scalar::Big(n) => Some(&**n),
        _ => None,
    });
    match (op, args) {
        (Op::IntToChar, &[Scalar::I64(code)]) => {
            let c = u32::try_from(code).ok().and_then(char::from_u32);
            c.map(Scalar::Char)
                .ok_or(Failure::Undefined(NOT_A_CHARACTER))
        }
        (Op::TrapUnset, []) => Err(Failure::Undefined(UNSET_READ)),
        (Op::TrapNoResult, []) => Err(Failure::Undefined(
            "a function ends without returning its result",
        )),
        (Op::LeastF64, []) => Ok(Scalar::F64(1)),
        (Op::LeastF32, []) => Ok(Scalar::F32(1)),
        (Op::GreatestF64, []) => Ok(Scalar::f64(f64::MAX)),
        (Op::GreatestF32, []) => Ok(Scalar::F32(f32::MAX.to_bits())),
        (Op::I64ToBig, &[Scalar::I64(n)]) => Ok(big::constant(n)),
        _ if takes(Kind::STR) => string::evaluate(op, args, limit),
        _ if takes(Kind::F64) || takes(Kind::F32) => float::evaluate(op, args),
        _ => {
            let integers = integers.collect::<Option<Vec<_>>>();
            big::evaluate(op, &integers.ok_or(Failure::Unknown)?, limit)
        }
    }
}

//! What each primitive computes on constants, by the evaluators of the runtime.

mod data;
pub(crate) mod word;

use smallvec::SmallVec;
pub(crate) use trielog_runtime::scalar::parse_float;
use trielog_runtime::scalar::{self, DIVISION_BY_ZERO, Failure};

use crate::ir::{Const, Data, IntOp, Kind, Prim, Width};

/// What is known before the run about a primitive on constants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Folded {
    Value(Const),
    /// It is sure to trap, for this reason.
    Undefined(String),
    /// It has an effect, or its result is too large to write into a program.
    Stays,
}

type Evaluated = Result<Const, Failure>;

/// The most bytes in a big integer or a string that folding makes.
const FOLDED_BYTES: usize = 1 << 13;

/// Evaluates a primitive on constants.
pub(crate) fn fold(prim: Prim, args: &[Const]) -> Folded {
    let kinds: Vec<_> = args.iter().map(Const::kind).collect();
    let is_unset = |arg: &Const| matches!(arg, Const::Undef(_));
    if prim.result(&kinds).is_err() || args.iter().any(is_unset) {
        return Folded::Stays;
    }
    match evaluate(prim, args) {
        Ok(value) => Folded::Value(value),
        Err(Failure::Undefined(cause)) => Folded::Undefined(cause.into()),
        Err(Failure::TooLarge | Failure::Unknown) => Folded::Stays,
    }
}

/// The result for operands of the right kinds.
fn evaluate(prim: Prim, args: &[Const]) -> Evaluated {
    let scalars = || {
        args.iter()
            .map(Const::scalar)
            .collect::<Option<SmallVec<[_; 4]>>>()
    };
    match (prim, args) {
        (Prim::Id, [only]) => Ok(only.clone()),
        (Prim::Int(op, width), [a, b]) => integers(op, width, a, b),
        (Prim::Op(op), _) if let Some(args) = scalars() => {
            scalar::evaluate(op, &args, FOLDED_BYTES).map(Const::of_scalar)
        }
        (Prim::Box(boxed), [number]) => Ok(Data::Boxed(boxed, number.clone()).into()),
        (Prim::IsInt, [value]) => Ok(Const::Bool(value.as_integer().is_some())),
        _ => data::read(prim, args).ok_or(Failure::Unknown),
    }
}

fn integers(op: IntOp, width: Width, a: &Const, b: &Const) -> Evaluated {
    let (Some(x), Some(y)) = (word::encode(a), word::encode(b)) else {
        return match op {
            IntOp::Eq => Ok(Const::Bool(a == b)),
            IntOp::Ne => Ok(Const::Bool(a != b)),
            _ => Err(Failure::Unknown),
        };
    };
    let result = word::integers(op, width, x, y).ok_or(Failure::Undefined(DIVISION_BY_ZERO))?;
    let kind = if op.is_comparison() {
        Kind::BOOL
    } else {
        width.kind()
    };
    word::decode(kind, result).ok_or(Failure::Unknown)
}

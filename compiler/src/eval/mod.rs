//! What each primitive computes. The folder and the interpreter both ask here.

mod data;
mod print;
pub(crate) mod word;

pub(crate) use print::print;

use crate::ir::{Const, Data, IntOp, Op, Prim, Width};

/// What is known before the run about a primitive on constants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Folded {
    Value(Const),
    /// It is sure to trap, for this reason.
    Undefined(String),
    /// It has an effect, or its result is too large to write into a program.
    Stays,
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    Undefined(&'static str),
    TooLarge,
}

/// The most bytes in a big integer or a string that folding makes.
const FOLDED_BYTES: usize = 1 << 13;
/// The same for a run.
pub(crate) const COMPUTED_BYTES: usize = 1 << 26;

/// Evaluates a primitive on constants.
pub(crate) fn fold(prim: Prim, args: &[Const]) -> Folded {
    let kinds: Vec<_> = args.iter().map(Const::kind).collect();
    let is_unset = |arg: &Const| matches!(arg, Const::Undef(_));
    if prim.result(&kinds).is_err() || args.iter().any(is_unset) {
        return Folded::Stays;
    }
    match evaluate(prim, args, FOLDED_BYTES) {
        Some(Ok(value)) => Folded::Value(value),
        Some(Err(Failure::Undefined(cause))) => Folded::Undefined(cause.into()),
        Some(Err(Failure::TooLarge)) | None => Folded::Stays,
    }
}

/// The result for operands of the right kinds, if they alone decide it. `limit` is in bytes.
pub(crate) fn evaluate(prim: Prim, args: &[Const], limit: usize) -> Option<Result<Const, Failure>> {
    let value = match (prim, args) {
        (Prim::Id, [only]) => only.clone(),
        (Prim::Int(op, width), [a, b]) => return integers(op, width, a, b),
        (Prim::Op(op), _) => return operation(op, args, limit),
        (Prim::Box(boxed), [number]) => Data::Boxed(boxed, number.clone()).into(),
        (Prim::IsInt, [value]) => Const::Bool(value.as_integer().is_some()),
        _ => data::read(prim, args)?,
    };
    Some(Ok(value))
}

fn integers(op: IntOp, width: Width, a: &Const, b: &Const) -> Option<Result<Const, Failure>> {
    let (Some(x), Some(y)) = (word::encode(a), word::encode(b)) else {
        let is_identity = matches!(op, IntOp::Eq | IntOp::Ne);
        return is_identity.then(|| Ok(Const::Bool((a == b) == (op == IntOp::Eq))));
    };
    match word::integers(op, width, x, y) {
        None => Some(Err(Failure::Undefined(word::DIVISION_BY_ZERO))),
        Some(result) if op.is_comparison() => Some(Ok(Const::Bool(result != 0))),
        Some(result) => word::decode(width.kind(), result).map(Ok),
    }
}

fn operation(op: Op, args: &[Const], _limit: usize) -> Option<Result<Const, Failure>> {
    if let Some(apply) = word::evaluator(op) {
        let (a, b) = (word::encode(args.first()?)?, word::encode(args.last()?)?);
        return word::decode(op.result()?, apply(a, b)).map(Ok);
    }
    match (op, args) {
        (Op::IntToChar, &[Const::I64(code)]) => Some(
            Const::integer(op.result()?, code)
                .ok_or(Failure::Undefined("the code is not that of a character")),
        ),
        _ => data::read(Prim::Op(op), args).map(Ok),
    }
}

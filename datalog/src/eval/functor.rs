//! The values of expressions and of folds, computed on keys.

use std::borrow::Cow;

use crate::codec::{Encoding, Interner, key_number, number_key};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{Comparison, Fold, Functor, HostFunction};
use crate::plan::{Call, Expr};
use crate::value::Type;

/// Why a call has no value. It becomes an error only if the rest of its rule holds.
pub(super) struct Fault<'a> {
    call: &'a Call,
    cause: Cow<'static, str>,
}

impl From<Fault<'_>> for Error {
    fn from(fault: Fault<'_>) -> Self {
        Self::new(
            ErrorKind::Evaluation,
            Diagnostic::at(&fault.call.span, fault.cause),
        )
    }
}

#[inline]
pub(super) fn evaluate<'a>(
    expr: &'a Expr,
    registers: &[u64],
    interner: &Interner,
) -> Result<u64, Fault<'a>> {
    match expr {
        Expr::Reg(reg) => Ok(registers[reg.0]),
        Expr::Recode(reg, from, to) => {
            let value = interner.read().decode(registers[reg.0], *from).to_value();
            Ok(interner.write().encode(value.cell(), *to))
        }
        Expr::Call(call) => apply(call, registers, interner),
    }
}

fn apply<'a>(call: &'a Call, registers: &[u64], interner: &Interner) -> Result<u64, Fault<'a>> {
    if let Functor::Host(function) = &call.functor {
        let evaluate = |argument| evaluate(argument, registers, interner);
        let keys = call
            .arguments
            .iter()
            .map(evaluate)
            .collect::<Result<Vec<_>, _>>()?;
        return call_host(function, &keys, interner).map_err(|cause| Fault {
            call,
            cause: cause.into(),
        });
    }
    let left = evaluate(&call.arguments[0], registers, interner)?;
    let right = call
        .arguments
        .get(1)
        .map_or(Ok(0), |right| evaluate(right, registers, interner))?;
    let result = match call.ty {
        Type::Number => signed(&call.functor, key_number(left), key_number(right)).map(number_key),
        Type::Unsigned => unsigned(&call.functor, left, right),
        _ => unreachable!("the checker allows arithmetic on numbers only"),
    };
    result.map_err(|cause| Fault {
        call,
        cause: cause.into(),
    })
}

/// Calls a closure on plainly encoded keys. No lock is held while it runs.
#[inline(never)]
pub(super) fn call_host(
    function: &HostFunction,
    keys: &[u64],
    interner: &Interner,
) -> Result<u64, String> {
    let decode = |(&key, &ty)| interner.read().decode(key, Encoding::plain(ty)).to_value();
    let arguments = keys.iter().zip(&*function.parameters).map(decode).collect();
    let result = (function.call)(arguments)?;
    if result.ty() != function.result {
        return Err(format!(
            "the closure returned a `{}`, not a `{}`",
            result.ty(),
            function.result
        ));
    }
    Ok(interner
        .write()
        .encode(result.cell(), Encoding::plain(function.result)))
}

const ZERO_DIVISOR: &str = "division by zero";

fn signed(functor: &Functor, a: i64, b: i64) -> Result<i64, &'static str> {
    let cause = if b == 0 {
        ZERO_DIVISOR
    } else {
        "the quotient is too large for a number"
    };
    Ok(match functor {
        Functor::Add => a.wrapping_add(b),
        Functor::Subtract => a.wrapping_sub(b),
        Functor::Multiply => a.wrapping_mul(b),
        Functor::Divide => a.checked_div(b).ok_or(cause)?,
        Functor::Remainder => a.checked_rem(b).ok_or(cause)?,
        Functor::Negate => a.wrapping_neg(),
        Functor::Host(_) => unreachable!("it is not arithmetic"),
        // Soufflé goes through a float, and its processor turns an overflow into the least number.
        Functor::Power => match (a as f64).powf(b as f64) {
            power if power.abs() < i64::MAX as f64 => power as i64,
            _ => i64::MIN,
        },
    })
}

fn unsigned(functor: &Functor, a: u64, b: u64) -> Result<u64, &'static str> {
    Ok(match functor {
        Functor::Add => a.wrapping_add(b),
        Functor::Subtract => a.wrapping_sub(b),
        Functor::Multiply => a.wrapping_mul(b),
        Functor::Divide => a.checked_div(b).ok_or(ZERO_DIVISOR)?,
        Functor::Remainder => a.checked_rem(b).ok_or(ZERO_DIVISOR)?,
        Functor::Negate => a.wrapping_neg(),
        Functor::Host(_) => unreachable!("it is not arithmetic"),
        Functor::Power => match (a as f64).powf(b as f64) {
            power if power < u64::MAX as f64 => power as u64,
            _ => 0,
        },
    })
}

#[inline]
pub(super) fn compare(
    comparison: Comparison,
    ty: Type,
    left: u64,
    right: u64,
    interner: &Interner,
) -> bool {
    if ty == Type::Symbol && !matches!(comparison, Comparison::Eq | Comparison::Ne) {
        let codes = interner.read();
        return comparison.holds(codes.symbol(left), codes.symbol(right));
    }
    comparison.holds(left, right)
}

/// An aggregate under way.
#[derive(Clone, Copy)]
pub(super) struct Accumulator {
    fold: Fold,
    ty: Type,
    /// The key of the result so far.
    value: Option<u64>,
}

impl Accumulator {
    pub fn new(fold: Fold, ty: Type) -> Self {
        Self {
            fold,
            ty,
            value: fold.counts_bindings().then_some(zero(ty)),
        }
    }

    #[inline]
    pub fn add(&mut self, target: u64) {
        let so_far = self.value.unwrap_or(target);
        self.value = Some(match self.fold {
            Fold::Count => so_far.wrapping_add(1),
            Fold::Sum => so_far.wrapping_add(target ^ zero(self.ty)),
            Fold::Min => so_far.min(target),
            Fold::Max => so_far.max(target),
        });
    }

    /// Counts many bindings at once.
    pub fn tally(&mut self, count: u64) {
        self.value = self.value.map(|so_far| so_far.wrapping_add(count));
    }

    pub fn finish(self) -> Option<u64> {
        self.value
    }
}

fn zero(ty: Type) -> u64 {
    if ty == Type::Number { number_key(0) } else { 0 }
}

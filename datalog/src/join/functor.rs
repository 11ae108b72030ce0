//! The values of expressions, computed on keys.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::builtin;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{Comparison, Functor};
use crate::keys::ValueTables;
use crate::plan::{Call, Expr, Linkage, Packing};
use crate::value::key::{key_float, key_word, number_key, word_key};
use crate::value::{Shape, Type};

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
    value_tables: &ValueTables,
) -> Result<u64, Fault<'a>> {
    match expr {
        Expr::Reg(reg) => Ok(registers[reg.0]),
        Expr::Recode(reg, from, to) => {
            let cell = value_tables.decode(registers[reg.0], *from, None);
            Ok(value_tables.encode(cell, *to, None))
        }
        Expr::Call(call) => apply(call, registers, value_tables),
    }
}

fn apply<'a>(
    call: &'a Call,
    registers: &[u64],
    value_tables: &ValueTables,
) -> Result<u64, Fault<'a>> {
    let argument = |expr| evaluate(expr, registers, value_tables);
    let fault = |cause| Fault { call, cause };
    if call.functor.is_operator() {
        let left = argument(&call.arguments[0])?;
        let right = call.arguments.get(1).map_or(Ok(0), argument)?;
        return builtin::operate(&call.functor, call.ty, left, right)
            .map_err(|cause| fault(cause.into()));
    }
    let mut keys = SmallVec::<[u64; 8]>::new();
    for expr in &call.arguments {
        keys.push(argument(expr)?);
    }
    apply_to_keys(call, &keys, value_tables).map_err(|cause| fault(cause.into()))
}

/// The functors that are not arithmetic.
#[inline(never)]
fn apply_to_keys(call: &Call, keys: &[u64], value_tables: &ValueTables) -> Result<u64, String> {
    let shape = match &call.linkage {
        Linkage::Pack(Packing { constructor, types }) => {
            let words = keys.iter().zip(types).map(|(&key, &ty)| key_word(key, ty));
            return Ok(constructor.pack(value_tables, &SmallVec::<[u64; 8]>::from_iter(words)));
        }
        Linkage::Host(functor) => return functor.call(value_tables, keys),
        Linkage::Counter(types) => return Ok(number_key(value_tables.count(keys, types))),
        Linkage::Cast(shape) => Some(shape),
        Linkage::None => None,
    };
    Ok(match &call.functor {
        Functor::Function(function) => (function.apply)(&builtin::Arguments {
            keys,
            result_type: call.ty,
            span: &call.span,
            symbols: value_tables,
        })?,
        Functor::Differ => number_key((keys[..keys.len() / 2] != keys[keys.len() / 2..]).into()),
        Functor::Convert(from) => builtin::convert(keys[0], *from, call.ty, value_tables)?,
        Functor::Cast(from) => cast(keys[0], *from, (call.ty, shape), value_tables)?,
        other => unreachable!("{other:?} is arithmetic, or a step of its own"),
    })
}

/// `as` and `ord`. The bits of a symbol or a record are its code.
fn cast(
    key: u64,
    from: Type,
    (to, shape): (Type, Option<&Shape>),
    value_tables: &ValueTables,
) -> Result<u64, String> {
    let word = key_word(key, from);
    if value_tables.has_whole_word(word, to, shape) {
        return Ok(word_key(word, to));
    }
    let word = word as i64;
    Err(match shape {
        Some(shape) => format!("{word} is the code of no `{}`", shape.definition().name),
        None => format!("{word} is the code of no {to}"),
    })
}

#[inline]
pub(super) fn compare(
    comparison: Comparison,
    ty: Type,
    left: u64,
    right: u64,
    value_tables: &ValueTables,
) -> bool {
    match (ty, comparison) {
        (Type::Number | Type::Unsigned, _) | (_, Comparison::Eq) => comparison.holds(left, right),
        (Type::Float, _) => comparison.holds(key_float(left), key_float(right)),
        (_, Comparison::Ne) => left != right,
        _ => comparison.holds(value_tables.text(left), value_tables.text(right)),
    }
}

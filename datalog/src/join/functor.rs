//! The values of expressions, computed on keys.

use std::borrow::Cow;
use std::cell::Cell;

use smallvec::SmallVec;

use crate::builtin::regex::MalformedPatterns;
use crate::builtin::{self, Symbols};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{Comparison, Functor};
use crate::keys::ValueTables;
use crate::plan::{Call, Expr, Linkage, Packing};
use crate::value::key::{key_float, key_word, number_key, word_key};
use crate::value::{Shape, Type};

/// Why a call has no value. It becomes an error only if the rest of its rule holds.
pub(super) struct Fault<'a> {
    call: Option<&'a Call>,
    cause: Cow<'static, str>,
}

impl<'a> Fault<'a> {
    const UNCODED: Self = Self {
        call: None,
        cause: Cow::Borrowed(""),
    };

    pub fn new(call: &'a Call, cause: Cow<'static, str>) -> Self {
        Self {
            call: Some(call),
            cause,
        }
    }

    /// The cause, if it is a host's functor that has failed.
    pub fn into_host_cause(self) -> Option<Cow<'static, str>> {
        matches!(self.call?.linkage, Linkage::Host(_)).then_some(self.cause)
    }
}

impl From<Fault<'_>> for Error {
    fn from(fault: Fault<'_>) -> Self {
        let call = fault.call.expect("`find` reports no fault");
        Self::new(
            ErrorKind::Evaluation,
            Diagnostic::at(&call.span, fault.cause),
        )
    }
}

/// The value of an expression. New symbols and records get codes.
#[inline]
pub(super) fn evaluate<'a>(
    expr: &'a Expr,
    registers: &[u64],
    value_tables: &ValueTables,
) -> Result<u64, Fault<'a>> {
    compute::<true>(expr, registers, value_tables)
}

/// The value of an expression, if it has one and finding it changes nothing.
#[inline]
pub(super) fn find(expr: &Expr, registers: &[u64], value_tables: &ValueTables) -> Option<u64> {
    compute::<false>(expr, registers, value_tables).ok()
}

/// Unless it `ADDS`, a value without a code is a fault without a cause.
#[inline]
fn compute<'a, const ADDS: bool>(
    expr: &'a Expr,
    registers: &[u64],
    value_tables: &ValueTables,
) -> Result<u64, Fault<'a>> {
    match expr {
        Expr::Reg(reg) => Ok(registers[reg.0]),
        Expr::Recode(reg, from, to) => {
            let cell = value_tables.decode(registers[reg.0], *from, None);
            match ADDS {
                true => Ok(value_tables.encode(cell, *to, None)),
                false => value_tables.find(cell, *to, None).ok_or(Fault::UNCODED),
            }
        }
        Expr::Call(call) => apply::<ADDS>(call, registers, value_tables),
    }
}

fn apply<'a, const ADDS: bool>(
    call: &'a Call,
    registers: &[u64],
    value_tables: &ValueTables,
) -> Result<u64, Fault<'a>> {
    let argument = |expr| compute::<ADDS>(expr, registers, value_tables);
    let fault = |cause| Fault::new(call, cause);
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
    match ADDS {
        true => apply_to_keys(call, &keys, value_tables, value_tables)
            .map_err(|cause| fault(cause.into())),
        false => find_from_keys(call, &keys, value_tables).ok_or(Fault::UNCODED),
    }
}

/// The functors that are not arithmetic. Built-ins make their `symbols` there.
#[inline(never)]
fn apply_to_keys(
    call: &Call,
    keys: &[u64],
    value_tables: &ValueTables,
    symbols: &dyn Symbols,
) -> Result<u64, String> {
    let shape = match &call.linkage {
        Linkage::Pack(packing) => {
            return Ok((packing.constructor).pack(value_tables, &words(packing, keys)));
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
            symbols,
        })?,
        Functor::Differ => number_key((keys[..keys.len() / 2] != keys[keys.len() / 2..]).into()),
        Functor::Convert(from) => builtin::convert(keys[0], *from, call.ty, symbols)?,
        Functor::Cast(from) => cast(keys[0], *from, (call.ty, shape), value_tables)?,
        other => unreachable!("{other:?} is arithmetic, or a step of its own"),
    })
}

#[inline(never)]
fn find_from_keys(call: &Call, keys: &[u64], value_tables: &ValueTables) -> Option<u64> {
    match (&call.linkage, &call.functor) {
        (Linkage::Pack(packing), _) => (packing.constructor)
            .build(&words(packing, keys), |words| {
                value_tables.find_record(words)
            }),
        (Linkage::Host(functor), _) if functor.may_make_values() => None,
        (_, Functor::Counter) => None,
        _ => {
            let known = KnownSymbols(value_tables, Cell::new(true));
            let key = apply_to_keys(call, keys, value_tables, &known).ok();
            key.filter(|_| known.1.get())
        }
    }
}

#[inline]
fn words(packing: &Packing, keys: &[u64]) -> SmallVec<[u64; 8]> {
    let fields = keys.iter().zip(&packing.types);
    fields.map(|(&key, &ty)| key_word(key, ty)).collect()
}

/// The symbols as they are, and whether each that a built-in has asked for was among them.
struct KnownSymbols<'a>(&'a ValueTables, Cell<bool>);

impl Symbols for KnownSymbols<'_> {
    fn text(&self, key: u64) -> &[u8] {
        self.0.text(key)
    }

    fn intern(&self, text: &[u8]) -> u64 {
        let code = self.0.find_symbol(text);
        self.1.set(self.1.get() && code.is_some());
        code.unwrap_or(0)
    }

    fn malformed_patterns(&self) -> &MalformedPatterns {
        self.0.malformed_patterns()
    }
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

//! The primitives of Lambda, and the externals, that are one primitive of the IR.

use super::{Check, Operation};
use crate::ir::{Boxed, IntOp, Op, Prim, Width};

/// The operation that a dump calls `name`.
pub(super) fn named(name: &str) -> Option<Operation> {
    plain(name)
        .or_else(|| integer(name, Width::I63))
        .or_else(|| access(name))
        .or_else(|| boxed_integer(name))
        .or_else(|| conversion(name))
        .or_else(|| external(name.strip_prefix("caml_")?))
}

pub(super) fn op(op: Op) -> Operation {
    Operation::new(Prim::Op(op))
}

fn plain(name: &str) -> Option<Operation> {
    Some(op(match name {
        "isint" => return Some(Operation::new(Prim::IsInt)),
        "+." => Op::AddF64,
        "-." => Op::SubF64,
        "*." => Op::MulF64,
        "/." => Op::DivF64,
        "~." => Op::NegF64,
        "abs." => Op::AbsF64,
        "==." => Op::EqF64,
        "!=." => Op::NeF64,
        "<." => Op::LtF64,
        "<=." => Op::LeF64,
        ">." => Op::GtF64,
        ">=." => Op::GeF64,
        "int_of_float" => Op::F64ToInt,
        "float_of_int" => Op::IntToF64,
        "compare_ints" => Op::CompareInt,
        "compare_floats" => Op::CompareF64,
        "bswap16" => Op::Swap16,
        "opaque" => Op::Opaque,
        "field_computed" => Op::Get,
        _ if name.starts_with("setfield_") && name.ends_with("_computed") => {
            return Some(op(Op::Set).integer_if(name.starts_with("setfield_imm")));
        }
        _ if name.starts_with("duparray") => Op::Duplicate,
        _ => return None,
    }))
}

fn integer(name: &str, width: Width) -> Option<Operation> {
    let op = match name {
        "+" | "add" => IntOp::Add,
        "-" | "sub" => IntOp::Sub,
        "*" | "mul" => IntOp::Mul,
        "/" | "/u" | "div" | "div_unsafe" => IntOp::Div,
        "mod" | "mod_unsafe" => IntOp::Rem,
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "lsl" => IntOp::Shl,
        "lsr" => IntOp::Ushr,
        "asr" => IntOp::Shr,
        "==" => IntOp::Eq,
        "!=" => IntOp::Ne,
        "<" => IntOp::Lt,
        "<=" => IntOp::Le,
        ">" => IntOp::Gt,
        ">=" => IntOp::Ge,
        "isout" => IntOp::Ult,
        _ => return None,
    };
    let check = if matches!(name, "/" | "div" | "mod") {
        Check::Divisor
    } else {
        Check::Nothing
    };
    Some(Operation::new(Prim::Int(op, width)).checked(check))
}

/// Such as `array.unsafe_get[gen]` and `bytes.set16`.
fn access(name: &str) -> Option<Operation> {
    let (container, whole) = name.split_once('.')?;
    let action = whole.strip_prefix("unsafe_").unwrap_or(whole);
    let (access, check) = match (container, action) {
        ("array", _) if action.starts_with("length[") => (Op::Length, Check::Nothing),
        ("array", "get[gen]") => (Op::GetAny, Check::Item),
        ("array", "set[gen]") => (Op::SetAny, Check::Item),
        ("array", "get[addr]" | "get[int]") => (Op::Get, Check::Item),
        ("array", "set[addr]" | "set[int]") => (Op::Set, Check::Item),
        ("array", "get[float]") => (Op::GetFloat, Check::Item),
        ("array", "set[float]") => (Op::SetFloat, Check::Item),
        ("string" | "bytes", "length") => (Op::BytesLength, Check::Nothing),
        ("string" | "bytes", "get") => (Op::GetByte, Check::Bytes(1)),
        ("string" | "bytes", "get16") => (Op::Get16, Check::Bytes(2)),
        ("string" | "bytes", "get32") => (Op::Get32, Check::Bytes(4)),
        ("string" | "bytes", "get64") => (Op::Get64, Check::Bytes(8)),
        ("bytes", "set") => (Op::SetByte, Check::Bytes(1)),
        ("bytes", "set16") => (Op::Set16, Check::Bytes(2)),
        ("bytes", "set32") => (Op::Set32, Check::Bytes(4)),
        ("bytes", "set64") => (Op::Set64, Check::Bytes(8)),
        _ => return None,
    };
    let check = if action == whole {
        check
    } else {
        Check::Nothing
    };
    let is_integer = action.ends_with("et[int]");
    Some(op(access).checked(check).integer_if(is_integer))
}

/// The box of the type or module called `name`.
pub(super) fn integer_box(name: &str) -> Option<Boxed> {
    match name {
        "int32" | "Int32" => Some(Boxed::Int32),
        "int64" | "Int64" => Some(Boxed::Int64),
        "nativeint" | "Nativeint" => Some(Boxed::Native),
        _ => None,
    }
}

/// Such as `Int64.add`. The count of a shift must have been converted to the same type.
fn boxed_integer(name: &str) -> Option<Operation> {
    let (module, action) = name.split_once('.')?;
    let boxed = integer_box(module)?;
    let operation = match (action, boxed == Boxed::Int32) {
        ("of_int", true) => op(Op::IntToI32),
        ("of_int", false) => op(Op::IntToI64),
        ("to_int", true) => op(Op::I32ToInt),
        ("to_int", false) => op(Op::I64ToInt),
        ("bswap", true) => op(Op::SwapI32),
        ("bswap", false) => op(Op::SwapI64),
        ("compare", true) => op(Op::CompareI32),
        ("compare", false) => op(Op::CompareI64),
        (_, true) => integer(action, Width::I32)?,
        (_, false) => integer(action, Width::I64)?,
    };
    Some(operation.on(boxed))
}

/// Such as `int32_of_int64`.
fn conversion(name: &str) -> Option<Operation> {
    let (to, from) = name.split_once("_of_")?;
    let (wide_result, wide_operand) = (integer_box(to)?, integer_box(from)?);
    let prim = match (wide_result, wide_operand) {
        (Boxed::Int32, _) => Prim::Op(Op::I64ToI32),
        (_, Boxed::Int32) => Prim::Op(Op::I32ToI64),
        _ => Prim::Id,
    };
    Some(Operation {
        wide_operand,
        wide_result,
        ..Operation::new(prim)
    })
}

fn external(name: &str) -> Option<Operation> {
    Some(op(match name {
        "power_float" => Op::PowF64,
        "fmod_float" => Op::RemF64,
        "sqrt_float" => Op::SqrtF64,
        "floor_float" => Op::FloorF64,
        "ceil_float" => Op::CeilF64,
        "exp_float" => Op::ExpF64,
        "log_float" => Op::LogF64,
        "sin_float" => Op::SinF64,
        "cos_float" => Op::CosF64,
        "tan_float" => Op::TanF64,
        "asin_float" => Op::AsinF64,
        "acos_float" => Op::AcosF64,
        "atan_float" => Op::AtanF64,
        "atan2_float" => Op::Atan2F64,
        "signbit_float" => Op::SignF64,
        "int64_of_float" => Op::F64ToI64,
        "int64_to_float" => Op::I64ToF64,
        "int64_bits_of_float" => Op::FloatToBits,
        "int64_float_of_bits" => Op::BitsToFloat,
        _ => return None,
    }))
}

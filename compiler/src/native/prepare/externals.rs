//! Calls of externals that can be avoided: comparisons of two integers, and functions on floats that C has.

use super::Writer;
use crate::ir::{
    Boxed, Const, ContId, Exit, Function, IntOp, Kind, Op, Operand, Prim, Vars, Width,
};

/// Starts the name of an external that stands for a function of the C library, on unboxed floats.
pub(in crate::native) const C_FUNCTION: &str = "\0";

pub(super) fn expand(function: &mut Function, vars: &mut Vars) {
    for at in function.ids() {
        let Exit::Call {
            callee: Operand::Const(Const::External(name)),
            args,
            ret,
            ..
        } = &function[at].exit
        else {
            continue;
        };
        let is_uniform = function.kinds_taken(*ret, vars) == [Kind::VALUE]
            && args.iter().all(|arg| vars.kind_of(arg).fits(Kind::VALUE));
        let (name, args, ret) = (name.clone(), args.clone(), *ret);
        let mut writer = Writer { function, vars, at };
        match name.strip_prefix("caml_").filter(|_| is_uniform) {
            Some(name) if let (Some(prim), 2) = (on_integers(name), args.len()) => {
                compare(&mut writer, prim, args, ret)
            }
            Some(name) if let Some(name) = in_c(name, args.len()) => {
                call_c(&mut writer, name, args, ret)
            }
            _ => {}
        }
    }
}

/// What a polymorphic comparison comes to on integers.
fn on_integers(name: &str) -> Option<Prim> {
    let op = match name {
        "compare" => return Some(Prim::Op(Op::CompareInt)),
        "equal" => IntOp::Eq,
        "notequal" => IntOp::Ne,
        "lessthan" => IntOp::Lt,
        "lessequal" => IntOp::Le,
        "greaterthan" => IntOp::Gt,
        "greaterequal" => IntOp::Ge,
        _ => return None,
    };
    Some(Prim::Int(op, Width::I63))
}

fn compare(writer: &mut Writer, prim: Prim, args: Vec<Operand>, ret: ContId) {
    let call = writer.function[writer.at].exit.clone();
    let general = writer.add(Vec::new());
    writer.function[general].exit = call;
    for arg in &args {
        let is_integer = writer.bind(Kind::BOOL, Prim::IsInt, vec![arg.clone()]);
        let otherwise = writer.only_if(is_integer, 1);
        writer.function[otherwise].exit = Exit::jump(general, Vec::new());
    }
    let kind = if matches!(prim, Prim::Int(..)) {
        Kind::BOOL
    } else {
        Kind::VALUE
    };
    let result = writer.bind(kind, prim, args);
    writer.end(Exit::jump(ret, vec![result]));
}

/// The name in C of an external on floats, if the runtime computes it by that function.
fn in_c(name: &str, arity: usize) -> Option<&str> {
    let known: &[&str] = match arity {
        1 => &[
            "exp2", "expm1", "log2", "log10", "log1p", "sinh", "cosh", "tanh", "round", "trunc",
        ],
        2 => &["hypot", "copysign", "nextafter"],
        3 => &["fma"],
        _ => &[],
    };
    name.strip_suffix("_float")
        .filter(|name| known.contains(name))
}

fn call_c(writer: &mut Writer, name: &str, args: Vec<Operand>, ret: ContId) {
    let args = (args.into_iter())
        .map(|arg| writer.bind(Kind::F64, Prim::Unbox(Boxed::Float), vec![arg]))
        .collect();
    let number = writer.vars.fresh(Kind::F64, None);
    let after = writer.add(vec![number]);
    writer.end(Exit::Call {
        callee: Const::External(format!("{C_FUNCTION}{name}").into()).into(),
        args,
        ret: after,
        exn: ContId::RAISE,
    });
    writer.at = after;
    let result = writer.bind(Kind::VALUE, Prim::Box(Boxed::Float), vec![number.into()]);
    writer.end(Exit::jump(ret, vec![result]));
}

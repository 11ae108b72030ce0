//! Replaces OCaml's polymorphic comparisons and generic accesses to arrays by those for one type, and
//! marks the loads and stores of integers, where the [flow of values](PointsTo) shows the type.
//! It also folds the test for an integer in a type that has no constant constructor.

use crate::analysis::{PointsTo, Scalar};
use crate::edit::{bind, each_function, remove_unreachable};
use crate::ir::{
    Boxed, Const, Cont, Dialect, Exit, Kind, Let, Meta, Op, Operand, Prim, Program, Stmt, Vars,
    Width, comparison,
};

pub(crate) fn run(program: &mut Program) {
    if program.dialect != Dialect::Ocaml {
        return;
    }
    let points_to = PointsTo::new(program);
    each_function(program, |function, vars| {
        for cont in &mut function.conts {
            for stmt in std::mem::take(&mut cont.body) {
                match stmt {
                    Stmt::Let(binding) => access(binding, &points_to, vars, &mut cont.body),
                    functions => cont.body.push(functions),
                }
            }
            compare(cont, &points_to, vars);
        }
        remove_unreachable(function);
    });
}

fn unbox(float: Operand, vars: &mut Vars, body: &mut Vec<Stmt>) -> Operand {
    let number = vars.fresh(Kind::F64, None);
    body.push(bind(number, Prim::Unbox(Boxed::Float), vec![float]));
    number.into()
}

/// Appends the binding to `body`, in its best form.
fn access(mut binding: Let, points_to: &PointsTo, vars: &mut Vars, body: &mut Vec<Stmt>) {
    let is_unboxed = match (binding.prim, &binding.args[..]) {
        (Prim::Op(Op::SetAny), [_, _, item]) if points_to.excludes_floats(item) => Some(false),
        (Prim::Op(Op::GetAny | Op::SetAny), [array, ..]) => points_to.is_unboxed(array),
        _ => None,
    };
    match (is_unboxed, binding.var) {
        (None, _) => {}
        (Some(false), Some(_)) => binding.prim = Prim::Op(Op::Get),
        (Some(false), None) => binding.prim = Prim::Op(Op::Set),
        (Some(true), Some(_)) => {
            let number = vars.fresh(Kind::F64, None);
            body.push(bind(number, Prim::Op(Op::GetFloat), binding.args));
            (binding.prim, binding.args) = (Prim::Box(Boxed::Float), vec![number.into()]);
        }
        (Some(true), None) => {
            binding.prim = Prim::Op(Op::SetFloat);
            binding.args[2] = unbox(binding.args[2].clone(), vars, body);
        }
    }
    if binding.prim == Prim::IsInt && binding.meta.get(Meta::CONSTANTS) == Some("0") {
        binding = Let::new(binding.var, Prim::Id, vec![Const::Bool(false).into()]);
    }
    let moved = match binding.prim {
        Prim::Field { .. } | Prim::Op(Op::Get | Op::GetFixed) => binding.var.map(Operand::Var),
        Prim::SetField(_) | Prim::Op(Op::Set) => binding.args.last().cloned(),
        _ => None,
    };
    if moved.is_some_and(|value| points_to.scalar(&value) == Some(Scalar::Integer)) {
        binding.meta.set(Meta::INTEGER, "");
    }
    body.push(Stmt::Let(binding));
}

/// Replaces the call that `cont` ends in, if it compares two scalars of one type.
fn compare(cont: &mut Cont, points_to: &PointsTo, vars: &mut Vars) -> Option<()> {
    let Exit::Call {
        callee: Operand::Const(Const::External(name)),
        args,
        ret,
        ..
    } = &mut cont.exit
    else {
        return None;
    };
    let test = comparison::specialised(name);
    let ([a, b], true) = (&args[..], test.is_some() || &**name == "caml_compare") else {
        return None;
    };
    let scalar = (points_to.scalar(a)).filter(|&scalar| points_to.scalar(b) == Some(scalar))?;
    let mut operands = args.clone();
    let prim = match scalar {
        Scalar::Bytes => {
            *name = name.replace("caml_", "caml_string_").into();
            return Some(());
        }
        Scalar::Integer => test.map_or(Prim::Op(Op::CompareInt), |it| Prim::Int(it.0, Width::I63)),
        Scalar::Float => {
            let unboxed = |float| unbox(float, vars, &mut cont.body);
            operands = operands.into_iter().map(unboxed).collect();
            Prim::Op(test.map_or(Op::CompareF64, |it| it.1))
        }
    };
    let result = vars.fresh(test.map_or(Kind::VALUE, |_| Kind::BOOL), None);
    cont.body.push(bind(result, prim, operands));
    cont.exit = Exit::jump(*ret, vec![result.into()]);
    Some(())
}

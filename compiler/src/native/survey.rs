//! What lowering needs to know of the whole program.

use ahash::{AHashMap, AHashSet};

use super::integers::Integers;
use super::machine::ARGUMENT_REGISTERS;
use crate::analysis::closure_code;
use crate::ir::{
    Const, Cont, ContId, Exit, Function, Kind, Let, Name, Operand, Prim, Program, Stmt, Var,
};
use crate::passes::functions::flatten::{ARITY, CODE};

pub(super) struct Survey<'a> {
    pub program: &'a Program,
    /// The index of the function that has each name.
    pub written: AHashMap<&'a str, usize>,
    /// The index of the function whose code serves for each name.
    pub indexes: AHashMap<&'a str, usize>,
    /// The functions that are the code of closures.
    pub closure_code: AHashSet<Name>,
    /// For each function that enters a closure at once if it has some arity, that arity.
    pub dispatchers: Vec<Option<i64>>,
    pub integers: Integers,
}

impl<'a> Survey<'a> {
    pub fn new(program: &'a Program) -> Self {
        let names = program.functions.iter().map(|function| &*function.name);
        let own: AHashMap<_, _> = names.zip(0..).collect();
        let mut indexes = own.clone();
        for function in &program.functions {
            // One step only, since such functions may form a cycle.
            let target = forwarded(function).map(|name| own[&**name]);
            if let Some(target) = target.filter(|&it| forwarded(&program.functions[it]).is_none()) {
                indexes.insert(&function.name, target);
            }
        }
        // `unbox` finds this set too, but then removes uncalled functions, which can shrink it.
        let closure_code = closure_code(program);
        Self {
            program,
            written: own,
            indexes,
            dispatchers: program.functions.iter().map(dispatched_arity).collect(),
            integers: Integers::new(program, &closure_code),
            closure_code,
        }
    }

    /// Whether a variable may hold an object, and so must be known to the collector.
    pub fn is_root(&self, var: Var) -> bool {
        let kind = self.program.vars.kind(var);
        kind.is_traced() && kind != Kind::BOOL && !self.integers.contains(var)
    }
}

/// The callee, if a continuation ends with a tail call on just these variables.
fn tail_callee<'a>(cont: &'a Cont, vars: &[Var]) -> Option<&'a Operand> {
    match &cont.exit {
        Exit::Call {
            callee,
            args,
            ret: ContId::RETURN,
            exn: ContId::RAISE,
        } if args
            .iter()
            .map(Operand::var)
            .eq(vars.iter().copied().map(Some)) =>
        {
            Some(callee)
        }
        _ => None,
    }
}

/// The function to which this one only passes all its parameters but the last, as the code of a static closure does.
fn forwarded(function: &Function) -> Option<&Name> {
    let (entry, (_, passed)) = (&function[ContId::ENTRY], function.params().split_last()?);
    match tail_callee(entry, passed)? {
        Operand::Const(Const::Function(name))
            if entry.body.is_empty() && passed.len() < ARGUMENT_REGISTERS =>
        {
            Some(name)
        }
        _ => None,
    }
}

/// The variable, if all that a continuation binds is this field of `closure`.
fn only_field(cont: &Cont, closure: Var, wanted: u32) -> Option<Var> {
    match &cont.body[..] {
        [
            Stmt::Let(Let {
                var,
                prim: Prim::Field { index, .. },
                args,
                ..
            }),
        ] if *index == wanted && args[0].var() == Some(closure) => *var,
        _ => None,
    }
}

fn dispatched_arity(function: &Function) -> Option<i64> {
    let (entry, &closure) = (&function[ContId::ENTRY], function.params().last()?);
    let Exit::Switch { on, cases, .. } = &entry.exit else {
        return None;
    };
    let arity = function.params().len() as i64 - 1;
    let (_, edge) = cases
        .iter()
        .find(|(key, edge)| *key == arity && edge.to.is_local())?;
    let code = only_field(&function[edge.to], closure, CODE)?;
    let enters = tail_callee(&function[edge.to], function.params())?.var() == Some(code);
    (enters && on.var() == Some(only_field(entry, closure, ARITY)?)).then_some(arity)
}

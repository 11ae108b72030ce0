//! Changes to a function that several passes make.

mod copies;
mod versions;

pub(crate) use copies::insert_copies;
pub(crate) use versions::Versions;

use crate::analysis::Flow;
use crate::ir::{Cont, ContId, Exit, Function, Let, Meta, Operand, Prim, Stmt, Var, Vars};

/// `let var = prim(args…)`, with no place.
pub(crate) fn bind(var: Var, prim: Prim, args: Vec<Operand>) -> Stmt {
    Stmt::Let(Let::new(Some(var), prim, args))
}

/// Adds a continuation that takes `params` and only jumps.
pub(crate) fn add_jump(
    function: &mut Function,
    params: Vec<Var>,
    to: ContId,
    args: Vec<Operand>,
) -> ContId {
    let mut cont = Cont::new(params);
    (cont.exit, cont.exit_meta) = (Exit::jump(to, args), Meta::default().with(Meta::FREE));
    function.add(cont)
}

/// Adds a continuation that passes its arguments on to `to`.
pub(crate) fn add_relay(function: &mut Function, vars: &mut Vars, to: ContId) -> ContId {
    let params: Vec<Var> = function[to]
        .params
        .iter()
        .map(|&param| vars.copy(param))
        .collect();
    let args = params.iter().map(|&param| param.into()).collect();
    add_jump(function, params, to, args)
}

/// Drops the continuations that the entry does not lead to, and keeps the order of the others.
pub(crate) fn remove_unreachable(function: &mut Function) {
    let mut order = Flow::reverse_postorder(function);
    if order.len() < function.conts.len() {
        order.sort_unstable();
        function.reorder(&order);
    }
}

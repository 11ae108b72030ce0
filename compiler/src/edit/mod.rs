//! Changes to a function that several passes make.

mod call_copies;
mod copies;
mod merges;
mod mistyped_calls;
mod ssa;
mod tails;
mod unset;

pub(crate) use call_copies::call_copies;
pub(crate) use copies::insert_copies;
pub(crate) use mistyped_calls::{Signature, hide_mistyped_calls};
pub(crate) use ssa::Versions;
pub(crate) use tails::{Tail, copy_tails};
pub(crate) use unset::guard_unset_reads;

use ahash::AHashMap;

use crate::analysis::{Analyses, Cfg};
use crate::ir::{
    Cont, ContId, Edge, Exit, Function, Kind, Let, Meta, Op, Operand, Prim, Program, Stmt, Var,
    Vars, lets_mut,
};

/// `let var = prim(args…)`, with no place.
pub(crate) fn bind(var: Var, prim: Prim, args: Vec<Operand>) -> Stmt {
    Stmt::Let(Let::new(Some(var), prim, args))
}

/// Makes an operand of `print` an `i64`, and gives the binding that converts it. A `value` that is
/// replaced by a bool needs this, or it would print as `true` in place of `1`.
pub(crate) fn print_as_integer(operand: &mut Operand, vars: &mut Vars) -> Stmt {
    let integer = vars.fresh(Kind::I64, None);
    let value = std::mem::replace(operand, integer.into());
    bind(integer, Prim::Op(Op::IntToI64), vec![value])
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
fn add_relay(function: &mut Function, vars: &mut Vars, to: ContId) -> ContId {
    let params: Vec<Var> = function[to]
        .params
        .iter()
        .map(|&param| vars.copy(param))
        .collect();
    let args = params.iter().map(|&param| param.into()).collect();
    add_jump(function, params, to, args)
}

/// Moves the bindings from `position` on, and the exit, to a new continuation, which it returns. The
/// caller must give `id` a new exit.
pub(crate) fn split_before(function: &mut Function, id: ContId, position: usize) -> ContId {
    let (cont, mut rest) = (&mut function[id], Cont::new(Vec::new()));
    rest.body = cont.body.split_off(position);
    std::mem::swap(&mut rest.exit, &mut cont.exit);
    std::mem::swap(&mut rest.exit_meta, &mut cont.exit_meta);
    function.add(rest)
}

/// A call passes no arguments of its own. So before a continuation can gain parameters, each call that
/// leads there needs a relay, which can pass them. This adds one wherever the target `is_wanted`, and
/// tells whether it added any.
pub(crate) fn relay_calls(
    function: &mut Function,
    vars: &mut Vars,
    is_wanted: impl Fn(ContId, &Cont) -> bool,
) -> bool {
    let count = function.conts.len();
    for id in function.ids() {
        if matches!(function[id].exit, Exit::Call { .. }) {
            with_exit(function, id, |function, exit| {
                exit.retarget(|to| {
                    if to.is_local() && is_wanted(to, &function[to]) {
                        add_relay(function, vars, to)
                    } else {
                        to
                    }
                })
            });
        }
    }
    function.conts.len() > count
}

/// Drops the continuations that the entry does not lead to, and keeps the order of the others.
/// Tells whether there were any.
pub(crate) fn remove_unreachable(function: &mut Function) -> bool {
    let mut kept = Cfg::reverse_postorder(function);
    let has_any = kept.len() < function.conts.len();
    if has_any {
        kept.sort_unstable();
        function.reorder(&kept);
    }
    has_any
}

/// Changes the exit of `id` while continuations are added.
pub(crate) fn with_exit(
    function: &mut Function,
    id: ContId,
    change: impl FnOnce(&mut Function, &mut Exit),
) {
    let mut exit = std::mem::replace(&mut function[id].exit, Exit::Unreachable);
    change(function, &mut exit);
    function[id].exit = exit;
}

/// Gives a continuation of its own to each edge of a switch that lacks one, so that there is a
/// place for what only that edge needs.
pub(crate) fn split_edges(function: &mut Function, analyses: &mut Analyses) {
    remove_unreachable(function);
    let cfg = analyses.cfg(function);
    split_edges_if(function, &Meta::default().with(Meta::FREE), |edge| {
        !edge.to.is_local() || !edge.args.is_empty() || cfg.predecessors(edge.to).len() > 1
    });
}

/// Does so only for the edges that return, since Bril's `br` takes only labels.
pub(crate) fn label_returns(function: &mut Function) {
    split_edges_if(function, &Meta::default().with(Meta::FREE), |edge| {
        !edge.to.is_local()
    });
}

/// Makes each wanted edge of a switch a jump of its own, which has `meta`.
pub(crate) fn split_edges_if(
    function: &mut Function,
    meta: &Meta,
    is_wanted: impl Fn(&Edge) -> bool,
) {
    for id in function.ids() {
        if matches!(function[id].exit, Exit::Switch { .. }) {
            with_exit(function, id, |function, exit| {
                for edge in exit.edges_mut().filter(|edge| is_wanted(edge)) {
                    let args = std::mem::take(&mut edge.args);
                    let mut cont = Cont::new(Vec::new());
                    (cont.exit, cont.exit_meta) = (Exit::jump(edge.to, args), meta.clone());
                    edge.to = function.add(cont);
                }
            });
        }
    }
}

/// Lets each edge without arguments go past the continuations that do nothing but jump.
pub(crate) fn skip_empty(function: &mut Function) {
    for id in Cfg::reverse_postorder(function).into_iter().rev() {
        with_exit(function, id, |function, exit| {
            for edge in exit
                .edges_mut()
                .filter(|edge| edge.to.is_local() && edge.args.is_empty())
            {
                if let Cont {
                    body,
                    exit: Exit::Jump(next),
                    ..
                } = &function[edge.to]
                    && body.is_empty()
                {
                    *edge = next.clone();
                }
            }
        });
    }
    remove_unreachable(function);
}

/// Gives each loop a preheader: one continuation that only jumps to it, and is the only way in.
pub(crate) fn add_preheaders(function: &mut Function, vars: &mut Vars, analyses: &mut Analyses) {
    remove_unreachable(function);
    let (cfg, loops) = (analyses.cfg(function), analyses.loops(function));
    for found in loops.all() {
        let entries = entries(&cfg, found.header);
        if !matches!(entries[..], [only] if matches!(function[only].exit, Exit::Jump(_))) {
            let preheader = add_relay(function, vars, found.header);
            entries
                .into_iter()
                .for_each(|from| redirect(function, from, found.header, preheader));
        }
    }
}

/// The continuations outside a loop that lead to its header.
pub(crate) fn entries(cfg: &Cfg, header: ContId) -> Vec<ContId> {
    cfg.predecessors(header)
        .iter()
        .copied()
        .filter(|&from| !cfg.dominates(header, from))
        .collect()
}

/// Makes `from` go to `new` wherever it goes to `old`.
pub(crate) fn redirect(function: &mut Function, from: ContId, old: ContId, new: ContId) {
    function[from]
        .exit
        .retarget(|to| if to == old { new } else { to });
}

/// The cost of a copy of some continuations. `None` if one binds a function, which is never copied.
pub(crate) fn copy_size(function: &Function, ids: &[ContId]) -> Option<usize> {
    let size = |cont: &Cont| {
        cont.body
            .iter()
            .all(|stmt| matches!(stmt, Stmt::Let(_)))
            .then_some(cont.body.len() + 1)
    };
    ids.iter().map(|&id| size(&function[id])).sum()
}

/// Adds a copy of some continuations, which lead to each other as the originals do, and gives the
/// copies in the same order. The function is whole again once `versions` is resolved.
pub(crate) fn copy_conts(
    function: &mut Function,
    vars: &mut Vars,
    versions: &mut Versions,
    ids: &[ContId],
) -> Vec<ContId> {
    let copies: AHashMap<ContId, ContId> = ids
        .iter()
        .copied()
        .zip((function.conts.len()..).map(ContId::new))
        .collect();
    for &id in ids {
        let mut cont = function[id].clone();
        for var in cont
            .params
            .iter_mut()
            .chain(lets_mut(&mut cont.body).filter_map(|binding| binding.var.as_mut()))
        {
            let original = std::mem::replace(var, vars.copy(*var));
            versions.add(original, *var);
        }
        cont.exit
            .retarget(|to| copies.get(&to).copied().unwrap_or(to));
        function.add(cont);
    }
    ids.iter().map(|id| copies[id]).collect()
}

/// How often each variable is read, in a function and in those inside it.
pub(crate) fn count_uses(function: &Function) -> AHashMap<Var, usize> {
    let mut uses = AHashMap::new();
    function.for_each_operand(&mut |operand| {
        operand
            .var()
            .into_iter()
            .for_each(|var| *uses.entry(var).or_default() += 1)
    });
    uses
}

/// Changes every function of a program, the local ones too.
pub(crate) fn each_function(
    program: &mut Program,
    mut change: impl FnMut(&mut Function, &mut Vars),
) {
    for function in &mut program.functions {
        function.for_each_function_mut(&mut |_, function| change(function, &mut program.vars));
    }
}

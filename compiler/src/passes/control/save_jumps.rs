//! Saves jumps for the interpreter, where no jump falls through but the edge of a switch is free.

use crate::analysis::{Analyses, Cache};
use crate::edit::{Tail, copy_tails, each_function, hide_mistyped_calls};
use crate::ir::{
    ContId, Exit, Function, IntOp, Let, Meta, Operand, Prim, Program, Stmt, Width, lets,
};
use crate::{Target, clean};

pub(crate) fn run(program: &mut Program, cache: &mut Cache) {
    program
        .functions
        .iter_mut()
        .for_each(|top| clean::function(top, &mut program.vars));
    cache.each_function(program, |function, vars, analyses| {
        step_early(function, analyses);
        let (tails, frequency) = (tails(function, analyses), analyses.frequency(function));
        copy_tails(function, vars, tails, &frequency, Target::Interpreter);
    });
    program
        .functions
        .iter_mut()
        .for_each(|top| clean::function(top, &mut program.vars));
    each_function(program, |function, _| {
        function
            .conts
            .iter_mut()
            .filter(|cont| !cont.body.is_empty())
            .for_each(|cont| cont.exit_meta.remove(Meta::FREE))
    });
    hide_mistyped_calls(program);
}

/// Steps a loop's counter before the switch that tests it, whose edge can then go straight back.
fn step_early(function: &mut Function, analyses: &mut Analyses) {
    let cfg = analyses.cfg(function);
    for &id in cfg.order() {
        if let (&[from], [Stmt::Let(Let { prim: Prim::Int(IntOp::Add | IntOp::Sub, Width::I63), args, .. })], Exit::Jump(back)) = (cfg.predecessors(id), &function[id].body[..], &function[id].exit)
            && let [counter @ Operand::Var(_), Operand::Const(_)] = &args[..]
            && function[id].params.is_empty()
            && cfg.is_back_edge(id, back.to)
            && matches!(function[from].exit, Exit::Switch { .. })
            // This shows that the counter is an integer on the other edges too.
            && lets(&function[from].body).any(|test| matches!(test.prim, Prim::Int(..)) && test.prim.needs_guard() && test.args.contains(counter))
        {
            let step = std::mem::take(&mut function[id].body);
            function[from].body.extend(step);
        }
    }
}

/// The target of each jump, except those jumps that cleaning will merge into the edge of a switch.
fn tails(function: &Function, analyses: &mut Analyses) -> Vec<Tail> {
    let cfg = analyses.cfg(function);
    let is_after_call = |id: ContId| {
        cfg.predecessors(id)
            .iter()
            .any(|&from| matches!(function[from].exit, Exit::Call { .. }))
    };
    (cfg.order().iter())
        .filter(|&&id| !function[id].body.is_empty() || id == ContId::ENTRY || is_after_call(id))
        .filter_map(|&id| match &function[id].exit {
            Exit::Jump(edge) if edge.to.is_local() => Some(Tail {
                from: id,
                conts: vec![edge.to],
            }),
            _ => None,
        })
        .collect()
}

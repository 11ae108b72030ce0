//! Random changes to a program that change nothing of its meaning.

use fastrand::Rng;
use trielog_compiler::ir::{Cont, ContId, Effect, Exit, Function, Prim, Program, Stmt, Vars};

pub fn disguise(program: &Program, rng: &mut Rng) -> Program {
    let mut program = program.clone();
    rng.shuffle(&mut program.functions);
    for top in &mut program.functions {
        top.for_each_function_mut(&mut |_, function| {
            permute_parameters(function, rng);
            let mut order: Vec<ContId> = function.ids().collect();
            rng.shuffle(&mut order[1..]);
            function.reorder(&order);
            function
                .conts
                .iter_mut()
                .for_each(|cont| handler(cont, &mut program.vars, rng));
        });
    }
    // This numbers the variables afresh.
    crate::read(&program.to_text())
}

fn handler(cont: &mut Cont, vars: &mut Vars, rng: &mut Rng) {
    let mut name = || rng.bool().then(|| format!("n{}", rng.u8(..)).into());
    cont.name = name();
    cont.bound().for_each(|var| vars.rename(var, name()));
    for stmt in &mut cont.body {
        match stmt {
            Stmt::Let(binding) if binding.prim.is_commutative() => rng.shuffle(&mut binding.args),
            Stmt::Functions(group) => rng.shuffle(group),
            _ => {}
        }
    }
    for _ in 0..8 {
        for at in 1..cont.body.len() {
            if rng.bool() && may_swap(&cont.body[at - 1], &cont.body[at]) {
                cont.body.swap(at - 1, at);
            }
        }
    }
}

fn may_swap(first: &Stmt, second: &Stmt) -> bool {
    let is_free = |stmt: &Stmt| match stmt {
        Stmt::Let(it) => {
            matches!(it.prim.effect(), Effect::Pure | Effect::Allocates)
                && !matches!(it.prim, Prim::GetGlobal(..))
        }
        _ => matches!(stmt, Stmt::Functions(_)),
    };
    let mut depends = false;
    second.for_each_operand(&mut |operand| {
        depends |= first.bound().any(|var| operand.var() == Some(var))
    });
    !depends && (is_free(first) || is_free(second))
}

fn permute_parameters(function: &mut Function, rng: &mut Rng) {
    for id in function.ids().skip(1) {
        let takes_results = |cont: &Cont| matches!(cont.exit, Exit::Call { ret, .. } if ret == id);
        if function[id].params.len() > 1 && !function.conts.iter().any(takes_results) {
            let seed = rng.u64(..);
            Rng::with_seed(seed).shuffle(&mut function[id].params);
            let edges = function
                .conts
                .iter_mut()
                .flat_map(|cont| cont.exit.edges_mut());
            edges
                .filter(|edge| edge.to == id)
                .for_each(|edge| Rng::with_seed(seed).shuffle(&mut edge.args));
        }
    }
}

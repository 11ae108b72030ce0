//! Splits off the test for a local recursive function's base case, for the simplifier to inline.
//!
//! This is partial inlining. Most calls of a recursion that branches are base cases, and those then cost no call.

use ahash::{AHashMap, AHashSet};

use crate::Options;
use crate::analysis::{Callee, Calls, self_calls};
use crate::edit::{call_copies, copy_size, remove_unreachable};
use crate::ir::{Cont, ContId, Edge, Effect, Exit, Function, Operand, Program, Var, lets};

/// The size of the largest test with its base cases, and the most calls that each get a copy.
const MAX_SIZE: usize = 8;
const MAX_CALLS: usize = 12;
/// The same size for a function that does not call itself, such as one whose recursion has become a loop:
/// a bare switch.
const MAX_PLAIN_SIZE: usize = 1;

pub(crate) fn run(program: &mut Program, options: &Options) {
    if options.inline_budget == 0 {
        return;
    }
    let (calls, mut tests) = (Calls::new(program), AHashMap::new());
    for top in &mut program.functions {
        top.for_each_function_mut(&mut |var, function| {
            if let Some(var) = var
                && calls
                    .get(&Callee::Local(var))
                    .is_some_and(|usage| usage.is_only_called() && usage.uses <= MAX_CALLS)
                && let Some((test, rest)) = split(var, function)
            {
                *function = rest;
                tests.insert(Callee::Local(var), test);
            }
        });
    }
    call_copies(program, &tests, |_, _| true);
}

/// Splits `function` into a wrapper, which does the test and the base cases and otherwise calls `own`,
/// and the body that is left for `own`.
fn split(own: Var, function: &Function) -> Option<(Function, Function)> {
    let entry = &function[ContId::ENTRY];
    let leaves = |cont: &Cont| {
        cont.body.len() < 2 && matches!(&cont.exit, Exit::Jump(edge) if !edge.to.is_local())
    };
    let (bases, rest): (Vec<&Edge>, Vec<&Edge>) = entry
        .exit
        .edges()
        .partition(|edge| !edge.to.is_local() || leaves(&function[edge.to]));
    let ([onward], false) = (&rest[..], bases.is_empty()) else {
        return None;
    };
    let mut moved: Vec<ContId> = bases
        .iter()
        .map(|edge| edge.to)
        .filter(|to| to.is_local())
        .chain([ContId::ENTRY])
        .collect();
    moved.sort_unstable();
    moved.dedup();
    let is_recursive = !self_calls(&Callee::Local(own), function).is_empty();
    let most = if is_recursive {
        MAX_SIZE
    } else {
        MAX_PLAIN_SIZE
    };
    if copy_size(function, &moved)? > most {
        return None;
    }
    let own_lets: AHashSet<Var> = lets(&entry.body)
        .filter_map(|binding| binding.var)
        .collect();
    let mut needs_test = lets(&entry.body).any(|binding| binding.prim.effect() == Effect::Writes);
    let mut note =
        |operand: &Operand| needs_test |= operand.var().is_some_and(|var| own_lets.contains(&var));
    let mut remaining = function.clone();
    remaining[ContId::ENTRY].body.clear();
    remaining[ContId::ENTRY].exit = Exit::Jump((*onward).clone());
    remove_unreachable(&mut remaining);
    remaining.for_each_operand(&mut note);
    if needs_test {
        return None;
    }
    let (mut test, mut call) = (function.clone(), Cont::new(Vec::new()));
    call.exit = Exit::Call {
        callee: own.into(),
        args: entry.params.iter().copied().map(Operand::Var).collect(),
        ret: ContId::RETURN,
        exn: ContId::RAISE,
    };
    let to = test.add(call);
    test[ContId::ENTRY]
        .exit
        .edges_mut()
        .filter(|edge| edge.to == onward.to)
        .for_each(|edge| {
            *edge = Edge {
                to,
                args: Vec::new(),
            }
        });
    remove_unreachable(&mut test);
    Some((test, remaining))
}

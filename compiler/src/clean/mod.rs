//! Removing what is dead or only passes control or values along. It needs no knowledge of values.

mod control;
mod liveness;
mod parameters;
mod returns;

pub(crate) use self::control::passes_on;
pub(crate) use self::parameters::fixed_signatures;
use crate::analysis::{Calls, VarTable};
use crate::edit::{hide_mistyped_calls, print_as_integer, remove_unreachable};
use crate::ir::{Cont, Function, Let, Operand, Prim, Program, Stmt, Var, Vars, lets};

/// Each step makes work for the others, but less each time.
const MAX_ROUNDS: usize = 4;
/// Code of this size is cleaned again only if the last round removed one part in [`LEAST_SHARE`] of it.
const LARGE: usize = 2000;
const LEAST_SHARE: usize = 32;

/// Variables that are to be replaced. A replacement may itself be one.
#[derive(Default)]
pub(crate) struct Renaming {
    /// Indexes into `replacements`.
    places: VarTable,
    replacements: Vec<Operand>,
}

impl Renaming {
    pub fn insert(&mut self, var: Var, operand: &Operand) {
        self.replacements.push(self.resolve(operand).clone());
        self.places.insert(var, self.replacements.len() as u32 - 1);
    }

    pub fn resolve<'a>(&'a self, mut operand: &'a Operand) -> &'a Operand {
        while let Some(place) = operand.var().and_then(|var| self.places.get(var)) {
            operand = &self.replacements[place as usize];
        }
        operand
    }

    /// Tells whether there was anything to replace.
    pub fn apply(&self, function: &mut Function, vars: &mut Vars) -> bool {
        if self.replacements.is_empty() {
            return false;
        }
        function.for_each_function_mut(&mut |_, function| {
            function
                .conts
                .iter_mut()
                .for_each(|cont| self.keep_prints(cont, vars))
        });
        function.for_each_operand_mut(&mut |operand| {
            if operand.var().is_some_and(|var| self.places.contains(var)) {
                *operand = self.resolve(operand).clone();
            }
        });
        // A bool may now stand where a value was tested.
        function.for_each_function_mut(&mut |_, function| {
            function
                .conts
                .iter_mut()
                .for_each(|cont| control::drop_impossible_keys(&mut cont.exit, vars))
        });
        true
    }

    /// Converts each printed `value` that is about to be replaced by a bool.
    fn keep_prints(&self, cont: &mut Cont, vars: &mut Vars) {
        if !lets(&cont.body).any(|binding| binding.prim == Prim::Print) {
            return;
        }
        for mut stmt in std::mem::take(&mut cont.body) {
            if let Stmt::Let(Let {
                prim: Prim::Print,
                args,
                ..
            }) = &mut stmt
            {
                for arg in args {
                    if vars.kind_of(arg) != vars.kind_of(self.resolve(arg)) {
                        cont.body.push(print_as_integer(arg, vars));
                    }
                }
            }
            cont.body.push(stmt);
        }
    }
}

/// Removes unreachable and empty continuations, dead bindings, and dead and invariant parameters of
/// continuations, in a function and those inside it. The continuations that stay keep their order.
///
/// It knows no top-level function, so a pass that uses it ends with [`hide_mistyped_calls`].
pub(crate) fn function(function: &mut Function, vars: &mut Vars) {
    let mut size = function.size();
    for _ in 0..MAX_ROUNDS {
        if !(tidy(function, vars) | liveness::sweep_function(function))
            || !pays_again(&mut size, || function.size())
        {
            break;
        }
    }
    drop_all_unreachable(function);
}

/// Does the same for a program, and also removes unused functions, parameters and harmless calls, and
/// what follows a call that never returns.
pub(crate) fn program(program: &mut Program) {
    hide_mistyped_calls(program);
    returns::cut(program);
    let mut size = program.size();
    for _ in 0..MAX_ROUNDS {
        let mut has_changed = false;
        program
            .functions
            .iter_mut()
            .for_each(|function| has_changed |= tidy(function, &mut program.vars));
        if has_changed {
            hide_mistyped_calls(program);
        }
        let calls = Calls::new(program);
        if !(liveness::sweep_program(program, &calls) | has_changed)
            || !pays_again(&mut size, || program.size())
        {
            break;
        }
    }
    program.functions.iter_mut().for_each(drop_all_unreachable);
}

/// Whether another round is worth its time, by how much the last one took off `size`, which it updates.
fn pays_again(size: &mut usize, measure: impl FnOnce() -> usize) -> bool {
    if *size < LARGE {
        return true;
    }
    let before = std::mem::replace(size, measure());
    before.saturating_sub(*size) > before / LEAST_SHARE
}

fn drop_all_unreachable(function: &mut Function) {
    function.for_each_function_mut(&mut |_, function| _ = remove_unreachable(function));
}

fn tidy(top: &mut Function, vars: &mut Vars) -> bool {
    let (mut renaming, mut has_changed) = (Renaming::default(), false);
    let mut uses = VarTable::default();
    top.for_each_operand(&mut |operand| {
        if let Some(var) = operand.var() {
            uses.insert(var, uses.get(var).unwrap_or(0) + 1);
        }
    });
    top.for_each_function_mut(&mut |_, function| {
        has_changed |= control::shorten(function, vars, &uses);
        parameters::drop_invariant(function, &mut renaming);
        has_changed |= control::merge_chains(function);
    });
    renaming.apply(top, vars) | has_changed
}

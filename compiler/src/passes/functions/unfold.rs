//! Has the simplifier inline a small recursive function into itself once, which halves its calls.

use crate::Options;
use crate::analysis::{Callee, self_calls};
use crate::edit::{call_copies, copy_size};
use crate::ir::{Function, Program};

/// The copies of a function in itself may together be this many times the inlining budget.
const GROWTH: usize = 2;

pub(crate) fn run(program: &mut Program, options: &Options) {
    // Without a `main` no top-level function is dead, so the copies would stay after being inlined.
    if program.function(Program::MAIN).is_none() || program.is_large() {
        return;
    }
    let budget = options.inline_budget.saturating_mul(GROWTH);
    let is_worthwhile = |own: &Callee, function: &Function| {
        let calls = self_calls(own, function).len();
        let size = || copy_size(function, &function.ids().collect::<Vec<_>>());
        calls > 0 && size().is_some_and(|size| size * calls <= budget)
    };
    let models = (Callee::all(program).into_iter())
        .filter(|(own, function)| is_worthwhile(own, function))
        .map(|(own, function)| (own, function.clone()))
        .collect();
    call_copies(program, &models, |caller, callee| caller == callee);
}

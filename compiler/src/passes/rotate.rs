//! Turns a loop that tests at its top into a test, and a loop that tests at its bottom.
//!
//! A turn then needs no jump, the first test often folds, and what is hoisted out of the body runs
//! only if the body does.

use crate::analysis::{Flow, Loops};
use crate::edit::{Versions, copy_conts, copy_size, each_function, entries, lets, redirect};
use crate::ir::{ContId, Exit, Function, IntOp, Prim, Program, Vars};

/// The size of the largest header that is copied.
const MAX_HEADER: usize = 16;

pub(crate) fn run(program: &mut Program) {
    each_function(program, rotate);
}

fn rotate(function: &mut Function, vars: &mut Vars) {
    let flow = Flow::new(function);
    let loops = Loops::new(&flow);
    let can_leave = |header: ContId, id: ContId| {
        let exit = &function[id].exit;
        matches!(exit, Exit::Switch { .. }) && exit.targets().any(|to| !loops.contains(header, to))
    };
    let chosen: Vec<ContId> = loops
        .all()
        .iter()
        .filter(|found| {
            // A check at the top is often implied by the test at the bottom, and then stays only on the way in.
            is_check(function, found.header)
                || !found
                    .latches
                    .iter()
                    .any(|&latch| can_leave(found.header, latch))
        })
        .map(|found| found.header)
        .filter(|&header| {
            can_leave(header, header)
                && function[header]
                    .exit
                    .targets()
                    .filter(|&to| loops.contains(header, to))
                    .count()
                    == 1
        })
        .filter(|&header| copy_size(function, &[header]).is_some_and(|size| size <= MAX_HEADER))
        .collect();
    // Later loops come first, so the copy of a header leads to the guards of the loops after it.
    let mut versions = Versions::default();
    for &header in &chosen {
        let guard = copy_conts(function, vars, &mut versions, &[header])[0];
        entries(&flow, header)
            .into_iter()
            .for_each(|from| redirect(function, from, header, guard));
    }
    versions.resolve(function, vars);
}

/// Whether a handler ends by testing that an index is in bounds.
fn is_check(function: &Function, id: ContId) -> bool {
    lets(&function[id].body)
        .next_back()
        .is_some_and(|last| matches!(last.prim, Prim::Int(IntOp::Ult, _)))
}

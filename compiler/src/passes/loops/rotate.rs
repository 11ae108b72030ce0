//! Turns a loop that tests at its top into a test, and a loop that tests at its bottom.
//!
//! A turn then needs no jump, the first test often folds, and what is hoisted out of the body runs
//! only if the body does.

use crate::analysis::{Analyses, Cache};
use crate::clean;
use crate::edit::{Versions, copy_conts, copy_size, entries, hide_mistyped_calls, redirect};
use crate::ir::{ContId, Exit, Function, IntOp, Prim, Program, Vars, lets};

/// The size of the largest header that is copied.
const MAX_HEADER: usize = 16;

pub(crate) fn run(program: &mut Program, cache: &mut Cache) {
    cache.each_function(program, |function, vars, analyses| {
        rotate(function, vars, analyses, false)
    });
}

/// Rotates the loops that start by checking their counter as an index, even if they test at the bottom too.
pub(crate) fn checks(program: &mut Program, cache: &mut Cache) {
    cache.each_function(program, |function, vars, analyses| {
        if function.ids().any(|id| is_check(function, id)) {
            clean::function(function, vars);
            rotate(function, vars, analyses, true);
        }
    });
    hide_mistyped_calls(program);
}

fn rotate(function: &mut Function, vars: &mut Vars, analyses: &mut Analyses, wants_checks: bool) {
    let (cfg, loops) = (analyses.cfg(function), analyses.loops(function));
    let can_leave = |header: ContId, id: ContId| {
        let exit = &function[id].exit;
        matches!(exit, Exit::Switch { .. }) && exit.targets().any(|to| !loops.contains(header, to))
    };
    let chosen: Vec<ContId> = loops
        .all()
        .iter()
        .filter(|found| {
            if wants_checks {
                return is_check(function, found.header);
            }
            !found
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
        entries(&cfg, header)
            .into_iter()
            .for_each(|from| redirect(function, from, header, guard));
    }
    versions.resolve(function, vars);
}

/// Whether a handler only tests that an index is in bounds, and perhaps reads the length for that.
fn is_check(function: &Function, id: ContId) -> bool {
    let body = &function[id].body;
    body.len() <= 2
        && lets(body)
            .next_back()
            .is_some_and(|last| matches!(last.prim, Prim::Int(IntOp::Ult, _)))
}

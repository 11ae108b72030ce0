//! Unboxing: values that are built only to be taken apart travel as their parts, around loops too.
//!
//! Parameters that are passed to each other form a *web*. If every value that enters a web is a known
//! box or block, each of its parameters gets a further parameter for each part. The old parameter
//! keeps only the integer, or an empty block with the tag, so tests of it stay as they are.
//!
//! Where a value is needed whole after the loop, it must be the very object that entered the web, if
//! anything else has seen that object. `identity` arranges this.

mod choose;
mod identity;
mod rewrite;
mod shape;

use self::choose::{Choice, choose};
use self::rewrite::{Rewriter, Unboxed};
use self::shape::{Allocations, Shape};
use crate::analysis::{Analyses, Cache};
use crate::clean;
use crate::edit::{Versions, hide_mistyped_calls, remove_unreachable, split_edges_if};
use crate::ir::{Function, Meta, Program, Var, Vars};

pub(crate) fn run(program: &mut Program, cache: &mut Cache) {
    cache.each_function(program, unbox);
    hide_mistyped_calls(program);
}

fn unbox(function: &mut Function, vars: &mut Vars, analyses: &mut Analyses) {
    let allocations = Allocations::new(function);
    if allocations.0.is_empty() {
        return;
    }
    remove_unreachable(function);
    // Work will be put on these edges.
    split_edges_if(function, &Meta::default(), |edge| !edge.args.is_empty());
    let allocations = Allocations::new(function);
    let signatures: Vec<Vec<Var>> = function
        .conts
        .iter()
        .map(|cont| cont.params.clone())
        .collect();
    let Choice { shapes, objects } = choose(function, vars, analyses, &allocations, &signatures);
    let unboxed = |(&param, &shape): (&Var, &Shape)| {
        let parts = shape
            .parts()
            .into_iter()
            .map(|kind| vars.fresh(kind, None))
            .collect();
        let object = objects.params.contains(&param).then(|| vars.copy(param));
        (
            param,
            Unboxed {
                shape,
                parts,
                object,
            },
        )
    };
    let rewriter = Rewriter {
        unboxed: shapes.iter().map(unboxed).collect(),
        allocations,
        private: objects.private,
    };
    let mut versions = Versions::default();
    for id in function.ids() {
        rewriter.rewrite(function, id, &signatures, vars, &mut versions);
    }
    versions.resolve(function, vars);
    clean::function(function, vars);
}

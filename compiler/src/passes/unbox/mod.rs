//! Values that are built only to be taken apart travel as their parts, around loops too.
//!
//! Parameters that are passed to each other form a *web*. If every value that enters it is a new box
//! or block, each of them gets a parameter for each part. The old parameter keeps only the integer,
//! or an empty block with the tag, so tests of it stay as they are.

mod choose;
mod rewrite;
mod shape;

use self::choose::choose;
use self::rewrite::Rewriter;
use self::shape::{Allocations, Shape};
use crate::clean;
use crate::edit::{remove_unreachable, split_edges_if};
use crate::ir::{Function, Meta, Var, Vars};

pub(crate) fn run(function: &mut Function, vars: &mut Vars) {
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
    let shapes = choose(function, vars, &allocations, &signatures);
    let fresh = |(&param, &shape): (&Var, &Shape)| {
        (
            param,
            (
                shape,
                shape
                    .parts()
                    .into_iter()
                    .map(|kind| vars.fresh(kind, None))
                    .collect(),
            ),
        )
    };
    let rewriter = Rewriter {
        parts: shapes.iter().map(fresh).collect(),
        allocations,
    };
    function
        .conts
        .iter_mut()
        .for_each(|cont| rewriter.rewrite(cont, &signatures, vars));
    clean::function(function, vars);
}

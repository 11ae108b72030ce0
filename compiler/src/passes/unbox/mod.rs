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
use crate::edit::{remove_unreachable, with_exit};
use crate::ir::{Cont, Edge, Exit, Function, Var, Vars};

pub(crate) fn run(function: &mut Function, vars: &mut Vars) {
    let allocations = Allocations::new(function);
    if allocations.0.is_empty() {
        return;
    }
    remove_unreachable(function);
    split_edges(function);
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

/// Makes every edge with arguments a jump of its own, so that work can be put on it.
fn split_edges(function: &mut Function) {
    for id in function.ids() {
        if let Exit::Switch { .. } = function[id].exit {
            with_exit(function, id, |function, exit| {
                for edge in exit.edges_mut().filter(|edge| !edge.args.is_empty()) {
                    let to = function.add(Cont::new(Vec::new()));
                    function[to].exit = Exit::Jump(std::mem::replace(
                        edge,
                        Edge {
                            to,
                            args: Vec::new(),
                        },
                    ));
                }
            });
        }
    }
}

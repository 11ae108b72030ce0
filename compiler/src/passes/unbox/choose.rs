//! Finds the webs that are worth unboxing.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};

use super::shape::{Allocations, Shape};
use crate::analysis::{Flow, Loops};
use crate::clean::fixed_signatures;
use crate::ir::{Cont, Edge, Exit, Function, Kind, Let, Operand, Prim, Stmt, Var, Vars, lets};

const MOST_PARTS: usize = 8;

/// The parameters to unbox.
pub(super) fn choose(
    function: &Function,
    vars: &Vars,
    allocations: &Allocations,
    signatures: &[Vec<Var>],
) -> BTreeMap<Var, Shape> {
    let (flow, is_fixed) = (Flow::new(function), fixed_signatures(function));
    let loops = Loops::new(&flow);
    let mut sources = BTreeMap::<Var, Vec<(&Operand, bool)>>::new();
    let mut takers = AHashMap::<Var, Vec<Var>>::new();
    for id in function.ids() {
        for edge in function[id]
            .exit
            .edges()
            .filter(|edge| is_fixed.get(edge.to.index()) == Some(&false))
        {
            for (&param, arg) in function[edge.to]
                .params
                .iter()
                .zip(&edge.args)
                .filter(|(param, _)| vars.kind(**param) == Kind::VALUE)
            {
                // On the way into a loop that at once unboxes it, any value can be unboxed early.
                let unboxes = |binding: &Let| {
                    matches!(binding.prim, Prim::Unbox(_)) && binding.args[0].var() == Some(param)
                };
                let may_be_any = loops.depth(id) < loops.depth(edge.to)
                    && lets(&function[edge.to].body)
                        .take_while(|binding| binding.is_droppable())
                        .any(unboxes);
                sources.entry(param).or_default().push((arg, may_be_any));
                arg.var()
                    .into_iter()
                    .for_each(|var| takers.entry(var).or_default().push(param));
            }
        }
    }
    let mut todo: Vec<Var> = sources.keys().copied().collect();
    while let Some(param) = todo.pop() {
        let is_known = |&(arg, may_be_any): &(&Operand, bool)| {
            may_be_any
                || allocations.open(arg).is_some()
                || arg.var().is_some_and(|var| sources.contains_key(&var))
        };
        if sources
            .get(&param)
            .is_some_and(|args| !args.iter().all(is_known))
        {
            sources.remove(&param);
            todo.extend(takers.get(&param).into_iter().flatten());
        }
    }

    // For each web, the loop depth of its deepest allocation.
    let (mut shapes, mut webs, mut seen) = (BTreeMap::new(), Vec::new(), AHashSet::new());
    for &first in sources.keys() {
        let (mut web, mut todo) = (Vec::new(), vec![first]);
        while let Some(param) = todo.pop() {
            if let Some(args) = sources.get(&param).filter(|_| seen.insert(param)) {
                web.push(param);
                todo.extend(
                    args.iter()
                        .filter_map(|(arg, _)| arg.var())
                        .chain(takers.get(&param).into_iter().flatten().copied()),
                );
            }
        }
        let args = || {
            web.iter()
                .flat_map(|param| &sources[param])
                .map(|(arg, _)| *arg)
                .filter(|arg| arg.var().is_none_or(|var| !sources.contains_key(&var)))
        };
        let shape = args()
            .filter_map(|arg| allocations.open(arg))
            .map(|(shape, _)| Some(shape))
            .reduce(|a, b| a?.either(b?))
            .flatten();
        let shape = shape.filter(|shape| {
            shape.parts().len() <= MOST_PARTS
                && (matches!(shape, Shape::Box(_))
                    || args().all(|arg| allocations.open(arg).is_some()))
        });
        let depth = args()
            .filter_map(|arg| allocations.0.get(&arg.var()?))
            .map(|(.., id)| loops.depth(*id))
            .max();
        if let Some((shape, depth)) = shape.zip(depth) {
            shapes.extend(web.iter().map(|&param| (param, shape)));
            webs.push((web, shape, depth));
        }
    }
    let mut escapes = AHashMap::<Var, usize>::new();
    for id in function.ids() {
        for var in whole_uses(&function[id], signatures, |var| shapes.get(&var).copied())
            .into_iter()
            .flat_map(|(_, vars)| vars)
        {
            let deepest = escapes.entry(var).or_default();
            *deepest = loops.depth(id).max(*deepest);
        }
    }
    // A value that is needed whole is built again there, which must be outside the loop.
    for (web, shape, depth) in webs {
        if web
            .iter()
            .filter_map(|param| escapes.get(param))
            .any(|&escape| escape >= depth || shape.constructor().is_none())
        {
            web.iter().for_each(|param| _ = shapes.remove(param));
        }
    }
    shapes
}

/// For each binding of a handler, and then its exit, the unboxed variables that it needs whole.
pub(super) fn whole_uses(
    cont: &Cont,
    signatures: &[Vec<Var>],
    shape: impl Fn(Var) -> Option<Shape>,
) -> Vec<(usize, Vec<Var>)> {
    let unboxed = |operand: &Operand| operand.var().filter(|&var| shape(var).is_some());
    let mut uses = Vec::new();
    for (place, stmt) in cont.body.iter().enumerate() {
        let mut vars = Vec::new();
        match stmt {
            Stmt::Let(binding)
                if binding
                    .args
                    .first()
                    .and_then(|arg| shape(arg.var()?))
                    .is_some_and(|shape| shape.suffices_for(binding)) => {}
            _ => stmt.for_each_operand(&mut |operand| vars.extend(unboxed(operand))),
        }
        uses.push((place, vars));
    }
    let vars = match &cont.exit {
        Exit::Jump(Edge { to, args }) => {
            let is_taken_apart = |place: usize| {
                signatures
                    .get(to.index())
                    .is_some_and(|params| shape(params[place]).is_some())
            };
            args.iter()
                .enumerate()
                .filter(|(place, _)| !is_taken_apart(*place))
                .filter_map(|(_, arg)| unboxed(arg))
                .collect()
        }
        Exit::Call { .. } => cont.exit.own_operands().filter_map(unboxed).collect(),
        Exit::Switch { .. } | Exit::Unreachable => Vec::new(),
    };
    uses.push((cont.body.len(), vars));
    uses.retain(|(_, vars)| !vars.is_empty());
    uses
}

//! Shorter ways from one continuation to the next.

use crate::analysis::{Cfg, VarTable};
use crate::edit::remove_unreachable;
use crate::ir::{Const, Cont, ContId, Edge, Exit, Function, Kind, Operand, Var, Vars};

/// Sends edges past handlers that only jump on, and removes switches that decide nothing.
pub(super) fn shorten(function: &mut Function, vars: &Vars, uses: &VarTable) -> bool {
    let is_private: Vec<bool> = function
        .conts
        .iter()
        .map(|cont| cont.body.is_empty() && keeps_its_parameters(cont, uses))
        .collect();
    let mut has_changed = false;
    for id in Cfg::reverse_postorder(function).into_iter().rev() {
        let mut exit = std::mem::replace(&mut function[id].exit, Exit::Unreachable);
        let onward = |to: ContId| match &function.conts.get(to.index())?.exit {
            Exit::Jump(edge) if is_private[to.index()] && edge.to != to => {
                Some((&function[to].params, edge))
            }
            _ => None,
        };
        for edge in exit.edges_mut() {
            if let Some((params, next)) = onward(edge.to) {
                let argument = |arg: &Operand| {
                    params
                        .iter()
                        .position(|&param| arg.var() == Some(param))
                        .map_or(arg, |place| &edge.args[place])
                        .clone()
                };
                *edge = Edge {
                    to: next.to,
                    args: next.args.iter().map(argument).collect(),
                };
                has_changed = true;
            }
        }
        if let Exit::Call { .. } = exit {
            // To pass on the function's own exits would make a tail call, which is for `eta` to do.
            exit.retarget(|to| match onward(to) {
                Some((params, next)) if next.to.is_local() && passes_on(params, next) => next.to,
                _ => to,
            });
        }
        let is_dead_end = |to: ContId| {
            to != id
                && function
                    .conts
                    .get(to.index())
                    .is_some_and(|cont| cont.body.is_empty() && cont.exit == Exit::Unreachable)
        };
        has_changed |= collapse_switch(&mut exit, vars, is_dead_end);
        function[id].exit = exit;
    }
    remove_unreachable(function) | has_changed
}

/// Whether the arguments of an edge are just `params`.
pub(crate) fn passes_on(params: &[Var], edge: &Edge) -> bool {
    edge.args
        .iter()
        .map(Operand::var)
        .eq(params.iter().copied().map(Some))
}

/// Whether only its exit uses its parameters.
fn keeps_its_parameters(cont: &Cont, uses: &VarTable) -> bool {
    let mut own = 0;
    cont.exit.for_each_operand(&mut |operand| {
        own += u32::from(operand.var().is_some_and(|var| cont.params.contains(&var)))
    });
    own == cont
        .params
        .iter()
        .filter_map(|&param| uses.get(param))
        .sum::<u32>()
}

pub(super) fn drop_impossible_keys(exit: &mut Exit, vars: &Vars) {
    if let Exit::Switch { on, cases, default } = exit {
        let kind = vars.kind_of(on);
        cases.retain(|(key, _)| Const::integer(kind, *key).is_some());
        if cases.is_empty() {
            *exit = default.take().map_or(Exit::Unreachable, Exit::Jump);
        }
    }
}

fn collapse_switch(exit: &mut Exit, vars: &Vars, is_dead_end: impl Fn(ContId) -> bool) -> bool {
    let Exit::Switch { on, cases, default } = exit else {
        return false;
    };
    let (kind, before) = (
        vars.kind_of(on),
        cases.len() + usize::from(default.is_some()),
    );
    if let Some(key) = on
        .constant()
        .filter(|constant| !matches!(constant, Const::Undef(_)))
        .map(Const::as_integer)
    {
        let taken = cases
            .iter()
            .find(|(other, _)| Some(*other) == key)
            .map(|(_, edge)| edge)
            .or(default.as_ref());
        *exit = taken.cloned().map_or(Exit::Unreachable, Exit::Jump);
        return true;
    }
    default.take_if(|edge| is_dead_end(edge.to));
    cases.retain(|(_, edge)| !is_dead_end(edge.to) && Some(edge) != default.as_ref());
    if let (Kind::BOOL, [(key, _)], Some(_)) = (kind, &cases[..], &default) {
        cases.extend(
            default
                .take()
                .map(|edge| (1 - key, edge))
                .into_iter()
                .collect::<Vec<_>>(),
        );
        cases.sort_by_key(|(key, _)| *key);
    }
    let after = cases.len() + usize::from(default.is_some());
    match (one_edge(on, kind, cases, default.as_ref(), vars), after) {
        (_, 0) => *exit = Exit::Unreachable,
        (Some(edge), _) => *exit = Exit::Jump(edge),
        _ => return after != before,
    }
    true
}

/// The edge that does for every arm. An argument that is always the key becomes the tested value.
fn one_edge(
    on: &Operand,
    kind: Kind,
    cases: &[(i64, Edge)],
    default: Option<&Edge>,
    vars: &Vars,
) -> Option<Edge> {
    let edges = || {
        cases
            .iter()
            .map(|(key, edge)| (Some(*key), edge))
            .chain(default.map(|edge| (None, edge)))
    };
    let (_, first) = edges().next()?;
    if edges().any(|(_, edge)| edge.to != first.to) {
        return None;
    }
    let argument = |(place, same): (usize, &Operand)| {
        let is_key = |(key, edge): (Option<i64>, &Edge)| {
            let arg = &edge.args[place];
            arg == on
                || key.is_some()
                    && arg.constant().and_then(Const::as_integer) == key
                    && kind.fits(vars.kind_of(arg))
        };
        if edges().all(|(_, edge)| edge.args[place] == *same) {
            Some(same.clone())
        } else {
            edges().all(is_key).then(|| on.clone())
        }
    };
    Some(Edge {
        to: first.to,
        args: first
            .args
            .iter()
            .enumerate()
            .map(argument)
            .collect::<Option<_>>()?,
    })
}

/// Moves each handler that has one use, a jump without arguments, into the place of that jump. All
/// continuations must be reachable.
pub(super) fn merge_chains(function: &mut Function) -> bool {
    let mut uses = vec![0; function.conts.len()];
    function
        .conts
        .iter()
        .flat_map(|cont| cont.exit.targets())
        .filter(|to| to.is_local())
        .for_each(|to| uses[to.index()] += 1);
    let is_link = |cont: &Cont| matches!(&cont.exit, Exit::Jump(edge) if edge.args.is_empty() && uses.get(edge.to.index()) == Some(&1));
    if !function.conts.iter().any(is_link) {
        return false;
    }
    for id in Cfg::reverse_postorder(function) {
        while let Exit::Jump(Edge { to, ref args }) = function[id].exit
            && args.is_empty()
            && to != id
            && uses.get(to.index()) == Some(&1)
        {
            let next = std::mem::replace(&mut function[to], Cont::new(Vec::new()));
            function[id].body.extend(next.body);
            (function[id].exit, function[id].exit_meta) = (next.exit, next.exit_meta);
        }
    }
    remove_unreachable(function)
}

//! Puts parameters, operands, local functions and bindings in order.

use ahash::AHashMap;

use super::digest::Digest;
use super::ranks::Ranks;
use super::{Steps, flow_order};
use crate::ir::{Cont, Function, Operand, Stmt, Var};

/// The rank of a handler, and a count of the operands before.
type Use = (usize, usize);

pub fn arrange(function: &mut Function, ranks: &Ranks, steps: Steps) {
    sort_parameters(function, ranks, steps);
    let mut first_uses: AHashMap<Var, Use> = AHashMap::new();
    // Backwards, since a binding that its own handler does not use is placed by its use in a later one.
    for (rank, id) in flow_order(function).into_iter().enumerate().rev() {
        let cont = &mut function[id];
        for stmt in &mut cont.body {
            match stmt {
                Stmt::Let(binding) if steps.operands && binding.prim.is_commutative() => {
                    binding.args.sort_by_key(|arg| {
                        arg.var()
                            .map(|var| ranks.of(var))
                            .ok_or_else(|| arg.clone())
                    });
                }
                Stmt::Let(_) => {}
                Stmt::Functions(group) => {
                    if steps.functions {
                        group.sort_by_key(|(var, _)| ranks.of(*var));
                    }
                    group
                        .iter_mut()
                        .for_each(|(_, local)| arrange(local, ranks, steps));
                }
            }
        }
        if steps.bindings {
            place_bindings(cont, &first_uses, ranks, steps);
        }
        let mut count = 0;
        cont.for_each_operand(&mut |operand| {
            if let Some(var) = operand.var() {
                let first = first_uses.entry(var).or_insert((rank, count));
                *first = (rank, count).min(*first);
                count += 1;
            }
        });
    }
}

fn sort_parameters(function: &mut Function, ranks: &Ranks, steps: Steps) {
    let may_permute = steps.may_permute(function);
    let permutation = |(cont, may_permute): (&Cont, bool)| {
        let mut order: Vec<usize> = (0..cont.params.len()).collect();
        if may_permute {
            order.sort_by_key(|&position| ranks.of(cont.params[position]));
        }
        order
    };
    let permutations: Vec<_> = function
        .conts
        .iter()
        .zip(may_permute)
        .map(permutation)
        .collect();
    for (cont, own) in function.conts.iter_mut().zip(&permutations) {
        cont.params = own.iter().map(|&old| cont.params[old]).collect();
        for edge in cont.exit.edges_mut().filter(|edge| edge.to.is_local()) {
            edge.args = permutations[edge.to.index()]
                .iter()
                .map(|&old| edge.args[old].clone())
                .collect();
        }
    }
}

/// Each binding goes just before what first needs it. The effects make their demands in order, then
/// the later handlers, and then the exit.
fn place_bindings(cont: &mut Cont, first_uses: &AHashMap<Var, Use>, ranks: &Ranks, steps: Steps) {
    let body = &cont.body;
    let sites: AHashMap<Var, usize> = (body.iter().enumerate())
        .flat_map(|(site, stmt)| stmt.bound().map(move |var| (var, site)))
        .collect();
    let site = |operand: &Operand| sites.get(&operand.var()?).copied();
    let mut needs = vec![Vec::new(); body.len()];
    for (user, stmt) in body.iter().enumerate() {
        stmt.for_each_operand(&mut |operand| {
            needs[user].extend(site(operand).filter(|&site| site != user))
        });
    }
    let mut exit_needs = Vec::new();
    cont.exit
        .for_each_operand(&mut |operand| exit_needs.extend(site(operand)));
    let mut is_needed = vec![false; body.len()];
    needs
        .iter()
        .flatten()
        .chain(&exit_needs)
        .for_each(|&site| is_needed[site] = true);

    let (mut loose, effects): (Vec<_>, Vec<_>) =
        (0..body.len()).partition(|&site| steps.may_move(&body[site]));
    loose.retain(|&site| !is_needed[site]);
    loose.sort_by_cached_key(|&site| {
        let stmt = &body[site];
        let first_use = stmt.bound().filter_map(|var| first_uses.get(&var)).min();
        // Nothing else tells one `nop` from another.
        let attributes = match stmt {
            Stmt::Let(binding) => Digest::of_attributes(&binding.meta),
            Stmt::Functions(_) => Digest::default(),
        };
        (
            first_use,
            stmt.bound().map(|var| ranks.of(var)).min(),
            attributes,
        )
    });

    let demands = effects.into_iter().chain(loose).chain(exit_needs);
    let mut todo: Vec<(usize, bool)> = demands.rev().map(|site| (site, false)).collect();
    let mut waiting: Vec<Option<Stmt>> = cont.body.drain(..).map(Some).collect();
    while let Some((site, is_ready)) = todo.pop() {
        if is_ready {
            cont.body.extend(waiting[site].take());
        } else if waiting[site].is_some() {
            todo.push((site, true));
            todo.extend(needs[site].iter().rev().map(|&needed| (needed, false)));
        }
    }
}

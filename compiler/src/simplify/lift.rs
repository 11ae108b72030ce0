//! Continuation lifting, which lets jump threading copy a handler whose variables are used further on.
//!
//! If `h` binds `x` and a later handler `k` reads it, `h` cannot be copied: neither copy would dominate
//! `k`. Lifting gives `k` a parameter for `x`, and makes each jump to `k` pass it. Only the handlers that
//! `h` immediately dominates need such a parameter, since all others are in the scope of one of those.
//!
//! A walk marks the handlers that it wanted to copy, and lifting runs before the next round. That round's
//! joins find which of the new parameters are aliases, so no knowledge is lost.

use std::collections::{BTreeMap, BTreeSet};

use ahash::AHashMap;

use crate::analysis::Cfg;
use crate::edit::relay_calls;
use crate::ir::{ContId, Exit, Function, Operand, Var, Vars};

/// The attribute with which a walk marks a handler that it could not copy.
pub(super) const WANTED: &str = "lift";

/// For each handler, whether it is *closed*: no other handler uses its variables, so it can be copied.
pub(super) fn closed_handlers(function: &Function) -> Vec<bool> {
    let mut binders = AHashMap::new();
    for id in function.ids() {
        binders.extend(function[id].bound().map(|var| (var, id)));
    }
    let mut is_closed = vec![true; function.conts.len()];
    for id in function.ids() {
        function[id].for_each_operand(&mut |operand| {
            if let Some(&binder) = operand.var().and_then(|var| binders.get(&var)) {
                is_closed[binder.index()] &= binder == id;
            }
        });
    }
    is_closed
}

/// For each variable, the handlers that use it and do not bind it.
fn outside_users(function: &Function) -> AHashMap<Var, BTreeSet<ContId>> {
    let mut users = AHashMap::<Var, BTreeSet<ContId>>::new();
    for id in function.ids() {
        function[id].for_each_operand(&mut |operand| {
            operand
                .var()
                .into_iter()
                .for_each(|var| _ = users.entry(var).or_default().insert(id))
        });
    }
    for id in function.ids() {
        function[id]
            .bound()
            .for_each(|var| _ = users.get_mut(&var).map(|users| users.remove(&id)));
    }
    users
}

/// Closes the marked handlers, in reverse postorder, with at most `budget` new parameters in all.
pub(super) fn run(function: &mut Function, vars: &mut Vars, mut budget: usize) {
    if !function.conts.iter().any(|cont| cont.meta.has(WANTED)) {
        return;
    }
    let cfg = Cfg::new(function);
    relay_calls(function, vars, |to, _| cfg.predecessors(to).len() > 1);
    let mut lifter = Lifter {
        cfg: Cfg::new(function),
        users: outside_users(function),
        function,
    };
    for outer in lifter.cfg.order().to_vec() {
        // Cleaning may have replaced the switch since it was marked. If by a call, that could not pass the
        // new arguments.
        let cont = &lifter.function[outer];
        if !cont.meta.has(WANTED) || !matches!(cont.exit, Exit::Switch { .. }) {
            continue;
        }
        let captures: Vec<(Var, BTreeSet<ContId>)> = lifter.function[outer]
            .bound()
            .map(|var| (var, lifter.takers(outer, var)))
            .collect();
        let cost = captures.iter().map(|(_, takers)| takers.len()).sum();
        if let Some(left) = budget.checked_sub(cost) {
            budget = left;
            captures
                .into_iter()
                .for_each(|(var, takers)| lifter.pass_down(outer, var, &takers, vars));
        }
    }
    unmark(function);
}

pub(super) fn unmark(function: &mut Function) {
    function
        .conts
        .iter_mut()
        .for_each(|cont| cont.meta.remove(WANTED));
}

struct Lifter<'a> {
    function: &'a mut Function,
    cfg: Cfg,
    users: AHashMap<Var, BTreeSet<ContId>>,
}

impl Lifter<'_> {
    /// The children of `outer` in the dominator tree that need `var` as a parameter: because they dominate
    /// a use of it, or lead to another child that needs it.
    fn takers(&self, outer: ContId, var: Var) -> BTreeSet<ContId> {
        let (mut takers, mut todo): (_, Vec<ContId>) = (
            BTreeSet::new(),
            self.users
                .get(&var)
                .into_iter()
                .flatten()
                .copied()
                .collect(),
        );
        while let Some(user) = todo.pop() {
            if let Some(child) = self
                .cfg
                .child_towards(outer, user)
                .filter(|&child| takers.insert(child))
            {
                todo.extend(self.cfg.predecessors(child));
            }
        }
        takers
    }

    /// Gives each of `takers` a parameter for `var`, and makes the uses below it read that.
    fn pass_down(&mut self, outer: ContId, var: Var, takers: &BTreeSet<ContId>, vars: &mut Vars) {
        let copies: BTreeMap<ContId, Var> = takers
            .iter()
            .map(|&taker| (taker, vars.copy(var)))
            .collect();
        let mut users = self.users.remove(&var).unwrap_or_default();
        for (&taker, &copy) in &copies {
            self.function[taker].params.push(copy);
            for from in self
                .cfg
                .predecessors(taker)
                .iter()
                .copied()
                .collect::<BTreeSet<_>>()
            {
                self.function[from]
                    .exit
                    .edges_mut()
                    .filter(|edge| edge.to == taker)
                    .for_each(|edge| edge.args.push(var.into()));
                users.insert(from);
            }
        }
        for user in users {
            let Some((&taker, &copy)) = self
                .cfg
                .child_towards(outer, user)
                .and_then(|child| copies.get_key_value(&child))
            else {
                continue;
            };
            self.function[user].for_each_operand_mut(&mut |operand| {
                if operand.var() == Some(var) {
                    *operand = Operand::Var(copy)
                }
            });
            self.users
                .entry(copy)
                .or_default()
                .extend((user != taker).then_some(user));
        }
    }
}

//! Entering a continuation: choosing where it finds each root, and moving the roots there on each way in.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, Value};

use super::Lowerer;
use super::builder::type_of;
use super::roots::{Held, Slots, State};
use crate::ir::{ContId, Var};

/// A way into a continuation that has not been lowered yet. Its block still lacks the jump.
pub(super) struct Arrival {
    block: Block,
    state: State,
    args: Vec<Value>,
}

impl Lowerer<'_, '_> {
    pub(super) fn arrive(&mut self, to: ContId, args: Vec<Value>) {
        let flow = self.flow;
        let mut state = std::mem::take(&mut self.state);
        state.roots.retain(|&var, _| flow.is_live_at(to, var));
        match self.headers.remove(&to) {
            Some((block, wanted)) => {
                self.state = state;
                self.jump_to(block, &wanted, args);
                self.headers.insert(to, (block, wanted));
            }
            None => self.arrivals[to.index()].push(Arrival {
                block: self.out.current(),
                state,
                args,
            }),
        }
    }

    /// Goes on at the start of a continuation, all of whose ways in have arrived, except those around a loop.
    pub(super) fn enter(&mut self, id: ContId) {
        let mut arrivals = std::mem::take(&mut self.arrivals[id.index()]);
        let is_cold = self.flow.is_cold[id.index()];
        let mut args = if arrivals.len() == 1 {
            let Arrival { block, state, args } = arrivals.remove(0);
            self.out.enter(block);
            self.state = state;
            args
        } else {
            self.merge(id, arrivals)
        };
        if self.flow.has_back_edge(id) {
            args = self.enter_loop(id, args);
        }
        if is_cold {
            self.out.set_cold(self.out.current());
        }
        (self.function[id].params.iter().zip(args))
            .for_each(|(&param, value)| self.define(param, value));
    }

    /// A new block with the parameters of `id`, and then one for each root that `state` has in a value.
    fn block_for(&mut self, id: ContId, state: &mut State) -> (Block, Vec<Value>) {
        let (block, vars) = (self.out.block(), &self.survey.program.vars);
        let params = self.function[id].params.iter();
        let params = params
            .map(|&param| self.out.param(block, type_of(vars.kind(param))))
            .collect();
        for value in state
            .roots
            .values_mut()
            .filter_map(|held| held.value.as_mut())
        {
            *value = self.out.param(block, I64);
        }
        (block, params)
    }

    /// Puts the roots where `wanted` has them. All are loaded before any is stored, as they may trade slots.
    fn jump_to(&mut self, block: Block, wanted: &State, mut args: Vec<Value>) {
        let mut stores = Vec::new();
        for (&var, held) in &wanted.roots {
            if held.value.is_some() {
                args.push(self.variable(var));
            }
            if let Some(slot) = held
                .slot
                .filter(|_| held.slot != self.state.roots[&var].slot)
            {
                stores.push((self.variable(var), slot));
            }
        }
        stores
            .into_iter()
            .for_each(|(value, slot)| self.store_in_slot(value, slot));
        self.out.jump(block, &args);
    }

    /// A root stays in a value if every warm way in has it there, and no slot would serve as well.
    fn merge(&mut self, id: ContId, arrivals: Vec<Arrival>) -> Vec<Value> {
        let is_warm = |arrival: &&Arrival| !self.out.is_cold(arrival.block);
        let mut warm: Vec<_> = arrivals.iter().filter(is_warm).collect();
        if warm.is_empty() {
            warm.extend(&arrivals);
        }
        let (mut wanted, mut slots) = (State::default(), Slots::default());
        let (mut unplaced, mut unchanged) = (Vec::<Var>::new(), Vec::new());
        for &var in &self.flow.live[id.index()] {
            let places = || warm.iter().map(|arrival| arrival.state.roots[&var]);
            let first = arrivals[0].state.roots[&var].value;
            let is_same = first.is_some()
                && arrivals
                    .iter()
                    .all(|it| it.state.roots[&var].value == first);
            let is_saved = places().all(|held| held.slot.is_some());
            let mut held = Held::default();
            if is_same {
                unchanged.push((var, first));
            } else if !is_saved && places().all(|held| held.value.is_some()) {
                held.value = warm[0].state.roots[&var].value;
            }
            if is_saved || !is_same && held.value.is_none() {
                held.slot = places().find_map(|held| slots.claim(held.slot?));
                unplaced.extend(held.slot.is_none().then_some(var));
            }
            wanted.roots.insert(var, held);
        }
        for var in unplaced {
            wanted.roots.entry(var).or_default().slot = Some(slots.take(None));
        }
        wanted.reloaded = arrivals[0].state.reloaded.clone();
        (wanted.reloaded).retain(|var, value| {
            arrivals
                .iter()
                .all(|it| it.state.reloaded.get(var) == Some(value))
        });
        let (block, params) = self.block_for(id, &mut wanted);
        for arrival in arrivals {
            self.out.enter(arrival.block);
            self.state = arrival.state;
            self.jump_to(block, &wanted, arrival.args);
        }
        for (var, value) in unchanged {
            wanted.roots.entry(var).or_default().value = value;
        }
        self.out.enter(block);
        self.state = wanted;
        params
    }

    /// What a loop does not change is loaded before it, if nothing can move meanwhile, and is otherwise saved before it.
    fn enter_loop(&mut self, id: ContId, args: Vec<Value>) -> Vec<Value> {
        match self.flow.read_in_quiet_loop(id) {
            Some(read) => {
                for var in read {
                    if self.flow.reloaded.contains_key(&var) || self.state.roots.contains_key(&var)
                    {
                        self.variable(var);
                    }
                }
            }
            None => _ = self.save_all(),
        }
        let mut wanted = self.state.clone();
        let (block, params) = self.block_for(id, &mut wanted);
        self.jump_to(block, &wanted, args);
        self.out.enter(block);
        self.state = wanted.clone();
        self.headers.insert(id, (block, wanted));
        params
    }
}

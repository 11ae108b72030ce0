//! Where each variable is at one point of the code, and reading and saving those that are roots.

use std::collections::BTreeMap;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::Lowerer;
use super::builder::type_of;
use crate::ir::{Const, Kind, Operand, Var};

/// A root is in a value of Cranelift's, in a slot of the frame, or in both.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    pub value: Option<Value>,
    pub slot: Option<u32>,
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub roots: BTreeMap<Var, Held>,
    /// The globals and captured variables that have been loaded since the last safepoint.
    pub reloaded: BTreeMap<Var, Value>,
}

/// The slots of a frame that are in use.
#[derive(Default)]
pub(super) struct Slots {
    is_taken: Vec<bool>,
    /// None below this is free.
    lowest: usize,
}

impl Slots {
    /// Takes `wanted`, if that is free.
    pub fn claim(&mut self, wanted: u32) -> Option<u32> {
        self.is_taken
            .resize(self.is_taken.len().max(wanted as usize + 1), false);
        (!std::mem::replace(&mut self.is_taken[wanted as usize], true)).then_some(wanted)
    }

    /// Takes `hint` if that is free, and otherwise the lowest slot that is.
    pub fn take(&mut self, hint: Option<u32>) -> u32 {
        let mut slot = hint.and_then(|hint| self.claim(hint));
        while slot.is_none() {
            slot = self.claim(self.lowest as u32);
            self.lowest += 1;
        }
        slot.unwrap_or_default()
    }
}

impl State {
    pub fn slots(&self) -> Slots {
        let mut slots = Slots::default();
        (self.roots.values().filter_map(|held| held.slot)).for_each(|slot| _ = slots.claim(slot));
        slots
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn kind_of(&self, operand: &Operand) -> Kind {
        self.survey.program.vars.kind_of(operand)
    }

    pub(super) fn define(&mut self, var: Var, value: Value) {
        if self.survey.is_root(var) {
            let value = Some(value);
            self.state.roots.insert(var, Held { value, slot: None });
        } else {
            self.values.insert(var, value);
        }
    }

    pub(super) fn read(&mut self, operand: &Operand) -> Value {
        match operand {
            Operand::Var(var) => self.variable(*var),
            Operand::Const(constant) => self.constant(constant),
        }
    }

    pub(super) fn read_all(&mut self, operands: &[Operand]) -> Vec<Value> {
        operands.iter().map(|operand| self.read(operand)).collect()
    }

    pub(super) fn variable(&mut self, var: Var) -> Value {
        if let Some(&value) = self
            .values
            .get(&var)
            .or_else(|| self.state.reloaded.get(&var))
        {
            return value;
        }
        if let Some(binding) = self.flow.reloaded.get(&var) {
            let value = self.primitive(binding).expect("a load has a result");
            self.state.reloaded.insert(var, value);
            return value;
        }
        let held = self.state.roots.get_mut(&var).expect("it is live");
        *held.value.get_or_insert_with(|| {
            let address = self.out.slot(held.slot.expect("it is somewhere"));
            self.out.load(I64, address, 0)
        })
    }

    fn constant(&mut self, constant: &Const) -> Value {
        if let Const::Function(name) = constant {
            let (function, _) = self.import_own(name);
            return self.out.ins().func_addr(I64, function);
        }
        let word = self.data.word(constant, self.survey);
        match constant.kind() {
            Kind::F64 => self.out.ins().f64const(f64::from_bits(word)),
            Kind::F32 => self.out.ins().f32const(f32::from_bits(word as u32)),
            Kind::I32 => self
                .out
                .ins()
                .iconst(type_of(Kind::I32), i64::from(word as u32)),
            _ => self.out.int(word as i64),
        }
    }

    /// Forgets the roots that nothing from `position` on needs.
    pub(super) fn forget_dead(&mut self, position: usize) {
        let deaths = &self.deaths;
        (self.state.roots).retain(|var, _| deaths.get(var).is_none_or(|&death| death > position));
    }

    pub(super) fn store_in_slot(&mut self, value: Value, slot: u32) {
        let address = self.out.slot(slot);
        self.out.store(value, address, 0);
    }

    /// Readies the state for a call that may collect, by leaving every root in its slot alone. Gives those slots.
    pub(super) fn save_all(&mut self) -> Vec<u32> {
        let (mut slots, mut roots) = (self.state.slots(), std::mem::take(&mut self.state.roots));
        for (&var, held) in &mut roots {
            if let (Some(value), None) = (held.value.take(), held.slot) {
                let slot = slots.take(self.hints.get(&var).copied());
                self.store_in_slot(value, slot);
                self.hints.insert(var, slot);
                held.slot = Some(slot);
            }
        }
        self.state.roots = roots;
        self.state.reloaded.clear();
        self.state
            .roots
            .values()
            .filter_map(|held| held.slot)
            .collect()
    }
}

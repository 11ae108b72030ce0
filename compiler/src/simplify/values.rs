//! Translates old operands to the environment's ids, and ids to new operands.
//!
//! Ids that are known to be equal form a class. Its *preferred* id is the one to write: a constant if
//! the class has one, and otherwise the oldest. The *spelling* of an id is the constant or the new
//! variable that stands for it. An id may have none, as an existential of a join does at first.

use ahash::AHashMap;
use trielog_typing::{self as typing, Env, Id};

use super::{Frame, Simplifier, Value};
use crate::ir::{Const, DataMap, Kind, Name, Operand, Var};

/// The numbers by which the environment knows constants that are not integers.
#[derive(Default)]
pub(super) struct Constants {
    all: Vec<Const>,
    ids: AHashMap<Const, Id>,
    /// A cache that saves hashing large data again.
    by_address: DataMap<Id>,
}

impl Constants {
    pub fn id(&mut self, constant: &Const) -> Id {
        let mut intern = || {
            *self.ids.entry(constant.clone()).or_insert_with(|| {
                self.all.push(constant.clone());
                Id::opaque(self.all.len() as u64 - 1)
            })
        };
        match constant {
            Const::Data(data) => self.by_address.get(data).copied().unwrap_or_else(|| {
                let id = intern();
                self.by_address.insert(data, id);
                id
            }),
            _ => constant.as_integer().map_or_else(intern, Id::int),
        }
    }

    /// The constant that `id` stands for, if it is one and fits `kind`.
    pub fn get(&self, id: Id, kind: Kind) -> Option<Const> {
        match id.as_const()? {
            typing::Const::Int(n) => Const::integer(kind, n),
            typing::Const::Opaque(index) => {
                Some(self.all[index as usize].clone()).filter(|constant| constant.kind().fits(kind))
            }
            _ => None,
        }
    }
}

impl Simplifier<'_> {
    /// The value of an operand. An inlined body was written earlier in this round, so its free variables
    /// are new ones, which are not in `frame`.
    pub(super) fn value(&mut self, frame: &Frame<'_>, operand: &Operand) -> Value {
        self.try_value(frame, operand)
            .expect("the variable is in scope")
    }

    pub(super) fn try_value(&mut self, frame: &Frame<'_>, operand: &Operand) -> Option<Value> {
        let id = match operand {
            Operand::Var(var) => *frame.values.get(var).or_else(|| self.ids.get(var))?,
            Operand::Const(constant) => self.constants.id(constant),
        };
        Some(Value {
            id,
            kind: self.vars.kind_of(operand),
        })
    }

    pub(super) fn values(&mut self, frame: &Frame<'_>, operands: &[Operand]) -> Vec<Value> {
        operands
            .iter()
            .map(|operand| self.value(frame, operand))
            .collect()
    }

    pub(super) fn constant(&self, env: &Env, value: Value) -> Option<Const> {
        self.constants
            .get(env.constant(value.id)?.into(), value.kind)
    }

    /// The best new operand for a value.
    pub(super) fn operand(&self, env: &Env, Value { id, kind }: Value) -> Operand {
        let best = env.preferred(id);
        // If a test has shown a variable of this function to equal a constant, the variable is still
        // written. It is free to use, while Bril would spend an instruction on the constant.
        let is_at_hand = best.as_const().is_some()
            && self
                .names
                .get(&id)
                .is_some_and(|(_, number)| *number == self.out.number);
        let better = if is_at_hand {
            None
        } else {
            self.spelling(best, kind)
        };
        better
            .or_else(|| self.spelling(id, kind))
            .expect("the value has an operand")
    }

    pub(super) fn operands(&self, env: &Env, values: &[Value]) -> Vec<Operand> {
        values
            .iter()
            .map(|&value| self.operand(env, value))
            .collect()
    }

    /// The constant or the new variable for `id` itself, ignoring its aliases, if one fits `kind`.
    pub(super) fn spelling(&self, id: Id, kind: Kind) -> Option<Operand> {
        let var = || {
            self.names
                .get(&id)
                .map(|&(var, _)| var)
                .filter(|&var| self.vars.kind(var).fits(kind))
        };
        self.constants
            .get(id, kind)
            .map(Operand::Const)
            .or_else(|| var().map(Operand::Var))
    }

    /// The preferred alias of `id`, if it has an operand that fits `kind` or can be given one.
    pub(super) fn usable(&mut self, env: &Env, id: Id, kind: Kind) -> Option<Id> {
        let best = env.preferred(id);
        (self.spelling(best, kind).is_some() || self.materialise(best, kind)).then_some(best)
    }

    /// A new variable that holds `id`.
    pub(super) fn name(&mut self, id: Id, kind: Kind, hint: Option<Name>) -> Var {
        let var = self.vars.fresh(kind, hint);
        self.names.insert(id, (var, self.out.number));
        self.ids.insert(var, id);
        var
    }

    /// A new variable like the old one, that holds `id`.
    pub(super) fn rename(&mut self, id: Id, old: Var) -> Var {
        self.name(id, self.vars.kind(old), self.vars.name(old).cloned())
    }
}

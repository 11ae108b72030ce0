//! What translation needs to know ahead.

use ahash::{AHashMap, AHashSet};

use crate::analysis::free_variables;
use crate::ir::{Const, Cont, Data, Kind, Operand, Program, Var};

/// Facts about a whole program.
pub(super) struct Survey {
    pub uses: Vec<u32>,
    /// The free variables of each local function, ascending, without its own.
    pub free: AHashMap<Var, Vec<Var>>,
    pub is_captured: Vec<bool>,
    pub is_main_called: bool,
    pub is_bril: bool,
}

impl Survey {
    pub fn new(program: &Program) -> Self {
        let mut survey = Self {
            uses: vec![0; program.vars.count()],
            free: free_variables(program),
            is_captured: vec![false; program.vars.count()],
            is_main_called: false,
            is_bril: true,
        };
        for var in survey.free.values().flatten() {
            survey.is_captured[var.index()] = true;
        }
        for top in &program.functions {
            top.for_each_operand(&mut |operand| match operand {
                Operand::Var(var) => survey.uses[var.index()] += 1,
                Operand::Const(constant) => survey.note(constant),
            });
            top.for_each_function(&mut |_, function| {
                let mut bound = function.conts.iter().flat_map(Cont::bound);
                survey.is_bril &= bound.all(|var| program.vars.kind(var) != Kind::VALUE);
            });
        }
        survey
    }

    fn note(&mut self, constant: &Const) {
        let (mut todo, mut seen) = (Vec::new(), AHashSet::new());
        let mut next = Some(constant);
        while let Some(constant) = next {
            match constant {
                Const::Function(name) => self.is_main_called |= &**name == Program::MAIN,
                Const::Data(data) if seen.insert(std::sync::Arc::as_ptr(data)) => {
                    if let Data::Block(_, fields) = &**data {
                        todo.extend(fields);
                    }
                }
                _ => {}
            }
            next = todo.pop();
        }
    }
}

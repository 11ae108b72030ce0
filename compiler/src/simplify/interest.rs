//! Which variables the rest of a function could use facts about. A join or a split for the others is
//! mostly wasted: a value that is only stored or passed to calls gains nothing from being known.

use ahash::AHashMap;

use crate::analysis::Cfg;
use crate::ir::{ContId, Effect, Exit, Function, Operand, Prim, Var, lets};

/// How one function uses its variables, apart from the functions inside it.
pub(super) struct Interest(AHashMap<Var, Uses>);

#[derive(Clone, Copy, Default)]
struct Uses {
    /// Whether some primitive computes on it, or it is called.
    is_read: bool,
    /// How many switches depend on it, through tests and handlers' parameters.
    tests: u32,
}

impl Interest {
    /// `goes_on` tells whether a return and a raise lead to more code, as in a function that is being
    /// inlined. That code is taken to test the results. Uses are found in one pass against the order
    /// of control, so those that only a back edge leads to are missed.
    pub fn new(function: &Function, cfg: &Cfg, goes_on: [bool; 2]) -> Self {
        const TESTED: Uses = Uses {
            is_read: true,
            tests: 1,
        };
        const READ: Uses = Uses {
            is_read: true,
            tests: 0,
        };
        let mut interest = Self(AHashMap::new());
        for cont in cfg.order().iter().rev().map(|&id| &function[id]) {
            match &cont.exit {
                Exit::Switch { on, .. } => interest.add(on, TESTED),
                Exit::Call { callee, .. } => interest.add(callee, READ),
                Exit::Jump(_) | Exit::Unreachable => {}
            }
            for edge in cont.exit.edges() {
                for (place, arg) in edge.args.iter().enumerate() {
                    let uses = match edge.to {
                        to if to.is_local() => interest.of(function[to].params[place]),
                        to if goes_on[usize::from(to == ContId::RAISE)] => TESTED,
                        _ => continue,
                    };
                    interest.add(arg, uses);
                }
            }
            for binding in lets(&cont.body).rev() {
                let uses = match (binding.prim, binding.var) {
                    (Prim::Box(_), _) => READ,
                    (prim, _) if matches!(prim.effect(), Effect::Allocates | Effect::Writes) => {
                        continue;
                    }
                    (Prim::Field { .. }, _) | (_, None) => READ,
                    (_, Some(var)) => Uses {
                        is_read: true,
                        ..interest.of(var)
                    },
                };
                binding.args.iter().for_each(|arg| interest.add(arg, uses));
            }
        }
        interest
    }

    pub fn is_read(&self, var: Var) -> bool {
        self.of(var).is_read
    }

    pub fn is_tested(&self, var: Var) -> bool {
        self.of(var).tests > 0
    }

    /// Whether `exit` is a switch on a variable that another switch depends on too.
    pub fn is_repeated(&self, exit: &Exit) -> bool {
        matches!(exit, Exit::Switch { on: Operand::Var(var), .. } if self.of(*var).tests > 1)
    }

    fn of(&self, var: Var) -> Uses {
        self.0.get(&var).copied().unwrap_or_default()
    }

    fn add(&mut self, operand: &Operand, more: Uses) {
        if let Some(var) = operand.var().filter(|_| more.is_read) {
            let uses = self.0.entry(var).or_default();
            *uses = Uses {
                is_read: true,
                tests: uses.tests.saturating_add(more.tests),
            };
        }
    }
}

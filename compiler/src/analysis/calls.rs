//! How each function is used, and what calling it may do.

use ahash::AHashMap;

use super::{Cfg, VarTable};
use crate::ir::{Const, ContId, Data, Exit, Function, Name, Operand, Program, Stmt, Var};

/// A function that an operand names outright.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Callee {
    Top(Name),
    Local(Var),
}

impl Callee {
    /// The function that `operand` names, if its variable is bound to one.
    pub fn of(operand: &Operand) -> Option<Self> {
        match operand {
            Operand::Var(var) => Some(Self::Local(*var)),
            Operand::Const(Const::Function(name)) => Some(Self::Top(name.clone())),
            Operand::Const(_) => None,
        }
    }

    /// The name of a function that [`Function::for_each_function`] visits.
    pub fn named(var: Option<Var>, function: &Function) -> Self {
        var.map_or_else(|| Self::Top(function.name.clone()), Self::Local)
    }

    /// Every function of a program, local ones too.
    pub fn all(program: &Program) -> Vec<(Self, &Function)> {
        let mut all = Vec::new();
        for top in &program.functions {
            top.for_each_function(&mut |var, function| {
                all.push((Self::named(var, function), function))
            });
        }
        all
    }

    /// Visits what `operand` may name, inside data too.
    pub fn for_each_in(operand: &Operand, visit: &mut impl FnMut(Self)) {
        let Operand::Const(constant @ Const::Data(_)) = operand else {
            return Self::of(operand).into_iter().for_each(visit);
        };
        let mut todo = vec![constant];
        while let Some(constant) = todo.pop() {
            match constant {
                Const::Function(name) => visit(Self::Top(name.clone())),
                Const::Data(data) => {
                    if let Data::Block(_, fields) = &**data {
                        todo.extend(fields)
                    }
                }
                _ => {}
            }
        }
    }
}

/// The uses of every function of a program.
#[derive(Default)]
pub(crate) struct Calls {
    usages: Vec<Usage>,
    /// Indexes into `usages`.
    locals: VarTable,
    tops: AHashMap<Name, usize>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub arity: usize,
    /// The start of the run counts as a use of `main`.
    pub uses: usize,
    /// The uses that call it with just its arity.
    pub exact_calls: usize,
    /// Whether a call always returns, with no effect and no trap, so that an unused one can go.
    pub is_harmless: bool,
}

impl Usage {
    pub fn is_only_called(self) -> bool {
        self.uses == self.exact_calls
    }
}

impl Calls {
    pub fn new(program: &Program) -> Self {
        let all = Callee::all(program);
        let mut calls = Self::of_arities(&all);
        if let Some(&main) = calls.tops.get(Program::MAIN) {
            calls.usages[main].uses = 1;
        }
        let searches_data = calls.has_symbols();
        let mut count = |callee| {
            if let Some(index) = calls.index(&callee) {
                calls.usages[index].uses += 1;
            }
        };
        for top in &program.functions {
            top.for_each_operand(&mut |operand| match operand {
                Operand::Var(var) => count(Callee::Local(*var)),
                Operand::Const(Const::Data(_)) if !searches_data => {}
                Operand::Const(_) => Callee::for_each_in(operand, &mut count),
            });
        }
        for cont in all.iter().flat_map(|(_, function)| &function.conts) {
            if let Some(index) = (calls.exact_callee(&cont.exit)).and_then(|it| calls.index(&it)) {
                calls.usages[index].exact_calls += 1;
            }
        }
        calls.find_harmless(&all);
        calls
    }

    /// With no use counted, which is enough for [`Calls::exact_callee`] and walks no body.
    pub fn of_arities(functions: &[(Callee, &Function)]) -> Self {
        let mut calls = Self::default();
        for (index, (callee, function)) in functions.iter().enumerate() {
            match callee {
                Callee::Local(var) => _ = calls.locals.insert(*var, index as u32),
                Callee::Top(name) => _ = calls.tops.insert(name.clone(), index),
            }
            calls.usages.push(Usage {
                arity: function.params().len(),
                ..Usage::default()
            });
        }
        calls
    }

    /// Whether there is a top-level function besides `main`. If not, no static data keeps a function alive.
    pub fn has_symbols(&self) -> bool {
        self.tops.keys().any(|name| &**name != Program::MAIN)
    }

    fn index(&self, callee: &Callee) -> Option<usize> {
        match callee {
            Callee::Local(var) => self.locals.get(*var).map(|index| index as usize),
            Callee::Top(name) => self.tops.get(name).copied(),
        }
    }

    pub fn get(&self, callee: &Callee) -> Option<Usage> {
        Some(self.usages[self.index(callee)?])
    }

    /// The function that an exit calls with just its arity.
    pub fn exact_callee(&self, exit: &Exit) -> Option<Callee> {
        let Exit::Call { callee, args, .. } = exit else {
            return None;
        };
        Callee::of(callee).filter(|callee| {
            self.get(callee)
                .is_some_and(|usage| usage.arity == args.len())
        })
    }

    /// Works up from the leaves, so a recursive function, which may diverge, is never reached.
    fn find_harmless(&mut self, all: &[(Callee, &Function)]) {
        let (mut callers, mut waits_for) =
            (AHashMap::<Callee, Vec<usize>>::new(), vec![0; all.len()]);
        let mut ready = Vec::new();
        for (index, (_, function)) in all
            .iter()
            .enumerate()
            .filter(|(_, (_, function))| self.is_harmless_alone(function))
        {
            for callee in function
                .conts
                .iter()
                .filter_map(|cont| self.exact_callee(&cont.exit))
            {
                callers.entry(callee).or_default().push(index);
                waits_for[index] += 1;
            }
            ready.extend((waits_for[index] == 0).then_some(index));
        }
        while let Some(index) = ready.pop() {
            self.usages[index].is_harmless = true;
            for caller in callers.remove(&all[index].0).unwrap_or_default() {
                waits_for[caller] -= 1;
                ready.extend((waits_for[caller] == 0).then_some(caller));
            }
        }
    }

    fn is_harmless_alone(&self, function: &Function) -> bool {
        let is_quiet = function.conts.iter().all(|cont| {
            let is_known =
                !matches!(cont.exit, Exit::Call { .. }) || self.exact_callee(&cont.exit).is_some();
            let raises = cont.exit.edges().any(|edge| edge.to == ContId::RAISE)
                || matches!(
                    cont.exit,
                    Exit::Call {
                        ret: ContId::RAISE,
                        ..
                    }
                );
            is_known
                && !raises
                && cont
                    .body
                    .iter()
                    .all(|stmt| !matches!(stmt, Stmt::Let(binding) if !binding.is_droppable()))
        });
        is_quiet && {
            let cfg = Cfg::new(function);
            cfg.order().iter().all(|&id| {
                function[id]
                    .exit
                    .targets()
                    .all(|to| !cfg.is_back_edge(id, to))
            })
        }
    }
}

/// The continuations in which the function `own` calls itself with just its arity.
pub(crate) fn self_calls(own: &Callee, function: &Function) -> Vec<ContId> {
    let is_self_call = |id: &ContId| match &function[*id].exit {
        Exit::Call { callee, args, .. } => {
            Callee::of(callee).as_ref() == Some(own) && args.len() == function.params().len()
        }
        _ => false,
    };
    function.ids().filter(is_self_call).collect()
}

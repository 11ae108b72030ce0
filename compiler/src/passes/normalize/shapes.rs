//! The shape of a value: a hash of how it is computed, to which all literals of a kind look alike.
//!
//! Orders follow shapes, so that a changed literal moves nothing. What comes round a loop is left out,
//! so one sweep is enough.

use ahash::AHashMap;

use super::digest::Digest;
use super::{Steps, flow_order};
use crate::ir::{Const, ContId, Exit, Function, Let, Operand, Stmt, Var, Vars};

#[derive(Default)]
pub struct Shapes(AHashMap<Var, Digest>);

impl Shapes {
    pub fn new(top: &Function, vars: &Vars, steps: Steps) -> Self {
        let mut shapes = Self::default();
        shapes.sweep(top, 0, vars, steps);
        shapes
    }

    /// Unreachable code may use a variable that has no shape yet.
    pub fn var(&self, var: Var) -> Digest {
        self.0.get(&var).copied().unwrap_or_default()
    }

    pub fn operand(&self, operand: &Operand) -> Digest {
        match operand {
            Operand::Var(var) => self.var(*var),
            Operand::Const(symbol @ (Const::Function(_) | Const::External(_))) => {
                Digest::of(symbol)
            }
            Operand::Const(literal) => Digest::of(literal.kind()),
        }
    }

    pub fn application(&self, binding: &Let) -> Digest {
        Digest::of_application(binding, |operand| self.operand(operand))
    }

    /// What an exit tests or calls.
    pub fn exit(&self, exit: &Exit) -> Digest {
        exit.own_operands()
            .map(|operand| self.operand(operand))
            .fold(exit_kind(exit), Digest::then)
    }

    fn sweep(&mut self, function: &Function, depth: usize, vars: &Vars, steps: Steps) {
        let may_permute = steps.may_permute(function);
        let mut arrivals: AHashMap<Var, Digest> = AHashMap::new();
        for id in flow_order(function) {
            let cont = &function[id];
            for (position, &param) in cont.params.iter().enumerate() {
                let shape = Digest::of(vars.kind(param))
                    .number(depth)
                    .then(arrivals.remove(&param).unwrap_or_default());
                self.0.insert(
                    param,
                    if may_permute[id.index()] {
                        shape
                    } else {
                        shape.number(position)
                    },
                );
            }
            for stmt in &cont.body {
                match stmt {
                    Stmt::Let(binding) => {
                        if let Some(var) = binding.var {
                            self.0.insert(
                                var,
                                self.application(binding).then(Digest::of(vars.kind(var))),
                            );
                        }
                    }
                    Stmt::Functions(group) => {
                        self.0
                            .extend(group.iter().map(|(var, local)| (*var, outline(local))));
                        group
                            .iter()
                            .for_each(|(_, local)| self.sweep(local, depth + 1, vars, steps));
                    }
                }
            }
            let params = |to: ContId| {
                function
                    .conts
                    .get(to.index())
                    .into_iter()
                    .flat_map(|to| &to.params)
            };
            let mut arrive = |param: Var, shape: Digest| {
                let sum = arrivals.entry(param).or_default();
                *sum = sum.plus(shape);
            };
            for edge in cont.exit.edges() {
                params(edge.to)
                    .zip(&edge.args)
                    .for_each(|(&param, arg)| arrive(param, self.operand(arg)));
            }
            if let Exit::Call { ret, exn, .. } = cont.exit {
                let call = self.exit(&cont.exit);
                params(ret).for_each(|&param| arrive(param, call));
                params(exn).for_each(|&param| arrive(param, Digest::of("exn")));
            }
        }
    }
}

fn exit_kind(exit: &Exit) -> Digest {
    Digest::of(match exit {
        Exit::Jump(_) => "jump",
        Exit::Switch { .. } => "switch",
        Exit::Call { .. } => "call",
        Exit::Unreachable => "unreachable",
    })
}

/// A function's arity, and what it has of each operation.
fn outline(function: &Function) -> Digest {
    let parts = function.conts.iter().flat_map(|cont| {
        let prims = cont.body.iter().filter_map(|stmt| match stmt {
            Stmt::Let(binding) => Some(Digest::of(binding.prim)),
            Stmt::Functions(_) => None,
        });
        prims.chain([exit_kind(&cont.exit)])
    });
    let signature = function
        .results
        .iter()
        .map(Digest::of)
        .fold(Digest::default(), Digest::then);
    signature
        .number(function.params().len())
        .then(parts.fold(Digest::default(), Digest::plus))
}

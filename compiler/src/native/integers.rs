//! Which values are sure to be integers. They need no root, and no barrier when they are stored.
//!
//! Each is taken to be one until a pointer is found to flow to it, through edges, calls, returns and globals.

use ahash::{AHashMap, AHashSet};

use crate::ir::{
    Const, ContId, Exit, Function, IntOp, Let, Meta, Name, Op, Operand, Prim, Program, Var, Width,
    lets,
};

pub(super) struct Integers {
    /// By node of the graph of flows, of which the first are the variables.
    may_point: Vec<bool>,
}

#[derive(Default)]
struct Flows {
    receivers: Vec<Vec<usize>>,
    /// The nodes that a pointer may reach.
    sources: Vec<usize>,
    /// The variables that are integers whatever flows to them.
    certain: AHashSet<usize>,
    globals: AHashMap<u32, usize>,
}

impl Flows {
    fn nodes(&mut self, count: usize) -> usize {
        self.receivers
            .resize(self.receivers.len() + count, Vec::new());
        self.receivers.len() - count
    }

    fn global(&mut self, index: u32) -> usize {
        if !self.globals.contains_key(&index) {
            let node = self.nodes(1);
            self.globals.insert(index, node);
        }
        self.globals[&index]
    }

    fn flow(&mut self, from: &Operand, to: usize) {
        match from {
            Operand::Var(var) => self.receivers[var.index()].push(to),
            Operand::Const(Const::Data(_) | Const::Big(_) | Const::Str(_)) => self.sources.push(to),
            Operand::Const(_) => {}
        }
    }

    fn binding(&mut self, binding: &Let) {
        match (binding.prim, binding.var.map(Var::index)) {
            (Prim::SetGlobal(index), _) => {
                let global = self.global(index);
                self.flow(&binding.args[0], global);
            }
            (Prim::GetGlobal(index, _), Some(var)) => {
                let global = self.global(index);
                self.receivers[global].push(var);
            }
            (Prim::Id | Prim::Op(Op::Opaque), Some(var)) => self.flow(&binding.args[0], var),
            (prim, Some(var)) if may_give_object(prim) && !binding.meta.has(Meta::INTEGER) => {
                self.sources.push(var)
            }
            _ => {}
        }
    }
}

fn may_give_object(prim: Prim) -> bool {
    use Op::{Duplicate, Get, GetAny, GetFixed, ToArray};
    match prim {
        Prim::Op(Get | GetFixed | GetAny | Duplicate | ToArray) => true,
        Prim::Op(op) => op.result() != Some(crate::ir::Kind::VALUE),
        _ => !matches!(prim, Prim::Int(..) | Prim::IsInt | Prim::GetTag),
    }
}

/// The operands of a binding that it would be undefined to give a pointer.
fn integer_operands(binding: &Let) -> &[Operand] {
    match binding.prim {
        // OCaml finds a polymorphic variant's tag by adding constants and comparing with them, to pointers too.
        Prim::Int(op, _)
            if (op == IntOp::Add || op.is_comparison())
                && binding.args.iter().any(|arg| arg.var().is_none()) =>
        {
            &[]
        }
        Prim::Int(op, Width::I63) if !matches!(op, IntOp::Eq | IntOp::Ne) => &binding.args,
        Prim::Op(Op::IntToI64 | Op::IntToI32 | Op::IntToF64 | Op::CompareInt) => &binding.args,
        Prim::Op(
            Op::Get
            | Op::GetFixed
            | Op::Set
            | Op::GetFloat
            | Op::SetFloat
            | Op::GetByte
            | Op::SetByte,
        ) => &binding.args[1..2],
        _ => &[],
    }
}

impl Integers {
    pub fn new(program: &Program, closure_code: &AHashSet<Name>) -> Self {
        let mut flows = Flows::default();
        flows.nodes(program.vars.count());
        let functions: AHashMap<&str, (&Function, usize)> = (program.functions.iter())
            .map(|top| (&*top.name, (top, flows.nodes(top.results.len()))))
            .collect();
        for function in &program.functions {
            if closure_code.contains(&function.name) || &*function.name == Program::MAIN {
                flows
                    .sources
                    .extend(function.params().iter().map(|param| param.index()));
            }
            let first_result = functions[&*function.name].1;
            let receivers = |to: ContId| -> Vec<usize> {
                match to {
                    ContId::RAISE => Vec::new(),
                    ContId::RETURN => (first_result..).take(function.results.len()).collect(),
                    _ => function[to]
                        .params
                        .iter()
                        .map(|param| param.index())
                        .collect(),
                }
            };
            for cont in &function.conts {
                // A use in the continuation that binds a variable lies under no test, so it holds wherever that does.
                let own: AHashSet<Var> = cont.bound().collect();
                for binding in lets(&cont.body) {
                    flows.binding(binding);
                    let used = integer_operands(binding).iter().filter_map(Operand::var);
                    flows
                        .certain
                        .extend(used.filter(|var| own.contains(var)).map(Var::index));
                }
                for edge in cont.exit.edges() {
                    (edge.args.iter().zip(receivers(edge.to)))
                        .for_each(|(arg, to)| flows.flow(arg, to));
                }
                let Exit::Call {
                    callee,
                    args,
                    ret,
                    exn,
                } = &cont.exit
                else {
                    continue;
                };
                flows.sources.extend(receivers(*exn));
                let Operand::Const(Const::Function(name)) = callee else {
                    flows.sources.extend(receivers(*ret));
                    continue;
                };
                let (callee, first) = functions[&**name];
                (args.iter().zip(callee.params()))
                    .for_each(|(arg, param)| flows.flow(arg, param.index()));
                for (result, to) in (first..first + callee.results.len()).zip(receivers(*ret)) {
                    flows.receivers[result].push(to);
                }
            }
        }
        let mut may_point = vec![false; flows.receivers.len()];
        while let Some(node) = flows.sources.pop() {
            if !flows.certain.contains(&node) && !std::mem::replace(&mut may_point[node], true) {
                flows.sources.append(&mut flows.receivers[node]);
            }
        }
        Self { may_point }
    }

    pub fn contains(&self, var: Var) -> bool {
        !self.may_point[var.index()]
    }
}

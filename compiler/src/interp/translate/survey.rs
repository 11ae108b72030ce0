//! What translation needs to know ahead.

use ahash::{AHashMap, AHashSet};

use crate::analysis::Flow;
use crate::ir::{Const, ContId, Data, Function, Kind, Operand, Program, Stmt, Var};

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
            free: AHashMap::new(),
            is_captured: vec![false; program.vars.count()],
            is_main_called: false,
            is_bril: true,
        };
        for function in &program.functions {
            survey.visit(program, function);
        }
        survey
    }

    /// Gives the function's free variables.
    fn visit(&mut self, program: &Program, function: &Function) -> Vec<Var> {
        let (mut used, mut captured, mut bound) = (Vec::new(), Vec::new(), AHashSet::new());
        for (var, local) in function.locals() {
            let mut free = self.visit(program, local);
            free.retain(|other| other != var);
            captured.extend(&free);
            self.free.insert(*var, free);
        }
        for cont in &function.conts {
            bound.extend(cont.bound());
            let mut visit = |operand: &Operand| match operand {
                Operand::Var(var) => used.push(*var),
                Operand::Const(constant) => self.note(constant),
            };
            for stmt in cont.body.iter().filter(|stmt| matches!(stmt, Stmt::Let(_))) {
                stmt.for_each_operand(&mut visit);
            }
            cont.exit.for_each_operand(&mut visit);
        }
        self.is_bril &= bound
            .iter()
            .all(|&var| program.vars.kind(var) != Kind::VALUE);
        used.iter().for_each(|var| self.uses[var.index()] += 1);
        captured
            .iter()
            .for_each(|var: &Var| self.is_captured[var.index()] = true);
        used.extend(captured);
        used.retain(|var| !bound.contains(var));
        used.sort_unstable();
        used.dedup();
        used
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

/// The reachable continuations, in groups within which each leads to all others, with whether the
/// group is a cycle. Control never goes back to an earlier group, and dominators come first.
pub(super) fn components(flow: &Flow, count: usize) -> Vec<(Vec<ContId>, bool)> {
    let (mut components, mut is_placed) = (Vec::new(), vec![false; count]);
    for &first in flow.order() {
        let (mut members, mut todo) = (Vec::new(), vec![first]);
        while let Some(id) = todo.pop() {
            if !std::mem::replace(&mut is_placed[id.index()], true) {
                members.push(id);
                todo.extend(flow.predecessors(id));
            }
        }
        if !members.is_empty() {
            members.sort_by_key(|&id| flow.rank(id));
            let is_cycle = members.len() > 1 || flow.predecessors(first).contains(&first);
            components.push((members, is_cycle));
        }
    }
    components
}

/// The parameters to which [`Const::Undef`] may be passed, however indirectly.
pub(super) fn maybe_unset(function: &Function) -> AHashSet<Var> {
    let (mut flows, mut todo) = (AHashMap::<Var, Vec<Var>>::new(), Vec::new());
    let edges = function.conts.iter().flat_map(|cont| cont.exit.edges());
    for edge in edges.filter(|edge| edge.to.is_local()) {
        for (arg, &param) in edge.args.iter().zip(&function[edge.to].params) {
            match arg {
                Operand::Var(var) => flows.entry(*var).or_default().push(param),
                Operand::Const(Const::Undef(_)) => todo.push(param),
                Operand::Const(_) => {}
            }
        }
    }
    let mut found = AHashSet::new();
    while let Some(var) = todo.pop() {
        found.insert(var);
        todo.extend(flows.remove(&var).into_iter().flatten());
    }
    found
}

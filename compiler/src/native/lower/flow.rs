//! What lowering needs to know of one function: where roots are live, what can be loaded again, and what is cold.

use std::sync::LazyLock;

use ahash::{AHashMap, AHashSet};

use super::heap;
use crate::analysis::{Cfg, Loops};
use crate::ir::{
    Const, Cont, ContId, Edge, Exit, Function, Let, Operand, Prim, Var, exception, lets,
};
use crate::native::prepare::COLD;
use crate::native::survey::Survey;
use crate::passes::functions::flatten::CAPTURED;

pub(super) struct Flow<'a> {
    function: &'a Function,
    survey: &'a Survey<'a>,
    pub cfg: Cfg,
    loops: Loops,
    /// Globals and captured variables. They never change, so they are loaded where they are used and never saved.
    pub reloaded: AHashMap<Var, &'a Let>,
    /// The roots that are live at the start of each continuation, without its parameters, in ascending order.
    pub live: Vec<Vec<Var>>,
    pub is_cold: Vec<bool>,
    /// The headers of the loops that have a safepoint.
    collecting: AHashSet<ContId>,
}

impl<'a> Flow<'a> {
    pub fn new(function: &'a Function, survey: &'a Survey<'a>) -> Self {
        let cfg = Cfg::new(function);
        let mut flow = Self {
            function,
            survey,
            loops: Loops::new(&cfg),
            reloaded: reloaded(function, survey),
            live: vec![Vec::new(); function.conts.len()],
            is_cold: coldness(function, &cfg),
            collecting: AHashSet::new(),
            cfg,
        };
        flow.find_live();
        for &id in flow
            .cfg
            .order()
            .iter()
            .filter(|&&id| has_safepoint(&function[id]))
        {
            // The loops around one that is known already are known too.
            _ = (flow.loops.around(id)).all(|around| flow.collecting.insert(around.header));
        }
        flow
    }

    /// The root that a use of `var` needs, if any.
    fn root(&self, mut var: Var) -> Option<Var> {
        while let Some(binding) = self.reloaded.get(&var) {
            var = binding.args.first()?.var()?;
        }
        self.survey.is_root(var).then_some(var)
    }

    /// Each variable that a continuation reads, with the position of the binding or the exit that does.
    fn uses(&self, id: ContId, mut visit: impl FnMut(Var, usize)) {
        let cont = &self.function[id];
        for (position, binding) in lets(&cont.body).enumerate() {
            if binding
                .var
                .is_none_or(|var| !self.reloaded.contains_key(&var))
            {
                (binding.args.iter().filter_map(Operand::var)).for_each(|var| visit(var, position));
            }
        }
        (cont.exit).for_each_operand(&mut |operand| {
            operand
                .var()
                .into_iter()
                .for_each(|var| visit(var, cont.body.len()))
        });
    }

    /// Goes up from each use to the binding, one variable at a time, which takes time in proportion to the result.
    fn find_live(&mut self) {
        let (mut homes, mut uses) = (AHashMap::new(), Vec::new());
        for &id in self.cfg.order() {
            homes.extend(self.function[id].bound().map(|var| (var, id)));
            self.uses(id, |var, _| {
                uses.extend(self.root(var).map(|root| (root, id)))
            });
        }
        uses.sort_unstable();
        let mut todo = Vec::new();
        for (var, id) in uses {
            let home = homes[&var];
            todo.push(id);
            while let Some(id) = todo.pop() {
                if id != home && self.live[id.index()].last() != Some(&var) {
                    self.live[id.index()].push(var);
                    todo.extend(self.cfg.predecessors(id));
                }
            }
        }
    }

    pub fn is_live_at(&self, id: ContId, var: Var) -> bool {
        id.is_local() && self.live[id.index()].binary_search(&var).is_ok()
    }

    /// For the roots that a continuation binds or reads and that do not outlive it, the first position at which
    /// they are no longer needed.
    pub fn deaths(&self, id: ContId) -> AHashMap<Var, usize> {
        let cont = &self.function[id];
        let mut deaths: AHashMap<_, _> = cont
            .bound()
            .filter(|&var| self.survey.is_root(var))
            .map(|var| (var, 0))
            .collect();
        self.uses(id, |var, position| {
            deaths.extend(self.root(var).map(|root| (root, position + 1)))
        });
        deaths.retain(|&var, _| !cont.exit.targets().any(|to| self.is_live_at(to, var)));
        deaths
    }

    pub fn has_back_edge(&self, id: ContId) -> bool {
        (self.cfg.predecessors(id).iter()).any(|&from| self.cfg.is_back_edge(from, id))
    }

    /// The variables that the loop of `header` reads, in ascending order, if no object moves while it runs.
    pub fn read_in_quiet_loop(&self, header: ContId) -> Option<Vec<Var>> {
        let mut backwards = (self.cfg.predecessors(header).iter())
            .filter(|&&from| self.cfg.is_back_edge(from, header));
        if self.collecting.contains(&header)
            || !backwards.all(|&from| self.cfg.dominates(header, from))
        {
            return None;
        }
        let mut read = Vec::new();
        for id in self.loops.members(&self.cfg, header) {
            self.uses(id, |var, _| read.push(var));
        }
        read.sort_unstable();
        read.dedup();
        Some(read)
    }
}

fn has_safepoint(cont: &Cont) -> bool {
    let collects = match &cont.exit {
        Exit::Call {
            callee: Operand::Const(Const::External(name)),
            exn,
            ..
        } => {
            exn.is_local()
                || trielog_runtime::ocaml::external(name).is_some_and(|external| external.allocates)
        }
        exit => matches!(exit, Exit::Call { .. }),
    };
    collects || lets(&cont.body).any(|binding| heap::may_collect(binding.prim))
}

fn reloaded<'a>(function: &'a Function, survey: &Survey) -> AHashMap<Var, &'a Let> {
    let closure =
        (function.params().last()).filter(|_| survey.closure_code.contains(&function.name));
    let mut found = AHashMap::<Var, &Let>::new();
    for binding in lets(&function[ContId::ENTRY].body) {
        let from = binding.args.first().and_then(Operand::var);
        let is_fixed = match binding.prim {
            Prim::GetGlobal(..) => true,
            Prim::Field { index, .. } => {
                index >= CAPTURED && from.is_some() && from == closure.copied()
            }
            Prim::Unwrap(_) => from.is_some_and(|from| found.contains_key(&from)),
            _ => false,
        };
        found.extend(binding.var.filter(|_| is_fixed).map(|var| (var, binding)));
    }
    found
}

/// Whether an edge leads to a cold continuation, raises, or takes a failed check to a handler of the same function.
pub(super) fn is_failure(edge: &Edge, is_cold: &[bool]) -> bool {
    static CHECKS: LazyLock<[Operand; 2]> = LazyLock::new(|| {
        [
            exception::index_out_of_bounds(),
            exception::named("Division_by_zero"),
        ]
        .map(Operand::Const)
    });
    edge.to == ContId::RAISE
        || is_cold.get(edge.to.index()).is_some_and(|&it| it)
        || edge.args.iter().any(|arg| CHECKS.contains(arg))
}

/// A continuation is cold if it is sure to raise or to trap, or if only cold ones lead to it.
fn coldness(function: &Function, cfg: &Cfg) -> Vec<bool> {
    let mut is_cold = vec![false; function.conts.len()];
    for &id in cfg.order().iter().rev() {
        is_cold[id.index()] = match &function[id].exit {
            Exit::Call { ret, .. } => is_cold.get(ret.index()).is_some_and(|&it| it),
            exit => exit.edges().all(|edge| is_failure(edge, &is_cold)),
        };
    }
    // All is relative to the entry.
    if is_cold[ContId::ENTRY.index()] {
        is_cold.fill(false);
    }
    for &id in &cfg.order()[1..] {
        let mut forwards = cfg
            .predecessors(id)
            .iter()
            .filter(|&&from| !cfg.is_back_edge(from, id));
        is_cold[id.index()] |=
            function[id].meta.has(COLD) | forwards.all(|from| is_cold[from.index()]);
    }
    is_cold
}

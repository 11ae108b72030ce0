//! Which parameters and results are sure to be boxes of one sort, by an optimistic analysis of the whole program.

use ahash::{AHashMap, AHashSet};

use crate::analysis::Cfg;
use crate::ir::{
    Boxed, Const, ContId, Data, Exit, Function, Kind, Name, Operand, Prim, Program, Var, lets,
};

pub(super) struct Boxes {
    /// Parameters of functions and of continuations.
    pub vars: AHashMap<Var, Boxed>,
    /// The indexes of functions, in ascending order.
    pub results: Vec<(usize, Boxed)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Unreached,
    Box(Boxed),
    Any,
}

/// Its nodes are the variables, and then the result of each function.
struct Graph {
    receivers: Vec<Vec<usize>>,
    /// What is yet to flow into a node.
    todo: Vec<(usize, Sort)>,
    /// The variables that are boxes whatever flows to them, as the continuation that binds each opens it.
    certain: AHashMap<usize, Boxed>,
}

impl Boxes {
    /// The functions in `fixed` may be given anything.
    pub fn new(program: &Program, fixed: &AHashSet<Name>) -> Self {
        let first_result = program.vars.count();
        let mut graph = Graph {
            receivers: vec![Vec::new(); first_result + program.functions.len()],
            todo: Vec::new(),
            certain: AHashMap::new(),
        };
        let functions = (program.functions.iter().zip(first_result..))
            .map(|(it, node)| (&it.name, (it, node)))
            .collect();
        let mut globals = AHashMap::<u32, (Vec<&Operand>, Vec<Var>)>::new();
        for function in &program.functions {
            if fixed.contains(&function.name) {
                (graph.todo).extend(
                    function
                        .params()
                        .iter()
                        .map(|param| (param.index(), Sort::Any)),
                );
            }
            graph.function(function, &functions);
            for binding in function.conts.iter().flat_map(|cont| lets(&cont.body)) {
                match (binding.prim, binding.var) {
                    (Prim::SetGlobal(index), _) => {
                        globals.entry(index).or_default().0.push(&binding.args[0])
                    }
                    (Prim::GetGlobal(index, _), Some(var)) => {
                        globals.entry(index).or_default().1.push(var)
                    }
                    (Prim::Box(boxed), Some(var)) => {
                        graph.todo.push((var.index(), Sort::Box(boxed)))
                    }
                    (_, var) => graph.todo.extend(var.map(|var| (var.index(), Sort::Any))),
                }
            }
        }
        for (written, readers) in globals.values() {
            for reader in readers {
                match written[..] {
                    [value] => graph.flow(value, reader.index()),
                    _ => graph.todo.push((reader.index(), Sort::Any)),
                }
            }
        }
        let sorts = graph.solve();
        let boxed = |node: usize| match sorts[node] {
            Sort::Box(boxed) => Some(boxed),
            _ => None,
        };
        let params =
            (program.functions.iter().flat_map(|it| &it.conts)).flat_map(|cont| &cont.params);
        let results =
            (program.functions.iter().enumerate()).filter(|(_, it)| it.results == [Kind::VALUE]);
        Self {
            vars: params
                .filter_map(|&var| Some((var, boxed(var.index())?)))
                .collect(),
            results: results
                .filter_map(|(index, _)| Some((index, boxed(first_result + index)?)))
                .collect(),
        }
    }
}

impl Graph {
    fn flow(&mut self, from: &Operand, to: usize) {
        match from {
            Operand::Var(var) => self.receivers[var.index()].push(to),
            Operand::Const(Const::Data(data)) if let Data::Boxed(boxed, _) = **data => {
                self.todo.push((to, Sort::Box(boxed)))
            }
            Operand::Const(_) => self.todo.push((to, Sort::Any)),
        }
    }

    fn function(&mut self, function: &Function, functions: &AHashMap<&Name, (&Function, usize)>) {
        let mut opened = AHashMap::<Var, Vec<(ContId, Boxed)>>::new();
        for id in function.ids() {
            for binding in lets(&function[id].body) {
                if let (Prim::Unbox(boxed), [Operand::Var(var)]) = (binding.prim, &binding.args[..])
                {
                    opened.entry(*var).or_default().push((id, boxed));
                    if function[id].params.contains(var) {
                        self.certain.insert(var.index(), boxed);
                    }
                }
            }
        }
        let cfg = (!opened.is_empty()).then(|| Cfg::new(function));
        let receivers = |to: ContId| match to {
            ContId::RAISE => Vec::new(),
            ContId::RETURN => vec![functions[&function.name].1],
            _ => function[to]
                .params
                .iter()
                .map(|param| param.index())
                .collect(),
        };
        for id in function.ids() {
            // A value that has been opened on every path to here is a box, wherever it came from.
            let mut pass = |args: &[Operand], receivers: Vec<usize>| {
                for (arg, to) in args.iter().zip(receivers) {
                    let mut places = arg
                        .var()
                        .and_then(|var| opened.get(&var))
                        .into_iter()
                        .flatten();
                    match places
                        .find(|place| cfg.as_ref().is_some_and(|cfg| cfg.dominates(place.0, id)))
                    {
                        Some(&(_, boxed)) => self.todo.push((to, Sort::Box(boxed))),
                        None => self.flow(arg, to),
                    }
                }
            };
            function[id]
                .exit
                .edges()
                .for_each(|edge| pass(&edge.args, receivers(edge.to)));
            let Exit::Call {
                callee,
                args,
                ret,
                exn,
            } = &function[id].exit
            else {
                continue;
            };
            let mut unknown = receivers(*exn);
            match callee {
                Operand::Const(Const::Function(name)) => {
                    let (callee, result) = functions[name];
                    pass(
                        args,
                        callee.params().iter().map(|param| param.index()).collect(),
                    );
                    match callee.results.len() {
                        1 => self.receivers[result].extend(receivers(*ret)),
                        _ => unknown.extend(receivers(*ret)),
                    }
                }
                _ => unknown.extend(receivers(*ret)),
            }
            self.todo
                .extend(unknown.into_iter().map(|node| (node, Sort::Any)));
        }
    }

    fn solve(mut self) -> Vec<Sort> {
        let mut sorts = vec![Sort::Unreached; self.receivers.len()];
        while let Some((node, sort)) = self.todo.pop() {
            let joined = match (self.certain.get(&node), sorts[node]) {
                (Some(&boxed), _) => Sort::Box(boxed),
                (None, known) if known == Sort::Unreached || known == sort => sort,
                _ => Sort::Any,
            };
            if std::mem::replace(&mut sorts[node], joined) != joined {
                self.todo
                    .extend(self.receivers[node].iter().map(|&next| (next, joined)));
            }
        }
        sorts
    }
}

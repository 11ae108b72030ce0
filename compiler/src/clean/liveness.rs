//! Dead code elimination, by mark and sweep.
//!
//! Marking starts from effects and exits, and follows operands to their bindings and parameters to their
//! arguments. Unlike counting uses, this also removes values that only feed each other, such as a loop's
//! unused counter or an unused recursive function.

use std::slice;

use ahash::AHashMap;

use super::parameters::{fixed_signatures, retain_masked, retain_parameters};
use crate::analysis::{Callee, Calls, VarTable};
use crate::ir::{Const, Cont, Edge, Exit, Function, Operand, Program, Stmt, Var, Vars};

struct Marker<'a> {
    calls: &'a Calls,
    /// The functions that have been seen, and whether each has been scanned.
    functions: AHashMap<Callee, (&'a Function, bool)>,
    /// The variables of those functions.
    locals: VarTable,
    /// What becomes live when a variable does, as linked lists. `latest` has the head of each.
    needs: Vec<(&'a [Operand], Option<u32>)>,
    latest: VarTable,
    todo: Vec<&'a Operand>,
    live: VarTable,
}

/// What stays.
struct Live<'a> {
    calls: &'a Calls,
    vars: VarTable,
    /// The functions that are used, and which of their parameters stay.
    functions: AHashMap<Callee, Vec<bool>>,
}

pub(super) fn sweep_function(function: &mut Function) -> bool {
    let calls = Calls::default();
    let mut marker = Marker::new(&calls);
    marker.scan(function);
    let (vars, functions) = marker.finish();
    Live {
        calls: &calls,
        vars,
        functions,
    }
    .sweep(function, &Vars::default())
}

/// Without a `main`, every top-level function stays.
pub(super) fn sweep_program(program: &mut Program, calls: &Calls) -> bool {
    let mut marker = Marker::new(calls);
    marker.functions.extend(
        program
            .functions
            .iter()
            .map(|function| (Callee::named(None, function), (function, false))),
    );
    let has_main = program.function(Program::MAIN).is_some();
    for root in program
        .functions
        .iter()
        .filter(|function| !has_main || &*function.name == Program::MAIN)
    {
        (root.params().iter()).for_each(|&param| _ = marker.live.insert(param, 0));
        marker.reach(Callee::named(None, root));
    }
    let (vars, functions) = marker.finish();
    let (live, before) = (
        Live {
            calls,
            vars,
            functions,
        },
        program.functions.len(),
    );
    program
        .functions
        .retain(|function| live.functions.contains_key(&Callee::named(None, function)));
    let mut has_changed = program.functions.len() < before;
    program
        .functions
        .iter_mut()
        .for_each(|function| has_changed |= live.sweep(function, &program.vars));
    has_changed
}

impl<'a> Marker<'a> {
    fn new(calls: &'a Calls) -> Self {
        Self {
            calls,
            functions: AHashMap::new(),
            locals: VarTable::default(),
            needs: Vec::new(),
            latest: VarTable::default(),
            todo: Vec::new(),
            live: VarTable::default(),
        }
    }

    fn finish(mut self) -> (VarTable, AHashMap<Callee, Vec<bool>>) {
        let has_symbols = self.calls.has_symbols();
        while let Some(operand) = self.todo.pop() {
            match operand.var() {
                Some(var) => self.mark(var),
                None if has_symbols => Callee::for_each_in(operand, &mut |it| self.reach(it)),
                None => {}
            }
        }
        let used = self
            .functions
            .iter()
            .filter(|(_, (_, is_scanned))| *is_scanned)
            .map(|(callee, (function, _))| {
                let is_fixed = !self
                    .calls
                    .get(callee)
                    .is_some_and(|usage| usage.is_only_called());
                (
                    callee.clone(),
                    function
                        .params()
                        .iter()
                        .map(|param| is_fixed || self.live.contains(*param))
                        .collect(),
                )
            });
        let functions = used.collect();
        (self.live, functions)
    }

    fn mark(&mut self, var: Var) {
        if self.live.insert(var, 0).is_some() {
            return;
        }
        let mut next = self.latest.get(var);
        while let Some((operands, earlier)) = next.map(|index| self.needs[index as usize]) {
            self.todo.extend(operands);
            next = earlier;
        }
        if self.locals.contains(var) {
            self.reach(Callee::Local(var));
        }
    }

    fn reach(&mut self, callee: Callee) {
        if let Some((function, is_scanned)) = self.functions.get_mut(&callee)
            && !std::mem::replace(is_scanned, true)
        {
            let function = *function;
            self.scan(function);
        }
    }

    fn need(&mut self, var: Var, operands: &'a [Operand]) {
        if self.live.contains(var) {
            self.todo.extend(operands);
        } else {
            let earlier = self.latest.insert(var, self.needs.len() as u32);
            self.needs.push((operands, earlier));
        }
    }

    fn scan(&mut self, function: &'a Function) {
        for (var, local) in function.locals() {
            self.locals.insert(*var, 0);
            self.functions.insert(Callee::Local(*var), (local, false));
        }
        let is_fixed = fixed_signatures(function);
        for cont in &function.conts {
            for stmt in &cont.body {
                match stmt {
                    Stmt::Let(binding) if binding.is_droppable() => binding
                        .var
                        .into_iter()
                        .for_each(|var| self.need(var, &binding.args)),
                    Stmt::Let(binding) => self.todo.extend(&binding.args),
                    Stmt::Functions(_) => {}
                }
            }
            for Edge { to, args } in cont.exit.edges() {
                match is_fixed.get(to.index()) {
                    Some(false) => function[*to]
                        .params
                        .iter()
                        .zip(args)
                        .for_each(|(&param, arg)| self.need(param, slice::from_ref(arg))),
                    _ => self.todo.extend(args),
                }
            }
            self.scan_exit(function, &cont.exit);
        }
    }

    fn scan_exit(&mut self, function: &'a Function, exit: &'a Exit) {
        if let Some(results) = harmless_results(self.calls, &function.conts, exit) {
            for &result in results {
                (exit.own_operands()).for_each(|it| self.need(result, slice::from_ref(it)));
            }
            return;
        }
        let known = self.calls.exact_callee(exit).filter(|callee| {
            self.calls
                .get(callee)
                .is_some_and(|usage| usage.is_only_called())
        });
        match (
            exit,
            known.and_then(|callee| self.functions.get(&callee).copied()),
        ) {
            (Exit::Call { callee, args, .. }, Some((target, _))) => {
                self.todo.push(callee);
                target
                    .params()
                    .iter()
                    .zip(args)
                    .for_each(|(&param, arg)| self.need(param, slice::from_ref(arg)));
            }
            _ => self.todo.extend(exit.own_operands()),
        }
    }
}

/// The variables that take the results of a call, if it can go when they are dead.
fn harmless_results<'a>(calls: &Calls, conts: &'a [Cont], exit: &Exit) -> Option<&'a [Var]> {
    let Exit::Call { ret, .. } = exit else {
        return None;
    };
    calls
        .get(&calls.exact_callee(exit)?)
        .filter(|usage| usage.is_harmless)?;
    Some(&conts.get(ret.index())?.params)
}

impl Live<'_> {
    fn sweep(&self, top: &mut Function, vars: &Vars) -> bool {
        let mut has_changed = false;
        top.for_each_function_mut(&mut |var, function| {
            // Arguments are dropped first, by the signatures that the marking saw.
            has_changed |= retain_parameters(function, |param| self.vars.contains(param));
            for id in function.ids() {
                let results = harmless_results(self.calls, &function.conts, &function[id].exit);
                if let (Some(results), &Exit::Call { ret, .. }) = (results, &function[id].exit)
                    && !results.iter().any(|result| self.vars.contains(*result))
                {
                    function[id].exit = Exit::jump(
                        ret,
                        results
                            .iter()
                            .map(|&result| Const::Undef(vars.kind(result)).into())
                            .collect(),
                    );
                    has_changed = true;
                }
                has_changed |= self.sweep_cont(&mut function[id]);
            }
            if let Some(mask) = self
                .functions
                .get(&Callee::named(var, function))
                .filter(|mask| mask.contains(&false))
            {
                retain_masked(&mut function.conts[0].params, mask);
                has_changed = true;
            }
        });
        has_changed
    }

    fn sweep_cont(&self, cont: &mut Cont) -> bool {
        let before = cont.body.len();
        cont.body.retain_mut(|stmt| match stmt {
            Stmt::Let(binding) => {
                binding.var.is_some_and(|var| self.vars.contains(var)) || !binding.is_droppable()
            }
            Stmt::Functions(group) => {
                group.retain(|(var, _)| self.vars.contains(*var));
                !group.is_empty()
            }
        });
        let mask = self
            .calls
            .exact_callee(&cont.exit)
            .and_then(|callee| self.functions.get(&callee));
        if let (Some(mask), Exit::Call { args, .. }) = (mask, &mut cont.exit) {
            retain_masked(args, mask);
        }
        cont.body.len() < before
    }
}

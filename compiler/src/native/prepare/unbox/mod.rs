//! Passes floats and boxed integers to and from known functions as numbers.
//!
//! A parameter that is sure to be a box (`boxes.rs`) becomes its number if nothing needs the box itself. A function
//! that is sure to return one gets a worker, which is a copy that returns the number, for the callers that need no
//! more. So no box is ever made again, and `==` tells what it told before.

mod boxes;
mod rewrite;

use ahash::{AHashMap, AHashSet};

use self::boxes::Boxes;
use crate::analysis::closure_code;
use crate::ir::{
    Boxed, Const, ContId, Exit, Function, Name, Operand, Prim, Program, Stmt, Var, Vars, lets,
};

/// The variables that are to hold numbers, and the functions that are to return them.
struct Plan {
    numbers: AHashMap<Var, Boxed>,
    /// By the function that each is a copy of.
    workers: AHashMap<Name, Name>,
    results: AHashMap<Name, Boxed>,
    /// The parameters of each function.
    params: AHashMap<Name, Vec<Var>>,
}

pub(super) fn run(program: &mut Program) {
    let mut fixed = closure_code(program);
    fixed.insert(Program::MAIN.into());
    let Boxes { vars, results } = Boxes::new(program, &fixed);
    if vars.is_empty() && results.is_empty() {
        return;
    }
    let mut plan = Plan {
        numbers: vars,
        workers: AHashMap::new(),
        results: AHashMap::new(),
        params: AHashMap::new(),
    };
    let mut names: AHashSet<Name> = program.functions.iter().map(|it| it.name.clone()).collect();
    for (index, boxed) in results {
        let original = &program.functions[index];
        let mut worker = copy(original, &mut program.vars, &mut plan.numbers);
        while !names.insert(worker.name.clone()) {
            worker.name = format!("{}.unboxed", worker.name).into();
        }
        plan.workers
            .insert(original.name.clone(), worker.name.clone());
        plan.results.insert(worker.name.clone(), boxed);
        program.functions.push(worker);
    }
    plan.params = (program.functions.iter())
        .map(|it| (it.name.clone(), it.params().to_vec()))
        .collect();
    plan.keep_needed_boxes(program, &fixed);
    for function in &mut program.functions {
        rewrite::function(function, &mut program.vars, &plan);
    }
    remove_uncalled(program, fixed);
}

fn copy(function: &Function, vars: &mut Vars, numbers: &mut AHashMap<Var, Boxed>) -> Function {
    let (mut copy, mut renamed) = (function.clone(), AHashMap::new());
    for cont in &mut copy.conts {
        let results = cont.body.iter_mut().filter_map(|stmt| match stmt {
            Stmt::Let(binding) => binding.var.as_mut(),
            Stmt::Functions(_) => None,
        });
        for var in cont.params.iter_mut().chain(results) {
            let new = vars.copy(*var);
            numbers.extend(numbers.get(var).map(|&boxed| (new, boxed)));
            renamed.insert(std::mem::replace(var, new), new);
        }
    }
    copy.for_each_operand_mut(&mut |operand| {
        if let Operand::Var(var) = operand {
            *var = renamed[var];
        }
    });
    copy
}

impl Plan {
    /// Leaves as boxes the parameters that are used as such, and then those that are passed to these.
    fn keep_needed_boxes(&mut self, program: &Program, fixed: &AHashSet<Name>) {
        let (mut needed, mut givers) = (Vec::new(), AHashMap::<Var, Vec<Var>>::new());
        for function in &program.functions {
            let is_worker = self.results.contains_key(&function.name);
            if fixed.contains(&function.name) {
                needed.extend(function.params());
            }
            for cont in &function.conts {
                let uses =
                    lets(&cont.body).filter(|binding| !matches!(binding.prim, Prim::Unbox(_)));
                needed.extend(
                    uses.flat_map(|binding| &binding.args)
                        .filter_map(Operand::var),
                );
                let mut pass = |args: &[Operand], params: Option<&[Var]>| {
                    for (place, var) in args
                        .iter()
                        .enumerate()
                        .filter_map(|(place, it)| Some((place, it.var()?)))
                    {
                        match params
                            .map(|params| params[place])
                            .filter(|it| self.numbers.contains_key(it))
                        {
                            Some(param) => givers.entry(param).or_default().push(var),
                            None => needed.push(var),
                        }
                    }
                };
                for edge in cont
                    .exit
                    .edges()
                    .filter(|edge| !is_worker || edge.to != ContId::RETURN)
                {
                    pass(
                        &edge.args,
                        edge.to.is_local().then(|| &function[edge.to].params[..]),
                    );
                }
                match &cont.exit {
                    Exit::Call {
                        callee: Operand::Const(Const::Function(name)),
                        args,
                        ..
                    } => {
                        // Which of the two is called is not known yet.
                        for name in [name].into_iter().chain(self.workers.get(name)) {
                            pass(args, Some(&self.params[name]));
                        }
                    }
                    exit => needed.extend(exit.own_operands().filter_map(Operand::var)),
                }
                if let Exit::Call { exn, .. } = cont.exit
                    && exn.is_local()
                {
                    needed.extend(&function[exn].params);
                }
            }
        }
        while let Some(var) = needed.pop() {
            if self.numbers.remove(&var).is_some() {
                needed.extend(givers.remove(&var).into_iter().flatten());
            }
        }
    }
}

fn remove_uncalled(program: &mut Program, mut kept: AHashSet<Name>) {
    let functions: AHashMap<_, _> = program.functions.iter().map(|it| (&it.name, it)).collect();
    let mut todo: Vec<Name> = kept.iter().cloned().collect();
    while let Some(name) = todo.pop() {
        for operand in functions[&name]
            .conts
            .iter()
            .flat_map(|cont| cont.exit.own_operands())
        {
            if let Operand::Const(Const::Function(callee)) = operand
                && kept.insert(callee.clone())
            {
                todo.push(callee.clone());
            }
        }
    }
    program
        .functions
        .retain(|function| kept.contains(&function.name));
}

//! Rewriting one function by the plan.

use ahash::AHashMap;

use super::Plan;
use crate::edit::{bind, count_uses, split_edges_if};
use crate::ir::{
    Boxed, Const, Cont, ContId, Data, Exit, Function, Let, Meta, Operand, Prim, Stmt, Var, Vars,
    lets, lets_mut,
};

struct Rewriter<'a> {
    plan: &'a Plan,
    vars: &'a mut Vars,
    /// The number that stands for a parameter, or that a box was made of.
    numbers: AHashMap<Var, (Boxed, Operand)>,
}

pub(super) fn function(function: &mut Function, vars: &mut Vars, plan: &Plan) {
    let result = plan.results.get(&function.name).copied();
    let sorts = |params: &[Var]| {
        params
            .iter()
            .map(|var| plan.numbers.get(var).copied())
            .collect::<Vec<_>>()
    };
    let wanted: Vec<_> = function
        .conts
        .iter()
        .map(|cont| sorts(&cont.params))
        .collect();
    let wanted_by = |to: ContId| match to {
        ContId::RETURN => result.as_slice().iter().copied().map(Some).collect(),
        _ => wanted.get(to.index()).cloned().unwrap_or_default(),
    };
    // A value may be known to be a box only on its own edge, so that is where it is opened.
    split_edges_if(function, &Meta::default(), |edge| {
        wanted_by(edge.to).iter().any(Option::is_some)
    });
    let mut rewriter = Rewriter {
        plan,
        vars,
        numbers: AHashMap::new(),
    };
    function
        .conts
        .iter_mut()
        .for_each(|cont| rewriter.bindings(cont));
    for id in function.ids() {
        let mut cont = std::mem::replace(&mut function[id], Cont::new(Vec::new()));
        match &mut cont.exit {
            Exit::Jump(edge) => rewriter.pass(&mut edge.args, &wanted_by(edge.to), &mut cont.body),
            Exit::Call {
                callee, args, ret, ..
            } => {
                let mut wanted = wanted_by(*ret);
                if let Operand::Const(Const::Function(name)) = callee {
                    if let Some(worker) = plan
                        .workers
                        .get(name)
                        .filter(|&it| wanted == [plan.results.get(it).copied()])
                    {
                        (*name, wanted) = (worker.clone(), Vec::new());
                    }
                    rewriter.pass(args, &sorts(&plan.params[name]), &mut cont.body);
                }
                if wanted.iter().any(Option::is_some) {
                    *ret = rewriter.relay(function, &cont.params, id, *ret, &wanted);
                }
            }
            _ => {}
        }
        rewriter.open(&mut cont);
        function[id] = cont;
    }
    if let Some(boxed) = result {
        function.results = vec![boxed.kind()];
    }
    if !rewriter.numbers.is_empty() {
        remove_unused_boxes(function);
    }
}

impl Rewriter<'_> {
    fn bindings(&mut self, cont: &mut Cont) {
        for param in &mut cont.params {
            if let Some(&boxed) = self.plan.numbers.get(param) {
                let number = self
                    .vars
                    .fresh(boxed.kind(), self.vars.name(*param).cloned());
                self.numbers
                    .insert(std::mem::replace(param, number), (boxed, number.into()));
            }
        }
        for binding in lets(&cont.body) {
            if let (Prim::Box(boxed), Some(var)) = (binding.prim, binding.var) {
                self.numbers.insert(var, (boxed, binding.args[0].clone()));
            }
        }
    }

    /// The number in a box, if that is at hand. One of another sort is met only in code that cannot run.
    fn known(&self, operand: &Operand, wanted: Boxed) -> Option<Operand> {
        let (boxed, number) = match operand {
            Operand::Var(var) => self.numbers.get(var)?.clone(),
            Operand::Const(Const::Data(data)) if let Data::Boxed(boxed, number) = &**data => {
                (*boxed, number.clone().into())
            }
            Operand::Const(_) => return None,
        };
        Some(if boxed == wanted {
            number
        } else {
            Const::Undef(wanted.kind()).into()
        })
    }

    fn open(&self, cont: &mut Cont) {
        for binding in lets_mut(&mut cont.body) {
            if let Prim::Unbox(boxed) = binding.prim
                && let Some(number) = self.known(&binding.args[0], boxed)
            {
                (binding.prim, binding.args[0]) = (Prim::Id, number);
            }
        }
    }

    fn pass(&mut self, args: &mut [Operand], wanted: &[Option<Boxed>], body: &mut Vec<Stmt>) {
        for (arg, boxed) in args
            .iter_mut()
            .zip(wanted)
            .filter_map(|(arg, it)| Some((arg, (*it)?)))
        {
            *arg = self.known(arg, boxed).unwrap_or_else(|| {
                let number = self.vars.fresh(boxed.kind(), None);
                body.push(bind(number, Prim::Unbox(boxed), vec![arg.clone()]));
                number.into()
            });
        }
    }

    /// A continuation that opens the results of a call, and passes them to `to`. The call is that of `from`, which
    /// has been taken out of the function and has `own` for its parameters.
    fn relay(
        &mut self,
        function: &mut Function,
        own: &[Var],
        from: ContId,
        to: ContId,
        wanted: &[Option<Boxed>],
    ) -> ContId {
        let kinds = match to == from {
            true => own.iter().map(|&param| self.vars.kind(param)).collect(),
            false => function.kinds_taken(to, self.vars),
        };
        let kinds = (kinds.into_iter().zip(wanted))
            .map(|(kind, boxed)| boxed.map_or(kind, |_| crate::ir::Kind::VALUE));
        let mut relay = Cont::new(kinds.map(|kind| self.vars.fresh(kind, None)).collect());
        let mut args: Vec<Operand> = relay.params.iter().map(|&param| param.into()).collect();
        self.pass(&mut args, wanted, &mut relay.body);
        relay.exit = Exit::jump(to, args);
        function.add(relay)
    }
}

fn remove_unused_boxes(function: &mut Function) {
    let uses = count_uses(function);
    let is_unused = |stmt: &Stmt| matches!(stmt, Stmt::Let(Let { prim: Prim::Box(_), var: Some(var), .. }) if !uses.contains_key(var));
    function
        .conts
        .iter_mut()
        .for_each(|cont| cont.body.retain(|stmt| !is_unused(stmt)));
}

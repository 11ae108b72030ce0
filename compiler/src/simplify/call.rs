//! Local functions, calls and inlining.

use std::rc::Rc;

use trielog_typing::{Id, Tags};

use super::walk::Walk;
use super::{Arrival, Frame, Point, Simplifier, Target, Value, higher_order};
use crate::Error;
use crate::analysis::Callee;
use crate::ir::{Cont, ContId, Exit, Function, Kind, Name, Operand, Stmt, Var, Vars};

/// How deep inlining may go, in all and for functions that are copied.
const MOST_DEPTH: usize = 48;
const MOST_COPY_DEPTH: usize = 8;
/// A body no larger than this, plus its arguments, is no larger than a call.
const CALL_SIZE: usize = 3;
/// A function that is given a known function may be this many times larger than the budget.
const HIGHER_ORDER_BONUS: usize = 3;

pub(super) struct Known {
    arity: usize,
    /// Its simplified form, if that may be inlined.
    body: Option<Rc<Function>>,
    size: usize,
    is_used_once: bool,
    is_curried: bool,
    /// If it is recursive, the places of the parameters to which its body is specialised.
    steady: Vec<usize>,
}

impl Known {
    pub fn opaque(function: &Function, vars: &Vars) -> Self {
        Self {
            arity: function.params().len(),
            body: None,
            size: 0,
            is_used_once: false,
            is_curried: function.results == [Kind::VALUE]
                && function
                    .params()
                    .iter()
                    .all(|&param| vars.kind(param) == Kind::VALUE),
            steady: Vec::new(),
        }
    }
}

/// Where a call goes on, and the kinds and the names of the results.
struct Continuations<'a> {
    targets: [Target; 2],
    results: &'a [(Kind, Option<Name>)],
}

impl Simplifier<'_> {
    pub(super) fn define<'f>(
        &mut self,
        frame: &mut Frame<'f>,
        point: &mut Point,
        group: &'f [(Var, Function)],
    ) -> Result<(), Error> {
        if let [(var, function)] = group
            && self.is_called_once(&Callee::Local(*var))
        {
            frame.deferred.insert(*var, function);
            return Ok(());
        }
        self.define_now(
            frame,
            point,
            &group
                .iter()
                .map(|(var, function)| (*var, function))
                .collect::<Vec<_>>(),
        )
    }

    fn define_now<'f>(
        &mut self,
        frame: &mut Frame<'f>,
        point: &mut Point,
        group: &[(Var, &'f Function)],
    ) -> Result<(), Error> {
        let mut names = Vec::new();
        for &(var, function) in group {
            let id = self.declare_function(point);
            frame.values.insert(var, id);
            self.functions
                .insert(id, Known::opaque(function, self.vars));
            names.push((id, self.rename(id, var)));
        }
        let mut new = Vec::new();
        for ((id, var), &(old_var, old)) in names.into_iter().zip(group) {
            let wanted_round = std::mem::take(&mut self.wants_round);
            let function = match self.carry_over(frame, point, old_var, old) {
                Some(function) => function,
                None => self.function(old, frame, point.env.clone())?,
            };
            self.settled.extend((!self.wants_round).then_some(var));
            self.wants_round |= wanted_round;
            self.learn(id, &Callee::Local(var), &function);
            new.push((var, function));
        }
        self.out.function[point.at].body.push(Stmt::Functions(new));
        Ok(())
    }

    /// A settled function as it is, with the new names of its free variables, unless there is news of one.
    fn carry_over(
        &self,
        frame: &Frame<'_>,
        point: &Point,
        var: Var,
        old: &Function,
    ) -> Option<Function> {
        if !self.inlining.is_empty() || !self.settled.contains(&var) {
            return None;
        }
        let (mut function, mut has_news) = (old.clone(), false);
        function.for_each_operand_mut(&mut |operand| {
            let Some(var) = operand.var() else { return };
            has_news |= frame.deferred.contains_key(&var);
            if let Some(&id) = frame.values.get(&var) {
                let kind = self.vars.kind(var);
                *operand = self.operand(&point.env, Value { id, kind });
                has_news |= operand.var().is_none_or(|new| self.vars.kind(new) != kind);
            }
        });
        (!has_news).then_some(function)
    }

    fn is_called_once(&self, callee: &Callee) -> bool {
        self.options.inline_budget > 0
            && self
                .calls
                .get(callee)
                .is_some_and(|usage| usage.uses == 1 && usage.is_only_called())
    }

    /// Keeps a simplified function for inlining, if it is small or has one use.
    pub(super) fn learn(&mut self, id: Id, callee: &Callee, function: &Function) {
        let (size, is_used_once) = (function.size(), self.is_called_once(callee));
        if is_used_once
            || size
                <= self
                    .options
                    .inline_budget
                    .saturating_mul(HIGHER_ORDER_BONUS)
        {
            let mut is_recursive = false;
            function.for_each_operand(&mut |operand| {
                is_recursive |= Callee::of(operand).as_ref() == Some(callee)
            });
            let (mut body, mut steady) = (
                (!is_recursive).then(|| Rc::new(function.clone())),
                Vec::new(),
            );
            if is_recursive {
                steady = higher_order::steady_functions(callee, function);
                body = (!steady.is_empty())
                    .then(|| Rc::new(higher_order::wrapper(callee, function, &steady, self.vars)));
            }
            self.functions.insert(
                id,
                Known {
                    body,
                    size,
                    is_used_once: is_used_once && !is_recursive,
                    steady,
                    ..Known::opaque(function, self.vars)
                },
            );
        }
    }

    pub(super) fn call_exit<'f>(
        &mut self,
        walk: &Walk<'f>,
        frame: &mut Frame<'f>,
        mut point: Point,
        callee: &Operand,
        args: &[Operand],
        exits: [ContId; 2],
    ) -> Result<(), Error> {
        let (args, targets) = (self.values(frame, args), exits.map(|to| walk.target(to)));
        if let Some((var, function)) = callee
            .var()
            .and_then(|var| frame.deferred.remove_entry(&var))
        {
            if self.inlining.len() < MOST_DEPTH {
                return self.inline(Id::int(0), function, frame, point, &args, targets);
            }
            self.define_now(frame, &mut point, &[(var, function)])?;
        }
        let results: Vec<(Kind, Option<Name>)> = match exits[0] {
            ContId::RETURN => walk
                .function
                .results
                .iter()
                .map(|&kind| (kind, None))
                .collect(),
            ContId::RAISE => vec![(Kind::VALUE, None)],
            ret => walk.function[ret]
                .params
                .iter()
                .map(|&param| (self.vars.kind(param), self.vars.name(param).cloned()))
                .collect(),
        };
        let callee = self.value(frame, callee);
        self.call(
            point,
            callee,
            &args,
            &Continuations {
                targets,
                results: &results,
            },
        )
    }

    fn call(
        &mut self,
        point: Point,
        callee: Value,
        args: &[Value],
        next: &Continuations<'_>,
    ) -> Result<(), Error> {
        let id = point.env.preferred(callee.id);
        match self.functions.get(&id).map(|known| known.arity) {
            Some(arity) if arity == args.len() => {
                if let Some(body) = self.choose_to_inline(&point, id, args) {
                    return self.inline(
                        id,
                        &body,
                        &mut Frame::default(),
                        point,
                        args,
                        next.targets,
                    );
                }
            }
            Some(arity) if (1..args.len()).contains(&arity) => {
                return self.over_apply(point, callee, args.split_at(arity), next);
            }
            Some(arity)
                if (1..arity).contains(&args.len())
                    && self.functions[&id].is_curried
                    && self.options.inline_budget > 0
                    && matches!(next.results, [(Kind::VALUE, _)]) =>
            {
                self.apply_partly(point, callee, args, arity - args.len(), next);
                return Ok(());
            }
            _ => {}
        }
        self.write_call(point, callee, args, next);
        Ok(())
    }

    fn choose_to_inline(&mut self, point: &Point, id: Id, args: &[Value]) -> Option<Rc<Function>> {
        let is_function = |arg: &Value| self.functions.contains_key(&point.env.preferred(arg.id));
        let (takes_function, steady) = (
            args.iter().any(is_function),
            &self.functions.get(&id)?.steady,
        );
        if !steady.is_empty() && !steady.iter().any(|&place| is_function(&args[place])) {
            return None;
        }
        let most = self
            .options
            .inline_budget
            .saturating_mul(if takes_function {
                HIGHER_ORDER_BONUS
            } else {
                1
            });
        let known = self
            .functions
            .get_mut(&id)
            .filter(|_| self.inlining.len() < MOST_DEPTH && !self.inlining.contains(&id))?;
        if known.is_used_once {
            return known.body.take();
        }
        let cost = known.size.saturating_sub(CALL_SIZE + args.len());
        let copies = self
            .inlining
            .iter()
            .filter(|&&outer| outer != Id::int(0))
            .count();
        let body = known
            .body
            .clone()
            .filter(|_| known.size <= most && cost <= self.growth && copies < MOST_COPY_DEPTH)?;
        self.growth -= cost;
        Some(body)
    }

    /// `id` is 0 for a function that is moved here, and so cannot be met again.
    fn inline<'f>(
        &mut self,
        id: Id,
        body: &'f Function,
        frame: &mut Frame<'f>,
        point: Point,
        args: &[Value],
        exits: [Target; 2],
    ) -> Result<(), Error> {
        self.rewrites += 1;
        self.wants_round = true;
        self.inlining.push(id);
        self.walk(
            body,
            frame,
            point,
            &args.iter().map(|arg| arg.id).collect::<Vec<_>>(),
            exits,
        )?;
        self.inlining.pop();
        Ok(())
    }

    /// Defines the function that takes the other arguments, which can then be inlined.
    fn apply_partly(
        &mut self,
        mut point: Point,
        callee: Value,
        args: &[Value],
        missing: usize,
        next: &Continuations<'_>,
    ) {
        let (callee, args) = (
            self.operand(&point.env, callee),
            self.operands(&point.env, args),
        );
        let (function, id) = (
            higher_order::partial(callee, args, missing, self.vars),
            self.declare_function(&mut point),
        );
        let var = self.name(id, Kind::VALUE, next.results[0].1.clone());
        self.learn(id, &Callee::Local(var), &function);
        self.out.function[point.at]
            .body
            .push(Stmt::Functions(vec![(var, function)]));
        (self.rewrites, self.wants_round) = (self.rewrites + 1, true);
        self.arrive(
            next.targets[0],
            Arrival {
                point,
                args: vec![Value {
                    id,
                    kind: Kind::VALUE,
                }],
            },
        );
    }

    fn declare_function(&self, point: &mut Point) -> Id {
        let id = point.env.declare();
        point
            .env
            .restrict(self.theory.tags, [id], Tags::any_block());
        id
    }

    /// Calls a function with its own arguments, and its result with the rest.
    fn over_apply(
        &mut self,
        point: Point,
        callee: Value,
        (own, rest): (&[Value], &[Value]),
        next: &Continuations<'_>,
    ) -> Result<(), Error> {
        let targets = [Target::Pending(self.pending.len()), next.targets[1]];
        self.pending.push(Vec::new());
        self.call(
            point,
            callee,
            own,
            &Continuations {
                targets,
                results: &[(Kind::VALUE, None)],
            },
        )?;
        let (arrivals, between) = (
            self.pending.pop().unwrap_or_default(),
            Cont::new(vec![self.vars.fresh(Kind::VALUE, None)]),
        );
        match self.merge(arrivals, &between, true) {
            Some((point, results)) => self.call(
                point,
                Value {
                    id: results[0],
                    kind: Kind::VALUE,
                },
                rest,
                next,
            ),
            None => Ok(()),
        }
    }

    fn write_call(
        &mut self,
        point: Point,
        callee: Value,
        args: &[Value],
        next: &Continuations<'_>,
    ) {
        // Unlike a number, a function is best called by its symbol.
        let callee = self
            .constant(&point.env, callee)
            .map_or_else(|| self.operand(&point.env, callee), Operand::Const);
        let (at, args, env) = (point.at, self.operands(&point.env, args), point.env.clone());
        let is_exit = |target: Target| matches!(target, Target::Written(to) if !to.is_local());
        let scope = if next.targets.into_iter().any(is_exit) {
            point.scope
        } else {
            Some(point.fork())
        };
        let [ret, exn] = [
            (next.targets[0], next.results),
            (next.targets[1], &[(Kind::VALUE, None)]),
        ]
        .map(|(target, params)| match target {
            Target::Written(to) if is_exit(target) => to,
            _ => {
                let mut env = env.clone();
                let args: Vec<Value> = params
                    .iter()
                    .map(|&(kind, _)| Value {
                        id: env.declare(),
                        kind,
                    })
                    .collect();
                let params = args
                    .iter()
                    .zip(params)
                    .map(|(arg, (kind, name))| self.name(arg.id, *kind, name.clone()))
                    .collect();
                let at = self.out.function.add(Cont::new(params));
                self.arrive(
                    target,
                    Arrival {
                        point: Point {
                            at,
                            env,
                            scope: scope.clone(),
                        },
                        args,
                    },
                );
                at
            }
        });
        self.out.function[at].exit = Exit::Call {
            callee,
            args,
            ret,
            exn,
        };
    }
}

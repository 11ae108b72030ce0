//! Simplifies a call.
//!
//! Functions on values are curried, so a known function may be given any number of arguments. With exactly
//! its arity, the call may be inlined. With more, it is split into an exact call and a call of the result.
//! With fewer, it becomes a local function that takes the rest. A call that does not fit its function stays
//! indirect, and any other is written as it is.

use std::rc::Rc;

use trielog_typing::{Env, Id};

use super::inline::MAX_DEPTH;
use super::merge::Wanted;
use super::scope::Scope;
use super::walk::Walk;
use super::{Arrival, Frame, Point, Simplifier, Target, Value, higher_order};
use crate::Error;
use crate::analysis::Callee;
use crate::edit::{Signature, bind};
use crate::ir::{Cont, ContId, Exit, Kind, Name, Op, Operand, Prim, Stmt};

/// Where a call returns and raises to, and the kinds and names of its results.
struct Continuations<'a> {
    targets: [Target; 2],
    results: &'a [(Kind, Option<Name>)],
}

impl Simplifier<'_> {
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
        if let Some((var, (function, _))) = callee
            .var()
            .and_then(|var| frame.deferred.remove_entry(&var))
        {
            if self.inlining.len() < MAX_DEPTH {
                self.growth.absorb(function);
                return self.inline(None, function, frame, point, &args, targets);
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
        let signature = self.functions.get(&id).map(|known| &known.signature);
        let (given, taken) = (args.iter(), next.results.iter());
        if signature.is_some_and(|it| !it.admits(given.map(|arg| arg.kind), taken.map(|it| it.0))) {
            self.write_mistyped_call(point, callee, args, next);
            return Ok(());
        }
        match signature.map(Signature::arity) {
            Some(arity) if arity == args.len() => {
                if let Some(body) = self.choose_to_inline(&point, id, args) {
                    return self.inline(
                        Some(id),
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
                    && self.functions[&id].signature.is_curried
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

    /// Replaces a partial application by a local function of the `missing` arguments, which can be inlined.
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
        self.learn(id, &Callee::Local(var), &function, false);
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
        match self.merge(arrivals, &between, Wanted::Join) {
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

    /// Writes a call that does not fit its callee. It stays indirect, and so is checked only if it runs.
    fn write_mistyped_call(
        &mut self,
        mut point: Point,
        callee: Value,
        args: &[Value],
        next: &Continuations<'_>,
    ) {
        let (plain, id) = (self.operand(&point.env, callee), point.env.declare());
        let hidden = self.name(id, Kind::VALUE, None);
        let binding = bind(hidden, Prim::Op(Op::Opaque), vec![plain]);
        self.out.function[point.at].body.push(binding);
        self.write_call(point, Value { id, ..callee }, args, next);
    }

    /// Writes a call that stays. Unless it returns or raises straight out of the function, each of its
    /// continuations gets a new handler, which arrives at the old one with what is known of the results.
    fn write_call(
        &mut self,
        point: Point,
        callee: Value,
        args: &[Value],
        next: &Continuations<'_>,
    ) {
        let is_exact = |id: &Id| {
            self.functions
                .get(id)
                .is_some_and(|it| it.signature.arity() == args.len())
        };
        let known = Some(point.env.preferred(callee.id)).filter(is_exact);
        for (target, callee) in next.targets.into_iter().zip([known, None]) {
            if target == Target::Written(ContId::RETURN) {
                self.note_tail_call(&point.env, callee, args);
            }
        }
        // `operand` may prefer a variable to the constant that it equals, but only a constant callee
        // makes a direct call.
        let callee = self
            .constant(&point.env, callee)
            .map_or_else(|| self.operand(&point.env, callee), Operand::Const);
        let (at, operands) = (point.at, self.operands(&point.env, args));
        let [ret, exn] = next.targets.map(|target| match target {
            Target::Written(to) if !to.is_local() => Some(to),
            _ => None,
        });
        // With one way on there is no fork, and the environment can go on changing in place.
        let (returning, raising) = match (ret, exn) {
            (None, None) => {
                let scope = point.fork();
                let way = || Some((scope.env.clone(), Some(scope.clone())));
                (way(), way())
            }
            (None, Some(_)) => (Some((point.env, point.scope)), None),
            (Some(_), None) => (None, Some((point.env, point.scope))),
            (Some(_), Some(_)) => (None, None),
        };
        let ret = ret.or(returning.map(|way| {
            let mut arrival = self.start_continuation(way, next.results);
            let (at, env) = (arrival.point.at, &mut arrival.point.env);
            self.assume_summary(env, known, args, &arrival.args);
            if let [result] = arrival.args[..] {
                self.describe_allocation(env, &callee, args, result);
            }
            if !env.is_bottom() {
                self.arrive(next.targets[0], arrival);
            }
            at
        }));
        let exn = exn.or(raising.map(|way| {
            let arrival = self.start_continuation(way, &[(Kind::VALUE, None)]);
            let at = arrival.point.at;
            self.arrive(next.targets[1], arrival);
            at
        }));
        let (ret, exn) = ret
            .zip(exn)
            .expect("each continuation is an exit or has a handler");
        self.out.function[at].exit = Exit::Call {
            callee,
            args: operands,
            ret,
            exn,
        };
    }

    /// Adds a handler that takes a call's results or its exception, of which nothing is known yet.
    fn start_continuation(
        &mut self,
        (mut env, scope): (Env, Option<Rc<Scope>>),
        params: &[(Kind, Option<Name>)],
    ) -> Arrival {
        let args: Vec<Value> = (params.iter())
            .map(|&(kind, _)| Value {
                id: env.declare(),
                kind,
            })
            .collect();
        let params = (args.iter().zip(params))
            .map(|(arg, (kind, name))| self.name(arg.id, *kind, name.clone()))
            .collect();
        let at = self.out.function.add(Cont::new(params));
        Arrival {
            point: Point { at, env, scope },
            args,
        }
    }
}

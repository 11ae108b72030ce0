//! Simplifies a call.
//!
//! Functions on values are curried, so a known function may be given any number of arguments. With exactly
//! its arity, the call may be inlined. With more, it is split into an exact call and a call of the result.
//! With fewer, it becomes a local function that takes the rest. Any other call is written as it is.

use super::inline::MAX_DEPTH;
use super::walk::Walk;
use super::{Arrival, Frame, Point, Simplifier, Target, Value, higher_order};
use crate::Error;
use crate::analysis::Callee;
use crate::ir::{Cont, ContId, Exit, Kind, Name, Operand, Stmt};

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
        match self.functions.get(&id).map(|known| known.arity) {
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

    /// Writes a call that stays. Unless it returns or raises straight out of the function, each of its
    /// continuations gets a new handler, which arrives at the old one with unknown results.
    fn write_call(
        &mut self,
        point: Point,
        callee: Value,
        args: &[Value],
        next: &Continuations<'_>,
    ) {
        // `operand` may prefer a variable to the constant that it equals, but only a constant callee
        // makes a direct call.
        let callee = self
            .constant(&point.env, callee)
            .map_or_else(|| self.operand(&point.env, callee), Operand::Const);
        let (at, given) = (point.at, args);
        let (args, env) = (self.operands(&point.env, args), point.env.clone());
        let mut is_return = true;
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
        .map(
            |(target, params)| match (target, std::mem::take(&mut is_return)) {
                (Target::Written(to), _) if is_exit(target) => to,
                (_, is_return) => {
                    let mut env = env.clone();
                    let args: Vec<Value> = params
                        .iter()
                        .map(|&(kind, _)| Value {
                            id: env.declare(),
                            kind,
                        })
                        .collect();
                    if let (true, [result]) = (is_return, &args[..]) {
                        self.describe_allocation(&mut env, &callee, given, *result);
                    }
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
            },
        );
        self.out.function[at].exit = Exit::Call {
            callee,
            args,
            ret,
            exn,
        };
    }
}

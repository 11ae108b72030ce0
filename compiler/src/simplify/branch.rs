//! Simplifies a switch.
//!
//! Each arm gets a fork of the environment, which assumes that the tested value equals the arm's key. An
//! arm whose assumption is contradictory is dropped, and a switch with one arm left becomes a jump.

use std::cmp::Ordering;

use ahash::AHashMap;
use trielog_typing::{Env, Id, Order, Tags};

use super::walk::Walk;
use super::{Arrival, Frame, Point, Simplifier, Value};
use crate::ir::{Const, Cont, Edge, Exit, Kind, Operand, Stmt, Var, Width};

/// The default arm learns that the value is none of the keys, if there are no more than this.
const MAX_EXCLUDED: usize = 8;

/// A key, or `None` for the default.
type Arm<'e> = (Option<i64>, &'e Edge);

impl Simplifier<'_> {
    pub(super) fn switch(
        &mut self,
        walk: &Walk<'_>,
        frame: &Frame<'_>,
        point: Point,
        on: &Operand,
        cases: &[(i64, Edge)],
        default: Option<&Edge>,
    ) {
        let on = self.value(frame, on);
        let on = Value {
            kind: self.vars.kind_of(&self.operand(&point.env, on)),
            ..on
        };
        let mut arms: Vec<(Arm<'_>, Env)> = Vec::new();
        for arm in self.possible_arms(&point.env, on, cases, default) {
            let mut env = point.env.clone();
            match (arm.0, self.theory.ints_of(on.kind)) {
                (Some(key), _) => env.equate(on.id, Id::int(key)),
                (None, _) if self.names_every_integer(on, cases) => {
                    env.restrict(self.theory.tags, [on.id], Tags::any_block());
                }
                (None, Some(ints)) if cases.len() <= MAX_EXCLUDED => {
                    cases.iter().for_each(|(key, _)| {
                        env.restrict(ints.order, [on.id, Id::int(*key)], Order::NE)
                    });
                }
                (None, _) => {}
            }
            arms.extend((!env.is_bottom()).then_some((arm, env)));
        }
        self.rewrites +=
            (cases.len() + usize::from(default.is_some())).saturating_sub(arms.len()) as u64;
        if arms.len() < 2 {
            return arms.pop().into_iter().for_each(|((_, edge), env)| {
                self.follow(
                    walk,
                    frame,
                    Point {
                        env,
                        at: point.at,
                        scope: point.scope.clone(),
                    },
                    edge,
                )
            });
        }
        let starts = arms.iter().map(|((key, _), _)| {
            (
                *key,
                Edge {
                    to: self.out.function.add(Cont::new(Vec::new())),
                    args: Vec::new(),
                },
            )
        });
        let starts: Vec<(Option<i64>, Edge)> = starts.collect();
        self.out.function[point.at].exit = self.cheapest_switch(&point.env, on, &starts);
        let scope = point.fork();
        for (((_, edge), env), (_, start)) in arms.into_iter().zip(starts) {
            self.follow(
                walk,
                frame,
                Point {
                    at: start.to,
                    env,
                    scope: Some(scope.clone()),
                },
                edge,
            );
        }
    }

    /// Whether each integer that `on` may be has a case, so that only a block takes the default.
    fn names_every_integer(&self, on: Value, cases: &[(i64, Edge)]) -> bool {
        let keys = cases.iter().filter(|(key, _)| (0..64).contains(key));
        let set = self
            .immediates
            .get(&on.id)
            .filter(|_| on.kind == Kind::VALUE);
        set.is_some_and(|&set| keys.fold(set, |left, (key, _)| left & !(1 << key)) == 0)
    }

    /// The arms that the known constant, range and tags of `on` allow, found without forking `env`. For a
    /// bool the default arm is given the key that it stands for.
    fn possible_arms<'e>(
        &self,
        env: &Env,
        on: Value,
        cases: &'e [(i64, Edge)],
        default: Option<&'e Edge>,
    ) -> Vec<Arm<'e>> {
        let arm = |key: Option<i64>| {
            let case =
                key.and_then(|key| cases.binary_search_by_key(&key, |(other, _)| *other).ok());
            case.map(|place| (key, &cases[place].1))
                .or(default.map(|edge| (key, edge)))
        };
        if let Some(constant) = self
            .constant(env, on)
            .filter(|constant| !matches!(constant, Const::Undef(_)))
        {
            return arm(constant.as_integer()).into_iter().collect();
        } else if on.kind == Kind::BOOL {
            return [Some(0), Some(1)].into_iter().filter_map(arm).collect();
        }
        let (ints, may_be_int) = (
            self.theory.ints_of(on.kind),
            env.value(self.theory.tags, [on.id]).may_be_int(),
        );
        let is_possible = |key: i64| {
            may_be_int
                && ints.is_none_or(|ints| {
                    ints.compare(env, on.id, Id::int(key))
                        .allows(Ordering::Equal)
                })
        };
        let keyed = cases
            .iter()
            .filter(|(key, _)| is_possible(*key))
            .map(|(key, edge)| (Some(*key), edge));
        keyed.chain(default.map(|edge| (None, edge))).collect()
    }

    /// The exit that chooses among `arms`. A switch on `not b` becomes one on `b`, and a switch on
    /// `x == 3` one on `x`, which may leave the `not` or the comparison dead.
    fn cheapest_switch(&self, env: &Env, on: Value, arms: &[(Option<i64>, Edge)]) -> Exit {
        if let (Kind::BOOL, [(_, no), (_, yes)]) = (on.kind, arms) {
            let opposite = env.get(self.theory.not, [on.id]);
            let tests = [(Some(on.id), yes, no), (opposite, no, yes)];
            for (test, equal, other) in tests {
                let rows = test
                    .zip(self.theory.ints(Width::I63))
                    .map(|(test, ints)| env.rows_with(ints.eq, 2, test));
                for row in rows.into_iter().flatten() {
                    if let (Some(on), Some(Const::Int(key))) = (
                        self.spelling(row[0], Kind::VALUE),
                        self.constants.get(row[1], Kind::VALUE),
                    ) && self.vars.kind_of(&on) == Kind::VALUE
                    {
                        return Exit::Switch {
                            on,
                            cases: vec![(key, equal.clone())],
                            default: Some(other.clone()),
                        };
                    }
                }
            }
            if let Some(on) = opposite
                .filter(|&opposite| opposite < env.preferred(on.id))
                .and_then(|older| self.spelling(older, Kind::BOOL))
            {
                return Exit::Switch {
                    on,
                    cases: vec![(0, yes.clone()), (1, no.clone())],
                    default: None,
                };
            }
        }
        Exit::Switch {
            on: self.operand(env, on),
            cases: arms
                .iter()
                .filter_map(|(key, edge)| Some(((*key)?, edge.clone())))
                .collect(),
            default: arms
                .iter()
                .find(|(key, _)| key.is_none())
                .map(|(_, edge)| edge.clone()),
        }
    }

    /// Whether an arrival at `cont` leaves its switch at most one arm, so that threading the jump pays.
    /// This is a dry run: it changes neither the environment nor the new function.
    pub(super) fn decides(
        &mut self,
        frame: &Frame<'_>,
        cont: &Cont,
        Arrival { point, args }: &Arrival,
    ) -> bool {
        let Exit::Switch { on, cases, default } = &cont.exit else {
            return false;
        };
        let mut own: AHashMap<Var, Option<Id>> = cont
            .params
            .iter()
            .zip(args)
            .map(|(&param, arg)| (param, Some(arg.id)))
            .collect();
        let value =
            |this: &mut Self, own: &AHashMap<Var, Option<Id>>, operand: &Operand| match operand
                .var()
                .and_then(|var| own.get(&var))
            {
                Some(id) => Some(Value {
                    id: (*id)?,
                    kind: this.vars.kind_of(operand),
                }),
                None => Some(this.value(frame, operand)),
            };
        for stmt in &cont.body {
            let Stmt::Let(binding) = stmt else {
                return false;
            };
            let args: Option<Vec<Value>> = binding
                .args
                .iter()
                .map(|arg| value(self, &own, arg))
                .collect();
            let result =
                args.and_then(|args| self.look_up(&point.env, binding.prim, &args).ok()?);
            own.extend(binding.var.map(|var| (var, result)));
        }
        value(self, &own, on).is_some_and(|on| {
            self.possible_arms(&point.env, on, cases, default.as_ref())
                .len()
                < 2
        })
    }
}

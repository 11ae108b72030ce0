//! Joins the environments of a handler's arrivals.
//!
//! The join keeps what holds in all of them. That includes facts about values which no variable holds
//! after the join, called *existentials*. If one arm passes `Some a` and the other `Some b`, the
//! parameter is known to be `Some e`, where `e` is `a` or `b` depending on the arm.
//!
//! If later code reads that field, `e` is *materialised*: the handler gains a parameter for it, and each
//! arrival passes its own value. The block may then be dead, so this unboxes across a join. In the same
//! way, an expression that every arm has computed is not computed again after the join.

use std::rc::Rc;

use trielog_typing::{Const, Env, Id, Joined};

use super::{Arrival, Point, Simplifier, Value, scope};
use crate::ir::{Cont, ContId, Exit, Kind};

/// A join costs as much as the arrivals have learnt since their common fork. For the shared exit of a long
/// chain of tests that is quadratic, so the join is skipped if they average more forks than this.
const MAX_FORKS_PER_USE: usize = 6;

/// The most existentials that are looked at in order to materialise one.
const MAX_MATERIALISED: usize = 64;

/// What a handler is to know of its arrivals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// Only what was known at their common fork.
    Nothing,
    /// What all of them know.
    Join,
    /// That, and what some of them know once a later test rules the others out.
    Split,
}

/// Where an existential comes from, which is what it takes to materialise it.
#[derive(Clone)]
pub(super) struct Origin {
    /// The number of the new function, and the handler in it whose join made the existential.
    function: usize,
    handler: ContId,
    /// Each new handler that jumps there, with its id for the value.
    sources: Rc<[(ContId, Id)]>,
}

impl Simplifier<'_> {
    /// Brings the arrivals at `old` together. Returns the point at which to write its body and the ids of
    /// its parameters, or `None` if it is unreachable.
    pub(super) fn merge(
        &mut self,
        mut arrivals: Vec<Arrival>,
        old: &Cont,
        wanted: Wanted,
    ) -> Option<(Point, Vec<Id>)> {
        if arrivals.len() < 2 {
            return arrivals
                .pop()
                .map(|Arrival { point, args }| (point, args.iter().map(|arg| arg.id).collect()));
        }
        let (fork, distance) = scope::common(arrivals.iter().map(|arrival| &arrival.point));
        let handler = ContId::new(self.out.function.conts.len());
        let sources: Vec<ContId> = arrivals.iter().map(|arrival| arrival.point.at).collect();
        for Arrival { point, args } in &arrivals {
            self.out.function[point.at].exit = Exit::jump(handler, self.operands(&point.env, args));
        }
        let (env, ids) = if wanted != Wanted::Nothing
            && self.options.joins
            && distance <= MAX_FORKS_PER_USE * arrivals.len()
        {
            let branches: Vec<_> = arrivals
                .into_iter()
                .map(|arrival| self.branch_of(arrival))
                .collect();
            let immediates: Vec<_> = (0..old.params.len())
                .map(|place| {
                    let mut sets = branches
                        .iter()
                        .map(|(env, args)| self.immediates_of(env, args[place]));
                    sets.try_fold(0, |all, set| Some(all | set?))
                        .filter(|&all| all != 0)
                })
                .collect();
            let joined = match wanted {
                Wanted::Split => fork.env.join(branches),
                _ => fork.env.join_without_split(branches),
            };
            let params = joined.params.iter().zip(immediates);
            self.immediates
                .extend(params.filter_map(|(&id, set)| Some((id, set?))));
            self.note_origins(&joined, handler, &sources);
            (joined.env, joined.params)
        } else {
            let mut env = fork.env.clone();
            let ids = old.params.iter().map(|_| env.declare()).collect();
            (env, ids)
        };
        let (at, ids) = self.start_handler(old, &env, &ids);
        Some((
            Point {
                at,
                env,
                scope: Some(fork),
            },
            ids,
        ))
    }

    /// Adds a new handler whose parameters hold `ids`, and returns it with the ids to use for the old
    /// parameters. Where `env` knows one to equal a constant or an older value, that is used.
    pub(super) fn start_handler(&mut self, old: &Cont, env: &Env, ids: &[Id]) -> (ContId, Vec<Id>) {
        let mut cont = Cont::new(
            ids.iter()
                .zip(&old.params)
                .map(|(&id, &param)| self.rename(id, param))
                .collect(),
        );
        (cont.name, cont.meta) = (old.name.clone(), old.meta.clone());
        let at = self.out.function.add(cont);
        let stands_for = |(&id, &param)| self.usable(env, id, self.vars.kind(param)).unwrap_or(id);
        (at, ids.iter().zip(&old.params).map(stands_for).collect())
    }

    /// The integers that `id` may be, as a bit for each from 0 to 63, if those are all. They are the
    /// constant constructors of a variant. An interval cannot say this of what may also be a block.
    pub(super) fn immediates_of(&self, env: &Env, id: Id) -> Option<u64> {
        match env.constant(id) {
            Some(Const::Int(n @ 0..64)) => Some(1 << n),
            _ if !env.value(self.theory.tags, [id]).may_be_int() => Some(0),
            _ => self.immediates.get(&id).copied(),
        }
    }

    fn branch_of(&mut self, Arrival { point, args }: Arrival) -> (Env, Vec<Id>) {
        let mut env = point.env;
        args.iter()
            .for_each(|&arg: &Value| self.describe_data(&mut env, arg));
        (env, args.iter().map(|arg| arg.id).collect())
    }

    fn note_origins(&mut self, joined: &Joined, handler: ContId, sources: &[ContId]) {
        for &hidden in joined.witnesses.existentials() {
            let components = sources.iter().zip(joined.witnesses.components(hidden));
            if let Some(sources) = components
                .map(|(&source, id)| Some((source, id?)))
                .collect()
            {
                self.origins.insert(
                    hidden,
                    Origin {
                        function: self.out.number,
                        handler,
                        sources,
                    },
                );
            }
        }
    }

    /// Gives an existential a variable, as a new parameter of the handler whose join made it. Tells
    /// whether that was possible.
    pub(super) fn materialise(&mut self, id: Id, kind: Kind) -> bool {
        // An arrival's own value may be an existential of an earlier join, so the search needs a limit.
        let is_possible = self.can_materialise(id, kind, &mut { MAX_MATERIALISED });
        if is_possible {
            self.add_parameter(id, kind);
        }
        is_possible
    }

    fn can_materialise(&self, id: Id, kind: Kind, fuel: &mut usize) -> bool {
        let Some(origin) = self
            .origins
            .get(&id)
            .filter(|origin| origin.function == self.out.number && *fuel > 0)
        else {
            return false;
        };
        *fuel -= 1;
        origin.sources.iter().all(|&(_, part)| {
            self.spelling(part, kind).is_some() || self.can_materialise(part, kind, fuel)
        })
    }

    fn add_parameter(&mut self, id: Id, kind: Kind) {
        let Some(Origin {
            handler, sources, ..
        }) = self.origins.remove(&id)
        else {
            return;
        };
        for &(source, part) in &*sources {
            if self.spelling(part, kind).is_none() {
                self.add_parameter(part, kind);
            }
            let operand = self
                .spelling(part, kind)
                .expect("the part has been given a variable");
            self.out.function[source]
                .exit
                .edges_mut()
                .for_each(|edge| edge.args.push(operand.clone()));
        }
        let param = self.name(id, kind, None);
        self.out.function[handler].params.push(param);
    }
}

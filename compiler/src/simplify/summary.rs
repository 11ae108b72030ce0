//! Summaries of functions: what holds of a result at every return, for the calls that are not inlined.
//!
//! A summary is a small tree and no environment, so it costs little to weaken at each return and to
//! assume at each call. Functions are walked before their callers, so one pass suffices. A call of a
//! function that has not been walked, such as a recursive one, gives an unknown result.

use trielog_typing::{Domain, Env, Id, Interval, Tags};

use super::{Simplifier, Value};
use crate::ir::{Const, Kind};

/// How deep a summary follows immutable fields, and how many of each block.
const MAX_DEPTH: usize = 2;
const MAX_FIELDS: usize = 8;

/// What is known of one value.
#[derive(Clone, PartialEq)]
pub(super) struct Summary {
    constant: Option<Id>,
    /// The parameters that it equals, as a bit for each of the first 64.
    parameters: u64,
    tags: Tags,
    /// See [`Simplifier::immediates_of`].
    immediates: Option<u64>,
    range: Interval,
    /// Immutable fields that it is sure to have, each by its key in the table of fields.
    fields: Vec<(Id, Self)>,
}

/// What is known of a function's results.
#[derive(Default)]
pub(super) enum Returns {
    /// No return has been seen.
    #[default]
    Never,
    Values(Vec<Summary>),
    Unknown,
}

impl Summary {
    fn is_unknown(&self) -> bool {
        self.constant.is_none()
            && self.parameters == 0
            && self.tags == Tags::top()
            && self.immediates.is_none()
            && self.range == Interval::top()
            && self.fields.is_empty()
    }

    /// Keeps only what `other` says too.
    fn join(&mut self, other: &Self) {
        self.constant = self.constant.filter(|_| self.constant == other.constant);
        self.parameters &= other.parameters;
        self.tags = self.tags.join(&other.tags);
        self.immediates = self.immediates.zip(other.immediates).map(|(a, b)| a | b);
        self.range = self.range.join(&other.range);
        self.fields.retain_mut(|(index, ours)| {
            let theirs = other.fields.iter().find(|(other, _)| other == index);
            theirs.is_some_and(|(_, theirs)| {
                ours.join(theirs);
                !ours.is_unknown()
            })
        });
    }
}

impl Simplifier<'_> {
    /// Weakens the summary of the function that is being written by a return of `results`.
    pub(super) fn note_return(&mut self, env: &mut Env, results: &[Value]) {
        if matches!(self.out.returns, Returns::Unknown) {
            return;
        }
        let kinds = self.out.function.results.clone();
        let results = results.iter().zip(kinds);
        let mut summaries: Vec<Summary> = results
            .map(|(&result, kind)| self.summarise(env, Value { kind, ..result }, MAX_DEPTH))
            .collect();
        if let Returns::Values(earlier) = &self.out.returns {
            (summaries.iter_mut().zip(earlier)).for_each(|(new, old)| new.join(old));
        }
        self.out.returns = match summaries.iter().all(Summary::is_unknown) {
            true => Returns::Unknown,
            false => Returns::Values(summaries),
        };
    }

    /// The same for a tail call, whose callee is `callee` if that is known and is given its arity.
    pub(super) fn note_tail_call(&mut self, env: &Env, callee: Option<Id>, args: &[Value]) {
        match (
            &self.out.returns,
            callee.and_then(|id| self.summaries.get(&id)),
        ) {
            (Returns::Unknown, _) | (_, Some(Returns::Never)) => {}
            (_, None | Some(Returns::Unknown)) => self.out.returns = Returns::Unknown,
            (_, Some(Returns::Values(_))) => {
                let (mut env, kinds) = (env.clone(), self.out.function.results.iter());
                let results: Vec<Value> = kinds
                    .map(|&kind| Value {
                        id: env.declare(),
                        kind,
                    })
                    .collect();
                self.assume_summary(&mut env, callee, args, &results);
                if !env.is_bottom() {
                    self.note_return(&mut env, &results);
                }
            }
        }
    }

    /// Assumes what is known of the `results` of a call.
    pub(super) fn assume_summary(
        &mut self,
        env: &mut Env,
        callee: Option<Id>,
        args: &[Value],
        results: &[Value],
    ) {
        if let Some(Returns::Values(summaries)) = callee.and_then(|id| self.summaries.get(&id)) {
            for (summary, &result) in summaries.iter().zip(results) {
                self.assume(env, summary, args, result);
                if let Some(set) = summary.immediates.filter(|_| summary.tags.may_be_int()) {
                    self.immediates.insert(result.id, set);
                }
            }
        }
    }

    fn assume(&self, env: &mut Env, summary: &Summary, args: &[Value], value: Value) {
        let argument = args.get(summary.parameters.trailing_zeros() as usize);
        let argument = argument
            .filter(|_| summary.parameters != 0)
            .map(|arg| arg.id);
        for alias in summary.constant.into_iter().chain(argument) {
            env.equate(value.id, alias);
        }
        env.restrict(self.theory.tags, [value.id], summary.tags.clone());
        if let Some(ints) = self.theory.ints_of(value.kind) {
            env.restrict(ints.interval, [value.id], summary.range);
        }
        for (index, field) in &summary.fields {
            let id = env.apply(self.theory.field, [value.id, *index]);
            self.assume(
                env,
                field,
                args,
                Value {
                    id,
                    kind: Kind::VALUE,
                },
            );
        }
    }

    fn summarise(&mut self, env: &mut Env, value: Value, depth: usize) -> Summary {
        self.describe_data(env, value);
        let is_passable = |it: &Const| !matches!(it, Const::Undef(_) | Const::External(_));
        let constant = self.constant(env, value).filter(is_passable);
        let parameters = self.out.parameters.iter().zip(0..u64::BITS);
        let mut summary = Summary {
            constant: constant.map(|_| env.preferred(value.id)),
            parameters: parameters
                .filter(|(it, _)| it.kind.fits(value.kind) && env.equal(it.id, value.id))
                .fold(0, |set, (_, place)| set | 1 << place),
            tags: Tags::top(),
            immediates: None,
            range: (self.theory.ints_of(value.kind))
                .map_or_else(Interval::top, |ints| env.value(ints.interval, [value.id])),
            fields: Vec::new(),
        };
        if value.kind != Kind::VALUE {
            return summary;
        }
        summary.tags = env.value(self.theory.tags, [value.id]);
        summary.immediates = self.immediates_of(env, value.id);
        if depth > 0 {
            for row in env
                .rows_with(self.theory.field, 0, value.id)
                .iter()
                .take(MAX_FIELDS)
            {
                let field = self.summarise(
                    env,
                    Value {
                        id: row[2],
                        ..value
                    },
                    depth - 1,
                );
                summary
                    .fields
                    .extend((!field.is_unknown()).then_some((row[1], field)));
            }
        }
        summary
    }
}

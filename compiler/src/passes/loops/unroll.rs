//! Unrolls a loop completely if constants decide its trip count.
//!
//! A trial run interprets the loop on its constant values, and counts the iterations and the code that would
//! not fold. If both fit the target's budget, the body is peeled that many times. The pass itself folds
//! nothing: the next run of the simplifier folds the copies, and drops the original loop.

use ahash::AHashMap;

use crate::analysis::{Analyses, Cache, Cfg};
use crate::edit::{Versions, add_preheaders, copy_conts, copy_size, entries, redirect, skip_empty};
use crate::ir::{Const, ContId, Exit, Function, Operand, Prim, Program, Var, Vars, lets};
use crate::prims::{Folded, fold};
use crate::{Options, Target};

/// The most code that is copied for one loop, and for all of them, before folding.
const MAX_COPIED: usize = 2_000;
const MAX_COPIED_IN_ALL: usize = 8_000;

pub(crate) fn run(program: &mut Program, cache: &mut Cache, options: &Options, target: Target) {
    if !options.folds || program.is_large() {
        return;
    }
    let costs = target.costs();
    let mut budget = Budget {
        each: costs.unrolled_loop,
        growth: program.size() / 2 + costs.unrolled_spare,
        copies: MAX_COPIED_IN_ALL,
    };
    cache.each_function(program, |function, vars, analyses| {
        unroll(function, vars, analyses, &mut budget)
    });
}

struct Budget {
    each: usize,
    growth: usize,
    copies: usize,
}

fn unroll(function: &mut Function, vars: &mut Vars, analyses: &mut Analyses, budget: &mut Budget) {
    add_preheaders(function, vars, analyses);
    let (cfg, loops) = (analyses.cfg(function), analyses.loops(function));
    let (mut versions, mut is_stale) = (Versions::default(), vec![false; function.conts.len()]);
    for found in loops.all() {
        if is_stale[found.header.index()] {
            found
                .parent
                .into_iter()
                .for_each(|parent| is_stale[parent.index()] = true);
            continue;
        }
        let (members, preheader) = (
            loops.members(&cfg, found.header),
            entries(&cfg, found.header)[0],
        );
        let size = copy_size(function, &members).unwrap_or(usize::MAX);
        let limits = (
            size.saturating_add(budget.each.min(budget.growth)),
            MAX_COPIED.min(budget.copies) / size,
        );
        let trial = Trial {
            function,
            cfg: &cfg,
            members: &members,
            known: AHashMap::new(),
            arrivals: AHashMap::new(),
            size: 0,
        };
        let outcome = trial.run(preheader, limits);
        if outcome.is_some() || size > MAX_COPIED {
            found
                .parent
                .into_iter()
                .for_each(|parent| is_stale[parent.index()] = true);
        }
        let Some((turns, unrolled)) = outcome else {
            continue;
        };
        budget.growth -= unrolled.saturating_sub(size);
        budget.copies -= turns * size;
        // The original stays behind the last copy, where the simplifier finds that nothing reaches it.
        let (mut sources, mut old) = (vec![preheader], found.header);
        for _ in 0..turns {
            let copies = copy_conts(function, vars, &mut versions, &members);
            sources
                .iter()
                .for_each(|&from| redirect(function, from, old, copies[0]));
            (old, sources) = (copies[0], copies);
        }
        sources
            .iter()
            .for_each(|&from| redirect(function, from, old, found.header));
    }
    versions.resolve(function, vars);
    skip_empty(function);
}

/// A run of a loop on what is constant, which takes both ways wherever a branch is not decided.
struct Trial<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    members: &'a [ContId],
    known: AHashMap<Var, Const>,
    /// The arguments of each continuation that is still to run.
    arrivals: AHashMap<ContId, Vec<Option<Const>>>,
    /// The code that does not fold, so far.
    size: usize,
}

impl Trial<'_> {
    /// The turns of the loop and the size of what is left of them, if these are within limits.
    fn run(
        mut self,
        preheader: ContId,
        (max_size, max_turns): (usize, usize),
    ) -> Option<(usize, usize)> {
        // A preheader that was added on a switch's edge gets the first values from there.
        if let (&[from], [_, ..]) = (
            self.cfg.predecessors(preheader),
            &self.function[preheader].params[..],
        ) {
            self.leave(from);
            self.enter(preheader);
        } else {
            self.leave(preheader);
        }
        self.size = 0;
        let mut previous = None;
        for turn in 1..=max_turns {
            let start = self.arrivals.get(&self.members[0]).cloned();
            if start == previous {
                return None;
            }
            previous = start;
            self.known.clear();
            self.arrivals.retain(|&id, _| id == self.members[0]);
            self.members.iter().for_each(|&id| self.enter(id));
            if self.size > max_size {
                return None;
            }
            if !self.arrivals.contains_key(&self.members[0]) {
                return Some((turn, self.size));
            }
        }
        None
    }

    fn value(&self, operand: &Operand) -> Option<Const> {
        match operand {
            Operand::Var(var) => self.known.get(var).cloned(),
            Operand::Const(constant) => {
                Some(constant.clone()).filter(|constant| !matches!(constant, Const::Undef(_)))
            }
        }
    }

    fn enter(&mut self, id: ContId) {
        let Some(args) = self.arrivals.remove(&id) else {
            return;
        };
        let cont = &self.function[id];
        let is_inner_loop = id != self.members[0]
            && self
                .cfg
                .predecessors(id)
                .iter()
                .any(|&from| self.cfg.is_back_edge(from, id));
        if !is_inner_loop {
            self.known.extend(
                cont.params
                    .iter()
                    .zip(args)
                    .filter_map(|(&param, arg)| Some((param, arg?))),
            );
        }
        for binding in lets(&cont.body) {
            let args: Option<Vec<Const>> = binding.args.iter().map(|arg| self.value(arg)).collect();
            match (binding.var, args.map(|args| fold(binding.prim, &args))) {
                (Some(var), Some(Folded::Value(value))) => _ = self.known.insert(var, value),
                _ => self.size += usize::from(binding.prim != Prim::Id),
            }
        }
        self.leave(id);
    }

    fn leave(&mut self, id: ContId) {
        let exit = &self.function[id].exit;
        let taken = match exit {
            Exit::Jump(edge) => Some(edge),
            Exit::Switch { on, cases, default } => self
                .value(on)
                .and_then(|value| value.as_integer())
                .and_then(|key| {
                    cases
                        .iter()
                        .find(|(known, _)| *known == key)
                        .map(|(_, edge)| edge)
                        .or(default.as_ref())
                }),
            Exit::Call { ret, exn, .. } => {
                self.arrivals
                    .extend([(*ret, Vec::new()), (*exn, Vec::new())]);
                None
            }
            Exit::Unreachable => None,
        };
        self.size += usize::from(taken.is_none());
        for edge in exit
            .edges()
            .filter(|&edge| taken.is_none_or(|taken| taken == edge))
        {
            let args: Vec<Option<Const>> = edge.args.iter().map(|arg| self.value(arg)).collect();
            let common = self.arrivals.entry(edge.to).or_insert_with(|| args.clone());
            common
                .iter_mut()
                .zip(args)
                .filter(|(old, new)| **old != *new)
                .for_each(|(old, _)| *old = None);
        }
    }
}

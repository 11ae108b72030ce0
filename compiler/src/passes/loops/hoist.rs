//! Moves what a loop computes alike on every turn to just before the loop.

use ahash::AHashSet;

use crate::analysis::{Access, Cache, Cfg, Frequency, Loop, Loops, Pointers, ReadOnly, Unset};
use crate::edit::{add_preheaders, entries, skip_empty};
use crate::ir::{ContId, Effect, Exit, Function, Let, Meta, Program, Stmt, Var, Vars, lets};

/// A binding that may never run is moved only if it is expected to run this often for each entry.
const MIN_GAIN: f64 = 2.5;
/// A loop with more writes than this keeps its reads.
const MAX_WRITES: usize = 64;
/// Deeper loops are left alone, since each looks at all the loops in it.
const MAX_DEPTH: usize = 16;

pub(crate) fn run(program: &mut Program, cache: &mut Cache) {
    let read_only = ReadOnly::new(program);
    cache.each_function(program, |function, vars, analyses| {
        add_preheaders(function, vars, analyses);
        let (cfg, loops) = (analyses.cfg(function), analyses.loops(function));
        if loops.all().is_empty() {
            return;
        }
        let hoister = Hoister {
            frequency: analyses.frequency(function),
            pointers: Pointers::new(function, cfg.order(), vars),
            unset: Unset::new(function),
            cfg: &cfg,
            loops: &loops,
            read_only: &read_only,
            vars,
        };
        loops
            .all()
            .iter()
            .filter(|found| found.depth <= MAX_DEPTH)
            .for_each(|found| hoister.hoist(function, found));
        skip_empty(function);
    });
}

struct Hoister<'a> {
    cfg: &'a Cfg,
    loops: &'a Loops,
    frequency: Frequency,
    pointers: Pointers,
    unset: Unset,
    read_only: &'a ReadOnly,
    vars: &'a Vars,
}

impl Hoister<'_> {
    fn hoist(&self, function: &mut Function, found: &Loop) {
        let (members, preheader) = (
            self.loops.members(self.cfg, found.header),
            entries(self.cfg, found.header)[0],
        );
        let mut varying: AHashSet<Var> = members
            .iter()
            .flat_map(|&id| function[id].bound())
            .collect();
        let steady_reads = self.steady_reads(function, &members);
        let leaves = |id: &&ContId| {
            !matches!(function[**id].exit, Exit::Call { .. })
                && function[**id]
                    .exit
                    .targets()
                    .any(|to| !self.loops.contains(found.header, to))
        };
        let ends = members.iter().filter(leaves).chain(&found.latches).copied();
        let last_sure = ends
            .reduce(|a, b| self.cfg.common_dominator(a, b))
            .unwrap_or(found.header);
        // Whether the binding at hand is sure to run on entry, before any effect or trap that stays.
        let mut is_first = true;
        for &id in &found.own {
            let is_sure = self.cfg.dominates(id, last_sure);
            let pays = is_sure || self.frequency.of(id) >= MIN_GAIN * self.frequency.of(preheader);
            is_first &= id == found.header;
            for mut stmt in std::mem::take(&mut function[id].body) {
                let mut place = id;
                if let Stmt::Let(binding) = &mut stmt {
                    let is_steady = binding.args.iter().all(|arg| {
                        !self.unset.may_be(arg)
                            && arg.var().is_none_or(|var| !varying.contains(&var))
                    });
                    let can_move = match binding.prim.effect() {
                        _ if binding.is_total() && !binding.prim.needs_guard() => pays,
                        Effect::Pure | Effect::MayTrap => is_first,
                        Effect::Reads => {
                            is_first && binding.var.is_some_and(|var| steady_reads.contains(&var))
                        }
                        _ => false,
                    };
                    if let Some(var) = binding.var.filter(|_| is_steady && can_move) {
                        binding.meta.remove(Meta::SAFE);
                        binding.meta.remove(Meta::CONSTANTS);
                        varying.remove(&var);
                        place = preheader;
                    }
                    is_first &= place != id || !is_observable(binding);
                }
                function[place].body.push(stmt);
            }
        }
    }

    /// The results of the reads that no write in the loop may change.
    fn steady_reads(&self, function: &Function, members: &[ContId]) -> AHashSet<Var> {
        let conts = members.iter().map(|&id| &function[id]);
        let accesses = conts.flat_map(|cont| {
            lets(&cont.body)
                .map(|binding| self.pointers.access(binding))
                .chain([self.read_only.access(&cont.exit)])
        });
        let writes: Vec<Access> = accesses
            .filter(|access| !matches!(access, Access::None | Access::Read(_)))
            .collect();
        let is_steady = |binding: &&Let| match self.pointers.access(binding) {
            Access::Read(place) => {
                writes.len() <= MAX_WRITES
                    && !writes
                        .iter()
                        .any(|write| self.pointers.clobbers(write, &place, self.vars))
            }
            _ => false,
        };
        lets(&function[members[0]].body)
            .filter(is_steady)
            .filter_map(|binding| binding.var)
            .collect()
    }
}

/// Whether a trap that moved above this binding would hide its effect or its own trap.
fn is_observable(binding: &Let) -> bool {
    binding.prim.effect() == Effect::Writes || binding.prim.can_trap() && !binding.is_total()
}

//! The order in which the handlers of an old function are visited, and how each is entered.
//!
//! In reverse postorder, every forward jump to a handler is seen before the handler. So its environment
//! can be computed once, with no iteration:
//!
//! | The handler | Its environment |
//! |---|---|
//! | Has one arrival | That arrival's. Its code continues the arrival's new handler, with no jump. |
//! | Has several | Their join (`merge`), if later code may gain from it (`interest`). |
//! | Heads a loop | The join of the entries, with what is proved of the loop's counters (`induction`). |
//! | Heads an irreducible loop | That at the end of its dominator. |
//!
//! Before a join, the walk tries *jump threading*: if an arrival decides the switch that a small handler
//! ends in, the handler is copied for that arrival, and the copy needs no switch.

use std::cell::OnceCell;
use std::rc::Rc;

use ahash::AHashMap;
use trielog_typing::{Env, Id};

use super::interest::Interest;
use super::merge::Wanted;
use super::scope::Scope;
use super::summary::Returns;
use super::{Arrival, Frame, Output, Point, Simplifier, Target, Value, lift};
use crate::analysis::{Cfg, Exposed};
use crate::edit::count_uses;
use crate::ir::{Const, Cont, ContId, Edge, Exit, Function, Let, Meta, Operand, Prim, Stmt, Var};
use crate::{Error, clean};

/// The most bindings in a handler that jump threading copies.
const MAX_THREADED: usize = 8;
/// The most arrivals that are joined though no parameter is read. More seldom share a new fact.
const MAX_JOINED_IN_HOPE: usize = 2;

/// One walk over an old function, at its definition or at a call that is inlined. Analyses of the
/// function are computed on first use.
pub(super) struct Walk<'f> {
    pub function: &'f Function,
    pub cfg: Cfg,
    /// What a jump to each old handler becomes.
    targets: Vec<Target>,
    /// What a return and a raise become.
    exits: [Target; 2],
    /// What was known at the end of each handler. It is kept only if the function has an irreducible loop.
    ends: Option<AHashMap<ContId, Rc<Scope>>>,
    exposed: OnceCell<Exposed>,
    /// See [`lift::closed_handlers`].
    is_closed: OnceCell<Vec<bool>>,
    uses_facts: OnceCell<Vec<bool>>,
    bindings: OnceCell<AHashMap<Var, &'f Let>>,
    comparisons: OnceCell<AHashMap<Var, usize>>,
    uses: OnceCell<AHashMap<Var, usize>>,
    interest: OnceCell<Interest>,
}

impl<'f> Walk<'f> {
    pub fn target(&self, to: ContId) -> Target {
        match to {
            ContId::RETURN => self.exits[0],
            ContId::RAISE => self.exits[1],
            _ => self.targets[to.index()],
        }
    }

    pub fn bindings(&self) -> &AHashMap<Var, &'f Let> {
        self.bindings.get_or_init(|| {
            let stmts = self.function.conts.iter().flat_map(|cont| &cont.body);
            stmts
                .filter_map(|stmt| {
                    if let Stmt::Let(binding) = stmt {
                        Some((binding.var?, binding))
                    } else {
                        None
                    }
                })
                .collect()
        })
    }

    pub fn uses(&self, var: Var) -> usize {
        let uses = self.uses.get_or_init(|| count_uses(self.function));
        uses.get(&var).copied().unwrap_or(0)
    }

    /// Whether the identity of a variable's value may be observed.
    pub fn is_exposed(&self, var: Var) -> bool {
        self.exposed
            .get_or_init(|| Exposed::in_function(self.function))
            .contains(var)
    }

    /// How many comparisons of integers use each variable.
    pub fn comparisons(&self) -> &AHashMap<Var, usize> {
        self.comparisons.get_or_init(|| {
            let tests = self
                .bindings()
                .values()
                .filter(|binding| matches!(binding.prim, Prim::Int(op, _) if op.is_comparison()));
            let mut counts = AHashMap::new();
            tests
                .flat_map(|test| &test.args)
                .filter_map(Operand::var)
                .for_each(|var| *counts.entry(var).or_default() += 1);
            counts
        })
    }

    /// How much of what its `arrivals` know is worth keeping at the handler `id`.
    fn wanted(&self, id: ContId, arrivals: usize) -> Wanted {
        if !self.uses_facts(id) {
            return Wanted::Nothing;
        }
        let goes_on = self.exits.map(|exit| matches!(exit, Target::Pending(_)));
        let interest = self
            .interest
            .get_or_init(|| Interest::new(self.function, &self.cfg, goes_on));
        let params = &self.function[id].params;
        let fork = &self.function[self.cfg.dominator(id)];
        if params.iter().any(|&it| interest.is_tested(it)) || interest.is_repeated(&fork.exit) {
            Wanted::Split
        } else if arrivals <= MAX_JOINED_IN_HOPE || params.iter().any(|&it| interest.is_read(it)) {
            Wanted::Join
        } else {
            Wanted::Nothing
        }
    }

    /// Whether any code from the handler `id` on could be simplified by facts. If it only jumps, calls
    /// externals and returns, a join before it would be wasted.
    fn uses_facts(&self, id: ContId) -> bool {
        let all = self.uses_facts.get_or_init(|| {
            let mut all = vec![false; self.function.conts.len()];
            for &id in self.cfg.order().iter().rev() {
                let cont = &self.function[id];
                let goes_on = |to: ContId| {
                    if to.is_local() {
                        all[to.index()]
                    } else {
                        matches!(self.target(to), Target::Pending(_))
                    }
                };
                all[id.index()] = cont.body.iter().any(|stmt| stmt.bound().next().is_some())
                    || match &cont.exit {
                        Exit::Jump(_)
                        | Exit::Unreachable
                        | Exit::Call {
                            callee: Operand::Const(Const::External(_)),
                            ..
                        } => cont.exit.targets().any(goes_on),
                        _ => true,
                    };
            }
            all
        });
        all[id.index()]
    }

    /// The handlers that jump back to `header`.
    fn latches(&self, header: ContId) -> impl Iterator<Item = ContId> {
        self.cfg
            .predecessors(header)
            .iter()
            .copied()
            .filter(move |&from| self.cfg.is_back_edge(from, header))
    }

    /// Whether `header` is in an irreducible loop: one that can be entered without passing it.
    fn has_side_entrance(&self, header: ContId) -> bool {
        self.latches(header)
            .any(|latch| !self.cfg.dominates(header, latch))
    }
}

impl Simplifier<'_> {
    /// Writes the new form of the function `id`, which is defined where `env` holds, and keeps its summary.
    pub(super) fn function<'f>(
        &mut self,
        id: Id,
        old: &'f Function,
        frame: &mut Frame<'f>,
        mut env: Env,
    ) -> Result<Function, Error> {
        self.outputs += 1;
        let mut function = Function::new(old.name.clone(), Vec::new(), old.results.clone());
        function.meta = old.meta.clone();
        env.begin_scope();
        let ids: Vec<Id> = old.params().iter().map(|_| env.declare()).collect();
        let parameters = (ids.iter().zip(old.params())).map(|(&id, &param)| Value {
            id,
            kind: self.vars.kind(param),
        });
        let output = Output {
            function,
            number: self.outputs,
            parameters: parameters.collect(),
            returns: if self.theory.has_summaries {
                Returns::Never
            } else {
                Returns::Unknown
            },
        };
        let outer = std::mem::replace(&mut self.out, output);
        self.out.function.conts[0].params = ids
            .iter()
            .zip(old.params())
            .map(|(&id, &param)| self.rename(id, param))
            .collect();
        let start = Point {
            at: ContId::ENTRY,
            env,
            scope: None,
        };
        self.walk(
            old,
            frame,
            start,
            &ids,
            [ContId::RETURN, ContId::RAISE].map(Target::Written),
        )?;
        let Output {
            mut function,
            returns,
            ..
        } = std::mem::replace(&mut self.out, outer);
        self.summaries.insert(id, returns);
        // The whole program is cleaned after this round, and most of an OCaml program lies in `main`.
        if !function.is_main() || function.locals().next().is_none() {
            clean::function(&mut function, self.vars);
        }
        Ok(function)
    }

    /// Writes the simplified body of `function` from `start` on, with `args` for its parameters and its
    /// returns and raises sent to `exits`.
    pub(super) fn walk<'f>(
        &mut self,
        function: &'f Function,
        frame: &mut Frame<'f>,
        start: Point,
        args: &[Id],
        exits: [Target; 2],
    ) -> Result<(), Error> {
        let base = self.pending.len();
        self.pending
            .resize_with(base + function.conts.len(), Vec::new);
        let targets = (base..self.pending.len()).map(Target::Pending).collect();
        let mut walk = Walk {
            function,
            cfg: Cfg::new(function),
            targets,
            exits,
            ends: None,
            exposed: OnceCell::new(),
            is_closed: OnceCell::new(),
            uses_facts: OnceCell::new(),
            bindings: OnceCell::new(),
            comparisons: OnceCell::new(),
            uses: OnceCell::new(),
            interest: OnceCell::new(),
        };
        walk.ends = walk
            .cfg
            .order()
            .iter()
            .any(|&id| walk.has_side_entrance(id))
            .then(AHashMap::new);
        self.handler(&mut walk, frame, ContId::ENTRY, start, args)?;
        for rank in 1..walk.cfg.order().len() {
            let id = walk.cfg.order()[rank];
            let mut arrivals = std::mem::take(&mut self.pending[base + id.index()]);
            let entry = if walk.has_side_entrance(id) {
                self.enter_irreducible(&mut walk, id, arrivals)
            } else if walk.latches(id).next().is_some() {
                self.enter_loop(&mut walk, frame, id, arrivals)
            } else {
                let wants_lifting = self.thread_jumps(&mut walk, frame, id, &mut arrivals)?;
                let wants_facts = if arrivals.len() > 1 {
                    walk.wanted(id, arrivals.len())
                } else {
                    Wanted::Nothing
                };
                let entry = self.merge(arrivals, &function[id], wants_facts);
                if let Some((point, _)) = entry.as_ref().filter(|_| wants_lifting) {
                    self.out.function[point.at].meta.set(lift::WANTED, "");
                    self.wants_round = true;
                }
                entry
            };
            if let Some((point, args)) = entry {
                self.handler(&mut walk, frame, id, point, &args)?;
            }
        }
        self.pending.truncate(base);
        Ok(())
    }

    /// Writes a copy of the handler `id` for each arrival that decides its switch, and removes those from
    /// `arrivals`. A handler that only returns or raises is copied for all of them.
    ///
    /// A handler cannot be copied if others use its variables. The result tells whether that was the
    /// obstacle, which [lifting](lift) can remove for the next round.
    fn thread_jumps<'f>(
        &mut self,
        walk: &mut Walk<'f>,
        frame: &mut Frame<'f>,
        id: ContId,
        arrivals: &mut Vec<Arrival>,
    ) -> Result<bool, Error> {
        let cont = &walk.function[id];
        let only_leaves =
            cont.body.is_empty() && matches!(&cont.exit, Exit::Jump(edge) if !edge.to.is_local());
        let is_small = cont.body.len() <= MAX_THREADED
            && cont.body.iter().all(|stmt| matches!(stmt, Stmt::Let(_)));
        if arrivals.len() < 2
            || walk.ends.is_some()
            || !(only_leaves || is_small && matches!(cont.exit, Exit::Switch { .. }))
        {
            return Ok(false);
        }
        let mut wants_lifting = false;
        for arrival in std::mem::take(arrivals) {
            let decides = only_leaves
                || !wants_lifting
                    && self.growth.allows(cont.body.len())
                    && self.decides(frame, cont, &arrival);
            if decides
                && (only_leaves
                    || walk
                        .is_closed
                        .get_or_init(|| lift::closed_handlers(walk.function))[id.index()])
            {
                self.growth.charge(cont.body.len());
                self.rewrites += u64::from(!only_leaves);
                self.wants_round |= !only_leaves && self.growth.is_cheap_to_walk();
                let args: Vec<Id> = arrival.args.iter().map(|arg| arg.id).collect();
                self.handler(walk, frame, id, arrival.point, &args)?;
            } else {
                wants_lifting |= decides;
                arrivals.push(arrival);
            }
        }
        Ok(wants_lifting && self.may_lift)
    }

    /// Joins the entries of a loop in a preheader, and starts the loop's new header. Returns the point
    /// there, and the ids of the header's parameters.
    fn enter_loop(
        &mut self,
        walk: &mut Walk<'_>,
        frame: &Frame<'_>,
        id: ContId,
        arrivals: Vec<Arrival>,
    ) -> Option<(Point, Vec<Id>)> {
        let old = &walk.function[id];
        let (mut point, first) = self.merge(arrivals, old, Wanted::Join)?;
        let args: Vec<Value> = first
            .iter()
            .zip(&old.params)
            .map(|(&id, &param)| Value {
                id,
                kind: self.vars.kind(param),
            })
            .collect();
        let operands = self.operands(&point.env, &args);
        let ids = self.assume_invariants(walk, frame, id, &mut point.env, &first);
        let (header, ids) = self.start_handler(old, &point.env, &ids);
        self.out.function[point.at].exit = Exit::jump(header, operands);
        walk.targets[id.index()] = Target::Written(header);
        Some((
            Point {
                at: header,
                ..point
            },
            ids,
        ))
    }

    /// Starts the header of an irreducible loop. Some jumps to it have not been seen yet and do not
    /// pass through it, so it may assume only what held at its dominator.
    fn enter_irreducible(
        &mut self,
        walk: &mut Walk<'_>,
        id: ContId,
        arrivals: Vec<Arrival>,
    ) -> Option<(Point, Vec<Id>)> {
        let scope = walk.ends.as_ref()?.get(&walk.cfg.dominator(id))?.clone();
        let (old, mut env) = (&walk.function[id], scope.env.clone());
        let ids: Vec<Id> = old.params.iter().map(|_| env.declare()).collect();
        let (at, ids) = self.start_handler(old, &env, &ids);
        walk.targets[id.index()] = Target::Written(at);
        arrivals
            .into_iter()
            .for_each(|arrival| self.arrive(Target::Written(at), arrival));
        Some((
            Point {
                at,
                env,
                scope: Some(scope),
            },
            ids,
        ))
    }

    /// Writes the simplified bindings and exit of the old handler `id` at `point`.
    fn handler<'f>(
        &mut self,
        walk: &mut Walk<'f>,
        frame: &mut Frame<'f>,
        id: ContId,
        mut point: Point,
        args: &[Id],
    ) -> Result<(), Error> {
        let cont: &'f Cont = &walk.function[id];
        frame
            .values
            .extend(cont.params.iter().copied().zip(args.iter().copied()));
        for stmt in &cont.body {
            match stmt {
                _ if point.env.is_bottom() => break,
                Stmt::Let(binding) => self.binding(walk, frame, &mut point, binding)?,
                Stmt::Functions(group) => self.define(frame, &mut point, group)?,
            }
        }
        // The facts contradict each other, so control never gets here. A new handler starts out `unreachable`.
        if point.env.is_bottom() {
            return Ok(());
        }
        if let Some(ends) = &mut walk.ends {
            let (at, end) = (point.at, point.fork());
            point = Point {
                at,
                env: end.env.clone(),
                scope: Some(end.clone()),
            };
            ends.insert(id, end);
        }
        if self.out.function[point.at].exit_meta.location().is_none()
            || !matches!(cont.exit, Exit::Jump(_))
        {
            self.out.function[point.at].exit_meta = cont.exit_meta.clone();
            self.out.function[point.at].exit_meta.remove(Meta::FREE);
        }
        match &cont.exit {
            Exit::Jump(edge) => self.follow(walk, frame, point, edge),
            Exit::Switch { on, cases, default } => {
                self.switch(walk, frame, point, on, cases, default.as_ref())
            }
            Exit::Call {
                callee,
                args,
                ret,
                exn,
            } => self.call_exit(walk, frame, point, callee, args, [*ret, *exn])?,
            Exit::Unreachable => {}
        }
        Ok(())
    }

    pub(super) fn follow(&mut self, walk: &Walk<'_>, frame: &Frame<'_>, point: Point, edge: &Edge) {
        let args = self.values(frame, &edge.args);
        self.arrive(walk.target(edge.to), Arrival { point, args });
    }

    pub(super) fn arrive(&mut self, target: Target, mut arrival: Arrival) {
        match target {
            Target::Written(to) => {
                self.out.function[arrival.point.at].exit =
                    Exit::jump(to, self.operands(&arrival.point.env, &arrival.args));
                if to == ContId::RETURN {
                    self.note_return(&mut arrival.point.env, &arrival.args);
                }
            }
            Target::Pending(index) => self.pending[index].push(arrival),
        }
    }
}

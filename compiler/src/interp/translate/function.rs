//! The frame and the layout of one function.

use ahash::{AHashMap, AHashSet};

use super::{Pending, Place, Translator};
use crate::analysis::{Cfg, Unset};
use crate::interp::code::{Instr, List, NONE, Root, Site, Slot, Target};
use crate::ir::{Const, ContId, Dialect, Function, Meta, Operand, Program, Var};

/// The variables in scope.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The first free slot.
    pub top: u32,
    /// The innermost root.
    pub roots: u32,
}

/// Passes the results of a call, which start at `top`, to a continuation.
pub(super) struct Landing {
    pub label: Target,
    pub top: u32,
    pub to: ContId,
}

pub(super) struct Emitter<'t, 'a> {
    pub program: &'t mut Translator<'a>,
    pub function: &'a Function,
    pub cfg: Cfg,
    pub scope: Scope,
    /// The place of the next instruction.
    pub meta: Meta,
    /// The first slot of each continuation's parameters is the top of its dominator's scope.
    ends: Vec<Scope>,
    /// The first labels are those of the continuations.
    labels: Vec<u32>,
    /// Handlers, which are laid out after the continuations.
    pub landings: Vec<Landing>,
    /// The first instruction of the cycle that is being translated.
    cycle: Option<u32>,
    runs_once: bool,
    /// In Bril, these parameters each have a flag, after all of their continuation's.
    pub maybe_unset: AHashSet<Var>,
    flags: AHashMap<Var, Slot>,
}

pub(super) fn translate<'a>(program: &mut Translator<'a>, pending: &Pending<'a>) {
    let (function, entry) = (pending.function, program.code.instrs.len());
    let first_table = program.code.tables.len();
    program.code.routines[pending.routine as usize].entry = entry as u32;
    let scope = Scope {
        top: 0,
        roots: NONE,
    };
    let mut emitter = Emitter {
        function,
        cfg: Cfg::new(function),
        scope,
        meta: function.meta.clone(),
        ends: vec![scope; function.conts.len()],
        labels: vec![0; function.conts.len()],
        landings: Vec::new(),
        cycle: None,
        runs_once: pending.routine == program.top_routines[Program::MAIN]
            && !program.survey.is_main_called,
        maybe_unset: if program.code.dialect == Dialect::Bril {
            Unset::new(function).into_parameters()
        } else {
            AHashSet::new()
        },
        flags: AHashMap::new(),
        program,
    };
    let components = emitter.cfg.components();
    let mut following = components.iter().flat_map(|(members, _)| members).skip(1);
    for (members, is_cycle) in &components {
        emitter.cycle = is_cycle.then(|| emitter.pc());
        for &id in members {
            emitter.enter(id, &pending.unpacked);
            emitter.cont(id, following.next().copied());
        }
    }
    for Landing { label, top, to } in std::mem::take(&mut emitter.landings) {
        emitter.place(label);
        emitter.scope.top = top;
        emitter.land(to, 1);
    }
    emitter.resolve(entry, first_table);
}

impl Emitter<'_, '_> {
    fn enter(&mut self, id: ContId, unpacked: &[Var]) {
        self.place(id.index() as Target);
        self.scope = self.scope_before(id);
        let params = &self.function[id].params;
        params.iter().for_each(|&param| self.bind(param));
        for param in params {
            if self.maybe_unset.contains(param) {
                self.flags.insert(*param, Slot::local(self.scope.top));
                self.scope.top += 1;
            }
        }
        if id == ContId::ENTRY && !unpacked.is_empty() {
            self.emit(Instr::Unpack {
                to: self.scope.top,
                count: unpacked.len() as u32 - 1,
            });
            unpacked.iter().for_each(|&var| self.bind(var));
        }
        params.iter().for_each(|&param| self.publish(param));
    }

    pub fn scope_before(&self, id: ContId) -> Scope {
        self.ends[self.cfg.dominator(id).index()]
    }

    /// Fixes the scope in which the continuations below `id` start.
    pub fn end_body(&mut self, id: ContId) {
        self.ends[id.index()] = self.scope;
    }

    pub fn pc(&self) -> u32 {
        self.program.code.instrs.len() as u32
    }

    pub fn new_label(&mut self) -> Target {
        self.labels.push(0);
        self.labels.len() as Target - 1
    }

    pub fn place(&mut self, label: Target) {
        self.labels[label as usize] = self.pc();
    }

    /// Whether a continuation has been laid out already.
    pub fn is_behind(&self, id: ContId) -> bool {
        id.is_local() && self.labels[id.index()] != 0
    }

    /// Adds an instruction. What it binds must be in scope already.
    pub fn emit(&mut self, instr: Instr) {
        let site = Site {
            scope: self.scope.roots,
            horizon: self.cycle.unwrap_or(self.pc() + 1),
            handler: NONE,
            top: self.scope.top,
            meta: self.meta.clone(),
        };
        self.program.code.sites.push(site);
        self.program.code.instrs.push(instr);
        self.reserve(self.scope.top);
    }

    /// Makes sure that the frame has a few slots from `top` on.
    pub fn reserve(&mut self, top: u32) {
        self.program.code.headroom = self.program.code.headroom.max(top + 2);
    }

    pub fn trap(&mut self, cause: String) {
        self.program.code.messages.push(cause);
        self.emit(Instr::Trap {
            message: self.program.code.messages.len() as u32 - 1,
        });
    }

    /// Gives a variable the next slot.
    pub fn bind(&mut self, var: Var) {
        let mut place = Place {
            slot: Slot::local(self.scope.top),
            root: NONE,
        };
        if self.program.vars.kind(var).is_traced() {
            let roots = &mut self.program.code.roots;
            roots.push(Root {
                offset: self.scope.top,
                last_use: 0,
                outer: self.scope.roots,
            });
            place.root = roots.len() as u32 - 1;
            self.scope.roots = place.root;
        }
        self.program.places[var.index()] = place;
        self.scope.top += 1;
    }

    /// Whether the code that is being translated runs at most once.
    pub fn is_run_once(&self) -> bool {
        self.runs_once && self.cycle.is_none()
    }

    /// Makes a variable static if functions use it and it is bound only once in a run.
    pub fn publish(&mut self, var: Var) {
        let is_local = self.program.places[var.index()].slot.is_local();
        if self.is_run_once() && is_local && self.program.survey.is_captured[var.index()] {
            let slot = self
                .program
                .new_static(0, self.program.vars.kind(var).is_traced());
            let a = self.variable(var);
            self.emit(Instr::SetStatic {
                index: slot.offset,
                a,
            });
            self.program.places[var.index()] = Place::fixed(slot);
        }
    }

    pub fn variable(&mut self, var: Var) -> Slot {
        let (Place { slot, root }, pc) = (self.program.places[var.index()], self.pc());
        if root != NONE {
            self.program.code.roots[root as usize].last_use = pc;
        }
        slot
    }

    /// The slot of an operand that is only passed on.
    pub fn pass(&mut self, operand: &Operand) -> Slot {
        match operand {
            Operand::Var(var) => self.variable(*var),
            Operand::Const(constant) => self.program.constant(constant),
        }
    }

    /// The slot of an operand that is used, and so must be set.
    pub fn read(&mut self, operand: &Operand) -> Slot {
        if let Some(a) = self.flag(operand) {
            self.emit(Instr::CheckSet { a });
        }
        self.pass(operand)
    }

    /// The slot that tells whether an operand is set, unless it is sure to be.
    pub fn flag(&mut self, operand: &Operand) -> Option<Slot> {
        match operand {
            Operand::Var(var) => self.flags.get(var).copied(),
            Operand::Const(Const::Undef(_)) if self.program.code.dialect == Dialect::Bril => {
                Some(self.program.word_slot(0, false))
            }
            Operand::Const(_) => None,
        }
    }

    pub fn read_all(&mut self, operands: &[Operand]) -> Vec<Slot> {
        operands.iter().map(|operand| self.read(operand)).collect()
    }

    pub fn list(&mut self, slots: &[Slot]) -> List {
        self.reserve(self.scope.top + slots.len() as u32);
        let operands = &mut self.program.code.operands;
        let start = operands.len() as u32;
        operands.extend(slots);
        List {
            start,
            end: operands.len() as u32,
        }
    }

    /// Replaces labels with their instructions.
    fn resolve(&mut self, entry: usize, first_table: usize) {
        let resolve = |target: &mut Target| *target = self.labels[*target as usize];
        let code = &mut self.program.code;
        for instr in &mut code.instrs[entry..] {
            match instr {
                Instr::Goto { target, .. } | Instr::Jump { target, .. } => resolve(target),
                Instr::IfEq { ways, .. }
                | Instr::IfLt { ways, .. }
                | Instr::IfUlt { ways, .. }
                | Instr::IfInt { ways, .. } => {
                    [&mut ways.yes, &mut ways.no].into_iter().for_each(resolve)
                }
                _ => {}
            }
        }
        let handlers = code.sites[entry..].iter_mut().map(|site| &mut site.handler);
        handlers
            .filter(|handler| **handler != NONE)
            .for_each(resolve);
        for table in &mut code.tables[first_table..] {
            let sparse = table.sparse.iter_mut().map(|(_, target)| target);
            sparse
                .chain(&mut table.dense)
                .chain([&mut table.default])
                .for_each(resolve);
        }
    }
}

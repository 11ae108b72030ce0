//! Jumps, switches and calls.

use trielog_runtime::ocaml;

use super::function::{Emitter, Landing};
use crate::interp::code::{Instr, List, NONE, Slot, Table, Target, Ways, curried_signature};
use crate::ir::{
    Const, Cont, ContId, Edge, Exit, IntOp, Kind, Let, Meta, Operand, Prim, Stmt, Width,
};
use crate::prims::word;

/// The arms of a switch that need instructions of their own. `None` is one that no case takes.
type Stubs<'a> = Vec<(Target, Option<&'a Edge>)>;

impl<'a> Emitter<'_, 'a> {
    /// Translates a body and its exit. `next` is laid out straight after it.
    pub fn cont(&mut self, id: ContId, next: Option<ContId>) {
        let function = self.function;
        let (cont, mut cost) = (&function[id], 0);
        let test = self.fused_test(cont);
        for stmt in &cont.body[..cont.body.len() - usize::from(test.is_some())] {
            match stmt {
                Stmt::Let(binding) => self.binding(binding),
                Stmt::Functions(group) => self.functions(group),
            }
            cost += if let Stmt::Functions(group) = stmt {
                group.len() as u32
            } else {
                1
            };
        }
        self.end_body(id);
        self.meta = test.map_or(&cont.exit_meta, |test| &test.meta).clone();
        cost += u32::from(test.is_some()) + u32::from(!cont.exit_meta.has(Meta::FREE));
        let is_call = matches!(cont.exit, Exit::Call { .. });
        if cost == 0 && (is_call || cont.exit.targets().any(|to| self.is_behind(to))) {
            self.emit(Instr::Burn);
        }
        match &cont.exit {
            Exit::Jump(edge) => self.edge(edge, cost),
            Exit::Switch { on, cases, default } => {
                self.switch(on, test, cases, default.as_ref(), cost)
            }
            &Exit::Call {
                ref callee,
                ref args,
                ret,
                exn,
            } => {
                let is_tail = self.call(callee, args, (ret, exn), cost);
                if !(is_tail || Some(ret) == next && self.is_in_place(ret)) {
                    self.land(ret, self.results(ret).len());
                }
            }
            Exit::Unreachable => self.trap("unreachable code was reached".into()),
        }
    }

    /// The last binding, if only the switch uses it and one instruction can do both.
    fn fused_test(&self, cont: &'a Cont) -> Option<&'a Let> {
        let (Some(Stmt::Let(last)), Exit::Switch { on, .. }) = (cont.body.last(), &cont.exit)
        else {
            return None;
        };
        let (var, survey) = (on.var()?, &self.program.survey);
        let fuses = matches!(last.prim, Prim::IsInt | Prim::GetTag)
            || matches!(last.prim, Prim::Int(op, _) if op.is_comparison());
        let is_private = survey.uses[var.index()] == 1 && !survey.is_captured[var.index()];
        (fuses && last.var == Some(var) && is_private).then_some(last)
    }

    fn edge(&mut self, edge: &Edge, cost: u32) {
        if !edge.to.is_local() {
            let slots = self.read_all(&edge.args);
            return self.transfer(edge.to, slots, cost);
        }
        let mut slots: Vec<_> = edge.args.iter().map(|arg| self.pass(arg)).collect();
        for (arg, param) in edge.args.iter().zip(&self.function[edge.to].params) {
            if self.maybe_unset.contains(param) {
                slots.push(
                    self.flag(arg)
                        .unwrap_or_else(|| self.program.word_slot(1, false)),
                );
            }
        }
        self.transfer(edge.to, slots, cost);
    }

    /// Whether a continuation finds the results of a call where it wants them.
    fn is_in_place(&self, to: ContId) -> bool {
        to.is_local() && self.scope_before(to).top == self.scope.top && self.flag_count(to) == 0
    }

    fn flag_count(&self, to: ContId) -> usize {
        let params = if to.is_local() {
            &self.function[to].params[..]
        } else {
            &[]
        };
        params
            .iter()
            .filter(|param| self.maybe_unset.contains(param))
            .count()
    }

    /// Passes on the results of a call.
    pub fn land(&mut self, to: ContId, count: usize) {
        let mut slots: Vec<_> = (self.scope.top..).take(count).map(Slot::local).collect();
        slots.resize(
            count + self.flag_count(to),
            self.program.word_slot(1, false),
        );
        self.scope.top += count as u32;
        self.transfer(to, slots, 0);
    }

    fn transfer(&mut self, to: ContId, mut slots: Vec<Slot>, cost: u32) {
        let instr = match (to, &slots[..]) {
            (ContId::RAISE, &[a]) => Instr::Raise { a, cost },
            (ContId::RETURN, &[a]) => Instr::Return { a, cost },
            (ContId::RETURN | ContId::RAISE, _) => Instr::ReturnAll {
                args: self.moves(slots, 0),
                cost,
            },
            _ => {
                let (target, first) = (to.index() as Target, self.scope_before(to).top);
                while slots
                    .last()
                    .is_some_and(|&last| last == Slot::local(first + slots.len() as u32 - 1))
                {
                    slots.pop();
                }
                if slots.is_empty() {
                    Instr::Goto { target, cost }
                } else {
                    Instr::Jump {
                        to: first,
                        args: self.moves(slots, first),
                        target,
                        cost,
                    }
                }
            }
        };
        self.emit(instr);
    }

    /// Saves those of `slots` that copying them in order, from `first` on, would overwrite too soon.
    fn moves(&mut self, mut slots: Vec<Slot>, first: u32) -> List {
        let mut spare = self.scope.top.max(first + slots.len() as u32);
        for index in 0..slots.len() {
            let a = slots[index];
            let earlier = a.offset.wrapping_sub(first) as usize;
            if a.is_local() && earlier < index && slots[earlier] != a {
                self.emit(Instr::Move { to: spare, a });
                slots[index] = Slot::local(spare);
                spare += 1;
            }
        }
        self.reserve(spare);
        self.list(&slots)
    }

    fn arm(&mut self, edge: Option<&'a Edge>, stubs: &mut Stubs<'a>) -> Target {
        if let Some(edge) = edge.filter(|edge| edge.to.is_local() && edge.args.is_empty()) {
            return edge.to.index() as Target;
        }
        let label = self.new_label();
        stubs.push((label, edge));
        label
    }

    fn switch(
        &mut self,
        on: &Operand,
        test: Option<&Let>,
        cases: &'a [(i64, Edge)],
        default: Option<&'a Edge>,
        cost: u32,
    ) {
        let (kind, mut stubs) = (self.program.vars.kind_of(on), Stubs::new());
        let slots = self.read_all(test.map_or(std::slice::from_ref(on), |test| &test.args));
        let (a, b, prim) = (slots[0], slots[slots.len() - 1], test.map(|test| test.prim));
        let shift = u32::from(kind.fits(Kind::VALUE));
        let mut ways = |key: i64, other: Option<i64>| {
            let case = |key| {
                cases
                    .iter()
                    .find(|case| case.0 == key)
                    .map(|(_, edge)| edge)
            };
            let (yes, no) = (case(key).or(default), other.and_then(case).or(default));
            Ways {
                yes: self.arm(yes, &mut stubs),
                no: self.arm(no, &mut stubs),
                cost,
            }
        };
        let instr = match (prim, cases) {
            (Some(Prim::Int(op, width)), _) => {
                let is_negated = matches!(op, IntOp::Ne | IntOp::Le | IntOp::Ge);
                let (a, b) = if matches!(op, IntOp::Gt | IntOp::Le) {
                    (b, a)
                } else {
                    (a, b)
                };
                let ways = ways((!is_negated).into(), Some(is_negated.into()));
                let guard = u8::from(width == Width::I63);
                match op {
                    IntOp::Eq | IntOp::Ne => Instr::IfEq { a, b, ways },
                    IntOp::Ult => Instr::IfUlt { guard, a, b, ways },
                    _ => Instr::IfLt { guard, a, b, ways },
                }
            }
            (Some(Prim::IsInt), _) => Instr::IfInt {
                a,
                ways: ways(1, Some(0)),
            },
            (None, _) if kind == Kind::BOOL => Instr::IfEq {
                a,
                ways: ways(0, Some(1)),
                b: self.program.word_slot(word::of_bool(false), false),
            },
            (None, &[(key, _)]) => Instr::IfEq {
                a,
                ways: ways(key, None),
                b: self.program.word_slot((key << shift) as u64, false),
            },
            _ => {
                let default = self.arm(default, &mut stubs);
                let mut table = Table {
                    dense: Vec::new(),
                    sparse: Vec::new(),
                    default,
                    shift,
                };
                for (key, edge) in cases {
                    let target = self.arm(Some(edge), &mut stubs);
                    if (0..16 + 8 * cases.len() as i64).contains(key) {
                        table.dense.resize(*key as usize, default);
                        table.dense.push(target);
                    } else {
                        table.sparse.push((*key, target));
                    }
                }
                self.program.code.tables.push(table);
                let table = self.program.code.tables.len() as u32 - 1;
                Instr::Switch {
                    on_tag: prim.is_some(),
                    a,
                    table,
                    cost,
                }
            }
        };
        self.emit(instr);
        for (label, edge) in stubs {
            self.place(label);
            match edge {
                Some(edge) => self.edge(edge, 0),
                None => self.trap("no case of the switch matches".into()),
            }
        }
    }

    fn results(&self, ret: ContId) -> Vec<Kind> {
        self.function.kinds_taken(ret, self.program.vars)
    }

    /// Tells whether the call never comes back here.
    fn call(
        &mut self,
        callee: &Operand,
        args: &[Operand],
        exits: (ContId, ContId),
        cost: u32,
    ) -> bool {
        let kinds = args
            .iter()
            .map(|arg| self.program.vars.kind_of(arg))
            .collect();
        let signature = self.program.signature(kinds, self.results(exits.0));
        let (slots, top) = (self.read_all(args), self.scope.top);
        let mut is_tail = exits == (ContId::RETURN, ContId::RAISE);
        let instr = if let Operand::Const(Const::External(name)) = callee {
            let found = ocaml::external(name);
            let Some(external) =
                found.filter(|found| curried_signature(found.arity as u32) == signature)
            else {
                self.trap(match found {
                    Some(found) => format!("`{name}` takes {} values and gives one", found.arity),
                    None => format!("the external `{name}` is not supported"),
                });
                return true;
            };
            is_tail = false;
            Instr::External {
                top,
                args: self.list(&slots),
                cost,
                external,
            }
        } else {
            let known = match callee {
                Operand::Var(var) => self.program.local_routines.get(var),
                Operand::Const(Const::Function(name)) => self.program.top_routines.get(name),
                Operand::Const(_) => None,
            };
            let routines = &self.program.code.routines;
            let known = known
                .copied()
                .filter(|&known| routines[known as usize].signature == signature);
            let (closure, top) = (self.read(callee), if is_tail { 0 } else { top });
            let args = self.moves(slots, top);
            match known {
                Some(routine) if is_tail => Instr::TailCall {
                    args,
                    closure,
                    routine,
                    cost,
                },
                Some(routine) => Instr::Call {
                    top,
                    args,
                    closure,
                    routine,
                    cost,
                },
                None => Instr::Apply {
                    is_tail,
                    top,
                    args,
                    closure,
                    signature,
                    cost,
                },
            }
        };
        let handler = match exits.1 {
            ContId::RAISE => NONE,
            to if self.is_in_place(to) => to.index() as Target,
            to => {
                let label = self.new_label();
                self.landings.push(Landing { label, top, to });
                label
            }
        };
        let pc = self.pc() as usize;
        self.emit(instr);
        self.program.code.sites[pc].handler = handler;
        is_tail
    }
}

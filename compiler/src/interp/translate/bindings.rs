//! Primitives and local functions.

use ahash::{AHashMap, AHashSet};

use super::Place;
use super::function::Emitter;
use crate::interp::code::{Group, Instr, Slot};
use crate::ir::{Const, Data, Function, IntOp, Let, Op, Operand, Prim, Var, Width};
use crate::prims::word;

impl<'a> Emitter<'_, 'a> {
    pub fn binding(&mut self, binding: &Let) {
        self.meta = binding.meta.clone();
        let (slots, to) = (self.read_all(&binding.args), self.scope.top);
        let same = match (binding.prim, &binding.args[..]) {
            (Prim::Nop, _) => return,
            (Prim::Id | Prim::Op(Op::Opaque), [Operand::Var(var)]) => {
                Some(self.program.places[var.index()])
            }
            (Prim::Id | Prim::Op(Op::Opaque), _) => Some(Place::fixed(slots[0])),
            (Prim::WideLiteral(n), _) => Some(Place::fixed(self.program.constant(&Const::I64(n)))),
            (Prim::GetGlobal(index, kind), _) => {
                Some(Place::fixed(self.program.global(index, kind)))
            }
            (Prim::MakeBlock { tag, .. }, []) => Some(self.empty_block(tag)),
            (Prim::MakeFloats, []) => Some(self.empty_block(0)),
            _ => None,
        };
        match (binding.var, same) {
            (Some(var), Some(place)) => self.program.places[var.index()] = place,
            (var, _) => {
                let instr = self.instruction(binding, to, &slots);
                var.into_iter().for_each(|var| self.bind(var));
                self.emit(instr);
            }
        }
        binding.var.into_iter().for_each(|var| self.publish(var));
    }

    /// As in OCaml, there is one for each tag.
    fn empty_block(&mut self, tag: u8) -> Place {
        Place::fixed(self.program.constant(&Data::Block(tag, Vec::new()).into()))
    }

    fn instruction(&mut self, binding: &Let, to: u32, slots: &[Slot]) -> Instr {
        let vars = self.program.vars;
        match (binding.prim, slots) {
            (Prim::Int(op, width), &[a, b]) => {
                let guard = u8::from(width == Width::I63);
                match (op, width) {
                    (IntOp::Add, Width::I63 | Width::I64) => Instr::Add { guard, to, a, b },
                    (IntOp::Sub, Width::I63 | Width::I64) => Instr::Sub { guard, to, a, b },
                    (IntOp::Eq | IntOp::Ne, _) | (_, Width::I64 | Width::I32) => Instr::Int {
                        op,
                        width,
                        to,
                        a,
                        b,
                    },
                    _ => Instr::Int63 { op, to, a, b },
                }
            }
            (Prim::Op(op), &[a, b] | &[a @ b]) if let Some(apply) = word::evaluator(op) => {
                let guard = u8::from(binding.prim.needs_guard());
                Instr::Word {
                    guard,
                    to,
                    a,
                    b,
                    apply,
                }
            }
            (Prim::IsInt, &[a]) => Instr::IsInt { to, a },
            (Prim::GetTag, &[a]) => Instr::GetTag { to, a },
            (Prim::Field { index, .. }, &[a]) => Instr::Field { to, a, index },
            (Prim::SetField(index), &[a, b]) => Instr::SetField { a, index, b },
            (Prim::Box(boxed), &[a]) => Instr::Box {
                shape: boxed.shape(),
                to,
                a,
            },
            (Prim::Unbox(boxed), &[a]) => Instr::Unbox {
                shape: boxed.shape(),
                to,
                a,
            },
            (Prim::MakeBlock { tag, .. }, &[a, b]) => Instr::Pair { tag, to, a, b },
            (Prim::MakeBlock { tag, .. }, _) => Instr::Block {
                tag,
                to,
                args: self.list(slots),
            },
            (Prim::SetGlobal(index), &[a]) => {
                let slot = self.program.global(index, vars.kind_of(&binding.args[0]));
                Instr::SetStatic {
                    index: slot.offset,
                    a,
                }
            }
            (Prim::Op(Op::Length), &[a]) => Instr::Length { to, a },
            (Prim::Op(Op::Get | Op::GetFixed), &[a, b]) => Instr::Get { to, a, b },
            (Prim::Op(Op::Set), &[a, b, c]) => Instr::Set { a, b, c },
            (Prim::Op(Op::GetAny), &[a, b]) => Instr::GetAny { to, a, b },
            (Prim::Op(Op::SetAny), &[a, b, c]) => Instr::SetAny { a, b, c },
            (Prim::Op(Op::GetFloat), &[a, b]) => Instr::GetFloat { to, a, b },
            (Prim::Op(Op::SetFloat), &[a, b, c]) => Instr::SetFloat { a, b, c },
            (Prim::Op(Op::BytesLength), &[a]) => Instr::BytesLength { to, a },
            (Prim::Op(Op::GetByte), &[a, b]) => Instr::GetByte { to, a, b },
            (Prim::Op(Op::SetByte), &[a, b, c]) => Instr::SetByte { a, b, c },
            (prim, _) => {
                let slow_prims = &mut self.program.code.slow_prims;
                slow_prims.push((
                    prim,
                    binding.args.iter().map(|arg| vars.kind_of(arg)).collect(),
                ));
                Instr::Slow {
                    to,
                    index: slow_prims.len() as u32 - 1,
                    args: self.list(slots),
                }
            }
        }
    }

    pub fn functions(&mut self, group: &'a [(Var, Function)]) {
        let open = self.needing_closures(group);
        let (open, closed): (Vec<_>, Vec<_>) =
            group.iter().partition(|(var, _)| open.contains(var));
        for (var, function) in closed {
            let routine = self.program.declare(function, Vec::new());
            let closure = self.program.static_closure(routine);
            self.program.places[var.index()] = Place::fixed(self.program.word_slot(closure, true));
            self.program.local_routines.insert(*var, routine);
        }
        if open.is_empty() {
            return;
        }
        let (to, vars) = (self.scope.top, self.program.vars);
        open.iter().for_each(|(var, _)| self.bind(*var));
        let (mut members, mut shared, mut words) = (Vec::new(), AHashSet::new(), 0);
        for (var, function) in &open {
            let mut captured = self.program.survey.free[var].clone();
            captured.retain(|free| self.program.places[free.index()].slot.is_local());
            captured.sort_by_key(|&free| !vars.kind(free).is_traced());
            let slots: Vec<_> = captured.iter().map(|&free| self.variable(free)).collect();
            shared.extend(
                slots
                    .iter()
                    .map(|slot| slot.offset)
                    .filter(|&offset| offset < to),
            );
            words += if function.params().len() > 1 { 4 } else { 3 };
            captured.insert(0, *var);
            let routine = self.program.declare(function, captured);
            self.program.local_routines.insert(*var, routine);
            members.push((routine, self.list(&slots)));
        }
        let groups = &mut self.program.code.groups;
        groups.push(Group {
            members,
            words: words + shared.len() as u64,
        });
        let group = groups.len() as u32 - 1;
        self.emit(Instr::Closures { to, group });
        open.iter().for_each(|(var, _)| self.publish(*var));
    }

    /// The functions that need a new closure each time: those that use a variable of the frame, those
    /// that could be told from their earlier closures, and those that use any of these.
    fn needing_closures(&self, group: &[(Var, Function)]) -> AHashSet<Var> {
        let mut users: AHashMap<_, _> = group.iter().map(|(var, _)| (*var, Vec::new())).collect();
        let mut todo = Vec::new();
        for (var, _) in group {
            if !self.is_run_once() && self.program.survey.exposed.contains(*var) {
                todo.push(*var);
            }
            for free in &self.program.survey.free[var] {
                match users.get_mut(free) {
                    Some(users) => users.push(*var),
                    None if self.program.places[free.index()].slot.is_local() => todo.push(*var),
                    None => {}
                }
            }
        }
        let mut open = AHashSet::new();
        while let Some(var) = todo.pop() {
            open.insert(var);
            todo.extend(users.remove(&var).into_iter().flatten());
        }
        open
    }
}

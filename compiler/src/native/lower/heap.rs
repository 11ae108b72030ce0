//! Allocation and the write barrier.
//!
//! The pinned register holds the value of the newest object, and moves down. The objects of one continuation are
//! allocated together.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{BlockArg, InstBuilder, Type, Value};
use cranelift_codegen::isa::CallConv;
use trielog_runtime::heap::{Header, MAX_NURSERY_BYTES, Shape};
use trielog_runtime::image::{DATA, Image, NURSERY, RAISED_AND_FULL};

use super::Lowerer;
use crate::ir::{Kind, Let, Meta, Op, Operand, Prim, lets};

/// The most roots that an allocation saves on its cold path. More would not stay in registers anyway, and saving
/// them once keeps the code linear.
const MAX_UNSAVED: usize = 12;

/// Whether the runtime allocates for a primitive, after which the collector may run.
pub(super) fn allocates_in_runtime(prim: Prim) -> bool {
    matches!(prim, Prim::Op(op) if matches!(op, Op::Duplicate | Op::ToArray) || matches!(op.result(), Some(Kind::BIG | Kind::STR)))
}

pub(super) fn may_collect(prim: Prim) -> bool {
    matches!(
        prim,
        Prim::MakeBlock { .. } | Prim::MakeFloats | Prim::Box(_) | Prim::Wrap
    ) || allocates_in_runtime(prim)
}

impl Lowerer<'_, '_> {
    /// That of the object which a binding makes in place, if it makes one.
    pub(super) fn header(&self, Let { prim, args, .. }: &Let) -> Option<Header> {
        Some(match *prim {
            _ if args.is_empty() => return None,
            Prim::MakeBlock { tag, .. } => Header::block(tag, args.len()),
            Prim::MakeFloats => Header::new(Shape::Floats, args.len()),
            Prim::Box(boxed) => Header::new(boxed.shape(), 1),
            Prim::Wrap if !self.kind_of(&args[0]).is_traced() => Header::new(Shape::Int64, 1),
            _ => return None,
        })
    }

    pub(super) fn make(&mut self, header: Header, args: &[Operand]) -> Value {
        let (base, left) = self.room.take().unwrap_or_else(|| {
            let rest = lets(&self.function[self.at].body[self.position..]);
            let together = rest.take_while(|binding| !allocates_in_runtime(binding.prim));
            let bytes = together
                .filter_map(|it| self.header(it))
                .map(|it| 8 + 8 * it.count())
                .sum();
            self.forget_dead(self.position);
            (self.reserve(bytes, None).0, bytes)
        });
        let left = left - 8 - 8 * header.count();
        self.room = (left > 0).then_some((base, left));
        let word = self.out.int(header.0 as i64);
        self.out.store(word, base, left as i32 + Header::OFFSET);
        for (arg, offset) in args
            .iter()
            .zip((left as i32 + Header::FIELDS_OFFSET..).step_by(8))
        {
            let value = self.read(arg);
            let value = if self.out.type_of(value).bits() == 64 {
                value
            } else {
                self.out.word_of(value)
            };
            self.out.store(value, base, offset);
        }
        self.out.add(base, left as i64)
    }

    /// Takes `bytes` from the nursery, and gives the value of the lowest object there. With no bytes, it only
    /// collects if the runtime has asked for that. `extra` is one more root, and is given back.
    fn reserve(&mut self, bytes: usize, extra: Option<Value>) -> (Value, Option<Value>) {
        self.state.reloaded.clear();
        if self
            .state
            .roots
            .values()
            .filter(|held| held.slot.is_none())
            .count()
            > MAX_UNSAVED
        {
            self.save_all();
        }
        let mut slots = self.state.slots();
        let mut roots: Vec<u32> = self
            .state
            .roots
            .values()
            .filter_map(|held| held.slot)
            .collect();
        // What is saved is loaded again when it is next used, so only the rest passes through both paths.
        let saved = self
            .state
            .roots
            .values_mut()
            .filter(|held| held.slot.is_some());
        saved.for_each(|held| held.value = None);
        let unsaved: Vec<_> = self
            .state
            .roots
            .values()
            .filter_map(|held| held.value)
            .chain(extra)
            .collect();

        let (collect, after) = (self.out.cold_block(), self.out.next_block());
        let base = self.lowered_pointer(bytes);
        let is_full = self.out.compare(
            IntCC::UnsignedLessThanOrEqual,
            base,
            NURSERY as i64 + i64::from(bytes == 0),
        );
        let passed: Vec<_> = [base]
            .iter()
            .chain(&unsaved)
            .copied()
            .map(BlockArg::Value)
            .collect();
        self.out.ins().brif(is_full, collect, &[], after, &passed);

        self.out.enter(collect);
        let first = roots.len();
        for &value in &unsaved {
            roots.push(slots.take(None));
            self.store_in_slot(value, roots[roots.len() - 1]);
        }
        let wanted = self.out.int(bytes as i64);
        let call = self
            .out
            .call_stub("trielog_collect", CallConv::PreserveAll, &[wanted], &[]);
        let mut moved = vec![self.lowered_pointer(bytes)];
        for &slot in &roots[first..] {
            let address = self.out.slot(slot);
            moved.push(self.out.load(I64, address, 0));
        }
        self.out.safepoint(call, roots);
        self.out.jump(after, &moved);

        self.out.enter(after);
        let base = self.out.param(after, I64);
        for value in self
            .state
            .roots
            .values_mut()
            .filter_map(|held| held.value.as_mut())
        {
            *value = self.out.param(after, I64);
        }
        if bytes > 0 {
            self.out.ins().set_pinned_reg(base);
        }
        (base, extra.map(|_| self.out.param(after, I64)))
    }

    fn lowered_pointer(&mut self, bytes: usize) -> Value {
        let pointer = self.out.ins().get_pinned_reg(I64);
        self.out.add(pointer, -(bytes as i64))
    }

    /// Calls a function of the runtime that allocates, and whose first result is a value, and then lets the
    /// collector run. The roots that only the call needs are dead by then.
    pub(super) fn call_allocating(
        &mut self,
        name: &str,
        args: &[Value],
        results: &[Type],
    ) -> Vec<Value> {
        let shared = (DATA + offset_of!(Image, allocation)) as i64;
        let (pointer, address) = (self.out.ins().get_pinned_reg(I64), self.out.int(shared));
        self.out.store(pointer, address, 0);
        let mut results = self.out.call_c(name, args, results);
        let address = self.out.int(shared);
        let pointer = self.out.load(I64, address, 0);
        self.out.ins().set_pinned_reg(pointer);
        self.forget_dead(self.position + 1);
        results[0] = self.reserve(0, Some(results[0])).1.unwrap_or(results[0]);
        results
    }

    /// Collects if an external that has raised `exception` says so in its `status`, and gives the exception.
    pub(super) fn collect_if_asked(&mut self, status: Value, exception: Value) -> Value {
        let is_asked = self
            .out
            .compare(IntCC::Equal, status, RAISED_AND_FULL as i64);
        let (pointer, exhausted) = (
            self.out.ins().get_pinned_reg(I64),
            self.out.int(NURSERY as i64 + 1),
        );
        let pointer = self.out.ins().select(is_asked, exhausted, pointer);
        self.out.ins().set_pinned_reg(pointer);
        self.reserve(0, Some(exception)).1.unwrap_or(exception)
    }

    /// Stores an operand at an offset from an address within an object, and notes a young object in an old one.
    pub(super) fn store_value(
        &mut self,
        address: Value,
        offset: i32,
        operand: &Operand,
        meta: &Meta,
    ) {
        let value = self.read(operand);
        if operand.var().is_some_and(|var| self.survey.is_root(var)) && !meta.has(Meta::INTEGER) {
            let [is_young, note, store] = [(); 3].map(|()| self.out.next_block());
            self.out.set_cold(note);
            let is_old = self
                .out
                .compare(IntCC::UnsignedGreaterThanOrEqual, address, DATA as i64);
            self.out.branch(is_old, is_young, store);
            self.out.enter(is_young);
            let index = self.out.index_from(value, NURSERY as i64 + 1);
            let is_within =
                self.out
                    .compare(IntCC::UnsignedLessThan, index, MAX_NURSERY_BYTES as i64 / 2);
            self.out.branch(is_within, note, store);
            self.out.enter(note);
            let field = self.out.add(address, offset.into());
            self.out
                .call_stub("trielog_remember", CallConv::PreserveAll, &[field], &[]);
            self.out.jump(store, &[]);
            self.out.enter(store);
        }
        self.out.store(value, address, offset);
    }
}

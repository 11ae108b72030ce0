//! Primitives on objects and cells. Those on numbers are in `numbers.rs`.

use std::iter::repeat_n;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use trielog_runtime::heap::Header;

use super::builder::type_of;
use super::{Lowerer, heap};
use crate::ir::{Const, Data, Kind, Let, Op, Prim};

const FIELDS: i32 = Header::FIELDS_OFFSET;

impl Lowerer<'_, '_> {
    pub(super) fn binding(&mut self, binding: &Let) {
        if binding
            .var
            .is_some_and(|var| self.flow.reloaded.contains_key(&var))
        {
            return;
        }
        if let (Some(value), Some(var)) = (self.primitive(binding), binding.var) {
            let value = if self.out.type_of(value) == I8 {
                self.conditions.insert(var, value);
                let bit = self.out.ins().uextend(I64, value);
                self.out.doubled(bit)
            } else {
                value
            };
            self.define(var, value);
        }
    }

    /// A bool may be given as a condition, which has 8 bits.
    pub(super) fn primitive(&mut self, binding: &Let) -> Option<Value> {
        let Let {
            prim, args, meta, ..
        } = binding;
        if let Some(header) = self.header(binding) {
            return Some(self.make(header, args));
        }
        let values = self.read_all(args);
        let kind = binding
            .var
            .map_or(Kind::VALUE, |var| self.survey.program.vars.kind(var));
        let empty = |tag| Const::from(Data::Block(tag, Vec::new())).into();
        Some(match (*prim, &values[..]) {
            (Prim::Nop, _) => return None,
            (Prim::Unwrap(kind), &[wrapped]) if !kind.is_traced() => {
                self.out.load(type_of(kind), wrapped, FIELDS)
            }
            (Prim::Id | Prim::Op(Op::Opaque) | Prim::Wrap | Prim::Unwrap(_), &[value]) => value,
            (Prim::WideLiteral(n), _) => self.out.int(n),
            (Prim::MakeBlock { tag, .. }, _) => self.read(&empty(tag)),
            (Prim::MakeFloats, _) => self.read(&empty(0)),
            (Prim::Int(op, width), &[a, b]) => self.integers(op, width, [a, b], binding),
            (Prim::IsInt, &[value]) => {
                let bit = self.out.mask(value, 1);
                self.out.compare(IntCC::Equal, bit, 0)
            }
            (Prim::GetTag, &[block]) => {
                let tag = self.out.load_unsigned(I8, block, Header::TAG_OFFSET);
                self.tags.extend(binding.var.map(|var| (var, tag)));
                self.out.doubled(tag)
            }
            (Prim::Field { index, .. }, &[block]) => self.out.load(I64, block, field_offset(index)),
            (Prim::SetField(index), &[block, _]) => {
                self.store_value(block, field_offset(index), &args[1], meta);
                return None;
            }
            (Prim::Unbox(_), &[boxed]) => self.out.load(type_of(kind), boxed, FIELDS),
            (Prim::GetGlobal(index, _), _) => {
                let address = self.out.int(self.data.global(index, kind) as i64);
                self.out.load(type_of(kind), address, 0)
            }
            (Prim::SetGlobal(index), &[value]) => {
                let address = self
                    .out
                    .int(self.data.global(index, self.kind_of(&args[0])) as i64);
                self.out.store(value, address, 0);
                return None;
            }
            (Prim::Op(op), _)
                if op.params().first() == Some(&Kind::VALUE)
                    && let Some(done) = self.access(op, binding, &values) =>
            {
                return done;
            }
            (Prim::Op(op), _) if let Some(value) = self.operation(op, &values) => value,
            _ => return self.in_runtime(binding, kind, &values),
        })
    }

    /// An operation on an array or on bytes. The outer `None` is for any other.
    fn access(&mut self, op: Op, binding: &Let, values: &[Value]) -> Option<Option<Value>> {
        // An index is doubled, so an item of 8 bytes is 4 times as far.
        let mut item = |scale: Option<i64>| {
            let distance = match scale {
                Some(count) => self.out.shift_left(values[1], count),
                None => self.out.halved(values[1]),
            };
            self.out.ins().iadd(values[0], distance)
        };
        let address = match op {
            Op::Get | Op::GetFixed | Op::Set | Op::GetFloat | Op::SetFloat => item(Some(2)),
            Op::GetByte
            | Op::SetByte
            | Op::Get16
            | Op::Set16
            | Op::Get32
            | Op::Set32
            | Op::Get64
            | Op::Set64 => item(None),
            Op::Length | Op::BytesLength => values[0],
            Op::Duplicate => {
                return Some(Some(
                    self.call_allocating("caml_obj_dup", values, &[I64])[0],
                ));
            }
            Op::ToArray => {
                return Some(Some(
                    self.call_allocating("caml_make_array", values, &[I64])[0],
                ));
            }
            _ => return None,
        };
        let narrow = if matches!(op, Op::GetByte | Op::SetByte) {
            I8
        } else {
            I16
        };
        match op {
            Op::Set => self.store_value(address, FIELDS, &binding.args[2], &binding.meta),
            Op::SetFloat | Op::Set32 | Op::Set64 => self.out.store(values[2], address, FIELDS),
            Op::SetByte | Op::Set16 => {
                let n = self.out.halved(values[2]);
                let n = self.out.ins().ireduce(narrow, n);
                self.out.store(n, address, FIELDS);
            }
            _ => {}
        }
        Some(Some(match op {
            Op::Get | Op::GetFixed | Op::Get64 => self.out.load(I64, address, FIELDS),
            Op::GetFloat => self.out.load(F64, address, FIELDS),
            Op::Get32 => self.out.load(I32, address, FIELDS),
            Op::GetByte | Op::Get16 => {
                let n = self.out.load_unsigned(narrow, address, FIELDS);
                self.out.doubled(n)
            }
            Op::Length => self.out.load_unsigned(I32, address, Header::COUNT_OFFSET),
            Op::BytesLength => {
                let words = self.out.load_unsigned(I32, address, Header::COUNT_OFFSET);
                let padding = self.out.load_unsigned(I8, address, Header::PADDING_OFFSET);
                let bytes = self.out.shift_left(words, 3);
                self.out.ins().isub(bytes, padding)
            }
            _ => return Some(None),
        }))
    }

    /// Bril's memory and `print`, and the operations that have no code of their own.
    fn in_runtime(&mut self, binding: &Let, kind: Kind, values: &[Value]) -> Option<Value> {
        let place = self.data.complaint(&binding.meta, "");
        let mut args = vec![self.out.int(place as i64)];
        args.extend(values.iter().map(|&value| self.out.word_of(value)));
        let name = match binding.prim {
            Prim::Alloc(cell) => {
                args.push(self.out.int(cell.is_traced().into()));
                "trielog_alloc"
            }
            Prim::Free => "trielog_free",
            Prim::Load => "trielog_load",
            Prim::Store => "trielog_store",
            Prim::PtrAdd => "trielog_ptradd",
            Prim::Print => {
                let vars = &self.survey.program.vars;
                let kinds = self
                    .data
                    .kinds(binding.args.iter().map(|arg| vars.kind_of(arg)));
                let buffer = self
                    .out
                    .int(self.data.append(repeat_n(0, values.len())) as i64);
                (args.drain(1..).zip((0..).step_by(8)))
                    .for_each(|(word, offset)| self.out.store(word, buffer, offset));
                args.extend([self.out.int(kinds as i64), buffer]);
                "trielog_print"
            }
            Prim::Op(op) => {
                args.insert(1, self.out.int(op as i64));
                if heap::allocates_in_runtime(binding.prim) {
                    return Some(
                        self.call_allocating("trielog_evaluate_to_object", &args, &[I64])[0],
                    );
                }
                "trielog_evaluate"
            }
            prim => unreachable!("{prim:?} has code of its own"),
        };
        let word = self.out.call_c(name, &args, &[I64])[0];
        binding.var.map(|_| self.out.value_of(kind, word))
    }
}

/// No block has so many fields that this wraps.
pub(super) fn field_offset(index: u32) -> i32 {
    FIELDS.wrapping_add((index as i32).wrapping_mul(8))
}

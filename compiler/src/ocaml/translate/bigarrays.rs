//! Items of bigarrays whose kind and layout the dump gives, as accesses to their bytes.

use trielog_runtime::heap::Shape;
use trielog_runtime::ocaml::bigarray::{DATA, DIMENSIONS, Element, START};

use super::{Translator, UNIT, Value};
use crate::ir::{Boxed, Const, IntOp, Kind, Let, Op, Operand, Prim, Stmt, Width};
use crate::ocaml::lambda::{BigarrayAccess, Id};

impl Translator<'_> {
    pub(super) fn bigarray(&mut self, access: BigarrayAccess, ids: &[Id]) -> Option<Value> {
        let boxed = match access.element {
            Element::Float(_) => Some(Boxed::Float),
            Element::Boxed(Shape::Int32) => Some(Boxed::Int32),
            Element::Boxed(Shape::Int64) => Some(Boxed::Int64),
            Element::Boxed(_) => Some(Boxed::Native),
            _ => None,
        };
        let (ids, item) = match (ids.split_last()?, boxed) {
            _ if !access.writes => (ids, None),
            ((&item, ids), Some(boxed)) => (ids, Some(self.number(item, boxed)?)),
            ((&item, ids), None) => (ids, Some(self.value(item)?)),
        };
        let args = self.values(ids)?;
        let mut place = vec![
            self.fixed_field(&args[0], DATA),
            self.offset(access, &args[0], &args[1..])?,
        ];
        let Some(item) = item else {
            let item = self.read_item(access.element, place);
            return Some(boxed.map_or(Value::Plain(item.clone()), |boxed| {
                Value::Unboxed(boxed, item)
            }));
        };
        let item = match access.element {
            Element::Float(_) => self.apply(Op::FloatToBits, vec![item]),
            Element::Signed(8) => self.apply(Op::IntToI64, vec![item]),
            _ => item,
        };
        place.push(item);
        let op =
            [Op::SetByte, Op::Set16, Op::Set32, Op::Set64][access.element.size().ilog2() as usize];
        self.builder
            .push(Stmt::Let(Let::new(None, Prim::Op(op), place)));
        Some(Value::Plain(UNIT))
    }

    fn apply(&mut self, op: Op, args: Vec<Operand>) -> Operand {
        self.builder
            .bind(op.result().unwrap_or(Kind::VALUE), Prim::Op(op), args)
    }

    fn fixed_field(&mut self, array: &Operand, index: u32) -> Operand {
        let prim = Prim::Field {
            index,
            mutable: false,
        };
        self.builder.bind(Kind::VALUE, prim, vec![array.clone()])
    }

    /// The index in the data of an item's first byte.
    fn offset(
        &mut self,
        access: BigarrayAccess,
        array: &Operand,
        indexes: &[Operand],
    ) -> Option<Operand> {
        let mut axes: Vec<_> = indexes.iter().cloned().zip(DIMENSIONS..).collect();
        if access.is_fortran {
            axes.reverse();
        }
        let mut position = None;
        for (mut index, field) in axes {
            let count = self.fixed_field(array, field);
            if access.is_fortran {
                index = self.integers(IntOp::Sub, index, Const::Int(1).into());
            }
            if access.is_checked {
                self.require_index(index.clone(), count.clone())?;
            }
            if let Some(outer) = position {
                let skipped = self.integers(IntOp::Mul, outer, count);
                index = self.integers(IntOp::Add, skipped, index);
            }
            position = Some(index);
        }
        let size = Const::Int(access.element.size() as i64).into();
        let distance = self.integers(IntOp::Mul, position?, size);
        let start = self.fixed_field(array, START);
        Some(self.integers(IntOp::Add, start, distance))
    }

    fn read_item(&mut self, element: Element, place: Vec<Operand>) -> Operand {
        let op = [Op::GetByte, Op::Get16, Op::Get32, Op::Get64][element.size().ilog2() as usize];
        let bits = self.apply(op, place);
        match element {
            Element::Float(_) => self.apply(Op::BitsToFloat, vec![bits]),
            Element::Signed(8) => self.apply(Op::I64ToInt, vec![bits]),
            Element::Signed(size) => {
                let unused =
                    Operand::from(Const::Int(i64::from(Width::I63.bits()) - 8 * size as i64));
                let raised = self.integers(IntOp::Shl, bits, unused.clone());
                self.integers(IntOp::Shr, raised, unused)
            }
            _ => bits,
        }
    }
}

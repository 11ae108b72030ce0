//! Primitives, with their boxes and their checks.

use super::{Translator, UNIT, Value};
use crate::ir::exception;
use crate::ir::{Boxed, Const, Data, IntOp, Kind, Let, Op, Operand, Prim, Stmt, Width};
use crate::ocaml::lambda::{Check, Id, Operation};

impl Translator<'_> {
    pub(super) fn operation(&mut self, operation: Operation, ids: &[Id]) -> Option<Value> {
        let mut args = Vec::with_capacity(ids.len());
        for (index, &id) in ids.iter().enumerate().rev() {
            args.push(match operation.operand_box(index) {
                Some(boxed) => self.number(id, boxed)?,
                None => self.value(id)?,
            });
        }
        args.reverse();
        self.check(operation.check, &args)?;
        let result = match (operation.prim, operation.result()) {
            (Prim::Id, _) => args.pop()?,
            (Prim::Field { index, .. }, _)
                if let Some(field) = self.known_field(&args[0], index) =>
            {
                field
            }
            (
                Prim::MakeBlock {
                    tag: 0,
                    mutable: false,
                },
                _,
            ) if self.postpones() => self.module(args),
            (prim, kind) => {
                let var = kind.map(|kind| self.builder.vars.fresh(kind, None));
                let mut binding = Let::new(var, prim, args);
                if operation.is_integer {
                    binding.meta = self.integer.clone();
                }
                self.builder.push(Stmt::Let(binding));
                var.map_or(UNIT, Operand::Var)
            }
        };
        Some(match operation.result_box() {
            Some(boxed) => Value::Unboxed(boxed, result),
            None => Value::Plain(result),
        })
    }

    /// The number that is the value of an expression.
    pub(super) fn number(&mut self, id: Id, wanted: Boxed) -> Option<Operand> {
        let value = match self.evaluate(id)? {
            Value::Unboxed(boxed, number) if boxed == wanted => return Some(number),
            value => self.boxed(value),
        };
        if let Some(Const::Data(data)) = value.constant()
            && let Data::Boxed(boxed, number) = &**data
            && *boxed == wanted
        {
            return Some(number.clone().into());
        }
        Some(
            self.builder
                .bind(wanted.kind(), Prim::Unbox(wanted), vec![value]),
        )
    }

    pub(super) fn integers(&mut self, op: IntOp, a: Operand, b: Operand) -> Operand {
        let kind = if op.is_comparison() {
            Kind::BOOL
        } else {
            Kind::VALUE
        };
        self.builder
            .bind(kind, Prim::Int(op, Width::I63), vec![a, b])
    }

    fn check(&mut self, check: Check, args: &[Operand]) -> Option<()> {
        let measure = match check {
            Check::Nothing => return Some(()),
            Check::Divisor => {
                return self.require(args[1].clone(), exception::named("Division_by_zero"));
            }
            Check::Item => Op::Length,
            Check::Bytes(_) => Op::BytesLength,
        };
        let length = self
            .builder
            .bind(Kind::VALUE, Prim::Op(measure), vec![args[0].clone()]);
        self.require_index(args[1].clone(), length.clone())?;
        if let Check::Bytes(count @ 2..) = check {
            let last = self.integers(
                IntOp::Add,
                args[1].clone(),
                Const::Int(i64::from(count) - 1).into(),
            );
            self.require_index(last, length)?;
        }
        Some(())
    }

    pub(super) fn require_index(&mut self, index: Operand, length: Operand) -> Option<()> {
        let is_inside = self.integers(IntOp::Ult, index, length);
        self.require(is_inside, exception::index_out_of_bounds())
    }

    /// Raises an exception if `value` is zero or false.
    fn require(&mut self, value: Operand, exception: Const) -> Option<()> {
        let (holds, fails) = (self.builder.label(), self.builder.label());
        self.builder.branch(value, holds, fails);
        if self.builder.enter(fails).is_some() {
            self.builder.raise(exception.into());
        }
        self.builder.enter(holds).map(drop)
    }
}

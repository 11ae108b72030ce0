//! The types and the values of expressions.

use super::Walk;
use crate::check::Checked;
use crate::check::infer::{Kinds, Slot};
use crate::ir::{self, Functor};
use crate::syntax::{Expr, ExprKind, Name, Place};
use crate::value::{Type, Value};

impl<'a> Walk<'a, '_> {
    pub(super) fn expression(&mut self, expr: &Expr<'a>) -> Checked<(ir::Expr, Slot)> {
        let mut constant = |value: Value| {
            let slot = self.inference.slot(Kinds::of(value.ty()));
            Ok((ir::Expr::Constant(value), slot))
        };
        match expr.kind {
            ExprKind::Variable(name) => {
                let var = self.names[name];
                Ok((ir::Expr::Var(var), self.variables[var.0 as usize].slot))
            }
            ExprKind::Unsigned(n) => constant(n.into()),
            ExprKind::Symbol(text) => constant(text.into()),
            ExprKind::Integer(n) => self.integer(n, expr.at),
            ExprKind::Call(name, operands) => self.call(name, operands, expr.at),
            ExprKind::Aggregate(aggregate) => self.aggregate(aggregate, expr.at),
            ExprKind::Wildcard => Err(expr
                .at
                .error("`_` can only be an argument of an atom in a body")),
            ExprKind::Float(_) => Err(expr.at.unsupported("floats")),
            ExprKind::Nil | ExprKind::Record(_) => Err(expr.at.unsupported("records")),
            ExprKind::Branch(..) => Err(expr.at.unsupported("algebraic data types")),
            ExprKind::Cast(..) => Err(expr.at.unsupported("`as`")),
            ExprKind::UserCall(name, operands) => self.host_call(*name, operands, expr.at),
        }
    }

    fn integer(&mut self, n: i128, at: Place<'_>) -> Checked<(ir::Expr, Slot)> {
        let (value, kinds) = match (i64::try_from(n), u64::try_from(n)) {
            (Ok(signed), Ok(_)) => (Value::Number(signed), Kinds::NUMERIC),
            (Ok(signed), _) => (Value::Number(signed), Kinds::of(Type::Number)),
            (_, Ok(unsigned)) => (Value::Unsigned(unsigned), Kinds::of(Type::Unsigned)),
            _ => return Err(at.error("this number does not fit in 64 bits")),
        };
        let slot = self.inference.slot(kinds);
        let value = if self.inference.ty(slot) == Type::Unsigned {
            Value::Unsigned(n as u64)
        } else {
            value
        };
        Ok((ir::Expr::Constant(value), slot))
    }

    fn host_call(
        &mut self,
        name: Name<'_>,
        operands: &[Expr<'a>],
        at: Place<'_>,
    ) -> Checked<(ir::Expr, Slot)> {
        let function = self.scope.functor(name)?;
        if operands.len() != function.parameters.len() {
            let types = Type::list(function.parameters.iter().copied());
            return Err(at.error(format!("`@{}` takes {types}", name.text)));
        }
        let mut arguments = Vec::new();
        for (operand, &ty) in operands.iter().zip(&*function.parameters) {
            let (argument, slot) = self.expression(operand)?;
            if !self.inference.narrow(slot, Kinds::of(ty)) {
                let (expected, found) = (Kinds::of(ty), self.inference.kinds(slot));
                return Err(operand.at.error(format!(
                    "`@{}` needs {expected} here, but this is {found}",
                    name.text
                )));
            }
            arguments.push(argument);
        }
        let call = ir::Call {
            functor: Functor::Host(function.clone()),
            ty: function.result,
            arguments,
            span: at.span(),
        };
        Ok((
            ir::Expr::Call(Box::new(call)),
            self.inference.slot(Kinds::of(function.result)),
        ))
    }

    fn call(
        &mut self,
        name: &str,
        operands: &[Expr<'a>],
        at: Place<'_>,
    ) -> Checked<(ir::Expr, Slot)> {
        let functor = match (name, operands.len()) {
            ("+", _) => Functor::Add,
            ("-", 1) => Functor::Negate,
            ("-", _) => Functor::Subtract,
            ("*", _) => Functor::Multiply,
            ("/", _) => Functor::Divide,
            ("%", _) => Functor::Remainder,
            ("^", _) => Functor::Power,
            _ => return Err(at.unsupported(&format!("the functor `{name}`"))),
        };
        let result = self.inference.slot(Kinds::NUMERIC);
        let mut arguments = Vec::new();
        for operand in operands {
            let (argument, slot) = self.expression(operand)?;
            if !self.inference.unify(result, slot) {
                let (expected, found) = (self.inference.kinds(result), self.inference.kinds(slot));
                return Err(operand.at.error(format!(
                    "`{name}` needs {expected} here, but this is {found}"
                )));
            }
            arguments.push(argument);
        }
        let call = ir::Call {
            functor,
            ty: self.inference.ty(result),
            arguments,
            span: at.span(),
        };
        Ok((ir::Expr::Call(Box::new(call)), result))
    }
}

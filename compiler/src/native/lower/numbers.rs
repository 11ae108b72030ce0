//! Operations on integers, bools and floats. The integer in a value is held doubled, and so is a bool.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use trielog_runtime::scalar::DIVISION_BY_ZERO;

use super::Lowerer;
use crate::ir::{Const, IntOp, Kind, Let, Op, Width};

impl Lowerer<'_, '_> {
    pub(super) fn integers(
        &mut self,
        op: IntOp,
        width: Width,
        [a, b]: [Value; 2],
        binding: &Let,
    ) -> Value {
        let is_doubled = width == Width::I63;
        let known = [0, 1].map(|index| binding.args[index].constant().and_then(Const::as_integer));
        let mut plain = |value, known: Option<i64>| match known {
            _ if !is_doubled => value,
            Some(n) => self.out.int(n),
            None => self.out.halved(value),
        };
        let how = match op {
            IntOp::Add => return self.out.ins().iadd(a, b),
            IntOp::Sub => return self.out.ins().isub(a, b),
            IntOp::And => return self.out.ins().band(a, b),
            IntOp::Or => return self.out.ins().bor(a, b),
            IntOp::Xor => return self.out.ins().bxor(a, b),
            IntOp::Mul => {
                let (a, b) = if known[0].is_some() {
                    (b, plain(a, known[0]))
                } else {
                    (a, plain(b, known[1]))
                };
                return self.out.ins().imul(a, b);
            }
            IntOp::Shl | IntOp::Shr | IntOp::Ushr => {
                let count = plain(b, known[1]);
                let shifted = match op {
                    IntOp::Shl => return self.out.ins().ishl(a, count),
                    IntOp::Shr => self.out.ins().sshr(a, count),
                    _ => self.out.ins().ushr(a, count),
                };
                return if is_doubled {
                    self.out.mask(shifted, -2)
                } else {
                    shifted
                };
            }
            IntOp::Div | IntOp::Rem => {
                return self.divide(op, is_doubled, [a, b], known[1], binding);
            }
            IntOp::Eq => IntCC::Equal,
            IntOp::Ne => IntCC::NotEqual,
            IntOp::Lt => IntCC::SignedLessThan,
            IntOp::Le => IntCC::SignedLessThanOrEqual,
            IntOp::Gt => IntCC::SignedGreaterThan,
            IntOp::Ge => IntCC::SignedGreaterThanOrEqual,
            IntOp::Ult => IntCC::UnsignedLessThan,
        };
        self.out.ins().icmp(how, a, b)
    }

    fn divide(
        &mut self,
        op: IntOp,
        is_doubled: bool,
        [a, b]: [Value; 2],
        known: Option<i64>,
        binding: &Let,
    ) -> Value {
        if !binding.is_droppable() {
            let (fail, go_on) = (self.out.cold_block(), self.out.next_block());
            self.out.branch(b, go_on, fail);
            self.out.enter(fail);
            self.trap(&binding.meta, DIVISION_BY_ZERO);
            self.out.enter(go_on);
        }
        if op == IntOp::Rem {
            return self.out.ins().srem(a, b);
        }
        if is_doubled || known.is_some_and(|n| n != -1) {
            let quotient = self.out.ins().sdiv(a, b);
            return if is_doubled {
                self.out.doubled(quotient)
            } else {
                quotient
            };
        }
        // The processor traps on the least integer over -1, which is to wrap.
        let (negates, one) = (
            self.out.compare(IntCC::Equal, b, -1),
            self.out.int_like(b, 1),
        );
        let negated = self.out.ins().ineg(a);
        let a = self.out.ins().select(negates, negated, a);
        let b = self.out.ins().select(negates, one, b);
        self.out.ins().sdiv(a, b)
    }

    /// `None` for an operation that is left to the runtime.
    pub(super) fn operation(&mut self, op: Op, values: &[Value]) -> Option<Value> {
        let (&a, &b) = (values.first()?, values.last()?);
        if let Some(name) = in_c(op) {
            return Some(self.out.call_c(name, values, &[F64])[0]);
        }
        let out = &mut self.out;
        Some(match op {
            Op::Not => out.compare(IntCC::Equal, a, 0),
            Op::And | Op::AndThen => out.ins().band(a, b),
            Op::Or | Op::OrElse => out.ins().bor(a, b),
            Op::Xor | Op::NeBool => out.ins().bxor(a, b),
            Op::EqBool | Op::EqChar => out.ins().icmp(IntCC::Equal, a, b),
            Op::Implies | Op::LeChar => out.ins().icmp(IntCC::SignedLessThanOrEqual, a, b),
            Op::LtChar => out.ins().icmp(IntCC::SignedLessThan, a, b),
            Op::GtChar => out.ins().icmp(IntCC::SignedGreaterThan, a, b),
            Op::GeChar => out.ins().icmp(IntCC::SignedGreaterThanOrEqual, a, b),
            Op::CharToInt => a,

            Op::AddF64 | Op::AddF32 => out.ins().fadd(a, b),
            Op::SubF64 | Op::SubF32 => out.ins().fsub(a, b),
            Op::MulF64 | Op::MulF32 => out.ins().fmul(a, b),
            Op::DivF64 | Op::DivF32 => out.ins().fdiv(a, b),
            Op::NegF64 | Op::NegF32 => out.ins().fneg(a),
            Op::AbsF64 | Op::AbsF32 => out.ins().fabs(a),
            Op::FloorF64 | Op::FloorF32 => out.ins().floor(a),
            Op::CeilF64 | Op::CeilF32 => out.ins().ceil(a),
            Op::SqrtF64 => out.ins().sqrt(a),
            Op::EqF64 | Op::EqF32 => out.ins().fcmp(FloatCC::Equal, a, b),
            Op::NeF64 | Op::NeF32 | Op::IsNanF64 | Op::IsNanF32 => {
                out.ins().fcmp(FloatCC::NotEqual, a, b)
            }
            Op::LtF64 | Op::LtF32 => out.ins().fcmp(FloatCC::LessThan, a, b),
            Op::LeF64 | Op::LeF32 => out.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
            Op::GtF64 | Op::GtF32 => out.ins().fcmp(FloatCC::GreaterThan, a, b),
            Op::GeF64 | Op::GeF32 => out.ins().fcmp(FloatCC::GreaterThanOrEqual, a, b),
            Op::SignF64 => {
                let bits = out.word_of(a);
                out.compare(IntCC::SignedLessThan, bits, 0)
            }
            Op::FloatToBits | Op::I32ToI64 => out.word_of(a),
            Op::BitsToFloat => out.value_of(Kind::F64, a),
            Op::F32ToF64 => out.ins().fpromote(F64, a),
            Op::F64ToF32 => out.ins().fdemote(F32, a),

            Op::IntToI64 => out.halved(a),
            Op::IntToI32 => {
                let n = out.halved(a);
                out.ins().ireduce(I32, n)
            }
            Op::IntToF64 => {
                let n = out.halved(a);
                out.ins().fcvt_from_sint(F64, n)
            }
            Op::I64ToInt | Op::I32ToInt => {
                let n = out.word_of(a);
                out.doubled(n)
            }
            Op::I64ToI32 => out.ins().ireduce(I32, a),
            Op::I64ToF64 => out.ins().fcvt_from_sint(F64, a),
            Op::F64ToInt | Op::F64ToI64 => {
                let (n, limit) = (
                    out.ins().fcvt_to_sint_sat(I64, a),
                    out.ins().f64const(2f64.powi(63)),
                );
                let (fits, least) = (
                    out.ins().fcmp(FloatCC::LessThan, a, limit),
                    out.int(i64::MIN),
                );
                let n = out.ins().select(fits, n, least);
                if op == Op::F64ToInt {
                    out.doubled(n)
                } else {
                    n
                }
            }
            Op::CompareInt | Op::CompareI64 | Op::CompareI32 => {
                let tests = [IntCC::SignedGreaterThan, IntCC::SignedLessThan]
                    .map(|how| out.ins().icmp(how, a, b));
                let order = out.ins().isub(tests[0], tests[1]);
                let order = out.ins().sextend(I64, order);
                out.doubled(order)
            }
            // A NaN is unordered, and is below whatever equals itself.
            Op::CompareF64 => {
                let [above, below] = [(a, b), (b, a)].map(|(x, y)| {
                    let is_above = out.ins().fcmp(FloatCC::GreaterThan, x, y);
                    let is_number = out.ins().fcmp(FloatCC::Ordered, x, x);
                    out.ins().iadd(is_above, is_number)
                });
                let order = out.ins().isub(above, below);
                let order = out.ins().sextend(I64, order);
                out.doubled(order)
            }
            Op::Swap16 => {
                let n = out.halved(a);
                let n = out.ins().ireduce(I16, n);
                let n = out.ins().bswap(n);
                let n = out.ins().uextend(I64, n);
                out.doubled(n)
            }
            Op::SwapI32 | Op::SwapI64 => out.ins().bswap(a),
            _ => return None,
        })
    }
}

/// The function of the C library by which the runtime too computes an operation.
fn in_c(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::RemF64 => "fmod",
        Op::PowF64 => "pow",
        Op::Atan2F64 => "atan2",
        Op::ExpF64 => "exp",
        Op::LogF64 => "log",
        Op::SinF64 => "sin",
        Op::CosF64 => "cos",
        Op::TanF64 => "tan",
        Op::AsinF64 => "asin",
        Op::AcosF64 => "acos",
        Op::AtanF64 => "atan",
        _ => return None,
    })
}

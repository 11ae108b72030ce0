//! What follows for the result of an arithmetic operation.

use super::Ints;
use super::operation::Operation;
use crate::domain::{Domain, Interval, Order};
use crate::env::Env;
use crate::id::Id;

impl Ints {
    pub(super) fn revise_arithmetic(
        &self,
        env: &mut Env,
        operation: Operation,
        [x, y, z]: [Id; 3],
    ) {
        let (a, b) = (self.operand(env, x), self.operand(env, y));
        // The bounds of a division assume a divisor other than 0. Unless 0 contradicts the row, the
        // outcome depends on which of the two facts comes first.
        if matches!(operation, Operation::Div | Operation::Rem) && b.range.only() == Some(0) {
            return env.contradict();
        }
        let constants = a.range.only().zip(b.range.only());
        if let Some(result) = constants.and_then(|(a, b)| self.width.evaluate(operation, a, b)) {
            env.equate(z, Id::int(result));
        }
        let range = self.width.range(operation, a.range, b.range);
        if range.is_some() {
            self.confine(env, z, range);
        }
        env.restrict(self.bits, [z], self.width.bits(operation, a, b));
        match operation {
            Operation::Add => {
                for (x, other) in [(x, b.range), (y, a.range)] {
                    self.relate_sum(
                        env,
                        z,
                        x,
                        other.only(),
                        sign(other).filter(|_| range.is_some()),
                    );
                }
            }
            Operation::Sub => {
                if range.is_some() {
                    self.confine(env, z, self.with_sign(self.compare(env, x, y)));
                }
                let sign = sign(b.range).filter(|_| range.is_some());
                self.relate_sum(
                    env,
                    z,
                    x,
                    b.range.only().map(i64::wrapping_neg),
                    sign.map(Order::mirrored),
                );
            }
            Operation::Rem if b.range.min() > 0 => env.restrict(self.order, [z, y], Order::LT),
            _ => {}
        }
    }

    /// The smallest interval of this width that holds every number whose order against 0 is in
    /// `sign`.
    fn with_sign(&self, sign: Order) -> Option<Interval> {
        let (all, gap) = (self.width.all(), i64::from(sign.is_ne()));
        Interval::new(
            if sign.is_ge() { gap } else { all.min() },
            if sign.is_le() { -gap } else { all.max() },
        )
    }

    /// Derives orders from `sum = x + d`. `step` is `d` if that is a constant. `sign` is the order
    /// of `d` against 0, given only if the sum cannot wrap.
    fn relate_sum(&self, env: &mut Env, sum: Id, x: Id, step: Option<i64>, sign: Option<Order>) {
        if let Some(sign) = sign {
            env.restrict(self.order, [sum, x], sign);
        }
        if let Some(step @ (1 | -1)) = step {
            self.on_step(env, x, step, sum);
        }
    }
}

/// How the members of `range` may compare with 0. `None` if they may be less, equal or greater.
fn sign(range: Interval) -> Option<Order> {
    Order::allowing(range.min() < 0, range.contains(0), range.max() > 0)
        .filter(|&sign| sign != Order::top())
}

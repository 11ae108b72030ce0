//! Comparisons, and the order between two integers.

use smallvec::SmallVec;

use super::operation::Operation;
use super::{Ints, is_rooted_at_integer};
use crate::domain::{Domain, Interval, Order};
use crate::env::Env;
use crate::id::{Const, Id};
use crate::table::Function;

impl Ints {
    /// Lets the result of a comparison and the order of its operands determine each other.
    pub(super) fn revise_comparison(
        &self,
        env: &mut Env,
        operation: Operation,
        [x, y, z]: [Id; 3],
    ) {
        let if_true = match operation {
            Operation::Le => Order::LE,
            Operation::Eq => Order::EQ,
            Operation::Ult if !self.have_one_sign(env, x, y) => {
                return self.revise_unsigned(env, [x, y, z]);
            }
            _ => Order::LT,
        };
        let known = self.compare(env, x, y);
        if known.implies(&if_true) || known.meet(&if_true).is_none() {
            env.equate(z, Id::int(known.implies(&if_true).into()));
        }
        match (env.constant(z), if_true.complement()) {
            (Some(Const::Int(0)), Some(if_false)) => env.restrict(self.order, [x, y], if_false),
            (Some(Const::Int(1)), _) => env.restrict(self.order, [x, y], if_true),
            _ => {}
        }
    }

    /// Whether `x` and `y` are known to have the same sign, so that their unsigned order is their
    /// signed order.
    fn have_one_sign(&self, env: &Env, x: Id, y: Id) -> bool {
        let both = self.range(env, x).join(&self.range(env, y));
        both.min() >= 0 || both.max() < 0 || env.equal(x, y)
    }

    /// Revises `ult(x, y) = z` where the signs may differ. Read as unsigned, every negative number
    /// is greater than all that are not.
    fn revise_unsigned(&self, env: &mut Env, [x, y, z]: [Id; 3]) {
        let (a, b, all) = (self.range(env, x), self.range(env, y), self.width.all());
        if a.min() >= 0 && (b.max() < 0 || self.compare(env, x, y).is_lt()) {
            env.equate(z, Id::int(1));
        } else if b.min() >= 0 && (a.max() < 0 || self.compare(env, x, y).is_ge()) {
            env.equate(z, Id::int(0));
        }
        let (low, high) = match env.constant(z) {
            Some(Const::Int(1)) => (x, y),
            Some(Const::Int(0)) => (y, x),
            _ => return,
        };
        if self.range(env, high).min() >= 0 {
            self.confine(env, low, Interval::new(0, all.max()));
        } else if self.range(env, low).max() < 0 {
            self.confine(env, high, Interval::new(all.min(), -1));
        }
    }

    /// Runs when `order(x, y)` changes: mirrors it, tightens both intervals, and revises the
    /// comparisons and the difference of `x` and `y`.
    pub(super) fn on_order(&self, env: &mut Env, x: Id, y: Id, order: Order) {
        if env.equal(x, y) {
            return env.restrict(self.order, [x, x], Order::EQ);
        } else if order == Order::EQ {
            return env.equate(x, y);
        }
        let root = env.root(x);
        // `tighten_by_order` treats both sides. If the mirrored row has changed, its own trigger
        // will call it, so it is not called twice.
        if !env.assume_value(self.order.0, &[env.root(y), root], order.mirrored()) {
            self.tighten_by_order(env, x, y);
        }
        // Most values occur in few tables, so `uses` saves most of these lookups. A row that is
        // added later is revised by its own trigger.
        let uses = env.classes.uses(root);
        let get = |env: &Env, table: Function<2>, key: [Id; 2]| {
            let column = env.shared.info(table.0).first_column + usize::from(key[0] != x);
            uses.may_have(column).then(|| env.get(table, key)).flatten()
        };
        for (table, operation) in self
            .operations()
            .into_iter()
            .filter(|(_, operation)| operation.is_comparison())
        {
            if let Some(z) = get(env, table, [x, y]) {
                self.revise_comparison(env, operation, [x, y, z]);
            }
        }
        if let Some(z) = get(env, self.sub, [x, y]) {
            self.revise_arithmetic(env, Operation::Sub, [x, y, z]);
        }
        // `x < y` gives `x + 1 <= y`, and `x > y` gives `x - 1 >= y`. Neither can wrap.
        for (strict, step) in [(Order::LT, 1), (Order::GT, -1)] {
            if order == strict {
                let (up, down) = (Id::int(step), Id::int(-step));
                let next = [get(env, self.add, [x, up]), get(env, self.sub, [x, down])];
                next.into_iter()
                    .flatten()
                    .for_each(|next| env.restrict(self.order, [next, y], strict.join(&Order::EQ)));
            }
        }
    }

    /// Given `next = x + step` with a step of 1 or -1, turns each `x < y` into `next <= y`, or each
    /// `x > y` into `next >= y`. [`Ints::on_order`] does the same when the order is learnt after
    /// the sum.
    pub(super) fn on_step(&self, env: &mut Env, x: Id, step: i64, next: Id) {
        let strict = if step > 0 { Order::LT } else { Order::GT };
        for key in self.ordered_pairs(env, x) {
            if env.value(self.order, key) == strict {
                env.restrict(self.order, [next, key[1]], strict.join(&Order::EQ));
            }
        }
    }

    /// Passes a change in the interval of `x` on to each value that is ordered against it.
    pub(super) fn propagate_bounds(&self, env: &mut Env, x: Id) {
        if !is_rooted_at_integer(env, x) {
            for [x, y] in self.ordered_pairs(env, x) {
                self.tighten_by_order(env, x, y);
            }
        }
    }

    /// The keys of `order` that start with `x`, as far as the fuel goes.
    fn ordered_pairs(&self, env: &mut Env, x: Id) -> SmallVec<[[Id; 2]; 8]> {
        let mut keys = SmallVec::new();
        env.visit_rows((self.order.0.table(), 0), env.root(x), |key| keys.push(key));
        keys
    }

    /// Narrows the intervals of `x` and `y` by their order: `x < y` gives `x <= max(y) - 1`, and `x
    /// != y` for a constant `y` removes it from an end of the interval of `x`.
    fn tighten_by_order(&self, env: &mut Env, x: Id, y: Id) {
        let order = env.value(self.order, [x, y]);
        for (x, y, order) in [(x, y, order), (y, x, order.mirrored())] {
            let (ours, theirs, gap) = (
                self.range(env, x),
                self.range(env, y),
                i64::from(order.is_ne()),
            );
            let (mut min, mut max) = (Some(ours.min()), Some(ours.max()));
            if order.is_le() || order.is_ne() && theirs.only() == max {
                max = theirs.max().checked_sub(gap);
            }
            if order.is_ge() || order.is_ne() && theirs.only() == min {
                min = theirs.min().checked_add(gap);
            }
            let range = min.zip(max).and_then(|(min, max)| Interval::new(min, max));
            if range.is_none_or(|range| !ours.implies(&range)) {
                self.confine(env, x, range);
            }
        }
    }

    /// Transitivity: `x <= y <= z` gives `x <= z`, which is strict if either step is, and likewise
    /// for `>=`. The mirrored row extends the chains at their other end.
    pub(super) fn extend_chains(&self, env: &mut Env, x: Id, y: Id) {
        let first = env.value(self.order, [x, y]);
        let (weak, strict) = match (first.is_le(), first.is_ge()) {
            (true, false) => (Order::LE, Order::LT),
            (false, true) => (Order::GE, Order::GT),
            _ => return,
        };
        for [y, z] in self.ordered_pairs(env, y) {
            let second = env.value(self.order, [y, z]);
            if z != x && z != y && second.implies(&weak) {
                let is_strict = first == strict || second == strict;
                env.restrict(self.order, [x, z], if is_strict { strict } else { weak });
            }
        }
    }
}

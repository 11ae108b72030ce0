//! Signed integers that wrap: their tables, and the triggers that tie them together.
//!
//! No one domain proves that a bounds check passes. So this is a reduced product of three, in the
//! terms of abstract interpretation: intervals, known bits, and the order between pairs of values.
//! Triggers let each tighten the others. To *revise* a row such as `add(x, y) = z` is to derive
//! what follows from the present knowledge of its operands, and a row is revised again when that
//! improves.
//!
//! [`operation`] has the transfer functions, [`arithmetic`] applies them to rows, and [`compare`]
//! handles comparisons and the order. The identities, such as `x * 1 = x`, are rules in
//! `identities.rules`, which [`text`] adds.

mod arithmetic;
mod compare;
mod operation;
#[cfg(test)]
mod tests;
mod text;

use smallvec::SmallVec;

use self::operation::{Operand, Operation, Width};
use crate::domain::{Bits, Domain, Interval, Order};
use crate::env::Env;
use crate::id::{self, Const, Id};
use crate::pattern::{Pattern, Term::Var};
use crate::schema::Schema;
use crate::table::{Function, Lattice};

/// Transitivity can make many rows, so it waits for all cheaper triggers.
const TRANSITIVITY_PRIORITY: u8 = 8;
/// Propagating bounds waits for transitivity. On a contradictory cycle `x < y < z < x`, it would
/// narrow the intervals by a step a turn until the fuel ran out. Transitivity refutes that at once.
const PROPAGATION_PRIORITY: u8 = 9;

/// The tables for signed, wrapping integers of one width.
///
/// An operation on constants is evaluated. Otherwise its result gets an interval, known bits and an
/// order against its operands, wherever wrapping cannot make that wrong. A comparison is 0 or 1.
/// `add`, `mul`, `and`, `or`, `xor` and `eq` are [commutative](Schema::commutative), and the
/// [usual identities](Ints::IDENTITIES) hold.
#[derive(Clone, Copy, Debug)]
pub struct Ints {
    /// `x + y`.
    pub add: Function<2>,
    /// `x - y`.
    pub sub: Function<2>,
    /// `x * y`.
    pub mul: Function<2>,
    /// `x / y`, rounded towards zero. A row says that the division had a result, so it
    /// contradicts `y = 0`.
    pub div: Function<2>,
    /// The remainder of `div`.
    pub rem: Function<2>,
    /// `x << y`. For all shifts, nothing is known if `y` may be negative or reach the width.
    pub shl: Function<2>,
    /// `x >> y`, which keeps the sign.
    pub shr: Function<2>,
    /// `x >> y`, which shifts in zeros.
    pub ushr: Function<2>,
    /// `x & y`.
    pub and: Function<2>,
    /// `x | y`.
    pub or: Function<2>,
    /// `x ^ y`.
    pub xor: Function<2>,
    /// `x < y`.
    pub lt: Function<2>,
    /// `x <= y`.
    pub le: Function<2>,
    /// `x == y`.
    pub eq: Function<2>,
    /// `x < y`, with both read as unsigned.
    pub ult: Function<2>,
    /// The bounds of a value. [`Ints::range`] adds those of the width.
    pub interval: Lattice<Interval, 1>,
    /// The known bits of a value.
    pub bits: Lattice<Bits, 1>,
    /// How two values compare, stored in both directions. [`Ints::compare`] knows more.
    ///
    /// A join keeps an order only if each branch has a row for it. To assume `le` or `lt` also
    /// gives each operand a row against itself, which a branch needs where the two are aliases.
    pub order: Lattice<Order, 2>,
    width: Width,
}

impl Schema {
    /// Adds the tables and triggers for integers of `BITS` bits, from 2 to 64.
    ///
    /// A schema may have several widths. A loop's back edge must then not pass a constant that some
    /// width cannot hold, since widening would lose the bounds that show it.
    pub fn ints<const BITS: u32>(&mut self) -> Ints {
        self.ints_of_width(BITS)
    }

    /// Like [`Schema::ints`], for a width that is known only at run time.
    pub fn ints_of_width(&mut self, bits: u32) -> Ints {
        assert!((2..=64).contains(&bits), "integers have from 2 to 64 bits");
        // `Ints::on_value` finds an operation by its table's index. So the functions must be
        // declared in the order of `operations`, with `interval` right after them.
        let ints = Ints {
            add: self.commutative("add"),
            sub: self.function("sub"),
            mul: self.commutative("mul"),
            div: self.function("div"),
            rem: self.function("rem"),
            shl: self.function("shl"),
            shr: self.function("shr"),
            ushr: self.function("ushr"),
            and: self.commutative("and"),
            or: self.commutative("or"),
            xor: self.commutative("xor"),
            lt: self.function("lt"),
            le: self.function("le"),
            eq: self.commutative("eq"),
            ult: self.function("ult"),
            interval: self.lattice("interval"),
            bits: self.lattice("bits"),
            order: self.lattice("order"),
            width: Width(bits),
        };
        let (interval, order) = (ints.interval, ints.order);
        for (table, operation) in ints.operations() {
            self.on(table, move |env, [x, y], z| {
                ints.on_row(env, operation, [x, y, z])
            });
        }
        self.on_value(interval, move |env, [x], _| ints.on_value(env, x));
        self.on_value(ints.bits, move |env, [x], _| ints.on_value(env, x));
        self.on_value(order, move |env, [x, y], order| {
            ints.on_order(env, x, y, order)
        });
        self.rule(
            "transitivity",
            TRANSITIVITY_PRIORITY,
            &Pattern::new().value(order, [Var(0), Var(1)]),
            move |env, found| ints.extend_chains(env, found[0], found[1]),
        );
        self.rule(
            "bounds along order",
            PROPAGATION_PRIORITY,
            &Pattern::new().value(interval, [Var(0)]),
            move |env, found| ints.propagate_bounds(env, found[0]),
        );
        self.0.ints.push(ints);
        self.add_identities(&ints);
        ints
    }
}

impl Ints {
    /// The values that `x` may have.
    pub fn range(&self, env: &Env, x: Id) -> Interval {
        env.shared.check_table(self.interval.1);
        let all = self.width.all();
        let stored = match x.as_const() {
            Some(Const::Int(n)) => Interval::exactly(n),
            _ => env.value_at(self.interval.0, &[env.root(x)]),
        };
        stored.meet(&all).unwrap_or(all)
    }

    /// How `x` may compare with `y`, by their order, their aliases, their ranges and their bits.
    pub fn compare(&self, env: &Env, x: Id, y: Id) -> Order {
        if env.equal(x, y) {
            return Order::EQ;
        }
        let (stored, a, b) = (
            env.value(self.order, [x, y]),
            self.operand(env, x),
            self.operand(env, y),
        );
        let may_be_equal = a.range.meet(&b.range).is_some() && a.bits.meet(&b.bits).is_some();
        let by_values = Order::allowing(
            a.range.min() < b.range.max(),
            may_be_equal,
            a.range.max() > b.range.min(),
        );
        by_values
            .and_then(|order| order.meet(&stored))
            .unwrap_or(stored)
    }

    fn operations(&self) -> [(Function<2>, Operation); 15] {
        use Operation::*;
        [
            (self.add, Add),
            (self.sub, Sub),
            (self.mul, Mul),
            (self.div, Div),
            (self.rem, Rem),
            (self.shl, Shl),
            (self.shr, Shr),
            (self.ushr, Ushr),
            (self.and, And),
            (self.or, Or),
            (self.xor, Xor),
            (self.lt, Lt),
            (self.le, Le),
            (self.eq, Eq),
            (self.ult, Ult),
        ]
    }

    fn operand(&self, env: &Env, x: Id) -> Operand {
        Operand {
            range: self.range(env, x),
            bits: match x.as_const() {
                Some(constant @ Const::Int(_)) => Bits::of_const(constant),
                _ if !env.shared.info(self.bits.0.table()).is_enabled => Bits::top(),
                _ => env.value_at(self.bits.0, &[env.root(x)]),
            },
        }
    }

    /// Assumes that `x` is in a range. No range at all is a contradiction.
    fn confine(&self, env: &mut Env, x: Id, range: Option<Interval>) {
        match range {
            Some(range) if self.range(env, x).implies(&range) => {}
            Some(range) => env.restrict(self.interval, [x], range),
            None => env.contradict(),
        }
    }

    fn on_row(&self, env: &mut Env, operation: Operation, [x, y, z]: [Id; 3]) {
        if operation.is_commutative() && env.root(x) > env.root(y) {
            // The row with its key reversed is as new, and one revision serves both.
            return;
        } else if operation.is_comparison() {
            // In `min = if x < n { x } else { n }`, the join keeps `min <= n` only if both branches
            // have a row for it. In the second branch that row is `order(n, n)`.
            if operation != Operation::Eq {
                env.restrict(self.order, [x, x], Order::EQ);
                env.restrict(self.order, [y, y], Order::EQ);
            }
            self.confine(env, z, Interval::new(0, 1));
        }
        self.revise(env, operation, [x, y, z]);
    }

    fn revise(&self, env: &mut Env, operation: Operation, row: [Id; 3]) {
        if operation.is_comparison() {
            self.revise_comparison(env, operation, row);
        } else {
            self.revise_arithmetic(env, operation, row);
        }
    }

    /// Runs when the interval or the bits of `x` change. It lets the two tighten each other, and
    /// then revises each operation on `x` and each comparison whose result is `x`.
    fn on_value(&self, env: &mut Env, x: Id) {
        if is_rooted_at_integer(env, x) {
            return;
        } else if x.as_const().is_none() && env.shared.info(self.bits.0.table()).is_enabled {
            let before = self.operand(env, x);
            // Trim the stored interval, not the one clipped to this width. In a schema with several
            // widths, a join of constants too wide for this one also leaves a row here, and
            // clipping that would be wrong.
            let stored = env.value_at(self.interval.0, &[env.root(x)]);
            let range = before.bits.trim(if stored == Interval::top() {
                before.range
            } else {
                stored
            });
            self.confine(env, x, range);
            env.restrict(
                self.bits,
                [x],
                range.map_or_else(Bits::top, Bits::of_interval),
            );
            if self.operand(env, x) != before {
                // The change has woken this trigger again, and that run will revise the rows.
                return;
            }
        }
        let root = env.root(x);
        let mut rows: SmallVec<[(Operation, [Id; 3]); 8]> = SmallVec::new();
        let first_column = |table| env.shared.info(table).first_column;
        let positions = first_column(self.add.0)..first_column(self.interval.0.table());
        for position in env.classes.uses(root).within(positions) {
            let place @ (table, column) = env.shared.columns[position];
            let (_, operation) = self.operations()[table.index() - self.add.0.index()];
            let is_read = match column {
                0 => true,
                1 => !operation.is_commutative(),
                _ => operation.is_comparison(),
            };
            if is_read {
                env.visit_rows(place, root, |row| rows.push((operation, row)));
            }
        }
        for (operation, row) in rows {
            self.revise(env, operation, row);
        }
    }
}

/// Whether the root of `x`'s class is itself an integer constant.
///
/// Triggers on values skip such a class. Its value was exact from the start, and each row that
/// mentions the root ran its own trigger when it was added or moved there. Revising them all again
/// would scan every use of a common constant such as 0.
fn is_rooted_at_integer(env: &Env, x: Id) -> bool {
    matches!(x.as_const(), Some(Const::Int(_))) && id::is_constant(env.root(x))
}

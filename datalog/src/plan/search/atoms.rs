//! The moves that read positive atoms: their cost, and the orders that they leave usable.
//!
//! An atom is looked up lazily. It commits to an index only when it must supply a register or has
//! no register left to bind, so that the rules of a program share as few indexes as they can.

use super::cost::{Model, Orders};
use super::outline::Move;
use super::partial::{Open, Partial};
use crate::ir::Comparison;
use crate::plan::logical::{Reg, Term, TermId};
use crate::store::{Columns, column_bit};
use crate::tuning::cost::{BIND, PROBE, SET_MEMBER, SKIPPED_TUPLE, SUBTRIE_TUPLE};
use crate::tuning::estimate::{INTERVAL_EXPONENT, MIN_SELECTIVITY, ONE_BOUND_SHARE};
use crate::value::Type;

/// A comparison that limits a register to a range of keys.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    term: TermId,
    pub is_upper: bool,
    pub is_variable: bool,
}

impl Partial {
    pub fn position(&self, id: TermId) -> Option<usize> {
        self.open.iter().position(|open| open.id == id)
    }

    /// How many columns at the start of `order` are bound.
    pub fn depth(&self, model: &Model<'_>, id: TermId, order: &[usize]) -> usize {
        let arguments = &model.atom(id).arguments;
        let is_bound = |column: &&usize| self.is_bound[arguments[**column].0];
        order.iter().take_while(is_bound).count()
    }

    /// Whether `order` starts with all bound columns, followed by those of `next`.
    pub fn is_tight(&self, model: &Model<'_>, id: TermId, order: &[usize], next: &[Reg]) -> bool {
        let (arguments, depth) = (&model.atom(id).arguments, self.depth(model, id, order));
        let rest = || order[depth..].iter().map(|&column| arguments[column]);
        rest().take(next.len()).eq(next.iter().copied()) && rest().all(|reg| !self.is_bound[reg.0])
    }

    /// Leaves an atom only `orders` to read, or with none a new index, and pays for that.
    pub fn restrict(&mut self, model: &Model<'_>, at: usize, orders: Orders) {
        let (open, stats) = (self.open[at], model.stats(self.open[at].id));
        self.index_cost += stats.index_cost(orders) - stats.index_cost(open.usable);
        self.open[at].usable = orders;
    }

    /// The usable orders that cost no more than the atom has paid, and pass `test`. `Some(0)` is
    /// the new index that it has paid for.
    fn free_orders(
        &self,
        model: &Model<'_>,
        open: &Open,
        test: impl Fn(&[usize]) -> bool,
    ) -> Option<Orders> {
        let stats = model.stats(open.id);
        let orders = stats.filter(open.usable, test);
        let is_free = orders != 0 && stats.index_cost(orders) <= stats.index_cost(open.usable);
        (is_free || open.usable == 0).then_some(orders)
    }

    /// Pays for looking up those of `columns` that the atom has not seen.
    fn probe(&mut self, model: &Model<'_>, at: usize, columns: Columns) {
        let open = &mut self.open[at];
        let stats = model.stats(open.id);
        let (new, mut share) = (columns & !open.seen, 1.0_f64);
        for (column, &reg) in model.atom(open.id).arguments.iter().enumerate() {
            if new & !stats.constants & column_bit(column) != 0 {
                let fanout = stats.fanout(open.seen, column_bit(column), open.is_joined);
                share *= model.selectivity(reg, fanout);
                (open.seen, open.is_joined) = (open.seen | column_bit(column), true);
            }
        }
        open.seen |= new;
        self.step(
            PROBE * f64::from(new.count_ones()),
            share.max(MIN_SELECTIVITY),
        );
    }

    /// Looks up the bound columns of an atom, if that needs no further index. Tells whether the
    /// atom is then satisfied.
    pub fn look_up(&mut self, model: &Model<'_>, at: usize) -> bool {
        let open = self.open[at];
        let bound = model.columns(open.id, |reg| self.is_bound[reg.0]);
        let is_done = self.unbound(model, open.id).next().is_none();
        if !is_done && bound & !open.seen == 0 {
            return false;
        }
        let is_tight = |order: &[usize]| self.is_tight(model, open.id, order, &[]);
        let Some(orders) = self.free_orders(model, &open, is_tight) else {
            return false;
        };
        self.probe(model, at, bound);
        if is_done {
            self.moves.push(Move::Close(open.id, orders));
        }
        is_done
    }

    /// The open comparisons that limit `reg` to a range of keys.
    pub fn bounds(&self, model: &Model<'_>, reg: Reg) -> impl Iterator<Item = Bound> {
        let ty = model.query.registers[reg.0].encoding.ty;
        let has_order = matches!(ty, Type::Number | Type::Unsigned | Type::Float);
        self.open.iter().filter_map(move |open| {
            let (comparison, other) = match *model.query.term(open.id) {
                Term::Compare(Comparison::Eq | Comparison::Ne, ..) => return None,
                Term::Compare(comparison, left, right) if left == reg => (comparison, right),
                Term::Compare(comparison, left, right) if right == reg => {
                    (comparison.mirrored(), left)
                }
                _ => return None,
            };
            (has_order && self.is_bound[other.0]).then(|| Bound {
                term: open.id,
                is_upper: matches!(comparison, Comparison::Lt | Comparison::Le),
                is_variable: !model.is_constant(other),
            })
        })
    }

    /// Whether `first` and `second` are the ends of a span that must hold some bound value.
    pub fn is_stabbed(&self, model: &Model<'_>, first: Reg, second: Reg) -> bool {
        let variable = |reg| self.bounds(model, reg).filter(|bound| bound.is_variable);
        first != second
            && !self.is_bound[second.0]
            && variable(first).any(|ours| variable(second).any(|it| it.is_upper != ours.is_upper))
    }

    /// Scans `reg`, which the atom at `at` supplies after its columns `before`. `following` is the
    /// register of its next column, if that is decided.
    pub fn scan(
        &mut self,
        model: &Model<'_>,
        at: usize,
        before: Columns,
        [reg, following]: [Reg; 2],
    ) {
        self.probe(model, at, before);
        let (source, starts) = (self.open[at], self.rows);
        let columns = |id| model.columns(id, |other| other == reg);
        // The atom may have seen columns that this order has further on.
        let offered = (model.stats(source.id)).fanout(before, columns(source.id), source.is_joined);
        let (mut fewest, mut share, mut partners) = (offered, 1.0, 0.0);
        for other in (0..self.open.len()).filter(|&other| other != at) {
            if let Some(fanout) = self.intersect(model, other, reg, fewest) {
                share *= model.selectivity(reg, fanout.max(fewest));
                (fewest, partners) = (fewest.min(fanout), partners + 1.0);
            }
        }
        let bounds = Vec::from_iter(self.bounds(model, reg));
        let has_side =
            |is_upper| (bounds.iter()).any(|it| it.is_variable && it.is_upper == is_upper);
        if has_side(true) && has_side(false) {
            fewest = fewest.powf(INTERVAL_EXPONENT);
        } else if partners == 0.0 && self.is_stabbed(model, reg, following) {
            // Each run builds an interval tree, unless scanning is cheaper or the last one serves.
            let builds = if model.is_stable(source.id) {
                1.0
            } else {
                model.runs
            };
            self.work += self.rows.min(builds) * fewest * SKIPPED_TUPLE;
            fewest = fewest.powf(INTERVAL_EXPONENT);
        } else {
            fewest *= ONE_BOUND_SHARE.powi(bounds.len() as i32);
        }
        self.step(BIND, fewest);
        self.step(BIND + PROBE * partners, f64::max(share, MIN_SELECTIVITY));
        self.bind(reg, Some((starts, self.rows / starts)));
        let open = &mut self.open[at];
        // Any column that this order has further on must be looked up again.
        (open.seen, open.is_started) = (before | columns(source.id), true);
        open.is_joined |= partners > 0.0;
        // Floats compare by value, so a range of their keys only narrows the search.
        if model.query.registers[reg.0].encoding.ty != Type::Float {
            (self.open).retain(|open| bounds.iter().all(|bound| bound.term != open.id));
        }
        self.moves.push(Move::Scan {
            reg,
            source: source.id,
            bounds: bounds.iter().map(|bound| bound.term).collect(),
            fanout: fewest,
        });
    }

    /// Has the term at `at` take part in a scan of `reg` that offers `offered` values, if it is an
    /// atom that has a fitting index or is worth one. Returns how many values it offers itself.
    fn intersect(&mut self, model: &Model<'_>, at: usize, reg: Reg, offered: f64) -> Option<f64> {
        let open = self.open[at];
        if !model.is_present(open.id) || !model.regs(open.id).contains(&reg) {
            return None;
        }
        let stats = model.stats(open.id);
        let bound = model.columns(open.id, |other| self.is_bound[other.0]);
        let is_tight = |order: &[usize]| self.is_tight(model, open.id, order, &[reg]);
        let free = self.free_orders(model, &open, is_tight);
        let orders = free.unwrap_or_else(|| stats.filter(open.usable, is_tight));
        let column = model.columns(open.id, |other| other == reg);
        // Intersecting where a cycle closes is what makes the join worst-case optimal.
        let closes_cycle = bound & !stats.constants != 0;
        let is_worth_index = closes_cycle && self.rows * offered * PROBE > stats.index_cost(orders);
        if free.is_none() && !is_worth_index {
            return None;
        }
        self.probe(model, at, bound);
        let fanout = stats.fanout(bound, column, self.open[at].is_joined);
        // The estimate counts on this order only if it cuts the scan short.
        if free.is_none() || fanout < offered {
            self.restrict(model, at, orders);
        }
        let open = &mut self.open[at];
        (open.seen, open.is_joined) = (open.seen | column, true);
        Some(fanout)
    }

    /// Whether every open term is a set of values of `reg`, so that whole sets can meet.
    pub fn can_gather(&self, model: &Model<'_>, reg: Reg) -> bool {
        let is_float = model.query.registers[reg.0].encoding.ty == Type::Float;
        let is_set = |open: &Open| {
            self.unbound(model, open.id).eq([reg])
                && match model.query.term(open.id) {
                    Term::Present(_) | Term::Absent(_) => true,
                    _ if is_float => false,
                    Term::Compare(Comparison::Ne, ..) => true,
                    _ => self.bounds(model, reg).any(|bound| bound.term == open.id),
                }
        };
        self.open.iter().all(is_set) && self.open.iter().any(|open| model.is_present(open.id))
    }

    pub fn gather(&mut self, model: &Model<'_>, reg: Reg) {
        let (mut fewest, mut share, mut closings) = (f64::MAX, 1.0, Vec::new());
        for at in 0..self.open.len() {
            let Open { id, usable, .. } = self.open[at];
            if model.query.term(id).atom().is_none() {
                continue;
            }
            let stats = model.stats(id);
            let orders = stats.filter(usable, |order| self.is_tight(model, id, order, &[reg]));
            self.restrict(model, at, orders);
            if model.is_present(id) {
                let bound = model.columns(id, |other| self.is_bound[other.0]);
                self.probe(model, at, bound);
                let column = model.columns(id, |other| other == reg);
                // A join that follows the tail picks its hubs just as one before it does.
                let is_joined = bound & model.columns(id, |other| model.is_shared[other.0]) != 0;
                let fanout = stats.fanout(bound, column, is_joined);
                if !closings.is_empty() {
                    share *= model.selectivity(reg, fanout.max(fewest));
                }
                fewest = fewest.min(fanout);
                closings.push(Move::Close(id, orders));
            }
        }
        let terms: Vec<TermId> = self.open.drain(..).map(|open| open.id).collect();
        // Sets shrink as they meet just as in a scan, or scans would look the cheaper for it.
        let common = fewest * f64::max(share, MIN_SELECTIVITY);
        self.step(terms.len() as f64 * (PROBE + fewest * SET_MEMBER), common);
        self.bind(reg, None);
        self.moves.append(&mut closings);
        self.moves.push(Move::Gather(reg, terms));
    }

    /// The last columns of the head, if they are just what the only open atom has left, and at
    /// least two.
    pub fn rest<'q>(&self, model: &Model<'q>) -> Option<&'q [Reg]> {
        let ([open], head) = (&self.open[..], &model.query.head) else {
            return None;
        };
        let Term::Present(atom) = model.query.term(open.id) else {
            return None;
        };
        let unbound = Vec::from_iter(atom.arguments.iter().filter(|reg| !self.is_bound[reg.0]));
        let (prefix, rest) = head.split_at(head.len().checked_sub(unbound.len())?);
        let is_once = |reg: &Reg| rest.iter().filter(|other| *other == reg).count() == 1;
        (rest.len() > 1
            && prefix.iter().all(|reg| self.is_bound[reg.0])
            && rest
                .iter()
                .all(|reg| is_once(reg) && unbound.contains(&reg)))
        .then_some(rest)
    }

    /// Hands the columns of [`Partial::rest`] to the head.
    pub fn emit_rest(&mut self, model: &Model<'_>, rest: &[Reg]) {
        let (Open { id, usable, .. }, stats) = (self.open[0], model.stats(self.open[0].id));
        let orders = stats.filter(usable, |order| self.is_tight(model, id, order, rest));
        self.restrict(model, 0, orders);
        let bound = model.columns(id, |reg| self.is_bound[reg.0]);
        self.probe(model, 0, bound);
        let tuples = stats.fanout(bound, model.columns(id, |_| true), self.open[0].is_joined);
        // The emission itself is paid for when the join is finished.
        self.step(PROBE + (tuples - 1.0) * SUBTRIE_TUPLE, 1.0);
        self.open.clear();
        (self.moves).extend([Move::Close(id, orders), Move::Rest(id, rest.len())]);
    }
}

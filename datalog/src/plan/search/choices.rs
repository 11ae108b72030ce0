//! The ways in which a partly planned join can go on, and how promising each is.

use smallvec::SmallVec;

use super::cost::{Model, Orders};
use super::partial::{Open, Partial};
use super::{Goal, Guide, Purpose, Search};
use crate::plan::logical::{Reg, TermId};
use crate::store::{Columns, Order, column_bit};
use crate::tuning::cost::EMIT;
use crate::tuning::search::{LARGE_QUERY, MAX_CANDIDATES, TINY_RELATION};

/// How an atom is read next.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// Along these stored orders, which have the same next column.
    Stored(Orders),
    /// In a new index, which has this register, if any, right after the bound ones.
    Indexed(Option<Reg>),
}

impl Search<'_> {
    /// The ways to go on, the most promising first. Unless `is_wide`, atoms that can reject a
    /// binding are all read before any that can only multiply it.
    pub(super) fn choices(&self, partial: &Partial, goal: &Goal, is_wide: bool) -> Vec<Partial> {
        let model = self.model;
        let mut choices = Vec::new();
        let only_multiplies = !partial
            .open
            .iter()
            .any(|open| partial.can_reject(model, open));
        let mut add = |ends_join: bool, act: &dyn Fn(&mut Partial)| {
            let mut next = partial.clone();
            act(&mut next);
            next.settle(model);
            let outlook = match (ends_join, goal.purpose) {
                (true, Purpose::Gather(_)) => next.cost(),
                _ => {
                    next.cost()
                        + next.rows * unfinished_fanout(model, &next, only_multiplies) * EMIT
                }
            };
            choices.push((outlook, next));
        };
        for open in self.candidates(partial, only_multiplies, is_wide) {
            for reading in self.readings(partial, &open, goal, is_wide) {
                add(false, &|next| next.read(model, open, reading));
            }
        }
        match goal.purpose {
            Purpose::Gather(reg) if partial.can_gather(model, reg) => {
                add(true, &|next| next.gather(model, reg));
            }
            Purpose::Emit { tail: Some(_), .. } if let Some(rest) = partial.rest(model) => {
                add(true, &|next| next.emit_rest(model, rest));
            }
            _ => {}
        }
        choices.sort_by(|a, b| a.0.total_cmp(&b.0));
        choices.into_iter().map(|(_, choice)| choice).collect()
    }

    /// The atoms that are worth reading next.
    fn candidates(&self, partial: &Partial, only_multiplies: bool, is_wide: bool) -> Vec<Open> {
        let model = self.model;
        let atoms = partial.open.iter().copied();
        let mut atoms: Vec<Open> = atoms.filter(|open| model.is_present(open.id)).collect();
        if only_multiplies && !is_wide {
            // Binding the rest in the order of the head emits rows that are nearly sorted.
            let first = |open: &Open| {
                partial
                    .unbound(model, open.id)
                    .map(|reg| place(model, reg))
                    .min()
            };
            return Vec::from_iter(atoms.into_iter().min_by_key(first));
        }
        atoms.retain(|open| is_wide || partial.can_reject(model, open));
        let is_linked = |open: &Open| {
            model
                .regs(open.id)
                .iter()
                .any(|&reg| match partial.is_bound[reg.0] {
                    true => !model.is_constant(reg),
                    false => partial.bounds(model, reg).any(|bound| bound.is_variable),
                })
        };
        let has_link = atoms.iter().any(is_linked);
        let dictated = match self.guide {
            Guide::Order(order) => {
                let rank = |open: &Open| order.iter().position(|&id| id == open.id);
                let ranked = atoms.iter().filter(|open| rank(open).is_some());
                ranked.min_by_key(|open| rank(open))
            }
            Guide::StartingAt(first) if !has_link => atoms.iter().find(|open| open.id == first),
            _ => None,
        };
        if let Some(&open) = dictated {
            return vec![open];
        }
        // The size of a cross product is too hard to foresee, so it is the last resort.
        atoms.retain(|open| {
            let is_small = model.stats(open.id).len <= TINY_RELATION
                || is_wide && has_tiny_first_column(model, open.id);
            !has_link || is_linked(open) || model.atom(open.id).is_delta || is_small
        });
        let terms = model.query.terms.len().max(LARGE_QUERY);
        let most = (MAX_CANDIDATES * LARGE_QUERY.pow(2)).div_ceil(terms.pow(2));
        if atoms.len() > most {
            atoms.sort_by_cached_key(|open| {
                let size = model.stats(open.id).len as u64;
                (
                    !open.is_started,
                    !is_linked(open),
                    !model.atom(open.id).is_delta,
                    size,
                )
            });
            atoms.truncate(most);
        }
        atoms
    }

    fn readings(&self, partial: &Partial, open: &Open, goal: &Goal, is_wide: bool) -> Vec<Reading> {
        let (model, id) = (self.model, open.id);
        let (stats, arguments) = (model.stats(id), &model.atom(id).arguments);
        // A fold that counts bindings must not see one for each value of a wildcard.
        let is_exact = matches!(goal.purpose, Purpose::Fold { is_exact: true });
        let has_wildcards_last = |order: &[usize]| {
            order.is_sorted_by_key(|&column| model.is_wildcard[arguments[column].0])
        };
        let walkable = stats.filter(open.usable, |order| !is_exact || has_wildcards_last(order));
        let mut left = walkable;
        let mut readings = Vec::new();
        let has_unseen = model.columns(id, |reg| partial.is_bound[reg.0]) & !open.seen != 0;
        while let Some((_, first)) = stats.each(left).next() {
            let stretch = partial.stretch(model, id, first, has_unseen);
            let alike = stats.filter(left, |order| {
                partial.stretch(model, id, order, has_unseen) == stretch
            });
            // Scanning a column and then looking up bound ones is no use if those can come first.
            let is_loose = stretch.iter().any(|reg| partial.is_bound[reg.0]);
            let has_shortcut = is_loose && {
                let is_tight = |order: &[usize]| partial.is_tight(model, id, order, &stretch[..1]);
                let tight = stats.filter(walkable, is_tight);
                tight != 0 && stats.index_cost(tight) <= stats.index_cost(alike)
            };
            readings.extend((!has_shortcut).then_some(Reading::Stored(alike)));
            left &= !alike;
        }
        let mut regs = Vec::from_iter(partial.unbound(model, id));
        regs.sort_by_key(|&reg| (!model.is_shared[reg.0], place(model, reg)));
        regs.dedup();
        let shared = regs.iter().filter(|reg| model.is_shared[reg.0]).count();
        regs.truncate(match () {
            _ if is_wide => MAX_CANDIDATES,
            _ if shared == 0 && has_unseen => 0,
            _ => shared.clamp(1, MAX_CANDIDATES),
        });
        readings.extend(
            (has_unseen && shared == 0 || regs.is_empty()).then_some(Reading::Indexed(None)),
        );
        for reg in regs {
            let is_stored = |order: &[usize]| partial.is_tight(model, id, order, &[reg]);
            let has_index = stats.filter(walkable, is_stored) != 0;
            // Even then a new index may be better, for the columns that follow.
            let is_last = partial.unbound(model, id).all(|other| other == reg);
            if !(has_index && is_last) {
                readings.push(Reading::Indexed(Some(reg)));
            }
        }
        readings
    }
}

/// Whether an atom's first column has few values, which some other term may reject.
fn has_tiny_first_column(model: &Model<'_>, id: TermId) -> bool {
    let first = model.atom(id).arguments.first();
    first.is_some_and(|reg| model.is_shared[reg.0])
        && model.stats(id).fanout(0, column_bit(0), false) <= TINY_RELATION
}

/// Where the head has a register. Those that it lacks come first.
fn place(model: &Model<'_>, reg: Reg) -> Option<usize> {
    model.query.head.iter().position(|&other| other == reg)
}

/// How much the rows will grow before the started atoms have bound their shared registers. Counting
/// this keeps a greedy search from starting an atom for the sake of one column with few values.
/// With `to_end`, it is how much they grow before all atoms have bound all registers.
fn unfinished_fanout(model: &Model<'_>, partial: &Partial, to_end: bool) -> f64 {
    let fanout = |open: &Open| {
        let (stats, arguments) = (model.stats(open.id), &model.atom(open.id).arguments);
        let is_due = |reg: Reg| {
            !partial.is_bound[reg.0]
                && (model.is_shared[reg.0] || to_end && !model.is_wildcard[reg.0])
        };
        let through = |columns| stats.fanout(open.seen, columns, open.is_joined);
        let along = |(_, order): (Orders, &Order)| {
            let last = order.iter().rposition(|&column| is_due(arguments[column]));
            last.map_or(1.0, |last| through(set_of(&order[..=last])))
        };
        let stored = stats.each(open.usable).map(along).min_by(f64::total_cmp);
        stored.unwrap_or_else(|| through(model.columns(open.id, is_due)))
    };
    let counts = |open: &&Open| open.is_started || to_end && model.is_present(open.id);
    partial.open.iter().filter(counts).map(fanout).product()
}

fn set_of(columns: &[usize]) -> Columns {
    (columns.iter()).fold(0, |all, &column| all | column_bit(column))
}

impl Partial {
    /// The registers of the columns that one reading of `order` passes after the bound ones at its
    /// start. It ends at the last bound column, or else at the first that binds a register worth
    /// having. If the atom has bound columns that it has not seen, looking those up may be all.
    fn stretch(
        &self,
        model: &Model<'_>,
        id: TermId,
        order: &[usize],
        has_unseen: bool,
    ) -> SmallVec<[Reg; 8]> {
        let (arguments, depth) = (&model.atom(id).arguments, self.depth(model, id, order));
        let regs = || order[depth..].iter().map(|&column| arguments[column]);
        let last_bound = regs().rposition(|reg| self.is_bound[reg.0]);
        let shared = regs().position(|reg| model.is_shared[reg.0]);
        let named = regs().position(|reg| !model.is_wildcard[reg.0]);
        // A pause before the shared register lets the rest become a tail or an existence test.
        let shared = shared.map(|at| at - usize::from(named < Some(at)));
        let last = last_bound.or(shared).or(named.filter(|_| !has_unseen));
        regs().take(last.map_or(0, |last| last + 1)).collect()
    }

    fn read(&mut self, model: &Model<'_>, open: Open, reading: Reading) {
        let (id, stats) = (open.id, model.stats(open.id));
        let bound = model.columns(id, |reg| self.is_bound[reg.0]);
        let at = self.position(id).expect("the atom is open");
        match reading {
            Reading::Indexed(reg) => {
                self.restrict(model, at, 0);
                let Some(reg) = reg else { return };
                let other_end =
                    (self.unbound(model, id)).find(|&end| self.is_stabbed(model, reg, end));
                self.scan(model, at, bound, [reg, other_end.unwrap_or(reg)]);
                if let (Some(end), Some(at)) = (other_end, self.position(id)) {
                    self.scan(model, at, self.open[at].seen, [end; 2]);
                }
            }
            Reading::Stored(orders) => {
                self.restrict(model, at, orders);
                let (_, order) = stats.each(orders).next().expect("it has an order");
                let (arguments, depth) = (&model.atom(id).arguments, self.depth(model, id, order));
                let mut end = depth
                    + self
                        .stretch(model, id, order, bound & !open.seen != 0)
                        .len();
                let mut column = depth;
                while column < end {
                    let reg = arguments[order[column]];
                    let following = order.get(column + 1).map_or(reg, |&next| arguments[next]);
                    if !self.is_bound[reg.0]
                        && let Some(at) = self.position(id)
                    {
                        if self.is_stabbed(model, reg, following) && column + 1 == end {
                            let is_next = |other: &[usize]| other[column + 1] == order[column + 1];
                            self.restrict(model, at, stats.filter(orders, is_next));
                            end += 1;
                        }
                        self.scan(model, at, set_of(&order[..column]), [reg, following]);
                        // Filters come before the next column multiplies the rows.
                        if column + 1 < end && !self.is_stabbed(model, reg, following) {
                            self.settle(model);
                        }
                    }
                    column += 1;
                }
            }
        }
    }
}

//! What the planner knows of a query and its data.
//!
//! Sizes are estimated in the usual way, from the number of distinct values of each set of columns.
//! An atom's constants are applied to its sample first. A join on a skewed column meets the hubs
//! more often than chance would, so it is priced halfway (on a log scale) between meeting each
//! value equally often and meeting each as often as it occurs.

use std::cell::RefCell;
use std::sync::Arc;

use crate::plan::logical::{Atom, Query, Reg, Term, TermId};
use crate::store::{Columns, Groups, IndexShape, Order, Sample, column_bit};
use crate::tuning::cost;
use crate::tuning::estimate::MIN_SELECTIVITY;

/// What an atom reads.
pub(crate) struct Input {
    pub len: u64,
    pub sample: Arc<Sample>,
    /// Its secondary indexes.
    pub indexes: Vec<IndexShape>,
    /// Whether it is being derived, so that each secondary index needs upkeep.
    pub is_growing: bool,
    /// Whether a new index may leave out what the atom does not read.
    pub allows_partial: bool,
}

/// A set of an atom's stored orders, with a bit for each. The empty set stands for a new index.
pub(in crate::plan) type Orders = u32;

/// What is known of one atom.
pub(in crate::plan) struct AtomModel {
    pub input: Input,
    /// The estimated number of tuples that have its constants.
    pub len: f64,
    /// The stored orders that hold all that it reads, the primary one first.
    pub orders: Vec<Order>,
    pub constants: Columns,
    /// A sample of the tuples that have its constants, or else of all.
    sample: Arc<Sample>,
    groups: RefCell<Vec<(Columns, Groups)>>,
    /// The price of reading a stored secondary index, and of a new one.
    upkeep: f64,
    new_index: f64,
}

pub(in crate::plan) struct Model<'a> {
    pub query: &'a Query,
    /// How often the plan is expected to run.
    pub runs: f64,
    pub is_wildcard: Vec<bool>,
    /// For each register, whether it links two terms that can reject a binding.
    pub is_shared: Vec<bool>,
    /// For each term, whether it only computes a value for the head.
    pub feeds_head: Vec<bool>,
    /// For each term, its registers other than wildcards.
    regs: Vec<Vec<Reg>>,
    atoms: Vec<Option<AtomModel>>,
    /// For each register, about how many values it can take.
    domains: Vec<f64>,
}

impl<'a> Model<'a> {
    pub fn new(query: &'a Query, runs: f64, input: &dyn Fn(&Atom) -> Input) -> Self {
        let (is_wildcard, terms) = (query.wildcards(), query.all_terms());
        let regs = |term: &Term| {
            let mut regs = term.operands();
            regs.extend(term.result());
            regs.retain(|reg| !is_wildcard[reg.0]);
            regs
        };
        let mut model = Self {
            query,
            runs,
            regs: query.terms.iter().map(regs).collect(),
            is_wildcard,
            is_shared: Vec::new(),
            feeds_head: vec![false; query.terms.len()],
            atoms: query.terms.iter().map(|_| None).collect(),
            domains: vec![1.0; query.registers.len()],
        };
        model.find_shared(&terms);
        for &id in &terms {
            let Some(atom) = query.term(id).atom() else {
                continue;
            };
            let stats = AtomModel::new(&model, atom, input(atom));
            for (column, reg) in atom.arguments.iter().enumerate() {
                if model.is_shared[reg.0] && matches!(query.term(id), Term::Present(_)) {
                    // An atom without constants shows the whole domain.
                    let count = stats.input.sample.groups(column_bit(column)).count;
                    model.domains[reg.0] = count.max(model.domains[reg.0]);
                }
            }
            model.atoms[id.0] = Some(stats);
        }
        for &id in &terms {
            // A computed value that no atom holds may be as varied as its operands.
            if let term @ Term::Let(result, _) = query.term(id)
                && model.domains[result.0] == 1.0
            {
                let domains = term.operands().into_iter().map(|reg| model.domains[reg.0]);
                model.domains[result.0] = domains.fold(1.0, f64::max);
            }
        }
        model
    }

    fn find_shared(&mut self, terms: &[TermId]) {
        let mut uses = vec![0; self.is_wildcard.len()];
        for reg in terms.iter().flat_map(|id| &self.regs[id.0]) {
            uses[reg.0] += 1;
        }
        // A value is computed after its operands, so one pass backwards finds whole chains.
        for &id in self.query.body.iter().rev() {
            if let Term::Let(result, _) = self.query.term(id)
                && uses[result.0] == 1
                && !self.is_constant(*result)
            {
                self.feeds_head[id.0] = true;
                self.regs[id.0].iter().for_each(|reg| uses[reg.0] -= 1);
            }
        }
        self.is_shared = uses.into_iter().map(|count| count > 1).collect();
    }

    pub fn regs(&self, id: TermId) -> &[Reg] {
        &self.regs[id.0]
    }

    pub fn atom(&self, id: TermId) -> &'a Atom {
        self.query.term(id).atom().expect("the term is an atom")
    }

    pub fn stats(&self, id: TermId) -> &AtomModel {
        self.atoms[id.0].as_ref().expect("the term is an atom")
    }

    pub fn is_present(&self, id: TermId) -> bool {
        matches!(self.query.term(id), Term::Present(_))
    }

    pub fn is_constant(&self, reg: Reg) -> bool {
        self.query.registers[reg.0].constant.is_some()
    }

    /// For each register, whether it has a value before the join starts.
    pub fn bound_at_start(&self) -> Vec<bool> {
        let registers = self.query.registers.iter();
        registers.map(|reg| reg.constant.is_some()).collect()
    }

    /// Whether an atom reads the same facts in run after run.
    pub fn is_stable(&self, id: TermId) -> bool {
        !self.atom(id).is_delta && !self.stats(id).input.is_growing
    }

    pub fn domain(&self, reg: Reg) -> f64 {
        self.domains[reg.0]
    }

    /// The columns of an atom whose registers pass `test`.
    pub fn columns(&self, id: TermId, test: impl Fn(Reg) -> bool) -> Columns {
        let arguments = self.atom(id).arguments.iter().enumerate();
        arguments
            .filter(|(_, reg)| test(**reg))
            .fold(0, |columns, (column, _)| columns | column_bit(column))
    }

    /// The chance that a value of `reg` is among `fanout` that an atom has. The root allows for
    /// real data being more alike than chance would have it.
    pub fn selectivity(&self, reg: Reg, fanout: f64) -> f64 {
        (fanout / self.domain(reg))
            .sqrt()
            .clamp(MIN_SELECTIVITY, 1.0)
    }
}

impl AtomModel {
    fn new(model: &Model<'_>, atom: &Atom, input: Input) -> Self {
        let key = |column: usize| model.query.registers[atom.arguments[column].0].constant;
        let is_wildcard = |&column: &usize| model.is_wildcard[atom.arguments[column].0];
        let columns = 0..atom.arguments.len();
        let constants = Vec::from_iter(columns.clone().filter_map(|at| Some((at, key(at)?))));
        let selection = (!constants.is_empty()).then(|| input.sample.select(&constants));
        let total = input.len as f64;
        let len = (total * selection.as_ref().map_or(1.0, |found| found.share)).max(1.0);

        let holds_all = |shape: &&IndexShape| {
            let mut selected = shape.order.iter().zip(&shape.constants);
            shape.order[shape.width..].iter().all(is_wildcard)
                && selected.all(|(&column, &constant)| key(column) == Some(constant))
        };
        let secondary = input.indexes.iter().filter(holds_all);
        let mut orders: Vec<Order> = vec![columns.clone().collect()];
        orders.extend(secondary.map(|shape| shape.order.clone()));
        orders.truncate(Orders::BITS as usize - 1);

        // The share of tuples that start a new set of their last column.
        let sparsity = match columns.len() {
            2..=64 if total > 64.0 => {
                let prefix = column_bit(columns.len() - 1) - 1;
                input.sample.groups(prefix).count / input.sample.population()
            }
            _ => 1.0,
        };
        let dense = match input.sample.has_full_words {
            true => cost::TRANSPOSED_TUPLE,
            false => cost::DENSE_INDEX_TUPLE,
        };
        let tuple =
            (cost::SPARSE_INDEX_TUPLE * 4.0 * sparsity).clamp(dense, cost::SPARSE_INDEX_TUPLE);
        let sample = (selection.and_then(|found| found.sample)).unwrap_or(input.sample.clone());
        let build = if input.allows_partial {
            let named = columns.clone().filter(|column| !is_wildcard(column));
            let distinct_share = match columns.clone().any(|column| is_wildcard(&column)) {
                true => sample.groups(named.map(column_bit).sum()).count / sample.population(),
                false => 1.0,
            };
            len * (tuple * distinct_share).max(cost::REPEATED_TUPLE)
                + (total - len).max(0.0) * cost::SKIPPED_TUPLE * sparsity
        } else {
            total * tuple
        };
        let new_index = match () {
            _ if atom.is_delta => model.runs * (build + cost::DELTA_INDEX),
            _ if input.is_growing => build * cost::EXPECTED_GROWTH,
            _ => build,
        };
        let needs_upkeep = atom.is_delta || input.is_growing;
        Self {
            len,
            orders,
            constants: (constants.iter()).fold(0, |all, &(column, _)| all | column_bit(column)),
            sample,
            groups: RefCell::default(),
            upkeep: new_index * cost::UPKEEP_SHARE * f64::from(needs_upkeep),
            new_index,
            input,
        }
    }

    pub fn all_orders(&self) -> Orders {
        (1 << self.orders.len()) - 1
    }

    /// Each of `orders`, with its bit.
    pub fn each(&self, orders: Orders) -> impl Iterator<Item = (Orders, &Order)> {
        let all = self.orders.iter().enumerate();
        all.map(|(at, order)| (1 << at, order))
            .filter(move |(bit, _)| orders & bit != 0)
    }

    /// Those of `orders` that pass `test`.
    pub fn filter(&self, orders: Orders, test: impl Fn(&[usize]) -> bool) -> Orders {
        let passing = self.each(orders).filter(|(_, order)| test(order));
        passing.fold(0, |all, (bit, _)| all | bit)
    }

    /// The price of reading the cheapest of `orders`.
    pub fn index_cost(&self, orders: Orders) -> f64 {
        match orders {
            0 => self.new_index,
            _ if orders & 1 != 0 => 0.0,
            _ => self.upkeep,
        }
    }

    fn groups(&self, columns: Columns) -> Groups {
        let (columns, mut known) = (columns & !self.constants, self.groups.borrow_mut());
        if let Some((_, groups)) = known.iter().find(|(other, _)| *other == columns) {
            return *groups;
        }
        let mut groups = self.sample.groups(columns);
        // The sample may be of an earlier, smaller state. Columns that told most of its tuples
        // apart have grown with it.
        let growth = self.len / self.sample.population();
        let uniqueness = groups.count.ln() / self.sample.population().max(2.0).ln();
        groups.count = (groups.count * growth.max(1.0).powf(uniqueness)).min(self.len);
        known.push((columns, groups));
        groups
    }

    /// How many values the `next` columns take once the `bound` ones are fixed. If `is_joined`,
    /// another atom has picked the values of those.
    pub fn fanout(&self, bound: Columns, next: Columns, is_joined: bool) -> f64 {
        if next & !bound == 0 {
            return 1.0;
        }
        let (before, after) = (self.groups(bound), self.groups(bound | next));
        let hubs = match is_joined {
            true => (before.skew / after.skew).max(1.0).sqrt(),
            false => 1.0,
        };
        (after.count / before.count * hubs).clamp(1.0, self.len)
    }
}

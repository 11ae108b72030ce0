//! Where a rule runs, and what that costs.
//!
//! A cost is a *load*, as in the analysis of massively parallel joins: the facts that the busiest
//! process receives, holds or derives.

use super::{Heavy, Partitioner, Placement};
use crate::ir::{Argument, Atom, Expr, Rule, Term, TermKind, Var};

/// A routed answer is packed, sent and unpacked, and several processes may find the same one.
const ROUTED: f64 = 2.0;

/// What decides which process finds a binding. An atom is named by its position in the body.
#[derive(Clone, Debug)]
pub(super) enum Site {
    /// The owner of the variable's value finds it.
    Key(Var),
    /// The same, but for the heavy blocks of one atom, whose facts are spread.
    Skewed(Var, usize, Heavy),
    /// The process that has the atom's fact finds it.
    Atom(usize),
    Leader,
}

impl Partitioner {
    /// The terms whose bindings the processes share out. In the rule for a part of an aggregate,
    /// those are the aggregate's own.
    pub(super) fn shared_terms<'r>(&self, rule: &'r Rule) -> &'r [Term] {
        match rule.body.first().map(|term| &term.kind) {
            Some(TermKind::Aggregate(total)) if self.partials.contains(&rule.head) => &total.body,
            _ => &rule.body,
        }
    }

    /// The variables of the positive atoms, each once.
    pub(super) fn keys(&self, rule: &Rule) -> Vec<Var> {
        let atoms = self
            .shared_terms(rule)
            .iter()
            .filter_map(Term::positive_atom);
        let mut keys = Vec::from_iter(atoms.flat_map(Atom::variables));
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The cheapest site for a rule with about so many `answers`, and its load.
    pub(super) fn best_site(&self, rule: &Rule, answers: f64) -> (Site, f64) {
        let mut sites = Vec::new();
        if self.pin(rule).is_none() {
            sites.extend(self.keys(rule).into_iter().map(Site::Key));
            for (position, term) in rule.body.iter().enumerate() {
                sites.extend(self.sites_of_atom(position, term));
            }
        }
        let mut best = (Site::Leader, self.load(rule, &Site::Leader, answers));
        // A divided site wins a tie, since the answers may be many more than was guessed.
        for site in sites.into_iter().rev() {
            let load = self.load(rule, &site, answers);
            if load <= best.1 || matches!(best.0, Site::Leader) && self.reads_only_copies(rule) {
                best = (site, load);
            }
        }
        best
    }

    fn reads_only_copies(&self, rule: &Rule) -> bool {
        let mut is_so = true;
        rule.for_each_atom(|atom, _| is_so &= self.is_copied(atom));
        is_so
    }

    fn sites_of_atom(&self, position: usize, term: &Term) -> Vec<Site> {
        let Some(atom) = term.positive_atom().filter(|atom| !self.is_copied(atom)) else {
            return Vec::new();
        };
        let columns = (atom.arguments.iter()).zip(&self.statistics[&atom.relation].columns);
        let skewed = columns.filter_map(|(argument, values)| match argument {
            Argument::Var(var) if !values.heavy.is_empty() => {
                Some(Site::Skewed(*var, position, values.heavy.clone()))
            }
            _ => None,
        });
        let is_divided = matches!(
            self.placements.get(&atom.relation),
            Some(Placement::Divided(_))
        );
        (is_divided.then_some(Site::Atom(position)).into_iter())
            .chain(skewed)
            .collect()
    }

    pub(super) fn is_copied(&self, atom: &Atom) -> bool {
        self.placements.get(&atom.relation) == Some(&Placement::Copied)
    }

    /// The column in which an atom has `var`. Of several, that by which it is divided already.
    fn column_of(&self, atom: &Atom, var: Var) -> Option<usize> {
        let has = |&column: &usize| atom.arguments[column] == Argument::Var(var);
        match self.placements.get(&atom.relation) {
            Some(Placement::Divided(column)) if has(column) => Some(*column),
            _ => (0..atom.arguments.len()).find(has),
        }
    }

    /// How each atom of a rule must be placed, in the order of [`Rule::for_each_atom`].
    pub(super) fn demands<'r>(&self, rule: &'r Rule, site: &Site) -> Vec<(&'r Atom, Placement)> {
        let is_at = |term: &Term, position: usize| std::ptr::eq(term, &rule.body[position]);
        // Some positive atom must be divided, or every process would find every binding.
        let anchor = match *site {
            Site::Key(var) => (self.shared_terms(rule).iter())
                .filter_map(Term::positive_atom)
                .filter(|atom| self.column_of(atom, var).is_some())
                .min_by_key(|atom| self.is_copied(atom)),
            _ => None,
        };
        let mut demands = Vec::new();
        rule.for_each_atom(|atom, term| {
            let is_anchor = anchor.is_some_and(|anchor| std::ptr::eq(anchor, atom));
            let placement = match site {
                _ if self.is_copied(atom) && !is_anchor => None,
                Site::Key(var) => self.column_of(atom, *var).map(Placement::Divided),
                Site::Skewed(var, position, heavy) => {
                    (self.column_of(atom, *var)).map(|column| match is_at(term, *position) {
                        true => Placement::Spread(column, heavy.clone()),
                        false => Placement::Meeting(column, heavy.clone()),
                    })
                }
                Site::Atom(position) => {
                    is_at(term, *position).then(|| self.placements[&atom.relation].clone())
                }
                Site::Leader => Some(Placement::Leader),
            };
            demands.push((atom, placement.unwrap_or(Placement::Copied)));
        });
        demands
    }

    /// Whether a process may find an answer that is not its own.
    pub(super) fn is_routed(&self, rule: &Rule, site: &Site) -> bool {
        match (self.placements.get(&rule.head), site) {
            (Some(Placement::Divided(column)), Site::Key(var)) => {
                !matches!(&rule.arguments[*column], Expr::Var(own) if own == var)
            }
            (Some(Placement::Leader), Site::Leader) => false,
            _ => true,
        }
    }

    pub(super) fn load(&self, rule: &Rule, site: &Site, answers: f64) -> f64 {
        let (mut load, mut site_share) = (0.0, self.even_share());
        for (atom, demand) in self.demands(rule, site) {
            let read = &self.statistics[&atom.relation];
            let share = match demand {
                Placement::Copied | Placement::Leader => 1.0,
                Placement::Divided(column) => read.columns[column].share,
                Placement::Spread(..) => self.even_share(),
                Placement::Meeting(column, _) => read.columns[column].share,
            };
            if matches!(demand, Placement::Divided(_)) {
                site_share = site_share.max(share);
            }
            // Even a stage's result that is not placed yet has to be received.
            let is_there = self.placements.get(&atom.relation) == Some(&demand);
            if !self.is_copied(atom) {
                load += read.size * share * if is_there { 1.0 } else { 2.0 };
            }
        }
        if matches!(site, Site::Leader) {
            site_share = 1.0;
        }
        let weight = if self.is_routed(rule, site) {
            1.0 + ROUTED
        } else {
            1.0
        };
        load + answers * site_share * weight
    }
}

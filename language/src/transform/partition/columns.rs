//! Choosing the column by which each relation of a stratum is divided.

use std::cmp::Reverse;

use ahash::AHashMap;

use super::{Partitioner, Placement, is_recursive};
use crate::ir::{Argument, RelationId, Rule};

/// Each pass tries every column of every relation. Few choices change after the second.
const MAX_PASSES: usize = 3;
/// A column displaces one that is preferred only if its load is below this part of the other's.
const CLEARLY_LESS: f64 = 0.999;

/// For each column, how many atoms share the variable in it with another atom.
pub(super) fn count_joins(rules: &[Rule]) -> AHashMap<(RelationId, usize), u32> {
    let mut joins = AHashMap::new();
    for rule in rules {
        let mut uses = vec![0; rule.variables.len()];
        rule.for_each_atom(|atom, _| atom.variables().for_each(|var| uses[var.index()] += 1));
        rule.for_each_atom(|atom, _| {
            for (column, argument) in atom.arguments.iter().enumerate() {
                if matches!(argument, Argument::Var(var) if uses[var.index()] > 1) {
                    *joins.entry((atom.relation, column)).or_default() += 1;
                }
            }
        });
    }
    joins
}

impl Partitioner {
    /// Places the relations of a stratum, by coordinate descent on the load of its rules.
    pub(super) fn choose_columns(&mut self, stratum: &[RelationId], rules: &[Rule]) {
        let is_recursive = rules.iter().any(|rule| is_recursive(rule, stratum));
        let mut choices = Vec::new();
        for &id in stratum {
            let columns = self.preferred_columns(id, is_recursive);
            let is_small = rules.is_empty() && self.is_small(self.statistics[&id].size as u64);
            if columns.is_empty() || is_small || self.partials.contains(&id) {
                self.place(id, Placement::Copied);
            } else {
                self.place(id, Placement::Divided(columns[0]));
                choices.extend((columns.len() > 1).then_some((id, columns)));
            }
        }
        let answers = Vec::from_iter(rules.iter().map(|it| self.expected_answers(it, stratum)));
        for _ in 0..MAX_PASSES.min(choices.len()) {
            let mut has_changed = false;
            for (id, columns) in &choices {
                let before = self.placements[id].clone();
                let best = self.best_column(*id, columns, rules.iter().zip(&answers));
                self.place(*id, Placement::Divided(best));
                has_changed |= before != Placement::Divided(best);
            }
            if !has_changed {
                break;
            }
        }
    }

    fn best_column<'r>(
        &mut self,
        id: RelationId,
        columns: &[usize],
        rules: impl Iterator<Item = (&'r Rule, &'r f64)>,
    ) -> usize {
        let uses =
            |rule: &Rule| rule.head == id || rule.positive_atoms().any(|it| it.relation == id);
        let rules = Vec::from_iter(rules.filter(|(rule, _)| uses(rule)));
        let mut best = (columns[0], f64::INFINITY);
        for &column in columns {
            self.place(id, Placement::Divided(column));
            let own = &self.statistics[&id];
            let mut load = own.size * own.columns[column].share;
            for &(rule, &answers) in &rules {
                load += self.best_cut(rule, answers).1;
            }
            if load < best.1 * CLEARLY_LESS {
                best = (column, load);
            }
        }
        best.0
    }

    /// The columns in the order that breaks ties. A recursion routes many times, which is cheapest
    /// by the leading column. Any other relation had best suit its readers.
    fn preferred_columns(&self, id: RelationId, is_recursive: bool) -> Vec<usize> {
        let own = &self.statistics[&id].columns;
        let mut columns = Vec::from_iter(0..own.len());
        columns.sort_by_key(|&column| {
            let joins = self.joins.get(&(id, column)).filter(|_| !is_recursive);
            let is_skewed = own[column].share > self.even_share();
            (
                is_skewed,
                Reverse(joins),
                self.leading.get(&id) != Some(&column),
            )
        });
        columns
    }

    /// About how many answers a rule has. Any rule of a recursion may be the one that fills its head.
    pub(super) fn expected_answers(&self, rule: &Rule, growing: &[RelationId]) -> f64 {
        let is_recursive = is_recursive(rule, growing);
        let guess = self.answers(rule, is_recursive).size;
        match is_recursive {
            true => self.statistics[&rule.head].size.min(guess.max(1.0)),
            false => guess,
        }
    }
}

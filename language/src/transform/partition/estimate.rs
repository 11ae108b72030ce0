//! The sizes and the skew of relations: measured for complete ones, and guessed for the others.

use std::collections::BTreeMap;

use super::{Heavy, Partitioner, is_recursive};
use crate::ir::{Argument, Expr, Functor, RelationId, Rule, TermKind, grounding};

/// A recursion is taken to derive so many times the facts of the largest relation that it reads.
const RECURSIVE_GROWTH: f64 = 64.0;
/// One that is planned again is taken to end with so many times the facts that it has.
const REMAINING_GROWTH: f64 = 4.0;
/// Fewer facts of a growing relation say little about the values that it will have.
const TELLING_SIZE: f64 = 1000.0;
/// A block is not called heavy on the evidence of fewer sampled facts.
const MIN_HEAVY_HITS: usize = 8;
/// Estimates pass through one rule at a time. A longer chain of rules keeps rougher ones.
const MAX_PASSES: usize = 32;
/// Above any real size, and low enough for products to stay finite.
const UNBOUNDED: f64 = 1e18;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    pub(super) size: f64,
    pub(super) columns: Vec<Values>,
}

/// The values of a column or of a variable.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Values {
    pub distinct: f64,
    /// The part of the facts that the busiest process gets, if they are divided by these values.
    pub share: f64,
    pub heavy: Heavy,
}

impl Values {
    fn new(distinct: f64, share: f64) -> Self {
        Self {
            distinct,
            share,
            heavy: Heavy::default(),
        }
    }

    fn sampled(size: f64, sample: &[u64], block_bits: u32, processes: usize) -> Self {
        let tally = |bits: u32| {
            let mut counts = BTreeMap::<u64, usize>::new();
            (sample.iter()).for_each(|value| *counts.entry(value >> bits).or_default() += 1);
            counts
        };
        let (values, mut blocks) = (tally(0), tally(block_bits));
        let taken = sample.len() as f64;
        let singles = values.values().filter(|&&count| count == 1).count() as f64;
        // The first-order jackknife of Haas and Stokes.
        let distinct = taken * values.len() as f64 / (taken - singles + singles * taken / size);
        blocks.retain(|_, &mut count| 2 * processes * count > sample.len());
        let heaviest = blocks.values().max().map_or(0.0, |&it| it as f64 / taken);
        blocks.retain(|_, &mut count| count >= MIN_HEAVY_HITS);
        Self {
            distinct: distinct.min(size),
            share: heaviest + (1.0 - heaviest) / processes as f64,
            heavy: blocks.into_keys().collect(),
        }
    }
}

impl Statistics {
    /// Those of `size` facts, from a sample of each column. A value is owned by its block, which is
    /// its number without the last `block_bits`.
    pub fn new(size: u64, columns: &[Vec<u64>], block_bits: u32, processes: usize) -> Self {
        let values = |sample: &Vec<u64>| match sample.is_empty() {
            true => Values::new(0.0, 1.0),
            false => Values::sampled(size as f64, sample, block_bits, processes),
        };
        Self {
            size: size as f64,
            columns: columns.iter().map(values).collect(),
        }
    }

    /// How many facts its columns have values for.
    fn capacity(&self) -> f64 {
        product(self.columns.iter().map(|it| it.distinct))
    }
}

fn product(factors: impl Iterator<Item = f64>) -> f64 {
    factors.fold(1.0, |product, factor| (product * factor).min(UNBOUNDED))
}

impl Partitioner {
    pub(super) fn even_share(&self) -> f64 {
        1.0 / self.processes as f64
    }

    /// Adds to the statistics of the stratum's given facts a guess at those that `rules` derive.
    pub(super) fn estimate_stratum(&mut self, stratum: &[RelationId], rules: &[Rule]) {
        let mut largest = 0.0f64;
        for rule in rules {
            rule.for_each_atom(|atom, _| {
                largest = largest.max(self.statistics[&atom.relation].size)
            });
        }
        let (recursive, base): (Vec<_>, Vec<_>) =
            rules.iter().partition(|rule| is_recursive(rule, stratum));
        for rule in base {
            let answers = self.answers(rule, false);
            let head = self.add_values(rule.head, &answers).0;
            head.size += answers.size;
        }
        let each = largest.max(1.0) * (RECURSIVE_GROWTH / stratum.len() as f64).max(1.0);
        for _ in 0..MAX_PASSES {
            let mut has_changed = false;
            for rule in &recursive {
                let answers = self.answers(rule, true);
                let (head, is_changed) = self.add_values(rule.head, &answers);
                head.size = head.size.max(head.capacity().min(each));
                has_changed |= is_changed;
            }
            if !has_changed {
                break;
            }
        }
    }

    /// Guesses the end of a recursion from the facts that it has so far.
    pub(super) fn extrapolate_stratum(&mut self, stratum: &[RelationId], rules: &[Rule]) {
        let is_young = |rule: &&Rule| self.statistics[&rule.head].size < TELLING_SIZE;
        for rule in Vec::from_iter(rules.iter().filter(is_young)) {
            self.add_values(rule.head, &self.answers(rule, true));
        }
        for id in stratum {
            let own = self.statistics.get_mut(id).expect("it was observed");
            own.size = (own.size + 1.0) * REMAINING_GROWTH;
            // A block that is heavy so far may not stay so.
            (own.columns.iter_mut()).for_each(|column| column.heavy = Heavy::default());
        }
    }

    /// Widens the columns of a relation to hold `answers`, and tells whether any has changed.
    fn add_values(&mut self, id: RelationId, answers: &Statistics) -> (&mut Statistics, bool) {
        let head = self.statistics.get_mut(&id).expect("it was observed");
        let mut has_changed = false;
        for (own, new) in head.columns.iter_mut().zip(&answers.columns) {
            let wider = Values::new(own.distinct.max(new.distinct), own.share.min(new.share));
            has_changed |= std::mem::replace(own, wider) != *own;
        }
        (head, has_changed)
    }

    /// A guess at the answers of a rule, by the textbook's assumptions of independence and containment.
    pub(super) fn answers(&self, rule: &Rule, is_recursive: bool) -> Statistics {
        let mut variables: Vec<Option<Values>> = vec![None; rule.variables.len()];
        let mut size = 1.0;
        for atom in rule.positive_atoms() {
            let read = &self.statistics[&atom.relation];
            let mut facts = read.size;
            for (argument, column) in atom.arguments.iter().zip(&read.columns) {
                match argument {
                    Argument::Wildcard => {}
                    Argument::Constant(_) => facts /= column.distinct.max(1.0),
                    Argument::Var(var) => match &mut variables[var.index()] {
                        Some(known) => {
                            facts /= known.distinct.max(column.distinct).max(1.0);
                            known.distinct = known.distinct.min(column.distinct);
                            known.share = known.share.max(column.share);
                        }
                        unknown => *unknown = Some(Values::new(column.distinct, column.share)),
                    },
                }
            }
            size = (size * facts).min(UNBOUNDED);
        }
        let terms = rule.body.iter().enumerate();
        let modes = terms.flat_map(|(position, term)| grounding::modes(position, term));
        let is_grounded = &mut vec![false; variables.len()][..];
        for mode in grounding::propagate(modes.collect(), is_grounded) {
            let values = match &rule.body[mode.term].kind {
                TermKind::Compare(_, left, right) => {
                    let source = if right.variables() == mode.needs {
                        right
                    } else {
                        left
                    };
                    self.values(source, &variables, is_recursive)
                }
                // Counts and extremes tend to be alike.
                _ => Values::new(size, 1.0),
            };
            for var in mode.gives {
                variables[var.index()].get_or_insert_with(|| values.clone());
            }
        }
        let column = |argument| self.values(argument, &variables, is_recursive);
        let mut answers = Statistics {
            size,
            columns: rule.arguments.iter().map(column).collect(),
        };
        answers.size = size.min(answers.capacity());
        answers
    }

    fn values(&self, expr: &Expr, variables: &[Option<Values>], is_recursive: bool) -> Values {
        let mut values = Values::new(1.0, 1.0);
        expr.for_each(&mut |part| match part {
            Expr::Var(var) if let Some(known) = &variables[var.index()] => {
                values.distinct = (values.distinct * known.distinct).min(UNBOUNDED);
                values.share = values.share.min(known.share);
            }
            // A range, or arithmetic that feeds itself, makes many values of few.
            Expr::Call(call)
                if matches!(call.functor, Functor::Range)
                    || is_recursive && call.functor.is_operator() =>
            {
                values = Values::new(UNBOUNDED, self.even_share());
            }
            _ => {}
        });
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_tells_keys_from_constants_and_finds_heavy_blocks() {
        let column = |value: fn(u64) -> u64| Vec::from_iter((0..400).map(value));
        let columns = [column(|n| n), column(|_| 7), column(|n| n % 2 * n)];
        let [key, constant, skewed] = &Statistics::new(1_000_000, &columns, 0, 4).columns[..]
        else {
            panic!("there are three columns");
        };
        assert_eq!((key.distinct.round(), key.share), (1e6, 0.25));
        assert_eq!((constant.distinct, constant.share), (1.0, 1.0));
        assert_eq!((&*key.heavy, &*skewed.heavy), (&[][..], &[0][..]));
        assert_eq!(skewed.share, 0.625);
    }
}

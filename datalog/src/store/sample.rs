//! Statistics of a set of tuples, from a uniform sample.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ahash::AHashMap;
use trielog_trie::{TupleSet, View};

use crate::tuning::estimate::{FULL_WORD, MAX_SAMPLE_ROWS, MAX_SELECTIONS, MIN_SELECTED_ROWS};

/// A set of stored columns. Those past the 64th are taken to tell no tuples apart.
pub(crate) type Columns = u64;

pub(crate) fn column_bit(column: usize) -> Columns {
    if column < 64 { 1 << column } else { 0 }
}

/// A quick guess at the number of distinct prefixes of `width` columns, which a trie does not keep.
/// It takes the share of the first prefix to stand for all.
#[inline(never)]
pub(crate) fn prefixes<'a>(view: View<'a>, width: usize) -> u64 {
    let first_child = |view: View<'a>, _| {
        let mut cursor = view.cursor();
        cursor.seek(0).map_or(view, |_| cursor.child())
    };
    view.len() / (0..width).fold(view, first_child).len().max(1)
}

/// Judges from 16 of the `rows` of a set of pairs.
fn has_full_words(set: &TupleSet, rows: &[u64]) -> bool {
    let rows = rows.chunks_exact(2).step_by((rows.len() / 32).max(1));
    let is_sparse = |row: &&[u64]| {
        let keys = set.view().under(&row[..1]);
        keys.rank((row[1] | 63).saturating_add(1)) - keys.rank(row[1] & !63) < FULL_WORD
    };
    rows.filter(is_sparse).nth(3).is_none()
}

#[derive(Debug, Default)]
pub(crate) struct Sample {
    population: u64,
    arity: usize,
    cells: Vec<u64>,
    /// If there is no sample: the columns that are known to tell all tuples apart.
    key: Option<Columns>,
    /// Whether the set has two columns, and the second mostly fills the words of its bitmaps.
    pub has_full_words: bool,
    known: Mutex<Known>,
}

#[derive(Debug, Default)]
struct Known {
    groups: AHashMap<Columns, Groups>,
    selections: AHashMap<Vec<(usize, u64)>, Selection>,
}

/// How the tuples fall into groups that agree on some columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Groups {
    pub count: f64,
    /// How many times larger the group of a random tuple is than the mean group. Hubs raise it.
    pub skew: f64,
}

/// The tuples that have some constants.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub share: f64,
    /// A sample of them, if enough were drawn.
    pub sample: Option<Arc<Sample>>,
}

impl Sample {
    /// Draws about 3√n of n tuples, which is enough for groups of two to collide.
    pub fn of(set: &TupleSet) -> Self {
        let population = set.len();
        let size = (3 * population.isqrt())
            .clamp(64, MAX_SAMPLE_ROWS)
            .min(population);
        // A fixed scramble keeps plans the same from run to run.
        let scramble = |n: u64| {
            let n = (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (n ^ n >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 8
        };
        let mut cells = Vec::with_capacity(size as usize * set.arity());
        if size == population {
            set.for_each(|row| cells.extend(row));
        } else {
            let mut positions: Vec<u64> = (0..size).map(|n| scramble(n) % population).collect();
            positions.sort_unstable();
            positions.dedup();
            for position in positions {
                set.view().nth(position, &mut cells);
            }
        }
        Self {
            population,
            arity: set.arity(),
            has_full_words: set.arity() == 2 && size < population && has_full_words(set, &cells),
            cells,
            ..Self::default()
        }
    }

    /// Stands for any large table whose first `keys` columns decide the rest, and in which each
    /// value has a few rows.
    pub fn nominal(population: u64, keys: usize) -> Self {
        Self {
            population,
            key: Some((0..keys).map(column_bit).fold(0, |all, bit| all | bit)),
            ..Self::default()
        }
    }

    /// Whether the sample can still stand for a later state of its set.
    pub fn suits(&self, set: &TupleSet) -> bool {
        set.len() <= 2 * self.population && self.population <= 2 * set.len()
    }

    pub fn population(&self) -> f64 {
        self.population.max(1) as f64
    }

    /// The tuples that have each key in its column.
    pub fn select(&self, constants: &[(usize, u64)]) -> Selection {
        if let Some(selection) = self.known().selections.get(constants) {
            return selection.clone();
        }
        let has_constants = |row: &&[u64]| constants.iter().all(|&(at, key)| row[at] == key);
        let cells: Vec<u64> = self
            .rows()
            .filter(has_constants)
            .flatten()
            .copied()
            .collect();
        let (found, drawn) = (cells.len() / self.arity.max(1), self.rows().len().max(1));
        let columns = (constants.iter()).fold(0, |all, &(column, _)| all | column_bit(column));
        let share = match found {
            // A constant that was not drawn is rare, and no more common than the mean one.
            0 => (0.5 / drawn as f64).min(1.0 / self.groups(columns).count),
            _ => found as f64 / drawn as f64,
        };
        let sample = Self {
            population: ((self.population() * share) as u64).max(found as u64),
            arity: self.arity,
            cells,
            ..Self::default()
        };
        let selection = Selection {
            share,
            sample: (found >= MIN_SELECTED_ROWS).then(|| Arc::new(sample)),
        };
        let selections = &mut self.known().selections;
        if selections.len() >= MAX_SELECTIONS {
            selections.clear();
        }
        selections.insert(constants.to_vec(), selection.clone());
        selection
    }

    pub fn groups(&self, columns: Columns) -> Groups {
        let even = |count| Groups { count, skew: 1.0 };
        match self.key {
            _ if columns == 0 => even(1.0),
            Some(key) if columns & key == key => even(self.population()),
            Some(_) => even(self.population() / (1.0 + 8.0 / f64::from(columns.count_ones()))),
            None if self.rows().len() < 2 => even(1.0),
            None => *(self.known().groups.entry(columns)).or_insert_with(|| self.estimate(columns)),
        }
    }

    /// The count is Chao's estimate of the number of classes, corrected for sampling without
    /// replacement. The skew comes from the share of pairs of rows that collide.
    fn estimate(&self, columns: Columns) -> Groups {
        let fingerprint = |row: &[u64]| {
            let chosen = (0..row.len()).filter(|&column| columns & column_bit(column) != 0);
            chosen.fold(0u64, |hash, column| {
                (hash ^ row[column])
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                    .rotate_left(31)
            })
        };
        let mut rows: Vec<u64> = self.rows().map(fingerprint).collect();
        rows.sort_unstable();
        let pairs = |n: usize| (n * (n - 1) / 2) as f64;
        let (mut seen, mut once, mut twice, mut collisions) = (0.0, 0.0, 0.0, 0.0);
        for group in rows.chunk_by(|a, b| a == b) {
            seen += 1.0;
            once += f64::from(group.len() == 1);
            twice += f64::from(group.len() == 2);
            collisions += pairs(group.len());
        }
        let (population, drawn) = (self.population(), rows.len() as f64);
        let odds = drawn / (population - drawn).max(1e-9);
        let unseen = once * once / (2.0 * twice + odds * once).max(1e-9);
        let own_group = 1.0 + (population - 1.0) * collisions / pairs(rows.len());
        let count = (seen + unseen).max(population / own_group).min(population);
        Groups {
            count,
            skew: (own_group * count / population).max(1.0),
        }
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, u64> {
        self.cells.chunks_exact(self.arity.max(1))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hub_does_not_hide_the_small_groups() {
        let hub = (0..20_000).map(|n| [0, n]);
        let sample = Sample::of(&hub.chain((0..80_000).map(|n| [1 + n / 10, n])).collect());
        let Groups { count, skew } = sample.groups(column_bit(0));
        assert!((4000.0..16_000.0).contains(&count), "{count}");
        assert!(skew > 100.0, "{skew}");
        assert!((0.15..0.25).contains(&sample.select(&[(0, 0)]).share));
        assert!(sample.select(&[(0, 99_999)]).share < 0.001);
    }
}

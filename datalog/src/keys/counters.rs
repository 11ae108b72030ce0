//! The numbers that `autoinc()` has given out, each to one match of a rule's body.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ahash::AHashMap;

use super::{Census, ColumnTypes, ValueTables};
use crate::value::{Shape, Type};

/// What tells a match from the others.
type Keys = Box<[u64]>;

#[derive(Default)]
pub(super) struct Counters(Mutex<Counted>);

#[derive(Default)]
struct Counted {
    next: i64,
    /// The number of each match, and the types of its keys. One from a snapshot has none until
    /// it is met again, which it is at the latest when a repair deletes it.
    matches: AHashMap<Keys, (i64, Option<ColumnTypes>)>,
}

impl Counters {
    /// See [`Restored::counted`](super::Restored::counted).
    pub fn restore(&mut self, number: i64, keys: Option<&[u64]>) -> Option<()> {
        let Counted { next, matches } = &mut *self.lock();
        let is_new = |keys: &[u64]| matches.insert(keys.into(), (number, None)).is_none();
        (number >= *next && keys.is_none_or(is_new))
            .then(|| *next = number + i64::from(keys.is_some()))
    }

    /// The number that the next match will get.
    pub fn next(&self) -> u64 {
        self.lock().next as u64
    }

    /// Leaves out the numbers below `next`, which an earlier run has given out.
    pub fn skip_to(&self, next: u64) {
        self.lock().next = next as i64;
    }

    fn lock(&self) -> MutexGuard<'_, Counted> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ValueTables {
    /// The number of the match that has these keys. A new match gets the next one.
    pub(crate) fn count(&self, keys: &[u64], types: &ColumnTypes) -> i64 {
        let Counted { next, matches } = &mut *self.shared.counters.lock();
        if let Some((number, known)) = matches.get_mut(keys) {
            known.get_or_insert_with(|| types.clone());
            return *number;
        }
        matches.insert(keys.into(), (*next, Some(types.clone())));
        *next += 1;
        *next - 1
    }

    /// The matches with their numbers, which ascend, and the number that the next will get. It leaves
    /// out those that are known to have a value that `held` lacks.
    pub(crate) fn listed_matches(&self, held: Option<&Census>) -> (Vec<(u64, Keys)>, u64) {
        let counted = self.shared.counters.lock();
        let (matches, next) = (counted.matches.iter(), counted.next as u64);
        let matches = matches.filter(|(keys, (_, types))| {
            (held.zip(types.as_ref())).is_none_or(|(held, types)| held.has_all(keys, types))
        });
        let mut matches = Vec::from_iter(matches.map(|(keys, it)| (it.0 as u64, keys.clone())));
        drop(counted);
        matches.sort_unstable();
        (matches, next)
    }

    /// Drops the matches that hold a reclaimed value, which can never come again. Counts the others.
    pub(super) fn prune_counters(&self) -> u64 {
        let matches = &mut self.shared.counters.lock().matches;
        matches.retain(|keys, (_, types)| {
            let mut columns = keys.iter().zip(types.as_deref().unwrap_or_default());
            columns.all(|(&key, (encoding, shape))| match (encoding.ty, shape) {
                (Type::Symbol, _) => self.symbol(key).is_some(),
                (Type::Record, Some(Shape { all, position })) => {
                    key == super::tables::NIL || self.stored(key, all, *position).is_some()
                }
                _ => true,
            })
        });
        let count = matches.len();
        matches.shrink_to(2 * count);
        count as u64
    }
}

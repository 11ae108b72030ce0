//! Storing like sets once.
//!
//! A rule often gives several keys the same set, which they then share. But when more facts come for
//! them, each gets a copy of its own, though the copies are equal again. On one of several processes a
//! set arrives in many parts, so hardly any sharing would last.
//!
//! Two keys are *twins* if their sets have the same size and nearly the same members. Equality would
//! be too strict, since a test such as `x != y` takes another member from each.

use trielog_trie::TupleSet;

use crate::tuning::twins::{DIFFERENT_SHARE, MIN_FACTS, SLOTS};

/// Finds twins by the sizes of their sets, which cost nothing to read, unlike a hash.
#[derive(Default)]
pub(super) struct Twins {
    /// A direct-mapped table from a size to the last key that had it. An entry may be out of date.
    keys: Vec<u64>,
}

impl Twins {
    /// Lets `key`, whose set in `facts` has just grown, share the equal subtries of a known twin.
    pub fn share(&mut self, facts: &mut TupleSet, key: u64) {
        let ours = facts.view().under(&[key]);
        let size = ours.len();
        if size < MIN_FACTS {
            return;
        }
        self.keys.resize(SLOTS, 0);
        let twin = std::mem::replace(&mut self.keys[(size % SLOTS as u64) as usize], key);
        let theirs = facts.view().under(&[twin]);
        if twin == key || theirs.len() != size {
            return;
        }
        if let Some(shared) = stored_in(&ours.to_set(), theirs.to_set()) {
            facts.take_slice(key..=key);
            facts.add_all(&[key], &shared);
        }
    }
}

/// `ours`, made of the subtries of `theirs` where those are equal, unless the two differ too much.
fn stored_in(ours: &TupleSet, theirs: TupleSet) -> Option<TupleSet> {
    if *ours == theirs {
        return Some(theirs);
    }
    // As in `TupleSet::share_with`, neither step copies a subtrie that it does not change.
    let mut shared = theirs.intersection(ours);
    (ours.len() - shared.len() <= ours.len() / DIFFERENT_SHARE).then(|| {
        shared.add_all(&[], ours);
        shared
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_share_their_sets_and_no_fact_changes() {
        let starts = [0, 0, 1, 1, 5000, 5000];
        let rows = (0..).zip(starts).flat_map(|(key, start)| {
            (start..start + 4 * MIN_FACTS).map(move |member| [key, member])
        });
        let before = TupleSet::from_iter(rows);
        let (mut facts, mut twins) = (before.clone(), Twins::default());
        (0..6).for_each(|key| twins.share(&mut facts, key));
        assert!(facts.validate().is_ok());
        assert_eq!(facts, before);
        let set = |key| facts.view().under(&[key]).to_set();
        let is_shared = [0, 1, 2, 3, 4].map(|key| set(key).ptr_eq(&set(key + 1)));
        assert_eq!(is_shared, [true, false, true, false, true]);
    }
}

//! The number of seeks follows how often the sets alternate, not their sizes.

use std::cell::Cell;

use trielog_trie::{Leapfrog, Seek, Set, TupleSet};

const THIRD: u64 = 100_000;

struct Counted<'a, C>(C, &'a Cell<usize>);

impl<C: Seek> Seek for Counted<'_, C> {
    type Key = C::Key;

    fn seek_code(&mut self, code: u64) -> Option<u64> {
        self.1.update(|seeks| seeks + 1);
        self.0.seek_code(code)
    }
}

/// Each set lacks another third of the keys: any two share a third, and all three nothing.
fn thirds() -> [impl Iterator<Item = u64>; 3] {
    [0, 1, 2].map(|lacking| (0..3 * THIRD).filter(move |key| key / THIRD != lacking))
}

fn assert_disjoint_in_few_seeks(cursors: [impl Seek; 3]) {
    let seeks = Cell::new(0);
    let common = Leapfrog::new(cursors.map(|cursor| Counted(cursor, &seeks)));
    assert_eq!(common.count(), 0);
    assert!(seeks.get() <= 6, "{} seeks", seeks.get());
}

#[test]
fn three_large_sets_with_no_common_key() {
    let sets = thirds().map(Set::from_iter);
    assert_eq!((&sets[0] & &sets[1]).len() as u64, THIRD);
    assert_disjoint_in_few_seeks(sets.each_ref().map(Set::cursor));
}

#[test]
fn three_large_relations_with_no_common_first_column() {
    let sets = thirds().map(|keys| TupleSet::from_iter(keys.map(|key| [key, key])));
    assert_disjoint_in_few_seeks(sets.each_ref().map(|set| set.view().cursor()));
}

//! What versions share, and the work that this saves.

use std::cell::Cell;
use std::rc::Rc;

use trielog_trie::{Gather, Map, Merged, Policy, Set, TupleBuilder, TupleSet};

/// The most values in one leaf.
const LEAF: usize = 64;

fn grid(rows: u64, columns: u64) -> TupleSet {
    let row = |x| (0..columns).map(move |y| [x, y]);
    (0..rows).flat_map(row).collect()
}

fn child(set: &TupleSet, key: u64) -> TupleSet {
    set.view().child(key).unwrap().to_set()
}

#[test]
fn a_map_update_that_changes_nothing_copies_nothing() {
    let old: Map<u32, u32> = (0..5000).map(|key| (key * 2, key)).collect();
    let mut new = old.clone();
    assert_eq!(new.remove(7), None);
    assert_eq!(new.get_mut(7), None);
    new.retain(|_, _| true);
    assert!(new.ptr_eq(&old));
    assert!(old.union(&Map::from([(8, 0)])).ptr_eq(&old));
    assert!(old.difference(&Map::from([(7, 0)])).ptr_eq(&old));
    new.insert(7, 0);
    assert!(!new.ptr_eq(&old));
    assert!(old.intersection(&new).ptr_eq(&old));
}

#[test]
fn a_set_update_that_changes_nothing_copies_nothing() {
    let old: Set<u32> = (0..50_000).step_by(2).collect();
    let mut new = old.clone();
    assert!(!new.insert(8));
    assert!(!new.remove(7));
    assert!(new.absorb(&Set::from([8, 40_000])).is_empty());
    new.retain(|_| true);
    assert!(new.ptr_eq(&old));
}

#[test]
fn a_tuple_set_update_that_changes_nothing_copies_nothing() {
    for old in [grid(3, 3), grid(100, 3), grid(100, 100)] {
        let mut new = old.clone();
        assert!(!new.insert(&[1, 2]));
        assert!(!new.remove(&[1, 200]));
        assert!(new.absorb(&[], &grid(3, 3)).is_empty());
        assert_eq!(new.add_all(&[1], &child(&old, 2)), 0);
        assert!(new.ptr_eq(&old));
        assert!(old.permuted(&[0, 1]).ptr_eq(&old));
    }
}

#[test]
fn an_insertion_clones_one_leaf_if_it_is_shared_and_none_otherwise() {
    let value = Rc::new(());
    let mut map: Map<u32, _> = (0..10_000).map(|key| (key, value.clone())).collect();
    let clones = || Rc::strong_count(&value) - 1;
    let old = map.clone();
    assert_eq!(clones(), 10_000);
    map.insert(5, value.clone());
    assert_eq!(clones(), 10_000 + LEAF);
    map.insert(6, value.clone());
    assert_eq!(clones(), 10_000 + LEAF);
    drop(old);
    assert_eq!(clones(), 10_000);
    drop(map);
    assert_eq!(clones(), 0);
}

#[test]
fn diff_and_merge_read_only_the_leaf_that_differs() {
    #[derive(Clone)]
    struct Counted<'a>(u32, &'a Cell<usize>);

    impl PartialEq for Counted<'_> {
        fn eq(&self, other: &Self) -> bool {
            self.1.update(|comparisons| comparisons + 1);
            self.0 == other.0
        }
    }

    let reads = Cell::new(0);
    let old: Map<u32, _> = (0..100_000).map(|key| (key, Counted(0, &reads))).collect();
    let mut new = old.clone();
    new.insert(777, Counted(1, &reads));

    assert!(new.diff(&old).map(|change| change.key()).eq([777]));
    assert_eq!(reads.take(), LEAF);

    let changed = new.merge(&old, Policy::DIFFERENCE, |_, a, b| {
        if a == b { Merged::Omit } else { Merged::Left }
    });
    assert!(changed.keys().eq([777]));
    assert_eq!(reads.take(), LEAF);
}

#[test]
fn subtries_that_move_whole_are_shared() {
    let column: TupleSet = (0..1000).map(|key| [key]).collect();
    let mut set = TupleSet::new();
    assert!(set.absorb(&[1, 2], &column).ptr_eq(&column));
    assert!(child(&child(&set, 1), 2).ptr_eq(&column));
    assert!(child(&child(&set.permuted(&[1, 0, 2]), 2), 1).ptr_eq(&column));

    let mut gather = Gather::new();
    gather.add(column.view());
    assert!(gather.finish().ptr_eq(&column));
}

#[test]
fn share_with_reuses_the_equal_subtries_of_a_set_built_apart() {
    let (old, mut new) = (grid(100, 100), grid(100, 100));
    new.insert(&[5, 1000]);
    new.remove(&[6, 0]);
    let shared = new.share_with(&old);
    assert_eq!(shared, new);
    let copied =
        |set| Vec::from_iter((0..100).filter(|&key| !child(set, key).ptr_eq(&child(&old, key))));
    assert_eq!(copied(&new).len(), 100);
    assert_eq!(copied(&shared), [5, 6]);
}

#[test]
fn threads_change_their_own_forks() {
    fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<(Map<u32, String>, Set<u32>, TupleSet, TupleBuilder, Gather)>();

    let base = &grid(100, 100);
    std::thread::scope(|scope| {
        for column in 100..104 {
            scope.spawn(move || {
                for row in 0..100 {
                    let mut fork = base.clone();
                    fork.insert(&[row, column]);
                    assert_eq!(fork.difference(base), TupleSet::singleton(&[row, column]));
                }
            });
        }
    });
    assert_eq!(*base, grid(100, 100));
}

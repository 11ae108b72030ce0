//! Tuple sets as chunks of bytes.

#![cfg(not(miri))]

use trielog_models::trie::stored::{Stored, check_damage, check_round_trip};
use trielog_trie::TupleSet;

fn grid() -> TupleSet {
    let row = |n: u64| [n % 500, n * n % 9973];
    (0..50_000).map(row).collect()
}

#[test]
fn a_change_alters_only_the_chunks_on_its_path() {
    let (old, mut new) = (grid(), grid());
    new.insert(&[250, 10_000]);
    check_round_trip(&new);
    let (old, new) = (Stored::of(&old).1, Stored::of(&new).1);
    assert!(old.len() >= 8, "{}", old.len());
    assert_eq!(new.iter().filter(|chunk| !old.contains(chunk)).count(), 1);
}

#[test]
fn equal_subtries_are_read_as_one() {
    let (mut set, few) = (TupleSet::new(), TupleSet::from_iter([[1, 2], [3, 4]]));
    for (key, rest) in [(0, grid()), (1, few.clone()), (9, few), (1 << 30, grid())] {
        set.add_all(&[key], &rest);
    }
    let copy = Stored::of(&set).decode(3).unwrap();
    let under = |prefix: &[u64]| copy.view().under(prefix).to_set();
    assert!(under(&[0, 7]).ptr_eq(&under(&[1 << 30, 7])));
    assert!(under(&[1]).ptr_eq(&under(&[9])));
}

#[test]
fn damaged_bytes_give_a_valid_set_or_none() {
    let mut state = 1_u64;
    let mut draw = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        ((state >> 32) as u32).to_le_bytes()
    };
    let accepted = (0..5000).filter(|_| check_damage(draw()[0], &[draw()]));
    let accepted = accepted.count();
    assert!((500..4500).contains(&accepted), "{accepted}");
}

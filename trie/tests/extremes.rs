//! Sizes, widths and key types that the model checks do not reach.

use std::collections::BTreeSet;
use std::fmt::Debug;

use trielog_trie::{Gather, Key, Set, TupleSet};

/// Scattered numbers of `width` bits.
fn scattered(width: u32) -> impl Iterator<Item = u64> {
    (0u64..).map(move |index| (index * index).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - width))
}

#[track_caller]
fn assert_holds<T: AsRef<[u64]> + Ord>(set: &TupleSet, rows: impl IntoIterator<Item = T>) {
    set.validate().unwrap();
    let mut rows = BTreeSet::from_iter(rows).into_iter();
    set.for_each(|row| assert_eq!(row, rows.next().unwrap().as_ref()));
    assert!(rows.next().is_none());
}

#[test]
fn bulk_building_sorts_rows_of_any_width() {
    // One to four radix passes, a comparison sort of packed rows, and rows too wide to pack.
    let widths = [5, 11, 16, 22, 32, 33, 64].map(|width| (width, 5000));
    let several_batches = (9, 300_000);
    for (width, count) in widths.into_iter().chain([several_batches]) {
        let pairs = scattered(width).zip(scattered(width).skip(count));
        let rows = Vec::from_iter(pairs.take(count).map(|(x, y)| [x, !y]));
        assert_holds(&rows.iter().collect(), rows);
    }
}

#[test]
fn gather_takes_more_keys_than_its_pages_hold() {
    let mut gather = Gather::new();
    for width in [64, 24, 16] {
        let keys = || scattered(width).take(20_000);
        keys().chain(keys()).for_each(|key| gather.add_key(key));
        assert_holds(&gather.finish(), keys().map(|key| [key]));
    }
}

#[test]
fn gather_meets_full_leaves_of_any_number_of_views() {
    let multiples = |step| (0..30_000).step_by(step).map(|key| [key]);
    let sets = [1, 2, 3, 4, 6, 12].map(|step| TupleSet::from_iter(multiples(step)));
    let views = sets.each_ref().map(TupleSet::view);
    let fives = TupleSet::from_iter(multiples(5));
    let mut gather = Gather::new();

    gather.add(views[1]);
    gather.add(views[2]);
    assert_holds(&gather.finish(), multiples(2).chain(multiples(3)));

    for (count, step) in (1..).zip([1, 2, 6, 12, 12, 12]) {
        let range = 4100..=20_004;
        gather.add_common(&views[..count], &[fives.view()], &[], range.clone());
        let expected = multiples(step).filter(|[key]| key % 5 != 0 && range.contains(key));
        assert_holds(&gather.finish(), expected);
    }
}

#[test]
fn the_widest_tuples_differ_in_their_last_column() {
    let prefix = [u64::MAX; TupleSet::MAX_ARITY - 1];
    let rows = |keys: std::ops::Range<u64>| keys.map(|key| [&prefix[..], &[key]].concat());
    let built = TupleSet::from_iter(rows(0..40));
    let mut grown = TupleSet::new();
    rows(20..60).for_each(|row| assert!(grown.insert(&row)));
    assert_holds(&built.union(&grown), rows(0..60));
    assert_holds(&built.difference(&grown), rows(0..20));

    let mut set = TupleSet::new();
    set.add_all(&prefix, &TupleSet::singleton(&[0]));
    set.add_all(&prefix, &(0..40).map(|key| [key]).collect());
    assert_eq!(set, built);
    assert!(rows(0..40).all(|row| set.remove(&row)));
    assert!(set.is_empty());
}

#[test]
#[should_panic(expected = "at most 1024 columns")]
fn a_wider_tuple_is_refused() {
    TupleSet::new().insert(&[0; TupleSet::MAX_ARITY + 1]);
}

#[test]
#[should_panic(expected = "one length")]
fn tuples_of_two_lengths_are_refused() {
    TupleSet::from_iter([&[1][..], &[1, 2]]);
}

#[test]
fn keys_keep_the_order_of_their_type() {
    fn assert_ascend<K: Key + PartialEq + Debug>(keys: &[K]) {
        let set = Set::from_iter(keys.iter().rev().copied());
        assert_eq!(Vec::from_iter(set), keys);
    }
    assert_ascend(&Vec::from_iter(i8::MIN..=i8::MAX));
    assert_ascend(&[i32::MIN, -1, 0, i32::MAX]);
    assert_ascend(&[i64::MIN, -1, 0, i64::MAX]);
    assert_ascend(&['\0', '\u{D7FF}', '\u{E000}', char::MAX]);
    assert_ascend(&[false, true]);
}

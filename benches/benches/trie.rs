//! Operations on `Map` and `Set` beside other ordered collections, on dense and sparse keys.
//!
//! Each collection uses its own method for an operation if it has one, and its iterators
//! otherwise. All are the variants that can cross threads. Dropping a result is not timed.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, criterion_group, criterion_main};
use fastrand::Rng;
use imbl::{OrdMap, OrdSet};
use roaring::RoaringBitmap;
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use trielog_trie::{Map, Set};

const SIZE: usize = 100_000;
/// How many insertions lie between two related versions.
const CHANGES: usize = 100;

/// A map or a set. Keys have 32 bits, which is what a `RoaringBitmap` holds.
trait Collection: Clone {
    const NAME: &str;

    fn build(keys: &[u32]) -> Self;
    fn add(&mut self, key: u32);
    fn has(&self, key: u32) -> bool;
    fn sum(&self) -> u64;
    fn either(&self, other: &Self) -> Self;
    fn both(&self, other: &Self) -> Self;
    /// The number of keys whose entries differ.
    fn changes(&self, old: &Self) -> usize;
}

fn entries(keys: &[u32]) -> impl Iterator<Item = (u32, u64)> {
    keys.iter().map(|&key| (key, key.into()))
}

/// The diff of collections that have none: one pass over both.
fn count_changes<K: Ord, V: PartialEq>(
    new: impl Iterator<Item = (K, V)>,
    old: impl Iterator<Item = (K, V)>,
) -> usize {
    let (mut new, mut old) = (new.peekable(), old.peekable());
    let mut changes = 0;
    while let (Some(a), Some(b)) = (new.peek(), old.peek()) {
        changes += usize::from(match a.0.cmp(&b.0) {
            Ordering::Less => new.next().is_some(),
            Ordering::Greater => old.next().is_some(),
            Ordering::Equal => new.next() != old.next(),
        });
    }
    changes + new.count() + old.count()
}

/// Implements [`Collection`] from one closure per method.
macro_rules! collection {
    ($name:literal, $type:ty {
        build: $build:expr,
        add: $add:expr,
        has: $has:expr,
        sum: $sum:expr,
        either: $either:expr,
        both: $both:expr,
        changes: $changes:expr,
    }) => {
        impl Collection for $type {
            const NAME: &str = $name;

            fn build(keys: &[u32]) -> Self {
                ($build as fn(&[u32]) -> Self)(keys)
            }
            fn add(&mut self, key: u32) {
                ($add as fn(&mut Self, u32))(self, key)
            }
            fn has(&self, key: u32) -> bool {
                ($has as fn(&Self, u32) -> bool)(self, key)
            }
            fn sum(&self) -> u64 {
                ($sum as fn(&Self) -> u64)(self)
            }
            fn either(&self, other: &Self) -> Self {
                ($either as fn(&Self, &Self) -> Self)(self, other)
            }
            fn both(&self, other: &Self) -> Self {
                ($both as fn(&Self, &Self) -> Self)(self, other)
            }
            fn changes(&self, old: &Self) -> usize {
                ($changes as fn(&Self, &Self) -> usize)(self, old)
            }
        }
    };
}

collection!("map/trielog", Map<u32, u64> {
    build: |keys| entries(keys).collect(),
    add: |map, key| _ = map.insert(key, key.into()),
    has: |map, key| black_box(map.get(key).copied()).is_some(),
    sum: |map| map.values().sum(),
    either: |a, b| a.union(b),
    both: |a, b| a.intersection(b),
    changes: |new, old| new.diff(old).count(),
});

collection!("map/imbl", OrdMap<u32, u64> {
    build: |keys| entries(keys).collect(),
    add: |map, key| _ = map.insert(key, key.into()),
    has: |map, key| black_box(map.get(&key).copied()).is_some(),
    sum: |map| map.values().sum(),
    either: |a, b| a.clone().union(b.clone()),
    both: |a, b| a.clone().intersection(b.clone()),
    changes: |new, old| old.diff(new).count(),
});

collection!("map/rpds", RedBlackTreeMapSync<u32, u64> {
    build: |keys| entries(keys).collect(),
    add: |map, key| map.insert_mut(key, key.into()),
    has: |map, key| black_box(map.get(&key).copied()).is_some(),
    sum: |map| map.values().sum(),
    either: |a, b| {
        let mut union = b.clone();
        a.iter().for_each(|(&key, &value)| union.insert_mut(key, value));
        union
    },
    both: |a, b| {
        let common = a.iter().filter(|(key, _)| b.contains_key(key));
        common.map(|(&key, &value)| (key, value)).collect()
    },
    changes: |new, old| count_changes(new.iter(), old.iter()),
});

collection!("map/std", BTreeMap<u32, u64> {
    build: |keys| entries(keys).collect(),
    add: |map, key| _ = map.insert(key, key.into()),
    has: |map, key| black_box(map.get(&key).copied()).is_some(),
    sum: |map| map.values().sum(),
    either: |a, b| {
        let mut union = b.clone();
        union.append(&mut a.clone());
        union
    },
    both: |a, b| {
        let common = a.iter().filter(|(key, _)| b.contains_key(key));
        common.map(|(&key, &value)| (key, value)).collect()
    },
    changes: |new, old| count_changes(new.iter(), old.iter()),
});

collection!("set/trielog", Set<u32> {
    build: |keys| keys.iter().copied().collect(),
    add: |set, key| _ = set.insert(key),
    has: |set, key| set.contains(key),
    sum: |set| set.iter().map(u64::from).sum(),
    either: |a, b| a | b,
    both: |a, b| a & b,
    changes: |new, old| new.diff(old).count(),
});

collection!("set/imbl", OrdSet<u32> {
    build: |keys| keys.iter().copied().collect(),
    add: |set, key| _ = set.insert(key),
    has: |set, key| set.contains(&key),
    sum: |set| set.iter().copied().map(u64::from).sum(),
    either: |a, b| a.clone().union(b.clone()),
    both: |a, b| a.clone().intersection(b.clone()),
    changes: |new, old| old.diff(new).count(),
});

collection!("set/rpds", RedBlackTreeSetSync<u32> {
    build: |keys| keys.iter().copied().collect(),
    add: |set, key| set.insert_mut(key),
    has: |set, key| set.contains(&key),
    sum: |set| set.iter().copied().map(u64::from).sum(),
    either: |a, b| {
        let mut union = b.clone();
        a.iter().for_each(|&key| union.insert_mut(key));
        union
    },
    both: |a, b| a.iter().copied().filter(|key| b.contains(key)).collect(),
    changes: |new, old| {
        let entry = |key| (key, ());
        count_changes(new.iter().map(entry), old.iter().map(entry))
    },
});

collection!("set/std", BTreeSet<u32> {
    build: |keys| keys.iter().copied().collect(),
    add: |set, key| _ = set.insert(key),
    has: |set, key| set.contains(&key),
    sum: |set| set.iter().copied().map(u64::from).sum(),
    either: |a, b| a | b,
    both: |a, b| a & b,
    changes: |new, old| new.symmetric_difference(old).count(),
});

collection!(
    "set/roaring",
    RoaringBitmap {
        build: |keys| keys.iter().collect(),
        add: |set, key| _ = set.insert(key),
        has: |set, key| set.contains(key),
        sum: |set| set.iter().map(u64::from).sum(),
        either: |a, b| a | b,
        both: |a, b| a & b,
        changes: |new, old| (new ^ old).iter().count(),
    }
);

/// `2 * SIZE` distinct keys below `limit`, in random order.
fn keys(limit: u32) -> Vec<u32> {
    let mut rng = Rng::with_seed(1);
    let mut keys = BTreeSet::new();
    while keys.len() < 2 * SIZE {
        keys.insert(rng.u32(..limit));
    }
    let mut keys = Vec::from_iter(keys);
    rng.shuffle(&mut keys);
    keys
}

fn time<T>(group: &mut BenchmarkGroup<'_, WallTime>, name: &str, mut run: impl FnMut() -> T) {
    group.bench_function(name, |bencher| {
        bencher.iter_batched(|| (), |()| run(), BatchSize::PerIteration);
    });
}

fn operations<C: Collection>(criterion: &mut Criterion) {
    for (density, limit) in [("dense", 2 * SIZE as u32), ("sparse", u32::MAX)] {
        let keys = keys(limit);
        let (present, absent) = keys.split_at(SIZE);
        let half_present = &keys[SIZE / 2..][..SIZE];
        let mut probes = half_present.to_vec();
        Rng::with_seed(2).shuffle(&mut probes);

        let (base, other) = (C::build(present), C::build(half_present));
        let mut related = base.clone();
        absent[..CHANGES].iter().for_each(|&key| related.add(key));

        // A wrong answer would make the timings meaningless.
        assert_eq!(related.changes(&base), CHANGES);
        assert_eq!(base.either(&other).changes(&base), SIZE / 2);
        assert_eq!(base.both(&other).changes(&base), SIZE / 2);

        let group = &mut criterion.benchmark_group(format!("{}/{density}", C::NAME));
        time(group, "build", || C::build(black_box(present)));
        time(group, "get", || {
            probes.iter().filter(|&&key| base.has(key)).count()
        });
        time(group, "insert_in_place", || {
            let mut collection = C::build(&[]);
            present.iter().for_each(|&key| collection.add(key));
            collection
        });
        time(group, "insert_keeping_versions", || {
            let mut versions = Vec::with_capacity(CHANGES);
            for &key in &absent[..CHANGES] {
                let mut next = versions.last().unwrap_or(&base).clone();
                next.add(key);
                versions.push(next);
            }
            versions
        });
        time(group, "iterate", || black_box(&base).sum());
        time(group, "union", || base.either(black_box(&other)));
        time(group, "intersection", || base.both(black_box(&other)));
        time(group, "union_related", || base.either(black_box(&related)));
        time(group, "diff_related", || related.changes(black_box(&base)));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets =
        operations::<Map<u32, u64>>,
        operations::<OrdMap<u32, u64>>,
        operations::<RedBlackTreeMapSync<u32, u64>>,
        operations::<BTreeMap<u32, u64>>,
        operations::<Set<u32>>,
        operations::<OrdSet<u32>>,
        operations::<RedBlackTreeSetSync<u32>>,
        operations::<BTreeSet<u32>>,
        operations::<RoaringBitmap>,
}
criterion_main!(benches);

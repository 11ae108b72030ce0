//! The raw store: collisions, fuel, priorities, and diffs against a model.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow::{self, Break, Continue};

use trielog::raw::Slot::{Any, Is, Var};
use trielog::raw::{Host, Inserted, Pattern, Stop, Store, Trigger};

/// Notes each match, and halts after the one that `halts_at` counts.
#[derive(Default)]
struct Log {
    store: Store,
    matches: Vec<(Trigger, Vec<u64>)>,
    halts_at: usize,
}

impl Host for Log {
    fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    fn on_match(&mut self, trigger: Trigger, found: &[u64]) -> ControlFlow<()> {
        self.matches.push((trigger, found.to_vec()));
        if self.matches.len() == self.halts_at {
            Break(())
        } else {
            Continue(())
        }
    }
}

#[test]
fn a_collision_keeps_the_old_row() {
    let mut store = Store::new();
    let table = store.add_table(2);
    let outcomes = [3, 3, 4].map(|last| store.insert(table, &[1, 2, last]));
    assert_eq!(
        outcomes,
        [Inserted::Added, Inserted::Unchanged, Inserted::Collided(3)]
    );
    assert!(store.under_column(table, 2, 4).is_empty());
    let fork = store.clone();
    assert_eq!(store.remove(table, &[1, 2]), Some(3));
    assert!(store.under_column(table, 2, 3).is_empty());
    assert_eq!((store.len(table), fork.get(table, &[1, 2])), (0, Some(3)));
}

#[test]
fn a_step_goes_on_where_fuel_or_the_host_stopped_it() {
    let mut log = Log {
        halts_at: 5,
        ..Log::default()
    };
    let table = log.store.add_table(1);
    let trigger = log
        .store
        .add_trigger(0, &Pattern::new().atom(table, [Var(0), Is(1)]));
    (0..20).for_each(|key| _ = log.store.insert(table, &[key, key % 2]));
    for (fuel, stop, left, seen) in [
        (3, Stop::OutOfFuel, 0, 3),
        (9, Stop::Halted, 7, 5),
        (9, Stop::Fixpoint, 4, 10),
    ] {
        let mut fuel = fuel;
        assert_eq!(
            (Store::step(&mut log, &mut fuel), fuel, log.matches.len()),
            (stop, left, seen)
        );
    }
    assert_eq!(
        log.matches,
        Vec::from_iter((0..10).map(|n| (trigger, vec![2 * n + 1])))
    );
}

#[test]
fn triggers_run_by_priority_on_rows_that_are_still_there() {
    let mut log = Log::default();
    let [a, b] = [1, 1].map(|keys| log.store.add_table(keys));
    let [late, early, middle] = [(9, a), (0, b), (4, a)].map(|(priority, table)| {
        log.store
            .add_trigger(priority, &Pattern::new().atom(table, [Var(0), Any]))
    });
    for (table, key) in [(a, 1), (b, 2), (b, 3)] {
        log.store.insert(table, &[key, 0]);
    }
    log.store.remove(b, &[3]);
    assert_eq!(Store::step(&mut log, &mut 9), Stop::Fixpoint);
    assert_eq!(
        log.matches,
        [(early, vec![2]), (middle, vec![1]), (late, vec![1])]
    );
    log.store.insert(a, &[7, 0]);
    log.store.drop_work();
    assert_eq!(
        (Store::step(&mut log, &mut 9), log.matches.len()),
        (Stop::Fixpoint, 3)
    );
}

#[test]
fn only_a_changed_value_wakes_a_trigger() {
    let mut log = Log::default();
    let least = log.store.add_valued::<u32>(1);
    log.store
        .add_trigger(0, &Pattern::new().atom(least.table(), [Var(0), Any]));
    for (offer, outcome, seen) in [
        (5, Ok(true), 1),
        (7, Ok(false), 1),
        (0, Err(()), 1),
        (2, Ok(true), 2),
    ] {
        let merged = log.store.merge(least, &[1], |old| match offer {
            0 => Err(()),
            _ => Ok(old.is_none_or(|&old| offer < old).then_some(offer)),
        });
        Store::step(&mut log, &mut 9);
        assert_eq!((merged, log.matches.len()), (outcome, seen));
    }
    assert_eq!(log.store.value(least, &[1]), Some(&2));
}

#[test]
fn common_changes_agree_with_maps() {
    let mut changes = 0;
    for seed in 0..400 {
        let (mut rng, mut store) = (fastrand::Rng::with_seed(seed), Store::new());
        let (table, spread) = (store.add_table(rng.usize(..4)), [2, 6, 200][rng.usize(..3)]);
        let stride = [1, 67, u64::MAX / (spread - 1)][rng.usize(..3)];
        let mut edit = |(mut store, mut model): (Store, BTreeMap<Vec<u64>, u64>)| {
            for _ in 0..rng.usize(..300) {
                let key: Vec<u64> = (0..table.keys())
                    .map(|_| rng.u64(..spread) * stride)
                    .collect();
                assert_eq!(store.remove(table, &key), model.remove(&key));
                if let last @ 1.. = rng.u64(..4) {
                    store.insert(table, &[&key[..], &[last]].concat());
                    model.insert(key, last);
                }
            }
            (store, model)
        };
        let ancestor = edit((store, BTreeMap::new()));
        let forks: Vec<_> = (0..=seed % 3).map(|_| edit(ancestor.clone())).collect();
        let changed = forks.iter().map(|(_, model)| {
            let rows = model
                .iter()
                .filter(|(key, last)| ancestor.1.get(*key) != Some(last));
            BTreeSet::from_iter(rows.map(|(key, _)| key.clone()))
        });
        let expected = Vec::from_iter(changed.reduce(|a, b| &a & &b).unwrap());
        let (stores, mut found) = (Vec::from_iter(forks.iter().map(|fork| &fork.0)), Vec::new());
        Store::for_each_common_change(table, &stores, &ancestor.0, |key| found.push(key.to_vec()));
        assert_eq!(found, expected, "seed {seed}");
        assert!(found.is_empty() || stores[0].changed_tables(&ancestor.0).eq([table]));
        changes += found.len();
    }
    assert!(changes > 1000);
}

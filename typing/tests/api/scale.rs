//! Costs, counted in steps.

use trielog_typing::Term::Var;
use trielog_typing::{Domain, Env, Guard, Id, Joined, Pattern, Schema, Tags};

use crate::notation::{Variation, scenarios};
use crate::{branch, declare, declare_many, define, int, range, theory};

/// The steps of all joins so far, and the work of all tables.
fn work(env: &Env) -> u64 {
    let stats = env.stats();
    stats.join_steps
        + stats
            .tables
            .iter()
            .map(|table| table.probes + table.seeks)
            .sum::<u64>()
}

#[track_caller]
fn assert_linear(cost: impl Fn(usize) -> u64, size: usize) {
    let (half, whole) = (cost(size / 2), cost(size));
    assert!(2 * whole <= 5 * half, "{half} steps became {whole}");
}

#[test]
fn s34_aliased_arguments_are_not_spelt_out() {
    let (theory, schema) = theory("");
    let (k, mut env) = (theory.function("k", 8), schema.build());
    let (x, d): ([[Id; 8]; 8], _) = (std::array::from_fn(|_| declare(&mut env)), env.declare());
    let key = |member: fn(usize) -> usize| Vec::from_iter((0..8).map(|j| x[j][member(j)]));
    let side = |has_aliases, key: Vec<Id>| {
        branch(&env, |env| {
            for group in x.iter().filter(|_| has_aliases) {
                group.iter().for_each(|&alias| env.equate(group[0], alias));
            }
            env.set(k, &key, d);
            vec![]
        })
    };
    for both in [false, true] {
        let edges = [side(true, key(|_| 0)), side(both, key(|j| j))];
        for order in [[0, 1], [1, 0]] {
            let joined = env.join(order.map(|at| edges[at].clone()));
            assert!(joined.steps <= 10_000, "{}", joined.steps);
            assert_eq!(joined.env.get(k, &key(|j| j)), Some(d));
            assert_eq!(joined.env.get(k, &key(|_| 0)), both.then_some(d));
            assert_eq!(joined.env.get(k, &key(|j| 7 - j)), both.then_some(d));
            assert_eq!(joined.env.rows_with(k, 8, d).len(), 1);
        }
    }
}

#[test]
fn s35_disjoint_deltas_leapfrog() {
    for n in [100, 100_000] {
        let (theory, schema) = theory("");
        let (f, mut env) = (theory.function("f", 1), schema.build());
        let (x, c) = (declare_many(&mut env, 3 * n), env.declare());
        let joined = env.join([2, 0, 1].map(|missing| {
            branch(&env, |env| {
                (0..3 * n)
                    .filter(|i| i / n != missing)
                    .for_each(|i| env.set(f, &x[i..=i], c));
                vec![]
            })
        }));
        assert!(joined.steps <= 200, "{}", joined.steps);
        assert!(joined.env.rows_with(f, 1, c).is_empty());
    }
}

#[test]
fn s36_a_wide_join_and_a_switch_after_it_are_linear() {
    let costs = |n: usize| {
        let (theory, schema) = theory("");
        let ([f, h], g) = (
            ["f", "h"].map(|name| theory.function(name, 1)),
            theory.function("g", 2),
        );
        let (ints, mut env) = (theory.ints, schema.build());
        let ([x, z, a, c], y) = (declare(&mut env), declare_many(&mut env, n));
        for &y in &y {
            env.restrict(ints.interval, [y], range(0, 9));
            env.set(h, &[y], c);
        }
        let Joined {
            env, params, steps, ..
        } = env.join((0..n).map(|i| {
            branch(&env, |env| {
                env.equate(x, int(i));
                env.equate(y[i], z);
                let u = define(env, f, &[x]);
                vec![define(env, g, &[u, a]), int(i + 1)]
            })
        }));
        let ranges = [x, params[1], z].map(|id| ints.range(&env, id));
        assert_eq!(
            ranges,
            [range(0, n as i64 - 1), range(1, n as i64), range(0, 9)]
        );
        assert_eq!(env.get(g, &[env.get(f, &[x]).unwrap(), a]), Some(params[0]));
        assert_eq!(env.get(h, &[z]), Some(c));
        assert!(!env.equal(y[0], z));
        let before = work(&env);
        for (i, &y) in y.iter().enumerate() {
            let mut case = env.clone();
            case.equate(params[1], int(i + 1));
            assert!(!case.is_bottom() && case.equal(x, int(i)) && case.equal(y, z));
        }
        [steps, work(&env) - before]
    };
    for (half, whole) in costs(500).into_iter().zip(costs(1000)) {
        assert!(2 * whole <= 5 * half, "{half} steps became {whole}");
    }
}

#[test]
fn s37_unrelated_rows_cost_a_join_nothing() {
    let all = scenarios(include_str!("../scenarios/joins.md"));
    assert!(all[0].title.starts_with("S10 ") && all[7].title.starts_with("S17 "));
    let [small, large] = [1_000, 1_000_000].map(|rows| {
        let (theory, schema) = theory("");
        let mut env = schema.build();
        // The rows go to the tables that the scenarios use.
        let tables = [("f", 1), ("g", 2), ("unbox", 1)];
        let tables = tables.map(|(name, arity)| theory.function(name, arity));
        let mut last = env.declare();
        for (row, table) in (0..rows).zip(tables.into_iter().cycle()) {
            last = define(&mut env, table, &[last; 2][..table.arity()]);
            if row % 100 == 0 {
                env.restrict(theory.ints.interval, [last], range(0, 9));
            }
        }
        Vec::from_iter(all[..8].iter().map(|scenario| {
            let before = env.stats().join_steps;
            let ends = scenario.check_in(&theory, &env, Variation::default());
            ends.unwrap()[0].stats().join_steps - before
        }))
    });
    for ((small, large), scenario) in small.into_iter().zip(large).zip(&all) {
        assert!(
            small > 0 && 10 * small.abs_diff(large) <= small,
            "{}: {small} and {large}",
            scenario.title
        );
    }
}

#[test]
fn a_match_on_many_tags_after_a_join_is_linear() {
    let cost = |n: usize| {
        let mut schema = Schema::new();
        let (tags, mut env) = (schema.tags(), schema.build());
        let ([x, z], y) = (declare(&mut env), declare_many(&mut env, n));
        let joined = env.join((0..n).map(|i| {
            branch(&env, |env| {
                env.restrict(tags, [x], Tags::block(i as u32));
                env.equate(z, y[i]);
                vec![]
            })
        }));
        for (tag, &y) in (0..).zip(&y) {
            let mut case = joined.env.clone();
            case.restrict(tags, [x], Tags::block(tag));
            assert!(!case.is_bottom() && case.equal(z, y));
        }
        work(&env)
    };
    assert_linear(cost, 1000);
}

/// Joins in a row, each of which copies the last one's flag. Returns the first flag and the last.
fn chain(length: usize) -> (Env, Id, Id) {
    let mut env = Schema::new().build();
    let first = env.declare();
    let mut last = first;
    for _ in 0..length {
        let joined = env.join([0, 1].map(|bit| {
            branch(&env, |env| {
                env.equate(last, int(bit));
                vec![int(1 - bit)]
            })
        }));
        (env, last) = (joined.env, joined.params[0]);
    }
    (env, first, last)
}

#[test]
fn waking_a_chain_of_splits_is_linear() {
    let cost = |length| {
        let (mut env, first, last) = chain(length);
        let before = work(&env);
        env.equate(last, int(1));
        assert_eq!(env.name(first), Some(int(1)));
        assert_eq!(env.stats().out_of_fuel, 0);
        work(&env) - before
    };
    assert_linear(cost, 40);
}

#[test]
fn extensions_that_await_one_constant_do_not_wake_each_other() {
    let cost = |n| {
        let mut schema = Schema::new();
        schema.tags();
        let mut env = schema.build();
        let (flags, results) = (declare_many(&mut env, n), declare_many(&mut env, n));
        for (&flag, &result) in flags.iter().zip(&results) {
            env.when(Guard::equal(flag, int(1)), move |env| {
                env.equate(result, int(2))
            });
        }
        flags.iter().for_each(|&flag| env.equate(flag, int(1)));
        assert!(results.iter().all(|&result| env.equal(result, int(2))));
        work(&env)
    };
    assert_linear(cost, 1000);
}

#[test]
fn a_union_rewrites_the_smaller_side() {
    let mut schema = Schema::new();
    let (g, mut env) = (schema.function::<2>("g"), schema.build());
    let (names, hub) = (declare_many(&mut env, 1000), env.declare());
    for key in declare_many(&mut env, 1000) {
        env.apply(g, [hub, key]);
    }
    names.iter().rev().for_each(|&name| env.equate(name, hub));
    assert_eq!(env.stats().tables[0].rewrites, 0);
    assert_eq!(env.name(hub), Some(names[0]));
    assert_eq!(
        env.query(&Pattern::new().row(g, [names[5].into(), Var(0)], Var(1)))
            .len(),
        1000
    );
}

#[test]
fn a_join_that_runs_out_of_steps_is_sound_and_says_so() {
    let (theory, mut schema) = theory("");
    schema.limits().join_steps = 100;
    let (g, mut env) = (theory.function("g", 2), schema.build());
    let (x, d) = (declare_many(&mut env, 30), env.declare());
    let joined = env.join([0, 1].map(|side| {
        branch(&env, |env| {
            for (i, &a) in x.iter().enumerate() {
                env.equate(a, x[if side == 0 { i % 5 } else { i % 6 }]);
                x.iter().for_each(|&b| env.set(g, &[a, b], d));
            }
            vec![]
        })
    }));
    assert_eq!(joined.env.stats().out_of_steps, 1);
    assert!((1..900).contains(&joined.env.rows_with(g, 2, d).len()));
    assert!(!joined.env.equal(x[0], x[5]) && joined.env.value(theory.tags, [d]) == Tags::top());
}

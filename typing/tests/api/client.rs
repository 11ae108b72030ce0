//! A client's own domain, triggers and limits.

use std::sync::{Arc, Mutex};

use trielog_typing::Term::Var;
use trielog_typing::{Const, Domain, Guard, Id, Order, Pattern, Schema};

use crate::{branch, declare, int, range};

/// An upper bound on a natural number. Its chains are long, and it does not widen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct AtMost(u64);

impl Domain for AtMost {
    fn top() -> Self {
        Self(u64::MAX)
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        Some(Self(self.0.min(other.0)))
    }

    fn join(&self, other: &Self) -> Self {
        Self(self.0.max(other.0))
    }

    fn of_const(constant: Const) -> Self {
        match constant {
            Const::Opaque(n) => Self(n),
            _ => Self::top(),
        }
    }

    fn as_const(&self) -> Option<Const> {
        (self.0 == 0).then_some(Const::Opaque(0))
    }
}

#[test]
fn a_domain_meets_joins_and_pins_constants() {
    let mut schema = Schema::new();
    let (bound, mut env) = (schema.lattice::<AtMost, 1>("bound"), schema.build());
    let [x, y, z] = declare(&mut env);
    env.restrict(bound, [x], AtMost(9));
    env.restrict(bound, [y], AtMost(5));
    env.equate(x, y);
    env.restrict(bound, [z], AtMost(0));
    assert_eq!(
        (env.value(bound, [x]), env.name(z)),
        (AtMost(5), Some(Id::opaque(0)))
    );
    let large = u64::MAX - 1;
    for (constant, joined_bound) in [(3, 5), (large, large)] {
        let joined = env.join([x, Id::opaque(constant)].map(|id| (env.clone(), vec![id])));
        assert_eq!(
            joined.env.value(bound, &joined.params),
            AtMost(joined_bound)
        );
    }
    env.equate(z, Id::int(0));
    assert!(env.is_bottom());
}

#[test]
fn a_loop_that_never_settles_falls_back_on_the_fork() {
    let mut schema = Schema::new();
    let (bound, mut env) = (schema.lattice::<AtMost, 1>("bound"), schema.build());
    let x = env.declare();
    env.restrict(bound, [x], AtMost(1));
    let mut guesses = Vec::new();
    let header = env.stable_header([(env.clone(), vec![x])], |guess| {
        guesses.push(guess.params[0]);
        vec![branch(&guess.env, |env| {
            let next = env.declare();
            env.restrict(
                bound,
                [next],
                AtMost(env.value(bound, &guess.params).0.saturating_add(1)),
            );
            vec![next]
        })]
    });
    assert_eq!((guesses.len(), guesses.last()), (11, header.params.first()));
    assert_eq!(header.env.value(bound, &header.params), AtMost::top());
    assert_eq!(
        (header.env.value(bound, [x]), env.stats().out_of_rounds),
        (AtMost(1), 1)
    );
}

#[test]
fn triggers_run_by_priority() {
    let (mut schema, log) = (Schema::new(), Arc::new(Mutex::new(Vec::new())));
    let f = schema.function::<1>("f");
    for priority in [5, 0, 9] {
        let log = log.clone();
        schema.rule(
            "log",
            priority,
            &Pattern::new().row(f, [Var(0)], Var(1)),
            move |_, _| log.lock().unwrap().push(priority),
        );
    }
    schema.build().apply(f, [int(1)]);
    assert_eq!(*log.lock().unwrap(), [0, 5, 9]);
}

#[test]
fn splits_can_be_turned_off() {
    for (splits, knows) in [(0, false), (1, true)] {
        let mut schema = Schema::new();
        schema.limits().splits = splits;
        let env = schema.build();
        let mut joined = env.join([0, 1].map(|n| (env.clone(), vec![int(n), int(n + 5)])));
        joined.env.equate(joined.params[0], int(1));
        assert_eq!(joined.env.equal(joined.params[1], int(6)), knows);
    }
}

#[test]
fn a_guard_may_be_a_row_of_constants_or_of_no_keys() {
    let mut schema = Schema::new();
    let (f, k, mut env) = (
        schema.function::<1>("f"),
        schema.function::<0>("k"),
        schema.build(),
    );
    let [a, b, x, y] = declare(&mut env);
    env.when(Guard::row(f, [int(5)], int(1)), move |env| {
        env.equate(a, int(7))
    });
    env.when(Guard::row(k, [], int(2)), move |env| env.equate(b, int(8)));
    env.set(f, [int(5)], x);
    env.set(k, [], y);
    assert_eq!(env.stats().pending_extensions, 2);
    env.equate(x, int(1));
    env.equate(y, int(2));
    assert_eq!([a, b].map(|id| env.preferred(id)), [int(7), int(8)]);
}

/// All pairs of intervals of three bits.
#[test]
fn comparisons_are_exact_on_intervals() {
    let mut schema = Schema::new();
    let (ints, empty) = (schema.ints::<3>(), schema.build());
    let all = Vec::from_iter((-4..4).flat_map(|min| (min..4).map(move |max| min..=max)));
    type Test = fn(i64, i64) -> bool;
    let tests: [(_, Test); 4] = [
        (ints.lt, |a, b| a < b),
        (ints.le, |a, b| a <= b),
        (ints.eq, |a, b| a == b),
        (ints.ult, |a, b| a & 7 < b & 7),
    ];
    for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        let mut env = empty.clone();
        let [x, y] = declare(&mut env);
        env.restrict(ints.interval, [x], range(*a.start(), *a.end()));
        env.restrict(ints.interval, [y], range(*b.start(), *b.end()));
        for ((table, test), truth) in tests.iter().flat_map(|test| [(test, false), (test, true)]) {
            let mut env = env.clone();
            env.set(*table, [x, y], int(truth.into()));
            let pairs = a.clone().flat_map(|m| b.clone().map(move |n| (m, n)));
            let pairs: Vec<_> = pairs.filter(|&(m, n)| test(m, n) == truth).collect();
            assert_eq!(
                env.is_bottom(),
                pairs.is_empty(),
                "{table:?} {a:?} {b:?} {truth}"
            );
            let order: Order = ints.compare(&env, x, y);
            for (m, n) in pairs {
                assert!(
                    ints.range(&env, x).contains(m)
                        && ints.range(&env, y).contains(n)
                        && order.allows(m.cmp(&n))
                );
            }
        }
    }
}

#[test]
fn a_removed_value_is_top_again_in_that_fork_alone() {
    let mut schema = Schema::new();
    let size = schema.lattice::<AtMost, 1>("size");
    let mut env = schema.build();
    let [a, b] = [(); 2].map(|()| env.declare());
    env.restrict(size, [a], AtMost(5));
    env.equate(a, b);

    let mut fork = env.clone();
    assert!(fork.remove_value(size, [b]));
    assert!(!fork.remove_value(size, [a]));
    assert_eq!(fork.value(size, [a]), AtMost::top());
    assert_eq!(env.value(size, [a]), AtMost(5));
    fork.validate().unwrap();
}

//! Long chains of scopes, joins and extensions, on a small stack.

use trielog_typing::{Guard, Schema};

use crate::{branch, declare, declare_many, int};

fn on_a_small_stack(test: fn()) {
    let thread = std::thread::Builder::new().stack_size(512 << 10);
    thread.spawn(test).unwrap().join().unwrap();
}

#[test]
fn nested_scopes_drop_from_either_end() {
    on_a_small_stack(|| {
        for is_innermost_first in [false, true] {
            let mut schema = Schema::new();
            let (f, mut env) = (schema.function::<1>("f"), schema.build());
            let (mut scopes, mut last) = (Vec::new(), env.declare());
            for _ in 0..30_000 {
                scopes.push(env.clone());
                last = env.apply(f, [last]);
            }
            assert_eq!(scopes[20_000].stats().tables[0].rows, 20_000);
            scopes.push(env);
            if is_innermost_first {
                scopes.reverse();
            }
        }
    });
}

#[test]
fn a_long_run_of_joins_drops() {
    on_a_small_stack(|| {
        let mut env = Schema::new().build();
        for _ in 0..20_000 {
            env = env.join([0, 1].map(|n| (env.clone(), vec![int(n)]))).env;
        }
        assert_eq!(env.stats().pending_splits, 256);
    });
}

#[test]
fn deeply_nested_joins_wake_and_drop() {
    on_a_small_stack(|| {
        let mut fork = Schema::new().build();
        let [a, b] = declare(&mut fork);
        let mut inner = branch(&fork, |env| {
            env.equate(a, b);
            vec![int(0)]
        });
        for level in 1..=5_000 {
            let joined = fork.join([inner, (fork.clone(), vec![int(level)])]);
            inner = (joined.env, joined.params);
        }
        inner.0.equate(inner.1[0], int(4_990));
        assert!(!inner.0.is_bottom() && !inner.0.equal(a, b));
    });
}

#[test]
fn extensions_fire_each_other_in_a_loop() {
    on_a_small_stack(|| {
        let mut env = Schema::new().build();
        let flags = declare_many(&mut env, 5_000);
        for (place, pair) in flags.windows(2).enumerate() {
            let next = pair[1];
            env.when(Guard::equal(pair[0], int(place)), move |env| {
                env.equate(next, int(place + 1));
            });
        }
        env.equate(flags[0], int(0));
        assert_eq!(env.name(flags[4_999]), Some(int(4_999)));
    });
}

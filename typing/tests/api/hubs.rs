//! Fuel bounds a call however many rows mention its values.

use trielog_typing::{Env, Id, Interval, Schema};

fn probes(env: &Env) -> u64 {
    env.stats().tables.iter().map(|table| table.probes).sum()
}

/// The lookups that it takes to bound a value on which `degree` products depend.
fn cost_of_bounding(degree: usize) -> u64 {
    let mut schema = Schema::new();
    let ints = schema.ints::<64>();
    schema.limits().fuel = 20;
    let mut env = schema.build();
    let hub = env.declare();
    for _ in 0..degree {
        let factor = env.declare();
        env.apply(ints.mul, [hub, factor]);
    }
    let before = probes(&env);
    assert_eq!(env.stats().out_of_fuel, 0);
    env.restrict(ints.interval, [hub], Interval::new(0, 9).unwrap());
    assert_eq!(env.stats().out_of_fuel, 1);
    assert!(ints.compare(&env, hub, Id::int(10)).is_lt());
    probes(&env) - before
}

#[test]
fn tightening_a_hub_costs_the_same_at_any_degree() {
    assert_eq!(cost_of_bounding(200), cost_of_bounding(2000));
}

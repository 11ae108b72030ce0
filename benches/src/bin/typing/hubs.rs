//! Calls beside a value with thousands of rows, on little fuel. Their time must not grow with it.

use std::time::Instant;

use anyhow::{Result, ensure};
use trielog_benches::Times;
use trielog_typing::{Env, Id, Interval, Ints, Schema};

const FUEL: u64 = 200;
const WINDOW: usize = 200;
const DEGREES: [usize; 3] = [200, 2_000, 20_000];

/// Adds one to the degree of a hub. It is given a value of its own to keep.
type Step = fn(&mut Env, &Ints, &mut Id);

const SHAPES: [(&str, Step); 4] = [
    ("values on both sides of 0", |env, ints, _| {
        let (below, above) = (env.declare(), env.declare());
        env.set(ints.lt, [below, Id::int(0)], Id::int(1));
        env.set(ints.lt, [Id::int(0), above], Id::int(1));
    }),
    ("a chain of x + 1", |env, ints, last| {
        *last = env.apply(ints.add, [*last, Id::int(1)])
    }),
    ("values below one bound", |env, ints, bound| {
        let index = env.declare();
        env.set(ints.lt, [index, *bound], Id::int(1));
    }),
    ("a switch that rules out its cases", |env, ints, subject| {
        let case = Id::int(ints.range(env, *subject).min());
        env.set(ints.eq, [*subject, case], Id::int(0));
    }),
];

pub fn measure() -> Result<()> {
    for (label, step) in SHAPES {
        let mut schema = Schema::new();
        let ints = schema.ints::<64>();
        schema.limits().fuel = FUEL;
        let mut env = schema.build();
        let mut value = env.declare();
        Interval::new(0, 1 << 30).inspect(|&range| env.restrict(ints.interval, [value], range));
        let mut times = Vec::new();
        for degree in DEGREES {
            while times.len() < degree {
                let start = Instant::now();
                step(&mut env, &ints, &mut value);
                times.push(start.elapsed());
            }
            println!(
                "{label}, at {degree}: {}",
                Times::of(times[degree - WINDOW..].to_vec())
            );
        }
        ensure!(!env.is_bottom());
    }
    Ok(())
}

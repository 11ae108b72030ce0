//! The calls that a compiler makes, on a small environment with a large schema.

use anyhow::{Result, ensure};
use trielog_typing::{Env, Function, Id, Ints, Schema};

use crate::best;

const FUNCTIONS: usize = 100;

struct Point {
    env: Env,
    ints: Ints,
    functions: Vec<Function<2>>,
    names: Vec<Id>,
}

impl Point {
    /// What the start of a loop's body knows: a few sums, calls and comparisons.
    fn new() -> Self {
        let mut schema = Schema::new();
        let ints = schema.ints::<64>();
        let functions: Vec<_> = (0..FUNCTIONS)
            .map(|n| schema.function(&format!("f{n}")))
            .collect();
        let mut env = schema.build();
        let names: Vec<Id> = (0..8).map(|_| env.declare()).collect();
        for (place, pair) in names.windows(2).enumerate() {
            let sum = env.apply(ints.add, pair);
            env.apply(functions[13 * place], [sum, pair[0]]);
        }
        env.set(ints.le, [Id::int(0), names[0]], Id::int(1));
        env.set(ints.lt, [names[0], names[1]], Id::int(1));
        Self {
            env,
            ints,
            functions,
            names,
        }
    }

    /// A fork, and the two sides of `if x < y`, each with a new constant, a product and a call.
    fn diamond(&self) -> (Env, [(Env, Vec<Id>); 2]) {
        let (Self { ints, names, .. }, mut fork) = (self, self.env.clone());
        let condition = fork.apply(ints.lt, [names[2], names[3]]);
        let branches = [0, 1].map(|side| {
            let mut env = fork.clone();
            env.equate(condition, Id::int(side));
            let sum = env.apply(ints.add, [names[0], Id::int(1 + 6 * side)]);
            let product = env.apply(ints.mul, [sum, names[4]]);
            env.apply(self.functions[50], [names[5], product]);
            (env, vec![sum, product])
        });
        (fork, branches)
    }
}

pub fn measure() -> Result<()> {
    let point = Point::new();
    let Point {
        env,
        ints,
        functions,
        names,
    } = &point;
    let in_fork = |label: &str, call: &dyn Fn(&mut Env)| {
        println!("{label}: {:.2?}", best(200, || call(&mut env.clone())));
    };
    in_fork("fork and discard", &|_| {});
    in_fork("apply, already known", &|env| {
        _ = env.apply(ints.add, &names[..2])
    });
    in_fork("apply f(x, y)", &|env| {
        _ = env.apply(functions[50], &names[4..6])
    });
    in_fork("apply x * y", &|env| _ = env.apply(ints.mul, &names[4..6]));
    in_fork("apply i + 1, where 0 <= i < n", &|env| {
        _ = env.apply(ints.add, [names[0], Id::int(1)])
    });
    in_fork("apply x < y", &|env| _ = env.apply(ints.lt, &names[4..6]));
    in_fork("set x < y", &|env| {
        env.set(ints.lt, &names[4..6], Id::int(1))
    });
    println!(
        "both sides of a branch: {:.2?}",
        best(200, || point.diamond())
    );

    let (fork, branches) = point.diamond();
    let join = || fork.join(branches.clone());
    let joined = join();
    ensure!(joined.env.get(ints.mul, [joined.params[0], names[4]]) == Some(joined.params[1]));
    println!(
        "their join: {:.2?}, {} steps",
        best(200, join),
        joined.steps
    );

    let retest = || {
        let mut env = joined.env.clone();
        env.set(ints.lt, &names[2..4], Id::int(0));
        env
    };
    ensure!(retest().get(ints.add, [names[0], Id::int(1)]) == Some(joined.params[0]));
    println!(
        "the same test again, which wakes the split: {:.2?}",
        best(200, retest)
    );
    Ok(())
}

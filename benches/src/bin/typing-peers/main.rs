//! Runs the same facts through the typing environment, egglog and egg, and compares their rows.

mod engines;

use std::time::Duration;

use anyhow::{Result, ensure};
use trielog_benches::timed;

use self::engines::{Closure, Egg, Egglog, Typing};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 3;

/// Terms are numbered in the order in which they are made.
#[derive(Clone, Copy)]
enum Fact {
    Leaf,
    Pair(usize, usize),
    Equal(usize, usize),
}

/// A tenth are leaves, a tenth are equations, and the rest are pairs. Each leaf is later equated
/// with an older term. Both start a chain of four pairs, which congruence must then merge.
fn random_facts(count: usize) -> Vec<Fact> {
    let (mut rng, mut facts) = (fastrand::Rng::with_seed(1), vec![Fact::Leaf]);
    let (mut terms, mut twins) = (1, Vec::new());
    while facts.len() < count {
        let (original, twin) = (rng.usize(..terms), terms);
        let (mut left, mut right) = (original, twin);
        facts.push(Fact::Leaf);
        terms += 1;
        for _ in 0..4 {
            let other = rng.usize(..terms);
            facts.extend([Fact::Pair(left, other), Fact::Pair(right, other)]);
            (left, right, terms) = (terms, terms + 1, terms + 2);
        }
        twins.push(Fact::Equal(original, twin));
        if twins.len() > 50 {
            facts.push(twins.swap_remove(rng.usize(..twins.len())));
        }
    }
    facts.truncate(count);
    facts
}

fn close<C: Closure>(facts: &[Fact], batch: usize) -> Result<(usize, Duration)> {
    let mut engine = C::new()?;
    let ((), time) = timed(|| {
        facts
            .chunks(batch)
            .try_for_each(|facts| engine.assume(facts))
    })?;
    Ok((engine.pairs(), time))
}

fn compare_closure(count: usize, batch: usize) -> Result<()> {
    let (facts, mut best, mut rows) = (random_facts(count), [Duration::MAX; 3], 0);
    for _ in 0..ROUNDS {
        let runs = [
            close::<Typing>(&facts, batch)?,
            close::<Egglog>(&facts, batch)?,
            close::<Egg>(&facts, batch)?,
        ];
        rows = runs[0].0;
        ensure!(
            runs.iter().all(|run| run.0 == rows),
            "the rows differ: {runs:?}"
        );
        best = std::array::from_fn(|engine| best[engine].min(runs[engine].1));
    }
    let [ours, egglog, egg] = best;
    println!(
        "{count} facts in batches of {batch}, {rows} rows: {ours:.2?}; egglog {egglog:.2?} ({:.2}); egg {egg:.2?} ({:.2})",
        egglog.div_duration_f64(ours),
        egg.div_duration_f64(ours),
    );
    Ok(())
}

/// Scopes of eight pairs and two equations, on about `rows` rows.
fn compare_scopes(rows: usize) -> Result<()> {
    const SCOPES: u32 = 50;
    let (mut typing, mut egglog) = (Typing::new()?, Egglog::new()?);
    let (mut rng, mut facts) = (fastrand::Rng::with_seed(2), vec![Fact::Leaf; 100]);
    facts.extend((100..100 + rows).map(|term| Fact::Pair(term - 1, rng.usize(..term))));
    typing.assume(&facts)?;
    egglog.assume(&facts)?;
    let mut best = [Duration::MAX; 3];
    for _ in 0..ROUNDS {
        let mut total = [Duration::ZERO; 3];
        let mut fact = |place| match (rng.usize(..rows), rng.usize(..rows)) {
            (a, b) if place % 5 == 4 => Fact::Equal(a, b),
            (a, b) => Fact::Pair(a, b),
        };
        let scopes: Vec<[Fact; 10]> = (0..SCOPES)
            .map(|_| std::array::from_fn(&mut fact))
            .collect();
        let (ours, theirs): (Vec<usize>, Vec<usize>);
        (ours, total[0]) = timed(|| scopes.iter().map(|facts| typing.suppose(facts)).collect())?;
        (theirs, total[1]) = timed(|| scopes.iter().map(|facts| egglog.suppose(facts)).collect())?;
        ((), total[2]) = timed(|| (0..SCOPES).try_for_each(|_| egglog.suppose(&[]).map(drop)))?;
        ensure!(ours == theirs, "the rows differ");
        best = std::array::from_fn(|case| best[case].min(total[case] / SCOPES));
    }
    let [ours, theirs, bare] = best;
    println!(
        "a scope on {rows} rows: {ours:.2?}; egglog {theirs:.2?} ({:.1}); its push and pop alone {bare:.2?} ({:.1})",
        theirs.div_duration_f64(ours),
        bare.div_duration_f64(ours),
    );
    Ok(())
}

fn main() -> Result<()> {
    [1_000, 100_000].into_iter().try_for_each(compare_scopes)?;
    for (count, batch) in [
        (1_000, 1),
        (10_000, 1),
        (10_000, 100),
        (10_000, 10_000),
        (100_000, 100_000),
    ] {
        compare_closure(count, batch)?;
    }
    Ok(())
}

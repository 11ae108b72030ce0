//! A join against the size of the environment, the number of branches and the number of aliases.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use trielog_typing::{Env, Function, Id, Interval, Joined, Lattice, Schema};

use crate::{ROUNDS, best, mean};

type Branch = (Env, Vec<Id>);

/// An environment in which half the rows are random terms, and half are their intervals.
#[derive(Clone)]
struct Fork {
    env: Env,
    names: Vec<Id>,
    /// The names that the branches choose from.
    window: Range<usize>,
    pair: Function<2>,
    field: Function<1>,
    range: Lattice<Interval, 1>,
}

impl Fork {
    fn new(rows: usize) -> Result<Self> {
        let mut schema = Schema::new();
        let (pair, field) = (schema.function("pair"), schema.function("field"));
        let range = schema.lattice("range");
        let (mut env, mut rng) = (schema.build(), fastrand::Rng::with_seed(1));
        let names: Vec<Id> = (0..rows / 2).map(|_| env.declare()).collect();
        for &name in &names {
            let key = [name, names[rng.usize(..names.len())]];
            env.set(pair, key, names[rng.usize(..names.len())]);
            env.restrict(range, [name], up_to(1 << 20)?);
        }
        Ok(Self {
            env,
            window: 0..names.len(),
            names,
            pair,
            field,
            range,
        })
    }

    /// Names that are far apart, so that their rows share few nodes.
    fn name(&self, place: usize) -> Id {
        self.names[self.window.start + place % 16 * (self.window.len() / 16) + place / 16]
    }

    /// Ten facts. Eight survive a join, one of them through an existential.
    fn branch(&self, number: usize) -> Result<Branch> {
        let mut env = self.env.clone();
        for place in 0..3 {
            env.restrict(self.range, [self.name(place)], up_to(10 + number as i64)?);
            env.set(self.pair, [self.name(place + 3); 2], self.name(place));
        }
        let (argument, content) = (env.declare(), env.declare());
        env.set(self.field, [argument], content);
        env.restrict(self.range, [content], up_to(1 + number as i64)?);
        env.apply(self.field, [self.name(16 + 3 * number)]);
        env.equate(self.name(17 + 3 * number), self.name(18 + 3 * number));
        Ok((env, vec![argument]))
    }

    fn branches(&self, count: usize) -> Result<Vec<Branch>> {
        (0..count).map(|number| self.branch(number)).collect()
    }

    fn check(&self, joined: &Joined, branches: i64) -> Result<()> {
        let env = &joined.env;
        let content = env
            .get(self.field, [joined.params[0]])
            .context("the field is lost")?;
        ensure!(env.value(self.range, [content]) == up_to(branches)?);
        ensure!(env.value(self.range, [self.name(0)]) == up_to(9 + branches)?);
        ensure!(env.get(self.pair, [self.name(3); 2]) == Some(self.name(0)));
        ensure!(!env.equal(self.name(17), self.name(18)));
        Ok(())
    }

    /// The last of a series of two-way joins, with the steps of them all.
    fn fold(&self, branches: &[Branch]) -> Joined {
        let first = self.env.join(branches[..2].iter().cloned());
        branches[2..].iter().fold(first, |so_far, branch| {
            let mut next = self.env.join([(so_far.env, so_far.params), branch.clone()]);
            next.steps += so_far.steps;
            next
        })
    }
}

fn up_to(max: i64) -> Result<Interval> {
    Interval::new(0, max).context("the interval is empty")
}

/// The same facts, about names in three places. The further apart those are, the more paths of the
/// fork's tries the result must copy.
pub fn by_size() -> Result<()> {
    let forks = [1_000, 10_000, 100_000, 1_000_000].map(Fork::new);
    let forks = forks.into_iter().collect::<Result<Vec<_>>>()?;
    let few = forks[0].names.len();
    let windows: [(_, &dyn Fn(usize) -> Range<usize>); 3] = [
        ("newest names", &|all| all - few..all),
        ("oldest names", &|_| 0..few),
        ("all names", &|all| 0..all),
    ];
    for (label, window) in windows {
        let mut cases = Vec::new();
        for mut fork in forks.iter().cloned() {
            fork.window = window(fork.names.len());
            cases.push((fork.branches(2)?, fork, Duration::MAX));
        }
        for _ in 0..ROUNDS {
            for (branches, fork, time) in &mut cases {
                *time = mean(100, || fork.env.join(branches.iter().cloned())).min(*time);
            }
        }
        for (branches, fork, time) in &cases {
            let joined = fork.env.join(branches.iter().cloned());
            fork.check(&joined, 2)?;
            let (rows, ratio) = (2 * fork.names.len(), time.div_duration_f64(cases[0].2));
            println!(
                "{label}, {rows} rows: {time:.2?} ({ratio:.2}), {} steps",
                joined.steps
            );
        }
    }
    Ok(())
}

/// Each size joins as many branches in all, in groups. If a small join were repeated on the same
/// branches instead, it alone would find them in the cache. That time is shown as well.
pub fn by_branches() -> Result<()> {
    const BRANCHES: usize = 1000;
    let fork = Fork::new(10_000)?;
    let join = |group: &Vec<Branch>| fork.env.join(group.iter().cloned());
    for count in [2, 10, 100, BRANCHES] {
        let groups = (0..BRANCHES / count).map(|_| fork.branches(count));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        let (joined, folded) = (join(&groups[0]), fork.fold(&groups[0]));
        fork.check(&joined, count as i64)?;
        fork.check(&folded, count as i64)?;
        let repeats = groups.len() as u32;
        let mut turns = groups.iter().cycle();
        println!(
            "{count:>5} branches: {:.2?} ({:.2?} if repeated), {} steps; as a fold {:.2?}, {} steps",
            best(repeats, || turns.next().map(join)),
            best(repeats, || join(&groups[0])),
            joined.steps,
            best(repeats, || turns.next().map(|group| fork.fold(group))),
            folded.steps
        );
    }
    Ok(())
}

/// Each of the four arguments of a term has aliases. They are the same in both branches, or else
/// the second branch has none, which makes each alias a class of its own in the result.
pub fn by_aliases() -> Result<()> {
    for count in [1, 2, 4, 8, 16, 32, 64] {
        print!("{count:>3} aliases:");
        for (label, aliased_branches) in [("shared", 2), ("one-sided", 1)] {
            let mut schema = Schema::new();
            let table = schema.function::<4>("f");
            let mut fork = schema.build();
            let groups: [Vec<Id>; 4] =
                [(); 4].map(|()| (0..=count).map(|_| fork.declare()).collect());
            let (key, result) = (groups.each_ref().map(|group| group[count]), fork.declare());
            let mut branches = [fork.clone(), fork.clone()].map(|env| (env, Vec::new()));
            for (env, _) in &mut branches[..aliased_branches] {
                for group in &groups {
                    group.iter().for_each(|&alias| env.equate(group[0], alias));
                }
            }
            branches
                .iter_mut()
                .for_each(|(env, _)| env.set(table, key, result));
            let join = || fork.join(branches.clone());
            let joined = join();
            ensure!(joined.env.get(table, key) == Some(result));
            ensure!(joined.env.equal(groups[0][0], key[0]) == (aliased_branches == 2));
            print!(" {label} {:.2?}, {} steps;", best(20, join), joined.steps);
        }
        println!();
    }
    Ok(())
}

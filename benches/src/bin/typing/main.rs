//! Measures the typing environment alone, in time and in steps.
//!
//! Usage: `typing [size] [branches] [aliases] [calls] [hubs]`. With no argument it runs them all.

mod calls;
mod hubs;
mod joins;

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Suite = (&'static str, fn() -> Result<()>);

const SUITES: [Suite; 5] = [
    ("size", joins::by_size),
    ("branches", joins::by_branches),
    ("aliases", joins::by_aliases),
    ("calls", calls::measure),
    ("hubs", hubs::measure),
];
const ROUNDS: usize = 9;

fn main() -> Result<()> {
    let mut names: Vec<String> = std::env::args().skip(1).collect();
    if names.is_empty() {
        names.extend(SUITES.map(|(name, _)| name.to_owned()));
    }
    for name in names {
        let suite = SUITES.iter().find(|suite| suite.0 == name);
        println!("== {name}");
        suite
            .with_context(|| format!("no suite is called {name}"))?
            .1()?;
    }
    Ok(())
}

/// The mean time of `work`, with the dropping of its result.
fn mean<T>(repeats: u32, mut work: impl FnMut() -> T) -> Duration {
    let start = Instant::now();
    (0..repeats).for_each(|_| drop(black_box(work())));
    start.elapsed() / repeats
}

/// The least of several means.
fn best<T>(repeats: u32, mut work: impl FnMut() -> T) -> Duration {
    (0..ROUNDS).fold(Duration::MAX, |best, _| best.min(mean(repeats, &mut work)))
}

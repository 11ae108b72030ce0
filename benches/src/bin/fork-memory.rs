//! The heap that a live fork takes once it has added one given fact.

use std::alloc::System;

use anyhow::Result;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use trielog_benches::{NODES, random_graph};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const FORKS: usize = 1000;

fn main() -> Result<()> {
    for size in [10, 10_000_000] {
        let (base, edge) = random_graph(size)?;
        let mut rng = fastrand::Rng::with_seed(2);
        let region = Region::new(ALLOCATOR);
        let bytes_each = || {
            let change = region.change();
            change
                .bytes_allocated
                .saturating_sub(change.bytes_deallocated)
                / FORKS
        };
        let mut forks = vec![base.clone(); FORKS];
        for fork in &mut forks {
            while !fork.insert(&edge, (rng.i64(NODES), rng.i64(NODES)))? {}
        }
        let inserted = bytes_each();
        for fork in &mut forks {
            fork.evaluate()?;
        }
        println!(
            "{size} facts: {inserted} bytes a fork after the insert, {} after evaluating",
            bytes_each()
        );
    }
    Ok(())
}

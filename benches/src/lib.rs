//! What the benchmarks of versions and updates share.

mod retractions;
mod times;

use std::ops::Range;

use trielog::{Database, Error, Program, Relation};

pub use retractions::{Fact, Retractions, read_facts};
pub use times::{Times, timed};

/// The ids of the nodes in [`random_graph`].
pub const NODES: Range<i64> = 0..1_000_000;

/// An evaluated database with `size` distinct random edges, and their relation.
pub fn random_graph(size: u64) -> Result<(Database, Relation<(i64, i64)>), Error> {
    let program = Program::parse(
        ".decl edge(from: number, to: number)
         .input edge
         .decl loop(node: number)
         .output loop
         loop(x) :- edge(x, x).",
    )?;
    let edge = program.typed("edge")?;
    let (mut database, mut rng) = (Database::new(&program), fastrand::Rng::with_seed(1));
    let mut missing = size;
    while missing > 0 {
        let edges = (0..missing).map(|_| (rng.i64(NODES), rng.i64(NODES)));
        missing -= database.extend(&edge, edges)?;
    }
    database.evaluate()?;
    Ok((database, edge))
}

//! Seeded graphs, so that one comparison needs no input from elsewhere.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

type Edges = BTreeSet<(u32, u32)>;

/// Writes each graph to `NAME/edge.facts` in `dir`.
pub fn write_all(dir: &Path) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let graphs = [
        ("mesh", mesh(64)),
        ("roads", roads(300, rng)),
        ("random", random(10_000, 40_000, rng)),
        ("social", social(5_000, 10, rng)),
    ];
    for (name, edges) in graphs {
        let rows = edges.iter().map(|(from, to)| format!("{from}\t{to}\n"));
        fs::create_dir(dir.join(name))?;
        fs::write(dir.join(name).join("edge.facts"), String::from_iter(rows))?;
    }
    Ok(())
}

/// A square grid, whose edges lead right and down. Its closure is dense.
fn mesh(side: u32) -> Edges {
    let nodes = 0..side * side;
    let right = nodes.clone().filter(|node| node % side + 1 < side);
    let down = nodes.filter(|node| node / side + 1 < side);
    let right = right.map(|node| (node, node + 1));
    right.chain(down.map(|node| (node, node + side))).collect()
}

/// A grid whose nodes are numbered at random. It keeps half its edges, which is below the threshold of
/// percolation, so its closure is sparse.
fn roads(side: u32, rng: &mut Rng) -> Edges {
    let mut names = Vec::from_iter(0..side * side);
    rng.shuffle(&mut names);
    let kept = mesh(side).into_iter().filter(|_| rng.bool());
    kept.map(|(from, to)| (names[from as usize], names[to as usize]))
        .collect()
}

/// An Erdős–Rényi graph.
fn random(nodes: u32, edges: usize, rng: &mut Rng) -> Edges {
    (0..edges)
        .map(|_| (rng.u32(..nodes), rng.u32(..nodes)))
        .collect()
}

/// A Barabási–Albert graph: each node links to earlier ones in proportion to their degrees, which makes hubs.
fn social(nodes: u32, links: usize, rng: &mut Rng) -> Edges {
    let (mut edges, mut ends) = (Edges::new(), vec![0]);
    for node in 1..nodes {
        let earlier = ends.len();
        for _ in 0..links {
            let hub = ends[rng.usize(..earlier)];
            if edges.insert((hub, node)) {
                ends.extend([hub, node]);
            }
        }
    }
    edges
}

//! Queries on a graph read from `edge.facts`.

use std::hash::Hash;

use anyhow::Result;
use ascent::ascent;

use crate::Sizes;
use crate::facts::Facts;

ascent! {
    struct Closure<Node: Clone + Eq + Hash>;
    relation edge(Node, Node);
    relation path(Node, Node);

    path(x, y) <-- edge(x, y);
    path(x, z) <-- path(x, y), edge(y, z);
}

/// Transitive closure, on 32-bit nodes unless one needs more.
pub fn closure(facts: &mut Facts) -> Result<Sizes> {
    let wide: Vec<(i64, i64)> = facts.read("edge")?;
    let narrow: Option<Vec<(u32, u32)>> = wide
        .iter()
        .map(|&(x, y)| Some((x.try_into().ok()?, y.try_into().ok()?)))
        .collect();
    let paths = narrow.map_or_else(|| count_paths(wide), count_paths);
    Ok(vec![("path", paths)])
}

fn count_paths<Node: Clone + Eq + Hash>(edge: Vec<(Node, Node)>) -> usize {
    let mut program = Closure {
        edge,
        ..Default::default()
    };
    program.run();
    program.path.len()
}

ascent! {
    struct SameGeneration;
    relation edge(u32, u32);
    relation sg(u32, u32);

    sg(x, y) <-- edge(p, x), edge(p, y), if x != y;
    sg(x, y) <-- sg(a, b), edge(a, x), edge(b, y);
}

/// Pairs of nodes at equal depth below a common ancestor.
pub fn same_generation(facts: &mut Facts) -> Result<Sizes> {
    let mut program = SameGeneration {
        edge: facts.read("edge")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![("sg", program.sg.len())])
}

ascent! {
    struct Cliques;
    relation edge(u32, u32);
    relation triangle(u32, u32, u32);
    relation clique4(u32, u32, u32, u32);

    triangle(a, b, c) <-- edge(a, b), edge(b, c), edge(a, c);
    clique4(a, b, c, d) <-- triangle(a, b, c), edge(c, d), edge(b, d), edge(a, d);
}

/// Triangles and 4-cliques of a graph whose edges point from low to high.
pub fn cliques(facts: &mut Facts) -> Result<Sizes> {
    let mut program = Cliques {
        edge: facts.read("edge")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![
        ("triangle", program.triangle.len()),
        ("clique4", program.clique4.len()),
    ])
}

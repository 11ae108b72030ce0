//! Queries on a graph read from `edge.facts`.

use anyhow::Result;
use ascent::ascent;

use crate::Sizes;
use crate::facts::{Facts, Symbol};

ascent! {
    struct Closure;
    relation edge(Symbol, Symbol);
    relation path(Symbol, Symbol);

    path(x, y) <-- edge(x, y);
    path(x, z) <-- path(x, y), edge(y, z);
}

/// Transitive closure. Nodes are interned, so that 64-bit ones also take 32 bits.
pub fn closure(facts: &mut Facts) -> Result<Sizes> {
    let mut program = Closure {
        edge: facts.read("edge")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![("path", program.path.len())])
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

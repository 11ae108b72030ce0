//! The graph workloads in Datafrog, to compare trielog with.
//!
//! `datafrog-peer NAME FACTS_DIR` prints what `ascent-peer` prints. Cyclic joins are leapjoins.

#[path = "ascent-peer/facts.rs"]
mod facts;

use anyhow::{Result, bail};
use datafrog::{Iteration, Relation, RelationLeaper};

use facts::{Facts, Symbol};

type Sizes = Vec<(&'static str, usize)>;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [name, dir] = &args[..] else {
        bail!("usage: datafrog-peer NAME FACTS_DIR");
    };
    let mut facts = Facts::new(dir.into());
    let sizes = match name.as_str() {
        "tc" => closure(facts.read("edge")?.into()),
        "sg" => same_generation(facts.read("edge")?.into()),
        "cliques" => cliques(facts.read("edge")?.into()),
        "skew" => skew(),
        "rounds" => rounds(),
        _ => bail!("no program is named `{name}`; there are tc, sg, cliques, skew and rounds"),
    };
    for (relation, size) in sizes {
        println!("{relation}\t{size}");
    }
    Ok(())
}

fn closure(edge: Relation<(Symbol, Symbol)>) -> Sizes {
    let mut iteration = Iteration::new();
    let by_end = iteration.variable("path");
    by_end.extend(edge.iter().map(|&(x, y)| (y, x)));
    while iteration.changed() {
        by_end.from_join(&by_end, &edge, |_, &x, &z| (z, x));
    }
    vec![("path", by_end.complete().len())]
}

fn same_generation(edge: Relation<(u32, u32)>) -> Sizes {
    let mut iteration = Iteration::new();
    let (sg, half) = (iteration.variable("sg"), iteration.variable("half"));
    let siblings = Relation::from_join(&edge, &edge, |_, &x, &y| (x, y));
    sg.extend(siblings.iter().filter(|(x, y)| x != y));
    while iteration.changed() {
        half.from_join(&sg, &edge, |_, &b, &x| (b, x));
        sg.from_join(&half, &edge, |_, &x, &y| (x, y));
    }
    vec![("sg", sg.complete().len())]
}

fn cliques(edge: Relation<(u32, u32)>) -> Sizes {
    let ends = (edge.extend_with(|&(a, _)| a), edge.extend_with(|&(_, b)| b));
    let triangle = Relation::from_leapjoin(&edge, ends, |&(a, b), &c| (a, b, c));
    let corners = (
        edge.extend_with(|&(a, _, _)| a),
        edge.extend_with(|&(_, b, _)| b),
        edge.extend_with(|&(_, _, c)| c),
    );
    let clique4 = Relation::from_leapjoin(&triangle, corners, |&(a, b, c), &d| (a, b, c, d));
    vec![("triangle", triangle.len()), ("clique4", clique4.len())]
}

fn skew() -> Sizes {
    let mut iteration = Iteration::new();
    let rim = iteration.variable("rim");
    rim.extend([1u32]);
    while iteration.changed() {
        rim.from_map(&rim, |&i| (i + 1).min(50_000));
    }
    let rim = rim.complete();
    let spokes = rim.iter().flat_map(|&i| [(0, i), (i, 0)]);
    let has_next = |&&i: &&u32| rim.binary_search(&(i + 1)).is_ok();
    let edge = Relation::from_iter(spokes.chain(rim.iter().filter(has_next).map(|&i| (i, i + 1))));
    let reversed = Relation::from_map(&edge, |&(a, b)| (b, a));
    let ends = (
        edge.extend_with(|&(_, b)| b),
        reversed.extend_with(|&(a, _)| a),
    );
    let triangle = Relation::from_leapjoin(&edge, ends, |&(a, b), &c| (a, b, c));
    vec![("triangle", triangle.len())]
}

fn rounds() -> Sizes {
    let mut iteration = Iteration::new();
    let (even, odd) = (iteration.variable("even"), iteration.variable("odd"));
    even.extend([0u32]);
    while iteration.changed() {
        odd.from_map(&even, |&n| (n + 1).min(1_999_999));
        even.from_map(&odd, |&n| n + 1);
    }
    vec![("even", even.complete().len())]
}

//! The time to evaluate each shape of join, on dense and sparse keys and at two sizes.
//!
//! Dense and sparse cases hold the same facts up to a renaming of the nodes, so they differ
//! only in the shape of their tries. Loading is not timed; planning and indexing are.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use criterion::{
    BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use fastrand::Rng;
use trielog::{Database, Program, Value};

const SEED: u64 = 1;
/// Roughly how many facts the largest input of a case holds.
const SIZES: [u64; 2] = [10_000, 100_000];
/// The mean number of edges that leave a node.
const DEGREE: u64 = 4;
/// How many nodes a cluster holds: few enough that cycles and cliques are common.
const CLUSTER: u64 = 16;
/// How many steps the walk of `small_delta` takes, whatever the size of the graph.
const STEPS: u64 = 100;

type Rows = Vec<Vec<u64>>;

/// A join and its input. The rules define `out`.
struct Shape {
    name: &'static str,
    rules: &'static str,
    facts: fn(u64, &mut Rng) -> Vec<(&'static str, Rows)>,
}

const SHAPES: [Shape; 9] = [
    Shape {
        name: "path",
        rules: ".decl out(a: number, d: number)
                out(a, d) :- edge(a, b), edge(b, c), edge(c, d).",
        facts: |size, rng| vec![("edge", uniform(size, rng))],
    },
    Shape {
        name: "star",
        rules: ".decl out(hub: number, a: number, b: number, c: number)
                out(hub, a, b, c) :- r(hub, a), s(hub, b), t(hub, c).",
        facts: |size, rng| ["r", "s", "t"].map(|name| (name, spokes(size, rng))).into(),
    },
    Shape {
        name: "triangle",
        rules: TRIANGLE,
        facts: |size, rng| vec![("edge", clustered(size, rng))],
    },
    Shape {
        name: "skewed_triangle",
        rules: TRIANGLE,
        facts: |size, _| vec![("edge", wheel(size))],
    },
    Shape {
        name: "cycle4",
        rules: ".decl out(a: number, b: number, c: number, d: number)
                out(a, b, c, d) :- edge(a, b), edge(b, c), edge(c, d), edge(d, a).",
        facts: |size, rng| vec![("edge", clustered(size, rng))],
    },
    Shape {
        name: "clique4",
        rules: ".decl out(a: number, b: number, c: number, d: number)
                out(a, b, c, d) :- edge(a, b), edge(a, c), edge(a, d),
                                   edge(b, c), edge(b, d), edge(c, d).",
        facts: |size, rng| vec![("edge", clustered(size, rng))],
    },
    Shape {
        name: "empty_intersection",
        rules: ".decl out(x: number)
                out(x) :- r(x), s(x), t(x).",
        facts: |size, _| {
            let without = |i| two_thirds(size, i);
            vec![("r", without(0)), ("s", without(1)), ("t", without(2))]
        },
    },
    Shape {
        name: "antijoin",
        rules: ".decl out(a: number, b: number)
                out(a, b) :- edge(a, b), !cut(a, b).",
        facts: |size, rng| {
            let edge = uniform(size, rng);
            let cut = edge.iter().filter(|_| rng.bool()).cloned().collect();
            vec![("edge", edge), ("cut", cut)]
        },
    },
    Shape {
        name: "small_delta",
        rules: ".decl out(x: number)
                out(x) :- start(x).
                out(y) :- out(x), edge(x, y).",
        facts: |size, _| {
            let chain = (0..size).map(|i| vec![i, i + 1]).collect();
            vec![("edge", chain), ("start", vec![vec![size - STEPS]])]
        },
    },
];

const TRIANGLE: &str = ".decl out(a: number, b: number, c: number)
                        out(a, b, c) :- edge(a, b), edge(b, c), edge(c, a).";

/// Distinct edges from random ones of `nodes` to random nodes in their `targets`.
fn edges(size: u64, nodes: u64, rng: &mut Rng, targets: impl Fn(u64) -> Range<u64>) -> Rows {
    let mut edges = BTreeSet::new();
    while (edges.len() as u64) < size {
        let from = rng.u64(..nodes);
        let to = rng.u64(targets(from));
        if from != to {
            edges.insert(vec![from, to]);
        }
    }
    edges.into_iter().collect()
}

fn uniform(size: u64, rng: &mut Rng) -> Rows {
    edges(size, size / DEGREE, rng, |_| 0..size / DEGREE)
}

/// One edge a node on average, so that a star's output stays near the size of its input.
fn spokes(size: u64, rng: &mut Rng) -> Rows {
    edges(size, size, rng, |_| 0..size)
}

/// Edges stay within clusters, so the number of cycles grows in step with the graph.
fn clustered(size: u64, rng: &mut Rng) -> Rows {
    edges(size, size / DEGREE, rng, |from| {
        let first = from / CLUSTER * CLUSTER;
        first..first + CLUSTER
    })
}

/// A hub linked both ways to a rim: two atoms join quadratically, yet triangles are linear.
fn wheel(size: u64) -> Rows {
    (1..=size / 3)
        .flat_map(|i| [vec![0, i], vec![i, 0], vec![i, i + 1]])
        .collect()
}

/// Any two of these sets share half their members, and all three share none.
fn two_thirds(size: u64, residue: u64) -> Rows {
    (0..size * 3 / 2)
        .filter(|n| n % 3 != residue)
        .map(|n| vec![n])
        .collect()
}

/// How nodes, which are numbered from zero, become keys.
#[derive(Clone, Copy)]
enum Keys {
    Dense,
    /// Random 62-bit numbers.
    Sparse,
}

impl Keys {
    fn of(self, node: u64) -> Value {
        Value::Number(match self {
            Self::Dense => node.cast_signed(),
            Self::Sparse => Rng::with_seed(node).i64(0..1 << 62),
        })
    }
}

/// A database that holds the inputs of `shape` and has not been evaluated.
fn load(shape: &Shape, keys: Keys, size: u64) -> Database {
    let facts = (shape.facts)(size, &mut Rng::with_seed(SEED));
    let mut text = format!("{}\n.printsize out\n", shape.rules);
    for (name, rows) in &facts {
        let columns: Vec<_> = (0..rows[0].len())
            .map(|i| format!("c{i}: number"))
            .collect();
        text += &format!(".decl {name}({})\n.input {name}\n", columns.join(", "));
    }
    let program = Program::parse(&text).expect("the program is valid");
    let mut database = Database::new(&program);
    for (name, rows) in facts {
        let relation = program.relation(name).expect("the input is declared");
        let rows = rows
            .iter()
            .map(|row| row.iter().map(|&node| keys.of(node)).collect::<Vec<_>>());
        database.extend(&relation, rows).expect("the rows fit");
    }
    database
}

fn joins(criterion: &mut Criterion) {
    for shape in &SHAPES {
        let mut group = criterion.benchmark_group(shape.name);
        group.sampling_mode(SamplingMode::Flat);
        for (label, keys) in [("dense", Keys::Dense), ("sparse", Keys::Sparse)] {
            for size in SIZES {
                // Loaded on first use, so that a filtered run skips the other cases' data.
                let loaded = LazyCell::new(|| load(shape, keys, size));
                group.throughput(Throughput::Elements(size));
                group.bench_function(BenchmarkId::new(label, size), |bencher| {
                    bencher.iter_batched_ref(
                        || Database::clone(&loaded),
                        |database| database.evaluate().expect("evaluation succeeds"),
                        BatchSize::PerIteration,
                    );
                });
            }
        }
        group.finish();
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = joins
}
criterion_main!(benches);

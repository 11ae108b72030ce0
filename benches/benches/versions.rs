//! Costs that must not depend on the size of a database: a fork, and a small change.

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BatchSize, BenchmarkId, Criterion, criterion_group, criterion_main};
use trielog::{Database, Program, Relation};
use trielog_benches::random_graph;

// The command's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Forks a database and drops the fork.
fn fork(criterion: &mut Criterion) {
    for facts in [10, 10_000_000] {
        let base = LazyCell::new(|| random_graph(facts).expect("the program is valid").0);
        criterion.bench_function(&format!("fork/{facts}"), |bencher| {
            let base: &Database = &base;
            bencher.iter(|| base.clone());
        });
    }
}

/// An evaluated database of `idle + 1` rules, each with an input and an output of its own, and the
/// input of the middle one.
fn separate_rules(idle: u32) -> (Database, Relation<i64>) {
    let rule = |n| {
        format!(".decl in{n}, out{n}(x: number) .output out{n} in{n}(0). out{n}(x) :- in{n}(x).\n")
    };
    let text: String = (0..=idle).map(rule).collect();
    let program = Program::parse(&text).expect("the program is valid");
    let mut database = Database::new(&program);
    database.evaluate().expect("evaluation succeeds");
    let input = program.typed(&format!("in{}", idle / 2));
    (database, input.expect("the input is declared"))
}

/// Inserts a fact that wakes one rule, and evaluates.
fn insert_beside_idle_rules(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("insert_beside_idle_rules");
    for idle in [10, 10_000] {
        let loaded = LazyCell::new(|| separate_rules(idle));
        group.bench_function(BenchmarkId::from_parameter(idle), |bencher| {
            let (base, input) = &*loaded;
            let change = |database: &mut Database| {
                database.insert(input, 1).expect("the row fits");
                let report = database.evaluate().expect("evaluation succeeds");
                assert_eq!(report.derived(), 1);
            };
            bencher.iter_batched_ref(|| base.clone(), change, BatchSize::PerIteration);
        });
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = fork, insert_beside_idle_rules
}
criterion_main!(benches);

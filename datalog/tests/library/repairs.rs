//! Repairs of merged columns and through computed heads give what a fresh run does, for less.

use fastrand::Rng;
use trielog::build::Builder;
use trielog::{Database, Program, Relation, Value};

use crate::{database, relation, sorted};

type Road = (i64, i64, i64);

const ROAD: &str = ".decl road(from: number, to: number, km: number)";

/// A database with `rules` on a random graph, of which `out` is the output.
struct Graph {
    db: Database,
    road: Relation<Road>,
    roads: Vec<Road>,
    towns: i64,
    rng: Rng,
}

impl Graph {
    fn new(rules: &str, towns: i64) -> Self {
        let mut builder = Builder::new();
        builder.text(format!("{ROAD} {rules} .output out"));
        if rules.contains("mask") {
            builder.merge("out", |a: i64, b: i64| a | b);
        }
        let db = Database::new(&builder.build().unwrap());
        let mut graph = Self {
            road: relation(&db, "road"),
            db,
            roads: Vec::new(),
            towns,
            rng: Rng::with_seed(towns as u64),
        };
        (0..3 * towns).for_each(|_| graph.insert());
        graph
    }

    fn insert(&mut self) {
        let (rng, towns) = (&mut self.rng, self.towns);
        let road = (rng.i64(0..towns), rng.i64(0..towns), rng.i64(0..100));
        if self.db.insert(&self.road, road).unwrap() {
            self.roads.push(road);
        }
    }

    fn retract(&mut self) {
        let road = self.roads.swap_remove(self.rng.usize(..self.roads.len()));
        self.db.remove(&self.road, road).unwrap();
    }

    fn steps(&mut self) -> u64 {
        self.db.evaluate().unwrap().steps()
    }

    fn mean_steps(&mut self, count: u64, change: fn(&mut Self)) -> u64 {
        let steps = (0..count).map(|_| {
            change(self);
            self.steps()
        });
        steps.sum::<u64>() / count
    }

    #[track_caller]
    fn assert_is_as_fresh(&self, rules: &str) {
        let mut fresh = Database::new(&self.db.program());
        fresh.extend(&self.road, self.roads.clone()).unwrap();
        let out = relation::<Vec<Value>>(&fresh, "out");
        let [ours, theirs] = [&self.db, &fresh].map(|db| sorted(db.rows(&out)));
        assert!(ours == theirs && !ours.is_empty(), "{rules}");
    }
}

const SHORTEST: &str = "out(0, 0). out(y, d + km) :- out(x, d), road(x, y, km).";

/// Checks that an insertion costs a hundredth of a fresh run and a retraction a twentieth, once the
/// first ones have paid for their indexes. Returns how many times cheaper the first insertions are.
fn assert_is_cheap(rules: &str) -> u64 {
    let mut graph = Graph::new(rules, 3000);
    let fresh = graph.steps();
    let first = graph.mean_steps(100, Graph::insert);
    graph.mean_steps(300, Graph::retract);
    let insertion = graph.mean_steps(100, Graph::insert);
    let retraction = graph.mean_steps(100, Graph::retract);
    assert!(
        insertion * 100 < fresh && retraction * 20 < fresh,
        "{fresh}, {insertion}, {retraction}: {rules}"
    );
    graph.assert_is_as_fresh(rules);
    fresh / first
}

#[test]
fn shortest_paths_cost_what_changes() {
    let declared = ".decl out(town: number, km: number)";
    for rules in [
        format!("{declared} min {SHORTEST}"),
        format!("{declared} {SHORTEST} out(x, a) <= out(x, b) :- b <= a."),
        format!("{declared} max out(0, 0). out(y, d - km) :- out(x, d), road(x, y, km)."),
        ".decl out(km: number, from: number, to: number) out(0, 0, 0). out(0, 1, 1).
         out(d + km, s, y) :- out(d, s, x), road(x, y, km).
         out(a, s, x) <= out(b, s, x) :- a > b."
            .to_owned(),
        ".decl way(from: number, to: number, km: float) .decl out(town: number, km: float) min
         way(x, y, to_float(km) / 7) :- road(x, y, km).
         out(0, 0). out(y, d + km) :- out(x, d), way(x, y, km)."
            .to_owned(),
    ] {
        assert!(assert_is_cheap(&rules) >= 100, "{rules}");
    }
}

#[test]
fn the_least_of_a_group_costs_what_changes() {
    for rules in [
        ".decl out(town: number, km: number) min out(y, km) :- road(_, y, km).",
        ".decl out(town: number, km: number) max out(y / 2, km) :- road(_, y, km).",
        ".decl two, out(town: number, km: number)
         two(z, a + b) :- road(_, y, a), road(y, z, b).
         out(x, m) :- two(x, _), m = min d : two(x, d).",
    ] {
        assert_is_cheap(rules);
    }
}

const COMPUTED_HEADS: [&str; 5] = [
    ".decl out(n: number) out(x * y) :- road(x, y, _).",
    ".decl out(n: number) out(x * y % 3) :- road(x, y, _). out(x * 7 + km) :- road(x, _, km).",
    r#".decl out(name: symbol) out(cat(to_string(x), "-", to_string(z))) :- road(x, y, _), road(y, z, _)."#,
    ".decl out(odd: number, n: number) out(km % 2, x / 2) :- road(x, y, km), !road(y, _, km).",
    ".type Ends = [from: number, to: number] .decl ends(e: Ends) .decl out(n: number)
     ends([x, y]) :- road(x, y, _). out(x * y) :- ends([x, y]).",
];

#[test]
fn computed_heads_cost_what_changes() {
    for rules in COMPUTED_HEADS {
        assert_is_cheap(rules);
    }
}

#[test]
fn what_a_fork_learns_of_a_computed_head_serves_the_next() {
    let mut graph = Graph::new(COMPUTED_HEADS[0], 2000);
    let fresh = graph.steps();
    let what_if = |road: &Road| {
        let mut fork = graph.db.clone();
        fork.remove(&graph.road, *road).unwrap();
        fork.evaluate().unwrap().steps()
    };
    let steps = Vec::from_iter(graph.roads[..40].iter().map(what_if));
    assert!(steps[20..].iter().all(|it| it * 20 < fresh), "{steps:?}");
}

#[test]
fn every_repair_agrees_with_a_fresh_run() {
    let programs = [
        ".decl out(n: number) out(x * 2) :- road(x, _, km), km < 3.
         out(y * 2) :- out(n), road(x, y, km), km < 25, x = n / 2.",
        // Bottlenecks.
        ".decl out(town: number, km: number) min
         out(0, 0). out(y, max(d, km)) :- out(x, d), road(x, y, km).",
        // Widest paths from each town, which need not start well.
        ".decl out(town: number, km: number) max
         out(x, km) :- road(x, _, km), km < 9. out(y, max(d, km)) :- out(x, d), road(x, y, km), km < 30.",
        ".decl out(town: number, chance: float) max out(0, 1).
         out(y, p * to_float(km) / 100) :- out(x, p), road(x, y, km).",
        ".decl out(town: number, mask: number)
         out(y, 1 bshl (km % 20)) :- road(_, y, km), km < 20. out(y, m) :- out(x, m), road(x, y, km), km < 40.",
        ".decl out(area: number, km: number) min
         out(0, 0). out(y / 2, d + km) :- out(x, d), road(x, y, km).",
        ".decl out(km: number) min out(x * y + km) :- road(x, y, km).",
        // A set of candidates keeps those of beaten values, so it cannot be repaired.
        ".decl offer(town: number, km: number) .decl out(town: number, km: number) min
         out(0, 0). offer(y, d + km) :- out(x, d), road(x, y, km). out(y, d) :- offer(y, d).",
    ];
    for rules in programs.iter().chain(&COMPUTED_HEADS) {
        let (mut graph, mut repaired) = (Graph::new(rules, 150), 0);
        for _ in 0..80 {
            for _ in 0..graph.rng.usize(1..5) {
                [Graph::insert, Graph::retract][graph.rng.usize(..2)](&mut graph);
            }
            repaired += u64::from(graph.db.evaluate().unwrap().fresh_strata() == 0);
            graph.assert_is_as_fresh(rules);
        }
        assert_eq!(repaired == 0, rules.contains("offer"), "{rules}");
    }
}

#[test]
fn a_value_that_has_improved_itself_goes_with_its_source() {
    let halving = ".decl start(n: number) start(8). .decl out(n: number) min
                   out(n) :- start(n). out(n / 2) :- out(n).";
    let mut db = database(halving);
    let (start, out) = (relation::<i64>(&db, "start"), relation::<i64>(&db, "out"));
    assert_eq!(sorted(db.rows(&out)), [0]);
    db.remove(&start, 8).unwrap();
    assert_eq!(db.len(&out).unwrap(), 0);

    // By rounding, a cycle of length zero takes 1 to 0.
    let program = Program::parse(
        ".decl way(from: number, to: number, km: float) .decl out(town: number, km: float) min
         way(0, 1, 1). way(1, 2, 100000000000000000000.0). way(2, 1, -100000000000000000000.0).
         out(0, 0). out(y, d + km) :- out(x, d), way(x, y, km).",
    );
    let mut db = Database::new(&program.unwrap());
    let out = relation::<(i64, f64)>(&db, "out");
    assert!(db.contains(&out, (1, 0.0)).unwrap());
    let way = relation::<(i64, i64, f64)>(&db, "way");
    db.remove(&way, (0, 1, 1.0)).unwrap();
    assert_eq!(db.len(&out).unwrap(), 1);
}

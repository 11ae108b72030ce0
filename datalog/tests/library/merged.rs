//! Relations whose last column is merged.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use fastrand::Rng;
use trielog::build::Builder;
use trielog::{Database, ErrorKind, Program, Proof, Value};

use crate::{Pair, assert_fails, database, relation, sorted};

type Road = (i64, i64, i64);

fn distances(qualifier: &str) -> String {
    format!(
        ".decl road(from: number, to: number, km: number)
         .decl best(town: number, km: number) {qualifier}
         .decl near(town: number)
         best(0, 0).
         best(y, d + w) :- best(x, d), road(x, y, w).
         near(x) :- best(x, d), d < 10."
    )
}

fn dijkstra(roads: &BTreeSet<Road>) -> Vec<Pair> {
    let (mut best, mut frontier) = (BTreeMap::new(), BinaryHeap::from([Reverse((0, 0))]));
    while let Some(Reverse((km, town))) = frontier.pop() {
        if best.contains_key(&town) {
            continue;
        }
        best.insert(town, km);
        let onward = roads.iter().filter(|road| road.0 == town);
        frontier.extend(onward.map(|&(_, to, length)| Reverse((km + length, to))));
    }
    best.into_iter().collect()
}

/// Follows a proof of `best` back to town 0, and adds up its roads.
fn route(mut proof: Proof, roads: &BTreeSet<Road>) -> i64 {
    let mut km = 0;
    while !proof.is_given() {
        let [best, road] = <[Proof; 2]>::try_from(Vec::from_iter(proof.premises())).unwrap();
        let &[
            Value::Number(from),
            Value::Number(to),
            Value::Number(length),
        ] = road.row()
        else {
            panic!("{road} is no road");
        };
        assert!(roads.contains(&(from, to, length)));
        assert_eq!(
            [&best.row()[0], &proof.row()[0]],
            [&from.into(), &to.into()]
        );
        (km, proof) = (km + length, best);
    }
    assert_eq!(proof.row(), [Value::Number(0), Value::Number(0)]);
    km
}

fn agrees_with_dijkstra(program: &Program) {
    let (road, best) = (
        program.typed::<Road>("road").unwrap(),
        program.typed::<Pair>("best").unwrap(),
    );
    for seed in 0..20 {
        let (mut rng, mut db, mut roads) = (
            Rng::with_seed(seed),
            Database::new(program),
            BTreeSet::new(),
        );
        let towns = rng.i64(3..30);
        for _ in 0..25 {
            for _ in 0..rng.usize(..8) {
                let new = (rng.i64(0..towns), rng.i64(0..towns), rng.i64(0..12));
                assert_eq!(db.insert(&road, new).unwrap(), roads.insert(new));
            }
            let count = rng.usize(..4);
            for old in rng.choose_multiple(roads.iter().copied(), count) {
                assert_eq!(db.remove(&road, old).unwrap(), roads.remove(&old));
            }
            let expected = dijkstra(&roads);
            assert_eq!(sorted(db.rows(&best)), expected, "seed {seed}");
            let near = expected.iter().filter(|row| row.1 < 10).map(|row| row.0);
            assert_eq!(sorted(db.query::<i64>("near(x)")), Vec::from_iter(near));
            let row = *rng.choice(&expected).unwrap();
            assert_eq!(route(db.explain(&best, row).unwrap(), &roads), row.1);
        }
    }
}

#[test]
fn min_finds_shortest_paths() {
    agrees_with_dijkstra(&Program::parse(distances("min").as_str()).unwrap());
}

#[test]
fn a_closure_finds_shortest_paths() {
    let mut builder = Builder::new();
    builder.text(distances("").as_str()).merge("best", i64::min);
    agrees_with_dijkstra(&builder.build().unwrap());
}

#[test]
fn all_pairs_of_shortest_paths_may_join_with_themselves() {
    let db = database(
        ".decl d(from: number, to: number, km: number) min
         d(0, 1, 1). d(1, 2, 1). d(2, 0, 1). d(0, 2, 9).
         d(x, z, a + b) :- d(x, y, a), d(y, z, b).",
    );
    let expected: Vec<Road> = (0..9)
        .map(|n| (n / 3, n % 3, (n % 3 - n / 3 + 2) % 3 + 1))
        .collect();
    assert_eq!(sorted(db.query::<Road>("d(x, y, km)")), expected);
}

#[test]
fn a_beaten_given_fact_returns_when_its_better_is_retracted() {
    let mut db = database(".decl top(key: symbol, score: number) max");
    let top = relation::<(String, i64)>(&db, "top");
    db.extend(&top, [("a", -5), ("a", 1 << 40), ("a", 3)])
        .unwrap();
    assert_eq!(sorted(db.rows(&top)), [("a".to_owned(), 1 << 40)]);
    db.remove(&top, ("a", 1 << 40)).unwrap();
    assert_eq!(sorted(db.rows(&top)), [("a".to_owned(), 3)]);
    assert_eq!(db.given(&top).unwrap().len(), 2);
}

#[test]
fn a_new_program_may_change_the_merge() {
    let text = |qualifier| {
        format!(".decl n(x: number) {qualifier} .decl m(x: number) n(1). n(2). m(x) :- n(x).")
    };
    let mut db = database(&text(""));
    for (qualifier, expected) in [
        ("", &[1, 2][..]),
        ("min", &[1]),
        ("max", &[2]),
        ("", &[1, 2]),
    ] {
        db.replace_program([text(qualifier)]).unwrap();
        assert_eq!(sorted(db.query::<i64>("m(x)")), expected);
    }
}

#[test]
fn a_join_of_several_values_is_proved_as_merged() {
    let mut builder = Builder::new();
    builder.text(".decl bit, bits(mask: unsigned) bit(1). bit(4). bits(x) :- bit(x).");
    let db = Database::new(&builder.merge("bits", |a: u64, b| a | b).build().unwrap());
    let bits = relation::<u64>(&db, "bits");
    assert_eq!(
        db.explain(&bits, 5).unwrap().to_string(),
        "bits(5)  [merged]"
    );
    assert!(
        db.explain_absence(&bits, 4).unwrap().attempts()[0]
            .failed()
            .is_empty()
    );
}

#[test]
fn a_failed_merge_is_an_error_until_its_cause_is_retracted() {
    let mut builder = Builder::new();
    builder.text(".decl age(who: number, years: number) age(1, 30).");
    builder.try_merge("age", |a: i64, b: i64| Err(format!("{a} is not {b}")));
    let mut db = Database::new(&builder.build().unwrap());
    let age = relation::<Pair>(&db, "age");
    db.insert(&age, (1, 31)).unwrap();
    assert_fails(db.rows(&age), ErrorKind::Evaluation, "30 is not 31");
    db.remove(&age, (1, 30)).unwrap();
    assert_eq!(sorted(db.rows(&age)), [(1, 31)]);
}

#[test]
fn a_merge_must_fit_its_relation() {
    let refused = |text: &str, name, words| {
        assert_fails(
            Builder::new().text(text).merge(name, i64::min).build(),
            ErrorKind::Program,
            words,
        );
    };
    refused(".decl r(x: symbol)", "r", "last column of type `number`");
    refused(".decl r(x: number) max", "r", "one way only");
    refused(".decl r(x: number)", "s", "not declared");
    assert_fails(
        Program::parse(".decl r() min"),
        ErrorKind::Program,
        "last column of numbers",
    );
}

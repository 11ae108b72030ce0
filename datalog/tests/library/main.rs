//! The library, as a program that embeds it sees it.

mod additions;
mod builder;
mod cliffs;
mod columns;
mod commits;
mod demand;
mod explanations;
mod files;
mod host;
mod limits;
mod merged;
mod plans;
mod queries;
mod races;
mod raw;
mod raw_fuel;
mod readers;
mod reclaiming;
mod repairs;
mod rewrites;
mod rows;
mod snapshots;
mod threads;
mod transitive;
mod versions;

use trielog::{Database, Error, ErrorKind, Program, Relation, Row, Text};

type Pair = (i64, i64);

const CLOSURE: &str = ".decl edge, path(from: number, to: number)
.output path
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).";

fn database(text: &str) -> Database {
    Database::new(&Program::parse(Text::new("test.dl", text)).unwrap())
}

fn relation<T: Row>(db: &Database, name: &str) -> Relation<T> {
    db.program().typed(name).unwrap()
}

/// An evaluated closure of `edges`, with its relations `edge` and `path`.
fn closure(edges: impl IntoIterator<Item = Pair>) -> (Database, Relation<Pair>, Relation<Pair>) {
    let mut db = database(CLOSURE);
    let (edge, path) = (relation(&db, "edge"), relation(&db, "path"));
    db.extend(&edge, edges).unwrap();
    db.evaluate().unwrap();
    (db, edge, path)
}

fn chain(len: i64) -> impl Iterator<Item = Pair> {
    (0..len).map(|n| (n, n + 1))
}

#[track_caller]
fn sorted<T: Ord>(rows: Result<impl Iterator<Item = T>, Error>) -> Vec<T> {
    let mut rows: Vec<T> = rows.unwrap().collect();
    rows.sort();
    rows
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let Err(error) = result else {
        panic!("expected an error that says: {words}");
    };
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{:?}: {error}",
        error.kind()
    );
}

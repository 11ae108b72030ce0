//! Commits, lines of versions and their feeds.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use trielog::Change::{Added, Removed};
use trielog::build::Builder;
use trielog::{Commit, Database, ErrorKind, Feed, Limits, Line, Relation, Value};

use crate::readers::Gate;
use crate::{Pair, assert_fails, chain, closure, database, relation, sorted};

#[test]
fn a_commit_applies_its_edits_in_order_and_reports_net_changes() {
    let (mut db, edge, path) = closure(chain(2));
    let mut commit = Commit::new();
    commit.insert(&edge, (7, 8)).remove(&edge, (7, 8));
    commit.remove(&edge, (0, 1)).insert(&edge, (0, 1));
    commit.replace(&edge, &["from"], (1, 3)).watch(&path);
    let changes = db.commit(&commit).unwrap();
    let expected = [
        Added((0, 3)),
        Added((1, 3)),
        Removed((0, 2)),
        Removed((1, 2)),
    ];
    assert_eq!(sorted(changes.of(&path)), expected);
    assert_fails(changes.of(&edge), ErrorKind::Program, "not watched");
    assert!(db.commit(&commit).unwrap().is_empty());
}

#[test]
fn a_key_may_be_any_columns() {
    let mut db = database(
        r#".decl r(a: number, b: symbol, c: number) r(1, "x", 1). r(2, "x", 2). r(3, "y", 2)."#,
    );
    let r = relation::<(i64, String, i64)>(&db, "r");
    let mut firsts = |commit: &Commit| {
        db.commit(commit).unwrap();
        sorted(db.rows(&r).map(|rows| rows.map(|row| row.0)))
    };
    let new = Commit::new;
    assert_eq!(firsts(new().remove_where(&r, [("b", "new")])), [1, 2, 3]);
    let contradiction = [("a", 1_i64), ("a", 2)];
    assert_eq!(firsts(new().remove_where(&r, contradiction)), [1, 2, 3]);
    assert_eq!(
        firsts(new().replace(&r, &["c", "b"], (4, "x", 2))),
        [1, 3, 4]
    );
    assert_eq!(firsts(new().remove_where(&r, [("c", 2_i64)])), [1]);
    assert_eq!(firsts(new().replace(&r, &[], (9, "z", 9))), [9]);
}

#[test]
fn a_commit_that_fails_applies_nothing() {
    let mut db = database(".decl n, inverse(x: number) n(1). inverse(6 / x) :- n(x).");
    let (n, inverse) = (relation::<i64>(&db, "n"), relation::<i64>(&db, "inverse"));
    let (any, foreign) = (n.untyped(), relation(&database(".decl n(x: number)"), "n"));
    let mut start = Commit::new();
    start.insert(&n, 2).watch(&inverse);
    let mut fails = |commit: &Commit, kind, words| {
        assert_fails(db.commit(commit), kind, words);
        assert_eq!(
            [sorted(db.given(&n)), sorted(db.rows(&inverse))],
            [[1], [6]]
        );
    };
    let (program, fact) = (ErrorKind::Program, ErrorKind::Fact);
    fails(
        start.clone().insert(&n, 0),
        ErrorKind::Evaluation,
        "by zero",
    );
    fails(start.clone().insert(&any, [Value::from("a")]), fact, "type");
    fails(start.clone().replace(&any, &["x"], []), fact, "1 columns");
    fails(
        start.clone().replace(&n, &["y"], 3),
        program,
        "no column `y`",
    );
    fails(start.clone().remove_where(&n, [("x", "a")]), fact, "type");
    fails(
        start.clone().watch::<i64>(&foreign),
        program,
        "another program",
    );
    fails(start.clone().replace(&foreign, &[], 1), program, "another");
}

#[test]
fn a_commit_includes_what_host_rules_do_and_costs_what_changes() {
    let (mut db, edge, path) = closure(chain(200));
    let handle = edge.clone();
    db.on("edge(-1, x)", move |db, x: i64| {
        db.insert(&handle, (x, -3)).map(drop)
    })
    .unwrap();
    db.commit(Commit::new().insert(&edge, (-8, -9))).unwrap();
    db.set_limits(Limits::new().fuel(1000));
    let changes = db.commit(Commit::new().insert(&edge, (-1, -2)).watch(&path));
    assert_eq!(
        sorted(changes.unwrap().of(&path)),
        [Added((-2, -3)), Added((-1, -3)), Added((-1, -2))]
    );
}

/// The number of each waiting update, and how many facts of `relation` it adds and removes.
fn drain(feed: &mut Feed, relation: &Relation<Pair>) -> Vec<(u64, usize, usize)> {
    let updates = std::iter::from_fn(|| feed.next_timeout(Duration::ZERO).ok());
    Vec::from_iter(updates.map(|update| {
        let diff = update.changes().of(relation).unwrap();
        let number = update.revision().number();
        (number, diff.added().len(), diff.removed().len())
    }))
}

#[test]
fn a_feed_hears_its_line_and_no_fork_or_failure() {
    let (db, edge, path) = closure(chain(2));
    let line = Line::new(db).unwrap();
    let mut feed = line.subscribe([path.untyped()]).unwrap();
    let (base, mut trial) = (line.current(), line.current().fork());
    trial.commit(Commit::new().insert(&edge, (2, 3))).unwrap();
    let failure = line.commit(
        Commit::new()
            .insert(&edge, (5, 6))
            .replace(&edge, &["x"], (0, 0)),
    );
    assert_fails(failure, ErrorKind::Program, "no column");
    assert_eq!(
        feed.next_timeout(Duration::ZERO).err(),
        Some(RecvTimeoutError::Timeout)
    );

    line.commit(Commit::new().insert(&edge, (0, 2))).unwrap();
    line.commit(Commit::new().remove(&edge, (0, 1))).unwrap();
    line.change(|db| db.merge(&trial, &base)).unwrap();
    let roll_back = |db: &mut Database| {
        *db = base.fork();
        Ok(())
    };
    line.change(roll_back).unwrap();
    (line.change(|db| db.replace_program([".decl other()"]).map(drop))).unwrap();
    drop(line);
    let heard = [(2, 0, 1), (3, 3, 0), (4, 1, 3), (5, 0, 3)];
    assert_eq!(drain(&mut feed, &path), heard);
    assert_eq!(
        feed.next_timeout(Duration::ZERO).err(),
        Some(RecvTimeoutError::Disconnected)
    );
    assert!(feed.next().is_none());
}

#[test]
fn a_slow_feed_hears_net_changes_and_keeps_few_versions() {
    let (db, edge, path) = closure([]);
    let line = Line::new(db).unwrap();
    let backlog = 3.try_into().unwrap();
    let mut feed = (line.subscribe_with_backlog([path.untyped()], backlog)).unwrap();
    // Each revision holds the token once, in the closure of a host rule.
    let (token, empty) = (Arc::new(()), line.current());
    let advance = |n: i64| {
        let token = token.clone();
        let change = |db: &mut Database| {
            *db = empty.fork();
            db.extend(&edge, (1..=n).map(|x| (x, 0)))?;
            db.on("edge(0, 0)", move |_, ()| Ok(_ = &token))
        };
        line.change(change).unwrap();
    };
    (1..=20).for_each(advance);
    assert_eq!(Arc::strong_count(&token), 1 + 3);
    assert_eq!(drain(&mut feed, &path), [(1, 1, 0), (2, 1, 0), (20, 18, 0)]);
    (21..=30).for_each(advance);
    drop(feed);
    assert_eq!(Arc::strong_count(&token), 1 + 1);
}

#[test]
fn no_reader_waits_for_a_commit_or_sees_half_of_it() {
    let (gate, mut builder) = (Gate::new(), Builder::new());
    let handle = gate.clone();
    builder.text(".decl n, slow(x: number) slow(y) :- n(x), y = @slow(x).");
    builder.functor("slow", move |x: i64| {
        handle.pass();
        x
    });
    let db = Database::new(&builder.build().unwrap());
    let (n, slow) = (relation::<i64>(&db, "n"), relation::<i64>(&db, "slow"));
    let line = Line::new(db).unwrap();
    let mut feed = line.subscribe([slow.untyped()]).unwrap();
    let commit = || line.commit(Commit::new().insert(&n, 1)).unwrap();
    let update = gate.during(commit, || {
        let current = line.current();
        assert_eq!((current.number(), current.len(&n).unwrap()), (0, 0));
        assert_eq!(current.fork().len(&slow).unwrap(), 0);
        assert!(feed.next_timeout(Duration::ZERO).is_err());
    });
    assert_eq!(sorted(update.revision().rows(&slow)), [1]);
    assert_eq!(feed.next().unwrap().revision().number(), 1);
}

#[test]
fn a_subscriber_mirrors_what_several_writers_commit() {
    let (db, edge, path) = closure(chain(3));
    let line = Arc::new(Line::new(db).unwrap());
    let backlog = 2.try_into().unwrap();
    let mut feed = (line.subscribe_with_backlog([path.untyped()], backlog)).unwrap();
    let mut mirror = BTreeSet::from_iter(feed.revision().rows(&path).unwrap());
    let writers = [1, 2].map(|seed| {
        let (line, edge) = (line.clone(), edge.clone());
        std::thread::spawn(move || {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut commit = || {
                let row = (rng.i64(0..12), rng.i64(0..12));
                line.commit(Commit::new().replace(&edge, &["to"], row))
            };
            (0..50).map(|_| commit().unwrap()).last().unwrap()
        })
    });
    drop(line);
    for update in &mut feed {
        for change in update.changes().of(&path).unwrap() {
            match change {
                Added(row) => assert!(mirror.insert(row)),
                Removed(row) => assert!(mirror.remove(&row)),
            }
        }
    }
    let ends = writers.map(|writer| writer.join().unwrap().revision().clone());
    let last = ends.iter().find(|end| end.number() == 100).unwrap();
    assert_eq!(Vec::from_iter(mirror), sorted(last.rows(&path)));
}

//! Evaluations that are stopped.

use std::sync::mpsc;
use std::time::Duration;

use trielog::{Cancel, Database, ErrorKind, Limits, Options};

use crate::{assert_fails, chain, closure, database, relation, sorted};

/// Has been evaluated, and now has a change whose repair never ends.
fn endless() -> Database {
    let mut db = database(".decl n, go(x: number) .output n n(0).\nn(x + 1) :- n(x), go(_).");
    db.evaluate().unwrap();
    db.insert(&relation::<i64>(&db, "go"), 1).unwrap();
    db
}

fn assert_recovers(mut db: Database) {
    db.set_limits(Limits::new());
    assert!(db.remove(&relation::<i64>(&db, "go"), 1).unwrap());
    assert_eq!(sorted(db.query::<i64>("n(x)")), [0]);
}

#[test]
fn each_limit_names_the_rule_and_keeps_the_version() {
    let limits = [
        (Limits::new().fuel(50_000), "fuel"),
        (Limits::new().time(Duration::from_millis(20)), "time limit"),
        (Limits::new().memory(1), "memory limit"),
    ];
    for (limits, words) in limits {
        let mut db = endless();
        db.set_limits(limits);
        assert_fails(db.evaluate(), ErrorKind::Limit, words);
        assert_fails(
            db.clone().query::<i64>("n(x)"),
            ErrorKind::Limit,
            "test.dl:2",
        );
        assert_recovers(db);
    }
}

#[test]
fn another_thread_cancels() {
    let (mut db, cancel) = (endless(), Cancel::new());
    db.set_limits(Limits::new().cancel(&cancel));
    let (running, is_running) = mpsc::channel();
    let canceller = std::thread::spawn(move || is_running.recv().map(|()| cancel.cancel()));
    let options = Options::new().on_progress(|progress| {
        if progress.derived() > 0 {
            _ = running.send(());
        }
    });
    assert_fails(db.evaluate_with(options), ErrorKind::Cancelled, "cancelled");
    canceller.join().unwrap().unwrap();
    assert_recovers(db);
}

#[test]
fn fuel_is_for_each_call_and_bounds_queries() {
    let (mut db, ..) = closure(chain(100));
    db.set_limits(Limits::new().fuel(1000));
    assert_fails(
        db.query::<(i64, i64, i64)>("path(x, y), path(y, z), x + y = z"),
        ErrorKind::Limit,
        "fuel",
    );
    for _ in 0..1000 {
        assert_eq!(sorted(db.query::<i64>("edge(5, x)")), [6]);
    }
}

#[test]
fn a_few_long_rows_are_stopped_by_the_bytes_written() {
    /// Counts bytes, and cancels at the first.
    struct Cancelling(Cancel, usize);

    impl std::io::Write for Cancelling {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.cancel();
            self.1 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let mut db = database(".decl r(s: symbol)");
    let r = relation::<String>(&db, "r");
    db.insert(&r, "x".repeat(4 << 20)).unwrap();
    let mut out = Cancelling(Cancel::new(), 0);
    db.set_limits(Limits::new().cancel(&out.0));
    let error = db.write(&r, &mut out).unwrap_err();
    assert_eq!((error.kind(), out.1), (ErrorKind::Cancelled, 1 << 20));
}

#[test]
fn a_watched_flag_stops_only_the_calls_inside_it() {
    let (db, cancel) = (
        database(".decl n(x: number) n(0). n(x + 1) :- n(x), x < 99999."),
        Cancel::new(),
    );
    let n = crate::relation::<i64>(&db, "n");
    cancel.cancel();
    assert_fails(
        cancel.watch(|| db.len(&n)),
        ErrorKind::Cancelled,
        "cancelled",
    );
    assert_eq!(db.len(&n).unwrap(), 100_000);
}

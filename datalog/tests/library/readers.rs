//! Threads that read one database. A read that waited for a held one would never return.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use trielog::Database;
use trielog::build::Builder;

use crate::{chain, closure, relation, sorted};

/// Holds up the first thread that passes, for as long as a test likes.
pub struct Gate {
    passes: AtomicU64,
    meeting: Barrier,
}

impl Gate {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            passes: AtomicU64::new(0),
            meeting: Barrier::new(2),
        })
    }

    /// Returns how many have passed before.
    pub fn pass(&self) -> u64 {
        let earlier = self.passes.fetch_add(1, SeqCst);
        if earlier == 0 {
            self.meeting.wait();
            self.meeting.wait();
        }
        earlier
    }

    fn passes(&self) -> u64 {
        self.passes.load(SeqCst)
    }

    /// Runs `meanwhile` while `slow` is held at the gate.
    pub fn during<T: Send>(&self, slow: impl FnOnce() -> T + Send, meanwhile: impl FnOnce()) -> T {
        struct Release<'a>(&'a Barrier);

        impl Drop for Release<'_> {
            fn drop(&mut self) {
                self.0.wait();
            }
        }

        std::thread::scope(|scope| {
            let slow = scope.spawn(slow);
            self.meeting.wait();
            let release = Release(&self.meeting);
            meanwhile();
            drop(release);
            slow.join().unwrap()
        })
    }
}

/// `slow` passes the first gate once for each `n`, and `quick` the second, which holds nobody.
fn gated() -> (Database, Arc<Gate>, Arc<Gate>) {
    let (slow, quick) = (Gate::new(), Gate::new());
    quick.passes.store(1, SeqCst);
    let mut builder = Builder::new();
    builder.text(
        ".decl n, slow, quick, turn, after(x: number) n(1).
         slow(y) :- n(x), y = @slow(x).
         quick(y) :- n(x), y = @quick(x).
         turn(y) :- n(x), y = @turn(x).
         after(y + 10) :- turn(y).",
    );
    for (name, gate) in [("slow", slow.clone()), ("quick", quick.clone())] {
        builder.functor(name, move |x: i64| {
            gate.pass();
            x
        });
    }
    let gate = slow.clone();
    builder.functor("turn", move |_: i64| gate.pass() as i64);
    (Database::new(&builder.build().unwrap()), slow, quick)
}

fn read(db: &Database, name: &str) -> Vec<i64> {
    sorted(db.rows(&relation::<i64>(db, name)))
}

#[test]
fn no_read_waits_for_a_slow_one_and_both_derivations_are_kept() {
    let (db, slow, quick) = gated();
    let meanwhile = || {
        let n = relation::<i64>(&db, "n");
        assert!(db.contains(&n, 1).unwrap());
        assert_eq!(read(&db, "quick"), [1]);
        assert_eq!(sorted(db.query::<i64>("quick(x), n(x)")), [1]);
        assert!(db.explain(&n, 1).unwrap().is_given());
        let mut fork = db.clone();
        fork.insert(&n, 2).unwrap();
        assert_eq!(fork.diff(&db, &n).unwrap().len(), 1);
    };
    assert_eq!(slow.during(|| read(&db, "slow"), meanwhile), [1]);
    let passes = (slow.passes(), quick.passes());
    let mut fork = db.clone();
    fork.set_limits(trielog::Limits::new());
    assert_eq!([read(&fork, "slow"), read(&fork, "quick")], [[1], [1]]);
    assert_eq!((slow.passes(), quick.passes()), passes);
}

#[test]
fn no_read_waits_for_a_slow_query() {
    let (db, slow, _) = gated();
    let ask = || sorted(db.query::<(i64, i64)>("n(x), y = @slow(x)"));
    assert_eq!(slow.during(ask, || assert_eq!(ask(), [(1, 1)])), [(1, 1)]);
}

#[test]
fn no_read_waits_for_a_slow_repair() {
    let (mut db, slow, _) = gated();
    let n = relation::<i64>(&db, "n");
    db.remove(&n, 1).unwrap();
    assert!(read(&db, "slow").is_empty());
    db.insert(&n, 2).unwrap();
    let meanwhile = || assert_eq!(read(&db, "quick"), [2]);
    assert_eq!(slow.during(|| read(&db, "slow"), meanwhile), [2]);
    db.insert(&n, 3).unwrap();
    assert_eq!([read(&db, "slow"), read(&db, "quick")], [[2, 3], [2, 3]]);
}

#[test]
fn readers_that_derive_different_facts_agree_on_the_first_published() {
    let (db, slow, _) = gated();
    let after = slow.during(|| read(&db, "after"), || assert_eq!(read(&db, "turn"), [1]));
    assert_eq!([after, read(&db, "turn")], [[11], [1]]);
}

#[test]
fn unchanged_forks_take_from_each_other_only_what_they_read() {
    let (db, _, quick) = gated();
    let n = relation::<i64>(&db, "n");
    let [early, mut idle, mut changed] = [(); 3].map(|()| db.clone());
    changed.insert(&n, 2).unwrap();
    assert_eq!(read(&db.clone(), "quick"), [1]);
    let passes = quick.passes();
    assert_eq!([read(&early, "quick"), read(&db, "quick")], [[1], [1]]);
    assert_eq!(sorted(idle.query::<i64>("n(x)")), [1]);
    idle.insert(&n, 3).unwrap();
    idle.evaluate().unwrap();
    assert_eq!(quick.passes(), passes);
    assert_eq!(read(&changed, "quick"), [1, 2]);
}

#[test]
fn an_unchanged_fork_takes_a_repair() {
    let (mut db, _, quick) = gated();
    assert_eq!(read(&db, "quick"), [1]);
    db.insert(&relation::<i64>(&db, "n"), 2).unwrap();
    let fork = db.clone();
    db.evaluate().unwrap();
    let passes = quick.passes();
    assert_eq!((read(&fork, "quick"), quick.passes()), (vec![1, 2], passes));
}

#[test]
fn an_index_that_a_query_has_built_serves_the_next() {
    let (mut db, ..) = closure(chain(300));
    let sources = db.program().query::<i64, i64>(&["y"], "path(x, y)");
    let sources = sources.unwrap();
    for _ in 0..200 {
        assert_eq!(db.ask(&sources, 3).unwrap().len(), 3);
    }
    db.set_limits(trielog::Limits::new().fuel(100));
    assert_eq!(db.ask(&sources, 2).unwrap().len(), 2);
}

#[test]
fn a_host_rule_runs_once_for_all_readers_and_holds_up_no_fork() {
    let (mut db, gate, _) = gated();
    let (n, handle) = (relation::<i64>(&db, "n"), gate.clone());
    db.on("n(1)", move |db, ()| {
        handle.pass();
        db.insert(&n, 2).map(drop)
    })
    .unwrap();
    std::thread::scope(|scope| {
        let mut others = Vec::new();
        let meanwhile = || {
            others.extend((0..3).map(|_| scope.spawn(|| read(&db, "quick"))));
            assert_eq!(sorted(db.clone().given(&relation::<i64>(&db, "n"))), [1]);
        };
        assert_eq!(gate.during(|| read(&db, "n"), meanwhile), [1, 2]);
        for other in others {
            assert_eq!(other.join().unwrap(), [1, 2]);
        }
    });
    assert_eq!(gate.passes(), 1);
}

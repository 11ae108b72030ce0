//! Functors and rule heads that are closures.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use trielog::build::Builder;
use trielog::{Database, Error, ErrorKind, Limits};

use crate::{CLOSURE, Pair, assert_fails, chain, closure, database, relation, sorted};

#[test]
fn functors_take_and_give_every_type() {
    let mut builder = Builder::new();
    builder
        .text(
            r#".functor repeat(text: symbol, times: unsigned): symbol
               .decl word(text: symbol, times: unsigned) word("ab", 2). word("c", 0).
               .decl long(text: symbol, length: number)
               long(r, -@length(r)) :- word(t, n), r = @repeat(t, n)."#,
        )
        .functor("repeat", |(text, times): (String, u64)| {
            text.repeat(times as usize)
        })
        .functor("length", |text: String| text.len() as i64);
    let mut db = Database::new(&builder.build().unwrap());
    let long = relation::<(String, i64)>(&db, "long");
    assert_eq!(
        sorted(db.rows(&long)),
        [(String::new(), 0), ("abab".to_owned(), -4)]
    );
    db.remove(&relation::<(String, u64)>(&db, "word"), ("ab", 2))
        .unwrap();
    assert_eq!(sorted(db.rows(&long)), [(String::new(), 0)]);
    assert_eq!(sorted(db.query::<i64>(r#"n = @length("four")"#)), [4]);
}

#[test]
fn a_guard_protects_a_functor_that_fails() {
    let mut builder = Builder::new();
    builder.text(r#".decl text(t: symbol) text("12"). text("x")."#);
    let db = Database::new(
        &builder
            .try_functor("parse", |text: String| text.parse::<i64>())
            .build()
            .unwrap(),
    );
    assert_fails(
        db.query::<(i64, String)>("n = @parse(t), text(t)"),
        ErrorKind::Evaluation,
        "invalid digit",
    );
    assert_eq!(
        sorted(db.query::<(i64, String)>(r#"n = @parse(t), text(t), t != "x""#)),
        [(12, "12".to_owned())]
    );
}

/// A database in which `@f` is the identity, but fails on the call that takes the counter from 1 to 0.
fn with_unreliable_functor(rule: &str) -> (Database, Arc<AtomicI64>) {
    let (countdown, mut builder) = (Arc::new(AtomicI64::new(0)), Builder::new());
    let shared = countdown.clone();
    builder
        .text(".decl n, m(x: number) n(range(0, 5)).")
        .text(rule)
        .try_functor("f", move |x: i64| match shared.fetch_sub(1, Relaxed) {
            1 => Err("timed out"),
            _ => Ok(x),
        });
    (Database::new(&builder.build().unwrap()), countdown)
}

const RULES_WITH_F: [&str; 4] = [
    "m(@f(x)) :- n(x).",
    "m(x) :- n(x), @f(x) + 1 > 0.",
    "m(x) :- n(x), @f(x) = @f(x + 1) - 1.",
    "m(x) :- n(x), 1 = count : { n(y), @f(y) = x }.",
];

#[test]
fn a_functor_that_fails_once_loses_no_row() {
    for (rule, call) in RULES_WITH_F
        .into_iter()
        .flat_map(|it| (1..=5).map(move |n| (it, n)))
    {
        let (db, countdown) = with_unreliable_functor(rule);
        let m = relation::<i64>(&db, "m");
        countdown.store(call, Relaxed);
        assert_fails(db.rows(&m), ErrorKind::Evaluation, "timed out");
        assert_eq!(sorted(db.rows(&m)), [0, 1, 2, 3, 4], "{rule}");
    }
}

#[test]
fn a_functor_that_fails_once_misleads_no_repair() {
    for (rule, call) in RULES_WITH_F
        .into_iter()
        .flat_map(|it| (1..=8).map(move |n| (it, n)))
    {
        let (mut db, countdown) = with_unreliable_functor(rule);
        let (n, m) = (relation::<i64>(&db, "n"), relation::<i64>(&db, "m"));
        db.insert(&n, 7).unwrap();
        db.insert(&n, 8).unwrap();
        assert_eq!(sorted(db.rows(&m)), [0, 1, 2, 3, 4, 7, 8]);
        db.remove(&n, 7).unwrap();
        countdown.store(call, Relaxed);
        let rows = db.rows(&m).or_else(|_| db.rows(&m));
        assert_eq!(sorted(rows), [0, 1, 2, 3, 4, 8], "{rule} {call}");
    }
}

#[test]
fn a_functor_that_fails_once_spoils_no_preimages() {
    let (mut db, countdown) =
        with_unreliable_functor(".decl pair(x: number, y: number) m(@f(x) * y) :- pair(x, y).");
    let (pair, m) = (relation::<Pair>(&db, "pair"), relation::<i64>(&db, "m"));
    (0..2000).for_each(|x| _ = db.insert(&pair, (x, 3)).unwrap());
    // These repairs scan so much that the rule gets its preimages.
    for x in 0..40 {
        assert!(db.contains(&m, x * 3).unwrap());
        db.remove(&pair, (x, 3)).unwrap();
    }
    db.evaluate().unwrap();
    for call in 1..=12 {
        let mut fork = db.clone();
        fork.remove(&pair, (500, 3)).unwrap();
        fork.insert(&pair, (900, 2)).unwrap();
        countdown.store(call, Relaxed);
        fork.evaluate().or_else(|_| fork.evaluate()).unwrap();
        countdown.store(0, Relaxed);
        // 1800 now rests on the new pair alone.
        fork.remove(&pair, (600, 3)).unwrap();
        assert!(fork.contains(&m, 1800).unwrap() && !fork.contains(&m, 1500).unwrap());
    }
}

#[test]
fn a_functor_that_fails_once_falsifies_no_proof() {
    let (db, countdown) = with_unreliable_functor("m(@f(x)) :- n(x), x = 3.");
    let m = relation::<i64>(&db, "m");
    assert_eq!(sorted(db.rows(&m)), [3]);
    countdown.store(1, Relaxed);
    assert_fails(
        db.explain(&m, 3),
        ErrorKind::Evaluation,
        "`m(3)` cannot be derived again",
    );
    assert_eq!(db.explain(&m, 3).unwrap().premises().count(), 1);
}

#[test]
fn a_functor_must_fit_its_uses() {
    let refused = |text: &str, words| {
        let mut builder = Builder::new();
        builder
            .text(".decl n(x: number)")
            .text(text)
            .functor("f", |n: i64| n);
        assert_fails(builder.build(), ErrorKind::Program, words);
    };
    refused("n(@g(x)) :- n(x).", "bound to no code");
    refused("n(@f(x, x)) :- n(x).", "`@f` takes (number)");
    refused(r#"n(@f("a")) :- n(_)."#, "symbol");
    refused(".functor f(x: symbol): number", "takes (number)");
}

/// Replaces each `n(x)` above `least` by `n(x - 1)`.
fn countdown(least: i64) -> Database {
    let mut db = database(".decl n(x: number)");
    let n = relation::<i64>(&db, "n");
    db.on(format!("n(x), x > {least}").as_str(), move |db, x: i64| {
        db.remove(&n, x)?;
        if x == 13 {
            return Err(Error::host("unlucky"));
        }
        db.insert(&n, x - 1).map(drop)
    })
    .unwrap();
    db
}

#[test]
fn a_host_rule_removes_facts_and_fires_again_when_they_return() {
    let mut db = countdown(0);
    let n = relation::<i64>(&db, "n");
    for start in [5, 5, 1, 1] {
        db.insert(&n, start).unwrap();
        assert_eq!(sorted(db.rows(&n)), [0]);
    }
}

#[test]
fn a_host_rule_sees_a_match_that_it_has_removed_and_put_back() {
    let mut db = countdown(0);
    let n = relation::<i64>(&db, "n");
    // Whichever comes first, 2 gives 1 again.
    db.extend(&n, [1, 2]).unwrap();
    assert_eq!(sorted(db.rows(&n)), [0]);
}

#[test]
fn a_host_rule_skips_a_match_that_it_has_removed() {
    let mut db = database(".decl free, taken(x: number) free(1). free(2).");
    let [free, taken] = ["free", "taken"].map(|name| relation::<i64>(&db, name));
    let handle = taken.clone();
    db.on("free(x)", move |db, x: i64| {
        db.remove(&free, 3 - x)?;
        db.insert(&handle, x).map(drop)
    })
    .unwrap();
    assert_eq!(db.len(&taken).unwrap(), 1);
}

#[test]
fn a_failed_host_rule_is_rolled_back() {
    let mut db = countdown(0);
    let n = relation::<i64>(&db, "n");
    db.insert(&n, 20).unwrap();
    assert_fails(db.evaluate(), ErrorKind::Host, "unlucky");
    assert_eq!(sorted(db.given(&n)), [20]);
    db.remove(&n, 20).unwrap();
    db.insert(&n, 12).unwrap();
    assert_eq!(sorted(db.rows(&n)), [0]);
}

#[test]
fn fuel_stops_a_host_rule() {
    let mut db = countdown(i64::MIN);
    let n = relation::<i64>(&db, "n");
    db.insert(&n, 0).unwrap();
    db.set_limits(Limits::new().fuel(10_000));
    assert_fails(db.evaluate(), ErrorKind::Limit, "fuel");
    assert_eq!(sorted(db.given(&n)), [0]);
}

#[test]
fn a_host_rule_fires_once_per_match_in_each_fork() {
    let (base, edge, _) = closure(chain(2));
    let mut db = base.clone();
    db.add(".decl log(call: number, town: number)").unwrap();
    let log = relation::<Pair>(&db, "log");
    let handle = log.clone();
    db.on("path(0, x)", move |db, x: i64| {
        let call = db.len(&handle)? as i64;
        db.insert(&handle, (call, x)).map(drop)
    })
    .unwrap();
    let early = db.clone();
    db.evaluate().unwrap();
    let mut late = db.clone();
    late.insert(&edge, (2, 3)).unwrap();
    late.replace_program([format!("{CLOSURE} .decl log(call: number, town: number)")])
        .unwrap();
    db.remove(&edge, (0, 1)).unwrap();
    assert_eq!(sorted(late.rows(&log)), [(0, 1), (1, 2), (2, 3)]);
    assert_eq!(sorted(early.rows(&log)), [(0, 1), (1, 2)]);
    assert_eq!(sorted(db.rows(&log)), [(0, 1), (1, 2)]);
    assert_eq!(base.program().relations().len(), 2);
}

#[test]
fn a_host_rule_that_reads_still_wakes_the_others() {
    let mut db = database(".decl a, b, c(x: number)");
    let [a, b, c] = ["a", "b", "c"].map(|name| relation::<i64>(&db, name));
    let handle = c.clone();
    db.on("b(x)", move |db, x: i64| db.insert(&handle, x).map(drop))
        .unwrap();
    db.on("a(x)", move |db, x: i64| {
        db.insert(&b, x)?;
        db.query::<i64>("b(x)").map(drop)
    })
    .unwrap();
    db.insert(&a, 7).unwrap();
    assert_eq!(sorted(db.rows(&c)), [7]);
}

#[test]
fn a_host_rule_must_fit_its_body() {
    let mut db = database(".decl n(x: number) n(1).");
    assert_fails(
        db.on("n(x)", |_, _: String| Err(Error::host("ran"))),
        ErrorKind::Program,
        "Rust type",
    );
    db.evaluate().unwrap();
}

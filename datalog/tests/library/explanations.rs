//! The text of proofs and of absences.

use expect_test::expect;
use trielog::{ErrorKind, Limits};

use crate::{Pair, assert_fails, chain, closure, database, relation};

const TOWNS: &str = r#".decl road, reach(from: symbol, to: symbol)
.decl closed(town: symbol)
.decl hub(town: symbol, roads: number)
road("a", "b"). road("b", "a"). road("b", "c"). road("c", "d"). closed("d").
reach(x, y) :- road(x, y), !closed(y).
reach(x, z) :- reach(x, y),
               reach(y, z).
hub(x, n + 1) :- reach(x, x), reach(x, _), n = count : road(x, _), n > 1."#;

#[test]
fn a_proof_shows_rules_facts_and_conditions() {
    let db = database(TOWNS);
    let proof = db
        .explain(&relation::<(String, i64)>(&db, "hub"), ("b", 3))
        .unwrap();
    expect![[r#"
        hub("b", 3)  [test.dl:8]
          reach("b", "b")  [test.dl:6]
            reach("b", "a")  [test.dl:5]
              road("b", "a")  [given]
              !closed("a")
            reach("a", "b")  [test.dl:5]
              road("a", "b")  [given]
              !closed("b")
          reach("b", "a")  [see above]
          2 = count : { road("b", _) }
          2 > 1"#]]
    .assert_eq(&proof.to_string());
}

#[test]
fn a_proof_to_a_depth_shows_all_that_is_within_it() {
    let db = database(
        ".decl a, b, c, d, e(x: number) e(1).
         a(x) :- b(x), c(x), d(x).
         b(x) :- c(x), x > 0.
         c(x) :- d(x).
         d(x) :- e(x).",
    );
    let proof = db.explain(&relation::<i64>(&db, "a"), 1).unwrap();
    let texts = [0, 1, 3].map(|depth| proof.to_depth(depth).to_string());
    expect![[r#"
        a(1)  [test.dl:2] …

        a(1)  [test.dl:2]
          b(1)  [test.dl:3] …
          c(1)  [test.dl:4] …
          d(1)  [test.dl:5] …

        a(1)  [test.dl:2]
          b(1)  [test.dl:3]
            c(1)  [test.dl:4]
              d(1)  [test.dl:5] …
            1 > 0
          c(1)  [test.dl:4]
            d(1)  [test.dl:5]
              e(1)  [given]
          d(1)  [test.dl:5]
            e(1)  [given]"#]]
    .assert_eq(&texts.join("\n\n"));
    expect![[r#"
        digraph proof {
          node [shape=box, fontname=monospace];
          edge [dir=back];
          f0 [label="a(1)\l[test.dl:2]\l", style=solid];
          f0 -> f1;
          f0 -> f2;
          f0 -> f3;
          f1 [label="b(1)\l[test.dl:3]\l", style=solid];
          f1 -> f2;
          c1_0 [label="1 > 0\l", shape=plaintext];
          f1 -> c1_0 [style=dotted];
          f2 [label="c(1)\l[test.dl:4]\l", style=solid];
          f2 -> f3;
          f3 [label="d(1)\l[test.dl:5]\l", style=solid];
          f3 -> f4;
          f4 [label="e(1)\l[given]\l", style=filled];
        }
    "#]]
    .assert_eq(&proof.to_depth(2).to_dot());
    assert_eq!(proof.to_depth(0).premises().count(), 3);
}

#[test]
fn a_picture_takes_no_text_for_markup() {
    let mut db = database(".decl r(s: symbol)");
    let r = relation::<String>(&db, "r");
    let mut picture = |text: &str| {
        db.insert(&r, text).unwrap();
        db.explain(&r, text).unwrap().to_dot()
    };
    expect![[r#"
        digraph proof {
          node [shape=box, fontname=monospace];
          edge [dir=back];
          f0 [label="r(\"\\\"]; x [a=\\\\N &amp;lt; <b>\\n\\u{1b}\")\l[given]\l", style=filled];
        }
    "#]]
    .assert_eq(&picture("\"]; x [a=\\N &lt; <b>\n\x1b"));
    assert!(picture(&"&".repeat(100_000)).len() < 4096);
}

#[test]
fn an_absence_shows_the_terms_that_fail() {
    let db = database(TOWNS);
    let report = |fact: &str| {
        let (relation, row) = db.program().fact(fact).unwrap();
        db.explain_absence(&relation, row).unwrap().to_string()
    };
    let facts = [
        r#"reach("c", "d")"#,
        r#"hub("a", 2)"#,
        r#"hub("b", 9)"#,
        r#"closed("new")"#,
    ];
    expect![[r#"
        reach("c", "d") does not hold
          test.dl:5: reach(x, y) :- road(x, y), !closed(y).
            holds: road("c", "d")
            fails: !closed("d")
          test.dl:6: reach(x, z) :- reach(x, y), reach(y, z).
            fails: reach("c", y)
            fails: reach(y, "d")
        hub("a", 2) does not hold
          test.dl:8: hub(x, n + 1) :- reach(x, x), reach(x, _), n = count : road(x, _), n > 1.
            holds: reach("a", "a")
            holds: reach("a", "a")
            holds: 1 = count : { road("a", _) }
            fails: 1 > 1
        hub("b", 9) does not hold
          test.dl:8: hub(x, n + 1) :- reach(x, x), reach(x, _), n = count : road(x, _), n > 1.
            holds: reach("b", "b")
            holds: reach("b", "a")
            holds: 2 = count : { road("b", _) }
            holds: 2 > 1
            fails: the head hub("b", 2 + 1)
        closed("new") does not hold, and its relation has no rules"#]]
    .assert_eq(&facts.map(report).join("\n"));
}

#[test]
fn the_wrong_question_is_an_error() {
    let (db, _, path) = closure(chain(1));
    assert_fails(
        db.explain(&path, (1, 0)),
        ErrorKind::Fact,
        "`path(1, 0)` does not hold",
    );
    assert_fails(
        db.explain_absence(&path, (0, 1)),
        ErrorKind::Fact,
        "`path(0, 1)` holds",
    );
}

#[test]
fn a_proof_may_be_100_000_steps_deep() {
    const DEPTH: i64 = 100_000;
    let mut db = database(
        ".decl edge(x: number, y: number) .decl at(x: number) at(0). at(y) :- at(x), edge(x, y).",
    );
    db.extend(&relation::<Pair>(&db, "edge"), chain(DEPTH))
        .unwrap();
    let proof = db.explain(&relation::<i64>(&db, "at"), DEPTH).unwrap();
    let text = proof.to_string();
    assert_eq!(text.lines().count() as i64, 2 * DEPTH + 1);
    assert!(text.lines().all(|line| line.len() < 120));
    let steps = std::iter::successors(Some(proof), |proof| proof.premises().next());
    assert_eq!(steps.count() as i64, DEPTH + 1);
}

#[test]
fn a_shared_premise_is_printed_once() {
    let db = database(".decl n(x: number) n(0). n(x + 1) :- n(x), n(y), x = y, x < 60.");
    let text = db
        .explain(&relation::<i64>(&db, "n"), 60)
        .unwrap()
        .to_string();
    assert_eq!(text.matches("[see above]").count(), 59);
}

#[test]
fn an_aggregate_shows_what_is_nested_in_it() {
    let db = database(
        ".decl a(x: number, y: number) a(1, 2). a(1, 3). a(2, 3). .decl r(n: number)
         r(m) :- m = max n : { a(x, _), n = count : a(x, _) }.
         r(m + 1) :- m = sum (count : a(x, _)) : { a(x, y), count : a(_, y) > 1, a(x + 1, _) }.",
    );
    let r = relation::<i64>(&db, "r");
    let nested = "2 = max n : { a(x, _), n = count : { a(x, _) } }";
    assert_eq!(db.explain(&r, 2).unwrap().conditions(), [nested]);
    assert_eq!(
        db.explain_absence(&r, 9).unwrap().attempts()[0].matched(),
        [nested]
    );
    assert_eq!(
        db.explain(&r, 3).unwrap().conditions(),
        ["2 = sum (count : { a(x, _) }) : { a(x, y), a(x + 1, _), count : { a(_, y) } > 1 }"]
    );
}

#[test]
fn an_absence_does_not_walk_every_path_of_a_long_rule() {
    let atoms = String::from_iter((0..40).map(|n| format!("g(x{n}, x{}), ", n + 1)));
    let mut db = database(&format!(
        ".decl g(from: number, to: number) .decl r(node: number)
         g(x, x + 1), g(x, x + 2) :- x = range(0, 100).
         r(x0) :- {atoms} g(x40, x0)."
    ));
    db.set_limits(Limits::new().fuel(5_000_000));
    let absence = db.explain_absence(&relation::<i64>(&db, "r"), 1).unwrap();
    assert_eq!(absence.to_string().matches("fails: g(").count(), 1);
}

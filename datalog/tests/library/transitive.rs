//! Rules that are transitivity, and rules that only look like it.

use crate::{database, relation, sorted};

type Triple = (i64, i64, i64);

/// The facts of `r` under `rule`, and the steps that they took.
fn closed(rule: &str, facts: &[Triple]) -> (Vec<Triple>, u64) {
    let mut db = database(&format!(
        ".decl r(a: number, b: number, c: number) .output r {rule}."
    ));
    let r = relation::<Triple>(&db, "r");
    db.extend(&r, facts.iter().copied()).unwrap();
    let steps = db.evaluate().unwrap().steps();
    (sorted(db.rows(&r)), steps)
}

#[test]
fn a_rule_of_two_atoms_means_the_same_with_an_idle_test() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = || rng.i64(0..7);
    let facts: Vec<Triple> = (0..45).map(|_| (draw(), draw(), draw())).collect();
    let rules = [
        "r(x, z, p) :- r(x, y, p), r(y, z, p)",
        "r(x, p, z) :- r(y, p, z), r(x, p, y)",
        "r(x, z, 1) :- r(x, y, 1), r(y, z, 1)",
        "r(x, z, p) :- r(x, y, p), r(z, y, p)",
        "r(x, z, p) :- r(x, y, p), r(w, z, p)",
        "r(x, z, p) :- r(x, p, p), r(p, z, p)",
        "r(x, z, p) :- r(x, 2, p), r(2, z, p)",
        "r(x, z, x) :- r(x, y, x), r(y, z, x)",
        "r(x, z, p) :- r(x, y, q), r(y, z, p)",
    ];
    for rule in rules {
        let plain = format!("{rule}, x < 100");
        assert_eq!(closed(rule, &facts).0, closed(&plain, &facts).0, "{rule}");
    }
}

#[test]
fn transitivity_costs_no_more_than_its_answers() {
    let chain: Vec<Triple> = (0..400).map(|n| (n, n + 1, 0)).collect();
    let (facts, steps) = closed("r(x, z, p) :- r(x, y, p), r(y, z, p)", &chain);
    assert_eq!(facts.len(), 400 * 401 / 2);
    assert!(steps < 5 * facts.len() as u64, "{steps}");
}

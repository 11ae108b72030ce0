//! Queries, prepared or not.

use trielog::ErrorKind;

use crate::{Pair, assert_fails, chain, closure, database, relation, sorted};

#[test]
fn a_prepared_query_serves_every_version() {
    let (base, edge, _) = closure(chain(3));
    let far = base
        .program()
        .query::<i64, i64>(&["x"], "path(x, y), !edge(x, y)")
        .unwrap();
    let mut fork = base.clone();
    fork.insert(&edge, (3, 1 << 50)).unwrap();
    fork.add("edge(0, 2) :- edge(0, 1).").unwrap();
    assert_eq!(sorted(base.ask(&far, 0)), [2, 3]);
    assert_eq!(sorted(fork.ask(&far, 0)), [3, 1 << 50]);
    assert!(sorted(base.ask(&far, -77)).is_empty());
    assert_fails(
        closure([]).0.ask(&far, 0),
        ErrorKind::Program,
        "another program",
    );
}

#[test]
fn parameters_reach_alternatives_comparisons_and_aggregates() {
    let (db, ..) = closure(chain(3));
    let ask =
        |body: &str, x| sorted(db.ask(&db.program().query::<i64, i64>(&["x"], body).unwrap(), x));
    assert_eq!(ask("edge(x, y); edge(y, x)", 1), [0, 2]);
    assert_eq!(ask("edge(y, _), y >= x", 1), [1, 2]);
    assert_eq!(ask("n = count : path(x, _)", 1), [2]);
    assert_eq!(ask("y = x * x", -9), [81]);
}

#[test]
fn a_parameter_that_the_query_lacks_is_refused() {
    let program = closure(chain(3)).0.program();
    let misspelt = program.query::<i64, Pair>(&["from"], "path(form, y) // from");
    assert_fails(
        misspelt,
        ErrorKind::Program,
        "does not use the parameter `from`",
    );
    let misplaced = program.query::<i64, Pair>(&["path"], "path(x, y)");
    assert_fails(
        misplaced,
        ErrorKind::Program,
        "does not use the parameter `path`",
    );
    let quoted = program.query::<(), i64>(&[], "path('a', y)");
    assert_fails(quoted, ErrorKind::Program, "needs double quotes");
}

#[test]
fn a_query_without_relations_still_belongs_to_its_program() {
    let db = database("");
    let query = db
        .program()
        .query::<String, ()>(&["x"], r#"x < "b""#)
        .unwrap();
    assert_eq!(db.ask(&query, "a").unwrap().len(), 1);
    assert_fails(
        database("").ask(&query, "a"),
        ErrorKind::Program,
        "another program",
    );
}

#[test]
fn answers_hold_the_variables_in_order_of_appearance() {
    let (db, ..) = closure(chain(1));
    assert_eq!(sorted(db.query::<Pair>("b > a, edge(a, b)")), [(1, 0)]);
}

#[test]
fn bad_queries_are_refused() {
    let program = closure([]).0.program();
    assert_fails(
        program.query::<(), i64>(&[], "edge(x, y)"),
        ErrorKind::Program,
        "Rust type",
    );
    assert_fails(
        program.query::<String, i64>(&["x"], "edge(x, y)"),
        ErrorKind::Program,
        "Rust type",
    );
    assert_fails(
        program.query::<Pair, i64>(&["x", "x"], "edge(x, y)"),
        ErrorKind::Program,
        "twice",
    );
    assert_fails(
        program.query::<(), i64>(&[], "!edge(x, x)"),
        ErrorKind::Program,
        "`x`",
    );
}

#[test]
fn an_aggregate_is_folded_once_for_each_group() {
    let mut db = database(
        ".decl e, out(x: number, y: number) .output out
         out(x, a + b) :- e(x, y), a = sum z : e(x, z), b = sum z : e(z, y).",
    );
    let pairs = (0..100).flat_map(|x| (0..100).map(move |y| (x, y)));
    db.extend(&relation::<(i64, i64)>(&db, "e"), pairs).unwrap();
    let steps = db.evaluate().unwrap().steps();
    let expected: Vec<(i64, i64)> = (0..100).map(|x| (x, 2 * 4950)).collect();
    assert_eq!(
        sorted(db.rows(&relation::<(i64, i64)>(&db, "out"))),
        expected
    );
    // Folding one of the two for each of the 10,000 pairs would take a million steps.
    assert!(steps < 200_000, "{steps}");
}

#[test]
fn a_failed_main_shows_the_place() {
    let error = database("").query::<()>("typo(1)").unwrap_err();
    assert_eq!(format!("{error:?}"), format!("Program\n{error}"));
}

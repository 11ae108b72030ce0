//! Plans that must suit the data, judged by the steps that they take.

use crate::{Pair, database, relation, sorted};

#[test]
fn a_plan_for_a_sparse_delta_is_dropped_when_the_delta_grows_dense() {
    let mut db = database(
        ".decl parent, same(a: number, b: number) .output same
         parent(x, x / 2) :- x = range(2, 32768).
         same(x, x) :- x = range(1, 32768).
         same(x, y) :- parent(x, a), same(a, b), parent(y, b).",
    );
    let report = db.evaluate().unwrap();
    assert!(report.steps() < report.derived() / 3, "{}", report.steps());
}

#[test]
fn an_atom_with_a_computed_key_is_looked_up_once_for_each_level() {
    for key in ["x / 2", "x bshr 1"] {
        let mut db = database(&format!(
            ".decl node(x: number) .decl depth(x: number, n: number) .output depth
             node(x) :- x = range(2, 8192).
             depth(1, 0).
             depth(x, n + 1) :- node(x), depth({key}, n)."
        ));
        let steps = db.evaluate().unwrap().steps();
        assert_eq!(sorted::<Pair>(db.rows(&relation(&db, "depth"))).len(), 8191);
        assert!(steps < 30 * 8192, "{key}: {steps}");
    }
}

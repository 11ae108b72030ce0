//! Plans that must suit the data, judged by the steps that they take.

use trielog::Limits;

use crate::database;

#[test]
fn a_plan_for_a_sparse_delta_is_dropped_when_the_delta_grows_dense() {
    let mut db = database(
        ".decl parent, same(a: number, b: number) .output same
         parent(x, x / 2) :- x = range(2, 8192).
         same(x, x) :- x = range(1, 8192).
         same(x, y) :- parent(x, a), same(a, b), parent(y, b).",
    );
    db.set_limits(Limits::new().grain(std::env::var("G").unwrap().parse().unwrap()));
    let report = db.evaluate().unwrap();
    assert!(report.steps() < report.derived() / 200, "{} {}", report.steps(), report.derived());
}

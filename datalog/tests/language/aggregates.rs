//! Aggregates, nested and with witnesses.

use crate::{assert_derives, assert_refused};

fn program(rule: &str) -> String {
    format!(
        ".decl a, r(x: number, y: number) a(1, 10). a(2, 10). a(2, 5). .decl b(x: number) b(1). b(2). b(3). {rule}"
    )
}

#[test]
fn only_count_and_sum_have_a_value_for_nothing() {
    assert_derives(
        &program("r(x, n) :- b(x), n = sum y : a(x, y)."),
        "1,10 2,15 3,0",
    );
    assert_derives(&program("r(x, min y : a(x, y)) :- b(x)."), "1,10 2,5");
    assert_derives(
        &program("r(x, to_number(10.0 * mean to_float(y) : a(x, y))) :- b(x)."),
        "1,100 2,75",
    );
}

#[test]
fn the_variables_of_a_target_are_its_own() {
    assert_derives(
        &program("r(x, n) :- b(x), x < 3, n = sum x : a(x, _)."),
        "1,5 2,5",
    );
}

#[test]
fn aggregates_nest() {
    assert_derives(
        &program("r(0, n) :- n = max s : { b(x), s = sum y : a(x, y) }."),
        "0,15",
    );
    assert_derives(
        &program("r(0, n) :- n = sum i : { b(x), i = range(0, x) }."),
        "0,4",
    );
}

#[test]
fn a_witness_takes_each_value_that_attains_the_extreme() {
    assert_derives(&program("r(x, m) :- m = max y : a(x, y)."), "1,10 2,10");
    assert_derives(&program("r(x, 0) :- _ = min y : a(x, y)."), "2,0");
    assert_derives(&program("r(x, y) :- _ = min x + y : a(x, y)."), "2,5");
    assert_derives(
        &program("r(w, n) :- n = count : { b(x), x > min k : a(k, w) }."),
        "10,2",
    );
    assert_refused(
        &program("r(x, m) :- m = sum y : a(x, y)."),
        "gets its value only inside",
    );
}

#[test]
fn two_aggregates_cannot_each_bind_what_the_other_reads() {
    let rule = |name| {
        format!(
            "r(i, j) :- a(i, j), k = j, 0 = count : {{ a(x, j), x < i }}, 0 = count : {{ a(i, y), y < {name} }}."
        )
    };
    assert_refused(&program(&rule("j")), "depend on each other");
    assert_derives(&program(&rule("k")), "1,10 2,5");
}

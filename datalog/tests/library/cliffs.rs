//! Joins whose cost could jump, or grow faster than the job needs, judged by their steps.

use trielog::{Options, Outputs};

use crate::{Pair, database, relation, sorted};

const NUMBERS: &str = ".decl n(x: number) n(x) :- x = range(0, N).";

/// The pairs of `r`, and the steps that they took, with `N` replaced by `size`.
fn run(rules: &str, size: i64) -> (Vec<Pair>, u64) {
    let text = format!("{NUMBERS} .decl r(a: number, b: number) .output r {rules}");
    let mut db = database(&text.replace('N', &size.to_string()));
    let report = db.evaluate_finally(&Outputs::default(), Options::new());
    let steps = report.unwrap().steps();
    (sorted(db.rows(&relation(&db, "r"))), steps)
}

/// `r` must be the pairs below `N` that pass `holds`, and ten times `N` must cost at most twenty
/// times the steps.
#[track_caller]
fn assert_scales(rules: &str, holds: impl Fn(i64, i64, i64) -> bool) {
    const SIZE: i64 = 1000;
    let ((found, small), (_, large)) = (run(rules, SIZE), run(rules, 10 * SIZE));
    let pairs = (0..SIZE).flat_map(|a| (0..SIZE).map(move |b| (a, b)));
    let expected = Vec::from_iter(pairs.filter(|&(a, b)| holds(a, b, SIZE)));
    assert!(!expected.is_empty() && found == expected, "{rules}");
    assert!(large <= 20 * small, "{small} steps, then {large}: {rules}");
}

#[test]
fn spans_that_hold_a_point_are_found_without_a_scan() {
    // The first span covers all others, so no bound on their length could help.
    let spans = ".decl span(id: number, from: number, to: number) span(0, 0, 10 * N).
        span(i, 10 * i, 10 * i + 1 + i % 23) :- n(i).";
    let holds = |id, point: i64| id == 0 || (10 * id..10 * id + 1 + id % 23).contains(&point);
    for (rule, point) in [
        (
            "r(i, x) :- n(x), span(i, a, b), a <= x, x < b.",
            (|x| x) as fn(i64) -> i64,
        ),
        (
            "r(i, x) :- n(x), p = 7 * x + x % 2, span(i, a, b), b > p, p >= a.",
            |x| 7 * x + x % 2,
        ),
        (
            "r(j, i) :- span(i, s, _), span(j, a, b), a <= s, s < b.",
            |i| 10 * i,
        ),
    ] {
        assert_scales(&format!("{spans} {rule}"), |id, x, _| holds(id, point(x)));
    }
}

#[test]
fn a_band_of_floats_is_a_seek() {
    assert_scales(
        ".decl t(i: number, at: float) t(x, to_float(x - 5) * 0.5) :- n(x).
         r(i, j) :- t(i, a), t(j, b), b >= a, b < a + 1.25.",
        |i, j, _| (i..i + 3).contains(&j),
    );
}

#[test]
fn a_bound_on_floats_treats_both_zeros_alike() {
    let zeros = ".decl t(i: number, at: float) t(0, 0.0). t(1, -1.0 * 0.0). t(2, 1.0). t(3, -1.0).";
    let found = |test| {
        run(
            &format!("{zeros} r(i, j) :- t(i, a), t(j, b), i < 2, {test}."),
            1,
        )
        .0
    };
    assert_eq!(found("b >= a, b <= a"), [(0, 0), (0, 1), (1, 0), (1, 1)]);
    assert_eq!(found("b > a"), [(0, 2), (1, 2)]);
    assert_eq!(found("b < a"), [(0, 3), (1, 3)]);
}

#[test]
fn a_span_of_floats_that_ends_at_one_zero_holds_the_other() {
    let (found, _) = run(
        ".decl s(i: number, from: float, to: float) s(x, to_float(x + 1), to_float(x + 2)) :- n(x).
         s(-1, -1.0, -1.0 * 0.0). s(-2, 0.0, 0.5).
         .decl p(i: number, at: float) p(0, 0.0). p(1, -1.0 * 0.0). p(2, 0.25).
         r(i, c) :- p(i, at), c = count : { s(_, a, b), a <= at, at <= b }.",
        1000,
    );
    assert_eq!(found, [(0, 2), (1, 2), (2, 1)]);
}

#[test]
fn the_greatest_value_below_a_bound_is_a_seek() {
    let thirds = ".decl third(x: number) third(x) :- n(x), x % 3 = 0.";
    for body in [
        "third(y), y < x",
        "n(y), third(y), y < x",
        "n(y), y < x, y % 3 = 0",
    ] {
        assert_scales(
            &format!("{thirds} r(x, m) :- n(x), m = max y : {{ {body} }}."),
            |x, m, _| x > 0 && m == (x - 1) / 3 * 3,
        );
    }
}

#[test]
fn a_rank_is_counted_without_a_scan() {
    assert_scales(
        "r(x, c) :- n(x), c = count : { n(y), y < x }.",
        |x, c, _| c == x,
    );
    assert_scales(
        ".decl e(x: number, k: number) e(x, k) :- n(x), k = range(0, 2).
         r(x, c) :- n(x), c = count : { e(y, _), y >= x, y <= 2 * x }, x < N / 3.",
        |x, c, size| x < size / 3 && c == 2 * (x + 1),
    );
}

#[test]
fn a_class_can_grow_by_one_member_a_round() {
    assert_scales(
        ".decl same(a: number, b: number) eqrel same(0, 0).
         same(x, x + 2) :- same(0, x), n(x + 2).
         r(4, y) :- same(4, y).",
        |a, b, _| a == 4 && b % 2 == 0,
    );
}

#[test]
fn shortest_paths_do_not_depend_on_the_numbers_of_the_nodes() {
    assert_scales(
        ".decl e(x: number, y: number, w: number)
         e(x * 7919 % N, (x + k) * 7919 % N, k * k) :- n(x), k = range(1, 4), x + k < N.
         .decl d(x: number, v: number) min
         d(0, 0). d(y, v + w) :- d(x, v), e(x, y, w).
         r(x, v) :- d(x, v).",
        |x, v, size| x == v * 7919 % size,
    );
}

#[test]
fn longest_paths_are_not_taken_best_first() {
    assert_scales(
        ".decl d(x: number, v: number) max
         d(0, 0). d(x + 1, v + 1) :- d(x, v), n(x + 1). d(x + 2, v + 1) :- d(x, v), n(x + 2).
         r(x, v) :- d(x, v).",
        |x, v, _| x == v,
    );
}

#[test]
fn ignored_columns_are_no_loops() {
    assert_scales(
        ".decl wide(a: number, b: number, c: number, kind: number, id: number)
         wide(x % 7, x % 11, x % 13, x % 2, x) :- n(x).
         r(0, 0). r(y, 0) :- r(x, _), y = x + 2, wide(_, _, _, 0, y).",
        |a, b, _| a % 2 == 0 && b == 0,
    );
}

#[test]
fn rules_that_watch_for_a_constant_do_not_sort_each_delta() {
    let flow = ".decl holds(v: number, o: number) holds(0, o) :- n(o).
        holds(v + 1, o) :- holds(v, o), n(v + 1). r(v, 0) :- holds(v, 5).";
    let watch = |key| format!("holds(v, -1) :- holds(v, {key}), v < 0.");
    let watched = format!("{flow} {}", String::from_iter((0..10).map(watch)));
    let ((plain, few), (found, many)) = (run(flow, 1000), run(&watched, 1000));
    assert!(plain.len() == 1000 && found == plain);
    assert!(many < 10 * few, "{few} steps, then {many}");
}

#[test]
fn a_relation_keeps_the_order_of_the_sets_that_it_copies() {
    let flow = ".decl live, late(slot: number, point: number) live(s, 0) :- n(s).
        live(s, p + 1) :- live(s, p), n(p + 1). r(s, 0) :- late(s, 1).";
    let (found, steps) = run(
        &format!("{flow} late(s, q) :- live(s, p), q = p + 1."),
        1000,
    );
    assert_eq!(found.len(), 1000);
    assert!(steps < 1000 * 1000 / 4, "{steps}");
}

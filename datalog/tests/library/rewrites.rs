//! What the rewrites make of small programs, and the steps that they save.

use expect_test::{Expect, expect};
use trielog::build::Builder;
use trielog::{Database, Options, Program, Text, Value};

fn parse(text: &str) -> Program {
    let mut builder = Builder::new();
    builder
        .text(Text::new("test.dl", text))
        .functor("union", |(a, b): (i64, i64)| a | b)
        .functor("common", |(a, b): (i64, i64)| a & b);
    builder
        .build()
        .unwrap_or_else(|error| panic!("{text}\n{error}"))
}

/// The sorted rows of each output, and the steps that they took.
fn run(program: &Program) -> (Vec<Vec<Vec<Value>>>, u64) {
    let mut db = Database::new(program);
    let steps = db.evaluate().unwrap().steps();
    let rows = |relation| crate::sorted(db.rows(relation));
    (program.outputs().iter().map(rows).collect(), steps)
}

/// Checks that rewriting, and printing what that gives, keep the outputs. Returns the printed text.
#[track_caller]
fn rewritten(text: &str) -> String {
    let (original, optimized) = (parse(text), parse(text).optimized());
    let (listing, (expected, _)) = (optimized.to_datalog(), run(&original));
    assert!(expected.iter().any(|rows| !rows.is_empty()), "{text}");
    assert_eq!(run(&optimized).0, expected, "{listing}");
    assert_eq!(run(&parse(&listing)).0, expected, "{listing}");
    listing
}

#[track_caller]
fn assert_rules(text: &str, expected: Expect) {
    let listing = rewritten(text);
    let rules = listing.lines().filter(|line| line.contains(":-"));
    expected.assert_eq(&String::from_iter(rules.map(|rule| format!("{rule}\n"))));
}

/// Ten times the size `N` must cost at most fifteen times the steps.
#[track_caller]
fn assert_linear(text: &str) {
    assert_linear_from(text, 300);
}

#[track_caller]
fn assert_linear_from(text: &str, size: u64) {
    rewritten(&text.replace('N', "100"));
    let steps = |size: u64| run(&parse(&text.replace('N', &size.to_string())).optimized()).1;
    let (small, large) = (steps(size), steps(10 * size));
    assert!(large <= 15 * small, "{small} steps, then {large}: {text}");
}

const GRAPH: &str =
    ".decl edge(a: number, b: number) edge(1, 2). edge(2, 3). edge(3, 3). edge(3, 0).\n";
const NUMBERS: &str = ".decl n(x: number) n(x) :- x = range(0, N).\n";
const PAIRS: &str =
    ".type P = [a: number, b: number] .decl p(r: P) p([x, x + 1]) :- x = range(0, N).\n";

#[test]
fn spans_with_computed_ends_are_found_without_a_scan() {
    for rules in [
        "r(i, j) :- span(i, a, m), span(j, b, k), a < b + k, b < a + m.",
        "r(i, j) :- span(i, a, m), span(j, b, k), max(a, b) < min(a + m, b + k).",
        ".decl on(g: number, a: number, m: number) on(i % 2, a, m) :- span(i, a, m).
         r(a, b) :- on(g, a, m), on(g, b, k), a < b + k, b < a + m.",
        "r(x, y) :- n(x), n(y), x < y + 2, y < x + 2.",
        "r(x, c) :- n(x), p = 7 * x, c = count : { span(_, a, m), a <= p, p < a + m }.",
        "r(x, i) :- n(x), span(i, a, m), e = a + m, a <= 7 * x, e > 7 * x.",
        "r(0, 0). r(p + 9, i) :- r(p, _), span(i, a, m), a <= p, p < a + m + 10.",
        ".decl ends(i: number, a: number, b: number) ends(i, a, a + m + 10) :- span(i, a, m).
         r(0, 0). r(p + 9, i) :- r(p, _), ends(i, a, b), a <= p, p < b.",
        ".decl ends(i: number, a: float, b: float) ends(i, to_float(a), to_float(a + m)) :- span(i, a, m).
         r(i, j) :- ends(i, a, b), ends(j, c, d), a < d, c < b.",
    ] {
        // A smaller join may end before its plan is first reviewed.
        assert_linear_from(&format!(
            "{NUMBERS} .decl r(a: number, b: number) .output r
             .decl span(id: number, start: number, length: number) span(i, 10 * i, 1 + i % 23) :- n(i).
             {rules}"
        ), 1000);
    }
}

#[test]
fn constants_and_equal_variables_move_into_atoms() {
    assert_rules(
        &format!(
            "{GRAPH} .decl r(a: number, b: number) .output r
             r(x, y) :- edge(x, y), x = k + 1, k = 2, k < 5.
             r(x, c) :- edge(x, y), x = y, k = 3, c = count : edge(k, _).
             r(x, y) :- edge(x, y), k = 0, y = 1 / k, k != 0."
        ),
        expect![[r#"
            r(3, y) :- edge(3, y).
            r(x, c) :- edge(x, x), c = count : { edge(3, _2) }.
        "#]],
    );
}

#[test]
fn copies_and_dead_rules_go() {
    assert_rules(
        &format!(
            "{GRAPH} .decl back, forth, none, unused, r(a: number, b: number) .output r
             back(y, x) :- edge(x, y).
             forth(x, y) :- back(y, x).
             none(x, z) :- none(x, y), edge(y, z).
             unused(x, y) :- r(x, y), x < y.
             r(x, y) :- none(x, y), unused(x, y).
             r(x, z) :- forth(x, y), back(z, y), !none(x, z), !back(x, z)."
        ),
        expect![[r#"
            r(x, z) :- edge(x, y), edge(y, z), !edge(z, x).
        "#]],
    );
}

#[test]
fn a_relation_with_facts_or_columns_of_its_own_is_no_copy() {
    assert_rules(
        &format!(
            "{GRAPH} .decl more, loops, r(a: number, b: number) .decl same(a: number, b: number) eqrel .output r
             more(x, y) :- edge(x, y). more(7, 7).
             loops(x, x) :- edge(x, x).
             same(x, y) :- edge(x, y).
             r(x, y) :- more(x, y); loops(y, x); same(x, y)."
        ),
        expect![[r#"
            more(x, y) :- edge(x, y).
            loops(x, x) :- edge(x, x).
            same(x, y) :- edge(x, y).
            r(x, y) :- more(x, y).
            r(x, y) :- loops(y, x).
            r(x, y) :- same(x, y).
        "#]],
    );
}

#[test]
fn a_recursion_that_counts_rounds_keeps_its_copies() {
    let listing = rewritten(&format!(
        "{GRAPH} .decl seen, late(a: number) .decl at(a: number, round: unsigned) .output at
         seen(1). late(x) :- seen(x).
         at(y, recursive_iteration_cnt()) :- late(x), edge(x, y), x != y.
         seen(y) :- at(y, _)."
    ));
    assert!(listing.contains("late(x) :- seen(x)."), "{listing}");
}

#[test]
fn a_repeated_join_is_read_where_it_is_stored() {
    assert_rules(
        &format!(
            "{GRAPH} .decl two(a: number, b: number) .decl end, middle(a: number) .output two, end, middle
             end(z), two(x, z), middle(y) :- edge(x, y), edge(y, z)."
        ),
        expect![[r#"
            end(z) :- two(_, z).
            two(x, z) :- edge(x, y), edge(y, z).
            middle(y) :- edge(x, y), edge(y, z).
        "#]],
    );
}

#[test]
fn joins_on_fields_of_records_are_linear() {
    for rules in [
        "q(x, z) :- p([x, y]), p([y, z]).",
        "q(0, 1). q(y, z) :- q(_, y), p([y, z]).",
        "q(x, c) :- p([x, _]), c = count : p([_, x]).",
        ".decl walk(r: P) walk([0, 1]). walk([y, z]) :- walk([_, y]), p([y, z]). q(x, y) :- walk([x, y]).",
    ] {
        assert_linear(&format!(
            "{PAIRS} .decl q(x: number, z: number) .output q {rules}"
        ));
    }
}

#[test]
fn joins_on_computed_values_are_linear() {
    for rule in [
        "q(x, y) :- n(x), n(y), x / 2 = y / 2.",
        "q(x, y) :- n(x), n(y), k = x * 3, k = y * 2.",
        "q(x, y) :- n(x), n(y), cat(to_string(x), \"0\") = to_string(y).",
    ] {
        assert_linear(&format!(
            "{NUMBERS} .decl q(x: number, y: number) .output q {rule}"
        ));
    }
}

#[test]
fn no_index_is_made_where_it_is_needless_or_could_fail() {
    for rule in [
        "q(x, y) :- n(x), n(y), x = y / 2.",
        "q(1, 1). q(x, y) :- q(x - 1, y), n(x).",
        "q(x, y) :- n(x), n(y), x != 0, y != 0, 12 / x = 12 / y.",
    ] {
        let text = format!("{NUMBERS} .decl q(x: number, y: number) .output q {rule}");
        let listing = rewritten(&text.replace('N', "20"));
        assert!(!listing.contains("_keys"), "{listing}");
    }
}

#[test]
fn an_aggregate_that_a_recursion_cannot_change_is_folded_once() {
    for aggregate in ["max w : n(w)", "count : { n(w), n(w + 1) }"] {
        assert_linear(&format!(
            "{NUMBERS} .decl line(x: number) .output line
             line(0). line(i + 1) :- line(i), m = {aggregate}, i < m."
        ));
    }
}

#[test]
fn an_aggregate_that_is_never_reached_is_not_folded() {
    let text = |aggregate| {
        format!(
            "{NUMBERS} .decl line(x: number) .output line
             line(-1). line(m) :- line(i), n(i), m = {aggregate}."
        )
    };
    assert_linear(&text("count : { n(a), n(b), a * a < b * b }"));
    assert_linear(&text("sum 1 / a : n(a)"));
}

#[test]
fn a_profile_names_only_rules_as_they_were_written() {
    let rule = "q(x, z) :- p([x, y]), p([y, z]).";
    let text = format!("{PAIRS}.decl q(x: number, z: number) .output q\n{rule}").replace('N', "9");
    let mut db = Database::new(&parse(&text).optimized());
    let report = db.evaluate_with(Options::new().profile(true)).unwrap();
    let last = report.rules().last().unwrap();
    assert_eq!(
        (report.rules().count(), last.text(), &*last.location()),
        (2, rule, "test.dl:3")
    );
}

#[test]
fn an_optimized_program_knows_only_its_inputs_and_results() {
    let original = parse(&format!(
        "{GRAPH} .decl r(a: number) .output r r(x) :- edge(x, _)."
    ));
    let optimized = original.optimized();
    assert!(optimized.relation("edge").is_err());
    assert_eq!(optimized.relations(), optimized.outputs());
    assert!(
        Database::new(&optimized)
            .len(&original.outputs()[0])
            .is_err()
    );
}

#[test]
fn printing_avoids_the_special_meanings_of_plain_text() {
    for rules in [
        // The wildcards of a lone atom would count.
        ".decl t(a: number, b: number, c: number) t(1, 1, 1). t(1, 1, 2).
         r(c) :- k = 1, c = count : t(k, k, _).",
        // An equation between floats would be a test, which `-0` passes.
        ".decl f, g(x: float) f(0.0). g(0.0). r(c) :- f(x), c = count : { g(-x) }.",
        // A literal would be converted, and not cast.
        "r(to_number(as(k, float))) :- k = 4611686018427387904.",
        // Symbols would get other codes.
        ".decl a, b(s: symbol) b(\"x\"). a(\"y\"). a(\"x\"). r(ord(s)) :- b(s).",
        ".comp C { .type T = A {} | B {x: number} .decl s(t: T) s($B(-2 ^ 2)). }
         .init c = C r(x) :- c.s($c.B(x)).",
    ] {
        rewritten(&format!(".decl r(n: number) .output r {rules}"));
    }
}

#[test]
fn lattices_reducers_and_merges_print() {
    rewritten(
        ".type Bits <: number
         .lattice Bits<> { Bottom -> 0, Lub -> @union(_, _), Glb -> @common(_, _) }
         .decl a, b, both(k: number, v: Bits<>) .decl neither, all(k: number) .decl least(k: number, v: number) min
         .output both, neither, all, least
         a(1, 1). a(1, 6). a(2, 8). b(1, 3). b(2, 1).
         both(k, v) :- a(k, v), b(k, v).
         neither(k) :- a(k, _), !b(k, 2).
         all(n) :- n = @@union v : 16, { b(_, v) }.
         least(0, k) :- a(k, _).",
    );
}

#[test]
fn a_long_chain_of_operators_prints_within_the_limit_of_nesting() {
    let sum = vec!["x"; 900].join(" + ");
    rewritten(&format!(
        "{GRAPH} .decl r(n: number) .output r r(y) :- edge(x, _), edge(y, _), y / 2 = {sum} - 899."
    ));
}

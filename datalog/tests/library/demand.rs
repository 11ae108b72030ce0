//! Bound queries, and rules that read a recursion at constants, derive only what they need.

use expect_test::expect;
use trielog::{Cancel, Database, ErrorKind, Limits, Program, Value};

use crate::{CLOSURE, Pair, assert_fails, chain, database, relation, sorted};

const DECLARATIONS: &str = ".decl e, f, r, s(a: number, b: number)\n";
const LEFT: &str = "r(x, y) :- e(x, y). r(x, z) :- r(x, y), e(y, z).";
const RIGHT: &str = "r(x, y) :- e(x, y). r(x, z) :- e(x, y), r(y, z).";
const TRANSITIVE: &str = "r(x, y) :- e(x, y). r(x, z) :- r(x, y), r(y, z).";

/// Whether reading the relation takes no steps.
fn is_derived(db: &Database, name: &str) -> bool {
    let mut probe = db.clone();
    probe.set_limits(Limits::new().fuel(0));
    probe.len(&db.program().relation(name).unwrap()).is_ok()
}

fn with_edges(rules: &str, edges: impl IntoIterator<Item = Pair>) -> Database {
    let mut db = database(&format!("{DECLARATIONS} .output r {rules}"));
    db.extend(&relation::<Pair>(&db, "e"), edges).unwrap();
    db
}

/// Checks each way to bind `r` against the whole of it, in the library and in a closed run. Tells
/// whether `r(1, y)` leaves it underived.
#[track_caller]
fn is_demanded(rules: &str) -> bool {
    let mut rng = fastrand::Rng::with_seed(rules.len() as u64);
    let mut text = format!("{DECLARATIONS}{rules}\n");
    for name in ["e"; 9].into_iter().chain(["f"; 5]).chain(["r"]) {
        text += &format!("{name}({}, {}).", rng.i64(0..7), rng.i64(0..7));
    }
    let program = Program::parse(text.as_str()).unwrap();
    let all = sorted(Database::new(&program).query::<Pair>("r(x, y)"));
    let patterns = [1, 2, 4]
        .into_iter()
        .flat_map(|n| [(Some(n), None), (None, Some(n)), (Some(n), Some(n * 3 % 7))]);
    for (a, b) in patterns {
        let fits = |(x, y): &Pair| a.is_none_or(|a| a == *x) && b.is_none_or(|b| b == *y);
        let expected = Vec::from_iter(all.iter().copied().filter(fits));
        let equation =
            |name, value: Option<i64>| value.map_or(String::new(), |it| format!(", {name} = {it}"));
        let body = format!("r(x, y){}{}", equation("x", a), equation("y", b));
        let asked = Database::new(&program).query::<Pair>(body.as_str());
        assert_eq!(sorted(asked), expected, "{body} of {text}");
        for pragma in ["", r#".pragma "magic-transform" "*""#] {
            let text = format!(
                "{text} {pragma} .decl o(a: number, b: number) .output o o(x, y) :- {body}."
            );
            let run = Database::new(&Program::parse(text.as_str()).unwrap().optimized());
            assert_eq!(sorted(run.query::<Pair>("o(x, y)")), expected, "{text}");
        }
    }
    let db = database(&text);
    db.query::<i64>("r(1, y)").unwrap();
    !is_derived(&db, "r")
}

#[test]
fn every_form_of_recursion_gives_the_answers_of_the_whole() {
    for rules in [
        LEFT,
        RIGHT,
        TRANSITIVE,
        "r(x + 1, 3) :- e(x, _). r(y, x) :- f(x, y), !e(x, y). r(x, z) :- r(y, z), r(x, y).",
        "r(x, z) :- e(x, y), r(y, z). r(x, z) :- r(x, y), f(y, z). r(x, x) :- f(x, _).",
        "r(x, z) :- e(x, y), r(y, z). r(x, z) :- r(x, y), f(y, z), x != z. r(x, x) :- f(x, _).",
        "r(x, y) :- f(x, y). r(x, z) :- e(x, y), r(y, z), z != y.",
        "r(x, y) :- f(x, y). r(x, z) :- e(x, _), r(3, z). r(2, z) :- r(4, z).",
        "r(x, y) :- f(x, y). r(x, z) :- e(x, _), r(x + 1, z).",
        "r(x, y) :- f(x, y). r(x, z) :- r(x, w), r(x + 1, z), w < z.",
        "r(x, y) :- f(x, y). r(x, y) :- e(x, a), r(a, b), e(y, b).",
        "r(x, y) :- e(x, y). r(x, y) :- r(y, x). r(x, z) :- r(x, y), r(y, z).",
        "s(x, y) :- e(x, y). r(x, z) :- s(x, y), f(y, z). s(x, z) :- e(x, y), r(y, z).",
        "s(x, y) :- f(x, y). s(x, z) :- f(x, y), s(y, z). r(x, y) :- e(x, y), !s(y, x).",
        "s(x, y) :- f(x, y). s(x, z) :- s(x, y), f(y, z). r(x, z) :- r(x, y), e(y, z), !s(z, y).",
        "s(x, y) :- f(x, y). s(x, z) :- s(x, y), f(y, z). r(x, z) :- e(x, y), !s(y, x), r(y, z).",
        "s(x, y) :- f(x, y). s(x, z) :- s(x, y), e(y, z). r(x, n) :- e(x, _), n = count : s(x, _).",
        "s(x, y) :- e(x, y). r(x, n) :- f(x, y), n = max z : { s(y, w), s(w, z), !s(z, x) }.",
        ".decl d(a: number, b: number, n: number) min d(x, y, 1) :- e(x, y).
         d(x, z, m + n) :- d(x, y, m), d(y, z, n). r(x, n) :- d(x, _, n).",
        ".decl d(a: number, n: number) min d(x, n) :- f(x, n). d(x, n + 1) :- e(x, y), d(y, n).
         r(x, n) :- d(x, n). r(x, m) :- r(x, n), d(n, m).",
        ".decl q(a: number, b: number) eqrel q(x, y) :- f(x, y). r(x, z) :- e(x, y), q(y, z).",
    ] {
        assert!(is_demanded(rules), "{rules}");
    }
}

#[test]
fn what_has_no_sound_or_useful_part_is_derived_whole() {
    for rules in [
        "r(x, y) :- e(x, y). r(x, a) <= r(y, a) :- x < y.",
        "r(x, y) :- e(x, y). r(x, z) :- r(x, y), e(y, z). .limitsize r(n=11)",
        "r(x, y) :- f(x, y). r(x + 1, z) :- r(x, z), x < 6.",
        "r(x, autoinc()) :- e(x, _).",
        "r(x, y) :- e(x, y). r(x, recursive_iteration_cnt()) :- r(x, y), e(y, 3).",
        "r(x, 9 / (y + 1)) :- e(x, y).",
        ".pragma \"magic-transform-exclude\" \"s, r\" r(x, y) :- e(x, y).",
    ] {
        assert!(!is_demanded(rules), "{rules}");
    }
    assert!(is_demanded(
        ".decl c(a: number, b: number) choice-domain b c(x, y) :- e(x, y). r(x, y) :- c(x, y)."
    ));
}

#[test]
fn a_least_value_that_is_not_monotone_is_read_from_the_whole() {
    // `r(1, 0)` follows from `r(1, 1)`, which it then beats.
    let text = ".decl e, s(a: number, b: number) .decl r(a: number, b: number) min
        e(1, 2). e(2, 3). e(3, 1). e(3, 4). s(x, y) :- e(x, y). r(1, 9). r(2, 1).
        r(y, n) :- r(x, n), s(x, y). r(n, 0) :- r(1, n). r(4, n) :- r(1, n), n > 5.";
    assert_eq!(sorted(database(text).query::<i64>("r(1, n)")), [0]);
    let joined = database(text).query::<Pair>("r(1, n), s(1, y)");
    assert_eq!(sorted(joined), [(0, 2)]);
}

#[test]
fn a_fault_is_skipped_only_on_request() {
    let text =
        ".decl n(x: number) n(0). n(2). .decl r(x: number, y: number) MAGIC r(x, 8 / x) :- n(x).";
    let plain = database(&text.replace("MAGIC", ""));
    assert_fails(plain.query::<i64>("r(2, y)"), ErrorKind::Evaluation, "zero");
    let magic = database(&text.replace("MAGIC", "magic"));
    assert_eq!(sorted(magic.query::<i64>("r(2, y)")), [4]);
    assert_fails(magic.query::<i64>("r(0, y)"), ErrorKind::Evaluation, "zero");
}

#[test]
fn a_first_query_costs_a_hundredth_of_the_closure() {
    // Each node points to the one with half its number.
    let edges = || (2..30_000).map(|n| (n, n / 2)).chain([(1, 2)]);
    for rules in [LEFT, RIGHT, TRANSITIVE] {
        let steps = with_edges(rules, edges()).evaluate().unwrap().steps();
        let mut db = with_edges(rules, edges());
        db.set_limits(Limits::new().fuel(steps / 100));
        assert_eq!(db.query::<i64>("r(29999, y)").unwrap().len(), 15, "{rules}");
        assert!(
            db.contains(&relation::<Pair>(&db, "r"), (29_999, 1))
                .unwrap()
        );
        assert_eq!(sorted(db.query::<i64>("n = count : r(64, _)")), [6]);
        assert_eq!(db.query::<i64>("e(8, y), !r(y, 3)").unwrap().len(), 1);
    }
}

#[test]
fn either_end_of_any_closure_costs_linear_steps() {
    for rules in [LEFT, RIGHT, TRANSITIVE] {
        for body in ["r(0, y)", "r(x, 10000)"] {
            let mut db = with_edges(rules, chain(10_000));
            db.set_limits(Limits::new().fuel(10_000 * 100));
            assert_eq!(db.query::<i64>(body).unwrap().len(), 10_000, "{rules}");
            assert!(!is_derived(&db, "r"));
        }
    }
}

#[test]
fn an_index_of_a_given_relation_is_built_once() {
    let mut db = with_edges(LEFT, (0..20_000).map(|n| (n, n + 20_000)));
    let sources = db.program().query::<i64, i64>(&["y"], "r(x, y)").unwrap();
    (0..40).for_each(|n| assert_eq!(sorted(db.ask(&sources, 20_000 + n)), [n]));
    db.set_limits(Limits::new().fuel(1000));
    assert_eq!(sorted(db.ask(&sources, 30_000)), [10_000]);
}

#[test]
fn many_queries_give_way_to_the_whole_relation() {
    let steps = with_edges(LEFT, chain(400)).evaluate().unwrap().steps();
    let db = with_edges(LEFT, chain(400));
    let reached = db.program().query::<i64, i64>(&["x"], "r(x, y)").unwrap();
    let mut queries = 0;
    while !is_derived(&db, "r") {
        assert_eq!(db.ask(&reached, 300).unwrap().len(), 100);
        queries += 1;
        // Each query takes a step for each answer.
        assert!(
            queries * 100 <= 2 * steps,
            "{queries} queries for {steps} steps"
        );
    }
    assert!(queries > 1);
}

#[test]
fn a_query_that_costs_more_than_the_whole_gives_way_to_it() {
    // The demand for `s` is all pairs of nodes, though `s` itself is small.
    let rules = "s(x, y) :- f(x, y). r(w, w) :- e(w, x), e(w, y), s(x, y). f(0, 64).";
    let mut db = with_edges(rules, (0..4000).map(|n| (0, n << 6)));
    db.set_limits(Limits::new().fuel(1_000_000));
    assert_eq!(sorted(db.query::<i64>("r(0, y)")), [0]);
}

#[test]
fn an_infinite_relation_answers_finite_questions() {
    for qualifier in ["", "magic"] {
        let db = database(&format!(
            ".decl count_up(from: symbol, n: number) {qualifier}
             count_up(\"short\", 0). count_up(\"endless\", 0).
             count_up(r, n + 1) :- count_up(r, n), (n < 3; r = \"endless\")."
        ));
        for _ in 0..100 {
            assert_eq!(
                sorted(db.query::<i64>(r#"count_up("short", n)"#)),
                [0, 1, 2, 3]
            );
        }
        let (mut limited, cancel) = (db.clone(), Cancel::new());
        limited.set_limits(Limits::new().fuel(200_000));
        let endless = r#"count_up("endless", n)"#;
        assert_fails(
            limited.query::<i64>(endless),
            ErrorKind::Limit,
            "deriving `count_up`",
        );
        cancel.cancel();
        limited.set_limits(Limits::new().cancel(&cancel));
        assert_fails(
            limited.query::<i64>(endless),
            ErrorKind::Cancelled,
            "cancelled",
        );
    }
}

#[test]
fn queries_follow_changes_of_facts_and_rules() {
    let mut db = database(CLOSURE);
    let (edge, path) = (relation::<Pair>(&db, "edge"), relation::<Pair>(&db, "path"));
    let reached = db
        .program()
        .query::<i64, i64>(&["x"], "path(x, y)")
        .unwrap();
    db.extend(&edge, chain(2)).unwrap();
    let before = db.clone();
    assert_eq!(sorted(db.ask(&reached, 0)), [1, 2]);
    db.insert(&path, (7, 1)).unwrap();
    assert_eq!(sorted(db.ask(&reached, 7)), [1, 2]);
    db.add("path(x, x) :- edge(x, _).").unwrap();
    assert_eq!(sorted(db.ask(&reached, 0)), [0, 1, 2]);
    assert_eq!(sorted(before.ask(&reached, 0)), [1, 2]);
    assert!(!is_derived(&db, "path"));
}

#[test]
fn a_part_may_make_the_value_that_is_asked_for() {
    let db = database(
        r#".decl word, plural(w: symbol) word("cat"). plural(cat(w, "s")) :- word(w).
           .type List = [head: number, tail: List]
           .decl list(l: List, length: number) list(nil, 0). list([1, l], n + 1) :- list(l, n), n < 5."#,
    );
    let plural = db.program().relation("plural").unwrap();
    assert!(db.contains(&plural, vec![Value::from("cats")]).unwrap());
    assert!(!db.contains(&plural, vec![Value::from("dogs")]).unwrap());
    assert_eq!(sorted(db.query::<i64>("list([1, [1, nil]], n)")), [2]);
    assert!(sorted(db.query::<i64>("list([2, nil], n)")).is_empty());
}

#[test]
fn a_run_rewrites_only_what_surely_pays_or_is_requested() {
    let rules_of = |text: &str| {
        let text = format!("{DECLARATIONS} .input e .decl o(a: number) .output o {text}");
        let listing = Program::parse(text.as_str())
            .unwrap()
            .optimized()
            .to_datalog();
        let rules = listing.lines().filter(|line| !line.starts_with('.'));
        String::from_iter(rules.map(|rule| format!("{rule}\n")))
    };
    expect![[r#"
        o(y) :- r_bf1(1, y).
        r_bf_demand1(1).
        r_bf1(x, y) :- r_bf_demand1(x), e(x, y).
        r_bf1(x, z) :- r_bf1(x, y), e(y, z).
    "#]]
    .assert_eq(&rules_of(&format!("{LEFT} o(y) :- r(1, y).")));
    expect![[r#"
        o(x) :- r_fb1(x, 1).
        r_fb_demand1(1).
        r_fb_reached1(_0) :- r_fb_demand1(_0).
        r_fb1(x, _2) :- r_fb_demand1(_2), r_fb_reached1(y), e(x, y).
        r_fb_reached1(y) :- r_fb_reached1(z), e(y, z).
    "#]]
    .assert_eq(&rules_of(&format!("{LEFT} o(x) :- r(x, 1).")));
    let sideways = format!("{LEFT} o(y) :- e(x, x), r(x, y).");
    for (text, is_rewritten) in [
        (format!("{LEFT} o(y) :- r(1, y). o(y) :- r(y, y)."), false),
        (format!("{LEFT} o(y) :- r(1, y). .printsize r"), false),
        (
            format!("{LEFT} o(y) :- r(1, y). .pragma \"magic-transform-exclude\" \"r\""),
            false,
        ),
        (
            format!("{sideways} .pragma \"magic-transform\" \"o,r\""),
            true,
        ),
        (
            format!("{sideways} .pragma \"magic-transform\" \"o\""),
            false,
        ),
        (sideways, false),
    ] {
        assert_eq!(rules_of(&text).contains("r_bf"), is_rewritten, "{text}");
    }
}

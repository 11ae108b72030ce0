//! Cases that a normaliser is known to get wrong.

use std::collections::BTreeSet;

use fastrand::Rng;
use trielog_compiler::Options;

use crate::disguise::disguise;
use crate::{compile, normalized, read};

fn normal(text: &str) -> String {
    normalized(&read(text)).to_text()
}

fn assert_canonical(text: &str) {
    let (program, once) = (read(text), normal(text));
    assert_eq!(normal(&once), once);
    for seed in 0..30 {
        assert_eq!(
            normalized(&disguise(&program, &mut Rng::with_seed(seed))).to_text(),
            once
        );
    }
}

/// The lines of the second that the first lacks.
fn new_lines(old: &str, new: &str) -> usize {
    let old = normal(old);
    normal(new)
        .lines()
        .filter(|line| !old.lines().any(|kept| kept == *line))
        .count()
}

#[test]
fn a_load_never_moves_past_a_store() {
    let text = normal("fun @f(p: ptr<i64>) -> i64 { let x = load(p) store(p, 1) jump ret(x) }");
    assert!(
        text.find("load").unwrap() < text.find("store").unwrap(),
        "{text}"
    );
    let text =
        normal("fun @f(b) -> value { let x = field.0.mut(b) set_field.0(b, 1) jump ret(x) }");
    assert!(
        text.find("field.0.mut").unwrap() < text.find("set_field").unwrap(),
        "{text}"
    );
}

#[test]
fn a_global_is_read_after_it_is_set() {
    let text = normal(
        "fun @f() -> value { set_global.0(1) let x = get_global.0<value>() print(2) jump ret(x) }",
    );
    assert!(
        text.find("set_global").unwrap() < text.find("get_global").unwrap(),
        "{text}"
    );
}

#[test]
fn normalising_twice_is_normalising_once() {
    assert_canonical(include_str!("stored/version-1.ir"));
}

#[test]
fn only_commutative_operands_are_sorted() {
    let text = |application| {
        normal(&format!(
            "fun @f(x, y) -> value {{ let z = {application} jump ret(z) }}"
        ))
    };
    assert_eq!(text("add.i63(x, y)"), text("add.i63(y, x)"));
    assert_eq!(text("add.i63(x, 1)"), text("add.i63(1, x)"));
    assert_ne!(text("sub.i63(x, y)"), text("sub.i63(y, x)"));
}

#[test]
fn a_value_that_only_a_branch_uses_is_renamed() {
    let text =
        normal("fun @f(x) { let small = lt.i63(x, 3) switch small { 0 -> ret, 1 -> exn(x) } }");
    assert!(text.contains("lt.i63") && !text.contains("small"), "{text}");
}

#[test]
fn similar_handlers_get_distinct_and_stable_names() {
    let program = |start: &str| {
        format!(
            "fun @f(x, y) {{ {start} switch x {{ 0 -> a, 1 -> b, _ -> c }} a: print(1) jump ret b: print(1) jump ret c: print(1) jump ret }}"
        )
    };
    let labels = |text: &str| -> BTreeSet<String> {
        normal(text)
            .lines()
            .filter(|line| line.ends_with(':'))
            .map(String::from)
            .collect()
    };
    let before = labels(&program(""));
    assert!(
        before.len() == 3 && before.iter().all(|label| !label.contains('\'')),
        "{before:?}"
    );
    assert!(before.is_subset(&labels(&program(
        "switch y { 0 -> d, _ -> e } d: print(1) jump ret e:"
    ))));
}

#[test]
fn cyclic_parameters_and_endless_loops_end() {
    assert_canonical("fun @f() { jump spin(0, 0, 0) spin(a, b, c): jump spin(b, c, a) }");
    assert_canonical(
        "fun @f() { jump spin(0, 0, 0, 0) spin(a, b, c, d): print(a) jump spin(b, c, d, a) }",
    );
    assert_canonical(
        "fun @f() { jump ret lost: let a = id(b) jump gone gone: let b = id(a) jump lost }",
    );
}

#[test]
fn equal_values_are_told_apart_by_their_uses() {
    assert_canonical(
        "fun @f() -> value {
          let a = block.0.mut(0) let b = block.0.mut(0) let c = is_int(a) let d = is_int(b)
          let same = eq.i63(a, b) print(same) let both = and(c, d) print(both) jump ret(0) }",
    );
    assert_canonical(
        "fun @f(x) { let a = id(x) let b = id(x) let c = add.i63(a, b) print(c) jump next next: print(b) jump ret }",
    );
    assert_canonical(
        "fun @f() { fun g() { call h(; ret, exn) } and h() { call g(; ret, exn) } call h(; ret, exn) }",
    );
}

#[test]
fn an_edit_changes_only_the_lines_that_depend_on_it() {
    let program = |first: u8, more: &str| {
        format!(
            "fun @f(x, y) {{
              let a = id({first}) let b = add.i63(x, a) print(b) {more}
              let c = id(1) let d = add.i63(y, c) print(d) jump next(d)
            next(n): let e = id(1) let f = add.i63(x, e) print(f, n) jump ret }}"
        )
    };
    assert_eq!(new_lines(&program(1, ""), &program(2, "")), 3);
    assert_eq!(
        new_lines(
            &program(1, ""),
            &program(1, "let g = mul.i63(x, y) print(g)")
        ),
        2
    );
}

#[test]
fn an_edit_to_one_local_function_renames_nothing_in_the_next() {
    let program = |more: &str| {
        format!(
            "fun @f() {{
              fun g(x) -> value {{ {more} jump ret(x) }} print(g)
              fun h(x) -> value {{ let y = field.0(x) jump ret(y) }} print(h) jump ret }}"
        )
    };
    assert_eq!(
        new_lines(&program(""), &program("let y = field.0(x) print(y)")),
        3
    );
}

#[test]
fn each_step_can_be_switched_off() {
    let program = |functions: [&str; 2]| functions.join(" ");
    let body = |body: &str| format!("fun @f(x, y) {{ {body} }}");
    let (f, g) = ("fun @f() { jump ret }", "fun @g() { jump ret }");
    let pairs = [
        ("functions", program([f, g]), program([g, f])),
        (
            "handlers",
            body("jump a a: jump b b: jump ret"),
            body("jump a b: jump ret a: jump b"),
        ),
        (
            "parameters",
            body("jump a(x, y) a(u, v): print(u) jump ret"),
            body("jump a(y, x) a(v, u): print(u) jump ret"),
        ),
        (
            "operands",
            body("let z = add.i63(x, y) jump ret"),
            body("let z = add.i63(y, x) jump ret"),
        ),
        (
            "bindings",
            body("let z = id(x) print(y) jump ret"),
            body("print(y) let z = id(x) jump ret"),
        ),
        (
            "names",
            body("let z = id(x) jump ret"),
            body("let w = id(x) jump ret"),
        ),
    ];
    for (off, _, _) in &pairs {
        let mut options = Options::default();
        options.disabled_steps.push(off.to_string());
        let text = |source: &str| compile(&read(source), &["normalize"], &options).to_text();
        for (step, one, other) in &pairs {
            assert_eq!(
                text(one) == text(other),
                step != off,
                "`{step}`, without `{off}`"
            );
        }
    }
}

#[test]
fn the_names_of_the_source_can_be_kept() {
    let mut options = Options::default();
    options.keeps_names = true;
    let program = read("fun @f(x) { let %1 = id(x) jump next next: print(%1) jump ret }");
    let text = compile(&program, &["normalize"], &options).to_text();
    assert!(
        text.contains("id(x)") && text.contains("next:") && !text.contains('%'),
        "{text}"
    );
}

#[test]
fn long_chains_and_many_twins_need_no_deep_stack() {
    let count = 10_000;
    let chains: String = (0..count)
        .map(|n| {
            format!(
                "let a{0} = id(a{n}) let b{0} = id(b{n}) let t{n} = id(0)\n",
                n + 1
            )
        })
        .collect();
    let handlers: String = (0..count).map(|n| format!("jump h{n} h{n}:\n")).collect();
    let text = format!(
        "fun @f(x) {{ let a0 = id(x) let b0 = id(x) {chains} {handlers} let z = add.i63(a{count}, b{count}) print(z) jump ret }}"
    );
    let once = normal(&text);
    assert!(normal(&once) == once);
}

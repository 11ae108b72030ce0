//! The shell's query stages, proofs, plans and profiles.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;

use expect_test::expect;

use crate::PATHS;
use crate::folder::assert_mentions;
use crate::shell::{folder, on_paths, run};

#[test]
fn stages_select_order_and_limit_as_a_plain_sort_does() {
    let dir = folder(
        ".decl r(a: number, b: number, c: number) r(a, a * a % 101, a % 97) :- a = range(0, 20000).",
    );
    let rows = Vec::from_iter((0..20_000_i64).map(|a| (a, a * a % 101, a % 97)));
    let ask = |stages: &str| run(&dir, "-w p.dl", format!("?- r(a, b, c) | {stages}.")).quiet();

    let sorted = BTreeSet::from_iter(rows.iter().map(|&(a, b, c)| (Reverse(b), c, a)));
    let lines = sorted
        .iter()
        .map(|(Reverse(b), c, a)| format!("{a}\t{b}\t{c}\n"));
    assert_eq!(
        ask("order by b desc, c asc | limit 300"),
        String::from_iter(lines.take(300))
    );

    let pairs = BTreeSet::from_iter(rows.iter().map(|&(_, b, c)| (c, b)));
    let lines = Vec::from_iter(pairs.iter().map(|(c, b)| format!("{c}\t{b}\n")));
    assert_eq!(ask("select c, b"), lines.concat());
    assert_eq!(ask("select c, b | limit 70"), lines[..70].concat());
    assert_eq!(ask("limit 0"), "");
}

#[test]
fn the_words_of_stages_stay_free_and_a_bad_stage_is_pointed_at() {
    on_paths(r#"?- edge(limit, select), order = "\"|" | select order, limit | limit 1"#).is(
        0,
        "\"|\t1\n",
        &[],
    );
    for (stages, column, cause) in [
        ("select z", 24, "(x, y)"),
        ("select x | order by y", 37, "(x)"),
        ("order x", 23, "`by`"),
        ("order by x up", 28, "`desc`"),
        ("limit -1", 23, "whole number"),
        ("limit 1 | select x", 27, "in that order"),
    ] {
        on_paths(format!("?- edge(x, y) | {stages}.")).is(
            1,
            "",
            &[&format!("<stdin>:1:{column}"), cause],
        );
    }
}

#[test]
fn a_picture_is_printed_or_written_but_over_no_file_of_the_program() {
    let dir = folder(PATHS);
    let printed = run(&dir, "p.dl", ":why path(1, 3) | depth 1 | dot").quiet();
    assert_mentions(&printed, &["digraph", "path(1, 2)", "dashed"]);
    assert!(!printed.contains("edge(1, 2)"));
    run(&dir, "p.dl", ":why path(1, 3). | depth 1 | dot \"a b.dot\"").is(0, "", &[]);
    assert_eq!(fs::read_to_string(dir.path("a b.dot")).unwrap(), printed);

    for file in ["p.dl", "edge.facts", "no/file"] {
        run(&dir, "p.dl", format!(":why path(1, 3) | dot {file}")).is(1, "", &["cannot write"]);
    }
    run(&dir, "p.dl", ":why path(1, 3) | png").is(1, "", &["`depth` or `dot`"]);
    run(&dir, "p.dl", ":why path(1, 3) | dot g.dot | depth 1").is(1, "", &["the last stage"]);
}

#[test]
fn a_picture_replaces_only_another_picture() {
    let dir = folder(PATHS);
    let draw = |file: &str| run(&dir, "p.dl", format!(":why path(1, 3) | dot {file}"));
    run(&dir, "p.dl", ":save saved").is(0, "", &[]);
    fs::hard_link(dir.path("edge.facts"), dir.path("link")).unwrap();
    for file in ["saved", "link"] {
        let before = fs::read(dir.path(file)).unwrap();
        draw(file).is(1, "", &["something other than a proof"]);
        assert_eq!(fs::read(dir.path(file)).unwrap(), before);
    }
    fs::write(dir.path("g.dot"), "").unwrap();
    for _ in 0..2 {
        draw("g.dot").is(0, "", &[]);
    }
}

#[test]
fn a_profile_lists_the_rules_that_a_command_or_a_derivation_runs() {
    let dir = folder(&format!(
        "{PATHS}.decl end(x: number) end(x) :- path(1, x).\n"
    ));
    // The new facts and the place of each rule, in a fixed order.
    let profile = |script: &str| {
        let printed = run(&dir, "-w p.dl", script).quiet();
        let rows = printed
            .lines()
            .map(|line| Vec::from_iter(line.split_whitespace()));
        let rules = rows.filter(|row| row.get(3).is_some_and(|place| place.ends_with(':')));
        Vec::from_iter(BTreeSet::from_iter(
            rules.map(|row| format!("{} {}", row[3], row[1])),
        ))
        .join(", ")
    };
    let scripts = [
        ":profile",
        ":profile path",
        ":profile end",
        ":profile :size end",
        ":profile +edge(3, 4).",
        ":profile ?- path(x, y).",
        ":profile edge",
    ];
    expect![[r#"
        p.dl:6: 2, p.dl:7: 1
        p.dl:6: 2, p.dl:7: 1
        p.dl:8: 2
        p.dl:8: 2
        p.dl:6: 1, p.dl:7: 2
        <stdin>:1: 0
    "#]]
    .assert_eq(&scripts.map(profile).join("\n"));
    run(&dir, "-w p.dl", ":profile nothing").is(1, "", &["not declared"]);
    run(&dir, "-w p.dl", ":plan :plan path").is(1, "", &["no work"]);
}

#[test]
fn a_plan_is_shown_although_an_earlier_command_made_it() {
    let printed =
        on_paths("+edge(3, 4).\n:undo\n:plan +edge(3, 4).\n:plan path\n:size path").quiet();
    let lines = Vec::from_iter(printed.lines());
    let rules = lines.windows(2).filter(|pair| pair[0].starts_with("p.dl:"));
    let plans = Vec::from_iter(rules.map(|pair| pair[1].starts_with("  - ")));
    assert_eq!(
        (plans, lines.last()),
        (vec![true; 4], Some(&"path\t6")),
        "{printed}"
    );
}

#[test]
fn a_command_that_fails_still_has_its_profile() {
    let dir = folder(".decl n, r(x: number) n(0). r(1 / x) :- n(x).");
    let outcome = run(&dir, "-w p.dl", ":profile r");
    assert_eq!(outcome.status, Some(1));
    assert_mentions(&outcome.stdout, &["r(1 / x) :- n(x).", "total"]);
}

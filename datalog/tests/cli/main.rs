//! The command, from its arguments to its files and its exit status.

#![cfg(feature = "cli")]

mod examples;
#[cfg(unix)]
mod executable;
mod flags;
mod folder;
mod formats;
#[cfg(unix)]
mod functors;
#[cfg(feature = "jsonl")]
mod json_lines;
mod manual;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod preprocessor;
mod records;
mod replacing;
mod shell;
mod shell_analysis;
mod shell_editing;
#[cfg(unix)]
mod shell_terminal;
#[cfg(feature = "sqlite")]
mod snapshots;
#[cfg(feature = "sqlite")]
mod sqlite;

use expect_test::expect;

use crate::folder::{Folder, assert_mentions};

const PATHS: &str = "\
.decl edge(from: number, to: number)
.input edge
.decl path(from: number, to: number)
.output path
.printsize path
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
";
const EDGES: &str = "1\t2\n2\t3\n";
const CLOSURE: [&str; 3] = ["1\t2", "1\t3", "2\t3"];

#[test]
fn facts_and_outputs_default_to_the_working_directory() {
    let folder = Folder::paths();
    assert_eq!(folder.run("p.dl").quiet(), "path\t3\n");
    assert_eq!(folder.rows("path.csv"), CLOSURE);
}

#[test]
fn flags_take_each_of_their_spellings() {
    for arguments in [
        "p.dl -F in -D out -j 1 -w",
        "-Fin -Dout -j4 p.dl",
        "p.dl --fact-dir in --output-dir out --jobs auto --no-warn",
        "--fact-dir=in --output-dir=out/ --jobs=2 p.dl",
        "p.dl -F elsewhere -D- -F in -D out",
    ] {
        let folder = Folder::new(PATHS).with("in/edge.facts", EDGES);
        assert_eq!(folder.run(arguments).quiet(), "path\t3\n", "{arguments}");
        assert_eq!(folder.outputs(), ["path.csv"]);
        assert_eq!(folder.rows("out/path.csv"), CLOSURE);
    }
}

#[test]
fn a_dash_frames_the_outputs_on_standard_output() {
    let folder = Folder::new(
        r#".decl pair(n: number, s: symbol) .decl none(x: number) .decl yes()
           .output pair, none, yes
           .printsize pair
           pair(-1, "a b"). yes()."#,
    );
    let frames = "pair\t1\n\
        ---------------\npair\nn\ts\n===============\n-1\ta b\n===============\n\
        ---------------\nnone\nx\n===============\n===============\n\
        ---------------\nyes\n\n===============\n()\n===============\n";
    for arguments in ["p.dl -w -D-", "p.dl -w -D -", "p.dl -w --output-dir=-"] {
        assert_eq!(folder.run(arguments).quiet(), frames);
    }
    assert!(!folder.0.path().join("pair.csv").exists());
}

#[test]
fn an_empty_output_replaces_the_old_file() {
    let folder = Folder::new(PATHS)
        .with("edge.facts", "")
        .with("out/path.csv", "old\n");
    assert_eq!(folder.run("p.dl -D out").quiet(), "path\t0\n");
    assert!(folder.rows("out/path.csv").is_empty());
}

#[test]
fn an_input_that_no_result_needs_may_be_missing() {
    let program = format!("{PATHS}.decl spare(x: number)\n.input spare\n");
    let folder = Folder::new(&program).with("edge.facts", EDGES);
    assert_eq!(folder.run("p.dl").quiet(), "path\t3\n");
}

#[test]
fn help_and_version_succeed() {
    let folder = Folder::paths();
    assert_mentions(&folder.run("--help").quiet(), &["--fact-dir", "threads"]);
    let version = format!("trielog {}\n", env!("CARGO_PKG_VERSION"));
    assert!(folder.run("--version").quiet().starts_with(&version));
}

#[test]
fn a_wrong_call_exits_with_2() {
    for (arguments, cause) in [
        ("", "PROGRAM.dl"),
        ("p.dl q.dl", "q.dl"),
        ("p.dl --fast", "--fast"),
        ("p.dl -F", "--fact-dir"),
        ("p.dl -j 0", "`auto`"),
        ("p.dl -j many", "`auto`"),
        ("p.dl --time-limit 0", "seconds above 0"),
        ("p.dl --time-limit nan", "seconds above 0"),
        ("p.dl --memory-limit 0", "--memory-limit"),
        ("p.dl --memory-limit 1G", "--memory-limit"),
    ] {
        assert_mentions(&Folder::paths().run(arguments).failed(2), &[cause]);
    }
}

#[test]
fn a_missing_file_is_named() {
    let folder = Folder::paths();
    assert_mentions(&folder.run("q.dl").failed(1), &["cannot read q.dl"]);
    let error = folder.run("p.dl -F absent").failed(1);
    assert_mentions(&error, &["`edge`", "absent", "edge.facts"]);
}

#[test]
fn program_errors_come_together_with_carets() {
    let folder = Folder::new(&format!(
        "{PATHS}path(x, y) :- egde(x, y).\npath(x, z) :- edge(x, _).\n"
    ));
    expect![[r#"
        error: relation `egde` is not declared
          --> p.dl:8:15
          |
        8 | path(x, y) :- egde(x, y).
          |               ^^^^
          |
          = help: did you mean `edge`?

        error: nothing gives `z` a value
          --> p.dl:9:9
          |
        9 | path(x, z) :- edge(x, _).
          |         ^
          |
          = help: a variable must be an argument of a positive atom, or equal to something that has a value
    "#]].assert_eq(&folder.run("p.dl -w").failed(1));
}

#[test]
fn a_bad_fact_names_its_file_line_and_column() {
    let folder = Folder::new(PATHS).with("edge.facts", "1\t2\n20\tthree\n");
    let error = folder.run("p.dl -D out").failed(1);
    assert_mentions(&error, &["edge.facts:2:4", "column `to`", "`three`", "^"]);
    assert!(folder.outputs().is_empty());
}

#[test]
fn files_saved_on_windows_give_the_same_results() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (ty, edges) in [
        ("number", EDGES),
        ("symbol", EDGES),
        ("symbol", EDGES.trim_end()),
    ] {
        let program = windows(&PATHS.replace("number", ty));
        let folder = Folder::new(&program).with("edge.facts", windows(edges));
        assert_eq!(folder.run("p.dl").quiet(), "path\t3\n");
        assert_eq!(folder.rows("path.csv"), CLOSURE);
    }
}

#[test]
fn warnings_leave_the_status_alone_and_can_be_silenced() {
    let folder = Folder::new(PATHS).with("edge.facts", "1\t2\t\n2\t3\t0.5\n");
    let run = folder.run("p.dl");
    assert_eq!((run.status, &*run.stdout), (Some(0), "path\t3\n"));
    assert_mentions(&run.stderr, &["warning", "edge.facts:2:5"]);
    assert_eq!(folder.run("p.dl -w").quiet(), "path\t3\n");
}

#[test]
fn the_plan_goes_to_standard_error() {
    let run = Folder::paths().run("p.dl --plan");
    assert_eq!((run.status, &*run.stdout), (Some(0), "path\t3\n"));
    let rule = "p.dl:7: path(x, z) :- path(x, y), edge(y, z).\n  - read ";
    assert_mentions(&run.stderr, &[rule, "Δpath"]);
    assert!(!run.stderr.contains("seconds"));
}

#[test]
fn the_profile_counts_the_new_facts_of_each_rule() {
    let run = Folder::paths().run("p.dl --profile");
    assert_eq!((run.status, &*run.stdout), (Some(0), "path\t3\n"));
    assert_mentions(
        &run.stderr,
        &[
            "checking the program",
            "reading the inputs",
            "writing the outputs",
        ],
    );
    let rows = run
        .stderr
        .lines()
        .filter(|row| row.contains("p.dl") || row.contains("total"));
    let rows = rows.map(|row| row.split_whitespace().collect::<Vec<_>>());
    let mut facts: Vec<_> = rows.map(|cells| (cells[3], cells[1])).collect();
    facts.sort_unstable();
    assert_eq!(facts, [("p.dl:6:", "2"), ("p.dl:7:", "1"), ("total", "3")]);
}

#[test]
fn a_limit_exits_with_3_names_the_rule_and_writes_nothing() {
    let endless = ".decl n(x: number)\n.output n\nn(0).\nn(x + 1000003) :- n(x).\n";
    for (flag, cause) in [
        ("--time-limit 0.05", "time limit"),
        ("--memory-limit 32", "memory limit"),
    ] {
        let folder = Folder::new(endless);
        let stderr = folder.run(&format!("p.dl -D out {flag}")).failed(3);
        assert_mentions(&stderr, &[cause, "deriving `n`", "p.dl:4"]);
        assert_eq!(folder.outputs(), [""; 0]);
    }
}

#[test]
fn the_memory_limit_holds_for_long_symbols_and_for_the_program_itself() {
    let symbols = r#".decl s(i: number, x: symbol) s(1, "a").
        s(i * 2, cat(x, x)) :- s(i, x), i < 1000000.
        .decl t(x: symbol) .printsize t
        t(cat(x, to_string(j))) :- s(i, x), i > 1000000, j = range(0, 100000)."#;
    let stderr = Folder::new(symbols).run("p.dl --memory-limit 50").failed(3);
    assert_mentions(&stderr, &["memory limit"]);

    let facts = String::from_iter((0..500_000).map(|n| format!("n({n}).\n")));
    let folder = Folder::new(&format!(".decl n(x: number) .output n\n{facts}"));
    let stderr = folder.run("p.dl --memory-limit 30").failed(3);
    assert_mentions(&stderr, &["memory limit", "checking the program"]);
}

#[test]
fn a_run_that_is_stopped_shows_its_plans_and_profile() {
    let one_long_join = ".decl n(x: number) n(0). n(x + 1) :- n(x), x < 999.
        .decl none() .output none
        none() :- n(a), n(b), n(c), n(d), (a * b + c * d) % 7 = 8.";
    let run = Folder::new(one_long_join).run("p.dl --time-limit 1 --plan --profile");
    let stderr = run.failed(3);
    let (plans, profile) = stderr.split_once("seconds").unwrap();
    assert_mentions(plans, &["p.dl:3: none()", "for d in n"]);
    assert_mentions(profile, &[" 1  p.dl:3: none()", "time limit"]);
}

#[test]
fn a_profile_does_not_replace_a_program() {
    let folder = Folder::paths();
    for flags in ["-p p.dl p.dl", "--profile=p.dl p.dl"] {
        assert_mentions(&folder.run(flags).failed(2), &["name of a program"]);
    }
}

#[test]
fn limits_hold_while_facts_are_read() {
    // The limit is above what checking needs, so only the facts can reach it.
    let names: String = (0..100_000).map(|n| format!("{n:01000}\n")).collect();
    let folder = Folder::new(".decl edge(name: symbol) .input edge .printsize edge");
    let folder = folder.with("edge.facts", names);
    let stderr = folder.run("p.dl --memory-limit 64").failed(3);
    assert_mentions(&stderr, &["memory limit", "reading `edge`"]);
}

/// Shared subtries store these 10¹² facts in little space.
const CUBE: &str = "\
.decl n(x: number) n(0). n(x + 1) :- n(x), x < 999.
.decl square(x: number, y: number) square(x, y) :- n(x), n(y).
.decl cube(w: number, x: number, y: number, z: number)
cube(w, x, y, z) :- square(w, x), square(y, z).
";

#[test]
fn limits_hold_while_outputs_are_written() {
    let folder = Folder::new(&format!("{CUBE}.output n, cube"));
    assert_mentions(
        &folder.run("p.dl -D out --time-limit 0.5").failed(3),
        &["time limit"],
    );
    assert_eq!(folder.outputs(), [""; 0]);
}

#[test]
fn limits_that_are_not_reached_change_nothing() {
    let folder = Folder::paths();
    let run = folder.run("p.dl --time-limit 1e300 --memory-limit 18446744073709551615");
    assert_eq!(run.quiet(), "path\t3\n");
}

#[test]
fn a_malformed_literal_pattern_warns_once() {
    let folder =
        Folder::new(r#".decl s, r(x: symbol) s("a"). r(x) :- s(x), match("(", x). .output r"#);
    assert_eq!(
        folder.run("p.dl").warned().matches("is malformed").count(),
        1
    );
}

#[test]
fn rows_that_end_in_cr_are_refused_among_other_lines() {
    for (text, place) in [
        ("a\rb\rc\nd\n", "r.facts:1:2"),
        ("d\na\rb\n", "r.facts:2:2"),
    ] {
        let folder = Folder::new(".decl r(x: symbol) .input r .output r").with("r.facts", text);
        assert_mentions(&folder.run("p.dl").failed(1), &[place, "carriage return"]);
    }
}

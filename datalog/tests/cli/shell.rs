//! The shell, driven through a pipe.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use expect_test::expect;

use crate::folder::{Folder, Run};
use crate::{EDGES, PATHS};

const COUNTER: &str = ".decl n(x: number)\n.output n\nn(x + 1000003) :- n(x), x >= 0.\n";

pub fn folder(program: &str) -> Folder {
    Folder::new(program).with("edge.facts", EDGES)
}

pub fn run(dir: &Folder, arguments: &str, script: impl AsRef<[u8]>) -> Run {
    dir.feed(&format!("--shell {arguments}"), script)
}

pub fn on_paths(script: impl AsRef<[u8]>) -> Run {
    run(&folder(PATHS), "p.dl", script)
}

/// A shell that has run `script` and waits for more.
pub fn start(dir: &Folder, script: &str) -> Child {
    let mut command = dir.command("--shell p.dl");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{script}\n?- x = 7.").unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_eq!(line, "7\n");
    child
}

pub fn finish(mut child: Child, script: &str) -> Run {
    writeln!(child.stdin.as_mut().unwrap(), "{script}").unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn the_start_reads_every_input_and_prints_and_writes_nothing() {
    let dir = folder(PATHS);
    run(&dir, "p.dl", "").is(0, "", &[]);
    assert_eq!(fs::read_dir(&dir.0).unwrap().count(), 3);
    let unused = folder(".decl edge(x: number, y: number)\n.input edge");
    run(&unused, "p.dl", ":size edge\n:quit\n:size edge").is(0, "edge\t2\n", &[]);
    run(&unused, "p.dl -F nowhere", ":help").is(1, "", &["edge.facts"]);
    run(
        &unused,
        "",
        ".decl edge(x: number, y: number)\n.input edge\n:size edge",
    )
    .is(0, "edge\t2\n", &[]);
}

#[test]
fn rows_are_sorted_by_value() {
    let script = ".decl r(n: number, s: symbol)\n+r(10, \"a\").\n+r(9, \"b\").\nr(-1, \"c\").\n\
                  +r(9, \"a\").\n?- r(n, s).\n?- s = t, r(9, t).\n?- r(9, _).\n?- r(8, _).";
    run(&folder(""), "", script).is(0, "-1\tc\n9\ta\n9\tb\n10\ta\na\ta\nb\tb\n()\n", &[]);
}

#[test]
fn comments_and_windows_text_are_skipped() {
    let script = "\u{feff}// start\r\n\r\n/* two\r\n:nonsense */ +edge(3, 4). // more\r\n\
                  :size path // count\r\n?- x = \"\\\"//\". /**/\r\n";
    on_paths(script).is(0, "path\t6\n\"//\n", &[]);
    on_paths("\n/* open\n:size path").is(1, "", &["never closed", "<stdin>:2"]);
}

#[test]
fn errors_name_their_line_and_the_shell_goes_on() {
    let run = on_paths(
        "\n+edge(1, \"a\").\n?- egde(x, _).\n:size egde\n:frok a\n:fork\n:fork main\n:switch b\n:why path(3, 1)\n:size path",
    );
    run.is(
        1,
        "path\t3\n",
        &["<stdin>:2:10", "<stdin>:3:4", "<stdin>:4:7"],
    );
    expect![[r#"
        error: column `to` of `edge` has type `number`, but this is a symbol
          --> <stdin>:2:10
          |
        2 |  edge(1, "a").
          |          ^^^

        error: relation `egde` is not declared
          --> <stdin>:3:4
          |
        3 |    egde(x, _).
          |    ^^^^
          |
          = help: did you mean `edge`?

        error: relation `egde` is not declared; did you mean `edge`?
          --> <stdin>:4:7
          |
        4 | :size egde
          |       ^^^^

        error: there is no command `:frok`; `:help` lists them
          --> <stdin>:5:1
          |
        5 | :frok a
          | ^^^^^

        error: expected `:fork NAME`
          --> <stdin>:6:1
          |
        6 | :fork
          | ^^^^^

        error: there is already a version `main`
          --> <stdin>:7:7
          |
        7 | :fork main
          |       ^^^^

        error: there is no version `b`
          --> <stdin>:8:9
          |
        8 | :switch b
          |         ^

        error: `path(3, 1)` does not hold
          --> <stdin>:9:1
          |
        9 | :why path(3, 1)
          | ^^^^^^^^^^^^^^^

    "#]]
    .assert_eq(&run.stderr);
}

#[test]
fn unreadable_lines_are_refused() {
    on_paths(b"?- x = \"\xff\".\n:size path").is(1, "path\t3\n", &["UTF-8", "<stdin>:1"]);
    on_paths("x".repeat(17 << 20) + "\n:size path").is(1, "path\t3\n", &["16 MiB"]);
}

#[test]
fn warnings_leave_the_status_alone() {
    on_paths("-path(1, 3).\n:size path").is(0, "path\t3\n", &["warning", "not given"]);
    on_paths("?- x = \"a\\tb\".").is(0, "a\tb\n", &["warning", "a tab", "<stdin>:1"]);
}

#[test]
fn a_change_that_fails_to_evaluate_is_not_kept() {
    let program = ".decl n, tenth(x: number)\n.output tenth\nn(5).\ntenth(10 / x) :- n(x).";
    let script = "+n(0).\nn(x - 5) :- n(x), x = 5.\n+n(1).\n?- n(x).\n?- tenth(x).";
    run(&folder(program), "p.dl", script).is(
        1,
        "1\n5\n2\n10\n",
        &["p.dl:4", "<stdin>:1", "<stdin>:2"],
    );
}

#[test]
fn a_failed_merge_can_be_tried_again() {
    let script = ":fork a\n.decl r(x: number)\n+r(1).\n+edge(3, 4).\n:switch main\n:merge a\n\
                  :size edge\n.decl r(x: number)\n:merge a\n:diff a";
    on_paths(script).is(1, "edge\t2\n", &["<stdin>:6", "does not declare"]);
}

#[test]
fn a_diff_covers_relations_that_only_one_version_has() {
    let script = ":fork a\n.decl loop(x: number)\nloop(x) :- path(x, x).\n+edge(3, 3).\n-edge(1, 2).\n\
                  :diff main\n:switch main\n:diff a loop";
    let shown =
        "+edge\t3\t3\n+loop\t3\n+path\t3\t3\n-edge\t1\t2\n-path\t1\t2\n-path\t1\t3\n-loop\t3\n";
    on_paths(script).is(0, shown, &[]);
}

/// The model knows no ancestors: a version is the set of changes that it has heard of.
/// Detours that are undone or dropped must leave no trace.
#[test]
fn merges_apply_each_change_once() {
    #[derive(Clone, Default)]
    struct Heard {
        inserted: BTreeSet<usize>,
        retracted: BTreeSet<usize>,
    }
    for seed in 0..20 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let (mut script, mut shown) = (".decl n(x: number)\n:fork v0\n".to_owned(), String::new());
        let mut versions = vec![Heard::default()];
        for step in 0..200 {
            let (at, other) = (dice.usize(..versions.len()), dice.usize(..versions.len()));
            let mut next = versions[at].clone();
            script += &format!(":switch v{at}\n");
            match (dice.u8(..8), dice.choice(&next.inserted - &next.retracted)) {
                (0, _) if versions.len() < 5 => {
                    script += &format!(":fork v{}\n", versions.len());
                    versions.push(next.clone());
                }
                (1..=3, _) => {
                    script += &format!(":merge v{other}\n");
                    next.inserted.extend(&versions[other].inserted);
                    next.retracted.extend(&versions[other].retracted);
                }
                (4 | 5, Some(fact)) => {
                    script += &format!("-n({fact}).\n");
                    next.retracted.insert(fact);
                }
                _ => {
                    script += &format!("+n({step}).\n");
                    next.inserted.insert(step);
                }
            }
            match dice.u8(..8) {
                0 => script += &format!(":merge v{other}\n+n(-1).\n:undo\n:undo\n"),
                1 => script += &format!(":fork t\n:merge v{other}\n:switch v{at}\n:drop t\n"),
                _ => {}
            }
            script += "?- n(x).\n";
            shown.extend(
                (&next.inserted - &next.retracted)
                    .iter()
                    .map(|n| format!("{n}\n")),
            );
            versions[at] = next;
        }
        run(&folder(""), "", script).is(0, &shown, &[]);
    }
}

#[test]
fn files_are_loaded_and_written_whole_or_not_at_all() {
    let dir = folder(PATHS);
    fs::write(dir.path("bad"), "7\t8\nx\ty\n").unwrap();
    let script = ":write path \"my paths\"\n:load edge .//my paths\n:load edge bad\n\
                  :write path no/file\n:write path .\n:size edge";
    run(&dir, "p.dl", script).is(
        1,
        "edge\t3\n",
        &["bad:2", "<stdin>:3", "no/file", "is a directory"],
    );
    let script = ".decl r(x: number)\nr(1 / (x - 1)) :- edge(x, _).\n:write r edge.facts";
    run(&dir, "p.dl", script).is(1, "", &["<stdin>:3"]);
    assert_eq!(fs::read(dir.path("edge.facts")).unwrap(), b"1\t2\n2\t3\n");
    assert_eq!(fs::read_dir(&dir.0).unwrap().count(), 5);
}

#[test]
fn a_reload_keeps_given_facts_and_what_was_typed_and_still_checks() {
    let dir = folder(&format!("{PATHS}.decl old(x: number) old(1)."));
    let typed = ".decl start(x: number) start(5).\nstart(x) :- old(x).\nstart(x) :- path(x, 4).\n\
                 +start(9).\n-start(5).\n+edge(3, 4).\n-edge(1, 2).";
    let child = start(&dir, typed);
    let program = PATHS.replace(
        "path(x, z) :- path(x, y), edge(y, z).",
        ".decl new(x: number) input",
    );
    fs::write(dir.path("p.dl"), program).unwrap();
    fs::write(dir.path("new.facts"), "6\n").unwrap();
    let run = finish(
        child,
        ":reload\n?- start(x).\n?- path(x, y).\n?- new(x).\n:reload",
    );
    run.is(0, "3\n9\n2\t3\n3\t4\n6\n", &["<stdin>:2", "`old`"]);
    assert_eq!(run.stderr.matches("warning").count(), 1);
}

#[test]
fn each_typed_input_is_read_and_no_earlier_one_again() {
    let dir = folder(PATHS).with("more.facts", "7\t8\n");
    let script = "-edge(1, 2).\n.input edge(filename=\"more.facts\")\n?- edge(x, _).";
    run(&dir, "p.dl", script).is(0, "2\n7\n", &[]);
    run(&dir, "p.dl", ".input edge(IO=stdin)").is(1, "", &["the shell"]);
}

#[test]
fn a_reload_follows_the_inputs_and_loses_nothing_that_is_still_given() {
    let dir = Folder::new(".decl r(x: number) .input r r(1). r(2). r(3).")
        .with("r.facts", "1\n4\n5\n6\n")
        .with("next.facts", "x\n1\n6\n7\n");
    let child = start(&dir, "+r(2).\n+r(5).\n-r(6).\n+r(9).");
    let program = ".decl r(x: number) .input r(filename=\"next.facts\", headers=true)";
    fs::write(dir.path("p.dl"), program).unwrap();
    finish(child, ":reload\n?- r(x).\n:versions").is(0, "1\n2\n5\n7\n9\nmain\n", &[]);
}

#[test]
fn what_a_reload_must_drop_stays_in_another_version() {
    let dir = Folder::new(".decl r(x: number) .input r").with("r.facts", "1\n");
    let child = start(&dir, "+r(2).");
    fs::write(dir.path("p.dl"), ".decl r(x: symbol) .input r").unwrap();
    let script = ":reload\n?- r(x).\n:switch main~1\n?- r(x).";
    finish(child, script).is(0, "1\n1\n2\n", &["`main~1`"]);
}

#[test]
fn a_file_is_written_and_loaded_as_its_extension_says() {
    let dir = folder(PATHS);
    let script =
        ":write edge e.json\n:write edge e.tsv.gz\n-edge(1, 2).\n:load edge e.json\n:size edge";
    run(&dir, "p.dl", script).is(0, "edge\t2\n", &[]);
    assert_eq!(dir.rows("e.json"), ["[2, 3]]", "[[1, 2],"]);
    assert!(
        fs::read(dir.path("e.tsv.gz"))
            .unwrap()
            .starts_with(b"\x1f\x8b")
    );
}

#[test]
fn a_closed_pipe_skips_no_later_write() {
    let dir = folder(PATHS).with("script", ":size edge\n:write path kept");
    let (_, writer) = std::io::pipe().unwrap();
    let script = fs::File::open(dir.path("script")).unwrap();
    let output = dir
        .command("--shell p.dl")
        .stdin(script)
        .stdout(writer)
        .output();
    Run::from(output.unwrap()).quiet();
    assert_eq!(dir.rows("kept"), crate::CLOSURE);
}

#[test]
fn carriage_returns_alone_end_the_lines_of_a_program_but_not_of_a_script() {
    let program = format!("// Paths.\n#define N 1\n{PATHS}// More.\nedge(N, 9).\n");
    let dir = folder(&program.replace('\n', "\r"));
    run(&dir, "p.dl", ":size edge").is(0, "edge\t3\n", &[]);
    run(&dir, "p.dl", "// One.\r:size edge\r").is(1, "", &["carriage return"]);
}

#[test]
fn a_failed_reload_keeps_the_old_program() {
    let dir = folder(PATHS);
    let child = start(&dir, "");
    fs::write(dir.path("p.dl"), "oops(").unwrap();
    finish(child, ":reload\n:size path").is(1, "path\t3\n", &["p.dl:1", "<stdin>:3"]);
    run(&dir, "", ":reload").is(1, "", &["without a program"]);
}

#[test]
fn limits_apply_to_each_command() {
    for flag in ["--time-limit 0.5", "--memory-limit 64"] {
        let arguments = format!("p.dl -w {flag}");
        let script = "+n(0).\n+n(-1).\n?- n(x).";
        run(&folder(COUNTER), &arguments, script).is(1, "-1\n", &["limit", "p.dl:3", "<stdin>:1"]);
        run(&folder(&format!("{COUNTER}n(0).")), &arguments, script).is(3, "", &["limit"]);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_command_and_keeps_the_version() {
    let dir = folder(&format!("{COUNTER}n(-1)."));
    let fifo = dir.path("seed");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&fifo)
            .status()
            .unwrap()
            .success()
    );
    let mut child = start(&dir, "");
    writeln!(child.stdin.as_mut().unwrap(), ":load n seed").unwrap();
    // This waits until the shell opens the other end, and the command never ends by itself.
    fs::write(fifo, "0\n").unwrap();
    let kill = format!("kill -INT {}", child.id());
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    finish(child, "+n(-2).\n?- n(x).").is(1, "-2\n-1\n", &["cancelled", "<stdin>:3"]);
}

#[test]
fn an_instance_can_use_any_earlier_component() {
    let dir = folder(".comp Base { .decl n(x: number) n(1). }");
    let script = ".comp More : Base { n(2). }\n.init a = Base\n.init b = More\n:size a.n\n:reload\n:size b.n";
    run(&dir, "p.dl", script).is(0, "a.n\t1\nb.n\t2\n", &[]);
    run(&dir, "p.dl", ".comp Base {}").is(1, "", &["already taken", "<stdin>:1"]);
}

#[test]
fn only_rules_and_queries_use_an_inline_relation() {
    let dir = folder(
        ".decl n(x: number)
         .decl less(a: number, b: number) inline less(a, b) :- a < b.
         .decl copy(x: number) inline copy(x) :- n(x).",
    );
    for command in [
        ":size less",
        ":why less(1, 2)",
        "+copy(1).",
        "copy(1).",
        ":load copy edge.facts",
    ] {
        run(&dir, "-w p.dl", command).is(1, "", &["`inline`"]);
    }
    let script = ":fork other\n+n(1).\n:diff main\n?- copy(x), less(x, 2).";
    run(&dir, "-w p.dl", script).is(0, "+n\t1\n1\n", &[]);
}

#[test]
fn a_proof_has_no_equations_that_the_user_did_not_write() {
    let dir = folder(
        ".type P = [a: number, b: number] .decl p(p: P) p([1, 2]).
         .decl less(a: number, b: number) inline less(a, b) :- a < b.
         .decl r(x: number) r(x) :- p([x, y]), less(x, y).",
    );
    let proof = "r(1)  [p.dl:3]\n  p([1, 2])  [given]\n  1 < 2\n";
    run(&dir, "p.dl", ":why r(1)").is(0, proof, &[]);
}

#[test]
fn the_facts_of_a_proof_can_be_typed_back() {
    let dir = folder(".type T = Leaf {} | Node { t: T, x: float } .decl r(t: T)");
    for float in ["0.1", "-0.0", "0.00000001", "100000000000000000000.0"] {
        let fact = format!("r($Node($Leaf(), {float}))");
        run(&dir, "-w p.dl", format!("+{fact}.\n:why {fact}")).is(
            0,
            &format!("{fact}  [given]\n"),
            &[],
        );
    }
}

#[test]
fn the_absence_of_a_given_fact_is_explained() {
    let dir = folder(".decl r(x: number) r(1). r(2). r(a) <= r(b) :- b < a.");
    let report =
        "r(2) does not hold: it is given, but a merge, a choice or a subsumption keeps it out\n";
    run(&dir, "p.dl", ":whynot r(2)").is(0, report, &[]);
}

#[test]
fn relations_and_versions_are_listed() {
    let listed = "edge(from: number, to: number)\npath(from: number, to: number)\nyes()\nb\nmain\n";
    on_paths(":fork b\n.decl yes()\n:relations\n:versions").is(0, listed, &[]);
}

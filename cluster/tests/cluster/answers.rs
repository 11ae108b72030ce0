//! The answers are those of one process.
//!
//! For a longer search among random programs set `MODEL_SEED` and `MODEL_CASES`.

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use quickcheck::{Gen, QuickCheck, TestResult};
use trielog::{Database, Program};
use trielog_models::datalog::Case;
use trielog_models::datalog::command::{self, check_commands};

use crate::folder::{CLOSURE, COMMAND, FINELY, Folder, assert_mentions, rows, sorted};

#[test]
fn random_programs_agree_with_a_naive_evaluator() {
    static PLANS: Mutex<String> = Mutex::new(String::new());
    fn agrees(case: Case) -> TestResult {
        let flags = [
            "--processes 1".to_owned(),
            format!("--processes 2 {FINELY}"),
            "--processes 3 --block-bits 1 --copy-below 6".to_owned(),
        ];
        let commands = flags.map(|flags| {
            move |dir: &Path| {
                let mut command = Command::new(COMMAND);
                let ended = command
                    .args(flags.split(' '))
                    .args(["p.dl", "--plan", "-w"])
                    .current_dir(dir)
                    .output()
                    .unwrap();
                let said = String::from_utf8_lossy(&ended.stderr);
                PLANS.lock().unwrap().push_str(&said);
                ended
                    .status
                    .success()
                    .then_some(())
                    .ok_or(said.into_owned())
            }
        });
        let commands = commands.each_ref().map(|it| it as command::Command<'_>);
        check_commands(&case, &commands).map_or_else(TestResult::error, |_| TestResult::passed())
    }

    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let cases = setting("MODEL_CASES", 100);
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, setting("MODEL_SEED", 1)))
        .tests(cases)
        .max_tests(cases)
        .quickcheck(agrees as fn(Case) -> TestResult);
    let plans = PLANS.lock().unwrap();
    for choice in [
        "routes its",
        "keeps its",
        "  replica ",
        "  stage ",
        "total#",
        "runs on process 0",
    ] {
        assert!(plans.contains(choice), "no plan has {choice:?}");
    }
}

#[test]
fn values_that_rules_make_meet_on_one_process() {
    let folder = Folder::new(
        r#".type List = [head: symbol, tail: List]
           .type Tree = Leaf {} | Named { name: symbol } | Pair { left: Tree, list: List }
           .decl n(x: number) .input n
           .decl big(x: number) big(x * 1000000007) :- n(x).
           .decl name(x: number, s: symbol) name(x, cat("n", to_string(x % 17))) :- n(x).
           .decl list(x: number, l: List)
           list(0, nil). list(x + 1, [s, l]) :- list(x, l), name(x, s).
           .decl tree(t: Tree, x: number) .output tree
           tree($Pair($Named(s), [s, nil]), x) :- name(x, s). tree($Leaf(), x) :- n(x).
           .decl alike(x: number, y: number) .output alike, list, big
           alike(x, y) :- tree(t, x), tree(t, y), t != $Leaf().
           .decl unused(s: symbol) .output unused
           unused(s) :- n(x), s = cat("n", to_string(x)), !name(_, s)."#,
    );
    folder.write("n.facts", rows(90, |n| n.to_string()));
    for processes in 1..=3 {
        folder
            .run(&format!("p.dl --processes {processes} {FINELY}"))
            .succeeded();
        folder.assert_right_outputs();
    }
}

#[test]
fn inputs_get_the_codes_that_one_reader_gives() {
    let folder = Folder::new(
        ".decl a(s: symbol, n: number, t: symbol) .input a .output a
         .decl code(s: symbol, n: number) .output code
         code(s, ord(s)) :- a(s, _, _) ; a(_, _, s).",
    );
    let regular = rows(3000, |n| {
        format!("s{}\t{}\tt{}", n * 7 % 1999, n << 33, n % 501)
    });
    // The first is split among the processes. For the others they start over, late or at once.
    let padded = format!("{regular}x\t 5\ty\n{}", rows(50, |n| format!("u{n}\t1\tv")));
    for text in [regular.trim_end(), &padded, "s\t1\tt\n"] {
        folder.write("a.facts", text);
        folder.run("p.dl --processes 3").succeeded();
        folder.assert_right_outputs();
    }
}

#[test]
fn a_bad_row_is_reported_once_with_its_line() {
    let folder = Folder::new(CLOSURE);
    folder.write(
        "edge.facts",
        rows(3000, |n| {
            format!("{n}\t{}", if n == 2500 { "x" } else { "1" })
        }),
    );
    let ended = folder
        .run("p.dl --processes 3")
        .with_status(1, &["edge.facts:2501"]);
    assert_eq!(ended.err.matches("error").count(), 1, "{}", ended.err);
}

#[test]
fn the_leader_reads_standard_input_for_all() {
    let folder = Folder::new(
        ".decl a, b(x: symbol, y: symbol) .input a(IO=stdin) .input b .output c(IO=stdout) .printsize c
         .decl c(x: symbol, z: symbol) c(x, z) :- a(x, y), b(y, z).",
    );
    folder.write("stdin", rows(30, |n| format!("new{n}\tb{}", n % 10)));
    folder.write("b.facts", rows(10, |n| format!("b{n}\tz{n}")));
    let out = folder
        .run(&format!("p.dl --processes 3 {FINELY}"))
        .succeeded()
        .out;
    assert_mentions(&out, &["c\t30\n"]);
    let found = Vec::from_iter(
        sorted(&out)
            .into_iter()
            .filter(|row| row.starts_with("new")),
    );
    assert_eq!(found, sorted(&rows(30, |n| format!("new{n}\tz{}", n % 10))));
}

#[test]
fn every_format_is_written_from_all_processes() {
    let formats = [
        r#"filename="r.csv", headers=true, rfc4180=true"#,
        r#"filename="r.gz", compress=true"#,
        r#"IO=jsonfile, filename="r.json""#,
        r#"IO=parquet, filename="r.parquet""#,
        r#"IO=sqlite, dbname="r.db""#,
    ];
    let declaration = ".decl r(n: number, s: symbol)";
    let outputs = formats
        .map(|options| format!(".output r({options})"))
        .join("\n");
    let folder = Folder::new(&format!(
        r#"{declaration} r(n, cat("a,", to_string(n % 7))) :- n = range(0, 40000). {outputs}"#
    ));
    folder.run("p.dl --processes 2").succeeded();
    for options in formats {
        let program = Program::parse(format!("{declaration} .input r({options})")).unwrap();
        let mut db = Database::new(&program);
        db.load_inputs(folder.path()).unwrap();
        let mut found = Vec::from_iter(
            db.rows(&program.typed::<(i64, String)>("r").unwrap())
                .unwrap(),
        );
        found.sort();
        assert!(
            found
                .into_iter()
                .eq((0..40000).map(|n| (n, format!("a,{}", n % 7)))),
            "{options}"
        );
    }
}

#[test]
fn what_other_processes_find_wrong_is_reported() {
    let facts = ".decl n(x: number) n(x) :- x = range(0, 12).";
    for culprit in 1..=3 {
        let run = |rule: String| {
            let folder = Folder::new(&format!(
                "{facts} .decl r(x: number, s: symbol) .output r\n{rule}"
            ));
            folder.run(&format!("p.dl --processes 3 {FINELY}"))
        };
        run(format!(r#"r(x, "") :- n(x), 6 / (x - {culprit}) > 0."#))
            .with_status(1, &["p.dl:2", "division by zero"]);
        run(format!(
            r#"r(x, "a\tb") :- n(x), x > {culprit}, x < {culprit} + 2."#
        ))
        .with_status(1, &["will not read back"]);
    }
}

#[test]
fn more_processes_give_no_more_warnings() {
    let folder = Folder::new(
        r#".decl n, r(x: number) .output r n(x) :- x = range(0, 90).
           r(x) :- n(x), match(cat(to_string(x), "["), "")."#,
    );
    for processes in [1, 3] {
        let ended = folder.run(&format!("p.dl --processes {processes} {FINELY}"));
        assert_eq!(ended.succeeded().err.matches("warning: ").count(), 20);
    }
}

#[test]
fn an_output_may_not_drop_rows_of_the_input_that_it_replaces() {
    let folder = Folder::new(
        r#".decl a, b(x: number) .input a(filename="b.csv") .output b
           b(x) :- a(x), x != DROPPED. b(99)."#,
    );
    folder.write("b.csv", rows(20, |n| n.to_string()));
    let run = |dropped| folder.run(&format!("p.dl -M DROPPED={dropped} --processes 3 {FINELY}"));
    run(7).with_status(1, &["its rows would be lost"]);
    run(70).succeeded();
    assert_eq!(folder.read("b.csv").lines().count(), 21);
}

#[test]
fn four_processes_finish_under_a_cap_that_stops_one() {
    let folder = Folder::new(
        ".decl n(x: number) n(x) :- x = range(0, 3600).
         .decl pair(x: number, y: number) .printsize pair
         pair(x, (x + y) * 64) :- n(x), n(y).",
    );
    let run = |processes| folder.run(&format!("p.dl --memory-limit 125 --processes {processes}"));
    run(1).with_status(3, &["memory limit"]);
    assert_eq!(run(4).succeeded().out, "pair\t12960000\n");
}

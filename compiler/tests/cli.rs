//! The `trielogc` command, as a user meets it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const SUM: &str = "@main(a: int, b: int) {\n  c: int = add a b;\n  d: int = add b a;\n  e: int = div c d;\n  print c e;\n}\n";

const FILES: &[(&str, &str)] = &[
    ("sum.bril", SUM),
    (
        "renamed.bril",
        "@main(x: int, y: int) {\n  q: int = add x y;\n  p: int = add y x;\n  r: int = div p q;\n  print p r;\n}\n",
    ),
    (
        "other.bril",
        "@main(a: int, b: int) {\n  c: int = add a b;\n  d: int = add b a;\n  e: int = mul c d;\n  print c e;\n}\n",
    ),
    ("endless.ir", "fun @main() { jump again again: jump again }"),
    ("wrong.ir", "fun @main() {\n  print(x)\n  jump ret\n}\n"),
    (
        "block.ir",
        "fun @main() { let b = block.0(1) print(b) jump ret }",
    ),
    ("false.rules", "add(x, 0) = x.\n  sub(x, y) = sub(y, x).\n"),
    ("sum.txt", SUM),
    ("mainless.bril", "@f {\n}\n"),
];

struct Folder(TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        FILES
            .iter()
            .for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn pipe(&self, line: &str, input: &[u8]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trielogc"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    fn run(&self, line: &str) -> Ran {
        self.pipe(line, b"")
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn trielogc(line: &str) -> Ran {
    Folder::new().run(line)
}

#[test]
fn run_prints_the_output_and_counts_instructions() {
    let plain = trielogc("run -O0 sum.bril --profile -- 3 -5");
    assert_eq!((plain.status, &*plain.out), (0, "-2 1\n"));
    assert!(plain.err.starts_with("total_dyn_inst: 4\n"), "{plain:?}");
    let optimised = trielogc("run sum.bril -- 3 -5");
    assert_eq!(
        (optimised.status, optimised.out, &*optimised.err),
        (0, plain.out, "")
    );
}

#[test]
fn the_largest_budgets_are_taken() {
    let most = usize::MAX;
    let ran = trielogc(&format!(
        "run sum.bril --inline-budget {most} --lift-budget {most} -- 3 -5"
    ));
    assert_eq!((ran.status, &*ran.out), (0, "-2 1\n"), "{ran:?}");
}

#[test]
fn the_name_of_the_output_tells_its_form() {
    let folder = Folder::new();
    for (name, form) in [
        ("o.ir", "ir"),
        ("o.ir.json", "ir-json"),
        ("o.json", "bril-json"),
        ("o.txt", "bril"),
    ] {
        assert_eq!(folder.run(&format!("opt sum.bril -o {name}")).status, 0);
        let written = fs::read_to_string(folder.0.path().join(name)).unwrap();
        assert_eq!(
            written,
            folder.run(&format!("opt sum.bril --emit {form}")).out
        );
    }
}

#[test]
fn a_file_past_the_limit_of_size_is_refused() {
    let folder = Folder::new();
    for name in ["large.bril", "large.ml"] {
        let file = fs::File::create(folder.0.path().join(name)).unwrap();
        file.set_len(1 << 30).unwrap();
        let ran = folder.run(&format!("opt {name}"));
        let expected = format!("error: cannot read {name}: it is larger than 512 MiB\n");
        assert_eq!((ran.status, ran.err), (2, expected));
    }
}

#[test]
fn every_error_has_status_2_and_names_its_cause() {
    for (line, cause) in [
        ("run sum.bril -- 1 -1", "sum.bril:4:3: "),
        ("run sum.bril -- 1", "takes 2 arguments, found 1"),
        ("run endless.ir --fuel 100", "out of fuel"),
        ("opt wrong.ir", "wrong.ir:2:3: "),
        ("opt absent.ir", "cannot read absent.ir"),
        ("opt sum.txt", "give `--from`"),
        ("opt mine.rules", "goes after `--rules`"),
        ("opt sum.bril other.bril", "more than one file"),
        ("run sum.bril 3 4", "arguments go after `--`"),
        ("opt sum.bril -o sum.ml", "OCaml is only read"),
        (
            "run mainless.bril",
            "mainless.bril:1:1: there is no function `main`",
        ),
        (
            "opt sum.bril --passes eta,nonsense",
            "no pass or pipeline is called `nonsense`",
        ),
        ("rules false.rules", "false.rules:2:3: this rule is false"),
        (
            "run sum.bril --rules false.rules -- 1 2",
            "false.rules:2:3: ",
        ),
        ("rules absent.rules", "cannot read absent.rules"),
        ("opt sum.bril --rules -", "not stdin"),
        ("opt sum.bril -O7", "`O7`"),
        ("opt sum.bril --no-table nonsense", "nonsense"),
        (
            "opt sum.bril -o absent/out.bril",
            "cannot write absent/out.bril",
        ),
        ("opt block.ir -O0 --emit bril", "block.ir:1:"),
        ("diff sum.bril wrong.ir", "wrong.ir:2:3: "),
        ("experiment drop absent.ir", "cannot read absent.ir"),
        (
            "experiment drop sum.bril --dot a.dot",
            "only for the experiment `deps`",
        ),
        ("experiment drop sum.bril --timeout 0", "a positive number"),
        (
            "experiment bisect sum.bril --edit undo",
            "expected `drop STAGE`",
        ),
    ] {
        let ran = trielogc(line);
        assert!(
            ran.status == 2 && ran.out.is_empty() && ran.err.contains(cause),
            "{line}: {ran:?}"
        );
    }
    let ran = Folder::new().pipe("opt - --from ir", b"\n \xff");
    assert_eq!(ran.err, "error: <stdin>:2:2: this is not UTF-8\n");
}

#[test]
fn a_failure_leaves_the_output_file_as_it_was() {
    let folder = Folder::new();
    assert_eq!(
        folder
            .run("opt block.ir -O0 --emit bril -o sum.bril")
            .status,
        2
    );
    assert_eq!(folder.read("sum.bril"), SUM);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), FILES.len());
}

#[test]
fn every_form_can_be_written_and_run() {
    let folder = Folder::new();
    for (form, file) in [
        ("bril", "a.bril"),
        ("bril-json", "a.json"),
        ("ir", "a.ir"),
        ("ir-json", "a.ir.json"),
    ] {
        assert_eq!(
            folder
                .run(&format!("opt sum.txt --from bril --emit {form} -o {file}"))
                .status,
            0
        );
        assert_eq!(
            folder.run(&format!("run -O0 {file} -- 3 4")).out,
            "7 1\n",
            "{form}"
        );
    }
    for file in ["a.json", "a.ir.json"] {
        assert_eq!(
            folder
                .pipe("run - -- 3 4", folder.read(file).as_bytes())
                .out,
            "7 1\n"
        );
    }
}

#[test]
fn a_pipeline_can_be_run_piece_by_piece_through_json() {
    let folder = Folder::new();
    let mut json = folder.run("opt sum.bril -O0 --emit ir-json").out;
    let timed = folder.run("opt sum.bril --time-passes --emit ir");
    let passes: Vec<&str> = timed
        .err
        .lines()
        .filter_map(|line| line.split(' ').next())
        .take_while(|&name| name != "total")
        .collect();
    assert!(passes.contains(&"simplify"), "{timed:?}");
    for pass in passes {
        json = folder
            .pipe(&format!("opt - --passes {pass}"), json.as_bytes())
            .out;
    }
    assert_eq!(
        folder.pipe("opt - -O0 --emit ir", json.as_bytes()).out,
        timed.out
    );
}

#[test]
fn an_extension_may_be_in_upper_case() {
    let folder = Folder::new();
    let mut from = "sum.bril";
    for (to, start) in [
        ("A.JSON", "{"),
        ("B.BRIL", "@main"),
        ("C.IR", "ir 2 bril"),
        ("D.Ir.Json", "{\"ir\":"),
    ] {
        let ran = folder.run(&format!("opt -O0 {from} -o {to}"));
        assert!(
            ran.status == 0 && folder.read(to).starts_with(start),
            "{to}: {ran:?}"
        );
        assert_eq!(folder.run(&format!("run {to} -- 1 2")).out, "3 1\n");
        from = to;
    }
}

#[test]
fn a_pass_reuses_the_analyses_of_a_function_whose_edges_have_not_changed() {
    let requests = |passes| {
        let ran = trielogc(&format!("opt sum.bril --time-passes --passes {passes}"));
        ran.err.lines().last().unwrap().to_owned()
    };
    assert_eq!(requests("regroup"), "analyses: 2 computed, 0 reused");
    assert_eq!(
        requests("regroup,freeze,regroup,dead-stores"),
        "analyses: 2 computed, 2 reused"
    );
}

#[test]
fn print_after_shows_the_stages_that_it_names() {
    let ran = trielogc("opt sum.bril --passes eta,simplify,eta --print-after eta");
    let headings: Vec<&str> = ran
        .err
        .lines()
        .filter(|line| line.starts_with('#'))
        .collect();
    assert_eq!(headings, ["# after eta (stage 1)", "# after eta (stage 3)"]);
}

#[test]
fn diff_shows_only_meaning_and_exits_as_diff_does() {
    let same = trielogc("diff sum.bril renamed.bril");
    assert_eq!((same.status, &*same.out), (0, ""));
    assert_eq!(
        trielogc("diff sum.bril renamed.bril --keep-names").status,
        1
    );
    let different = trielogc("diff sum.bril other.bril -U0");
    assert!(
        different.status == 1
            && different
                .out
                .starts_with("--- sum.bril\n+++ other.bril\n@@"),
        "{different:?}"
    );
    assert_eq!(
        different
            .out
            .lines()
            .filter(|line| line.starts_with("+ "))
            .count(),
        2
    );
}

#[test]
fn completions_cover_the_commands_and_their_flags() {
    let script = trielogc("completions bash").out;
    assert!(script.contains("idempotence") && script.contains("--verify-each"));
}

/// The listing makes a change of flags show in review. `UPDATE_EXPECT=1` rewrites it.
#[test]
fn the_flags_are_the_listed_ones() {
    let top = trielogc("--help").out;
    let commands = top.split_once("Commands:\n").unwrap().1.lines();
    let names = commands.map_while(|line| line.split_whitespace().next());
    let pages = names.map(|name| format!("\n{}", trielogc(&format!("help {name}")).out));
    let listing = Path::new(env!("CARGO_MANIFEST_DIR")).join("../checks/surface/trielogc-help.txt");
    expect_test::expect_file![listing].assert_eq(&(top.clone() + &pages.collect::<String>()));
}

/// The named column of an experiment on the file tests and on `stages/`, by the label of each row.
fn findings(experiment: &str, heading: &str) -> Vec<(String, String)> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let entries = |folder: PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let files = entries(tests.join("files"))
        .chain([tests.join("stages")])
        .flat_map(entries);
    let output = Command::new(env!("CARGO_BIN_EXE_trielogc"))
        .args([
            "experiment",
            experiment,
            "--fuel",
            "100000",
            "--timeout",
            "600",
        ])
        .args(files.filter(|file| {
            file.extension()
                .is_some_and(|it| it == "ir" || it == "bril")
        }))
        .output()
        .unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && !notes.contains("the pipeline as it is breaks"),
        "{notes}"
    );
    let table = String::from_utf8(output.stdout).unwrap();
    let rows: Vec<Vec<&str>> = table
        .lines()
        .map(|line| line.split('\t').collect())
        .collect();
    let column = rows[0].iter().position(|it| *it == heading).unwrap();
    assert!(rows.len() > 1);
    rows[1..]
        .iter()
        .map(|row| (row[0].into(), row[column].into()))
        .collect()
}

#[test]
fn every_stage_of_o2_is_missed_when_it_is_dropped() {
    let mut stages = findings("drop", "finding");
    stages.retain(|(_, finding)| finding != "missed");
    assert_eq!(
        stages,
        [],
        "add a program to tests/stages, or remove the stage"
    );
}

#[test]
fn the_passes_of_o2_do_as_they_declare() {
    for (experiment, heading) in [("deps", "undeclared"), ("invariants", "wrongly declared")] {
        let mut passes = findings(experiment, heading);
        passes.retain(|(_, faults)| !faults.is_empty());
        assert_eq!(passes, []);
    }
}

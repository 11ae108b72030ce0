//! The command, from its arguments to its files and its exit status.

#![cfg(feature = "cli")]

use std::fs;
use std::process::{Command, Output};

use expect_test::expect;
use tempfile::TempDir;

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

/// A working directory that holds the program `p.dl` and an empty folder `out`.
struct Folder(TempDir);

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new(program: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.0.path().join("out")).unwrap();
        folder.with("p.dl", program)
    }

    fn paths() -> Self {
        Self::new(PATHS).with("edge.facts", EDGES)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trielog"));
        command.current_dir(&self.0);
        command.args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// The sorted lines of a file.
    fn rows(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.0.path().join(name)).unwrap();
        let mut rows: Vec<String> = text.split_terminator('\n').map(String::from).collect();
        rows.sort();
        rows
    }

    /// The sorted names in `out`, hidden ones included.
    fn outputs(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join("out")).unwrap();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    /// The standard output of a run that succeeded with nothing on standard error.
    #[track_caller]
    fn quiet(self) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""));
        self.stdout
    }

    /// The standard error of a run that ended with `status` and printed no result.
    #[track_caller]
    fn failed(self, status: i32) -> String {
        assert_eq!(
            (self.status, &*self.stdout),
            (Some(status), ""),
            "{}",
            self.stderr
        );
        self.stderr
    }
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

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
    assert_mentions(&folder.run("--help").quiet(), &["--fact-dir", "one thread"]);
    let version = format!("trielog {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(folder.run("--version").quiet(), version);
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
    let folder = Folder::new(PATHS).with("edge.facts", "1\t2\n2\t3\t0.5\n");
    let run = folder.run("p.dl");
    assert_eq!((run.status, &*run.stdout), (Some(0), "path\t3\n"));
    assert_mentions(&run.stderr, &["warning", "edge.facts:2:5"]);
    assert_eq!(folder.run("p.dl -w").quiet(), "path\t3\n");
}

#[test]
fn a_failed_evaluation_leaves_the_outputs_as_they_were() {
    let program = format!("{PATHS}.decl q(x: number)\n.output q\nq(6 / (x - 2)) :- path(x, _).\n");
    let folder = Folder::new(&program)
        .with("edge.facts", EDGES)
        .with("out/path.csv", "old\n");
    assert_mentions(&folder.run("p.dl -D out").failed(1), &["zero", "p.dl:10:"]);
    assert_eq!(folder.outputs(), ["path.csv"]);
    assert_eq!(folder.rows("out/path.csv"), ["old"]);
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_outputs_as_they_were() {
    let edges: String = (0..200).map(|n| format!("{n}\t{}\n", n + 1)).collect();
    let folder = Folder::new(&format!(
        ".decl first(x: number)\n.output first\nfirst(1).\n{PATHS}"
    ))
    .with("edge.facts", edges)
    .with("out/first.csv", "old\n");
    // A limit on file size stands in for a disk that fills up during the second file.
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$0\" p.dl -D out"]);
    limited
        .arg(env!("CARGO_BIN_EXE_trielog"))
        .current_dir(&folder.0);
    let error = Run::from(limited.output().unwrap()).failed(1);
    assert_mentions(&error, &["cannot write out/path.csv", "too large"]);
    assert_eq!(folder.outputs(), ["first.csv"]);
    assert_eq!(folder.rows("out/first.csv"), ["old"]);
}

#[test]
fn the_destination_is_checked_before_any_facts_are_read() {
    let folder = Folder::new(PATHS).with("out/path.csv/inner", "");
    for (arguments, cause) in [
        ("p.dl -D absent", "output directory absent"),
        ("p.dl -D p.dl", "not a directory"),
        ("p.dl -D out", "path.csv: is a directory"),
    ] {
        assert_mentions(&folder.run(arguments).failed(1), &[cause]);
    }
}

#[test]
fn outputs_get_the_permissions_of_any_new_file() {
    let folder = Folder::paths();
    folder.run("p.dl").quiet();
    let permissions = |name| {
        fs::metadata(folder.0.path().join(name))
            .unwrap()
            .permissions()
    };
    assert_eq!(permissions("path.csv"), permissions("edge.facts"));
}

#[test]
fn a_closed_pipe_is_quiet_and_loses_no_file() {
    let folder = Folder::paths();
    for arguments in ["p.dl -D-", "p.dl -D out"] {
        let (_, writer) = std::io::pipe().unwrap();
        Run::from(folder.command(arguments).stdout(writer).output().unwrap()).quiet();
    }
    assert_eq!(folder.rows("out/path.csv"), CLOSURE);
}

#[test]
fn a_pipe_that_closes_among_the_rows_is_quiet() {
    use std::io::Read;
    use std::process::Stdio;

    let edges: String = (0..500).map(|n| format!("{n}\t{}\n", n + 1)).collect();
    let folder = Folder::new(PATHS).with("edge.facts", edges);
    let mut command = folder.command("p.dl -D-");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let start = child.stdout.take().unwrap().read_exact(&mut [0; 1000]);
    Run::from(child.wait_with_output().unwrap()).quiet();
    start.unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Folder::paths().command("p.dl -D-").stdout(full).output();
    assert_mentions(&Run::from(output.unwrap()).failed(1), &["standard output"]);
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
    let rows = run.stderr.lines().skip(1);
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
fn limits_hold_while_facts_are_read() {
    let stderr = Folder::paths().run("p.dl --memory-limit 1").failed(3);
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

//! Runs the examples in the README and in the pages about the command and its language.
//!
//! Each test accounts for every block of its page, so a new block fails until it is run here too.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::folder::{Folder, Run, assert_mentions, repository};
use crate::{EDGES, PATHS};

/// The language and the text of each fenced block.
fn fenced(page: &str) -> Vec<(String, String)> {
    let page = fs::read_to_string(repository().join(page)).unwrap();
    let blocks = page.split("\n```").skip(1).step_by(2);
    let parts = blocks.map(|block| block.split_once('\n').unwrap());
    parts
        .map(|(language, text)| (language.to_owned(), format!("{text}\n")))
        .collect()
}

/// The text of each fenced block.
#[track_caller]
fn blocks<const N: usize>(page: &str) -> [String; N] {
    let texts: Vec<String> = fenced(page).into_iter().map(|(_, text)| text).collect();
    texts.try_into().expect("a name for each block")
}

/// Runs a shell script in `dir`, which is also its home, with the command on its path.
fn sh(dir: impl AsRef<Path>, script: &str) -> Run {
    let folder = Path::new(env!("CARGO_BIN_EXE_trielog")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command.args(["-e", "-o", "pipefail", "-c", script]);
    command.current_dir(&dir);
    command.env("PATH", path).env("HOME", dir.as_ref());
    command.output().unwrap().into()
}

fn in_example(script: &str) -> Run {
    sh(repository().join("examples/reachability"), script)
}

/// Checks that each command after `$ ` succeeds, and prints the lines below it. Those that start
/// with a prompt, such as `main> ` or `main| `, are its input.
#[track_caller]
fn assert_transcript(dir: &Path, transcript: &str) {
    for command in transcript.strip_prefix("$ ").unwrap().split("\n$ ") {
        let mut lines = command.lines();
        let call = lines.next().unwrap();
        let (mut input, mut shown) = (String::new(), String::new());
        for line in lines {
            match line.split_once("> ").or(line.split_once("main| ")) {
                Some((_, typed)) => input += &format!("{typed}\n"),
                None => shown += &format!("{line}\n"),
            }
        }
        let printed = sh(dir, &format!("{call} <<'END'\n{input}END")).quiet();
        assert_eq!(printed, shown, "{call}");
    }
}

/// The answers to `query`, after any warnings about the program.
#[track_caller]
fn answers(folder: &Folder, query: &str) -> String {
    folder
        .feed("p.dl -w --shell", format!("?- {query}."))
        .quiet()
}

/// Checks that a synopsis names only flags that there are.
#[track_caller]
fn assert_synopsis(synopsis: &str) {
    let words = synopsis.split([' ', '[', '\n']);
    let flags: Vec<&str> = words.filter(|word| word.starts_with('-')).collect();
    assert!(!flags.is_empty());
    assert_mentions(&Folder::paths().run("--help").quiet(), &flags);
}

#[test]
fn the_readme() {
    // Python's own tests run its block.
    let [run, shown, test, install, complete, _python] = blocks("README.md");
    let cargo = "cargo run --release -p trielog --no-default-features --features cli --";
    let run = run.replace(cargo, "trielog");
    assert_eq!(sh(repository(), &run).quiet(), shown);
    assert_eq!(test, "cargo test\n");

    // Installing would build everything again, so this only checks that each path has a command.
    for line in install.lines() {
        let path = line.strip_prefix("cargo install --locked --path ").unwrap();
        let manifest = fs::read_to_string(repository().join(path).join("Cargo.toml"));
        assert_mentions(&manifest.unwrap(), &["[[bin]]"]);
    }

    let home = Folder::paths();
    sh(&home.0, &complete).quiet();
    let script = home.rows(".local/share/bash-completion/completions/trielog");
    assert_mentions(&script.concat(), &["--fact-dir"]);
}

#[test]
fn the_page_on_the_command() {
    let [
        synopsis,
        functor,
        c,
        link,
        stateful,
        cpp,
        build,
        frame,
        typo,
        limit,
        plan,
        profile,
    ] = blocks("docs/datalog/command.md");
    assert_synopsis(&synopsis);

    let caller = format!("{functor}.decl r(x: float) .output r r(@scale(1.5, 3)).");
    let folder = Folder::new(&caller).with("scale.c", c);
    sh(&folder.0, &link).quiet();
    assert_eq!(folder.rows("r.csv"), ["4.5"]);

    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        let rule = r#".decl r(l: List) .output r r(@prefixed("un", ["do", ["tie", nil]]))."#;
        let folder = Folder::new(&format!("{stateful}{rule}")).with("prefixed.cpp", cpp);
        sh(&folder.0, &build).quiet();
        assert_eq!(folder.rows("r.csv"), ["[undo, [untie, nil]]"]);
    }

    let folder = Folder::new(PATHS).with("edge.facts", "1\t2\n");
    assert_eq!(folder.run("p.dl -D-").quiet(), format!("path\t1\n{frame}"));

    let folder = Folder::new(&format!("{PATHS}path(x, y) :- egde(x, y)."));
    assert_eq!(folder.with("edge.facts", EDGES).run("p.dl").failed(1), typo);

    let folder = Folder::new(".decl n(x: number)\n.output n\nn(0).\nn(x + 1) :- n(x).\n");
    assert_eq!(folder.run("p.dl --time-limit 0.2").failed(3), limit);

    let report =
        |flag| in_example(&format!("trielog reachability.dl -F facts -D- {flag}")).warned();
    assert_mentions(&report("--plan"), &[&plan]);
    // The seconds vary, and so does the order of the rows.
    let timeless = |table: &str| {
        let mut rows: Vec<_> = table.lines().map(|row| row[9..].to_owned()).collect();
        rows.sort();
        rows
    };
    assert_eq!(timeless(&report("--profile")), timeless(&profile));
}

#[test]
fn the_page_on_moving_from_souffle() {
    let [link, run] = blocks("docs/datalog/souffle.md");
    let folder = Folder::paths();
    let include = "echo '#include <souffle/RamTypes.h>' | c++ -std=c++17 -x c++ -fsyntax-only -";
    let output = sh(&folder.0, &format!("{link}{run}{include}")).quiet();
    assert_eq!(output, "path\t3\n");
    assert_eq!(folder.rows("out/path.csv"), crate::CLOSURE);
}

#[test]
fn the_page_on_the_shell() {
    let [synopsis, what_if, queries, rules, proofs] = blocks("docs/datalog/shell.md");
    assert_synopsis(&synopsis);
    for transcript in [what_if, queries, rules, proofs] {
        assert_transcript(&repository().join("examples/reachability"), &transcript);
    }
}

/// Follows the page from top to bottom, as its reader does.
#[test]
fn the_tutorial() {
    let folder = tempfile::tempdir().unwrap();
    let blocks = fenced("docs/datalog/tutorial.md");
    let mut pieces = Vec::new();
    // The first block is the function that the tutorial analyses.
    for (language, text) in &blocks[1..] {
        match language.as_str() {
            "sh" => assert_eq!(sh(&folder, text).quiet(), ""),
            "prolog" => {
                pieces.push(text.as_str());
                fs::write(folder.path().join("check.dl"), pieces.join("\n")).unwrap();
            }
            "console" => assert_transcript(folder.path(), text),
            _ => panic!("nothing runs this block:\n{text}"),
        }
    }
}

#[test]
fn the_page_on_facts() {
    let [rows, options, refusal, json] = blocks("docs/datalog/facts.md");
    let folder = Folder::new(".decl r(a: symbol, b: symbol, n: number) .input r");
    assert_eq!(
        answers(&folder.with("r.facts", rows), "r(_, b, 10)"),
        "Iona\n"
    );

    let ferries =
        ".decl ferry, reachable(from: symbol, to: symbol) reachable(x, y) :- ferry(x, y).";
    let folder = Folder::new(&format!("{ferries}\n{options}"))
        .with("ferries.csv", "from,to\nOban,\"Mull\"\n");
    folder.run("p.dl").quiet();
    let written: serde_json::Value =
        serde_json::from_str(&folder.rows("reachable.json").concat()).unwrap();
    assert_eq!(written, serde_json::json!([{"from": "Oban", "to": "Mull"}]));

    let folder = Folder::new(&format!("{ferries} .input ferry .output ferry"))
        .with("facts/ferry.facts", "Oban\tMull\nMull,Iona\n");
    assert_eq!(folder.run("p.dl -F facts").failed(1), refusal);

    let lists =
        ".type L = [head: symbol, tail: L] .decl r(id: number, list: L) .input r(IO=jsonfile)";
    let folder = Folder::new(lists).with("r.json", json);
    assert_eq!(
        answers(&folder, "r(id, list)"),
        "1\t[a, nil]\n2\t[b, nil]\n"
    );
}

#[test]
fn the_page_on_the_preprocessor() {
    let [program] = blocks("docs/datalog/preprocessor.md");
    let graph =
        ".decl edge, near(a: number, b: number) near(9, 0). edge(x, x + 1) :- x = range(0, 9).";
    let folder = Folder::new(&program).with("graph.dl", graph);
    assert_eq!(answers(&folder, "near(x, _)"), "6\n7\n8\n9\n");
}

#[test]
#[cfg(feature = "sqlite")]
fn the_page_on_snapshots() {
    let [transcript, _doctest, measure] = blocks("docs/datalog/snapshots.md");
    assert_transcript(Folder::paths().0.path(), &transcript);
    let manifest = fs::read_to_string(repository().join("datalog/Cargo.toml")).unwrap();
    assert_mentions(&measure, &["--example snapshot-costs"]);
    assert_mentions(&manifest, &["name = \"snapshot-costs\""]);
}

#[test]
fn the_page_on_the_language() {
    let [packages, shapes, components, distances, lattice] = blocks("docs/datalog/language.md");
    let folder = Folder::new(&packages).with("depends.facts", "app\thttp\nhttp\ttls\n");
    folder.run("p.dl").quiet();
    assert_eq!(folder.rows("leaf.csv"), ["tls\t2"]);

    let with = |program: &str, facts: &str| Folder::new(&format!("{program}{facts}"));
    let folder = with(&shapes, r#"shape($Box(2, 3), ["lid", nil])."#);
    assert_eq!(answers(&folder, "area(name, size)"), "lid\t6\n");

    let folder = with(&components, r#"roads.edge("a", "b")."#);
    assert_eq!(answers(&folder, "roads.linked(x, y)"), "b\ta\n");

    let roads = r#"road("Oban", "Mull", 9). road("Oban", "Mull", 5). road("Mull", "Oban", 5)."#;
    assert_eq!(
        answers(&with(&distances, roads), "distance(town, km)"),
        "Mull\t5\nOban\t0\n"
    );

    let program = trielog::build::Builder::new()
        .text(format!(r#"{lattice} flags("n", 1). flags("n", 4)."#))
        .functor("union", |(a, b): (u64, u64)| a | b)
        .functor("common", |(a, b): (u64, u64)| a & b)
        .build();
    let flags = trielog::Database::new(&program.unwrap()).query::<u64>("flags(_, set)");
    assert_eq!(flags.unwrap().collect::<Vec<_>>(), [5]);
}

/// These pages show only rules, so this supplies the declarations and the facts.
#[test]
fn the_pages_on_the_internals() {
    let [closure] = blocks("docs/internals/fixpoint.md");
    let chain = ".decl edge, path(a: number, b: number) edge(1, 2). edge(2, 3). edge(3, 4).";
    let folder = Folder::new(&format!("{chain}\n{closure}"));
    assert_eq!(answers(&folder, "path(x, 4)"), "1\n2\n3\n");

    let [reach] = blocks("docs/internals/repair.md");
    let graph = ".decl start, reach(a: number) .decl edge(a: number, b: number) .output reach
        start(1). edge(1, 2). edge(2, 3). edge(3, 2). edge(3, 4). edge(1, 4).";
    let folder = Folder::new(&format!("{graph}\n{reach}"));
    let run = folder.feed("p.dl --shell", "-edge(1, 2).\n?- reach(x).\n");
    assert_eq!(run.quiet(), "1\n4\n");

    let [generation] = blocks("docs/internals/cluster.md");
    let family = ".decl edge, sg(a: number, b: number) sg(1, 2). edge(1, 3). edge(2, 4).";
    let folder = Folder::new(&format!("{family}\n{generation}"));
    assert_eq!(answers(&folder, "sg(x, y)"), "1\t2\n3\t4\n");

    // The plan is a sketch for sizes that the page makes up.
    let [load, _plan] = blocks("docs/internals/planner.md");
    let heap =
        ".decl holds(a: number, b: number) .decl load, field(a: number, b: number, c: number)
        load(1, 2, 3). holds(2, 4). field(4, 3, 5).";
    let folder = Folder::new(&format!("{heap}\n{load}"));
    assert_eq!(answers(&folder, "holds(1, o)"), "5\n");
}

/// They take minutes and need other engines, so this only checks that what they name exists.
#[test]
fn the_commands_that_repeat_the_measurements() {
    let pages = [
        "docs/performance.md",
        "docs/performance/datalog.md",
        "docs/performance/native.md",
        "docs/performance/optimiser.md",
        "docs/performance/trie.md",
        "docs/performance/typing.md",
        "docs/performance/updates.md",
    ];
    let page = pages.map(|page| fs::read_to_string(repository().join(page)).unwrap());
    let page = page.concat();
    let manifest = fs::read_to_string(repository().join("benches/Cargo.toml")).unwrap();
    for lead in ["--bin ", "--bench ", "target/release/"] {
        let names = page
            .split(lead)
            .skip(1)
            .filter_map(|rest| rest.split_whitespace().next());
        let names: Vec<&str> = names.filter(|name| !name.starts_with("trielog")).collect();
        assert!(!names.is_empty());
        for name in names {
            assert_mentions(&manifest, &[&format!("name = \"{name}\"")]);
        }
    }
}

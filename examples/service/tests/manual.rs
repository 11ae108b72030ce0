//! Runs the service as its page in the manual does.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

fn read(path: &str) -> String {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    std::fs::read_to_string(repository.join(path)).unwrap()
}

/// The blocks of the page that have this word after their fence.
fn blocks(language: &str) -> Vec<String> {
    let page = read("docs/datalog/service.md");
    let blocks = page.split("\n```").skip(1).step_by(2);
    let texts = blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    texts.map(|text| format!("{text}\n")).collect()
}

fn run(file: &Path, requests: &str) -> Output {
    let mut child = Command::new(env!("CARGO_BIN_EXE_trielog-service"))
        .arg(file)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(requests.as_bytes()));
        child.wait_with_output().unwrap()
    })
}

/// The replies in the order of their requests, and then the alerts as they came.
fn replies(file: &Path, requests: &str) -> String {
    let output = run(file, requests);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    let text = String::from_utf8(output.stdout).unwrap();
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    lines.sort_by_key(|line| {
        line.split(':')
            .next()
            .unwrap()
            .parse()
            .unwrap_or(usize::MAX)
    });
    lines.concat()
}

#[test]
fn the_sessions_of_the_page_give_its_replies() {
    let folder = tempfile::tempdir().unwrap();
    let texts = blocks("text");
    assert_eq!(texts.len(), 4);
    for session in texts.chunks(2) {
        assert_eq!(
            replies(&folder.path().join("state"), &session[0]),
            session[1]
        );
    }
}

#[test]
fn each_block_of_the_page_is_of_a_kind_that_is_tested() {
    let fences = read("docs/datalog/service.md").matches("\n```").count();
    let tested = ["text", "prolog", "rs"].map(blocks).concat();
    assert_eq!(2 * tested.len(), fences);
}

#[test]
fn the_page_quotes_the_source() {
    assert_eq!(blocks("prolog"), [read("examples/service/service.dl")]);
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let files = ["main", "requests"].map(|name| read(&format!("examples/service/src/{name}.rs")));
    let (source, quotes) = (words(&files.concat()), blocks("rs"));
    assert!(!quotes.is_empty());
    for quote in quotes {
        assert!(source.contains(&words(&quote)), "{quote}");
    }
}

#[test]
fn each_read_sees_the_commits_before_it_and_none_after() {
    let folder = tempfile::tempdir().unwrap();
    let (mut requests, mut expected) = (String::new(), String::new());
    for n in 1..=200 {
        requests += &format!("commit purge app, link app p{n}\nneeds app\n");
        expected += &format!("{}: revision {n}\n{}: p{n}\n", 2 * n - 1, 2 * n);
    }
    assert_eq!(replies(&folder.path().join("state"), &requests), expected);
}

#[test]
fn the_report_of_memory_shows_that_parts_are_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let links = Vec::from_iter((0..100).map(|n| format!("link p{n} p{}", n + 1))).join(",");
    let requests = format!("commit {links}\n{}memory\n", "needs p90\n".repeat(200));
    let report = replies(&folder.path().join("state"), &requests);
    assert!(
        report.contains("  depends\n") && !report.contains("  needs\n"),
        "{report}"
    );
}

#[test]
fn a_file_that_is_no_snapshot_is_refused_and_kept() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "notes").unwrap();
    let output = run(file.path(), "");
    assert!(!output.status.success() && !output.stderr.is_empty());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "notes");
}

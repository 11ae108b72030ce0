//! Runs every fenced block in the pages about `trielogc`, from top to bottom, in one folder a page.
//!
//! | Fence | Meaning |
//! |---|---|
//! | `sh` | A script, which must succeed. |
//! | `console` | Each line after `$ ` must print what follows it, which `UPDATE_EXPECT=1` rewrites. It must succeed, unless the next is `$ echo $?`. |
//! | `LANGUAGE NAME` | A file, which a later command must name. |

#[path = "../examples/own_pass.rs"]
mod own_pass;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};

const PAGES: [&str; 10] = [
    "bril",
    "compiler",
    "experiments",
    "ir",
    "lowering",
    "native",
    "ocaml",
    "passes",
    "peepholes",
    "primitives",
];

/// Set when this executable is to be the example, which saves a second build.
const AS_EXAMPLE: &str = "TRIELOG_TEST_AS_EXAMPLE";

/// The command by which a page shows the status of the one before.
const SHOW_STATUS: &str = "echo $?";

fn main() -> ExitCode {
    if env::var_os(AS_EXAMPLE).is_some() {
        return own_pass::main();
    }
    let version = Command::new("ocamlc").arg("-version").output();
    let has_ocaml = version.is_ok_and(|it| it.stdout.trim_ascii() == b"4.13.1");
    let skips_ocaml = !has_ocaml && env::var_os("CI").is_none();
    let trials = PAGES.map(|name| {
        let page = repository().join(format!("docs/compiler/{name}.md"));
        let text = fs::read_to_string(&page).unwrap();
        let needs_ocaml = blocks(&text).any(|block| block.contains(".ml "));
        let trial = Trial::test(name, move || {
            expect_test::expect_file![page].assert_eq(&run_page(&text));
            Ok(())
        });
        let builds = cfg!(all(target_arch = "x86_64", target_os = "linux"));
        trial.with_ignored_flag(
            cfg!(not(unix)) || name == "native" && !builds || needs_ocaml && skips_ocaml,
        )
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit_code()
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn blocks(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").skip(1).step_by(2)
}

/// The page, with what its commands print now.
fn run_page(page: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (folder, examples) = (folder.path(), Path::new("examples/compiler"));
    fs::create_dir_all(folder.join(examples)).unwrap();
    for entry in fs::read_dir(repository().join(examples)).unwrap() {
        let entry = entry.unwrap();
        fs::copy(entry.path(), folder.join(examples).join(entry.file_name())).unwrap();
    }
    let mut pieces: Vec<String> = page.split("```").map(String::from).collect();
    for (block, piece) in blocks(page).zip(pieces.iter_mut().skip(1).step_by(2)) {
        let (fence, text) = block.split_once('\n').unwrap();
        match fence.split(' ').collect::<Vec<_>>()[..] {
            ["sh"] => {
                let (status, printed) = shell(folder, text);
                assert_eq!(status, 0, "{text}{printed}");
            }
            ["console"] => *piece = format!("{fence}\n{}", run_transcript(folder, text)),
            [_, name] => {
                let is_named = page
                    .lines()
                    .any(|it| it.starts_with("$ ") && it.contains(name));
                assert!(is_named, "no command uses {name}");
                fs::write(folder.join(name), text).unwrap();
            }
            _ => panic!("nothing runs this block:\n{block}"),
        }
    }
    pieces.join("```")
}

/// The transcript, with what its commands print now.
fn run_transcript(folder: &Path, transcript: &str) -> String {
    let commands = transcript.lines().filter_map(|it| it.strip_prefix("$ "));
    let (mut commands, mut shown) = (commands.peekable(), String::new());
    while let Some(command) = commands.next() {
        let (status, printed) = shell(folder, command);
        shown += &format!("$ {command}\n{printed}");
        if commands.next_if_eq(&SHOW_STATUS).is_some() {
            shown += &format!("$ {SHOW_STATUS}\n{status}\n");
        } else {
            assert_eq!(status, 0, "{command}\n{printed}");
        }
    }
    shown
}

/// The exit status of the script, and all that it prints.
fn shell(folder: &Path, script: &str) -> (i32, String) {
    let example = format!("{AS_EXAMPLE}=1 \"$EXAMPLE\"");
    let script = script.replace("cargo run --example own_pass --", &example);
    let script = format!("exec 2>&1; trielogc() {{ \"$TRIELOGC\" \"$@\"; }}\n{script}");
    let output = Command::new("bash")
        .args(["-e", "-o", "pipefail", "-c", &script])
        .current_dir(folder)
        .env("TRIELOGC", env!("CARGO_BIN_EXE_trielogc"))
        .env("EXAMPLE", env::current_exe().unwrap())
        .output()
        .unwrap();
    (
        output.status.code().expect("no signal ends it"),
        String::from_utf8(output.stdout).unwrap(),
    )
}

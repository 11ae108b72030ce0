//! Soufflé's flags and pragmas.

use expect_test::expect_file;

use crate::folder::{Folder, assert_mentions, repository};
use crate::{CLOSURE, EDGES, PATHS};

/// A flag that goes or changes breaks some user's script.
#[test]
fn the_flags_are_the_listed_ones() {
    let help = Folder::paths().run("--help").quiet();
    expect_file![repository().join("checks/surface/trielog-help.txt")].assert_eq(&help);
}

#[test]
fn flags_that_change_no_result_are_accepted() {
    for flags in [
        "-c",
        "--compile",
        "-m * -z MinimiseProgramTransformer",
        "--magic-transform=path",
        "-C --compile-many --emit-statistics --index-stats --live-profile --profile-frequency",
        "-a log -W all --auto-schedule log --warn all --wno all --disable-transformers x",
        "--magic-transform-exclude path --inline-exclude path",
        "-P RamSIPS:max-bound",
    ] {
        assert_eq!(
            Folder::paths().run(&format!("p.dl {flags}")).quiet(),
            "path\t3\n"
        );
    }
}

#[test]
fn flags_that_are_lacking_say_what_to_use() {
    for (flag, advice) in [
        ("-o p", "no compile step"),
        ("-g p.cpp", "Rust library"),
        ("-t explain", ":why"),
        ("--show=transformed-ram", "--plan"),
    ] {
        assert_mentions(
            &Folder::paths().run(&format!("p.dl {flag}")).failed(2),
            &[advice],
        );
    }
}

#[test]
fn a_pragma_sets_a_flag_and_the_command_line_wins() {
    let pragmas = r#".pragma "fact-dir" "in" .pragma "output-dir" "out""#;
    let folder = Folder::new(&format!("{PATHS}{pragmas}"))
        .with("in/edge.facts", EDGES)
        .with("edge.facts", "");
    assert_eq!(folder.run("p.dl").quiet(), "path\t3\n");
    assert_eq!(folder.rows("out/path.csv"), CLOSURE);
    assert_eq!(folder.run("p.dl -F .").quiet(), "path\t0\n");
    assert_eq!(folder.run("p.dl -P fact-dir:.").quiet(), "path\t0\n");
}

#[test]
fn an_unknown_pragma_gets_a_warning() {
    let folder = Folder::new(r#".pragma "fast" .pragma "provenance" "explain""#);
    assert_mentions(
        &folder.run("p.dl").warned(),
        &["\"fast\" is ignored", ":why"],
    );
    folder.run("p.dl -P no-warn").quiet();
}

#[test]
fn a_profile_can_go_to_a_file() {
    let folder = Folder::paths();
    folder.run("p.dl -p log").quiet();
    assert_mentions(&folder.rows("log").concat(), &["p.dl:7:", "total"]);
    assert_mentions(
        &folder.run("p.dl -p absent/log").failed(1),
        &["cannot write absent/log"],
    );
}

#[test]
fn verbose_names_each_stage() {
    assert_mentions(
        &Folder::paths().run("p.dl -v").warned(),
        &["reading edge", "evaluating", "writing"],
    );
}

#[test]
fn completions_know_the_flags() {
    let folder = Folder::paths();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert_mentions(
            &folder.run(&format!("--completions {shell}")).quiet(),
            &["trielog", "fact-dir"],
        );
    }
    assert_mentions(&folder.run("--completions cmd").failed(2), &["bash"]);
}

#[test]
fn legacy_lets_a_variable_fill_a_subtype() {
    let folder = Folder::new(
        ".type A <: number .decl n(x: number) n(1). .decl a(x: A) .printsize a a(x) :- n(x).",
    );
    assert_mentions(&folder.run("p.dl").failed(1), &["`A`"]);
    assert_eq!(folder.run("p.dl --legacy").quiet(), "a\t1\n");
}

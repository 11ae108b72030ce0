//! Soufflé's flags and pragmas.

use expect_test::expect_file;

use crate::folder::{Folder, Run, assert_mentions, repository};
use crate::{CLOSURE, EDGES, PATHS};

/// The listing makes a change of flags show in review. `UPDATE_EXPECT=1` rewrites it.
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
        "-N space --generate-namespace= -t none --provenance=none -P provenance:none",
        "--library-dir= --libraries= -l absent",
        "--fact . --output=. --job 1 --no-w --leg --inline-ex path --preprocessor mcpp",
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
        ("-g p.cpp", "Rust library"),
        ("-G x", "'--generate-many "),
        ("-s java", "'--swig "),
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
fn an_empty_fact_directory_is_the_current_one() {
    let folder = Folder::paths();
    let run = folder.command("p.dl -F").arg("").output().unwrap();
    assert_eq!(crate::folder::Run::from(run).quiet(), "path\t3\n");
}

#[test]
fn a_debug_report_is_skipped_with_a_warning() {
    let run = Folder::paths().run("p.dl -rreport.html");
    run.is(0, "path\t3\n", &["report.html is not written"]);
}

/// Build scripts read `souffle --version | sed -n 3p | cut -c12,13`.
#[test]
fn the_version_has_the_word_size_where_souffle_has_it() {
    let version = Folder::paths().run("--version").quiet();
    assert_eq!(&version.lines().nth(2).unwrap()[11..13], "64");
    assert!(version.starts_with(concat!("trielog ", env!("CARGO_PKG_VERSION"), "\n")));
}

#[test]
fn parse_errors_stops_after_the_syntax() {
    for flag in ["--parse-errors", "--show=parse-errors"] {
        let run = |program| Folder::new(program).run(&format!("p.dl {flag}"));
        assert_eq!(run(".printsize undeclared").quiet(), "");
        assert_mentions(&run("\nr(1").failed(1), &["p.dl:2:"]);
    }
}

#[test]
fn macros_are_quoted_as_for_a_shell() {
    let folder = Folder::new(".decl r(s: symbol, n: number) .output r r(S, N).");
    let run = |macros| Run::from(folder.command("p.dl -M").arg(macros).output().unwrap());
    for (macros, row) in [
        (r#"S=\"a\" N="2""#, "a\t2"),
        (r#" 'S="a  $b"'  N=\(1+2\) "#, "a  $b\t3"),
        (r#"S="\"a\"" N"#, "a\t1"),
        (r#"S="it's a" N=4"#, "it's a\t4"),
    ] {
        run(macros).quiet();
        assert_eq!(folder.rows("r.csv"), [row]);
    }
    assert_mentions(&run("S='a").failed(2), &["not closed"]);
}

#[cfg(unix)]
#[test]
fn another_preprocessor_gets_the_flags_and_its_lines_are_followed() {
    let main =
        "#include <a.dl>\n.include \"b.dl\"\nr(__COUNTER__). r(__COUNTER__ + RAM_DOMAIN_SIZE).";
    let folder = Folder::new("")
        .with("a;b/p.dl", main)
        .with("a;b/b.dl", ".output r")
        .with(
            "$lib/a.dl",
            format!(".decl r(n: number){}r(N).", "\n".repeat(20)),
        );
    let run = |preprocessor, macros| {
        let mut command = folder.command(&format!("a;b/p.dl -I $lib -M {macros} --preprocessor"));
        Run::from(command.arg(preprocessor).output().unwrap())
    };
    run("cc -x c -E", "N=(7)").quiet();
    assert_eq!(folder.rows("r.csv"), ["0", "65", "7"]);
    assert_mentions(&run("cc -x c -E", "N=x").failed(1), &["$lib/a.dl:21:"]);
    assert_mentions(
        &run("false", "N").failed(1),
        &["the preprocessor `false` failed"],
    );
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
    for (line, file) in [
        ("p.dl -p a", "a"),
        ("p.dl --compile --profile b", "b"),
        ("--profile c p.dl", "c"),
    ] {
        folder.run(line).quiet();
        assert_mentions(&folder.rows(file).concat(), &["p.dl:7:", "total"]);
    }
    assert_mentions(&folder.run("--profile p.dl").warned(), &["total"]);
    let error = folder.run("p.dl -p absent/log").failed(1);
    assert_mentions(&error, &["cannot write absent/log"]);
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

#[test]
fn show_prints_the_rewritten_program_and_runs_nothing() {
    let folder = Folder::new(
        ".pragma \"fact-dir\" \"in\"
         .decl edge, back(a: number, b: number) .input edge .decl r(a: number) .output r
         back(y, x) :- edge(x, y).
         r(x) :- back(x, y), y = N.",
    );
    expect_test::expect![[r#"
        .pragma "fact-dir" "in"
        .decl edge(a: number, b: number)
        .decl r(a: number)
        .input edge
        .output r
        r(x) :- edge(1, x).
    "#]]
    .assert_eq(&folder.run("p.dl -M N=1 --show transformed-ast").quiet());
}

#[test]
fn magic_sets_follow_qualifiers_pragmas_and_flags() {
    let program = |qualifier: &str, pragma: &str| {
        format!(
            ".decl start(n: number) start(0). start(9).
             .decl up(from: number, n: number) {qualifier}
             up(s, s) :- start(s). up(s, n + 1) :- up(s, n), n != 3.
             .decl asked(n: number) .printsize asked
             asked(n) :- start(s), s < 5, up(s, n).
             {pragma}"
        )
    };
    let request = r#".pragma "magic-transform" "up""#;
    for (qualifier, pragma, flags, has_parts) in [
        ("", "", "", false),
        ("magic", "", "", true),
        ("", request, "", true),
        ("", "", "-m *", true),
        ("", "", "-P magic-transform:start,up", true),
        ("", request, "--magic-transform asked", false),
        ("no_magic", "", "-m *", false),
        ("magic", "", "--magic-transform-exclude up", false),
    ] {
        let folder = Folder::new(&program(qualifier, pragma));
        let listing = folder
            .run(&format!("p.dl --show transformed-ast {flags}"))
            .quiet();
        assert_eq!(listing.contains("up_bf"), has_parts, "{flags}\n{listing}");
        // The whole of `up` is infinite.
        if has_parts {
            assert_eq!(folder.run(&format!("p.dl {flags}")).quiet(), "asked\t4\n");
        }
    }
}

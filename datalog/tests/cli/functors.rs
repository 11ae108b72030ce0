//! Functors from C and C++ libraries.

use std::process::Command;

use crate::executable::run_in;
use crate::folder::{Folder, Run, assert_mentions};

const C: &str = r#"
#include <stdint.h>
#include <stdio.h>
int64_t twice(int64_t n) { return 2 * n; }
uint64_t top(void) { return UINT64_MAX; }
double half(double x) { return x / 2; }
const char *label(const char *name, double x, int64_t n) {
    static char text[99];
    snprintf(text, sizeof text, "%s:%g:%lld", name, x, (long long) n);
    return text;
}
const char *same(const char *text) { return text; }
const char *none(void) { return 0; }
"#;

const DECLARATIONS: &str = "\
.functor twice(number): number .functor top(): unsigned .functor half(float): float
.functor label(symbol, float, number): symbol .functor same(symbol): symbol .functor none(): symbol
.functor absent(): symbol
.decl x(x: float, s: symbol) .input x
";

fn with_library(rules: &str, file: &str) -> Folder {
    let folder = Folder::new(&format!("{DECLARATIONS}{rules}"))
        .with("lib/f.c", C)
        .with("x.facts", "3\té\n");
    let file = format!("{file}{}", std::env::consts::DLL_SUFFIX);
    let mut cc = Command::new("cc");
    cc.current_dir(&folder.0)
        .args(["-shared", "-fPIC", "lib/f.c", "-o", &file]);
    assert!(cc.status().unwrap().success());
    folder
}

#[test]
#[cfg(feature = "sqlite")]
fn a_snapshot_finds_the_libraries_that_its_pragmas_name() {
    let rules = r#".decl r(x: float) .output r r(@half(x)) :- x(x, _).
        .pragma "libraries" "f" .pragma "library-dir" "lib""#;
    let folder = with_library(rules, "lib/libf");
    folder.run("p.dl --save s.db").quiet();
    let run = folder.feed("--open s.db --shell", "+x(1, \"\").\n?- r(x).");
    assert_eq!(run.quiet(), "0.5\n1.5\n");
}

#[test]
fn every_primitive_type_crosses_in_both_directions() {
    let rules = ".decl r(n: number, u: unsigned, x: float, s: symbol) .output r
        r(@twice(-3000000000), @top(), @half(x), @label(@same(s), x, 7)) :- x(x, s).";
    let pragmas = format!(r#"{rules} .pragma "libraries" "f" .pragma "library-dir" "lib""#);
    for (rules, file, flags) in [
        (rules, "lib/libf", "-lf -L out -L lib"),
        (&pragmas, "lib/libf", ""),
        (rules, "libfunctors", ""),
    ] {
        let folder = with_library(rules, file);
        folder.run(&format!("p.dl {flags}")).quiet();
        assert_eq!(
            folder.rows("r.csv"),
            ["-6000000000\t18446744073709551615\t1.5\té:3:7"]
        );
    }
}

#[test]
fn a_call_that_cannot_be_made_is_named() {
    let folder = with_library(
        ".decl r(s: symbol) .output r r(CALL) :- x(_, s), s = s.",
        "libf",
    )
    .with("x.facts", "1\ta\0\n");
    for (flags, cause) in [
        ("-lf -M CALL=@absent()", "no library has"),
        ("-lf -M CALL=@none()", "null pointer"),
        ("-lf -M CALL=@same(s)", "zero byte"),
        ("-M CALL=@none()", "no libfunctors"),
    ] {
        assert_mentions(
            &folder.run(&format!("p.dl {flags}")).failed(1),
            &["p.dl:5:", cause],
        );
    }
}

#[test]
fn a_library_that_does_not_load_matters_only_to_a_needed_call() {
    let rules = ".decl r(n: number) r(@twice(1)).\n.decl idle(n: number) r(@twice(n)) :- idle(n).";
    let folder = Folder::new(&format!("{DECLARATIONS}{rules}")).with(
        &format!("libtext{}", std::env::consts::DLL_SUFFIX),
        "no code",
    );
    folder.run("p.dl -w -l absent -l text").quiet();

    // x.facts is absent, so the functor was looked for before any facts were read.
    let folder = folder.with("q.dl", "#include \"p.dl\"\n.output r, x");
    for (name, causes) in [
        ("absent", ["libabsent", "`-L`"]),
        ("text", ["cannot load", "libtext"]),
    ] {
        let error = folder.run(&format!("q.dl -w -l {name}")).failed(1);
        assert_mentions(&error, &causes);
        assert_mentions(&error, &["`@twice` cannot be called", "p.dl:5:"]);
    }
}

#[test]
fn a_missing_functor_is_found_wherever_it_is_called() {
    for rules in [
        ".decl r(n: number) r(1) :- x(y, _), y > 9, @twice(1) < 2.",
        ".decl r(n: number) r(n) :- n = sum @twice(1) : { x(y, _), y > 9 }.",
        ".decl r(n: number) r(n) :- n = count : { x(y, _), y > 9, !x(_, @same(\"\")) }.",
        ".decl r(n: number) r(n) :- n = @@most 1 : 0, { x(y, _), y > 9 }.",
        ".type N <: number .lattice N<> { Bottom -> 0, Lub -> @most(_, _), Glb -> @most(_, _) }
         .decl r(n: N<>) r(1).",
    ] {
        let most = ".functor most(a: number, b: number): number stateful";
        let folder = Folder::new(&format!("{DECLARATIONS}{most} {rules} .output r"));
        let error = folder.with("x.facts", "1\ta\n").run("p.dl -w").failed(1);
        assert_mentions(&error, &["cannot be called"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn libraries_are_found_by_the_system_and_by_an_executable() {
    let rules = ".decl r(n: number) .output r r(@twice(4)).";
    let folder = with_library(rules, "lib/libfunctors");
    let with_path = |command: &mut Command| {
        let command = command.current_dir(&folder.0);
        Run::from(
            command
                .env("LD_LIBRARY_PATH", folder.path("lib"))
                .output()
                .unwrap(),
        )
    };
    let assert_ran = |run: Run, file| {
        run.quiet();
        assert_eq!(folder.rows(file), ["8"]);
        std::fs::remove_file(folder.path(file)).unwrap();
    };
    assert_ran(with_path(&mut folder.command("p.dl -L out")), "r.csv");

    folder.run("p.dl -L lib -o exe").quiet();
    assert_ran(run_in(&folder, "out", "exe", &[]), "out/r.csv");

    assert_mentions(
        &folder.run("p.dl -o exe").warned(),
        &["`@twice` cannot be called"],
    );
    assert_mentions(
        &run_in(&folder, ".", "exe", &[]).failed(1),
        &["no libfunctors.so"],
    );
    assert_ran(with_path(&mut Command::new(folder.path("exe"))), "r.csv");
}

#[test]
fn headers_replace_no_other_file() {
    let folder = Folder::paths().with("theirs/souffle/SymbolTable.h", "theirs");
    for _ in 0..2 {
        folder.run("--write-headers ours").quiet();
    }
    assert_mentions(
        &folder.rows("ours/souffle/SymbolTable.h").concat(),
        &["decode"],
    );
    assert_mentions(
        &folder.run("--write-headers theirs").failed(1),
        &["another file is there"],
    );
    assert_eq!(folder.rows("theirs/souffle/SymbolTable.h"), ["theirs"]);
    assert!(!folder.path("theirs/souffle/RamTypes.h").exists());
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_stateful_library_shares_the_symbols_and_records_of_the_program() {
    let program = r#".type List = [head: symbol, tail: List] .type Reals = [head: float, tail: Reals]
        .functor append(list: LIST, last: symbol): LIST stateful
        .functor join(a: symbol, b: symbol): symbol stateful
        .functor length_of(code: number): number stateful
        .decl r(list: LIST) .output r
        r(@append(nil, "a")).
        #ifdef BAD
        r(nil) :- @length_of(-1) = 0.
        #elif !defined SHORT
        r(@append(list, @join(head, "b"))) :- r(list), list = [head, nil].
        r(["a", ["ab", nil]]).
        #endif"#;
    let source = std::fs::read(crate::folder::repository().join("functors/tests/library.cpp"));
    let folder = Folder::new(program).with("f.cpp", source.unwrap());
    folder.run("--write-headers include").quiet();
    for bits in [32, 64] {
        let flags = format!(
            "-std=c++17 -shared -fPIC -Iinclude -DRAM_DOMAIN_SIZE={bits} f.cpp -o lib{bits}.so"
        );
        let mut compiler = Command::new("c++");
        assert!(
            compiler
                .current_dir(&folder.0)
                .args(flags.split(' '))
                .status()
                .unwrap()
                .success()
        );
        for flag in [String::new(), format!("--word-size {bits}")] {
            folder
                .run(&format!("p.dl -l{bits} -M LIST=List {flag}"))
                .quiet();
            assert_eq!(folder.rows("r.csv"), ["[a, [ab, nil]]", "[a, nil]"]);
        }
        let error = folder
            .run(&format!("p.dl -l{bits} -M LIST=List -M BAD"))
            .failed(1);
        assert_mentions(&error, &["p.dl:8:", "-1 is not the code of a symbol"]);
    }
    for flags in ["-l32", "-l64 -P word-size:32"] {
        let error = folder
            .run(&format!("p.dl {flags} -M LIST=Reals -M SHORT"))
            .failed(1);
        assert_mentions(&error, &["records with `float` fields"]);
    }
}

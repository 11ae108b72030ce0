//! Functors from C libraries.

use std::process::Command;

use crate::folder::{Folder, assert_mentions};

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
.functor absent(): symbol .functor kept(): symbol stateful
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
        ("-lf -M CALL=@kept()", "stateful"),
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
fn a_library_that_does_not_load_is_named() {
    let folder = Folder::paths().with(
        &format!("libtext{}", std::env::consts::DLL_SUFFIX),
        "no code",
    );
    assert_mentions(
        &folder.run("p.dl -l absent").failed(1),
        &["libabsent", "`-L`"],
    );
    assert_mentions(
        &folder.run("p.dl -l text").failed(1),
        &["cannot load", "libtext"],
    );
}

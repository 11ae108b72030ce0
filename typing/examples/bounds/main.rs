//! An abstract interpreter that finds which array accesses need no bounds check.
//!
//! ```sh
//! cargo run -p trielog-typing --example bounds
//! ```

mod analysis;
mod language;

use language::Statement::{self, Access, If, Let, While};
use language::{Expression, length, less, minus, plus};

/// `for (name = 0; name < end; name += 1) { body }`
fn count_up(name: &'static str, end: impl Into<Expression>, body: Statement) -> Statement {
    let step = Let(name, plus(name, 1));
    Statement::Block(vec![
        Let(name, 0.into()),
        While(less(name, end), vec![body, step]),
    ])
}

/// Each reads the array `a`. A variable that is not assigned first may be anything.
fn programs() -> [(&'static str, Vec<Statement>); 7] {
    let read = |index| Access("a", index);
    let size = || length("a");
    [
        ("sum", vec![count_up("i", size(), read("i".into()))]),
        (
            "off by one",
            vec![count_up("i", size(), read(plus("i", 1)))],
        ),
        (
            "triangle",
            vec![count_up("i", size(), count_up("j", "i", read("j".into())))],
        ),
        (
            "backwards",
            vec![
                Let("i", size()),
                While(
                    less(0, "i"),
                    vec![Let("i", minus("i", 1)), read("i".into())],
                ),
            ],
        ),
        (
            "the shorter of two",
            vec![
                Let("n", length("b")),
                If(less(size(), "n"), vec![Let("n", size())], vec![]),
                count_up("i", "n", read("i".into())),
            ],
        ),
        (
            "a flag, tested later",
            vec![
                Let("fits", 0.into()),
                If(less(9, size()), vec![Let("fits", 1.into())], vec![]),
                If("fits".into(), vec![read(9.into())], vec![read(9.into())]),
            ],
        ),
        ("twice", vec![read("k".into()), read("k".into())]),
    ]
}

fn main() {
    for (name, program) in programs() {
        println!("{name}: {:?}", analysis::judge_accesses(&program));
    }
}

#[test]
fn each_access_gets_its_verdict() {
    use analysis::Verdict::{Fails, Safe, Unknown};

    let expected: [&[_]; 7] = [
        &[Safe],
        &[Unknown],
        &[Safe],
        &[Safe],
        &[Safe],
        &[Safe, Fails],
        &[Unknown, Safe],
    ];
    for ((name, program), verdicts) in programs().into_iter().zip(expected) {
        assert_eq!(analysis::judge_accesses(&program), verdicts, "{name}");
    }
}

//! Bril that is malformed or ill-typed is refused with its place, and what is read is written back.

use trielog_compiler::bril;
use trielog_compiler::ir::Program;

const TEXTS: &[(&str, &str)] = &[
    ("main {}", "1:1: expected `@`, found `m`"),
    (
        "@main { x: int = const 1 }",
        "1:26: expected `;`, found `}`",
    ),
    (
        "@main { nop;",
        "1:13: expected an instruction, a label or `}`, found the end of the file",
    ),
    (
        "@main { x = const 1; }",
        "1:11: expected `:` and a type, found `=`",
    ),
    ("@main { x: word = const 1; }", "1:12: unknown type `word`"),
    (
        "@main { x: int = const 9223372036854775808; }",
        "1:24: `9223372036854775808` is not a literal of type int",
    ),
    (
        "@main { x: int = const 1.5; }",
        "1:24: `1.5` is not a literal of type int",
    ),
    (
        "@main { x: float = const nan; }",
        "1:26: `nan` is not a literal of type float",
    ),
    (
        "@main { x: char = const 'ab'; }",
        "1:25: expected one character in single quotes, found `'`",
    ),
    ("@main { spin; }", "1:9: unknown operation `spin`"),
    ("@main { jmp; }", "1:9: `jmp` takes one label"),
    ("@main { jmp .end; }", "1:9: there is no label `.end`"),
    ("@main { .a: .a: }", "1:13: the label `.a` is defined twice"),
    ("@f {} @f {}", "1:7: the function `@f` is defined twice"),
    (
        "@f(a: int, a: int) {}",
        "1:1: two parameters are called `a`",
    ),
    ("@main { print x; }", "1:9: the variable `x` is never set"),
    ("@main { call @f; }", "1:9: there is no function `@f`"),
    (
        "@f(b: bool) {\n  x: int = add b b;\n}",
        "2:3: `add` takes (int, int), not (bool, bool)",
    ),
    (
        "@f(n: int) { x: bool = id n; }",
        "1:14: `id` gives int, not bool",
    ),
    (
        "@f(n: int) { add n n; }",
        "1:14: `add` needs a destination of type int",
    ),
    (
        "@f(n: int) { x: int = print n; }",
        "1:14: `print` has no result",
    ),
    (
        "@f(n: int) { br n .a .a; .a: }",
        "1:14: `br` takes (bool), not (int)",
    ),
    ("@f(n: int) { ret n; }", "1:14: `@f` returns (), not (int)"),
    ("@f(n: int) { call @f; }", "1:14: `@f` takes (int), not ()"),
    (
        "@f(n: int) { x: int = call @f n; }",
        "1:14: `@f` has no result",
    ),
    (
        "@f(n: int) { p: int = alloc n; }",
        "1:14: `alloc` needs a destination that is a pointer",
    ),
    (
        "@f(n: int) { x: int = load n; }",
        "1:14: `load` takes a pointer first, not (int)",
    ),
    (
        "@f(p: ptr<bool>, n: int) { store p n; }",
        "1:28: `store` takes (ptr<bool>, bool), not (ptr<bool>, int)",
    ),
    (
        "@f(x: bool) { br x .a .b; .a: x: int = const 1; .b: print x; }",
        "1:49: `x` is read later, but is int on one way here and bool on another",
    ),
];

const DOCUMENTS: &[(&str, &str)] = &[
    (
        r#"{"functions": ["#,
        "1:15: malformed JSON: EOF while parsing a list",
    ),
    ("[]", "1:1: expected an object"),
    ("{}", r#"1:1: the key "functions" is missing"#),
    (r#"{"functions": [{"name": 1}]}"#, "1:25: expected a name"),
];

/// These stand on the second line of a document.
const INSTRUCTIONS: &[(&str, &str)] = &[
    (r#"{"dest": "x"}"#, r#"2:1: the key "op" is missing"#),
    (
        r#"{"op": "const", "dest": "x", "value": 1}"#,
        r#"2:1: the key "type" is missing"#,
    ),
    (
        r#"{"op": "const", "dest": "x", "type": "int", "value": true}"#,
        "2:54: `true` is not a literal of type int",
    ),
    (
        r#"{"op": "const", "dest": "x", "type": {"ref": "int"}}"#,
        r#"2:38: the key "ptr" is missing"#,
    ),
    (r#"{"op": "print", "args": "x"}"#, "2:25: expected a list"),
    (
        r#"{"op": "nop"}, {"op": "jmp", "labels": ["end"]}"#,
        "2:16: there is no label `.end`",
    ),
];

#[test]
fn faulty_text_is_refused_with_its_place() {
    for (text, expected) in TEXTS {
        let error = bril::from_text("a", text).unwrap_err();
        assert_eq!(error.to_string(), format!("a:{expected}"), "{text}");
    }
}

#[test]
fn faulty_json_is_refused_with_its_place() {
    let check = |text: &str, expected: &str| {
        let error = bril::from_json("a", text).unwrap_err();
        assert_eq!(error.to_string(), format!("a:{expected}"), "{text}");
    };
    DOCUMENTS
        .iter()
        .for_each(|(text, expected)| check(text, expected));
    for (instructions, expected) in INSTRUCTIONS {
        let start = r#"{"functions": [{"name": "f", "instrs": ["#;
        check(&format!("{start}\n{instructions}]}}]}}"), expected);
    }
}

#[test]
fn pointers_nest_255_deep() {
    let read = |depth| {
        bril::from_text(
            "a",
            &format!(
                "@f(p: {}int{}) {{}}",
                "ptr<".repeat(depth),
                ">".repeat(depth)
            ),
        )
    };
    assert!(read(255).is_ok());
    for depth in [256, 100_000] {
        assert!(read(depth).unwrap_err().to_string().starts_with("a:1:7: "));
    }
}

#[test]
fn every_spelling_of_a_program_reads_alike() {
    let clean =
        "@main {\n  n: int = const 9007199254740993;\n  c: char = const 'é';\n  print n c;\n}\n";
    let program = bril::from_text("a", clean).unwrap();
    let (json, windows) = (
        bril::to_json(&program).unwrap(),
        format!("\u{feff}{clean}\n\n").replace('\n', "\r\n"),
    );
    for read in [
        Ok(program),
        bril::from_json("a", &json),
        bril::from_text("a", &windows),
    ] {
        assert_eq!(bril::to_text(&read.unwrap()).unwrap(), clean);
    }
}

#[test]
fn what_bril_lacks_is_not_written() {
    let program = Program::from_text(
        "a",
        "fun main() {\n  let pair = block.0(1, 2)\n  jump ret\n}",
    )
    .unwrap();
    let error = bril::to_text(&program).unwrap_err().to_string();
    assert!(
        error.starts_with("a:2:") && error.ends_with("which has no `block.0`"),
        "{error}"
    );
}

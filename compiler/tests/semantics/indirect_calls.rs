//! An indirect call that does not fit its callee behaves the same after any pass.

use trielog_compiler::Options;
use trielog_compiler::interp::{self, Ending, RunOptions};
use trielog_compiler::ir::Program;
use trielog_compiler::pipeline::{Compilation, Registry};

/// A function's signature and what it returns, then a call's arguments and the kind of its result.
const MISFITS: &[[&str; 4]] = &[
    ["(c: char) -> big", "2:big", "'a'", "value"],
    ["(c: char) -> value", "2", "1", "value"],
    ["(c: char) -> char", "c", "'a', 'b'", "char"],
    ["(c: char, d: char) -> char", "d", "'a'", "char"],
    ["(v: value) -> value", "v", "'a'", "value"],
    ["(v: value) -> value", "v", "1", "f64"],
    ["(v: value, w: value) -> value", "w", "1", "f64"],
    ["(v: value)", "", "1", "value"],
    // The interpreter does not tell a bool from a value, so this call returns.
    ["(b: bool) -> value", "2", "1", "value"],
];

/// Ways for `F` to reach `g`.
const ROUTES: &[&str] = &[
    "let g: value = id(F)",
    "let b = block.0(F) let g = field.0(b)",
    "let b = block.0.mut(F) let g = field.0.mut(b)",
    "jump pass(F) pass(g: value):",
    "let b = block.0(F) jump pass(b) pass(p: value): let g = field.0(p)",
    "jump scan(F, 0) scan(g: value, i: value):
       let next = add.i63(i, 1) let within = ult.i63(i, n)
       switch within { true -> scan(g, next), false -> scanned }
     scanned:",
    "call @identity(F; pass, exn) pass(g: value):",
    "set_global.0(F) let g = get_global.0<value>()",
];

fn programs() -> Vec<String> {
    let mut programs = Vec::new();
    for [signature, returned, args, taken] in MISFITS {
        let function = format!("fun f{signature} {{ jump ret({returned}) }}");
        for route in ROUTES {
            for (top, local, callee) in [(&*function, "", "@f"), ("", &*function, "f")] {
                programs.push(program(
                    top,
                    local,
                    &route.replace('F', callee),
                    args,
                    taken,
                ));
            }
        }
    }
    let calls_a_bool = |route: &&str| program("", "", &route.replace('F', "true"), "1", "value");
    programs.extend(ROUTES.iter().map(calls_a_bool));
    programs
}

fn program(top: &str, local: &str, route: &str, args: &str, taken: &str) -> String {
    format!(
        "ir 2 ocaml
        {top}
        fun identity(v: value) -> value {{ jump ret(v) }}
        fun main(n: value) {{
          {local}
          {route}
          print(n)
          switch n {{ 0 -> ret, _ -> calling }}
        calling:
          call g({args}; called, exn)
        called(result: {taken}):
          print(result)
          jump ret
        }}"
    )
}

/// What a run prints and whether it traps, without the call and with it.
fn transcripts(program: &Program) -> [String; 2] {
    ["0", "1"].map(|arg| {
        let (mut options, mut output) = (RunOptions::default(), Vec::new());
        options.args = vec![arg.into()];
        let ending = interp::run(program, &options, &mut output).ending;
        let output = String::from_utf8(output).unwrap();
        match ending {
            Ending::Trap(_) => output + "trap",
            _ => output,
        }
    })
}

#[test]
fn a_call_that_does_not_fit_survives_every_pass() {
    let (registry, options) = (Registry::standard(), Options::default());
    let mut pipelines: Vec<_> = registry.passes().map(|it| vec![it.name()]).collect();
    pipelines.extend([vec!["O2"], vec!["O2", "lower", "O2"]]);
    for text in programs() {
        let plain = Program::from_text("a.ir", &text).unwrap();
        let expected = transcripts(&plain);
        assert_eq!(expected[0], "0\n", "{text}");
        for names in &pipelines {
            let mut compilation = Compilation::new(plain.clone(), &registry, &options);
            for pass in registry.expand(names).unwrap() {
                (compilation.run_verified(pass)).unwrap_or_else(|error| panic!("{error}\n{text}"));
            }
            let found = transcripts(&compilation.finish());
            assert_eq!(found, expected, "{names:?}\n{text}");
        }
    }
}

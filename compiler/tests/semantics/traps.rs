//! Bril's errors and wide integers survive `O2`, and being written as Bril.

use trielog_compiler::interp::{self, Ending, RunOptions};
use trielog_compiler::ir::Program;
use trielog_compiler::pipeline::{Compilation, Registry};
use trielog_compiler::{Options, bril};

fn optimise(program: &Program) -> Program {
    let (registry, options) = (Registry::standard(), Options::default());
    let mut compilation = Compilation::new(program.clone(), &registry, &options);
    for pass in registry.expand(&["O2"]).unwrap() {
        compilation.run_verified(pass).unwrap();
    }
    compilation.finish()
}

/// What a run prints, followed by the message of its trap.
fn transcript(program: &Program, args: &str) -> String {
    let (mut options, mut output) = (RunOptions::default(), Vec::new());
    options.args = args.split_whitespace().map(Into::into).collect();
    let ending = interp::run(program, &options, &mut output).ending;
    let output = String::from_utf8(output).unwrap();
    match ending {
        Ending::Trap(error) => output + error.message(),
        _ => output,
    }
}

fn expect(source: &str, args: &str, expected: &str) {
    let plain = bril::from_text("a.bril", source).unwrap();
    for program in [optimise(&plain), plain] {
        let text = bril::to_text(&program).unwrap();
        assert_eq!(transcript(&program, args), expected, "{text}");
        assert_eq!(
            transcript(&bril::from_text("b.bril", &text).unwrap(), args),
            expected,
            "{text}"
        );
    }
}

#[test]
fn falling_off_a_function_traps_even_if_its_result_is_unused() {
    let source = "@f(c: bool): int { br c .a .b; .a: x: int = const 7; ret x; .b: }
        @main(c: bool) { y: int = call @f c; print c; }";
    expect(source, "true", "true\n");
    expect(
        source,
        "false",
        "a function ends without returning its result",
    );
}

#[test]
fn every_read_of_an_unset_variable_traps() {
    for read in [
        "y: int = add x x;",
        "y: int = id x;",
        "call @ignore x;",
        "q: ptr<int> = id p;",
    ] {
        let source = format!(
            "@ignore(n: int) {{}}
            @main(c: bool) {{
              br c .set .join;
            .set: x: int = const 1; p: ptr<int> = alloc x; free p;
            .join: print c; {read} print c;
            }}"
        );
        expect(&source, "true", "true\ntrue\n");
        expect(
            &source,
            "false",
            "false\na variable is read before it is set",
        );
    }
}

#[test]
fn the_first_of_two_traps_is_reported() {
    let start =
        "@main(n: int, d: int) { one: int = const 1; p: ptr<int> = alloc one; i: int = const 0;";
    let hoistable = ".loop: q: ptr<int> = ptradd p n; store q i; z: int = div one d; print z;
        i: int = add i one; c: bool = lt i n; br c .loop .end; .end:";
    let overwritten = "q: ptr<int> = ptradd p n; store q i; z: int = div one d; store q z;";
    for middle in [hoistable, overwritten] {
        let source = format!("{start} {middle} free p; }}");
        expect(&source, "5 0", "offset 5 is out of bounds of 1 cells");
        expect(&source, "0 0", "division by zero");
    }
}

#[test]
fn a_division_by_a_known_zero_still_traps() {
    for rest in [
        "",
        "print q;",
        "b: bool = eq q x; br b .a .b; .a: print x; .b:",
    ] {
        let source = format!(
            "@main(x: int, d: int) {{
              zero: int = const 0; c: bool = eq d zero; br c .divide .end;
            .divide: print x; q: int = div x d; {rest}
            .end: print d;
            }}"
        );
        expect(&source, "5 1", "1\n");
        expect(&source, "5 0", "5\ndivision by zero");
    }
}

#[test]
fn a_division_traps_before_a_later_test_of_its_divisor() {
    let source = "@main(x: int, d: int) {
          q: int = div x d; zero: int = const 0; c: bool = eq d zero; br c .zero .end;
        .zero: print zero;
        .end: print x;
        }";
    expect(source, "5 1", "5\n");
    expect(source, "5 0", "division by zero");
}

/// Reads Bril's JSON as its own interpreter does, with each number rounded to a double.
fn read_rounding(json: &str) -> Program {
    let mut root: serde_json::Value = serde_json::from_str(json).unwrap();
    for function in root["functions"].as_array_mut().unwrap() {
        for instruction in function["instrs"].as_array_mut().unwrap() {
            if let Some(n) = instruction["value"].as_i64() {
                instruction["value"] = (n as f64 as i64).into();
            }
        }
    }
    bril::from_json("a.json", &root.to_string()).unwrap()
}

#[test]
fn wide_integers_print_as_before_whether_or_not_literals_are_rounded() {
    for (a, b, product) in [
        (1103515245_i64, 214013017_i64, 236166626887944165_i64),
        (-1103515245, 214013017, -236166626887944165),
        (1 << 32, 1 << 31, i64::MIN),
        (9007199254740993, 3, 27021597764222979),
    ] {
        let source = format!(
            "@main {{ a: int = const {a}; b: int = const {b}; c: int = mul a b; print c; }}"
        );
        expect(&source, "", &format!("{product}\n"));
        let plain = bril::from_text("a.bril", &source).unwrap();
        let [before, after] = [&plain, &optimise(&plain)]
            .map(|program| transcript(&read_rounding(&bril::to_json(program).unwrap()), ""));
        assert_eq!(after, before);
    }
}

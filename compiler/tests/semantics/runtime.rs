//! The interpreter's stack, its collector and OCaml's externals.

use trielog_compiler::interp::Ending;

use crate::run;

#[test]
fn externals_answer_as_ocaml_does() {
    for line in include_str!("externals.txt").lines().skip(1) {
        let (call, expected) = line.split_once(") = ").unwrap();
        let (output, outcome) = run(&format!(
            "fun main() {{ call $caml_{call}; show, exn) show(x): print(x) jump ret }}"
        ));
        match outcome.ending {
            Ending::Uncaught(exception) => assert_eq!(exception, expected, "{line}"),
            _ => assert_eq!(output, format!("{expected}\n"), "{line}"),
        }
    }
}

#[test]
fn only_a_dummy_is_filled_in() {
    let text = "fun main() { call $caml_update_dummy(@main, @main; done, exn) done(x): jump ret }";
    assert!(
        matches!(run(text).1.ending, Ending::Trap(error) if error.message().contains("wrong shape"))
    );
}

#[test]
fn an_unknown_external_fails_only_when_it_is_called() {
    let ending = |calls| {
        let text = format!(
            "fun main() {{ switch {calls} {{ true -> far, false -> ret }} far: call $caml_nothing(0; done, exn) done(x): jump ret }}"
        );
        run(&text).1.ending
    };
    assert_eq!(ending(false), Ending::Exit(0));
    assert!(
        matches!(ending(true), Ending::Trap(error) if error.message().contains("caml_nothing"))
    );
}

/// Counts down from well past the limit of the stack. `pick` is given one argument too many.
fn count_down(exits: &str) -> String {
    let text = format!(
        "fun pick(unused) -> value {{ jump ret(@down) }}
        fun down(n) -> value {{
          switch n {{ 0 -> ret(7), _ -> more }}
        more:
          let less = sub.i63(n, 1)
          call @pick(0, less; {exits})
        back(result):
          jump ret(result)
        }}
        fun main() {{
          call @down(1500000; show, caught)
        caught(exception):
          let name = field.0(exception)
          jump show(name)
        show(x):
          print(x)
          jump ret
        }}"
    );
    run(&text).0
}

#[test]
fn tail_calls_take_no_stack() {
    assert_eq!(count_down("ret, exn"), "7\n");
}

#[test]
fn deep_recursion_raises_stack_overflow() {
    assert_eq!(count_down("back, exn"), "Stack_overflow\n");
}

#[test]
fn garbage_is_freed_and_the_rest_is_kept() {
    let (output, outcome) = run("fun main() {
          jump build(1100, 0)
        build(n, list):
          switch n { 0 -> sum(list, 0), _ -> waste }
        waste:
          let boxed = box.float(0.5)
          fun item(unused) -> value {
            let half = unbox.float(boxed)
            let scale = of_i63.f64(n)
            let product = div.f64(scale, half)
            let result = of_f64.i63(product)
            jump ret(result)
          }
          call $caml_create_bytes(2000000; next, exn)
        next(garbage):
          let longer = block.0(item, list)
          let less = sub.i63(n, 1)
          jump build(less, longer)
        sum(rest, total):
          switch rest { 0 -> done, _ -> visit }
        visit:
          let head = field.0(rest)
          call head(0; add, exn)
        add(term):
          let tail = field.1(rest)
          let more = add.i63(total, term)
          jump sum(tail, more)
        done:
          print(total)
          jump ret
        }");
    assert_eq!(output, format!("{}\n", 1100 * 1101));
    // That is more than the heap may hold.
    assert!(outcome.counters.allocated_words > 1 << 28);
}

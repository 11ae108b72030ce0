//! The shape of what `-O0` gives.

use expect_test::expect;

use crate::sandbox::{Sandbox, stderr, stdout};

/// No box between float operations, no bool that is only tested, and no load from a unit.
#[test]
fn translation_adds_no_waste() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let source = "
        let shown_norm x y = sqrt (x *. x +. 2. *. y)
        let shown_test a b c = if not a && (b || c = 3) then List.length [] else c / 2
        let shown_sum a = let s = ref 0 in for i = 0 to 9 do s := !s + a.(i) done; !s
        let shown_try f = let r = ref 0 in try f (); r := 1; f (); 2 with _ -> !r";
    sandbox.write("a.ml", source);
    let output = sandbox.trielogc(&["opt", "-O0", "a.ml", "--emit", "ir"]);
    assert!(output.status.success(), "{}", stderr(&output));
    let text = stdout(&output);
    assert!(
        !text.contains("rev_append"),
        "what is not used of the library is left out"
    );
    let lines: Vec<&str> = text
        .lines()
        .skip_while(|line| !line.contains("shown_norm"))
        .collect();
    expect![[r#"
          fun shown_norm(x, y) -> value {
            let %21 = unbox.float(y)
            let %22 = mul.f64(2.0, %21)
            let %23 = unbox.float(x)
            let %24 = unbox.float(x)
            let %25 = mul.f64(%24, %23)
            let %26 = add.f64(%25, %22)
            let %27 = sqrt.f64(%26)
            let %28 = box.float(%27)
            jump ret(%28)
          }
          fun shown_test(a, b, c) -> value {
            switch a { 0 -> k1, _ -> k4 }
          k1:
            switch b { 0 -> k2, _ -> k3 }
          k2:
            switch c { 3 -> k3, _ -> k4 }
          k3:
            call length(0; ret, exn)
          k4:
            let %21 = div.i63(c, 2)
            jump ret(%21)
          }
          fun shown_sum(a) -> value {
            let %21 = gt.i63(0, 9)
            switch %21 { 0 -> k1(0, 0), 1 -> k4(0) }
          k1(%22, i):
            let %23 = length(a)
            let %24 = ult.i63(i, %23)
            switch %24 { 0 -> exn([0: [248: b"Invalid_argument", -4], b"index out of bounds"]), 1 -> k2 }
          k2:
            let %25 = get(a, i) [int]
            let %26 = add.i63(%22, %25)
            let %27 = lt.i63(i, 9)
            switch %27 { 0 -> k4(%26), 1 -> k3 }
          k3:
            let %28 = add.i63(i, 1)
            jump k1(%26, %28)
          k4(%29):
            jump ret(%29)
          }
          fun shown_try(f) -> value {
            call f(0; k1, k4)
          k1(%21):
            call f(0; k2, k5)
          k2(%22):
            jump ret(2)
          k3(%23, exn):
            jump ret(%23)
          k4(%24):
            jump k3(0, %24) [free]
          k5(%25):
            jump k3(1, %25) [free]
          }
          call do_at_exit(0; k16, exn)
        k16(%20):
          jump ret
        }"#]].assert_eq(&lines.join("\n"));
}

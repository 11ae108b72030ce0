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
            let %38 = unbox.float(y)
            let %39 = mul.f64(2.0, %38)
            let %40 = unbox.float(x)
            let %41 = unbox.float(x)
            let %42 = mul.f64(%41, %40)
            let %43 = add.f64(%42, %39)
            let %44 = sqrt.f64(%43)
            let %45 = box.float(%44)
            jump ret(%45)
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
            let %46 = div.i63(c, 2)
            jump ret(%46)
          }
          fun shown_sum(a'2) -> value {
            let %47 = gt.i63(0, 9)
            switch %47 { 0 -> k1(0, 0), 1 -> k4(0) }
          k1(%48, i):
            let %49 = length(a'2)
            let %50 = ult.i63(i, %49)
            switch %50 { 0 -> exn([0: [248: b"Invalid_argument", -4], b"index out of bounds"]), 1 -> k2 }
          k2:
            let %51 = get(a'2, i)
            let %52 = add.i63(%48, %51)
            let %53 = lt.i63(i, 9)
            switch %53 { 0 -> k4(%52), 1 -> k3 }
          k3:
            let %54 = add.i63(i, 1)
            jump k1(%52, %54)
          k4(%55):
            jump ret(%55)
          }
          fun shown_try(f'2) -> value {
            call f'2(0; k1, k4)
          k1(%56):
            call f'2(0; k2, k5)
          k2(%57):
            jump ret(2)
          k3(%58, exn'2):
            jump ret(%58)
          k4(%59):
            jump k3(0, %59) [free]
          k5(%60):
            jump k3(1, %60) [free]
          }
          call do_at_exit(0; k16, exn)
        k16(%61):
          jump ret
        }"#]].assert_eq(&lines.join("\n"));
}

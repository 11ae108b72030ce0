//! Programs made without text.

use trielog::build::{Builder, Expr, atom, call, count, max, min, sum, var, wildcard};
use trielog::{Database, ErrorKind, Type, Value};

use crate::{assert_fails, relation, sorted};

#[test]
fn every_constant_comes_back_unchanged() {
    let symbols = [
        "",
        "\"",
        "\\",
        "\\n",
        "a\nb\r\n\t",
        "\0\u{7}",
        "é\u{feff}",
        "\"). r(\"x",
        "/* // */",
        "#if",
    ];
    let numbers = [i64::MIN, -1, i64::MAX].map(Value::Number);
    for value in symbols
        .map(Value::from)
        .into_iter()
        .chain(numbers)
        .chain([Value::Unsigned(u64::MAX)])
    {
        let mut builder = Builder::new();
        builder
            .declare("r", [("x", value.ty())])
            .declare("s", [("x", value.ty())])
            .fact(atom("r", [value.clone().into()]))
            .rule(
                atom("s", [var("x")]),
                [atom("r", [var("x")]), var("x").equals(value.clone())],
            );
        let db = Database::new(&builder.build().unwrap());
        assert_eq!(
            sorted(db.rows(&relation::<Vec<Value>>(&db, "s"))),
            [[value]]
        );
    }
}

#[test]
fn expressions_keep_their_structure() {
    let n = |n: i64| Expr::from(n);
    let all = || [atom("a", [var("y")])];
    let cases = [
        ((n(7) - (n(3) - 1)) * 2, 10),
        (n(1) - -1, 2),
        (n(i64::MIN) / 2, i64::MIN / 2),
        (n(-7) % 4, -3),
        (count([atom("a", [wildcard()])]) + 1, 3),
        (sum(var("y") * 2, all()), 14),
        (sum(n(-1), all()), -2),
        (min(var("y") + 1, all()), 3),
        (max(call("twice", [var("y")]), all()), 10),
    ];
    for (expr, expected) in cases {
        let mut builder = Builder::new();
        builder
            .text(".decl a, r(x: number) a(2). a(5).")
            .functor("twice", |n: i64| 2 * n)
            .output("r")
            .rule(atom("r", [expr]), [!atom("a", [n(3)]), !n(2).less_than(1)]);
        let db = Database::new(&builder.build().unwrap());
        assert_eq!(sorted(db.query::<i64>("r(x)")), [expected]);
    }
}

#[test]
fn a_rule_may_have_no_body() {
    let program = Builder::new()
        .declare("r", [])
        .rule(atom("r", []), [])
        .build()
        .unwrap();
    assert_eq!(Database::new(&program).query::<()>("r()").unwrap().len(), 1);
}

#[test]
fn bad_names_and_symbols_are_refused() {
    for name in ["", "1a", "a b", "a(x: number) .decl b", "é"] {
        assert_fails(
            Builder::new().declare(name, []).build(),
            ErrorKind::Program,
            "is not a name",
        );
        assert_fails(
            Builder::new().fact(atom("r", [var(name)])).build(),
            ErrorKind::Program,
            "is not a name",
        );
    }
    let mut builder = Builder::new();
    builder.declare("r", [("x", Type::Symbol)]);
    let bytes = Value::Symbol([0xff].into());
    let shown = format!("{bytes:?} {:?}", Value::from("é"));
    assert_eq!(shown, r#"Symbol(b"\xff") Symbol("é")"#);
    assert_fails(
        builder.clone().fact(atom("r", [bytes.into()])).build(),
        ErrorKind::Program,
        "UTF-8",
    );
    assert_fails(
        builder.rule(atom("r", [var("x")]), []).build(),
        ErrorKind::Program,
        "<builder>:2",
    );
}

#[test]
fn each_comparison_means_its_name() {
    type Compare = fn(Expr, i64) -> trielog::build::Term;
    let cases: [(Compare, &[i64]); 6] = [
        (Expr::less_than, &[1]),
        (Expr::at_most, &[1, 2]),
        (Expr::equals, &[2]),
        (Expr::differs_from, &[1, 3]),
        (Expr::at_least, &[2, 3]),
        (Expr::greater_than, &[3]),
    ];
    for (compare, expected) in cases {
        let program = Builder::new()
            .text(".decl a, r(x: number) a(1). a(2). a(3).")
            .rule(
                atom("r", [var("x")]),
                [atom("a", [var("x")]), compare(var("x"), 2)],
            )
            .build();
        assert_eq!(
            sorted(Database::new(&program.unwrap()).query::<i64>("r(x)")),
            expected
        );
    }
}

//! Derived types against their declarations.

use expect_test::expect;
use trielog::{ErrorKind, Field, Row, Value};

use crate::{database, refusal};

#[derive(Field, Clone, Debug, PartialEq)]
struct Name(String);

#[derive(Field, Clone, Debug, PartialEq)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Field, Clone, Debug, PartialEq)]
enum Shape {
    Empty,
    Dot(Option<Point>),
    Circle {
        centre: Point,
        radius: f64,
    },
    #[trielog(rename = "Both")]
    Union(Box<Shape>, Box<Self>),
}

#[derive(Field, Clone, Debug, PartialEq)]
pub struct List<T> {
    pub head: T,
    pub tail: Option<Box<List<T>>>,
}

#[derive(Row, Clone, Debug, PartialEq)]
struct Drawing {
    name: Name,
    #[trielog(rename = "shape")]
    outline: Shape,
    r#type: Option<List<u8>>,
}

const DRAWINGS: &str = ".type Point = [x: number, y: number]
.type Shape = Empty {} | Dot {at: Point} | Circle {centre: Point, radius: float} | Both {a: Shape, b: Shape}
.type Bytes = [head: unsigned, tail: Bytes]
.decl drawing(?name: symbol, shape: Shape, type: Bytes)";

#[test]
fn a_derived_row_is_the_fact_that_datalog_would_write() {
    let fact =
        r#"drawing("a", $Both($Circle([1, -2], 0.5), $Both($Dot(nil), $Empty())), [1, [2, nil]])."#;
    let circle = Shape::Circle {
        centre: Point { x: 1, y: -2 },
        radius: 0.5,
    };
    let rest = Shape::Union(Shape::Dot(None).into(), Shape::Empty.into());
    let tail = Some(Box::new(List {
        head: 2,
        tail: None,
    }));
    let row = Drawing {
        name: Name("a".into()),
        outline: Shape::Union(circle.into(), rest.into()),
        r#type: Some(List { head: 1, tail }),
    };

    let mut db = database(&format!("{DRAWINGS} {fact}"));
    let drawing = db.program().typed::<Drawing>("drawing").unwrap();
    assert_eq!(
        Vec::from_iter(db.rows(&drawing).unwrap()),
        std::slice::from_ref(&row)
    );
    assert!(!db.insert(&drawing, row.clone()).unwrap());
    assert!(
        db.remove(&drawing, (row.name, row.outline, row.r#type))
            .unwrap()
    );
}

#[test]
fn a_type_that_differs_anywhere_from_its_declaration_is_refused() {
    let changes = [
        ("?name: symbol", "title: symbol"),
        ("?name: symbol, shape: Shape", "shape: Shape, name: symbol"),
        (", type: Bytes", ""),
        ("?name: symbol", "name: number"),
        ("shape: Shape", "shape: Point"),
        ("shape: Shape", "shape: symbol"),
        ("type: Bytes", "type: Shape"),
        ("type: Bytes", "type: Point"),
        ("Empty {}", "Nothing {}"),
        ("Empty {}", "Empty {} | Line {}"),
        ("Empty {}", "Empty {why: symbol}"),
        ("radius: float", "radius: Point"),
        ("y: number", "y: unsigned"),
        ("b: Shape", "b: Bytes"),
        ("tail: Bytes", "tail: Point"),
    ];
    let refusals = changes.map(|(old, new)| {
        let program = database(&DRAWINGS.replace(old, new)).program();
        let message = refusal(program.typed::<Drawing>("drawing"), ErrorKind::Program);
        message.replace("`Drawing` does not fit `drawing`: ", "") + "\n"
    });
    expect![[r#"
        `drawing` has the columns (title, shape, type), but the Rust type has (name, shape, type)
        `drawing` has the columns (shape, name, type), but the Rust type has (name, shape, type), in another order
        `drawing` has the columns (name, shape), but the Rust type has (name, shape, type)
        column `name` of `drawing` has type `number`, but `String` stands for `symbol`
        `Point` is a record type, but `Shape` is an enum
        column `shape` of `drawing` has type `symbol`, but `Shape` stands for `record`
        `Shape` has branches, but `List<u8>` is a struct
        `Point` has the fields (x, y), but the Rust type has (head, tail)
        `Shape` has the variant `Empty`, but the branches of `Shape` are `Both`, `Circle`, `Dot`, `Nothing`
        `Shape` has the branch `$Line`, but `Shape` has no such variant
        `$Empty` has the fields (why), but the Rust type has ()
        field `radius` of `$Circle` has type `Point`, but `f64` stands for `float`
        field `y` of `Point` has type `unsigned`, but `i32` stands for `number`
        `Bytes` is a record type, but `Shape` is an enum
        `Point` has the fields (x, y), but the Rust type has (head, tail)
    "#]].assert_eq(&refusals.concat());
}

#[test]
fn a_field_is_checked_in_a_tuple_a_query_and_a_host_rule() {
    #[derive(Row, Debug, PartialEq)]
    struct Answer {
        n: i64,
        p: Point,
    }
    let mut db = database(&format!(
        "{DRAWINGS} .decl at(n: number, p: Point) at(7, [1, 2])."
    ));
    let program = db.program();
    assert!(program.typed::<(i64, Point)>("at").is_ok());
    let p = Point { x: 1, y: 2 };
    let answers = db.query::<Answer>("at(n, p)").unwrap();
    assert_eq!(Vec::from_iter(answers), [Answer { n: 7, p }]);

    let refusals = [
        refusal(program.typed::<(i64, Shape)>("at"), ErrorKind::Program),
        refusal(db.query::<Answer>("at(m, p)"), ErrorKind::Program),
        refusal(
            program.query::<Shape, i64>(&["p"], "at(n, p)"),
            ErrorKind::Program,
        ),
        refusal(db.on("at(_, p)", |_, _: Shape| Ok(())), ErrorKind::Program),
    ];
    expect![[r#"
        `(i64, Shape)` does not fit `at`: `Point` is a record type, but `Shape` is an enum
        `Answer` does not fit `query`: `query` has the columns (m, p), but the Rust type has (n, p)
        `Shape` does not fit `parameters`: `Point` is a record type, but `Shape` is an enum
        `Shape` does not fit `the host rule`: `Point` is a record type, but `Shape` is an enum"#]]
    .assert_eq(&refusals.join("\n"));
}

#[test]
fn structs_without_names_go_by_position() {
    #[derive(Field, Debug, PartialEq)]
    struct Pair(i64, bool);
    #[derive(Row, Debug, PartialEq)]
    struct Wrapped<T>(T, String);
    #[derive(Row, Debug, PartialEq)]
    struct Holds;

    let db =
        database(r#".type P = [a: number, b: number] .decl r(p: P, s: symbol) r([5, 1], "s")."#);
    let rows = db.query::<Wrapped<Pair>>("r(p, s)").unwrap();
    assert_eq!(Vec::from_iter(rows), [Wrapped(Pair(5, true), "s".into())]);
    assert_eq!(
        Vec::from_iter(db.query::<Holds>("r(_, _)").unwrap()),
        [Holds]
    );
    assert!(db.query::<Holds>("r(p, _)").is_err());
    assert_eq!(Name("a".into()).into_value(), Value::from("a"));
}

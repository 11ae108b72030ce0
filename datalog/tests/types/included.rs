//! `include_program!`.

use trielog::build::Builder;
use trielog::{Database, ErrorKind};

use crate::{database, refusal};

mod shapes {
    trielog::include_program!(
        "tests/types/rules/shapes.dl",
        include_dir = "tests/types/rules/shared",
        define = "SIDE=3",
    );
}

mod names {
    trielog::include_program!("tests/types/rules/names.dl");
}

#[test]
fn an_included_program_has_a_type_for_each_relation_and_record() {
    use shapes::rows::{Area, Drawn};
    use shapes::types::{Point, Shape};

    assert!(refusal(shapes::program(), ErrorKind::Program).contains("bound to no code"));
    let mut builder = Builder::new();
    let builder = builder
        .text(shapes::text())
        .functor("square", |n: i64| n * n);
    let program = builder.build().unwrap();
    let (mut db, is) = (
        Database::new(&program),
        shapes::Relations::of(&program).unwrap(),
    );
    let corner = Some(Point { x: 0.5, y: 0.0 });
    let shape = Shape::Framed {
        inner: Box::new(Shape::Square { corner }),
    };
    db.insert(
        &is.drawn,
        Drawn {
            name: "tile".into(),
            shape,
        },
    )
    .unwrap();
    let areas = Vec::from_iter(db.rows(&is.area).unwrap());
    assert_eq!(
        areas,
        [Area {
            name: "tile".into(),
            size: 9
        }]
    );

    let proof = db.explain(&is.area, ("tile", 9)).unwrap().to_string();
    assert!(
        proof.contains("[datalog/tests/types/rules/shapes.dl:9]"),
        "{proof}"
    );
}

#[test]
fn handles_are_refused_for_a_program_with_other_declarations() {
    let other = database(".decl drawn(name: symbol, shape: symbol)").program();
    let message = refusal(shapes::Relations::of(&other), ErrorKind::Program);
    assert!(message.contains("column `shape` of `drawn`"), "{message}");
}

#[test]
fn every_name_becomes_a_distinct_identifier() {
    use names::{rows, types};

    let program = names::program().unwrap();
    let (db, is) = (
        Database::new(&program),
        names::Relations::of(&program).unwrap(),
    );
    let next = Some(Box::new(types::Box {
        option: Box::new(types::Option::None),
    }));
    let option = types::Option::Some { next };
    let row = rows::Type {
        r#fn: 1,
        self_: 2,
        r#gen: 3,
        a_b: 4,
        a_b_: 5,
        option,
    };
    assert!(db.contains(&is.r#type, row).unwrap());
    assert!(db.contains(&is.g_edge, rows::GEdge { x: 1 }).unwrap());
    assert!(db.contains(&is.g_edge_, rows::GEdge_ { x: 2 }).unwrap());
    assert!(db.contains(&is.Self_, rows::Self_ {}).unwrap());
    assert!(db.contains(&is._1, rows::_1 {}).unwrap());
}

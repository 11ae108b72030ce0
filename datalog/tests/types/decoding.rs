//! Values of the right type that have no Rust form.

use std::fmt::Debug;

use expect_test::expect;
use trielog::build::Builder;
use trielog::{Database, ErrorKind, Field, Record, Row, Type, Value};

use crate::derived::List;
use crate::{database, refusal};

#[test]
fn a_narrow_integer_holds_exactly_its_range() {
    fn check<F: Field + Debug + PartialEq + Copy>(ends: [(F, Value); 2], outside: &[Value]) {
        for (field, value) in ends {
            assert_eq!(field.into_value(), value);
            assert_eq!(F::try_from_value(value), Ok(field));
        }
        assert!(F::CAN_FAIL);
        for value in outside.iter().chain([&Value::Nil, &"1".into()]) {
            assert!(F::try_from_value(value.clone()).is_err(), "{value}");
        }
    }
    let (n, u) = (Value::Number, Value::Unsigned);
    check([(false, n(0)), (true, n(1))], &[n(-1), n(2), u(1)]);
    check([(i8::MIN, n(-128)), (i8::MAX, n(127))], &[n(-129), n(128)]);
    check([(i16::MIN, n(-32768)), (i16::MAX, n(32767))], &[n(32768)]);
    check(
        [(i32::MIN, n(-1 << 31)), (-1, n(-1))],
        &[n(1 << 31), n(1 << 32)],
    );
    check([(0_u8, u(0)), (u8::MAX, u(255))], &[u(256), n(1)]);
    check([(0_u16, u(0)), (u16::MAX, u(65535))], &[u(65536)]);
    check([(0_u32, u(0)), (1 << 31, u(1 << 31))], &[u(1 << 32)]);
}

#[derive(Row, Debug)]
struct Age {
    name: String,
    years: u8,
}

#[test]
fn each_way_to_read_fails_before_it_gives_a_row() {
    let old = database(r#".decl age(name: symbol, years: unsigned) age("ada", 36)."#);
    let (mut db, age) = (old.clone(), old.program().typed::<Age>("age").unwrap());
    db.add(r#"age("oak", 300)."#).unwrap();
    let message = refusal(db.rows(&age), ErrorKind::Fact);
    expect![[
        r#"cannot read `age("oak", 300)` as `Age`: in column `years`, `300` does not fit `u8`"#
    ]]
    .assert_eq(&message);
    assert_eq!(refusal(db.given(&age), ErrorKind::Fact), message);
    assert_eq!(refusal(db.diff(&old, &age), ErrorKind::Fact), message);
    assert_eq!(refusal(old.diff(&db, &age), ErrorKind::Fact), message);
    assert!(db.query::<u8>("age(_, y)").is_err());

    // Only the rows that are read must fit.
    assert_eq!(
        db.query::<Age>("age(name, years), years < 256")
            .unwrap()
            .len(),
        1
    );
    assert!(db.contains(&age, ("ada", 36)).unwrap());

    db.on("age(_, y)", |_, _: u8| Ok(())).unwrap();
    assert!(refusal(db.evaluate(), ErrorKind::Fact).ends_with("`300` does not fit `u8`"));
}

#[test]
fn an_argument_that_does_not_fit_is_a_failure_of_its_functor() {
    #[derive(Field)]
    struct Span(i64, i64);
    let length = |call: &str| {
        let text = format!(
            ".type S = [a: number, b: symbol] .decl s(s: S) s([1, \"2\"]).
            .decl r(x: number) r({call}) :- s(s)."
        );
        let program = (Builder::new().text(text))
            .functor("not", |holds: bool| !holds)
            .functor("length", |span: Span| span.1 - span.0)
            .build()?;
        Ok(Vec::from_iter(
            Database::new(&program).query::<i64>("r(x)")?,
        ))
    };
    assert_eq!(length("@not(0)").unwrap(), [1]);
    assert!(refusal(length("@not(2)"), ErrorKind::Evaluation).contains("`2` does not fit `bool`"));
    assert!(refusal(length("@length(s)"), ErrorKind::Evaluation).contains("does not fit `i64`"));
}

#[derive(Field, Debug, PartialEq)]
#[trielog(symbol)]
enum Right {
    Read,
    #[trielog(rename = "read and write")]
    Write,
}

#[derive(Field, Debug, PartialEq)]
#[trielog(via = u8)]
struct Percent(u8);

impl From<Percent> for u8 {
    fn from(percent: Percent) -> Self {
        percent.0
    }
}

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(n: u8) -> Result<Self, Self::Error> {
        (n <= 100).then_some(Self(n)).ok_or("it is over 100")
    }
}

#[test]
fn symbols_conversions_and_structs_refuse_what_they_cannot_hold() {
    let mut db = database(
        ".type L = [head: number, tail: L] .decl r(a: symbol, b: unsigned) .decl l(l: L) l(nil).",
    );
    let r = db.program().typed::<(Right, Percent)>("r").unwrap();
    db.insert(&r, (Right::Write, Percent(100))).unwrap();
    assert_eq!(
        db.query::<()>(r#"r("read and write", 100)"#).unwrap().len(),
        1
    );
    assert_eq!(
        Vec::from_iter(db.rows(&r).unwrap()),
        [(Right::Write, Percent(100))]
    );

    db.add(r#"r("Write", 101)."#).unwrap();
    let refusals = [
        refusal(db.query::<Right>("r(a, _)"), ErrorKind::Fact),
        refusal(db.query::<Percent>("r(_, b)"), ErrorKind::Fact),
        refusal(db.query::<List<i64>>("l(l)"), ErrorKind::Fact),
    ];
    expect![[r#"
        cannot read `query("Write")` as `Right`: `"Write"` does not fit `Right`
        cannot read `query(101)` as `Percent`: `101` does not fit `Percent`: it is over 100
        cannot read `query(nil)` as `List<i64>`: `nil` does not fit `List<i64>`"#]]
    .assert_eq(&refusals.join("\n"));
    assert_eq!(Right::try_from_value("Read".into()), Ok(Right::Read));
    assert_eq!(
        db.query::<Option<List<i64>>>("l(l)").unwrap().next(),
        Some(None)
    );
}

#[test]
fn boxes_are_limited_in_depth_and_in_number() {
    let list = |len: i64| (0..len).fold(Value::Nil, |tail, n| Record::new([n.into(), tail]).into());
    let longest = List::<i64>::try_from_value(list(2001)).unwrap();
    assert!(format!("{longest:?}").starts_with("List { head: 2000,"));
    assert_eq!(longest.clone().into_value(), list(2001));
    for len in [2002, 100_000] {
        let cause = List::<i64>::try_from_value(list(len)).unwrap_err();
        assert_eq!(cause, "it nests deeper than the limit of 2000 boxes");
    }

    #[derive(Field, Debug)]
    struct Tree(Option<Box<Tree>>, Option<Box<Tree>>);
    let shared = (0..100).fold(Value::Nil, |it, _| Record::new([it.clone(), it]).into());
    let cause = Tree::try_from_value(shared).unwrap_err();
    assert_eq!(cause, "it needs more than the limit of 4000000 boxes");
}

#[test]
fn a_field_that_is_implemented_by_hand_sees_only_values_of_its_type() {
    #[derive(Debug)]
    struct Block(i64);
    impl Field for Block {
        const TYPE: Type = Type::Number;

        fn into_value(self) -> Value {
            self.0.into_value()
        }

        fn from_value(value: Value) -> Self {
            Self(i64::from_value(value))
        }
    }
    let list = |head: Value| List::<Block>::try_from_value(Record::new([head, Value::Nil]).into());
    assert_eq!(list(Value::Number(4)).unwrap().head.0, 4);
    assert_eq!(
        list("4".into()).unwrap_err(),
        r#"`"4"` does not fit `Block`"#
    );
}

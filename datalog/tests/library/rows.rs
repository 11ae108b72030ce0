//! Facts as Rust types.

use trielog::{ErrorKind, Value};

use crate::{CLOSURE, assert_fails, chain, closure, database, relation, sorted};

#[test]
fn typed_rows_come_back_unchanged() {
    let mut db =
        database(".decl a, b(n: number, u: unsigned, s: symbol) b(n, u, s) :- a(n, u, s).");
    let [a, b] = ["a", "b"].map(|name| relation::<(i64, u64, Vec<u8>)>(&db, name));
    let rows = [
        (i64::MIN, u64::MAX, vec![0xff, 0]),
        (i64::MAX, 0, Vec::new()),
    ];
    assert_eq!(db.extend(&a, rows.clone()).unwrap(), 2);
    assert_eq!(sorted(db.rows(&b)), rows);
    let lossy = sorted(db.rows(&b.typed::<(i64, u64, String)>().unwrap()));
    assert_eq!(lossy[0].2, "\u{fffd}\0");
    assert!(!db.contains(&b, (1, 1, b"never seen".to_vec())).unwrap());
    assert!(!db.remove(&b, rows[0].clone()).unwrap());
}

#[test]
fn a_row_that_does_not_fit_changes_nothing() {
    let (mut db, edge, _) = closure([]);
    assert_fails(
        edge.typed::<(i64, u64)>(),
        ErrorKind::Program,
        "(number, unsigned)",
    );
    let rows = [
        [Value::Number(1), Value::Number(2)],
        [Value::Number(1), "two".into()],
    ];
    assert_fails(
        db.extend(&edge.untyped(), rows),
        ErrorKind::Fact,
        "column `to`",
    );
    assert_fails(
        db.insert(&edge.untyped(), [Value::Number(1)]),
        ErrorKind::Fact,
        "2 columns",
    );
    assert_fails(
        database(CLOSURE).insert(&edge, (1, 2)),
        ErrorKind::Program,
        "another program",
    );
    assert_eq!(db.len(&edge).unwrap(), 0);
}

#[test]
fn rows_stay_as_they_were_read_and_can_feed_their_own_database() {
    let (mut db, edge, path) = closure(chain(2));
    let reversed = db.rows(&path).unwrap().map(|(from, to)| (to, from));
    assert_eq!(db.extend(&edge, reversed).unwrap(), 3);
    assert_eq!(db.len(&path).unwrap(), 9);
}

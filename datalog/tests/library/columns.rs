//! Facts in and out as columns, against the same facts as rows.

use trielog::{Column, Error, ErrorKind, Record, Value};

use crate::{assert_fails, database, relation, sorted};

#[test]
fn columns_and_rows_give_the_same_facts() {
    type Fact = (Vec<u8>, i64, u64);
    let mut random = fastrand::Rng::with_seed(1);
    let mut fact = |_| {
        let symbol = vec![random.u8(250..); random.usize(..3)];
        (symbol, random.i64(..) >> random.u32(..64), random.u64(..9))
    };
    let facts: Vec<Fact> = (0..10_000).map(&mut fact).collect();
    fn columns(facts: &[Fact]) -> [Column<'_>; 3] {
        [
            Column::Texts(facts.iter().map(|fact| &fact.0[..]).collect()),
            Column::Numbers(facts.iter().map(|fact| fact.1).collect()),
            Column::Numbers(facts.iter().map(|fact| fact.2 as i64).collect()),
        ]
    }
    let mut bulk = database(".decl r(s: symbol, n: number, u: unsigned)");
    let (mut plain, r) = (bulk.clone(), relation::<Fact>(&bulk, "r"));
    let added = bulk.insert_columns(&r, "it", |sink| sink.push(facts.len(), &columns(&facts)));
    assert_eq!(added.unwrap(), plain.extend(&r, facts.clone()).unwrap());

    let gone = [&facts[..5000], &[(b"new".to_vec(), 0, 0)]].concat();
    let removed = bulk.remove_columns(&r, "it", |sink| sink.push(gone.len(), &columns(&gone)));
    let was_given = |fact: &&Fact| plain.remove(&r, (*fact).clone()).unwrap();
    assert_eq!(
        removed.unwrap(),
        gone.iter().filter(was_given).count() as u64
    );
    assert_eq!(sorted(bulk.rows(&r)), sorted(plain.rows(&r)));

    let (mut rows, mut found) = (bulk.rows(&r).unwrap(), Vec::new());
    let first = rows.next().unwrap();
    let copied = rows.for_each_batch(|count, batch| {
        let [Column::Texts(s), Column::Numbers(n), Column::Unsigned(u)] = batch else {
            panic!("{batch:?}");
        };
        found.extend((0..count).map(|row| (s[row].to_vec(), n[row], u[row])));
        Ok::<(), Error>(())
    });
    copied.unwrap();
    assert!(rows.contains(first).unwrap());
    assert_eq!(found, Vec::from_iter(rows));
}

#[test]
fn a_value_fits_only_a_column_that_holds_it() {
    let pair = [Value::from(Record::new([1_i64.into(), 2_i64.into()]))];
    let cases = [
        (
            "float",
            Column::Numbers(vec![1 << 53].into()),
            Ok("9007199254740992"),
        ),
        (
            "float",
            Column::Numbers(vec![i64::MAX].into()),
            Err("cannot hold"),
        ),
        (
            "number",
            Column::Unsigned(vec![1 << 63].into()),
            Err("cannot hold"),
        ),
        (
            "number",
            Column::Floats(vec![1.0].into()),
            Err("the float 1.0"),
        ),
        ("number", Column::Decimals(vec![-300], 2), Ok("-3")),
        (
            "number",
            Column::Decimals(vec![150], 2),
            Err("the decimal 150e-2"),
        ),
        ("float", Column::Decimals(vec![150], 2), Ok("1.5")),
        ("symbol", Column::Decimals(vec![150], 2), Err("the decimal")),
        (
            "number",
            Column::Texts(vec![b"1"]),
            Err("row 0 of it has the text `1`"),
        ),
        ("Pair", Column::Texts(vec![b"[1, 2]"]), Ok("[1, 2]")),
        ("Pair", Column::Texts(vec![b"[1]"]), Err("expected `,`")),
        ("Pair", Column::Values(&pair), Ok("[1, 2]")),
        ("number", Column::Values(&[Value::Nil]), Err("a null")),
        (
            "number",
            Column::Values(&[]),
            Err("needs 1 columns of 1 rows"),
        ),
    ];
    for (ty, column, expected) in cases {
        let mut db = database(&format!(
            ".type Pair = [u: unsigned, x: float] .decl r(a: {ty})"
        ));
        let (r, columns) = (relation::<Vec<Value>>(&db, "r"), [column]);
        let added = db.insert_columns(&r, "it", |sink| sink.push(1, &columns));
        let rows = Vec::from_iter(db.rows(&r).unwrap().map(|row| row[0].to_string()));
        assert_eq!(rows, Vec::from_iter(expected));
        if let Err(words) = expected {
            assert_fails(added, ErrorKind::Fact, words);
        }
    }
}

#[test]
fn an_exact_name_wins_and_an_unclear_one_is_refused() {
    let r = relation::<Vec<Value>>(&database(".decl r(a: number, A: number)"), "r");
    assert_eq!(r.match_columns(&["A", "z", "a"], "it").unwrap(), [2, 0]);
    assert_fails(
        r.match_columns(&["a", "z"], "it"),
        ErrorKind::Fact,
        "no column `A`",
    );
    assert_fails(
        r.match_columns(&["a", "a", "A"], "it"),
        ErrorKind::Fact,
        "more than one",
    );
    assert_fails(
        r.match_columns(&["x"], "it"),
        ErrorKind::Fact,
        "its columns are (`x`)",
    );
}

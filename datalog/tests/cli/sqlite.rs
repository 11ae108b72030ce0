//! Relations in SQLite databases.

use rusqlite::Connection;

use crate::folder::{Folder, assert_mentions};

fn with_database(program: &str, sql: &str) -> (Folder, Connection) {
    let folder = Folder::new(program);
    let database = Connection::open(folder.path("r.sqlite")).unwrap();
    database.execute_batch(sql).unwrap();
    (folder, database)
}

fn text(database: &Connection, query: &str) -> String {
    database.query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_table_or_a_view_is_read() {
    let (folder, _) = with_database(
        r#".decl r(s: symbol, n: number, x: float) .output r
           .input r(IO=sqlite) .input r(IO=sqlite, name="my \"view\"", dbname="file:r.sqlite?mode=ro")"#,
        r#"CREATE TABLE r(s, n, x); INSERT INTO r VALUES ('é', -1, 0.5), (7, '2', 3);
           CREATE VIEW "my ""view""" AS SELECT 'v', 9, 1e3"#,
    );
    folder.run("p.dl").quiet();
    assert_eq!(
        folder.rows("r.csv"),
        ["7\t2\t3", "v\t9\t1000", "é\t-1\t0.5"]
    );
}

#[test]
fn what_does_not_fit_is_named() {
    let program = ".decl r(s: symbol, n: number) .input r(IO=sqlite) .output r";
    for (sql, cause) in [
        ("CREATE TABLE q(s, n)", "no such table"),
        ("CREATE TABLE r(s)", "needs 2"),
        (
            "CREATE TABLE r(s, n); INSERT INTO r VALUES ('a', 1), (NULL, 2)",
            "row 2",
        ),
        (
            "CREATE TABLE r(s, n); INSERT INTO r VALUES ('a', 1.5)",
            "`1.5`",
        ),
    ] {
        assert_mentions(
            &with_database(program, sql).0.run("p.dl").failed(1),
            &["r.sqlite", cause],
        );
    }
    let folder = Folder::new(program);
    assert_mentions(&folder.run("p.dl").failed(1), &["r.sqlite"]);
    assert!(!folder.path("r.sqlite").exists());
}

#[test]
fn every_value_reads_back() {
    let declaration = ".decl r(s: symbol, n: number, u: unsigned, x: float)";
    let rows = [
        "'); DROP TABLE _r; --\t-9223372036854775808\t18446744073709551615\tnan",
        "007\t1\t2\t-0",
    ];
    let folder = Folder::new(&format!("{declaration} .input r .output r(IO=sqlite)"))
        .with("r.facts", rows.join("\n"))
        .with(
            "back.dl",
            format!("{declaration} .input r(IO=sqlite) .output r"),
        );
    folder.run("p.dl").quiet();
    folder.run("back.dl").quiet();
    assert_eq!(folder.rows("r.csv"), rows);
}

#[test]
fn writing_replaces_only_its_own_tables() {
    let (folder, database) = with_database(
        r#".decl r(s: symbol) .output r(IO=sqlite) .output r(IO=sqlite, name=NAME, dbname="r.sqlite") r(S)."#,
        "CREATE TABLE kept(s); INSERT INTO kept VALUES ('mine')",
    );
    folder.run(r#"p.dl -M NAME=q -M S="old""#).quiet();
    folder.run(r#"p.dl -M NAME=q -M S="new""#).quiet();
    assert_mentions(
        &folder.run(r#"p.dl -M NAME=kept -M S="newer""#).failed(1),
        &["would be lost"],
    );
    let all = "SELECT group_concat(r.s || q.s || kept.s) FROM r, q, kept";
    assert_eq!(text(&database, all), "newnewmine");
}

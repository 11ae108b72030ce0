//! Small programs that reach corners of the planner and the evaluator.

use trielog::{Database, Error, Program};

/// The rows of `r` in order, with commas between columns and spaces between rows.
fn derive(text: &str) -> Result<String, Error> {
    let program = Program::parse(trielog::Text::new("case.dl", text))?;
    let database = Database::new(&program);
    let mut rows: Vec<_> = database.rows(&program.relation("r")?)?.collect();
    rows.sort();
    let rows = rows.iter().map(|row| {
        let columns: Vec<_> = row.iter().map(ToString::to_string).collect();
        columns.join(",")
    });
    Ok(rows.collect::<Vec<_>>().join(" "))
}

#[track_caller]
fn assert_derives(text: &str, expected: &str) {
    assert_eq!(derive(text).unwrap(), expected);
}

#[test]
fn a_guard_protects_a_division_written_before_it() {
    let program = ".decl a, r(x: number) a(0). a(2). a(20).";
    assert_derives(&format!("{program} r(x) :- a(x), 10 / x > 1, x != 0."), "2");
    let error = derive(&format!("{program} r(x) :- a(x), 10 / x > 1.")).unwrap_err();
    assert!(error.to_string().contains("zero"), "{error}");
}

#[test]
fn wildcards_count_only_in_a_lone_atom() {
    assert_derives(
        ".decl a(x: number, y: number) a(1, 10). a(2, 10). a(2, 5).
         .decl b(x: number) b(1). b(2).
         .decl r(rows: number, named: number)
         r(m, n) :- m = count : a(_, _), n = count : { a(x, _), b(x) }.",
        "3,2",
    );
}

#[test]
fn an_earlier_witness_does_not_hide_a_division_by_zero() {
    let error = derive(".decl a(x: number) a(-2). a(0). .decl r() r() :- a(x), x / x > 0.");
    assert!(error.unwrap_err().to_string().contains("zero"));
}

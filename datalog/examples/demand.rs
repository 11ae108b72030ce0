//! Times bound queries on a package graph against deriving its whole closure.
//!
//! `cargo run --release --example demand DIR` reads `DIR/depends.facts`, which has a package and one
//! of its dependencies on each line. `docs/datalog/demand.md` has the figures.

use std::collections::BTreeSet;
use std::time::Instant;

use trielog::{Database, Error, Program, Value};

const PROGRAM: &str = "
    .decl depends, needs(name: symbol, on: symbol)
    .input depends
    needs(p, d) :- depends(p, d).
    needs(p, e) :- needs(p, d), depends(d, e).";
const RUNS: usize = 7;

/// Prints the median time of `work`, which counts rows. Each run loads a new program, so it finds
/// no rewriting, plan, sample or index.
fn measure(
    folder: &str,
    what: &str,
    work: impl Fn(&Database) -> Result<usize, Error>,
) -> Result<(), Error> {
    let (mut times, mut rows) = (Vec::new(), 0);
    for _ in 0..RUNS {
        let mut db = Database::new(&Program::parse(PROGRAM)?);
        db.load_inputs(folder)?;
        let start = Instant::now();
        rows = work(&db)?;
        times.push(start.elapsed());
    }
    times.sort();
    let milliseconds = times[RUNS / 2].as_secs_f64() * 1e3;
    println!("{milliseconds:10.3} ms {rows:10} rows  {what}");
    Ok(())
}

/// Asks one prepared query for each of the first `count` packages that have dependencies.
fn ask_many(db: &Database, count: usize) -> Result<usize, Error> {
    let depends = db.program().typed::<(String, String)>("depends")?;
    let needs = db
        .program()
        .query::<String, String>(&["p"], "needs(p, d)")?;
    let (mut seen, mut rows) = (BTreeSet::new(), 0);
    let names = db.rows(&depends)?.map(|(name, _)| name);
    for name in names.filter(|name| seen.insert(name.clone())).take(count) {
        rows += db.ask(&needs, name)?.len();
    }
    Ok(rows)
}

fn main() -> Result<(), Error> {
    let folder = &std::env::args().nth(1).unwrap_or(".".to_owned());
    measure(folder, "all of needs", |db| {
        Ok(db.len(&db.program().relation("needs")?)? as usize)
    })?;
    for body in [
        r#"needs("curl", d)"#,
        r#"needs("curl", "libc6")"#,
        r#"needs(p, "curl")"#,
        r#"needs(p, "libc6")"#,
    ] {
        measure(folder, body, |db| Ok(db.query::<Vec<Value>>(body)?.len()))?;
    }
    for count in [1000, usize::MAX] {
        let what = match count {
            usize::MAX => "needs(p, d) for each p".to_owned(),
            _ => format!("needs(p, d) for {count} values of p"),
        };
        measure(folder, &what, |db| ask_many(db, count))?;
    }
    Ok(())
}

//! The number of threads shows in nothing but the time.

use std::time::Duration;

use trielog::{Database, Error, ErrorKind, Limits};

use crate::{Pair, assert_fails, database, relation};

fn limits(threads: usize) -> Limits {
    (Limits::new().threads(threads.try_into().unwrap())).grain(16.try_into().unwrap())
}

/// `rules` on a random graph of 300 nodes.
fn on_graph(rules: &str, limits: Limits) -> Database {
    let mut db = database(&format!(".decl edge(x: number, y: number)\n{rules}"));
    let mut rng = fastrand::Rng::with_seed(1);
    let edges = (0..500).map(|_| (rng.i64(0..300) * 7, rng.i64(0..300) * 7));
    db.set_limits(limits);
    db.extend(&relation::<Pair>(&db, "edge"), edges).unwrap();
    db
}

/// The steps of an evaluation, and the file of `out`.
fn outcome(rules: &str, threads: usize) -> Result<(u64, Vec<u8>), Error> {
    let mut db = on_graph(&format!("{rules} .output out"), limits(threads));
    let (steps, mut file) = (db.evaluate()?.steps(), Vec::new());
    db.write(&db.program().relation("out")?, &mut file)?;
    Ok((steps, file))
}

const PATH: &str = ".decl path(x: number, y: number)
    path(x, y) :- edge(x, y).
    path(x, z) :- path(x, y), edge(y, z).";

#[test]
fn files_and_steps_are_the_same_on_any_number_of_threads() {
    let programs = [
        ".decl out(x: number, y: number) out(x, y) :- path(x, y), !path(y, x).",
        ".decl out(x: number) out(x) :- path(x, y), edge(y, x).",
        ".decl out(x: number, y: number)
         out(x, y) :- edge(p, x), edge(p, y), x != y.
         out(x, y) :- edge(a, x), out(a, b), edge(b, y).",
        ".decl out(x: number, n: number) out(x, (n + x) % 13) :- out(y, n), edge(y, x). out(y, 0) :- edge(y, _).",
        ".decl out(name: symbol) out(cat(to_string(y % 97), \"-\", to_string(x % 5))) :- path(x, y).",
        ".type Link = [x: number, y: number] .decl out(link: Link) out([y, x]) :- path(x, y).",
        ".decl out(n: number, x: number, y: number) out(autoinc(), x, y) :- path(x, y).",
        ".decl out(x: number, y: number) choice-domain x, y out(x, y) :- path(x, z), edge(z, y).",
        ".decl share(y: number, f: float) share(y, 1 / to_float(y + 3)) :- edge(_, y).
         .decl out(x: number, f: float) out(x, t) :- edge(x, _), t = sum f : { path(x, y), share(y, f) }.",
        ".decl out(x: number, name: symbol)
         out(x, \"\") :- edge(x, _).
         out(y, name) :- out(x, name), edge(x, y).
         out(x, cat(name, to_string(x % 7))) :- out(x, name), strlen(name) < 2.",
    ];
    for rules in programs {
        let rules = format!("{PATH}\n{rules}");
        let alone = outcome(&rules, 1).unwrap();
        assert!(alone.1.len() > 100, "{rules}");
        for threads in [2, 5] {
            assert!(
                outcome(&rules, threads).unwrap() == alone,
                "{threads}: {rules}"
            );
        }
    }
}

#[test]
fn the_same_fault_is_reported_on_any_number_of_threads() {
    let rules = ".decl out(a: number, b: number) out(1 / (x % 11), 1 / (y % 13)) :- edge(x, y).";
    let [alone, shared] = [1, 4].map(|threads| outcome(rules, threads).unwrap_err().to_string());
    assert!(alone.contains("division by zero"), "{alone}");
    assert_eq!(alone, shared);
}

#[test]
fn a_file_loads_and_is_written_alike_on_any_number_of_threads() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // One value of the first column has most of the rows.
    let row = |n: u64| {
        format!(
            "k{}\t{}\tv{}\n",
            (n % 40).saturating_sub(30),
            (n % 7) << 40,
            n * n % 1009
        )
    };
    std::fs::write(&file, (0..5000).map(row).collect::<String>()).unwrap();
    let [alone, shared] = [1, 3].map(|threads| {
        let mut db = database(".decl r(k: symbol, n: number, v: symbol)");
        let (r, mut written) = (db.program().relation("r").unwrap(), Vec::new());
        db.set_limits(limits(threads));
        db.load(&r, &file).unwrap();
        db.write(&r, &mut written).unwrap();
        String::from_utf8(written).unwrap()
    });
    let distinct: std::collections::BTreeSet<String> = (0..5000).map(row).collect();
    assert_eq!(alone.lines().count(), distinct.len());
    assert!(alone == shared);
}

#[test]
fn a_limit_stops_every_thread() {
    let rules = ".decl out(x: number, y: number) .output out
        out(x, y) :- edge(x, y), n = range(0, 1000000000000), n * n + x = y - 3.";
    let mut db = on_graph(rules, limits(3).time(Duration::from_millis(50)));
    assert_fails(db.evaluate(), ErrorKind::Limit, "test.dl:3");
}

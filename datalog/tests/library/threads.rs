//! The number of threads shows in nothing but the time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use trielog::build::Builder;
use trielog::{Cancel, Database, Error, ErrorKind, Limits, Options, Outputs};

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
        // A value that is made in the middle of a join, and one that is looked up while others are made.
        ".decl name, out(s: symbol) name(to_string(x)) :- edge(x, _).
         out(cat(s, \"!\")) :- path(x, y), s = to_string(x + y), !name(s), edge(y, z), z != strlen(s).",
        ".type Link = [x: number, y: number] .decl link(l: Link) .decl out(l: Link)
         link([x, y]) :- edge(x, y).
         out([y, x]) :- path(x, y), link([x, z]), edge(y, z).
         out([x, y]) :- path(x, y), link([y, x]).",
        // Generations, with sweeps that read each other and rules that make values.
        ".decl a, b, c(x: number, y: number) .decl out(x: number, s: symbol)
         a(x, y) :- edge(x, y), x % 3 = 0.
         a(x, z) :- a(x, y), b(y, z), edge(z, _).
         b(y, z) :- b(x, y), a(x, z), edge(y, z).
         b(x, y) :- edge(x, y), c(x, _).
         c(y, z) :- a(_, y), edge(y, z).
         c(x, y) :- out(x, s), edge(x, y), strlen(s) > 4.
         out(y, cat(to_string(x % 41), \"-\", to_string(y % 13))) :- a(x, y).
         out(x, to_string(y)) :- c(x, y).",
        // Rounds of several relations.
        ".decl near(x: number, y: number, n: number) .decl out(x: number, y: number) choice-domain x
         near(x, y, 1) :- edge(x, y).
         near(x, z, n + 1) :- near(x, y, n), out(y, z).
         near(x, z, n + 1) :- near(x, y, n), edge(y, z), n < 4.
         near(x, y, n) <= near(x, y, m) :- m < n.
         out(y, x) :- near(x, y, 3).
         out(x, y) :- near(x, y, 4).",
        // Strata that do not read each other, want the same index, and make values.
        ".decl a, b, c, d(x: number, s: symbol) .decl out(s: symbol)
         a(y, to_string(x * y % 1001)) :- edge(y, _), path(x, y).
         b(y, to_string(x + y)) :- edge(_, y), path(x, y).
         c(y, \"c\") :- edge(y, z), path(x, z), edge(x, y).
         d(y, \"d\") :- edge(z, y), path(x, z), edge(x, _).
         out(s) :- a(_, s); b(_, s); c(_, s); d(_, s).",
        // The same for two recursions, before any thread has started.
        ".decl a, b(x: number, s: symbol) .decl out(s: symbol)
         a(x, to_string(x)) :- edge(x, _).
         a(y, s) :- a(x, s), (edge(x, y); edge(y, x)), y % 3 = 0.
         b(x, to_string(-x)) :- edge(x, _).
         b(y, s) :- b(x, s), (edge(x, y); edge(y, x)), y % 4 = 0.
         out(s) :- a(_, s); b(_, s).",
        // An index of `out` lies idle through a generation whose answers `out` has already.
        ".decl out(x: number, y: number) .decl a, b, c, d, e, f(x: number)
         out(x, x * 7 % 500) :- x = range(0, 500).
         a(0). a(x) :- f(x), x < 0.
         b(x) :- a(x).
         b(x + 1) :- b(x), (out(x, y); out(y, x)), x + y >= 0, x < 400.
         c(x) :- b(x), x = 400.
         out(x, x * 11 % 500) :- c(_), x = range(500, 4000).
         d(x) :- c(x).
         out(0, 0) :- d(_).
         e(x) :- d(x).
         f(0) :- e(_).
         f(x + 1) :- f(x), (out(x, y); out(y, x)), x + y >= 0, x < 400.",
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
fn a_fault_in_one_stratum_ends_an_endless_one_beside_it() {
    let rules = ".decl wrong, endless, out(x: number)
        wrong(1 / (z - z)) :- edge(x, y), edge(y, z), edge(_, x).
        endless(x) :- edge(x, _). endless(x + 10000) :- endless(x).
        out(x) :- wrong(x), endless(x).";
    let error = outcome(rules, 3).unwrap_err().to_string();
    assert!(error.contains("division by zero"), "{error}");
}

#[test]
fn closures_that_make_symbols_are_called_in_one_order() {
    let calls = |threads| {
        let calls = Arc::new(Mutex::new(Vec::new()));
        let (log, mut builder) = (calls.clone(), Builder::new());
        builder.functor("name", move |n: i64| {
            log.lock().unwrap().push(n);
            n.to_string()
        });
        builder.text(
            ".decl n(x: number) n(x) :- x = range(0, 100).
             .decl total, product(s: symbol) .output total, product
             total(@name(x + y)) :- n(x), n(y).
             product(@name(x * y)) :- n(x), n(y).",
        );
        let mut db = Database::new(&builder.build().unwrap());
        db.set_limits(limits(threads));
        db.evaluate().unwrap();
        calls.lock().unwrap().clone()
    };
    let alone = calls(1);
    assert!(alone.len() >= 20_000 && alone == calls(4));
}

#[test]
fn progress_is_shown_on_the_calling_thread() {
    let rules = format!(
        "{PATH} .decl a, b(x: number) .output a, b a(x) :- path(x, _). b(x) :- path(x, x)."
    );
    let (caller, mut calls) = (std::thread::current().id(), 0);
    let options = Options::new().on_progress(|_| {
        assert_eq!(std::thread::current().id(), caller);
        calls += 1;
    });
    let mut db = on_graph(&rules, limits(3));
    db.evaluate_finally(&Outputs::default(), options).unwrap();
    assert!(calls > 0);
}

#[test]
fn progress_is_shown_on_a_thread_of_the_hosts_pool() {
    let rules = ".decl a, b(x: number) .output a, b a(x) :- edge(x, _). b(x) :- edge(_, x).";
    let (mut db, mut calls) = (on_graph(rules, limits(3)), 0);
    let pool = rayon_core::ThreadPoolBuilder::new().build().unwrap();
    pool.install(|| db.evaluate_with(Options::new().on_progress(|_| calls += 1)))
        .unwrap();
    assert!(calls > 0);
}

#[test]
fn a_watched_flag_stops_the_files_that_other_threads_write() {
    // The calling thread starts with `wide`, which is too short for a look at the limits.
    let mut db = database(
        ".decl wide(a: number, b: number, c: number, d: number) .decl long(n: number)
         .output wide, long
         wide(n, 0, 0, 0) :- n = range(0, 3000). long(n) :- n = range(0, 11000).",
    );
    db.set_limits(limits(2));
    db.evaluate().unwrap();
    let (cancel, dir) = (Cancel::new(), tempfile::tempdir().unwrap());
    let outputs = Outputs::new(&db.program(), Some(dir.path())).unwrap();
    cancel.cancel();
    for _ in 0..20 {
        let outcome = cancel.watch(|| outputs.save(&db));
        assert_fails(outcome, ErrorKind::Cancelled, "while writing `long`");
    }
}

#[test]
fn several_outputs_are_written_alike_on_any_number_of_threads() {
    let rules = format!(
        "{PATH} .decl a, b, c(x: number, y: number) .output a, b, c
        a(x, y) :- path(x, y). b(y, x) :- path(x, y). c(x, x + y) :- path(x, y)."
    );
    let [alone, shared] = [1, 3].map(|threads| {
        let (db, dir) = (
            on_graph(&rules, limits(threads)),
            tempfile::tempdir().unwrap(),
        );
        Outputs::new(&db.program(), Some(dir.path()))
            .unwrap()
            .save(&db)
            .unwrap();
        ["a.csv", "b.csv", "c.csv"].map(|name| std::fs::read(dir.path().join(name)).unwrap())
    });
    assert!(alone.iter().all(|file| file.len() > 1000) && alone == shared);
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

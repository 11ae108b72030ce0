//! Measures snapshots. `docs/datalog/snapshots.md` has the commands and the figures.

use std::error::Error;
use std::mem::ManuallyDrop;
use std::time::Instant;

use trielog::{Database, Preprocessor, Program, Snapshot, Text, Value};

// As in the command, whose runs the figures are compared with.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const USAGE: &str = "expected `save FILE PROGRAM FACT_DIR [MACRO…]`, `query FILE BODY` \
                     or `commits FILE RELATION`";

/// The size of SQLite's pages in a snapshot.
const PAGE: usize = 8192;

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let args = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["save", file, program, facts, ref macros @ ..] => save(file, program, facts, macros),
        ["query", file, body] => query(file, body),
        ["commits", file, relation] => commits(file, relation),
        _ => Err(USAGE.into()),
    }
}

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    println!("{what}: {:.1} ms", start.elapsed().as_secs_f64() * 1e3);
    result
}

fn size(file: &str) -> std::io::Result<f64> {
    Ok(std::fs::metadata(file)?.len() as f64 / f64::from(1 << 20))
}

fn save(file: &str, program: &str, facts: &str, macros: &[&str]) -> Outcome {
    let preprocessor = macros.iter().fold(Preprocessor::new(), |it, definition| {
        let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
        it.define(name, body)
    });
    let text = preprocessor.expand(Text::from_file(program)?)?.0;
    let mut db = ManuallyDrop::new(Database::new(&timed("check", || Program::parse(text))?));
    let inputs = trielog::Inputs::new(facts).allow_missing(true);
    timed("load", || inputs.load_new(&mut db, &mut std::io::empty()))?;
    timed("evaluate", || db.evaluate())?;
    timed("save", || db.save_snapshot(file))?;
    timed("save again", || db.save_snapshot(file))?;
    println!("file: {:.2} MiB", size(file)?);
    Ok(())
}

fn query(file: &str, body: &str) -> Outcome {
    let db = ManuallyDrop::new(timed("open", || Database::open(file))?);
    let rows = timed("query", || db.query::<Vec<Value>>(body).map(Vec::from_iter))?;
    println!("answers: {}", rows.len());
    Ok(())
}

/// Saves 100 versions beside `file`. Each retracts a random fact of the one before, or in turn inserts
/// one that joins the first column of a random fact with the others of another.
fn commits(file: &str, relation: &str) -> Outcome {
    let mut db = Database::open(file)?;
    let relation = db.program().relation(relation)?;
    let facts = Vec::from_iter(db.given(&relation)?);
    let (mut random, mut snapshot) = (fastrand::Rng::with_seed(1), Snapshot::new());
    for number in 0..100 {
        let [a, b] = [(); 2].map(|()| &facts[random.usize(..facts.len())]);
        match number % 2 {
            0 => db.remove(&relation, a.clone())?,
            _ => db.insert(&relation, [&a[..1], &b[1..]].concat())?,
        };
        db.evaluate()?;
        snapshot.insert(number.to_string(), db.clone());
    }
    let (one, all) = (format!("{file}.1"), format!("{file}.100"));
    std::fs::copy(file, &one)?;
    let first = snapshot.get("0").ok_or("there is a first version")?;
    timed("save after one commit", || first.save_snapshot(&one))?;
    let (old, new) = (std::fs::read(file)?, std::fs::read(&one)?);
    let kept = old
        .chunks(PAGE)
        .zip(new.chunks(PAGE))
        .filter(|(a, b)| a == b);
    println!(
        "changed pages: {} KiB",
        (new.len() - kept.count() * PAGE) >> 10
    );
    timed("save 100 versions", || snapshot.save(&all))?;
    println!("file: {:.3} times that of one", size(&all)? / size(file)?);

    let opened = timed("open 100 versions", || Snapshot::open(&all))?;
    let versions = Vec::from_iter(opened.iter().map(|(_, db)| db));
    let results = [db.program().outputs(), db.program().printed_sizes()].concat();
    for round in ["first", "second"] {
        let changes = timed(&format!("99 diffs of the results, {round} time"), || {
            let mut changes = 0;
            for (pair, result) in versions
                .windows(2)
                .flat_map(|it| results.iter().map(move |r| (it, r)))
            {
                let result = pair[1].program().relation(result.name())?;
                let diff = pair[1].diff(pair[0], &result)?;
                changes += diff.added().len() + diff.removed().len();
            }
            Ok::<_, trielog::Error>(changes)
        })?;
        println!("changes: {changes}");
    }
    Ok(())
}

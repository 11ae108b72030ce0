//! Times repairs under a shortest-paths relation against a fresh run.
//!
//! The argument is a file with two node numbers to a line, separated by a tab. Each line becomes a
//! road in both directions, with a random length from 1 to 100.

use std::error::Error;
use std::time::{Duration, Instant};

use fastrand::Rng;
use trielog::{Database, Program};

const RULES: &str = ".decl road(from: number, to: number, km: number)
    .decl start(town: number)
    .output distance
    distance(x, 0) :- start(x).
    distance(y, d + km) :- distance(x, d), road(x, y, km).";

const FORMS: [(&str, &str); 2] = [
    ("min", ".decl distance(town: number, km: number) min"),
    (
        "subsumption",
        ".decl distance(town: number, km: number) distance(x, a) <= distance(x, b) :- b < a.",
    ),
];

const CHANGES: usize = 2000;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a file of edges")?;
    let (mut rng, mut roads) = (Rng::with_seed(1), Vec::new());
    for line in std::fs::read_to_string(path)?.lines() {
        let (from, to) = line.split_once('\t').ok_or("a line has no tab")?;
        let (from, to, km) = (from.parse()?, to.parse()?, rng.i64(1..=100));
        roads.extend([(from, to, km), (to, from, km)]);
    }
    roads.sort_unstable();
    roads.dedup();
    rng.shuffle(&mut roads);
    let (held_back, rest) = roads.split_at_checked(CHANGES).ok_or("too few edges")?;
    for (form, declaration) in FORMS {
        let program = Program::parse(format!("{declaration} {RULES}"))?;
        let road = program.typed::<(i64, i64, i64)>("road")?;
        let distance = program.typed::<(i64, i64)>("distance")?;
        let load = |roads: &[(i64, i64, i64)]| {
            let mut db = Database::new(&program);
            db.insert(&program.typed::<i64>("start")?, held_back[0].0)?;
            db.extend(&road, roads.iter().copied()).map(|_| db)
        };

        let mut fresh = Duration::MAX;
        let mut whole = load(&roads)?;
        for _ in 0..3 {
            whole = load(&roads)?;
            let start = Instant::now();
            whole.evaluate()?;
            fresh = fresh.min(start.elapsed());
        }
        println!("{form}: {} towns, fresh {fresh:.1?}", whole.len(&distance)?);

        let mut db = load(rest)?;
        db.evaluate()?;
        let before = db.clone();
        for (kind, end) in [("insertion", &whole), ("retraction", &before)] {
            let mut times = Vec::new();
            for &row in held_back {
                let start = Instant::now();
                match kind {
                    "insertion" => db.insert(&road, row)?,
                    _ => db.remove(&road, row)?,
                };
                db.evaluate()?;
                times.push(start.elapsed());
            }
            assert_eq!(db.diff(end, &distance)?.len(), 0, "a repair is wrong");
            times.sort();
            let mean = times.iter().sum::<Duration>() / CHANGES as u32;
            let (median, gain) = (times[CHANGES / 2], fresh.div_duration_f64(mean));
            println!("  {kind}: mean {mean:.1?} ({gain:.0} times cheaper), median {median:.1?}");
        }
    }
    Ok(())
}

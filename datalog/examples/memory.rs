//! Measures a service that meets ever new names: `memory [COMMITS] [FACTS]`.
//!
//! Each commit replaces the oldest of `FACTS` facts by one with new names, and is followed by lookups
//! of unknown names in the oldest of 100 kept versions. `docs/datalog/memory.md` has the figures.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use trielog::{Commit, Database, Error, Line, Program};

const KEPT_VERSIONS: usize = 100;
const PROGRAM: &str = r#"
.type Key = [user: symbol, hash: number]
.decl session(id: symbol, user: symbol, hash: number)
.decl path(id: symbol, path: symbol)
.decl key(id: symbol, key: Key)
.output path, key
path(id, cat("/home/", user, "/", id)) :- session(id, user, _).
key(id, [user, hash]) :- session(id, user, hash).
"#;

fn session(n: u64) -> (String, String, i64) {
    let hash = n.wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64;
    (format!("session-{n:012}"), format!("user-{}", n / 4), hash)
}

fn resident_mib() -> f64 {
    let usage = memory_stats::memory_stats().expect("the system reports memory");
    usage.physical_mem as f64 / f64::from(1 << 20)
}

/// The mean and the longest of some times.
#[derive(Default)]
struct Times {
    count: u32,
    total: Duration,
    longest: Duration,
}

impl Times {
    fn take<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let (result, time) = (work(), start.elapsed());
        (self.count, self.total) = (self.count + 1, self.total + time);
        self.longest = self.longest.max(time);
        result
    }

    fn show(&self, what: &str) {
        let (mean, longest) = (self.total / self.count.max(1), self.longest);
        println!("{what}: {mean:.1?} on average, {longest:.1?} at most");
    }
}

fn main() -> Result<(), Error> {
    let mut arguments = std::env::args().skip(1);
    let mut count = |default| (arguments.next()).map_or(default, |it| it.parse().expect("a count"));
    let (commits, facts): (u64, u64) = (count(1_000_000), count(10_000));

    let program = Program::parse(PROGRAM)?;
    let sessions = program.typed::<(String, String, i64)>("session")?;
    let path_of = program.query::<String, String>(&["id"], "path(id, path)")?;
    let mut db = Database::new(&program);
    db.extend(&sessions, (0..facts).map(session))?;
    db.evaluate()?;

    let (line, mut kept) = (Line::new(db)?, VecDeque::new());
    let (mut writes, mut reads) = (Times::default(), Times::default());
    for n in 0..commits {
        let mut commit = Commit::new();
        commit.remove(&sessions, session(n));
        commit.insert(&sessions, session(n + facts));
        kept.push_back(writes.take(|| line.commit(&commit))?.revision().clone());
        kept.drain(..kept.len().saturating_sub(KEPT_VERSIONS));

        let (oldest, unknown) = (&kept[0], session(u64::MAX - n));
        assert!(!oldest.contains(&sessions, unknown.clone())?);
        assert_eq!(reads.take(|| oldest.ask(&path_of, unknown.0))?.len(), 0);
        if (n + 1) % (commits / 10).max(1) == 0 {
            println!("{:>9} commits: {:6.1} MiB", n + 1, resident_mib());
        }
    }
    writes.show("a commit");
    reads.show("a query");
    Ok(())
}

//! Random programs give the same answers as a naive evaluator, in every version of a database.
//!
//! For a longer search set `MODEL_SEED` and `MODEL_CASES`.

use std::sync::Mutex;

use quickcheck::{Gen, QuickCheck, TestResult};
use trielog::Program;
use trielog_language::transform::Rewrite;
use trielog_models::datalog::rewrites::{Rewriter, check_demand, check_rewrites};
use trielog_models::datalog::versions::{Event, History, replay};
use trielog_models::datalog::{Case, Verdict, check};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

/// Checks a property on seeded cases, and tells how many.
fn try_cases(property: impl quickcheck::Testable) -> u64 {
    let cases = setting("MODEL_CASES", 400);
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, setting("MODEL_SEED", 1)))
        .tests(cases)
        .max_tests(cases)
        .quickcheck(property);
    cases
}

#[test]
fn the_engine_agrees_with_a_naive_evaluator() {
    static VERDICTS: Mutex<Vec<Verdict>> = Mutex::new(Vec::new());
    fn agrees(case: Case) -> TestResult {
        match check(&case) {
            Ok(verdict) => {
                VERDICTS.lock().unwrap().push(verdict);
                TestResult::passed()
            }
            Err(disagreement) => TestResult::error(disagreement),
        }
    }

    try_cases(agrees as fn(Case) -> TestResult);

    let verdicts = VERDICTS.lock().unwrap();
    let percent = |what: &str, least: usize, is_counted: fn(Verdict) -> bool| {
        let share = 100
            * verdicts
                .iter()
                .filter(|&&verdict| is_counted(verdict))
                .count()
            / verdicts.len();
        println!("{share}% {what}");
        assert!(share >= least, "only {share}% of the cases {what}");
    };
    percent("are conclusive", 75, |verdict| {
        verdict != Verdict::Inconclusive
    });
    percent("derive a row", 65, |verdict| verdict >= Verdict::Derived(1));
    percent("derive 100 rows", 5, |verdict| {
        verdict >= Verdict::Derived(100)
    });
    percent("divide by zero", 1, |verdict| verdict == Verdict::Failed);
}

#[test]
fn each_rewrite_agrees_with_a_naive_evaluator() {
    static CHANGES: Mutex<Vec<Vec<bool>>> = Mutex::new(Vec::new());
    fn agrees(case: Case) -> TestResult {
        let alone = Rewrite::ALL.map(|rewrite| move |it: &Program| it.rewritten(&[rewrite]));
        let mut rewriters = Vec::from_iter(alone.iter().map(|it| it as Rewriter<'_>));
        rewriters.push(&Program::optimized);
        match check_rewrites(&case, &rewriters) {
            Ok(changes) => {
                CHANGES.lock().unwrap().push(changes);
                TestResult::passed()
            }
            Err(disagreement) => TestResult::error(disagreement),
        }
    }

    let cases = try_cases(agrees as fn(Case) -> TestResult);

    let changes = CHANGES.lock().unwrap();
    for (position, rewrite) in Rewrite::ALL.iter().enumerate() {
        let share = 100 * changes.iter().filter(|it| it[position]).count() as u64 / cases;
        println!("{rewrite:?} changes {share}% of the programs");
        // Few of these programs read a relation only at constants, so demand has its own test.
        assert!(
            share >= 2 || *rewrite == Rewrite::Demand,
            "{rewrite:?} is hardly tested"
        );
    }
}

#[test]
fn demand_agrees_with_a_naive_evaluator() {
    static CHANGES: Mutex<Vec<[bool; 2]>> = Mutex::new(Vec::new());
    fn agrees(case: Case) -> TestResult {
        let alone = |it: &Program| it.rewritten(&[Rewrite::Demand]);
        match check_demand(&case, &[&alone, &Program::optimized]) {
            Ok(changes) => {
                CHANGES.lock().unwrap().push(changes.map(|it| it[0]));
                TestResult::passed()
            }
            Err(disagreement) => TestResult::error(disagreement),
        }
    }

    let cases = try_cases(agrees as fn(Case) -> TestResult);

    let changes = CHANGES.lock().unwrap();
    let share = |at: usize| 100 * changes.iter().filter(|it| it[at]).count() as u64 / cases;
    let (unasked, requested) = (share(0), share(1));
    println!("demand changes {unasked}% of the programs, and {requested}% on request");
    // Few random recursions qualify unasked. `library/demand.rs` has the forms that do.
    assert!(requested >= 25, "demand is hardly tested");
}

#[test]
fn every_version_agrees_with_a_naive_evaluator() {
    static EVENTS: Mutex<Vec<Event>> = Mutex::new(Vec::new());
    fn agrees(history: History) -> TestResult {
        match replay(&history) {
            Ok(events) => {
                EVENTS.lock().unwrap().extend(events);
                TestResult::passed()
            }
            Err(disagreement) => TestResult::error(disagreement),
        }
    }

    let cases = try_cases(agrees as fn(History) -> TestResult);

    let events = EVENTS.lock().unwrap();
    let shares = [
        (Event::Finished, 60),
        (Event::Repaired, 30),
        (Event::FellBack, 3),
        (Event::Cancelled, 5),
        (Event::RanOutOfFuel, 10),
        (Event::DividedByZero, 1),
        (Event::Merged, 15),
        (Event::Differed, 8),
        (Event::Answered, 10),
        (Event::Demanded, 20),
        (Event::Proved, 20),
        (Event::Refuted, 8),
        (Event::Committed, 15),
        (Event::RemovedByKey, 10),
        (Event::Heard, 8),
        (Event::Reopened, 30),
    ]
    .map(|(event, least)| {
        let count = events.iter().filter(|&&seen| seen == event).count();
        (event, 100 * count as u64 / cases, least)
    });
    println!("percent of histories, and the least allowed: {shares:?}");
    assert!(shares.iter().all(|(_, share, least)| share >= least));
}

#[test]
fn repaired_shortest_paths_agree_with_a_naive_evaluator() {
    let (cases, first) = (
        setting("MODEL_CASES", 400) / 4,
        setting("MODEL_SEED", 1) << 32,
    );
    let mut repaired = 0;
    for history in (first..first + cases).map(History::of_paths) {
        let events = replay(&history).unwrap_or_else(|fault| panic!("{fault}\n{history:?}"));
        repaired +=
            u64::from(events.contains(&Event::Finished) && events.contains(&Event::Repaired));
    }
    assert!(repaired * 100 >= cases * 70, "{repaired} of {cases}");
}

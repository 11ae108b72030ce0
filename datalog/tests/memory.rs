//! Memory stays bounded and is reported truly, judged by the bytes that are allocated.

#![expect(unsafe_code, reason = "an allocator can only be written so")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::VecDeque;

use trielog::{Commit, Database, Line, Program};

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<i64> = const { Cell::new(0) };
    static PEAK: Cell<i64> = const { Cell::new(0) };
}

struct Weighing;

// SAFETY: each call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Weighing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size() as i64);
        PEAK.set(PEAK.get().max(HELD.get()));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as i64);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Weighing = Weighing;

const PROGRAM: &str = r#"
.type Tag = [owner: symbol, hash: number]
.decl owns(owner: symbol, item: symbol, hash: number)
.decl label(item: symbol, text: symbol)   label(i, cat(o, "/", i)) :- owns(o, i, _).
.decl tagged(item: symbol, tag: Tag)      tagged(i, [i, 7]) :- owns(_, i, _).
.decl numbered(item: symbol, n: number)   numbered(i, autoinc()) :- owns(_, i, _).
.output label, tagged, numbered
"#;

type Owns = (String, String, i64);

fn fact(n: u64) -> Owns {
    (
        format!("owner {}", n / 4),
        format!("item {n}"),
        (n as i64 + 1) << 32,
    )
}

/// Runs `step` for each number below `count`, and compares the peak with that of the first tenth.
#[track_caller]
fn assert_bounded(count: u64, mut step: impl FnMut(u64)) {
    (0..count / 10).for_each(&mut step);
    let early = PEAK.get();
    (count / 10..count).for_each(&mut step);
    assert!(
        PEAK.get() <= early + early / 5,
        "{early} bytes, then {}",
        PEAK.get()
    );
}

fn filled(program: &Program, count: u64) -> Database {
    let mut db = Database::new(program);
    (db.extend(
        &program.typed::<Owns>("owns").unwrap(),
        (0..count).map(fact),
    ))
    .unwrap();
    db.evaluate().unwrap();
    db
}

#[test]
fn commits_and_lookups_of_ever_new_names_with_a_hundred_versions_kept() {
    let program = Program::parse(PROGRAM).unwrap();
    let (owns, label) = (
        program.typed::<Owns>("owns").unwrap(),
        program.relation("label").unwrap(),
    );
    let labels = program
        .query::<String, String>(&["i"], "label(i, text)")
        .unwrap();
    let line = Line::new(filled(&program, 200)).unwrap();
    let (mut feed, mut kept) = (line.subscribe([label]).unwrap(), VecDeque::new());
    assert_bounded(10_000, |n| {
        (line.commit(
            Commit::new()
                .remove(&owns, fact(n))
                .insert(&owns, fact(n + 200)),
        ))
        .unwrap();
        kept.push_back(feed.next().unwrap());
        kept.drain(..kept.len().saturating_sub(100));
        let oldest = kept[0].revision();
        assert_eq!(
            oldest.ask(&labels, format!("unknown {n}")).unwrap().len(),
            0
        );
        assert_eq!(oldest.ask(&labels, fact(n + 1).1).unwrap().len(), 1);
    });
}

#[test]
fn lookups_of_unknown_names() {
    let program = Program::parse(PROGRAM).unwrap();
    let (mut db, owns) = (
        filled(&program, 1000),
        program.typed::<Owns>("owns").unwrap(),
    );
    let label = program.typed::<(String, String)>("label").unwrap();
    let echo = program
        .query::<String, String>(&["p"], r#"!owns(p, _, _), s = cat(p, "!")"#)
        .unwrap();
    assert_bounded(5_000, |n| {
        let name = format!("{n:>200}");
        assert!(!db.contains(&owns, fact(n + 1000)).unwrap());
        assert!(!db.remove(&owns, fact(n + 1000)).unwrap());
        assert_eq!(
            db.ask(&echo, name.clone()).unwrap().next(),
            Some(format!("{name}!"))
        );
        assert_eq!(
            db.query::<String>(format!(r#"label("x{name}", t)"#))
                .unwrap()
                .len(),
            0
        );
        db.explain_absence(&label, (format!("y{name}"), name))
            .unwrap();
    });
}

#[test]
fn inserts_and_rules_on_forks_that_are_dropped() {
    let program = Program::parse(PROGRAM).unwrap();
    let (base, owns) = (
        filled(&program, 1000),
        program.typed::<Owns>("owns").unwrap(),
    );
    assert_bounded(10_000, |n| {
        let mut fork = base.clone();
        fork.insert(&owns, fact(n + 1000)).unwrap();
        if n % 4 == 0 {
            let text =
                format!(r#".decl r{n}(i: symbol) r{n}("a{n}"). r{n}(i) :- label(i, "b{n}")."#);
            fork.add(text).unwrap();
        }
        fork.evaluate().unwrap();
    });
}

/// What is left of the memory that `work` takes at its peak, in percent, on a new program and the
/// state that `prepare` makes of it.
fn left_after<T>(prepare: impl Fn(&Program) -> T, work: impl Fn(&Program, &mut T)) -> i64 {
    let measure = || {
        let program = Program::parse(PROGRAM).unwrap();
        let mut state = prepare(&program);
        let before = HELD.get();
        work(&program, &mut state);
        100 * (HELD.get() - before) / (PEAK.get() - before)
    };
    // The buffers of joins stay with the thread, so a first run grows them.
    measure();
    measure()
}

#[test]
fn a_dropped_database_leaves_nothing_to_its_program() {
    let alone = left_after(|_| (), |program, ()| drop(filled(program, 20_000)));
    let beside_another = left_after(
        |program| filled(program, 10),
        |program, small| {
            drop(filled(program, 20_000));
            assert_eq!(small.len(&program.relation("label").unwrap()).unwrap(), 10);
        },
    );
    assert_eq!((alone, beside_another), (0, 0));
}

#[test]
fn retracted_facts_leave_no_names() {
    let left = left_after(Database::new, |program, db| {
        let owns = program.typed::<Owns>("owns").unwrap();
        db.extend(&owns, (0..20_000).map(fact)).unwrap();
        db.evaluate().unwrap();
        (0..20_000).for_each(|n| assert!(db.remove(&owns, fact(n)).unwrap()));
        db.evaluate().unwrap();
    });
    assert_eq!(left, 0);
}

#[test]
fn a_program_that_goes_in_the_middle_of_a_collection_leaves_nothing() {
    let run = || {
        let program = Program::parse(PROGRAM).unwrap();
        program.collect_eagerly(10);
        filled(&program, 500)
            .clone()
            .add("label(\"a\", \"b\").")
            .unwrap();
    };
    run();
    let before = HELD.get();
    run();
    assert_eq!(HELD.get(), before);
}

#[test]
fn the_report_agrees_with_the_allocator() {
    let program = Program::parse(PROGRAM.replace("autoinc()", "0")).unwrap();
    let (owns, label) = (
        program.typed::<Owns>("owns").unwrap(),
        program.relation("label").unwrap(),
    );
    let assert_near = |reported: u64, held: i64| {
        assert!(
            (0.9..=1.0).contains(&(reported as f64 / held as f64)),
            "{reported} of {held}"
        );
    };
    let before = HELD.get();
    let mut db = filled(&program, 20_000);
    db.query::<(String, i64)>(r#"owns(o, "item 7", h)"#)
        .unwrap();
    assert_near(db.memory().total(), HELD.get() - before);

    let mut fork = db.clone();
    assert_eq!(fork.memory_beside([&db]).total(), 0);
    fork.insert(&owns, fact(20_000)).unwrap();
    fork.evaluate().unwrap();
    let own = fork.memory_beside([&db]).total();
    assert!(0 < own && own < fork.memory().total() / 100, "{own}");
    drop(fork);

    let (memory, before) = (db.memory(), HELD.get());
    db.forget(&label).unwrap();
    assert_near(
        memory.total() - db.memory().total(),
        before - HELD.get() + 10_000,
    );
}

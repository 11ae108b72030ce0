//! Values are reclaimed all the time here, and every answer must still be that of a plain model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use trielog::build::Builder;
use trielog::keys::{Functor, ValueTables};
use trielog::{Change, Commit, Database, Line, Program, Query, Relation, Value};

use super::{database, relation, sorted};

const PROGRAM: &str = r#"
.type List = [head: symbol, tail: List]
.type Tree = Leaf {} | One {name: symbol} | Two {name: symbol, list: List}
.decl link(from: symbol, to: symbol, hash: number)
.decl joined(text: symbol)             joined(cat(a, "-", b)) :- link(a, b, _).
.decl list(l: List)                    list([a, [cat(b, "!"), nil]]) :- link(a, b, _).
.decl tree(t: Tree)                    tree($Two(cat(a, "?"), [b, nil])) :- link(a, b, _).
                                       tree($One(cat("one ", a))) :- link(a, _, _).
.decl hashed(hash: number, to: symbol) hashed(h, b) :- link(_, b, h).
.decl source(name: symbol)             source(a) :- link(a, _, _), !link(_, a, _), a != "n3".
.decl same(a: symbol, b: symbol) eqrel same(cat(a, "'"), cat(b, "'")) :- link(a, b, _).
"#;
const DERIVED: [&str; 6] = ["joined", "list", "tree", "hashed", "source", "same"];

type Link = (String, String, i64);
type Links = BTreeSet<Link>;

/// The rows of a relation as text, by plain code.
fn model(name: &str, links: &Links) -> BTreeSet<String> {
    let is_source = |a: &String| a != "n3" && links.iter().all(|(_, b, _)| a != b);
    let rows = |(a, b, hash): &Link| match name {
        "joined" => vec![format!("{a}-{b}")],
        "list" => vec![format!("[{a}, [{b}!, nil]]")],
        "tree" => vec![format!("$Two({a}?, [{b}, nil])"), format!("$One(one {a})")],
        "hashed" => vec![format!("{hash} {b}")],
        "source" => Vec::from_iter(is_source(a).then(|| a.clone())),
        _ => {
            let class = class_of(a, links);
            let pairs = |x| class.iter().map(move |y| format!("{x}' {y}'"));
            class.iter().flat_map(pairs).collect()
        }
    };
    links.iter().flat_map(rows).collect()
}

fn class_of<'a>(name: &'a String, links: &'a Links) -> BTreeSet<&'a String> {
    let mut class = BTreeSet::from([name]);
    for (a, b, _) in links.iter().cycle().take(links.len() * links.len()) {
        if class.contains(a) || class.contains(b) {
            class.extend([a, b]);
        }
    }
    class
}

fn text(row: Vec<Value>) -> String {
    let fields = Vec::from_iter(row.iter().map(|value| value.to_string().replace('"', "")));
    fields.join(" ")
}

#[track_caller]
fn assert_rows(rows: impl Iterator<Item = Vec<Value>>, expected: &BTreeSet<String>) {
    let rows = sorted(Ok(rows.map(text)));
    assert_eq!(rows, Vec::from_iter(expected.iter().cloned()));
}

/// There are few, so that each is lost and comes back many times.
fn name(random: &mut Rng) -> String {
    format!("n{}", random.u32(..24))
}

fn link(random: &mut Rng) -> Link {
    (name(random), name(random), random.i64(1..40) << 40)
}

#[derive(Clone)]
struct Version {
    db: Database,
    links: Links,
}

/// Something that was read earlier, and is looked at only when it is dropped.
type Kept = Box<dyn FnOnce() + Send>;

struct History {
    program: Program,
    link: Relation<Link>,
    greeting: Query<String, (String, String)>,
    random: Rng,
    versions: Vec<Version>,
    kept: Vec<Kept>,
    /// Each row that was read, in its order.
    log: Vec<String>,
}

impl History {
    fn new(program: &Program, seed: u64) -> Self {
        let body = r#"link(a, _, _), a != p, g = cat(p, " meets ", a)"#;
        let start = Version {
            db: Database::new(program),
            links: Links::new(),
        };
        Self {
            program: program.clone(),
            link: program.typed("link").unwrap(),
            greeting: program.query(&["p"], body).unwrap(),
            random: Rng::with_seed(seed),
            versions: vec![start; 3],
            kept: Vec::new(),
            log: Vec::new(),
        }
    }

    fn step(&mut self) {
        let [slot, other] = [(); 2].map(|()| self.random.usize(..self.versions.len()));
        match self.random.u8(..10) {
            0 => self.versions[slot] = self.versions[other].clone(),
            1..=4 => self.change(slot, other),
            5..=7 => self.read(slot, other),
            _ => self.look_up(slot),
        }
        if self.kept.len() > 4 {
            self.kept.swap_remove(self.random.usize(..4))();
        }
    }

    fn change(&mut self, slot: usize, other: usize) {
        let (theirs, new) = (self.versions[other].clone(), link(&mut self.random));
        let Version { db, links } = &mut self.versions[slot];
        let old = self.random.choice(links.iter()).cloned();
        match (self.random.usize(..6), old) {
            (_, Some(old)) if links.len() > self.random.usize(2..8) => {
                assert!(db.remove(&self.link, old.clone()).unwrap() && links.remove(&old));
            }
            (0, _) => {
                // A branch of the other version loses all its links, and gains one.
                let mut branch = theirs.db.clone();
                let mut commit = Commit::new();
                for link in &theirs.links {
                    commit.remove(&self.link, link.clone());
                }
                (branch.commit(commit.insert(&self.link, new.clone()))).unwrap();
                db.merge(&branch, &theirs.db).unwrap();
                links.retain(|link| !theirs.links.contains(link) || *link == new);
                links.extend((!theirs.links.contains(&new)).then_some(new));
            }
            (1, _) => {
                let name = self
                    .random
                    .choice([&DERIVED[..], &["link"]].concat())
                    .unwrap();
                db.forget(&self.program.relation(name).unwrap()).unwrap();
            }
            (2, _) => _ = db.replace_program([PROGRAM]).unwrap(),
            _ => assert_eq!(
                db.insert(&self.link, new.clone()).unwrap(),
                links.insert(new)
            ),
        }
    }

    fn read(&mut self, slot: usize, other: usize) {
        let (ours, theirs) = (&self.versions[slot], &self.versions[other]);
        let name = self.random.choice(DERIVED).unwrap();
        let (relation, expected) = (
            self.program.relation(name).unwrap(),
            model(name, &ours.links),
        );
        if self.random.bool() {
            let rows = ours.db.rows(&relation).unwrap();
            self.log.extend(rows.clone().map(text));
            self.kept.push(Box::new(move || {
                assert!(rows.clone().all(|row| rows.contains(row).unwrap()));
                assert_rows(rows, &expected);
            }));
        } else {
            let (diff, old) = (
                ours.db.diff(&theirs.db, &relation).unwrap(),
                model(name, &theirs.links),
            );
            self.kept.push(Box::new(move || {
                assert_rows(diff.added(), &(&expected - &old));
                assert_rows(diff.removed(), &(&old - &expected));
            }));
        }
    }

    fn look_up(&mut self, slot: usize) {
        let (Version { db, links }, (p, b, hash)) =
            (self.versions[slot].clone(), link(&mut self.random));
        let others = BTreeSet::from_iter(links.iter().map(|(a, ..)| a.clone()).filter(|a| *a != p));
        let joined = self.program.typed::<String>("joined").unwrap();
        match self.random.u8(..4) {
            0 => {
                let answers = db.ask(&self.greeting, p.clone());
                let expected = others
                    .into_iter()
                    .map(move |a| (a.clone(), format!("{p} meets {a}")));
                (self.kept).push(Box::new(|| {
                    assert_eq!(sorted(answers), Vec::from_iter(expected))
                }));
            }
            1 => {
                // Its constant must keep its code until the query is asked.
                let query: Query<(), String> = (self
                    .program
                    .query(&[], format!(r#"link(a, _, _), a != "{p}""#)))
                .unwrap();
                let link = self.link.clone();
                self.kept.push(Box::new(move || {
                    let mut db = db;
                    db.insert(&link, (p, b, hash)).unwrap();
                    assert_eq!(sorted(db.ask(&query, ())), Vec::from_iter(others));
                }));
            }
            2 => {
                let (fact, known) = (format!("{p}-{b}"), model("joined", &links));
                assert_eq!(
                    db.contains(&joined, fact.clone()).unwrap(),
                    known.contains(&fact)
                );
                assert_eq!(
                    db.explain_absence(&joined, fact.clone()).is_err(),
                    known.contains(&fact)
                );
            }
            _ => {
                if let Some((a, b, _)) = links.first().cloned() {
                    let proof = db.explain(&joined, format!("{a}-{b}")).unwrap();
                    let premise = format!(r#"link("{a}", "{b}", "#);
                    (self.kept).push(Box::new(move || {
                        assert!(proof.to_string().contains(&premise))
                    }));
                }
            }
        }
    }

    fn run(mut self, steps: usize) -> Vec<String> {
        (0..steps).for_each(|_| self.step());
        self.kept.into_iter().for_each(|check| check());
        self.log
    }
}

/// A program that ends each call with `steps` of collecting.
fn eager(text: &str, steps: u64) -> Program {
    let program = Program::parse(text).unwrap();
    program.collect_eagerly(steps);
    program
}

/// The code that a symbol has now, or gets for the length of the query.
fn code_of(db: &Database, name: &str) -> i64 {
    let body = format!(r#"n = ord("{name}")"#);
    db.query(body).unwrap().next().unwrap()
}

#[test]
fn random_histories_agree_with_a_plain_model() {
    for (seed, steps) in (0..16).zip([1, 7, 50, u64::MAX].into_iter().cycle()) {
        let program = eager(PROGRAM, steps);
        let first = code_of(&Database::new(&program), "stranger");
        History::new(&program, seed).run(400);
        let last = code_of(&Database::new(&program), "stranger");
        assert!(first < last, "seed {seed} has reclaimed nothing");
    }
}

#[test]
fn the_order_of_rows_depends_only_on_the_calls() {
    let log = |threads: usize| {
        let mut history = History::new(&eager(PROGRAM, 40), 1);
        for version in &mut history.versions {
            (version.db).set_limits(trielog::Limits::new().threads(threads.try_into().unwrap()));
        }
        history.run(300)
    };
    assert_eq!(log(1), log(1));
    assert_eq!(log(1), log(3));
}

#[test]
fn histories_on_several_threads_share_one_collector() {
    for steps in [20, 300, u64::MAX] {
        let (program, exchange) = (eager(PROGRAM, steps), Mutex::new(Vec::new()));
        let first = code_of(&Database::new(&program), "stranger");
        std::thread::scope(|scope| {
            for seed in 0..4 {
                let (mut history, exchange) = (History::new(&program, seed), &exchange);
                scope.spawn(move || {
                    for _ in 0..60 {
                        (0..5).for_each(|_| history.step());
                        let mut exchange = exchange.lock().unwrap();
                        exchange.push(history.versions[0].clone());
                        if exchange.len() > 2 {
                            history.versions[1] = exchange.remove(0);
                        }
                    }
                    history.run(0);
                });
            }
        });
        assert!(first < code_of(&Database::new(&program), "stranger"));
    }
}

#[test]
fn readers_and_a_feed_follow_a_line_of_ever_new_names() {
    let program = eager(PROGRAM, 200);
    let (link, joined) = (
        program.typed::<Link>("link").unwrap(),
        program.typed::<String>("joined").unwrap(),
    );
    let fact = |n: u64| (format!("a{n}"), format!("b{n}"), (n as i64) << 40);
    let line = Line::new(Database::new(&program)).unwrap();
    let feed = line.subscribe([joined.untyped()]).unwrap();
    let (tree, last) = (program.relation("tree").unwrap(), 500);
    let heard = std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while let current = line.current()
                    && current.number() < last
                {
                    let links =
                        Links::from_iter((current.number() > 0).then(|| fact(current.number())));
                    assert_rows(current.rows(&tree).unwrap(), &model("tree", &links));
                }
            });
        }
        let listener = scope.spawn(|| {
            let mut known = BTreeSet::new();
            for update in feed {
                for change in update.changes().of(&joined).unwrap() {
                    assert!(match change {
                        Change::Added(row) => known.insert(row),
                        Change::Removed(row) => known.remove(&row),
                    });
                }
                if update.revision().number() == last {
                    break;
                }
            }
            known
        });
        for n in 1..=last {
            (line.commit(
                Commit::new()
                    .remove(&link, fact(n - 1))
                    .insert(&link, fact(n)),
            ))
            .unwrap();
        }
        listener.join().unwrap()
    });
    assert_eq!(heard, BTreeSet::from([format!("a{last}-b{last}")]));
}

/// Makes and drops enough values for several collections.
fn churn(db: &Database) {
    for n in 0..20 {
        code_of(db, &format!("passing {n}"));
    }
}

#[test]
fn a_slow_call_keeps_what_it_has_made_while_others_collect() {
    let (entered, resumed) = (std::sync::Barrier::new(2), std::sync::Barrier::new(2));
    let barriers = Arc::new((entered, resumed));
    let inner = barriers.clone();
    let program = Builder::new()
        .text(
            r#".decl made, late(x: symbol) made(cat("n", to_string(n))) :- n = range(0, 3).
                 late(cat(x, "!")) :- made(x), @wait(strlen(x)) = 2."#,
        )
        .functor("wait", move |n: i64| {
            static ONCE: std::sync::Once = std::sync::Once::new();
            ONCE.call_once(|| _ = (inner.0.wait(), inner.1.wait()));
            n
        })
        .build()
        .unwrap();
    program.collect_eagerly(u64::MAX);
    let (db, late) = (
        Database::new(&program),
        program.typed::<String>("late").unwrap(),
    );
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| db.len(&late).unwrap());
        barriers.0.wait();
        churn(&db);
        // A rule that suspends collecting for a while must not make the collector forget the call.
        let mut fork = db.clone();
        fork.add(r#".decl code(n: number) code(ord(cat(x, "?"))) :- made(x)."#)
            .unwrap();
        churn(&db);
        drop(fork);
        churn(&db);
        barriers.1.wait();
        assert_eq!(reader.join().unwrap(), 3);
    });
    churn(&db);
    assert_eq!(sorted(db.rows(&late)), ["n0!", "n1!", "n2!"]);
    assert!(
        db.contains(&program.typed::<String>("made").unwrap(), "n1")
            .unwrap()
    );
}

#[test]
fn short_lived_databases_complete_a_collection_between_them() {
    // Tracing these facts takes more steps than the calls on one database pay for.
    let facts = String::from_iter((0..3000).map(|n| format!(r#"name("stated {n}"). "#)));
    let program = Program::parse(format!(".decl name(x: symbol) {facts}")).unwrap();
    let name = program.typed::<String>("name").unwrap();
    let first = code_of(&Database::new(&program), "stranger");
    for n in 0..3000 {
        let mut db = Database::new(&program);
        db.insert(&name, format!("request {n}")).unwrap();
    }
    assert!(first < code_of(&Database::new(&program), "stranger"));
}

#[test]
fn bound_queries_agree_on_the_ord_of_a_derived_symbol() {
    for qualifier in ["", "magic"] {
        let text = format!(
            r#".decl name(x: symbol) name("a"). name("b").
               .decl made(x: symbol, y: symbol) {qualifier} made(x, cat(x, "!")) :- name(x).
               .decl id(x: symbol, n: number) {qualifier} id(x, ord(y)) :- made(x, y)."#
        );
        let db = Database::new(&eager(&text, u64::MAX));
        let first = sorted(db.query::<i64>(r#"id("a", n)"#));
        churn(&db);
        assert_eq!(sorted(db.query::<i64>(r#"id("a", n)"#)), first, "{text}");
    }
}

#[test]
fn repair_meets_the_numbers_that_ord_and_autoinc_gave_before() {
    for rule in [
        "code(ord(x)) :- name(x).",
        r#"code(ord(cat(x, "!"))) :- name(x)."#,
        "code(ord(r)) :- name(x), r = as([x, x], Pair).",
        "code(autoinc()) :- name(_).",
        "code(n) :- name(x), n = autoinc(), x != \"\".",
    ] {
        let text = format!(
            ".type Pair = [a: symbol, b: symbol] .decl name(x: symbol) .decl code(n: number) {rule}"
        );
        let mut db = Database::new(&eager(&text, u64::MAX));
        let (name, code) = (
            relation::<String>(&db, "name"),
            relation::<i64>(&db, "code"),
        );
        db.insert(&name, "stays").unwrap();
        let alone = sorted(db.rows(&code));
        for n in 0..5 {
            db.insert(&name, format!("goes {n}")).unwrap();
            db.len(&code).unwrap();
            churn(&db);
            db.remove(&name, format!("goes {n}")).unwrap();
            churn(&db);
            assert_eq!(sorted(db.rows(&code)), alone, "{rule}");
        }
        db.forget(&code).unwrap();
        churn(&db);
        assert_eq!(sorted(db.rows(&code)), alone, "{rule}");
    }
}

#[test]
fn a_number_is_no_symbol_once_that_is_reclaimed() {
    let db = Database::new(&eager("", u64::MAX));
    let code = code_of(&db, "gone");
    churn(&db);
    let cast = db.query::<(i64, String)>(format!("n = {code}, s = as(n, symbol)"));
    assert!(
        cast.unwrap_err()
            .to_string()
            .contains("is the code of no symbol")
    );
}

/// Returns the first word that it was ever given.
#[derive(Default)]
struct First(std::sync::OnceLock<u64>);

impl Functor for First {
    fn call(&self, _: &ValueTables, arguments: &[u64]) -> Result<u64, String> {
        Ok(*self.0.get_or_init(|| arguments[0]))
    }
}

#[test]
fn a_functor_on_words_may_keep_them() {
    let program = (Builder::new().text(".functor first(s: symbol): symbol stateful"))
        .link_word_functors(|_| Arc::new(First::default()))
        .build()
        .unwrap();
    program.collect_eagerly(u64::MAX);
    let db = Database::new(&program);
    for name in ["one", "two"] {
        assert_eq!(
            sorted(db.query::<String>(format!(r#"s = @first("{name}")"#))),
            ["one"]
        );
        churn(&db);
    }
}

#[test]
fn host_rules_and_files_keep_what_they_remember() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("name.facts"), "read\n").unwrap();
    let mut db = Database::new(&eager(".decl name(x: symbol) .input name", u64::MAX));
    let (name, calls) = (
        relation::<String>(&db, "name"),
        Arc::new(Mutex::new(BTreeMap::new())),
    );
    let counted = calls.clone();
    db.on(
        r#"name(x), y = cat(x, "!")"#,
        move |_, (_, y): (String, String)| {
            *counted.lock().unwrap().entry(y).or_insert(0) += 1;
            Ok(())
        },
    )
    .unwrap();
    db.load_inputs(folder.path()).unwrap();
    db.evaluate().unwrap();
    db.forget(&name).unwrap();
    churn(&db);
    db.evaluate().unwrap();
    assert_eq!(
        *calls.lock().unwrap(),
        BTreeMap::from([("read!".to_owned(), 1)])
    );

    // A fact that the caller has retracted stays away, although only its origin holds its name.
    db.remove(&name, "read").unwrap();
    db.evaluate().unwrap();
    churn(&db);
    (trielog::Inputs::new(folder.path()).reload(&mut db, &mut std::io::empty())).unwrap();
    assert_eq!(db.len(&name).unwrap(), 0);
}

#[test]
fn a_forgotten_relation_is_not_repaired_until_it_is_read() {
    let mut db = database(&format!(
        "{} .decl far(x: number) far(x) :- path(x, 99).",
        super::CLOSURE
    ));
    let [edge, path] = ["edge", "path"].map(|name| relation::<super::Pair>(&db, name));
    let far = relation::<i64>(&db, "far");
    db.extend(&edge, super::chain(200)).unwrap();
    assert_eq!(db.len(&far).unwrap(), 99);
    let (before, bytes) = (db.clone(), |db: &Database| {
        Vec::from_iter(db.memory().relations().iter().map(|it| it.derived()))
    });
    assert!(matches!(bytes(&db)[..], [0, path, far] if path > far));

    db.remove(&edge, (50, 51)).unwrap();
    db.forget(&path).unwrap();
    db.insert(&edge, (300, 99)).unwrap();
    db.query::<i64>("edge(x, 99)").unwrap();
    assert_eq!(bytes(&db), [0; 3]);
    assert_eq!((db.len(&far).unwrap(), before.len(&far).unwrap()), (49, 99));

    db.forget(&path).unwrap();
    assert_eq!(db.evaluate().unwrap().fresh_strata(), 1);
}

#[cfg(feature = "sqlite")]
#[test]
fn a_snapshot_keeps_the_gaps_between_codes_and_the_values_of_what_is_not_yet_decoded() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut random) = (folder.path().join("saved.db"), Rng::with_seed(1));
    let (mut db, mut links) = (
        Database::new(&Program::parse(PROGRAM).unwrap()),
        Links::new(),
    );
    for round in 0..30 {
        // Saves then fall in every phase of a collection.
        db.program().collect_eagerly(1 << (round % 10));
        churn(&db);
        let handle = relation::<Link>(&db, "link");
        for _ in 0..3 {
            let new = link(&mut random);
            let old = random
                .choice(links.iter())
                .cloned()
                .filter(|_| links.len() > 4);
            assert!(old.is_none_or(|old| db.remove(&handle, old.clone()).unwrap() && links.remove(&old)));
            assert_eq!(db.insert(&handle, new.clone()).unwrap(), links.insert(new));
        }
        for name in DERIVED {
            assert_rows(db.rows(&relation(&db, name)).unwrap(), &model(name, &links));
        }
        let name = links.first().unwrap().0.clone();
        let codes = (
            code_of(&db, &name),
            code_of(&db, &format!("new in {round}")),
        );
        db.save_snapshot(&path).unwrap();
        db = Database::open(&path).unwrap();
        assert_eq!(
            (
                code_of(&db, &name),
                code_of(&db, &format!("newer in {round}")) - 1
            ),
            codes
        );
    }
}

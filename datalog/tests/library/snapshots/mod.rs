//! What survives a save, and what it costs.

#![cfg(feature = "sqlite")]

mod faults;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use trielog::build::Builder;
use trielog::{Database, ErrorKind, Inputs, Limits, Outputs, Program, Snapshot};
use trielog_models::datalog::snapshots::{GREETING, closures, describe, sample};

use crate::{CLOSURE, Pair, assert_fails, chain, closure, database, relation, sorted};

/// A folder, and the path of a snapshot in it.
fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.db");
    (folder, path)
}

fn reopened(db: &Database) -> Database {
    let (_folder, path) = scratch();
    db.save_snapshot(&path).unwrap();
    Database::open_with(&path, &closures()).unwrap()
}

/// An evaluated closure of a graph in which each node has edges to three lower ones of its hundred.
fn clusters() -> Database {
    let mut random = fastrand::Rng::with_seed(1);
    let nodes = (0..30_000).map(|n| n / 3).filter(|n| n % 100 != 0);
    closure(nodes.map(|n| (n, random.i64(n / 100 * 100..n)))).0
}

/// The file was written once by `sample().save(…)`, and must never be written again.
#[test]
fn a_file_of_format_1_opens_and_goes_on() {
    let (_folder, path) = scratch();
    fs::write(&path, include_bytes!("format-1.db")).unwrap();
    let mut opened = Snapshot::open_with(&path, &closures()).unwrap();
    expect_test::expect_file!["format-1.txt"].assert_eq(&describe(&opened, 4).unwrap());

    let mut db = opened.remove("main").unwrap();
    let (path, ids) = (
        relation::<Pair>(&db, "path"),
        relation::<(String, i64, i64)>(&db, "id"),
    );
    let before = db.clone();
    db.rebind(GREETING, |_, _: String| Ok(())).unwrap();
    db.insert(&relation::<Pair>(&db, "edge"), (501, 502))
        .unwrap();
    db.insert(&relation::<(i64, String)>(&db, "owner"), (1, "eve"))
        .unwrap();
    let gained = db.diff(&before, &path).map(|diff| diff.added());
    assert_eq!(sorted(gained), [(500, 502), (501, 502)]);
    let diff = db.diff(&before, &ids).unwrap();
    assert_eq!(diff.removed().len(), 0);
    assert!(diff.added().map(|(_, number, _)| number).eq([3]));
}

#[test]
fn every_kind_of_value_and_relation_survives_two_saves() {
    let ((_folder, path), sample) = (scratch(), sample().unwrap());
    sample.save(&path).unwrap();
    let opened = Snapshot::open_with(&path, &closures()).unwrap();
    opened.save(&path).unwrap();
    let again = Snapshot::open_with(&path, &closures()).unwrap();
    let [expected, opened, again] =
        [sample, opened, again].map(|it| describe(&it, usize::MAX).unwrap());
    assert!(opened == expected && again == expected);
}

#[test]
fn a_derived_fact_stays_derived_and_is_repaired_and_proved() {
    let mut db = reopened(&closure(chain(300)).0);
    let (edge, path) = (relation::<Pair>(&db, "edge"), relation::<Pair>(&db, "path"));
    assert_eq!(db.evaluate().unwrap().steps(), 0);
    assert_eq!(db.given(&path).unwrap().len(), 0);
    let proof = db.explain(&path, (0, 1)).unwrap().to_string();
    assert_eq!(proof, "path(0, 1)  [test.dl:3]\n  edge(0, 1)  [given]");
    assert!(db.remove(&edge, (0, 1)).unwrap());
    let report = db.evaluate().unwrap();
    assert_eq!((report.repaired_strata(), report.fresh_strata()), (1, 0));
    assert_eq!(db.len(&path).unwrap(), 299 * 300 / 2);
}

#[test]
fn a_relation_keeps_a_layout_that_the_planner_would_not_choose_now() {
    let mut db = database(".decl edge, path(from: number, to: number) path(x, y) :- edge(x, y).");
    let edges = [(1 << 40, 2 << 40), (2 << 40, 5)];
    db.extend(&relation::<Pair>(&db, "edge"), edges).unwrap();
    db.replace_program([
        CLOSURE,
        ".decl total(n: number) total(x + y) :- path(x, y).",
    ])
    .unwrap();
    db.evaluate().unwrap();
    let db = reopened(&db);
    let sums = [(1 << 40) + 5, (2 << 40) + 5, 3 << 40];
    assert_eq!(sorted(db.query::<i64>("total(n)")), sums);
    assert!(
        db.contains(&relation::<Pair>(&db, "path"), (1 << 40, 5))
            .unwrap()
    );
}

#[test]
fn the_files_of_the_program_and_its_inputs_are_remembered_but_not_needed() {
    let (folder, path) = scratch();
    let file = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    file(
        "p.dl",
        "#include \"rules.dl\"\n.input n(headers=true) .output m(filename=\"n.facts\")",
    );
    file(
        "rules.dl",
        ".decl n, m(x: number)\n#define COPY m(x) :- n(x).\nCOPY",
    );
    file("n.facts", "x\n1\n2\n3\n");
    let mut db = Database::new(&Program::from_file(folder.path().join("p.dl")).unwrap());
    db.load_inputs(&folder).unwrap();
    db.insert(&relation::<i64>(&db, "n"), 3).unwrap();
    db.save_snapshot(&path).unwrap();
    for name in ["p.dl", "rules.dl"] {
        fs::remove_file(folder.path().join(name)).unwrap();
    }

    let mut db = Database::open(&path).unwrap();
    let m = relation::<i64>(&db, "m");
    assert!(
        db.explain(&m, 1)
            .unwrap()
            .to_string()
            .contains("rules.dl:3]")
    );
    let outputs = Outputs::new(&db.program(), Some(folder.path())).unwrap();
    assert_fails(outputs.save(&db), ErrorKind::Io, "header would be lost");
    file("n.facts", "x\n1\n");
    Inputs::new(&folder)
        .reload(&mut db, &mut std::io::empty())
        .unwrap();
    assert_eq!(sorted(db.rows(&m)), [1, 3]);
}

#[test]
fn a_missing_closure_is_named() {
    let (_folder, path) = scratch();
    sample().unwrap().save(&path).unwrap();
    assert_fails(
        Database::open(&path),
        ErrorKind::Program,
        "`letters` is merged by a closure",
    );
    let mut only_merge = Builder::new();
    only_merge.merge("letters", |old: u64, new: u64| old | new);
    let opened = Database::open_with(&path, &only_merge);
    assert_fails(
        opened,
        ErrorKind::Program,
        "the functor `bit` is bound to no code",
    );

    // A merge that the saved program did not have is left out.
    let mut more = closures();
    more.merge("path", |old: i64, new: i64| old.min(new));
    let db = Database::open_with(&path, &more).unwrap();
    assert_eq!(db.query::<i64>("path(117, x)").unwrap().len(), 3);
}

#[test]
fn a_host_rule_fails_until_it_is_rebound_and_then_sees_only_new_matches() {
    let mut db = reopened(sample().unwrap().get("main").unwrap());
    let greeted = relation::<String>(&db, "greeted");
    assert!(db.remove(&greeted, "ada").unwrap());
    db.insert(&relation::<(i64, String)>(&db, "owner"), (1, "eve"))
        .unwrap();
    let mut db = reopened(&db);
    let greeted = relation::<String>(&db, "greeted");
    assert_fails(db.rows(&greeted), ErrorKind::Program, "has no closure");
    assert_fails(
        db.rebind("owner(_, x)", |_, _: String| Ok(())),
        ErrorKind::Program,
        "no host rule",
    );
    assert_fails(
        db.rebind(GREETING, |_, _: i64| Ok(())),
        ErrorKind::Program,
        "has the types",
    );
    let handle = greeted.clone();
    db.rebind(GREETING, move |db, name: String| {
        db.insert(&handle, name).map(drop)
    })
    .unwrap();
    assert_eq!(sorted(db.rows(&greeted)), ["", "adam", "eve"]);
}

#[test]
fn a_hundred_versions_take_little_more_than_one() {
    let ((_folder, file), mut db) = (scratch(), clusters());
    let size = || fs::metadata(&file).unwrap().len();
    db.save_snapshot(&file).unwrap();
    let (one, edge, mut snapshot) = (size(), relation::<Pair>(&db, "edge"), Snapshot::new());
    for n in 0..100 {
        db.insert(&edge, (n * 100 + 90, n * 100 + 89)).unwrap();
        db.evaluate().unwrap();
        snapshot.insert(n.to_string(), db.clone());
    }
    snapshot.save(&file).unwrap();
    assert!(size() * 2 <= one * 3, "{} against {one}", size());

    let opened = Snapshot::open(&file).unwrap();
    let [expected, found] = [&snapshot, &opened].map(|it| {
        let (old, new) = (it.get("3").unwrap(), it.get("97").unwrap());
        sorted(new.diff(old, &relation::<Pair>(new, "path")))
    });
    assert!(found == expected && !found.is_empty());

    Snapshot::from_iter([("main", database(CLOSURE))])
        .save(&file)
        .unwrap();
    assert!(size() * 4 < one, "{} against {one}", size());
}

#[test]
fn saving_again_writes_what_changed() {
    let (_folder, file) = scratch();
    clusters().save_snapshot(&file).unwrap();
    let (before, mut db) = (fs::read(&file).unwrap(), Database::open(&file).unwrap());
    db.insert(&relation::<Pair>(&db, "edge"), (5050, 20_000))
        .unwrap();
    db.evaluate().unwrap();
    db.save_snapshot(&file).unwrap();
    let after = fs::read(&file).unwrap();
    let old = Vec::from_iter(before.chunks(8192));
    let written = after
        .chunks(8192)
        .filter(|page| !old.contains(page))
        .count();
    assert!(written * 2 < old.len(), "{written} of {} pages", old.len());
}

#[test]
fn an_open_database_outlives_any_change_to_its_file() {
    let (_folder, file) = scratch();
    closure(chain(200)).0.save_snapshot(&file).unwrap();
    let db = Database::open(&file).unwrap();
    closure(chain(3)).0.save_snapshot(&file).unwrap();
    fs::remove_file(&file).unwrap();
    assert_eq!(
        db.len(&relation::<Pair>(&db, "path")).unwrap(),
        200 * 201 / 2
    );
}

#[test]
fn an_optimized_program_is_refused() {
    let (_folder, file) = scratch();
    let db = Database::new(&Program::parse(CLOSURE).unwrap().optimized());
    assert_fails(
        db.save_snapshot(&file),
        ErrorKind::Program,
        "`Program::optimized`",
    );
    assert!(!file.exists());
}

#[test]
fn what_repairs_learn_of_one_opened_version_does_not_mislead_another() {
    let mut few = database(
        ".decl pair(x: number, y: number) .decl product(n: number) .output product
         product(x * y) :- pair(x, y).",
    );
    let pair = relation::<Pair>(&few, "pair");
    few.extend(&pair, (0..20_000).map(|n| (n, 3))).unwrap();
    few.evaluate().unwrap();
    let mut more = few.clone();
    more.extend(&pair, [(3, 500), (-1, 1)]).unwrap();
    more.evaluate().unwrap();
    let (_folder, file) = scratch();
    let snapshot = Snapshot::from_iter([("few", few), ("more", more)]);
    snapshot.save(&file).unwrap();

    let opened = Snapshot::open(&file).unwrap();
    let keeps_product = |name, x| {
        let mut db = opened.get(name).unwrap().clone();
        db.remove(&relation::<Pair>(&db, "pair"), (x, 3)).unwrap();
        db.contains(&relation::<i64>(&db, "product"), x * 3)
            .unwrap()
    };
    // These repairs scan so much that the rule gets its preimages.
    assert!(!(100..140).any(|x| keeps_product("few", x)));
    assert!(keeps_product("more", 500));
}

#[test]
fn values_survive_collections_before_a_save_and_after_an_open() {
    let mut db = database(
        ".type Named = [name: symbol, hash: number]
         .decl item(name: symbol, hash: number) .decl named(it: Named) .output named
         .decl id(name: symbol, number: number) .output id
         named([name, hash]) :- item(name, hash).
         id(name, autoinc()) :- item(name, _).",
    );
    let row = |n: i64| (format!("name {n}"), n << 32);
    let ids = |db: &Database| sorted(db.query::<(String, i64)>("id(name, n)"));
    let mut expected = Vec::new();
    for start in [0, 100, 200] {
        db.program().collect_eagerly(1000);
        // Cycles run while the tables are still undecoded, and each retraction leaves a hole.
        (0..10).for_each(|_| drop(db.query::<String>(r#"x = cat("a", "b")"#).unwrap()));
        let item = relation::<(String, i64)>(&db, "item");
        for n in start..start + 60 {
            db.insert(&item, row(n)).unwrap();
            db.evaluate().unwrap();
            match n % 3 {
                0 => expected.push(row(n)),
                _ => assert!(db.remove(&item, row(n)).unwrap()),
            }
        }
        expected.sort();
        let numbered = ids(&db);
        db = reopened(&db);
        let mut fresh = reopened(&db);
        assert_eq!(
            sorted(fresh.query::<(String, i64)>("named([name, hash])")),
            expected
        );
        fresh
            .forget(&relation::<(String, i64)>(&fresh, "id"))
            .unwrap();
        assert_eq!(ids(&reopened(&fresh)), numbered);
    }
}

#[test]
fn a_save_leaves_no_trace_of_the_versions_that_it_drops() {
    let (_folder, file) = scratch();
    let mut db = database(".decl note(text: symbol)");
    let notes = (0..100).map(|n| format!("{n} confidential"));
    db.extend(&relation::<String>(&db, "note"), notes).unwrap();
    let has_trace = || {
        fs::read(&file)
            .unwrap()
            .windows(12)
            .any(|it| it == b"confidential")
    };
    db.save_snapshot(&file).unwrap();
    assert!(has_trace());
    Snapshot::new().save(&file).unwrap();
    assert!(!has_trace());
}

fn has_bytes(file: &Path, text: &str) -> bool {
    let bytes = fs::read(file).unwrap();
    bytes.windows(text.len()).any(|it| it == text.as_bytes())
}

#[test]
fn a_file_lacks_the_values_that_its_versions_do_not_hold() {
    let (_folder, file) = scratch();
    let mut db = database(
        r#".type Inner = [text: symbol] .type Outer = [inner: Inner]
           .decl note(text: symbol) .decl boxed(it: Outer, id: number) .output boxed
           boxed([[cat("<", text)]], autoinc()) :- note(text)."#,
    );
    // Symbols omit the prefix that they share, so the search is for their ends.
    for text in ["a public", "b retracted", "c withdrawn"] {
        db.insert(&relation::<String>(&db, "note"), text).unwrap();
    }
    db.evaluate().unwrap();
    db.save_snapshot(&file).unwrap();
    for (text, secret) in [("b retracted", "retracted"), ("c withdrawn", "withdrawn")] {
        assert!(has_bytes(&file, secret));
        let (note, mut fork) = (relation::<String>(&db, "note"), db.clone());
        fork.insert(&note, "d unsaved").unwrap();
        drop(db.query::<String>(r#"x = cat("e ", "looked up")"#).unwrap());
        assert!(db.remove(&note, text).unwrap());
        db.evaluate().unwrap();
        db.save_snapshot(&file).unwrap();
        for absent in [secret, "unsaved", "looked up"] {
            assert!(!has_bytes(&file, absent), "{absent}");
        }
        // The second round starts from relations that are still encoded.
        db = reopened(&Database::open(&file).unwrap());
    }
    assert_eq!(sorted(db.query::<String>("boxed([[x]], _)")), ["<a public"]);
}

#[test]
fn a_file_lacks_retracted_input_rows_and_a_reload_leaves_them_out() {
    let (folder, file) = scratch();
    let write = |rows: &str| fs::write(folder.path().join("note.facts"), rows).unwrap();
    let reload = |db: &mut Database| {
        Inputs::new(&folder)
            .reload(db, &mut std::io::empty())
            .unwrap();
        sorted(db.query::<String>("copy(x)"))
    };
    write("a public\nb retracted\nc withdrawn\nd restored\n");
    let mut db =
        database(".decl note, copy(text: symbol) .input note .output copy copy(x) :- note(x).");
    db.load_inputs(&folder).unwrap();
    db.on("copy(x)", |_, _: String| Ok(())).unwrap();
    db.evaluate().unwrap();
    // No repair follows the retractions. The second round starts from a file that has hashes.
    for texts in [&["b retracted", "d restored"][..], &["c withdrawn"]] {
        for &text in texts {
            assert!(db.remove(&relation::<String>(&db, "note"), text).unwrap());
        }
        db.save_snapshot(&file).unwrap();
        assert!(has_bytes(&file, "public"));
        assert!(texts.iter().all(|text| !has_bytes(&file, &text[2..])));
        db = Database::open(&file).unwrap();
        db.rebind("copy(x)", |_, _: String| Ok(())).unwrap();
    }
    db.insert(&relation::<String>(&db, "note"), "d restored")
        .unwrap();
    assert_eq!(reload(&mut db), ["a public", "d restored"]);
    // A row that leaves the file and comes back is new, as it is without a snapshot.
    write("c withdrawn\n");
    assert_eq!(reload(&mut db), ["d restored"]);
    write("b retracted\nc withdrawn\n");
    assert_eq!(reload(&mut db), ["b retracted", "d restored"]);
}

#[test]
fn a_retraction_whose_repair_fails_is_saved_without_its_fact() {
    let (_folder, file) = scratch();
    let mut db = database(
        r#".decl note(text: symbol) .decl share(n: number) .output share
           share(1 / n) :- n = count : note(_)."#,
    );
    let note = relation::<String>(&db, "note");
    db.insert(&note, "retracted").unwrap();
    db.evaluate().unwrap();
    db.remove(&note, "retracted").unwrap();
    db.save_snapshot(&file).unwrap();
    assert!(!has_bytes(&file, "retracted"));
    let outcome = Database::open(&file).unwrap().evaluate();
    assert_fails(outcome, ErrorKind::Evaluation, "division by zero");
}

#[test]
fn a_file_lacks_what_a_replaced_program_derived_even_past_a_limit() {
    let (_folder, file) = scratch();
    let copy = ".decl copy(text: symbol) .output copy";
    for limits in [Limits::new(), Limits::new().fuel(0)] {
        let mut db = database(&format!(
            "{copy} .decl note(text: symbol) copy(x) :- note(x)."
        ));
        db.insert(&relation::<String>(&db, "note"), "withdrawn")
            .unwrap();
        db.evaluate().unwrap();
        db.replace_program([format!(
            r#"{copy} copy(cat("n", to_string(x))) :- x = range(0, 99)."#
        )])
        .unwrap();
        db.set_limits(limits);
        db.save_snapshot(&file).unwrap();
        assert!(!has_bytes(&file, "withdrawn"));
        let opened = Database::open(&file).unwrap();
        assert_eq!(
            opened.len(&relation::<String>(&opened, "copy")).unwrap(),
            99
        );
    }
}

#[test]
fn an_opened_version_spares_an_input_whose_rows_it_has_retracted() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("b.csv"), "one\ntwo\n").unwrap();
    let mut db =
        database(r#".decl a, b(t: symbol) .input a(filename="b.csv") .output b b(x) :- a(x)."#);
    db.load_inputs(&folder).unwrap();
    for text in ["one", "two"] {
        db.remove(&relation::<String>(&db, "a"), text).unwrap();
        db = reopened(&db);
        let outputs = Outputs::new(&db.program(), Some(folder.path())).unwrap();
        assert_fails(outputs.save(&db), ErrorKind::Io, "rows would be lost");
    }
}

#[test]
fn codes_that_only_a_rule_relies_on_are_saved() {
    for term in [r#"ord("constant")"#, r#"ord(cat("made", to_string(x)))"#] {
        let mut db = database(&format!(
            ".decl n(x: number) .decl code(x: number, c: number) .output code code(x, {term}) :- n(x)."
        ));
        db.insert(&relation::<i64>(&db, "n"), 1).unwrap();
        let codes = |db: &Database| sorted(db.query::<Pair>("code(x, c)"));
        let (before, mut opened) = (codes(&db), reopened(&db));
        opened.forget(&relation::<Pair>(&opened, "code")).unwrap();
        assert_eq!(codes(&opened), before, "{term}");
    }
}

#[test]
fn a_save_of_one_version_spares_the_others() {
    let ((_folder, file), snapshot) = (scratch(), sample().unwrap());
    snapshot.save(&file).unwrap();
    let mut names = Vec::from_iter(snapshot.iter().map(|(name, _)| name));
    names.retain(|&name| name != Snapshot::MAIN);
    let (before, words) = (
        fs::read(&file).unwrap(),
        format!("lost: `{}`;", names.join("`, `")),
    );
    assert_fails(
        database(CLOSURE).save_snapshot(&file),
        ErrorKind::Io,
        &words,
    );
    assert!(fs::read(&file).unwrap() == before);
}

//! Files that are damaged, foreign or too new, and saves that are killed or run at once.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use trielog::{Database, ErrorKind, Snapshot};
use trielog_models::datalog::snapshots::check_damage;

use super::scratch;
use crate::{assert_fails, database, relation};

/// Saves a version that holds `number`, with many facts that depend on it.
fn save_state(number: i64, path: &Path) {
    let mut db = database(
        ".decl state(n: number) .decl fact(x: number) .output fact
         fact(x * 1000003 + n) :- state(n), x = range(0, 20000).",
    );
    db.insert(&relation::<i64>(&db, "state"), number).unwrap();
    db.evaluate().unwrap();
    db.save_snapshot(path).unwrap();
}

/// The number of the state in the file, which must be whole.
fn open_state(path: &Path) -> i64 {
    let db = Database::open(path).unwrap();
    let number = db.query::<i64>("state(n)").unwrap().next().unwrap();
    let facts = db.rows(&relation::<i64>(&db, "fact")).unwrap();
    assert_eq!(facts.filter(|x| x % 1000003 == number).count(), 20_000);
    number
}

#[test]
fn a_damaged_file_is_refused_or_read_rightly() {
    let mut random = fastrand::Rng::with_seed(1);
    let opened = (0..1500).filter(|_| {
        let edits = (0..random.usize(1..=2)).map(|_| random.u32(..).to_le_bytes());
        check_damage(&Vec::from_iter(edits))
    });
    // Damage to the room that is not in use does no harm.
    let opened = opened.count();
    assert!((10..500).contains(&opened), "{opened}");
}

#[test]
fn each_fault_of_a_file_is_named_and_a_foreign_file_is_spared() {
    let (folder, path) = scratch();
    assert_fails(
        Database::open(&path),
        ErrorKind::Io,
        "cannot open the snapshot",
    );
    assert!(!path.exists());
    save_state(1, &path);
    let good = fs::read(&path).unwrap();
    // SQLite keeps the user's version at offset 60, and the application's id at 68.
    let with = |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    for (bytes, words) in [
        (with(60, &[0, 0, 0, 2]), "it has format 2"),
        (with(60, &[0; 12]), "not a snapshot"),
        (good[..good.len() / 2].to_vec(), "damaged or cut short"),
        (b"1\t2\n".to_vec(), "not a snapshot"),
        (b"1".to_vec(), "not a snapshot"),
    ] {
        fs::write(&path, &bytes).unwrap();
        assert_fails(Database::open(&path), ErrorKind::Io, words);
        assert_fails(Snapshot::new().save(&path), ErrorKind::Io, words);
        assert!(fs::read(&path).unwrap() == bytes, "{words}");
    }
    assert_fails(
        Snapshot::new().save(&folder),
        ErrorKind::Io,
        "it is a directory",
    );

    fs::write(&path, "").unwrap();
    assert_fails(Database::open(&path), ErrorKind::Io, "the file is empty");
    Snapshot::new().save(&path).unwrap();
    assert_fails(Database::open(&path), ErrorKind::Io, "no version `main`");
}

#[test]
fn a_save_replaces_a_damaged_chunk() {
    let (_folder, path) = scratch();
    save_state(1, &path);
    let mut bytes = fs::read(&path).unwrap();
    // SQLite may have left copies of a row in its unused room.
    while let Some(at) = bytes.windows(5).position(|it| it == b".decl") {
        bytes[at] ^= 1;
    }
    fs::write(&path, bytes).unwrap();
    assert_fails(Database::open(&path), ErrorKind::Io, "damaged");
    save_state(1, &path);
    assert_eq!(open_state(&path), 1);
}

#[test]
fn saves_and_opens_at_once_see_whole_states() {
    let (_folder, path) = scratch();
    save_state(0, &path);
    thread::scope(|scope| {
        for writer in [100, 200] {
            let path = &path;
            scope.spawn(move || (0..5).for_each(|n| save_state(writer + n, path)));
        }
        (0..10).for_each(|_| _ = open_state(&path));
    });
    assert!([104, 204].contains(&open_state(&path)));
}

/// A first save that is killed leaves pages that its journal takes back.
#[test]
fn a_file_whose_first_save_was_cut_off_is_empty_and_can_be_saved_to() {
    let (folder, path) = scratch();
    let unfinished = rusqlite::Connection::open(folder.path().join("live.db")).unwrap();
    let start = "PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL; PRAGMA cache_size = 1; BEGIN;
                 CREATE TABLE chunks(bytes); INSERT INTO chunks VALUES (zeroblob(1000000))";
    unfinished.execute_batch(start).unwrap();
    for opens_first in [true, false] {
        for suffix in ["", "-journal"] {
            let file = |name| folder.path().join(format!("{name}.db{suffix}"));
            fs::copy(file("live"), file("saved")).unwrap();
        }
        assert!(fs::metadata(&path).unwrap().len() > 100_000);
        if opens_first {
            assert_fails(
                Database::open(&path),
                ErrorKind::Io,
                "no save to it has finished",
            );
        }
        save_state(1, &path);
        assert_eq!(open_state(&path), 1);
    }
}

/// The test starts itself as a process that saves one state after another.
#[test]
fn a_killed_save_leaves_the_old_or_the_new_state() {
    const FILE: &str = "TRIELOG_TEST_KILLED_SAVE";
    if let Some(path) = env::var_os(FILE) {
        for number in open_state(path.as_ref()) + 1.. {
            eprintln!("{number}");
            save_state(number, path.as_ref());
        }
    }
    let (folder, path) = scratch();
    let journal = folder.path().join("saved.db-journal");
    save_state(0, &path);
    let (mut random, mut kills, mut torn) = (fastrand::Rng::with_seed(1), 0, 0);
    while kills < 60 || torn < 5 {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
        child
            .env(FILE, &path)
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut child = child.spawn().unwrap();
        let mut begun = BufReader::new(child.stderr.take().unwrap()).lines();
        let first = begun.next().unwrap();
        // The kill is aimed at the start of the journal, or at the first write to the file itself.
        let modified = || fs::metadata(&path).unwrap().modified().unwrap();
        let (start, awaits_write) = (modified(), random.bool());
        while modified() == start && (awaits_write || !journal.exists()) {
            assert!(child.try_wait().unwrap().is_none());
            thread::yield_now();
        }
        thread::sleep(Duration::from_micros(random.u64(..1 << (kills % 13))));
        child.kill().unwrap();
        child.wait().unwrap();
        let last: i64 = begun.last().unwrap_or(first).unwrap().parse().unwrap();
        torn += usize::from(journal.exists());
        kills += 1;
        assert!([last - 1, last].contains(&open_state(&path)));
        assert!(kills < 2000, "no kill falls inside a save");
    }
}

//! A snapshot that uses every part of the format, and what must hold of any damage to its file.

use std::fmt::Write;
use std::fs;
use std::sync::LazyLock;

use trielog::build::Builder;
use trielog::{Database, Error, ErrorKind, Snapshot, Text, Value};

const PROGRAM: &str = r#"
.type List = [head: symbol, tail: List]
.type Shape = Dot {} | Circle {radius: float} | Box {width: number, height: unsigned}
.decl edge, path(from: number, to: number)
edge(n, n + 1) :- n = range(-3, 120).
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
.decl owner(hash: number, name: symbol)
owner(123456789012, "ada"). owner(-987654321098, "adam"). owner(7, "").
.decl names(list: List)
names([a, [b, nil]]) :- owner(7, a), owner(_, b).
.decl shape(value: Shape)
shape($Dot()). shape($Circle(-1.5)). shape($Box(-2, 3)).
.decl same(a: symbol, b: symbol) eqrel
same(a, b) :- owner(x, a), owner(y, b), x > 0, y > 0.
.decl first(name: symbol, hash: number) choice-domain name
first("any", x) :- owner(x, _).
.decl id(name: symbol, number: number, code: number)
id(name, autoinc(), ord(name)) :- owner(_, name).
.decl nearest(from: number, to: number) min
nearest(x, y) :- path(x, y), x < -1.
.decl letters(mask: unsigned)
letters(@bit(name)) :- owner(_, name).
.decl greeted(name: symbol)
.decl any()
any() :- owner(_, _).
"#;

/// The body of the sample's host rule.
pub const GREETING: &str = "owner(_, name)";

/// The functor and the merge of the sample.
pub fn closures() -> Builder {
    let mut builder = Builder::new();
    builder.functor("bit", |name: String| 1_u64 << name.len());
    builder.merge("letters", |old: u64, new: u64| old | new);
    builder
}

/// An evaluated version, a fork of it with a repair to come, and one with more rules.
pub fn sample() -> Result<Snapshot, Error> {
    let program = closures().text(Text::new("sample.dl", PROGRAM)).build()?;
    let (mut main, greeted) = (Database::new(&program), program.typed::<String>("greeted")?);
    main.on(GREETING, move |db, name: String| {
        db.insert(&greeted, name).map(drop)
    })?;
    main.insert(&program.typed::<(i64, i64)>("path")?, (500, 501))?;
    main.insert(&program.typed::<(i64, String)>("owner")?, (7, ""))?;
    for relation in program.relations() {
        main.len(&relation)?;
    }
    let (mut pending, mut extended) = (main.clone(), main.clone());
    pending.insert(&program.typed::<(i64, i64)>("edge")?, (501, 502))?;
    extended.add(".decl far(x: number) far(x) :- path(-3, x), x > 118. path(600, 601).")?;
    extended.len(&extended.program().relation("far")?)?;
    let versions = [("main", main), ("pending", pending), ("extended", extended)];
    let mut snapshot = Snapshot::from_iter(versions);
    snapshot.set_note("a note");
    Ok(snapshot)
}

/// The note, and for each relation of each version its counts of facts and at most `most` of them.
pub fn describe(snapshot: &Snapshot, most: usize) -> Result<String, Error> {
    let mut text = format!("{}\n", snapshot.note());
    for (name, db) in snapshot.iter() {
        for relation in db.program().relations() {
            let row = |row: Vec<Value>| Vec::from_iter(row.iter().map(Value::literal)).join(", ");
            let mut rows = Vec::from_iter(db.rows(&relation)?.map(row));
            rows.sort();
            let (given, all) = (db.given(&relation)?.len(), rows.len());
            let (relation, shown) = (
                relation.name(),
                rows[all.saturating_sub(most)..].join(") ("),
            );
            writeln!(text, "{name} {relation}: {given} given of {all}: ({shown})").unwrap();
        }
    }
    Ok(text)
}

/// The file of the sample, and its description.
static SAVED: LazyLock<(Vec<u8>, String)> = LazyLock::new(|| {
    let (file, sample) = (tempfile::NamedTempFile::new().unwrap(), sample().unwrap());
    sample.save(&file).unwrap();
    (
        fs::read(&file).unwrap(),
        describe(&sample, usize::MAX).unwrap(),
    )
});

/// Edits the file of the sample. Each edit is a kind, a place and a byte. Panics unless the file then
/// gets an error or gives what was saved, and tells whether it opened.
pub fn check_damage(edits: &[[u8; 4]]) -> bool {
    let (mut bytes, expected) = (SAVED.0.clone(), &SAVED.1);
    for &[kind, high, low, byte] in edits {
        let used = Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at] != 0));
        let place = usize::from(u16::from_be_bytes([high, low]));
        // Most of the file is unused room, so most edits aim at the rest.
        let Some(&at) = used.get(place % used.len().max(1)) else {
            break;
        };
        let anywhere = place % bytes.len();
        match kind % 16 {
            0 => bytes.truncate(anywhere),
            1 => bytes.insert(at, byte),
            2 => (bytes.iter_mut().skip(anywhere).take(4096)).for_each(|it| *it = byte),
            3 => bytes[anywhere] = byte,
            // The header of the file.
            4 | 5 => bytes[anywhere % 112] = byte,
            6..=10 => bytes[at] = byte,
            _ => bytes[at] ^= 1 << (byte % 8),
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.db");
    fs::write(&path, bytes).unwrap();
    match Snapshot::open_with(&path, &closures()) {
        Ok(opened) => assert!(describe(&opened, usize::MAX).unwrap() == *expected),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Io, "{error}");
            assert!(error.to_string().contains("damaged.db"), "{error}");
            return false;
        }
    }
    true
}

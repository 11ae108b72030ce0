//! `--save` and `--open`, and the shell's `:save` and `:open`.

use std::fs;

use trielog::{Database, Program, Snapshot};

use crate::folder::Folder;
use crate::{CLOSURE, EDGES, PATHS};

/// A folder with the snapshot `s.db`, and without the program and the facts that it was made from.
fn saved() -> Folder {
    let program =
        format!("{PATHS}.decl spare(x: number) .input spare .pragma \"output-dir\" \"out\"");
    let folder = Folder::new(&program)
        .with("edge.facts", EDGES)
        .with("spare.facts", "7\n");
    assert_eq!(folder.run("p.dl -w --save s.db").quiet(), "path\t3\n");
    for name in ["p.dl", "edge.facts", "spare.facts", "out/path.csv"] {
        fs::remove_file(folder.path(name)).unwrap();
    }
    folder
}

#[test]
fn an_opened_run_writes_the_outputs_and_follows_the_pragmas() {
    let folder = saved();
    assert_eq!(folder.run("--open s.db").quiet(), "path\t3\n");
    assert_eq!(folder.rows("out/path.csv"), CLOSURE);
}

#[test]
fn the_shell_goes_on_from_a_saved_run() {
    let script = "?- spare(x).\n:why path(1, 2)\n-edge(2, 3).\n:size path\n";
    let shown = "7\npath(1, 2)  [p.dl:6]\n  edge(1, 2)  [given]\npath\t1\n";
    assert_eq!(saved().feed("--open s.db --shell", script).quiet(), shown);
}

#[test]
fn the_shell_saves_its_versions_and_where_they_parted() {
    let folder = saved();
    let script = ":fork trial\n-edge(1, 2).\n.decl end(x: number) end(x) :- edge(_, x).\n\
                  :switch main\n+edge(3, 4).\n:fork last\n:save s.db\n";
    assert_eq!(folder.feed("--open s.db --shell", script).quiet(), "");
    let script = ":versions\n:merge trial\n?- edge(x, y).\n:switch main\n:size edge\n:switch trial\n?- end(x).\n";
    let shown = "last\nmain\ntrial\n2\t3\n3\t4\nedge\t3\n3\n";
    assert_eq!(folder.feed("--open s.db --shell", script).quiet(), shown);

    // A reload keeps what was typed before the save.
    let folder = folder
        .with("p.dl", PATHS)
        .with("edge.facts", "1\t2\n2\t5\n");
    let run = folder.feed(
        "p.dl -w --shell",
        ":open s.db\n:switch trial\n:reload\n?- end(x).\n",
    );
    run.is(0, "5\n", &["keeps all that was there"]);
}

#[test]
fn the_shell_saves_a_retracted_fact_only_if_a_merge_may_need_it() {
    let folder = Folder::new(".decl note(text: symbol) .input note .output note")
        .with("note.facts", "a public\nb retracted\n");
    let has_trace = |script: &str| {
        folder
            .feed("p.dl --shell", format!("{script}\n:save s.db\n"))
            .quiet();
        let bytes = fs::read(folder.path("s.db")).unwrap();
        fs::remove_file(folder.path("s.db")).unwrap();
        bytes.windows(9).any(|it| it == b"retracted")
    };
    let retract = "-note(\"b retracted\").";
    assert!(!has_trace(retract));
    assert!(!has_trace(&format!("{retract}\n:fork other")));
    assert!(!has_trace(&format!(":fork other\n{retract}\n:drop main")));
    assert!(has_trace(&format!(":fork other\n{retract}")));
}

#[test]
fn the_library_can_save_over_the_shell_s_only_version() {
    let folder = saved();
    folder
        .feed("--open s.db --shell", "+edge(3, 4).\n:save s.db\n")
        .quiet();
    let script = ":fork trial\n+edge(4, 5).\n:switch main\n:merge trial\n:size edge\n";
    assert_eq!(
        folder.feed("--open s.db --shell", script).quiet(),
        "edge\t4\n"
    );
    let path = folder.path("s.db");
    Database::open(&path).unwrap().save_snapshot(&path).unwrap();
    assert!(folder.run("s.db").failed(1).contains("with `--open`"));
}

#[test]
fn an_open_can_be_undone_and_one_that_fails_changes_nothing() {
    let script = ":fork mine\n:open none.db\n:versions\n:open s.db\n:versions\n:undo\n:versions\n";
    let run = saved().feed("--shell", script);
    run.is(
        1,
        "main\nmine\nmain\nmain\nmine\n",
        &["cannot open the snapshot none.db"],
    );
}

#[test]
fn versions_that_the_library_saved_have_no_base_for_a_merge() {
    let (folder, db) = (
        Folder::paths(),
        Database::new(&Program::parse(PATHS).unwrap()),
    );
    let snapshot = Snapshot::from_iter([("a", db.clone()), ("b", db)]);
    snapshot.save(folder.path("s.db")).unwrap();
    let run = folder.feed("--open s.db --shell", ":versions\n:merge b\n");
    run.is(1, "a\nb\n", &["where the two versions parted"]);
    folder
        .run("--open s.db")
        .is(1, "", &["it has no version `main`"]);
    Snapshot::new().save(folder.path("s.db")).unwrap();
    folder
        .feed("--open s.db --shell", "")
        .is(1, "", &["has no versions"]);
}

#[test]
fn no_other_file_is_overwritten() {
    let folder = Folder::paths().with("notes.txt", "mine\n");
    for (file, words) in [
        ("notes.txt", "not a snapshot"),
        ("p.dl", "a file of the program"),
        ("edge.facts", "the input of `edge`"),
        ("path.csv", "the output of `path`"),
        ("missing/s.db", "cannot write missing/s.db"),
    ] {
        folder
            .run(&format!("p.dl --save {file}"))
            .is(1, "", &[words]);
        folder
            .feed("p.dl --shell", format!(":save {file}"))
            .is(1, "", &[words]);
    }
    assert_eq!(folder.rows("notes.txt"), ["mine"]);
    assert!(!folder.path("path.csv").exists());

    folder.run("p.dl -D- --save path.csv").quiet();
    folder
        .run("--open path.csv")
        .is(1, "", &["the output of `path`"]);
    assert_eq!(folder.run("p.dl --open s.db").status, Some(2));
}

#[test]
fn a_profile_does_not_replace_the_snapshot() {
    let folder = saved().with("p.dl", PATHS).with("edge.facts", EDGES);
    for line in [
        "--open s.db --profile=s.db",
        "p.dl --save s.db -p ./s.db",
        "p.dl --save new.db -p out/../new.db",
    ] {
        folder.run(line).is(1, "", &["it is the snapshot"]);
    }
    assert_eq!(folder.run("--open s.db -p other").quiet(), "path\t3\n");
}

#[test]
fn a_snapshot_and_a_table_that_an_output_adds_to_it_spare_each_other() {
    let writer = r#".decl n(x: number) n(5). .output n(IO=sqlite, dbname="s.db")"#;
    let reader = r#".decl n(x: number) .input n(IO=sqlite, dbname="s.db") .printsize n"#;
    let folder = saved().with("w.dl", writer).with("r.dl", reader);
    folder.run("w.dl").quiet();
    assert_eq!(folder.run("--open s.db").quiet(), "path\t3\n");
    folder.feed("--open s.db --shell", ":save s.db\n").quiet();
    assert_eq!(folder.run("r.dl").quiet(), "n\t1\n");
}

#[test]
fn a_save_drops_only_the_versions_of_a_file_that_the_shell_knows() {
    let folder = saved().with("p.dl", PATHS).with("edge.facts", EDGES);
    folder
        .feed("p.dl --shell", ":fork trial\n:save s.db\n")
        .quiet();
    let words = ["would be lost", "`trial`"];
    folder.run("p.dl --save s.db").is(1, "", &words);
    folder
        .feed("p.dl --shell", ":save s.db\n")
        .is(1, "", &words);
    let script = ":versions\n:switch main\n:drop trial\n:save ./s.db\n:open s.db\n:versions\n";
    assert_eq!(
        folder.feed("--open s.db --shell", script).quiet(),
        "main\ntrial\nmain\n"
    );
}

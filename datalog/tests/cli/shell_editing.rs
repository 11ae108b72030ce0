//! The shell's commands over several lines, and its ways to take things back.

use std::fs;

use expect_test::expect;

use crate::PATHS;
use crate::shell::{finish, folder, on_paths, run, start};

#[test]
fn a_command_goes_on_over_lines_and_comments() {
    let script = ".decl far(\n  x: number)\nfar(z)\n  :- path(1, y), // first\n\n  edge(y, z)\n.\n\
                  .comp C\n{\n  .decl n(x: number)\n  n(7).\n}\n.init c = C\n?- far(x),\n  c.n(y)\n:size far";
    on_paths(script).is(0, "3\t7\nfar\t1\n", &[]);
}

#[test]
fn no_part_of_a_faulty_or_unfinished_command_runs() {
    let after = |rule: &[u8]| on_paths([rule, b"\n:size edge"].concat());
    after(b"path(x, x) :- path(x,, _),\n\nedge(7, 8).").is(1, "edge\t2\n", &["<stdin>:1:22"]);
    after(b"path(x, x) :-\n\n  egde(x, _).").is(1, "edge\t2\n", &["<stdin>:3:3"]);
    after(b"path(1, 1) :-\n\"\xff\" = \"\",\nedge(7, 8).").is(
        1,
        "edge\t2\n",
        &["UTF-8", "<stdin>:2"],
    );
    after(b"edge(x, x) :- path(x, _)").is(1, "edge\t2\n", &["the text ends", "<stdin>:1"]);
    on_paths("edge(7, 8)\n+edge(8, 9).\n?- edge(x, _), x > 2.\n.comp C {\n").is(
        1,
        "8\n",
        &["<stdin>:1", "<stdin>:4"],
    );

    let long = format!("x = \"{}\",\n", "a".repeat(1 << 20)).repeat(17);
    after(format!("path(1, 1) :-\n{long}edge(7, 8).").as_bytes()).is(1, "edge\t2\n", &["16 MiB"]);
}

#[test]
fn a_rule_is_listed_and_dropped_as_it_was_written() {
    let dir = folder(
        "#define COPY(to, from) to(x) :- from(x).
         .decl a, b, c(x: number) a(1). a(2).
         .decl same(x: number, y: number) eqrel
         COPY(b, a)
         b(x + 10), c(x) :- a(x), a(x); // Or else:
             x = 5. .plan 0: (2, 1)
         .comp C { .decl n(x: number) n(x) :- a(x). } .init i = C .init j = C
         c(x) <= c(y) :- x < y.",
    );
    let script = ":rules\n:rules c\n:drop rule 2\n?- b(x).\n:drop rule 1\n:size b\n:rules j.n\n\
                  :why j.n(1)\n:drop rule 1\n:size i.n\n:size j.n\n:rules";
    expect![[r#"
        1	p.dl:4	b(x) :- a(x).
        2	p.dl:5	b(x + 10), c(x) :- a(x), a(x); x = 5.
        3	p.dl:7	n(x) :- a(x).
        4	p.dl:8	c(x) <= c(y) :- x < y.
        2	p.dl:5	b(x + 10), c(x) :- a(x), a(x); x = 5.
        4	p.dl:8	c(x) <= c(y) :- x < y.
        1
        2
        b	0
        1	p.dl:7	n(x) :- a(x).
        j.n(1)  [p.dl:7]
          a(1)  [given]
        i.n	0
        j.n	0
        1	p.dl:8	c(x) <= c(y) :- x < y.
    "#]]
    .assert_eq(&run(&dir, "-w p.dl", script).quiet());
    for number in ["0", "5", "x"] {
        run(&dir, "-w p.dl", format!(":drop rule {number}")).is(1, "", &["<stdin>:1:12"]);
    }
    run(&dir, "-w p.dl", ":drop 1").is(1, "", &["`:drop rule 1`"]);
}

#[test]
fn dropping_a_rule_keeps_the_given_facts_and_the_other_versions() {
    let script = "+path(7, 7).\n-edge(1, 2).\n.decl r(x: number) r(5). r(x) :- path(x, _). r(x) :- path(x, 3).\n-r(5).\n\
                  :fork b\n:drop rule 3\n:drop rule 3\n:drop rule 1\n:diff main\n:reload\n:diff main";
    on_paths(script).is(0, "-path\t2\t3\n-r\t2\n-r\t7\n-r\t2\n-r\t7\n", &[]);
}

#[test]
fn undo_takes_back_each_kind_of_change() {
    let dir = folder(PATHS).with("more", "8\t9\n");
    let look = ":versions\n:relations\n:rules\n?- path(x, y).\n";
    let changes = [
        "+edge(3, 4).",
        ":fork b",
        "-edge(1, 2).",
        ":load edge more",
        ":fork c",
        ":drop rule 2",
        ".decl r(x: number)",
        "path(x, x) :- edge(x, _).",
        ":drop b",
    ];
    let after = |count: usize, undone: usize| {
        // Neither a read nor a failure is a change.
        let script = changes[..count].join("\n:size path\n:fork main\n") + "\n";
        run(&dir, "p.dl", script + &":undo\n".repeat(undone) + look).stdout
    };
    let state = |printed: String| {
        printed
            .lines()
            .filter(|it| !it.starts_with("path\t"))
            .collect::<String>()
    };
    for count in 0..changes.len() {
        let (before, all) = (state(after(count, 0)), changes.len());
        assert_ne!(state(after(count + 1, 0)), before);
        assert_eq!(state(after(all, all - count)), before, "{count}");
    }
}

#[test]
fn undo_goes_back_50_changes_and_to_where_each_was_made() {
    let inserts = String::from_iter((10..70).map(|n| format!("+edge({n}, 0).\n")));
    let script = inserts + &":undo\n".repeat(51) + ":size edge";
    on_paths(script).is(1, "edge\t12\n", &["no change to undo", "<stdin>:111"]);

    let script = ":fork b\n+edge(3, 4).\n+edge(4, 5).\n:switch main\n:undo\n:size edge\n:drop b";
    on_paths(script).is(1, "edge\t3\n", &["the current version"]);
}

#[test]
fn undo_takes_back_a_reload() {
    let dir = folder(PATHS);
    let child = start(&dir, "+edge(3, 4).");
    fs::write(dir.path("p.dl"), "").unwrap();
    finish(child, ":reload\n:undo\n:versions\n:size path").is(0, "main\npath\t6\n", &["`main~1`"]);
}

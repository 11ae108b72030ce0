//! What partitioning chooses, as `--plan` shows it.

use crate::folder::{CLOSURE, FINELY, Folder, assert_mentions, rows};

/// The plan of a run whose outputs are right.
#[track_caller]
fn plan(folder: &Folder, flags: &str) -> String {
    let plan = folder.run(&format!("p.dl --plan {flags}")).succeeded().err;
    folder.assert_right_outputs();
    plan
}

/// The number before `unit` in the tally of the last stratum.
fn last_tally(plan: &str, unit: &str) -> f64 {
    let tally = plan
        .split_once("\nin all")
        .unwrap()
        .0
        .lines()
        .last()
        .unwrap();
    let before = tally.rsplit_once(unit).unwrap().0;
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_column_that_passes_through_a_recursion_needs_no_exchange() {
    let folder = Folder::new(CLOSURE);
    folder.write(
        "edge.facts",
        rows(384, |n| format!("{n}\t{}", (n + 1) % 384)),
    );
    let plan = plan(&folder, "--processes 3");
    assert_mentions(
        &plan,
        &[
            "edge: copied",
            "path: divided by `from`",
            "runs at `x`, and keeps its answers",
        ],
    );
    assert_eq!(last_tally(&plan, " facts and"), 0.0);
    assert_eq!(last_tally(&plan, "% on one process"), 33.3);
}

#[test]
fn dense_facts_travel_as_bits() {
    let folder = Folder::new(
        ".decl n(x: number) .input n .decl pair, moved(x: number, y: number) .output moved
         pair(x, y) :- n(x), n(y), x != y.
         moved(x + 64, y) :- pair(x, y).",
    );
    folder.write("n.facts", rows(512, |n| n.to_string()));
    let plan = plan(&folder, "--processes 2");
    let (facts, bytes) = (last_tally(&plan, " facts and"), last_tally(&plan, " bytes"));
    assert!(facts > 50_000.0 && bytes < facts / 4.0, "{plan}");
}

#[test]
fn large_atoms_without_a_common_variable_are_joined_in_stages() {
    let folder = Folder::new(
        ".decl a, b, c, d, r(x: number, y: number) .input a, b, c, d .output r
         r(v, z) :- a(v, w), b(w, x), c(x, y), d(y, z).",
    );
    for (name, step) in [("a", 3), ("b", 7), ("c", 11), ("d", 13)] {
        // Large numbers get codes, which a stage must keep.
        folder.write(
            &format!("{name}.facts"),
            rows(2000, |n| {
                format!("{}\t{}", n << 30, (n * step % 2000) << 30)
            }),
        );
    }
    let plan = plan(&folder, &format!("--processes 8 {FINELY}"));
    assert_mentions(&plan, &["stage r#1: divided by", "stage r#1 runs at"]);
    assert!(!plan.contains("': copied"), "{plan}");
}

#[test]
fn a_heavy_key_is_spread() {
    let folder = Folder::new(
        ".decl a, b, c, r(x: number, y: number) .input a, b, c .output r
         r(x, z) :- a(x, y), b(y, z), !c(y, z).",
    );
    folder.write(
        "a.facts",
        rows(6000, |n| format!("{n}\t{}", if n % 4 == 0 { n } else { 7 })),
    );
    folder.write(
        "b.facts",
        rows(6000, |n| format!("{n}\t{}", n + 1)) + "7\t70\n7\t71\n",
    );
    folder.write(
        "c.facts",
        rows(3000, |n| format!("{}\t{}", 8 * n, 8 * n + 1)) + "7\t70\n",
    );
    let plan = plan(&folder, &format!("--processes 4 {FINELY}"));
    assert_mentions(
        &plan,
        &[
            "runs at `y`, with heavy blocks spread: 1",
            "heavy blocks, which are copied",
        ],
    );
    assert!(last_tally(&plan, "% on one;") < 35.0, "{plan}");
}

#[test]
fn a_total_is_added_up_from_parts() {
    let folder = Folder::closure();
    let totals = ".decl t(n: number, s: number, m: number) .output t
                  t(n, s, m) :- n = count : path(_, _), s = sum y : path(x, y), m = max x : path(x, _).";
    folder.write("p.dl", format!("{CLOSURE} {totals}"));
    let plan = plan(&folder, &format!("--processes 3 {FINELY}"));
    assert_mentions(&plan, &["total#3: copied"]);
    assert!(
        !plan.contains("path': copied") && !plan.contains("path': on process 0"),
        "{plan}"
    );
}

#[test]
fn a_recursion_whose_replicas_outgrow_it_is_planned_again() {
    let folder = Folder::closure();
    folder.write(
        "p.dl",
        ".decl edge, odd, even(x: number, y: number) .input edge .output odd, even
         odd(x, y) :- edge(x, y).
         even(x, z) :- odd(x, y), odd(y, z).
         odd(x, w) :- even(x, y), odd(y, z), even(z, w) ; even(x, y), edge(y, w).",
    );
    assert_mentions(
        &plan(&folder, &format!("--processes 3 {FINELY}")),
        &["outgrown the plan"],
    );
}

#[test]
fn the_plan_says_what_runs_on_one_process() {
    let folder = Folder::new(
        r#".decl n(x: number) n(x) :- x = range(0, 30).
           .decl chosen(x: number, y: number) choice-domain x .printsize chosen, numbered, coded
           chosen(x, y) :- n(x), n(y).
           .decl numbered, coded(x: number)
           numbered(autoinc()) :- n(_x).
           coded(ord(to_string(x))) :- n(x)."#,
    );
    let ended = folder
        .run(&format!("p.dl --plan --processes 3 {FINELY}"))
        .succeeded();
    assert_mentions(
        &ended.out,
        &["chosen\t30\n", "numbered\t30\n", "coded\t30\n"],
    );
    let reasons = [
        "it has a `choice-domain`",
        "it calls `autoinc`",
        "it sees codes",
    ];
    reasons
        .iter()
        .for_each(|why| assert_mentions(&ended.err, &[&format!("runs on process 0, since {why}")]));
}

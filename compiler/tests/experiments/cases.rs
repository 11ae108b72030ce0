//! What each experiment must find.

use crate::{command, experiment};

pub fn changes_tells_which_stage_changes_which_program() {
    let ran = experiment("changes", "useless,sweep,sweep,miscompile", &[]);
    assert_eq!(
        ran.column("stage"),
        ["useless", "sweep", "sweep#2", "miscompile"]
    );
    assert_eq!(ran.column("changed"), ["0", "1", "0", "1"]);
    assert_eq!(ran.column("sum.bril"), ["same", "pass", "same", "fail"]);
    assert_eq!(ran.column("plain.ir"), ["same"; 4]);
    assert!(
        ran.errors()
            .contains("the pipeline as it is breaks sum.bril")
    );
}

pub fn drop_names_a_useless_pass() {
    let ran = experiment("drop", "useless,mark,trust-mark,sweep", &[]);
    assert_eq!(
        ran.column("finding"),
        ["unmissed", "missed", "unmissed", "missed"]
    );
    assert_eq!(ran.column("broken"), ["0", "1", "0", "0"]);
    assert_eq!(ran.column("slower"), ["0", "0", "0", "1"]);
    // The square root of 3 instructions over 2.
    assert_eq!(ran.column("instructions")[3], "1.2247");
    assert_eq!(
        experiment("drop", "sweep,miscompile", &[]).column("finding"),
        ["unmissed", "harmful"]
    );
}

pub fn hoist_names_a_hidden_order_dependency() {
    let ran = experiment("hoist", "mark,sweep,useless,trust-sweep", &[]);
    assert_eq!(ran.column("stopped by"), ["", "", "", "sweep"]);
    assert_eq!(
        ran.column("right up to"),
        ["mark", "mark", "mark", "useless"]
    );
    assert_eq!(ran.column("reason")[3], "sum.bril: its output is wrong");
    assert_eq!(ran.column("sweep"), ["", "", "same", "fail"]);
    let ran = experiment("hoist", "pad,sweep", &[]);
    assert_eq!(ran.column("right up to")[1], "pad");
    assert_eq!(ran.column("no slower up to")[1], "sweep");
}

pub fn idempotence_names_a_pass_that_never_settles() {
    let ran = experiment("idempotence", "sweep,pad,useless", &[]);
    assert_eq!(ran.column("changed again"), ["0", "2", "0"]);
    assert_eq!(ran.column("plain.ir"), ["same", "pass", "same"]);
}

pub fn duplicates_tells_what_holds_two_runs_apart() {
    let ran = experiment("duplicates", "sweep,needs-sweep,useless,sweep", &[]);
    let results: Vec<_> = ran
        .column("edit")
        .into_iter()
        .zip(ran.column("worst"))
        .collect();
    assert_eq!(
        results,
        [
            ("drop sweep", "compile-error"),
            ("drop sweep#2", "same"),
            ("move needs-sweep before sweep", "compile-error"),
            ("move needs-sweep after sweep#2", "same"),
            ("move useless before sweep", "same"),
            ("move useless after sweep#2", "same"),
        ]
    );
}

pub fn chunks_finds_the_stages_that_must_stay_together() {
    let ran = experiment("chunks", "pad,sweep,needs-sweep,useless", &[]);
    assert_eq!(
        ran.column("chunk"),
        ["pad", "sweep..needs-sweep", "sweep..needs-sweep", "useless"]
    );
    assert_eq!(ran.column("add pad")[1], "compile-error");
    assert_eq!(
        experiment("chunks", "encode,decode", &[]).column("stop"),
        ["fail", ""]
    );
}

pub fn deps_names_what_passes_do_not_declare() {
    let passes = "mark,sweep,honest-mark,trust-mark,trust-sweep,needs-sweep,honest-use,peek";
    let ran = experiment("deps", passes, &["--dot", "deps.dot"]);
    assert_eq!(
        ran.column("undeclared"),
        [
            "writes marked",
            "",
            "",
            "reads marked, after mark",
            "after sweep",
            "",
            "",
            "requires flow"
        ]
    );
    assert_eq!(ran.column("after")[6], "honest-mark");
    assert_eq!(ran.column("unobserved")[6], "reads idle");
    for edge in [
        r#""mark" -> "trust-mark" [label="marked", color=red"#,
        r#""honest-mark" -> "honest-use" [label="seen"]"#,
        r#""sweep" -> "needs-sweep" [label="no-nops", style=dashed]"#,
    ] {
        assert!(ran.file("deps.dot").contains(edge), "{edge}");
    }
}

pub fn invariants_names_a_broken_invariant_and_a_stale_analysis() {
    let ran = experiment("invariants", "sweep,useless,pad,sweep,sly-pad,detour", &[]);
    assert_eq!(
        ran.column("no-nops"),
        [
            "absent", "restores", "holds", "breaks", "restores", "violates", "absent"
        ]
    );
    assert_eq!(
        ran.column("flow"),
        ["", "", "holds", "", "", "holds", "violates"]
    );
    assert!(ran.column("wrongly declared")[5].contains("no-nops"));
    assert_eq!(ran.column("wrongly declared")[..5], [""; 5]);
}

pub fn verify_each_names_the_same_faults() {
    for (passes, fault) in [
        ("sweep,sly-pad", "`sly-pad` is wrong to declare that `no-"),
        (
            "detour",
            "`detour` is wrong to declare that it preserves `flow`",
        ),
        (
            "ill-formed,useless",
            "`ill-formed` left the program ill-formed",
        ),
    ] {
        let ran = command(&["opt", "sum.bril", "--verify-each", "--passes", passes]);
        assert_eq!(ran.output.status.code(), Some(2));
        assert!(ran.errors().contains(fault), "{}", ran.errors());
    }
}

pub fn schedule_provides_what_a_pass_requires() {
    let opt = |more: &[&str]| {
        command(
            &[
                &[
                    "opt",
                    "sum.bril",
                    "--passes",
                    "needs-sweep,pad,needs-sweep,sweep",
                ],
                more,
            ]
            .concat(),
        )
    };
    assert!(
        opt(&[])
            .errors()
            .contains("`needs-sweep` requires `no-nops`")
    );
    assert_eq!(
        opt(&["--schedule"]).errors(),
        "schedule: sweep,needs-sweep,pad,sweep,needs-sweep\n"
    );
}

pub fn bisect_names_a_miscompilation() {
    let ran = experiment("bisect", "sweep,pad,miscompile,useless", &[]);
    assert_eq!(ran.column("edit")[2], "add miscompile");
    assert_eq!(ran.column("first to break"), ["", "", "sum.bril", ""]);
}

pub fn bisect_names_the_first_edit_that_breaks_even_if_a_later_one_mends() {
    let edits = [
        "drop useless#2",
        "add pad after sweep",
        "move pad last",
        "add miscompile before useless",
    ];
    let ran = experiment(
        "bisect",
        "sweep,useless,trust-sweep,useless",
        &edits.map(|edit| ["--edit", edit]).concat(),
    );
    assert_eq!(ran.column("edit"), edits);
    assert_eq!(ran.column("sum.bril"), ["same", "fail", "pass", "fail"]);
    assert_eq!(ran.column("first to break"), ["", "sum.bril", "", ""]);
    let wrong = command(&[
        "experiment",
        "bisect",
        "plain.ir",
        "--passes",
        "pad",
        "--edit",
        "drop pad#2",
    ]);
    assert_eq!(
        wrong.errors(),
        "error: cannot drop pad#2: `pad#2` is not among the stages: pad\n"
    );
}

pub fn tables_shows_what_a_table_gains() {
    let ran = experiment("tables", "dead-code,simplify", &["repeat.ir"]);
    let slower: Vec<_> = ran
        .column("without")
        .into_iter()
        .zip(ran.column("slower"))
        .collect();
    assert_eq!(slower[0], ("nothing", "0"));
    assert!(
        slower.contains(&("joins", "1")) && slower.contains(&("unbox", "0")),
        "{slower:?}"
    );
}

pub fn rules_shows_what_a_rule_gains() {
    let ran = experiment("rules", "simplify", &["masked.ir", "--rules", "mine.rules"]);
    assert_eq!(
        ran.column("from")[..3],
        ["mine.rules:1", "mine.rules:2", "built in"]
    );
    assert_eq!(ran.column("firings")[..2], ["1", "0"]);
    assert_eq!(ran.column("slower")[..2], ["1", "0"]);
}

pub fn a_pass_that_crashes_or_hangs_is_a_cell() {
    let edits = ["panic", "exit", "endless", "ill-formed", "spin", "chatter"]
        .map(|pass| [format!("add {pass} last"), format!("drop {pass}")]);
    let mut flags: Vec<&str> = edits
        .iter()
        .flatten()
        .flat_map(|edit| ["--edit", edit])
        .collect();
    flags.extend(["--timeout", "2", "--fuel", "1000", "--html", "page.html"]);
    let ran = experiment("bisect", "sweep", &flags);
    let cells = [
        "compile-error",
        "compile-error",
        "timeout",
        "compile-error",
        "timeout",
        "same",
    ];
    assert_eq!(
        ran.column("sum.bril"),
        cells.map(|cell| [cell, "same"]).concat()
    );
    for reason in [
        "`panic` panicked: planted",
        "`exit` ended its process",
        "`endless` ran for more than 2s",
        "out of fuel",
    ] {
        assert!(ran.file("page.html").contains(reason), "{reason}");
    }
}

pub fn every_experiment_outlives_a_crash() {
    for name in [
        "changes",
        "drop",
        "hoist",
        "idempotence",
        "duplicates",
        "chunks",
        "deps",
        "invariants",
        "bisect",
        "tables",
    ] {
        let ran = experiment(
            name,
            "sweep,exit,panic,sweep",
            &["malformed.ir", "--html", "page.html"],
        );
        assert!(
            ran.errors().contains("`exit` ended its process"),
            "{name}: {}",
            ran.errors()
        );
        assert!(
            ran.file("page.html").contains("<th scope=\"row\">"),
            "{name}"
        );
        experiment(name, "O0", &[]);
    }
}

pub fn programs_that_must_be_rejected_count() {
    let ran = experiment("drop", "useless,refuse", &["unlucky.ir", "malformed.ir"]);
    assert_eq!(ran.column("unlucky.ir"), ["same", "fail"]);
    assert_eq!(ran.column("malformed.ir"), ["same", "same"]);
    assert_eq!(ran.column("finding"), ["unmissed", "missed"]);
}

pub fn an_endless_program_breaks_nothing() {
    let ran = experiment("drop", "sweep", &["endless.ir", "--fuel", "1000"]);
    assert_eq!(
        (ran.column("endless.ir"), ran.column("broken")),
        (vec!["timeout"], vec!["0"])
    );
}

pub fn arguments_on_the_command_line_come_before_those_in_the_file() {
    let ran = experiment("changes", "miscompile", &["--", "3", "0"]);
    assert_eq!(ran.column("sum.bril"), ["pass"]);
}

pub fn the_name_of_a_file_stays_text() {
    let ran = experiment("changes", "pad", &["=<b>&\t.ir", "--html", "page.html"]);
    assert_eq!(ran.column("'=<b>&\\t.ir"), ["pass"]);
    assert!(
        ran.file("page.html").contains("=&lt;b&gt;&amp;")
            && !ran.file("page.html").contains("=<b>")
    );
}

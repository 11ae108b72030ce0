//! Plants faults in passes, and expects the right experiment to name each.
//!
//! Experiments start their own executable again, so this one is both the tests and the command.

mod cases;
mod planted;

use std::process::{Command, ExitCode, Output};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;

const AS_COMMAND: &str = "PLANTED_PASSES";

const PROGRAMS: &[(&str, &str)] = &[
    (
        "sum.bril",
        "#ARGS: 3 4\n@main(a: int, b: int) {\n nop;\n c: int = add a b;\n print c;\n}\n",
    ),
    ("plain.ir", "fun @main() { print(1:i64) jump ret }"),
    ("unlucky.ir", "fun @main() { print(13:i64) jump ret }"),
    (
        "endless.ir",
        "fun @main() { nop() jump again again: jump again }",
    ),
    ("repeat.ir", include_str!("repeat.ir")),
    (
        "masked.ir",
        "# ARGS: 5 6\nfun @main(x: i64, y: i64) { let t = xor.i64(x, y) let z = xor.i64(y, t) print(z) jump ret }",
    ),
    (
        "mine.rules",
        "xor(xor(x, y), y) = x.\nor(x, and(x, y)) = x.",
    ),
    ("malformed.ir", "fun @main( {"),
    ("=<b>&\t.ir", "fun @main() { jump ret }"),
];

macro_rules! trials {
    ($($name:ident),* $(,)?) => {
        vec![$(Trial::test(stringify!($name), || { cases::$name(); Ok(()) })),*]
    };
}

fn main() -> ExitCode {
    if env::var_os(AS_COMMAND).is_some() {
        return trielog_compiler::cli::main(&planted::registry());
    }
    let trials = trials![
        changes_tells_which_stage_changes_which_program,
        drop_names_a_useless_pass,
        hoist_names_a_hidden_order_dependency,
        idempotence_names_a_pass_that_never_settles,
        duplicates_tells_what_holds_two_runs_apart,
        chunks_finds_the_stages_that_must_stay_together,
        deps_names_what_passes_do_not_declare,
        invariants_names_a_broken_invariant_and_a_stale_analysis,
        verify_each_names_the_same_faults,
        schedule_provides_what_a_pass_requires,
        bisect_names_a_miscompilation,
        bisect_names_the_first_edit_that_breaks_even_if_a_later_one_mends,
        tables_shows_what_a_table_gains,
        rules_shows_what_a_rule_gains,
        a_pass_that_crashes_or_hangs_is_a_cell,
        every_experiment_outlives_a_crash,
        programs_that_must_be_rejected_count,
        an_endless_program_breaks_nothing,
        arguments_on_the_command_line_come_before_those_in_the_file,
        the_name_of_a_file_stays_text,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

struct Ran {
    output: Output,
    folder: TempDir,
}

fn command(args: &[&str]) -> Ran {
    let folder = TempDir::new().unwrap();
    PROGRAMS
        .iter()
        .for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command
        .args(args)
        .env(AS_COMMAND, "1")
        .current_dir(&folder)
        .output()
        .unwrap();
    Ran { output, folder }
}

fn experiment(name: &str, passes: &str, more: &[&str]) -> Ran {
    let ran = command(
        &[
            &[
                "experiment",
                name,
                "--passes",
                passes,
                "sum.bril",
                "plain.ir",
            ],
            more,
        ]
        .concat(),
    );
    assert_eq!(ran.output.status.code(), Some(0), "{}", ran.errors());
    ran
}

impl Ran {
    fn errors(&self) -> &str {
        str::from_utf8(&self.output.stderr).unwrap()
    }

    fn column(&self, heading: &str) -> Vec<&str> {
        let text = str::from_utf8(&self.output.stdout).unwrap();
        let rows: Vec<Vec<&str>> = text
            .lines()
            .map(|line| line.split('\t').collect())
            .collect();
        assert!(rows.iter().all(|row| row.len() == rows[0].len()), "{text}");
        let at = rows[0]
            .iter()
            .position(|it| *it == heading)
            .unwrap_or_else(|| panic!("{text}"));
        rows[1..].iter().map(|row| row[at]).collect()
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

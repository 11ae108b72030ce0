//! Judges a command that runs programs by the naive evaluator.

use std::fs;
use std::path::Path;

use trielog::Database;

use super::naive::Failure;
use super::print::{self, Order};
use super::rewrites::{evaluate, with_all_facts};
use super::syntax::Case;

/// Runs `p.dl` in a folder, and writes its outputs there. It fails with what the command has said.
pub type Command<'a> = &'a dyn Fn(&Path) -> Result<(), String>;

/// Tells how many rows the outputs have, or describes the first disagreement.
pub fn check_commands(case: &Case, commands: &[Command<'_>]) -> Result<usize, String> {
    let program = with_all_facts(case);
    let Some(answer) = evaluate(&program).filter(|it| it.failure == Failure::Never) else {
        return Ok(0);
    };
    let schema = print::declarations(&program.relations, 0).join("\n");
    let schema = trielog::Program::parse(&schema).map_err(|error| error.to_string())?;
    let mut expected = Vec::new();
    for (index, rows) in answer.tables.iter().enumerate() {
        let (mut db, mut text) = (Database::new(&schema), Vec::new());
        let relation = schema
            .relation(&print::name(index))
            .expect("it is declared");
        db.extend(&relation, rows.iter().cloned())
            .expect("the rows fit");
        db.write(&relation, &mut text).expect("the rows read back");
        expected.extend(
            (program.relations[index].is_output).then(|| (print::name(index), lines(&text))),
        );
    }
    for (number, command) in commands.iter().enumerate() {
        let dir = tempfile::tempdir().expect("a scratch folder");
        fs::write(
            dir.path().join("p.dl"),
            print::program(&program, Order::Shuffled),
        )
        .expect("it is writable");
        command(dir.path()).map_err(|said| format!("command {number} fails: {said}"))?;
        for (name, expected) in &expected {
            let found =
                lines(&fs::read(dir.path().join(format!("{name}.csv"))).unwrap_or_default());
            if found != *expected {
                return Err(format!(
                    "command {number} gives {name} {found:?}, not {expected:?}"
                ));
            }
        }
    }
    Ok(expected.iter().map(|(_, rows)| rows.len()).sum())
}

fn lines(text: &[u8]) -> Vec<String> {
    let mut lines = Vec::from_iter(String::from_utf8_lossy(text).lines().map(str::to_owned));
    lines.sort();
    lines
}

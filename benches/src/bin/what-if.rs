//! Times "fork, retract one fact, repair, diff" through the shell, against a fresh run.
//!
//! `what-if TRIELOG PROGRAM.dl FACTS INPUT RESULT` retracts facts of `INPUT` and diffs `RESULT`.
//! The seeded retractions share one shell, so the first of them pay for the indexes. Each
//! retraction at a hub has a new shell, and pays for all that it needs.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use trielog::{Program, Relation, Type};
use trielog_benches::{Fact, Retractions, Times, timed};

const FRESH_RUNS: usize = 5;

struct Shell<'a> {
    process: Child,
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    result: &'a str,
}

impl<'a> Shell<'a> {
    /// Starts the shell, and waits for its first evaluation.
    fn start(mut command: Command, result: &'a str) -> Result<Self> {
        let command = command.arg("--shell").stdin(Stdio::piped());
        let mut process = command.stdout(Stdio::piped()).spawn()?;
        let mut shell = Self {
            commands: process.stdin.take().context("no pipe to the shell")?,
            replies: BufReader::new(process.stdout.take().context("no pipe from the shell")?),
            process,
            result,
        };
        shell.run("")?;
        Ok(shell)
    }

    /// Runs commands, and counts the lines that they print. A `:size` marks their end.
    fn run(&mut self, commands: &str) -> Result<u64> {
        let text = format!("{commands}:size {}\n", self.result);
        self.commands.write_all(text.as_bytes())?;
        let (mut line, mut count) = (String::new(), 0);
        while self.replies.read_line(&mut line)? > 0 {
            if line.starts_with(self.result) {
                return Ok(count);
            }
            line.clear();
            count += 1;
        }
        bail!("the shell ended early")
    }

    fn end(mut self) -> Result<()> {
        drop(self.commands);
        ensure!(self.process.wait()?.success(), "the shell had an error");
        Ok(())
    }
}

/// A fact as the language spells it.
fn spell(relation: &Relation, fact: &Fact) -> String {
    let constant = |((_, ty), text): ((&str, Type), &String)| match ty {
        Type::Symbol => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        _ => text.clone(),
    };
    let columns: Vec<String> = relation.columns().zip(fact).map(constant).collect();
    format!("{}({})", relation.name(), columns.join(", "))
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [trielog, program, folder, input, result] = &args[..] else {
        bail!("usage: what-if TRIELOG PROGRAM.dl FACTS INPUT RESULT");
    };
    let relation = Program::from_file(program)?.relation(input)?;
    let Retractions { seeded, at_hubs } = Retractions::choose(Path::new(folder), input)?;
    let command = || {
        let mut command = Command::new(trielog);
        command.args([program, "-F", folder, "-j1"]);
        command
    };

    let mut fresh = Duration::MAX;
    for _ in 0..FRESH_RUNS {
        let (output, time) = timed(|| Ok(command().output()?))?;
        ensure!(output.status.success(), "the fresh run failed");
        fresh = fresh.min(time);
    }
    println!("fresh run: {fresh:.2?}");

    for (label, facts, per_shell) in [("seeded", &seeded, seeded.len()), ("hubs", &at_hubs, 1)] {
        let (mut times, mut changes) = (Vec::new(), 0);
        for facts in facts.chunks(per_shell) {
            let mut shell = Shell::start(command(), result)?;
            for (number, fact) in facts.iter().enumerate() {
                let fact = spell(&relation, fact);
                let commands = format!(":fork v{number}\n-{fact}.\n:diff main {result}\n");
                let (lines, time) = timed(|| shell.run(&commands))?;
                shell.run(":switch main\n")?;
                times.push(time);
                changes += lines;
            }
            shell.end()?;
        }
        let times = Times::of(times);
        println!(
            "{label}: {times}; {:.1} times cheaper on average, worst {:.2} fresh runs; {changes} changes",
            fresh.div_duration_f64(times.mean),
            times.worst.div_duration_f64(fresh),
        );
    }
    Ok(())
}

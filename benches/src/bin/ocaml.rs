//! `trielogc` beside OCaml's own compilers, on programs of OCaml's testsuite. It prints Markdown.
//!
//! `ocaml TRIELOGC TESTSUITE MANIFEST`, where the manifest marks the programs that are benchmarks.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use trielog_benches::timed;

const ROUNDS: usize = 3;
const LIFT_BUDGETS: [usize; 6] = [0, 10, 100, 1_000, 10_000, 100_000];

/// Copies of a program's files, in link order, in a folder of their own.
struct Sources {
    folder: TempDir,
    names: Vec<String>,
}

impl Sources {
    fn new(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Self> {
        let (folder, mut names) = (TempDir::new()?, Vec::new());
        for (name, text) in files {
            fs::write(folder.path().join(&name), text)?;
            names.push(name);
        }
        Ok(Self { folder, names })
    }

    fn copied(testsuite: &Path, paths: &str) -> Result<Self> {
        let read = |path: &str| {
            Ok((
                path.rsplit('/').next().unwrap_or(path).into(),
                fs::read(testsuite.join(path)).context(path.to_string())?,
            ))
        };
        Self::new(
            paths
                .split_whitespace()
                .map(read)
                .collect::<Result<Vec<_>>>()?,
        )
    }

    fn command(&self, program: impl AsRef<Path>, flags: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.folder)
            .args(flags.split_whitespace());
        command
    }

    fn compile(&self, program: impl AsRef<Path>, flags: &str) -> Command {
        let mut command = self.command(program, flags);
        command.args(&self.names);
        command
    }
}

/// Runs a command, and gives its standard error.
fn report(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{command:?} failed: {text}");
    Ok(text)
}

/// The first number after `label`.
fn figure(report: &str, label: &str) -> Result<f64> {
    let (_, rest) = report
        .split_once(label)
        .with_context(|| format!("no `{label}` in {report}"))?;
    Ok(rest.split_whitespace().next().unwrap_or_default().parse()?)
}

/// The best time of each, in milliseconds, over rounds in which they alternate.
fn race<const N: usize>(mut commands: [Command; N]) -> Result<[f64; N]> {
    let mut best = [Duration::MAX; N];
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            *best = timed(|| report(command))?.1.min(*best);
        }
    }
    Ok(best.map(|time| time.as_secs_f64() * 1e3))
}

fn main() -> Result<()> {
    let [trielogc, testsuite, manifest] = &env::args_os()
        .skip(1)
        .map(fs::canonicalize)
        .collect::<Result<Vec<PathBuf>, _>>()?[..]
    else {
        bail!("usage: ocaml TRIELOGC TESTSUITE MANIFEST");
    };
    let mut programs = Vec::new();
    for line in fs::read_to_string(manifest)?.lines() {
        if let [path, modules, _, "yes", ..] = line.split('\t').collect::<Vec<_>>()[..] {
            programs.push((
                path.to_string(),
                Sources::copied(testsuite, &format!("{modules} {path}"))?,
            ));
        }
    }
    runs(trielogc, &programs)?;
    let hello = (
        "hello.ml".into(),
        br#"let () = Printf.printf "Hello, %s %d\n" "world" 1"#.into(),
    );
    programs.push(("`Printf` hello-world".into(), Sources::new([hello])?));
    compile_times(trielogc, &programs)?;
    lifting(
        trielogc,
        &Sources::copied(testsuite, "tests/basic/patmatch.ml")?,
    )
}

fn runs(trielogc: &Path, programs: &[(String, Sources)]) -> Result<()> {
    println!(
        "| Program | Instructions over `-O0` | Words over `-O0` | Words over `ocamlopt` | Time over `ocamlrun` |\n|---|--:|--:|--:|--:|"
    );
    let (mut logs, row) = ([0.0; 4], |name: &str, ratios: [f64; 4]| {
        println!(
            "| {name} | {} |",
            ratios.map(|ratio| format!("{ratio:.2}")).join(" | ")
        )
    });
    for (name, sources) in programs {
        let [plain, optimised] = ["-O0", "-O2"]
            .map(|level| report(&mut sources.compile(trielogc, &format!("run --profile {level}"))));
        let (plain, optimised) = (plain?, optimised?);
        report(&mut sources.compile("ocamlopt", "-w -a -o native"))?;
        report(&mut sources.compile("ocamlc", "-w -a -o byte"))?;
        report(&mut sources.compile(trielogc, "opt --emit ir-json -o ours.ir.json"))?;
        let native = report(
            sources
                .command(sources.folder.path().join("native"), "")
                .env("OCAMLRUNPARAM", "v=0x400"),
        )?;
        let [ours, theirs] = race([
            sources.command(trielogc, "run -O0 ours.ir.json"),
            sources.command("ocamlrun", "byte"),
        ])?;
        let over = |label, other| {
            Ok::<_, anyhow::Error>(figure(&optimised, label)? / figure(other, label)?)
        };
        let ratios = [
            over("total_dyn_inst:", &plain)?,
            over("allocated_words:", &plain)?,
            over("allocated_words:", &native)?,
            ours / theirs,
        ];
        logs.iter_mut()
            .zip(ratios)
            .for_each(|(log, ratio)| *log += ratio.ln() / programs.len() as f64);
        row(name, ratios);
    }
    row("**Geometric mean**", logs.map(f64::exp));
    Ok(())
}

fn compile_times(trielogc: &Path, programs: &[(String, Sources)]) -> Result<()> {
    println!(
        "\n| Program | `opt -O2`, ms | `ocamlopt`, ms | Ratio | Joins, of the passes' time |\n|---|--:|--:|--:|--:|"
    );
    for (name, sources) in programs {
        let passes = report(&mut sources.compile(trielogc, "opt --time-passes"))?;
        let joins = 100.0 * figure(&passes, "of which joins")? / figure(&passes, "total")?;
        let [ours, theirs] = race([
            sources.compile(trielogc, "opt -o ours.ir"),
            sources.compile("ocamlopt", "-w -a -o native"),
        ])?;
        println!(
            "| {name} | {ours:.0} | {theirs:.0} | {:.1} | {joins:.0}% |",
            ours / theirs
        );
    }
    Ok(())
}

fn lifting(trielogc: &Path, sources: &Sources) -> Result<()> {
    let times = race(LIFT_BUDGETS.map(|budget| {
        sources.compile(trielogc, &format!("opt -o ours.ir --lift-budget {budget}"))
    }))?;
    let top = 1.25 * times.into_iter().fold(0.0, f64::max);
    println!(
        "\n```mermaid\nxychart-beta\n  x-axis \"Lifting budget\" {:?}",
        LIFT_BUDGETS.map(|budget| budget.to_string())
    );
    println!(
        "  y-axis \"Compile time of patmatch.ml, ms\" 0 --> {top:.0}\n  line {:?}\n```",
        times.map(|time| time.round() as u64)
    );
    Ok(())
}

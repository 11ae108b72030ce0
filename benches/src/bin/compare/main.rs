//! Times trielog beside other engines.
//!
//! `compare [WORKLOADS_DIR [GROUP]] [--no-build]` builds the engines, checks their answers and prints a table.
//! With no folder it runs the programs of `shapes/` on graphs that it generates. Otherwise the group is
//! `standard`, which also draws `docs/speed.svg`, or `shapes`, which takes only the facts from the folder.

mod chart;
mod graphs;
mod measure;
mod workload;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use measure::{ENGINES, Engine, Row};
use workload::Workload;

fn main() -> Result<()> {
    let mut args: Vec<String> = std::env::args().skip(1).collect();
    let is_built = args.pop_if(|last| last == "--no-build").is_some();
    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (shapes, generated) = (benches.join("shapes"), tempfile::tempdir()?);
    let facts = |dir| Path::new(dir).join("facts");
    let (home, facts, group) = match Vec::from_iter(args.iter().map(String::as_str))[..] {
        [] => {
            graphs::write_all(generated.path())?;
            (&*shapes, generated.path().to_owned(), "generated")
        }
        [dir] | [dir, "standard"] => (Path::new(dir), facts(dir), "standard"),
        [dir, "shapes"] => (&*shapes, facts(dir), "shapes"),
        _ => bail!("usage: compare [WORKLOADS_DIR [standard|shapes]] [--no-build]"),
    };
    let workloads = Workload::list(home, &facts, group)?;
    ensure!(
        !workloads.is_empty(),
        "{} has no such workloads",
        home.display()
    );
    let is_needed = |engine: &&Engine| workloads.iter().any(|workload| engine.suits(workload));
    let engines = Vec::from_iter(ENGINES.iter().filter(is_needed));
    if !is_built {
        build(benches, &engines)?;
    }

    let binaries = std::env::current_exe()?.with_file_name("../release");
    let titles = Vec::from_iter(engines.iter().map(|engine| engine.title)).join(" | ");
    println!("| Workload | {titles} | Speed-up | MiB | Ascent's |");
    println!("|---|{}", "--:|".repeat(engines.len() + 3));
    let mut rows = Vec::new();
    for workload in &workloads {
        let row = Row::measure(workload, &binaries).with_context(|| workload.name.clone())?;
        println!("{}", row.to_markdown(&engines));
        rows.push(row);
    }
    let mean = |of: fn(&Row) -> f64| {
        (rows.iter().map(|row| of(row).ln()).sum::<f64>() / rows.len() as f64).exp()
    };
    let worst = rows.iter().map(Row::speed_up).fold(f64::INFINITY, f64::min);
    let (speed_up, memory) = (mean(Row::speed_up), mean(Row::memory_ratio));
    println!(
        "\nOne thread beside Ascent: mean {speed_up:.1}, worst {worst:.2}, memory {memory:.2}"
    );
    if group == "standard" {
        std::fs::write(benches.join("../docs/speed.svg"), chart::draw(&rows))?;
    }
    Ok(())
}

fn build(package: &Path, engines: &[&Engine]) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(package).args(["build", "--release"]);
    cargo.args(["--package=trielog", "--package=trielog-benches"]);
    for engine in engines {
        cargo.args(["--bin", engine.binary]);
        if engine.binary == "egglog-peer" {
            cargo.arg("--features=trielog-benches/egraphs");
        }
    }
    ensure!(cargo.status()?.success(), "the engines did not build");
    Ok(())
}

//! Times trielog beside other engines, and draws the README's chart.
//!
//! `compare WORKLOADS_DIR [GROUP] [--no-build]` builds the engines, checks their answers and prints a table.
//! The group is `standard`, which also writes `docs/speed.svg`, or `shapes`.

mod chart;
mod measure;
mod workload;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use measure::{ENGINES, Row};
use workload::Workload;

fn main() -> Result<()> {
    let mut args: Vec<String> = std::env::args().skip(1).collect();
    let is_built = args.pop_if(|last| last == "--no-build").is_some();
    let (dir, group) = match &args[..] {
        [dir] => (Path::new(dir), "standard"),
        [dir, group] if group == "standard" || group == "shapes" => (Path::new(dir), &group[..]),
        _ => bail!("usage: compare WORKLOADS_DIR [standard|shapes] [--no-build]"),
    };
    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    let home = if group == "shapes" {
        &benches.join("shapes")
    } else {
        dir
    };
    let workloads = Workload::list(home, &dir.join("facts"), group)?;
    ensure!(
        !workloads.is_empty(),
        "{} has no such workloads",
        home.display()
    );
    if !is_built {
        build(benches)?;
    }

    let binaries = std::env::current_exe()?.with_file_name("../release");
    let titles: Vec<_> = ENGINES.iter().map(|engine| engine.title).collect();
    println!(
        "| Workload | {} | Speed-up | MiB | Ascent's |",
        titles.join(" | ")
    );
    println!("|---|{}", "--:|".repeat(ENGINES.len() + 3));
    let mut rows = Vec::new();
    for workload in &workloads {
        let row = Row::measure(workload, &binaries).with_context(|| workload.name.clone())?;
        println!("{row}");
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

fn build(package: &Path) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(package)
        .args(["build", "--release", "--features=trielog-benches/egraphs"]);
    cargo.args(["--package=trielog", "--package=trielog-benches"]);
    cargo.args(
        ENGINES
            .iter()
            .map(|engine| format!("--bin={}", engine.binary)),
    );
    ensure!(cargo.status()?.success(), "the engines did not build");
    Ok(())
}

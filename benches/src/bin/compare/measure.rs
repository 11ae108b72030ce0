//! Timing whole processes.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::workload::Workload;

const RUNS: usize = 5;
/// An engine that has spent this long on a workload does not run it again.
const ENOUGH_SECONDS: f64 = 5.0;

pub struct Engine {
    pub title: &'static str,
    pub binary: &'static str,
    pub colour: &'static str,
    /// The flag for trielog's threads. A peer has none.
    jobs: Option<&'static str>,
    /// How the names of its workloads start.
    prefixes: &'static [&'static str],
}

const ALL: &[&str] = &[""];
const ONE_THREAD: usize = 0;
const ASCENT: usize = 2;

pub const ENGINES: [Engine; 5] = [
    Engine {
        title: "trielog",
        binary: "trielog",
        colour: "#0072b2",
        jobs: Some("-j1"),
        prefixes: ALL,
    },
    Engine {
        title: "trielog -j2",
        binary: "trielog",
        colour: "#56b4e9",
        jobs: Some("-j2"),
        prefixes: ALL,
    },
    Engine {
        title: "Ascent",
        binary: "ascent-peer",
        colour: "#d55e00",
        jobs: None,
        prefixes: ALL,
    },
    Engine {
        title: "Datafrog",
        binary: "datafrog-peer",
        colour: "#009e73",
        jobs: None,
        prefixes: &["tc-", "sg-", "cliques-", "skew", "rounds"],
    },
    Engine {
        title: "egglog",
        binary: "egglog-peer",
        colour: "#cc79a7",
        jobs: None,
        prefixes: &["tc-cti", "sg-wing"],
    },
];

#[derive(Clone, Copy)]
pub struct Run {
    pub seconds: f64,
    mebibytes: f64,
}

impl Engine {
    pub fn suits(&self, workload: &Workload) -> bool {
        self.prefixes.iter().any(|it| workload.name.starts_with(it))
    }

    fn run(&self, workload: &Workload, binaries: &Path) -> Result<Run> {
        let mut command = Command::new(binaries.join(self.binary));
        match self.jobs {
            Some(jobs) => command.arg(&workload.file).args([jobs, "-F"]),
            None => command.arg(&workload.program),
        };
        let start = Instant::now();
        let mut child = command
            .arg(&workload.facts)
            .stdout(Stdio::piped())
            .spawn()?;
        let printed = std::io::read_to_string(child.stdout.take().context("no pipe")?)?;
        let usage = child.wait4()?;
        let seconds = start.elapsed().as_secs_f64();
        let sizes: BTreeSet<String> = printed.lines().map(str::to_owned).collect();
        ensure!(usage.status.success(), "{}", usage.status);
        let expected = workload.sizes.get_or_init(|| sizes.clone());
        ensure!(sizes == *expected, "printed {sizes:?}, not {expected:?}");
        Ok(Run {
            seconds,
            mebibytes: usage.rusage.maxrss as f64 / f64::from(1 << 20),
        })
    }
}

/// The fastest run of each engine that suits a workload.
pub struct Row {
    pub name: String,
    pub runs: [Option<Run>; ENGINES.len()],
}

impl Row {
    /// The engines take turns, so that a slow spell of the machine hits them alike.
    pub fn measure(workload: &Workload, binaries: &Path) -> Result<Self> {
        let mut all: [Vec<Run>; ENGINES.len()] = Default::default();
        for _ in 0..RUNS {
            for (engine, runs) in ENGINES.iter().zip(&mut all) {
                let spent: f64 = runs.iter().map(|run| run.seconds).sum();
                if engine.suits(workload) && spent < ENOUGH_SECONDS {
                    runs.push(engine.run(workload, binaries).context(engine.title)?);
                }
            }
        }
        let fastest = |runs: Vec<Run>| {
            runs.into_iter()
                .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
        };
        Ok(Self {
            name: workload.name.clone(),
            runs: all.map(fastest),
        })
    }

    fn ours_and_ascent(&self) -> [Run; 2] {
        [ONE_THREAD, ASCENT].map(|engine| self.runs[engine].expect("it suits every workload"))
    }

    pub fn speed_up(&self) -> f64 {
        let [ours, theirs] = self.ours_and_ascent();
        theirs.seconds / ours.seconds
    }

    pub fn memory_ratio(&self) -> f64 {
        let [ours, theirs] = self.ours_and_ascent();
        ours.mebibytes / theirs.mebibytes
    }

    /// A row of a table that has a column for each of `shown`.
    pub fn to_markdown(&self, shown: &[&Engine]) -> String {
        let mut text = format!("| `{}` |", self.name);
        for (engine, run) in ENGINES.iter().zip(self.runs) {
            match run {
                Some(run) => text += &format!(" {:.3} |", run.seconds),
                None if shown.iter().any(|it| it.title == engine.title) => text += " |",
                None => {}
            }
        }
        let [ours, theirs] = self.ours_and_ascent().map(|run| run.mebibytes);
        format!("{text} {:.1} | {ours:.0} | {theirs:.0} |", self.speed_up())
    }
}

//! The text of `--plan` and `--profile`, without a final line end.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use crate::{Report, RuleReport};

#[derive(Clone, Copy)]
pub enum Stage {
    Checking,
    Reading,
    Evaluating,
    Writing,
    /// A whole command of the shell.
    Command,
}

/// The time of each stage of a run so far. Each starts where the one before it ends.
pub struct Stages {
    times: Vec<(Stage, Duration)>,
    last_end: Instant,
}

impl Stages {
    pub fn since(started: Instant) -> Self {
        Self {
            times: Vec::new(),
            last_end: started,
        }
    }

    pub fn end(&mut self, stage: Stage) {
        let start = std::mem::replace(&mut self.last_end, Instant::now());
        self.times.push((stage, self.last_end - start));
    }
}

/// Each rule that ran, in the order of the text, above the plans that were made for it.
pub fn plans(report: &Report) -> String {
    let mut lines = Vec::new();
    for rule in report.rules() {
        lines.push(heading(rule));
        for plan in rule.plans() {
            let marks = ["  - "].into_iter().chain(std::iter::repeat("    "));
            lines.extend(
                marks
                    .zip(plan.lines())
                    .map(|(mark, line)| format!("{mark}{line}")),
            );
        }
    }
    if lines.is_empty() {
        return "no rule ran".to_owned();
    }
    lines.join("\n")
}

/// A table of the rules that ran, slowest first, then the rest of the run, and the total.
pub fn profile(report: &Report, stages: &Stages) -> String {
    let row = |time: Duration, derived: u64, runs: u64, what: &str| {
        format!(
            "{:>9.3} {derived:>12} {runs:>9}  {what}",
            time.as_secs_f64()
        )
    };
    let mut rules: Vec<&RuleReport> = report.rules().collect();
    rules.sort_by_key(|rule| Reverse(rule.time()));

    let mut lines = vec![format!(
        "{:>9} {:>12} {:>9}  rule",
        "seconds", "new facts", "runs"
    )];
    for rule in &rules {
        lines.push(row(
            rule.time(),
            rule.derived(),
            rule.runs(),
            &heading(rule),
        ));
    }
    let in_rules: Duration = rules.iter().map(|rule| rule.time()).sum();
    for &(stage, time) in &stages.times {
        let (time, what) = match stage {
            Stage::Checking => (time, "checking the program"),
            Stage::Reading => (time, "reading the inputs"),
            Stage::Evaluating => (
                time.saturating_sub(in_rules),
                "keeping up indexes and freeing facts",
            ),
            Stage::Writing => (time, "writing the outputs"),
            Stage::Command => (time.saturating_sub(in_rules), "the rest of the command"),
        };
        lines.push(format!("{:>9.3} {:22}  {what}", time.as_secs_f64(), ""));
    }
    let time = stages.times.iter().map(|(_, time)| time).sum();
    let runs = rules.iter().map(|rule| rule.runs()).sum();
    lines.push(row(time, report.derived(), runs, "total"));
    lines.join("\n")
}

/// The place and the text of a rule, on one line.
fn heading(rule: &RuleReport) -> String {
    format!("{}: {}", rule.location(), on_one_line(rule.text()))
}

pub fn on_one_line(rule: &str) -> String {
    Vec::from_iter(rule.lines().map(str::trim).filter(|line| !line.is_empty())).join(" ")
}

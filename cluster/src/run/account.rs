//! The text of `--plan`: what was chosen for each stratum, and what it cost.

use std::fmt::Write;

use trielog::command::report::on_one_line;
use trielog_language::ir::{Relation, Rule};
use trielog_language::transform::partition::{Partitioner, Placement, Step, StratumPlan};

/// For each process, what it has done so far.
#[derive(Clone, Default)]
pub struct Tally {
    pub facts_sent: Vec<u64>,
    pub bytes_sent: Vec<u64>,
    pub steps: Vec<u64>,
    /// The facts of complete relations. A copied one counts once, on the leader.
    pub held: Vec<u64>,
}

fn describe(relation: &Relation, placement: &Placement) -> String {
    let name = |column: &usize| &relation.columns[*column].name;
    match placement {
        Placement::Copied => "copied".to_owned(),
        Placement::Leader => "on process 0".to_owned(),
        Placement::Divided(column) => format!("divided by `{}`", name(column)),
        Placement::Spread(column, _) => format!(
            "divided by `{}`, but for heavy blocks, which are spread",
            name(column)
        ),
        Placement::Meeting(column, _) => format!(
            "divided by `{}`, but for heavy blocks, which are copied",
            name(column)
        ),
    }
}

/// The choices for a stratum, before it runs.
pub fn choices(partitioner: &Partitioner, number: usize, plan: &StratumPlan) -> String {
    let mut text = format!("stratum {number}");
    if let Some(obstacle) = plan.obstacle {
        _ = write!(text, " runs on process 0, since {obstacle}");
    }
    for (id, placement) in &plan.placements {
        let relation = partitioner.relation(*id);
        _ = write!(
            text,
            "\n  {}: {}",
            relation.name,
            describe(relation, placement)
        );
    }
    for step in &plan.steps {
        for made in &step.made {
            let what = if made.original.is_some() {
                "replica"
            } else {
                "stage"
            };
            _ = write!(
                text,
                "\n  {what} {}: {}",
                made.relation.name,
                describe(&made.relation, &made.placement)
            );
        }
        for placed in step.rules.iter().filter(|_| plan.obstacle.is_none()) {
            let (Some(site), span) = (&placed.site, &placed.rule.span) else {
                continue;
            };
            let fate = if placed.is_routed {
                "routes its answers"
            } else {
                "keeps its answers"
            };
            let (location, rule) = (span.location(), on_one_line(span.text()));
            let stage =
                stage_of(step, &placed.rule).map_or(String::new(), |name| format!("stage {name} "));
            _ = write!(
                text,
                "\n  {location}: {rule}\n    {stage}runs {site}, and {fate}"
            );
        }
    }
    text
}

fn stage_of<'a>(step: &'a Step, rule: &Rule) -> Option<&'a str> {
    let made = step
        .made
        .iter()
        .find(|made| made.relation.id == rule.head)?;
    Some(&made.relation.name)
}

impl Tally {
    /// What all processes have done since `earlier`.
    pub fn since(&self, earlier: &Self) -> String {
        let added = |part: fn(&Self) -> &Vec<u64>| {
            let before = part(earlier).iter().chain(std::iter::repeat(&0));
            Vec::from_iter(
                part(self)
                    .iter()
                    .zip(before)
                    .map(|(now, before)| now - before),
            )
        };
        let sum = |counts: &[u64]| counts.iter().sum::<u64>();
        let most = |counts: &[u64]| {
            100.0 * counts.iter().copied().max().unwrap_or(0) as f64 / sum(counts).max(1) as f64
        };
        let (held, steps) = (added(|it| &it.held), added(|it| &it.steps));
        format!(
            "{} facts, at most {:.1}% on one process; {} steps, at most {:.1}% on one; sent {} facts and {} bytes",
            sum(&held),
            most(&held),
            sum(&steps),
            most(&steps),
            sum(&added(|it| &it.facts_sent)),
            sum(&added(|it| &it.bytes_sent)),
        )
    }
}

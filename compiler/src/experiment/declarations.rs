//! The experiments that hold what passes do against what they declare.

use std::collections::{BTreeMap, BTreeSet};

use super::Lab;
use super::table::{Cell, Table, Tone};
use super::trial::{Goal, Observed, Record, Trial};
use crate::Error;
use crate::pipeline::Pass;

/// The records of the input, and then of each stage.
fn observe(lab: &Lab) -> Result<Vec<Vec<Record>>, Error> {
    let trials = (0..=lab.stages.len()).map(|end| Trial::new(&lab.stages[..end], Goal::Observe));
    let mut records = lab.perform(trials.clone())?;
    Ok(trials.filter_map(|trial| records.remove(&trial)).collect())
}

fn observed(record: &Record) -> Option<&Observed> {
    record.as_ref().ok().map(|product| &product.observed)
}

/// What a stage does to a fact about one program, from the least telling to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Holds,
    Absent,
    Restores,
    Breaks,
    /// It does not hold, though the pass declares that it does.
    Violates,
}

impl Fate {
    fn of_invariant(name: &str, pass: Option<&Pass>, before: &Observed, after: &Observed) -> Self {
        let held = !before.absent.contains_key(name);
        let is_promised =
            pass.is_some_and(|pass| pass.provides.contains(&name) || held && pass.preserves(name));
        match (held, !after.absent.contains_key(name)) {
            (true, true) => Self::Holds,
            (false, true) => Self::Restores,
            _ if is_promised => Self::Violates,
            (true, false) => Self::Breaks,
            (false, false) => Self::Absent,
        }
    }

    fn cell(self) -> Cell {
        match self {
            Self::Holds => Cell::new("holds", Tone::Quiet),
            Self::Absent => Cell::new("absent", Tone::Unknown),
            Self::Restores => Cell::new("restores", Tone::Good),
            Self::Breaks => Cell::new("breaks", Tone::Slower),
            Self::Violates => Cell::new("violates", Tone::Bad),
        }
    }
}

pub fn invariants(lab: &Lab) -> Result<Table, Error> {
    let records = observe(lab)?;
    let invariants = lab
        .registry
        .invariants
        .iter()
        .map(|invariant| invariant.name);
    let facts: Vec<&str> = invariants.chain(lab.registry.analysis_names()).collect();
    let mut notes = Vec::new();
    for (at, subject) in lab.subjects.iter().enumerate() {
        let failure = records.iter().find_map(|row| row[at].as_ref().err());
        notes.extend(
            failure.map(|failure| {
                format!("{} does not get through: {}", subject.name, failure.message)
            }),
        );
    }
    let mut table = Table::new(
        &["stage", "wrongly declared"],
        facts.iter().map(|&fact| fact.into()).collect(),
        notes,
    );
    let stages = std::iter::once(None).chain(lab.stages.iter().map(Some));
    for (at, stage) in stages.enumerate() {
        let pass = stage.map(|stage| stage.pass);
        let fate =
            |fact: &str, before: &Observed, after: &Observed| match lab.registry.invariant(fact) {
                Some(_) => Some(Fate::of_invariant(fact, pass, before, after)),
                None if after.stale.contains(fact) => Some(Fate::Violates),
                None => pass?.preserves(fact).then_some(Fate::Holds),
            };
        let (mut wrong, mut cells) = (Vec::new(), Vec::new());
        for &fact in &facts {
            let programs = lab
                .subjects
                .iter()
                .zip(records[at.saturating_sub(1)].iter().zip(&records[at]));
            let fates = programs.filter_map(|(subject, (before, after))| {
                let after = observed(after)?;
                Some((
                    fate(fact, observed(before)?, after)?,
                    after.absent.get(fact).unwrap_or(&subject.name),
                ))
            });
            let fates: Vec<_> = fates.collect();
            cells.push(
                fates
                    .iter()
                    .max()
                    .map_or_else(Cell::default, |&(most, example)| {
                        wrong.extend((most == Fate::Violates).then_some(fact));
                        let count = fates.iter().filter(|(fate, _)| *fate == most).count();
                        Cell {
                            detail: format!("in {count} of {} programs; {example}", fates.len()),
                            ..most.cell()
                        }
                    }),
            );
        }
        table.push(
            [
                Cell::plain(stage.map_or("input", |stage| &stage.label)),
                Cell::list(wrong, Tone::Bad),
            ],
            cells,
        );
    }
    Ok(table)
}

/// Why one pass comes after another.
#[derive(Default)]
struct Dependency {
    /// The attributes and invariants that pass between them.
    through: BTreeSet<String>,
    is_observed: bool,
    is_declared: bool,
}

/// By the later pass, and then the earlier one.
type Dependencies = BTreeMap<(&'static str, &'static str), Dependency>;

pub fn deps(lab: &Lab) -> Result<Table, Error> {
    let records = observe(lab)?;
    let uses: Vec<Observed> = records[1..]
        .iter()
        .map(|row| merged(row.iter().filter_map(observed)))
        .collect();
    let mut dependencies = flows(lab, &uses);
    let notes = add_breakages(lab, &mut dependencies)?;
    let summary = [
        "pass",
        "reads",
        "writes",
        "analyses",
        "after",
        "undeclared",
        "unobserved",
    ];
    let mut table = Table::new(&summary, Vec::new(), notes);
    for pass in lab.first_stages().map(|stage| stage.pass) {
        let runs = lab
            .stages
            .iter()
            .zip(&uses)
            .filter(|(stage, _)| stage.pass.name == pass.name);
        let Observed {
            attributes,
            analyses,
            ..
        } = merged(runs.map(|(_, uses)| uses));
        let asked = pass
            .requires
            .iter()
            .copied()
            .filter(|name| lab.registry.invariant(name).is_none())
            .collect();
        let (mut undeclared, mut unobserved) = (Vec::new(), Vec::new());
        for (verb, seen, declared) in [
            ("reads", &attributes.reads, &pass.reads),
            ("writes", &attributes.writes, &pass.writes),
            ("requires", &analyses, &asked),
        ] {
            undeclared.extend(
                seen.iter()
                    .filter(|name| !declared.contains(&name.as_str()))
                    .map(|name| format!("{verb} {name}")),
            );
            unobserved.extend(
                declared
                    .iter()
                    .filter(|name| !seen.contains(**name))
                    .map(|name| format!("{verb} {name}")),
            );
        }
        let earlier = || {
            dependencies
                .iter()
                .filter(|((later, _), it)| *later == pass.name && it.is_observed)
        };
        undeclared.extend(
            earlier()
                .filter(|(_, it)| !it.is_declared)
                .map(|((_, earlier), _)| format!("after {earlier}")),
        );
        let lists = [attributes.reads, attributes.writes, analyses]
            .map(|names| Cell::list(names, Tone::Plain));
        let findings = [
            Cell::list(earlier().map(|((_, earlier), _)| earlier), Tone::Plain),
            Cell::list(undeclared, Tone::Bad),
            Cell::list(unobserved, Tone::Slower),
        ];
        table.push(
            [Cell::plain(pass.name)]
                .into_iter()
                .chain(lists)
                .chain(findings),
            [],
        );
    }
    table.dot = Some(dot(lab, &dependencies));
    Ok(table)
}

fn merged<'a>(all: impl Iterator<Item = &'a Observed>) -> Observed {
    all.fold(Observed::default(), |mut sum, one| {
        sum.attributes
            .reads
            .extend(one.attributes.reads.iter().cloned());
        sum.attributes
            .writes
            .extend(one.attributes.writes.iter().cloned());
        sum.analyses.extend(one.analyses.iter().cloned());
        sum
    })
}

/// Links each stage to the last one before it that writes what it reads, or provides what it requires.
fn flows(lab: &Lab, uses: &[Observed]) -> Dependencies {
    let mut dependencies = Dependencies::new();
    for (at, stage) in lab.stages.iter().enumerate() {
        let later = stage.pass;
        let mut link = |name: &str, is_observed: bool, gives: &dyn Fn(usize) -> bool| {
            let earlier = (0..at)
                .rfind(|&earlier| gives(earlier))
                .map(|earlier| lab.stages[earlier].pass);
            if let Some(earlier) = earlier.filter(|earlier| earlier.name != later.name) {
                let dependency = dependencies.entry((later.name, earlier.name)).or_default();
                dependency.through.insert(name.into());
                dependency.is_observed |= is_observed;
                dependency.is_declared = is_declared(later, earlier);
            }
        };
        for name in &uses[at].attributes.reads {
            link(name, true, &|earlier| {
                uses[earlier].attributes.writes.contains(name)
            });
        }
        for name in &later.reads {
            link(name, false, &|earlier| {
                lab.stages[earlier].pass.writes.contains(name)
            });
        }
        for name in &later.requires {
            link(name, false, &|earlier| {
                lab.stages[earlier].pass.provides.contains(name)
            });
        }
    }
    dependencies
}

fn is_declared(later: &Pass, earlier: &Pass) -> bool {
    later.reads.iter().any(|name| earlier.writes.contains(name))
        || later
            .requires
            .iter()
            .any(|name| earlier.provides.contains(name))
}

/// With each stage dropped in turn, the first later stage to go wrong depends on it.
fn add_breakages(lab: &Lab, dependencies: &mut Dependencies) -> Result<Vec<String>, Error> {
    let count = lab.stages.len();
    let spans = (0..count).flat_map(|dropped| (dropped..count).map(move |last| (dropped, last)));
    let pair = |(dropped, last): (usize, usize)| {
        let stages = &lab.stages[..=last];
        (
            Trial::new(stages, Goal::Run),
            Trial::new(
                stages[..dropped].iter().chain(&stages[dropped + 1..]),
                Goal::Run,
            ),
        )
    };
    let comparison = lab.compare(&spans.clone().map(pair).collect::<Vec<_>>())?;
    let mut settled = BTreeSet::new();
    for ((dropped, last), row) in spans.zip(&comparison.rows) {
        for (program, it) in row.iter().enumerate() {
            let (later, earlier) = (lab.stages[last].pass, lab.stages[dropped].pass);
            if it.breaks()
                && settled.insert((dropped, program))
                && last != dropped
                && !it.is_rejected_by_baseline
            {
                let dependency = dependencies.entry((later.name, earlier.name)).or_default();
                (dependency.is_observed, dependency.is_declared) =
                    (true, is_declared(later, earlier));
            }
        }
    }
    Ok(comparison.notes)
}

fn dot(lab: &Lab, dependencies: &Dependencies) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let nodes = lab
        .first_stages()
        .map(|stage| format!("  {};\n", quoted(stage.pass.name)));
    let edges = dependencies.iter().map(|((later, earlier), it)| {
        let look = match (it.is_observed, it.is_declared) {
            (true, true) => "",
            (true, false) => ", color=red, fontcolor=red",
            (false, _) => ", style=dashed",
        };
        let label = Vec::from_iter(it.through.iter().map(String::as_str)).join(", ");
        format!(
            "  {} -> {} [label={}{look}];\n",
            quoted(earlier),
            quoted(later),
            quoted(&label)
        )
    });
    format!(
        "digraph deps {{\n  node [shape=box];\n{}}}\n",
        nodes.chain(edges).collect::<String>()
    )
}

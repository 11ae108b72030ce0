//! Edits to a pipeline, and the search for the first that breaks a program.

use std::fmt;
use std::str::FromStr;

use super::Lab;
use super::judge::Judgement;
use super::lab::Stage;
use super::table::{Cell, Table, Tone};
use super::trial::{Goal, Trial};
use crate::Error;

#[derive(Clone)]
pub enum Edit {
    Drop(String),
    Move(String, Place),
    Add(String, Place),
}

#[derive(Clone)]
pub enum Place {
    Before(String),
    After(String),
    Last,
}

impl FromStr for Edit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fault = "expected `drop STAGE`, `move STAGE PLACE` or `add PASS PLACE`, where PLACE is `before STAGE`, `after STAGE` or `last`";
        let place = |words: &[&str]| match *words {
            ["before", stage] => Ok(Place::Before(stage.into())),
            ["after", stage] => Ok(Place::After(stage.into())),
            ["last"] => Ok(Place::Last),
            _ => Err(fault),
        };
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["drop", stage] => Ok(Self::Drop(stage.into())),
            ["move", stage, ref rest @ ..] => Ok(Self::Move(stage.into(), place(rest)?)),
            ["add", pass, ref rest @ ..] => Ok(Self::Add(pass.into(), place(rest)?)),
            _ => Err(fault),
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (verb, name, place) = match self {
            Self::Drop(stage) => return write!(f, "drop {stage}"),
            Self::Move(stage, place) => ("move", stage, place),
            Self::Add(pass, place) => ("add", pass, place),
        };
        match place {
            Place::Before(stage) => write!(f, "{verb} {name} before {stage}"),
            Place::After(stage) => write!(f, "{verb} {name} after {stage}"),
            Place::Last => write!(f, "{verb} {name} last"),
        }
    }
}

impl Edit {
    /// A stage keeps its label, so a new one is counted among all that there have been, in `ever`.
    fn apply<'a>(
        &self,
        lab: &Lab<'a>,
        stages: &mut Vec<Stage<'a>>,
        ever: &mut Vec<Stage<'a>>,
    ) -> Result<(), String> {
        let find = |stages: &[Stage], label: &str| {
            stages
                .iter()
                .position(|stage| stage.label == label)
                .ok_or_else(|| {
                    let labels: Vec<&str> = stages.iter().map(|stage| &*stage.label).collect();
                    format!("`{label}` is not among the stages: {}", labels.join(", "))
                })
        };
        let (stage, place) = match self {
            Self::Drop(label) => return find(stages, label).map(|at| drop(stages.remove(at))),
            Self::Move(label, place) => (stages.remove(find(stages, label)?), place),
            Self::Add(name, place) => {
                let pass = lab
                    .registry
                    .pass(name)
                    .ok_or_else(|| format!("no pass is called `{name}`"))?;
                let stage = Stage::new(pass, ever);
                ever.push(stage.clone());
                (stage, place)
            }
        };
        let at = match place {
            Place::Before(label) => find(stages, label)?,
            Place::After(label) => find(stages, label)? + 1,
            Place::Last => stages.len(),
        };
        stages.insert(at, stage);
        Ok(())
    }
}

/// With no edits, the pipeline is built up from nothing, which finds the first stage that miscompiles.
/// Every edit is tried, since a later one may mend what an earlier one broke.
pub fn bisect(lab: &Lab, edits: &[Edit]) -> Result<Table, Error> {
    let start = Trial::new(
        if edits.is_empty() {
            &[]
        } else {
            &lab.stages[..]
        },
        Goal::Emit,
    );
    let (mut labels, mut pairs) = (Vec::new(), Vec::new());
    let (mut stages, mut ever) = (lab.stages.clone(), lab.stages.clone());
    for edit in edits {
        edit.apply(lab, &mut stages, &mut ever)
            .map_err(|cause| Error::new(None, format!("cannot {edit}: {cause}")))?;
        labels.push(edit.to_string());
        pairs.push((start.clone(), Trial::new(&stages, Goal::Emit)));
    }
    for (at, stage) in lab.stages.iter().enumerate().filter(|_| edits.is_empty()) {
        labels.push(format!("add {}", stage.label));
        pairs.push((start.clone(), Trial::new(&lab.stages[..=at], Goal::Emit)));
    }
    let comparison = lab.compare(&pairs)?;
    let mut table = Table::new(
        &["edit", "first to break"],
        lab.program_names(),
        comparison.notes,
    );
    let mut unbroken: Vec<Option<String>> = lab.program_names().into_iter().map(Some).collect();
    for (label, row) in labels.iter().zip(&comparison.rows) {
        let broken = row
            .iter()
            .zip(&mut unbroken)
            .filter_map(|(it, name)| name.take_if(|_| it.breaks()));
        table.push(
            [Cell::plain(label), Cell::list(broken, Tone::Bad)],
            row.iter().map(Judgement::cell),
        );
    }
    Ok(table)
}

//! The experiments that move stages about.

use super::Lab;
use super::judge::{Judgement, Verdict, mean_ratio, worst};
use super::table::{Cell, Table};
use super::trial::{Cause, Goal, Trial};
use crate::Error;

/// The pipeline with the stage at `from` moved so that it is at `to`, or else dropped.
fn moved(lab: &Lab, from: usize, to: Option<usize>) -> Trial {
    let mut trial = Trial::new(&lab.stages, Goal::Emit);
    let pass = trial.passes.remove(from);
    if let Some(to) = to {
        trial.passes.insert(to, pass);
    }
    trial
}

fn cell(judgement: Option<&Judgement>) -> Cell {
    judgement.map(Judgement::cell).unwrap_or_default()
}

/// A cell is the worst result of moving the row's stage to just before the column's.
pub fn hoist(lab: &Lab) -> Result<Table, Error> {
    let moves =
        (0..lab.stages.len()).flat_map(|from| (0..from).map(move |to| moved(lab, from, Some(to))));
    let comparison = lab.vary(moves)?;
    let labels: Vec<String> = lab.stages.iter().map(|stage| stage.label.clone()).collect();
    let summary = [
        "stage",
        "same up to",
        "no slower up to",
        "right up to",
        "stopped by",
        "reason",
    ];
    let mut table = Table::new(&summary, labels.clone(), comparison.notes);
    let mut rows = comparison.rows.iter();
    for (from, label) in labels.iter().enumerate() {
        let results: Vec<_> = rows.by_ref().take(from).map(worst).collect();
        let obstacle = |stops: fn(&Judgement) -> bool| {
            results.iter().rposition(|result| result.is_some_and(stops))
        };
        let reach = |obstacle: Option<usize>| Cell::plain(&labels[obstacle.map_or(0, |at| at + 1)]);
        let stop = obstacle(Judgement::breaks);
        let summary = [
            Cell::plain(label),
            reach(obstacle(|it| it.verdict != Verdict::Same)),
            reach(obstacle(|it| it.breaks() || it.is_slower())),
            reach(stop),
            Cell::plain(stop.map_or("", |at| &labels[at])),
            Cell::plain(stop.and_then(|at| results[at]).map_or("", |it| &it.detail)),
        ];
        table.push(summary, results.into_iter().map(cell));
    }
    Ok(table)
}

pub fn duplicates(lab: &Lab) -> Result<Table, Error> {
    let mut edits = Vec::new();
    let label = |at: usize| &lab.stages[at].label;
    for (second, stage) in lab.stages.iter().enumerate() {
        let Some(first) = lab.stages[..second]
            .iter()
            .rposition(|earlier| earlier.pass.name == stage.pass.name)
        else {
            continue;
        };
        let runs = format!("{}..{}", label(first), label(second));
        let mut add =
            |edit: String, from, to| edits.push((runs.clone(), edit, moved(lab, from, to)));
        for run in [first, second] {
            add(format!("drop {}", label(run)), run, None);
        }
        for between in first + 1..second {
            add(
                format!("move {} before {}", label(between), label(first)),
                between,
                Some(first),
            );
            add(
                format!("move {} after {}", label(between), label(second)),
                between,
                Some(second),
            );
        }
    }
    let comparison = lab.vary(edits.iter().map(|(_, _, trial)| trial.clone()))?;
    let mut table = Table::new(
        &["runs", "edit", "worst", "slower", "instructions"],
        lab.program_names(),
        comparison.notes,
    );
    for ((runs, edit, _), row) in edits.iter().zip(&comparison.rows) {
        let summary = [
            Cell::plain(runs),
            Cell::plain(edit),
            cell(worst(row)),
            Cell::plain(row.iter().filter(|it| it.is_slower()).count()),
            mean_ratio(row.iter().map(|it| it.instructions)),
        ];
        table.push(summary, row.iter().map(Judgement::cell));
    }
    Ok(table)
}

/// Two stages are in one chunk if the pipeline cannot stop between them, or if one of its passes does
/// harm there. A cell is the worst result of either, just after the row's stage.
pub fn chunks(lab: &Lab) -> Result<Table, Error> {
    let gaps = lab.stages.len().saturating_sub(1);
    let trials = (1..=gaps).flat_map(|gap| {
        let (before, after) = lab.stages.split_at(gap);
        let with = move |extra| Trial::new(before.iter().chain([extra]).chain(after), Goal::Emit);
        [Trial::new(before, Goal::Emit)]
            .into_iter()
            .chain(lab.first_stages().map(with))
    });
    let comparison = lab.vary(trials)?;
    let headings: Vec<String> = ["stop".into()]
        .into_iter()
        .chain(
            lab.first_stages()
                .map(|stage| format!("add {}", stage.label)),
        )
        .collect();

    // To stop before the stage that rejects a program, or to add a pass where it declares that it
    // cannot run, says nothing of the two stages.
    let tells = |gap: usize, column: usize, it: &Judgement| match column {
        0 => !it.is_rejected_by_baseline,
        _ => !it
            .failure
            .as_ref()
            .is_some_and(|failure| failure.cause == Cause::Unmet && failure.after == gap),
    };
    let of_gap = |(gap, rows)| -> Vec<Option<&Judgement>> {
        let rows: &[Vec<Judgement>] = rows;
        rows.iter()
            .enumerate()
            .map(|(column, row)| worst(row.iter().filter(|it| tells(gap, column, it))))
            .collect()
    };
    let mut results: Vec<_> = (1..)
        .zip(comparison.rows.chunks(headings.len()))
        .map(of_gap)
        .collect();
    results.push(Vec::new());

    let mut table = Table::new(&["stage", "chunk"], headings, comparison.notes);
    let rows: Vec<_> = lab.stages.iter().zip(&results).collect();
    for chunk in rows.chunk_by(|(_, gap), _| gap.iter().flatten().any(|it| it.breaks())) {
        let name = match chunk {
            [(first, _), .., (last, _)] => format!("{}..{}", first.label, last.label),
            _ => chunk[0].0.label.clone(),
        };
        for (stage, gap) in chunk {
            table.push(
                [Cell::plain(&stage.label), Cell::plain(&name)],
                gap.iter().copied().map(cell),
            );
        }
    }
    Ok(table)
}

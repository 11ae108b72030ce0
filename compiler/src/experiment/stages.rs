//! The experiments that take one stage at a time.

use super::Lab;
use super::judge::{Judgement, Verdict, mean_ratio};
use super::table::{Cell, Table, Tone};
use super::trial::{Goal, Trial};
use crate::Error;

pub fn changes(lab: &Lab) -> Result<Table, Error> {
    count_differences(lab, "changed", |at| {
        (
            Trial::new(&lab.stages[..at], Goal::Run),
            Trial::new(&lab.stages[..=at], Goal::Run),
        )
    })
}

pub fn idempotence(lab: &Lab) -> Result<Table, Error> {
    count_differences(lab, "changed again", |at| {
        let once = &lab.stages[..=at];
        (
            Trial::new(once, Goal::Run),
            Trial::new(once.iter().chain([&lab.stages[at]]), Goal::Run),
        )
    })
}

fn count_differences(
    lab: &Lab,
    heading: &str,
    pair: impl Fn(usize) -> (Trial, Trial),
) -> Result<Table, Error> {
    let comparison = lab.compare(&(0..lab.stages.len()).map(pair).collect::<Vec<_>>())?;
    let mut table = Table::new(&["stage", heading], lab.program_names(), comparison.notes);
    for (stage, row) in lab.stages.iter().zip(&comparison.rows) {
        let count = row
            .iter()
            .filter(|it| it.verdict != Verdict::Same && (it.failure.is_none() || it.breaks()))
            .count();
        table.push(
            [Cell::plain(&stage.label), Cell::plain(count)],
            row.iter().map(Judgement::cell),
        );
    }
    Ok(table)
}

pub fn drop(lab: &Lab) -> Result<Table, Error> {
    let without = |at| {
        Trial::new(
            lab.stages[..at].iter().chain(&lab.stages[at + 1..]),
            Goal::Emit,
        )
    };
    let comparison = lab.vary((0..lab.stages.len()).map(without))?;
    let summary = [
        "stage",
        "finding",
        "broken",
        "slower",
        "larger",
        "faster",
        "instructions",
        "size",
    ];
    let mut table = Table::new(&summary, lab.program_names(), comparison.notes);
    for (stage, row) in lab.stages.iter().zip(&comparison.rows) {
        let count = |is_so: fn(&Judgement) -> bool| row.iter().filter(|it| is_so(it)).count();
        let (broken, slower) = (count(Judgement::breaks), count(Judgement::is_slower));
        let larger = count(|it| it.sizes.is_some_and(|(old, new)| new > old));
        let faster = count(Judgement::is_faster);
        let finding = if count(|it| it.baseline.is_broken() && it.verdict == Verdict::Pass) > 0 {
            Cell::new("harmful", Tone::Bad)
        } else if broken + slower + larger > 0 {
            Cell::plain("missed")
        } else {
            Cell::new("unmissed", Tone::Slower)
        };
        let ratios = [
            mean_ratio(row.iter().map(|it| it.instructions)),
            mean_ratio(row.iter().map(|it| it.sizes)),
        ];
        let counts = [broken, slower, larger, faster].map(Cell::plain);
        table.push(
            [Cell::plain(&stage.label), finding]
                .into_iter()
                .chain(counts)
                .chain(ratios),
            row.iter().map(Judgement::cell),
        );
    }
    Ok(table)
}

//! What the simplifier's knowledge costs and gains.

use super::Lab;
use super::judge::{Judgement, mean_ratio, worst};
use super::table::{Cell, Table};
use super::trial::{Goal, Product, Trial, Without, notes_on_failures};
use crate::{Error, simplify};

/// The first row has the settings as they are. Totals cover the programs that compile in every row.
pub fn tables(lab: &Lab) -> Result<Table, Error> {
    let tables = simplify::TABLES.iter().map(|&name| {
        match lab.options.disabled_tables.iter().any(|it| it == name) {
            true => (
                format!("nothing, with {name}"),
                Without::NothingAndWith(name.into()),
            ),
            false => (name.into(), Without::Table(name.into())),
        }
    });
    let variants = [("nothing".into(), Without::Nothing)]
        .into_iter()
        .chain(tables)
        .chain([
            ("existentials".into(), Without::Existentials),
            ("joins".into(), Without::Joins),
            ("lifting".into(), Without::Lifting),
        ]);
    let variants: Vec<(String, Trial)> = variants
        .map(|(label, without)| (label, Trial::new(&lab.stages, Goal::Time(without))))
        .collect();
    let source = Trial::new([], Goal::Run);
    let records = lab.perform(
        [source.clone()]
            .into_iter()
            .chain(variants.iter().map(|(_, trial)| trial.clone())),
    )?;
    let (sources, baselines) = (&records[&source], &records[&variants[0].1]);

    let (mut counted, mut notes) = (Vec::new(), notes_on_failures(&lab.program_names(), sources));
    for (at, subject) in lab.subjects.iter().enumerate() {
        match variants
            .iter()
            .find_map(|(label, trial)| Some((label, records[trial][at].as_ref().err()?)))
        {
            Some((label, failure)) => notes.push(format!(
                "{} is left out, since without {label}: {}",
                subject.name, failure.message
            )),
            None => counted.push(at),
        }
    }
    let total = |trial: &Trial, measure: fn(&Product) -> f64| {
        counted
            .iter()
            .flat_map(|&at| &records[trial][at])
            .map(measure)
            .fold(0.0, |sum, part| sum + part)
    };
    let milliseconds = |product: &Product| product.cost.time.as_secs_f64() * 1e3;

    let summary = [
        "without",
        "worst",
        "compile ms",
        "join ms",
        "rewrites",
        "size",
        "instructions",
        "time ratio",
        "instruction ratio",
        "slower",
        "faster",
    ];
    let mut table = Table::new(&summary, Vec::new(), notes);
    for (label, trial) in &variants {
        let judge = |(at, name): (usize, String)| {
            Judgement::new(&name, &sources[at], &baselines[at], &records[trial][at])
        };
        let row: Vec<Judgement> = lab
            .program_names()
            .into_iter()
            .enumerate()
            .map(judge)
            .collect();
        let time = total(trial, milliseconds);
        let cells = [
            Cell::plain(label),
            worst(&row).map(Judgement::cell).unwrap_or_default(),
            Cell::plain(format_args!("{time:.1}")),
            Cell::plain(format_args!(
                "{:.1}",
                total(trial, |it| it.cost.join_time.as_secs_f64() * 1e3)
            )),
            Cell::plain(total(trial, |it| it.cost.rewrites as f64)),
            Cell::plain(total(trial, |it| it.size as f64)),
            Cell::plain(total(trial, |it| it.run.instructions as f64)),
            Some(time / total(&variants[0].1, milliseconds))
                .filter(|ratio| ratio.is_finite())
                .map_or_else(Cell::default, |ratio| {
                    Cell::plain(format_args!("{ratio:.3}"))
                }),
            mean_ratio(row.iter().map(|it| it.instructions)),
            Cell::plain(row.iter().filter(|it| it.is_slower()).count()),
            Cell::plain(row.iter().filter(|it| it.is_faster()).count()),
        ];
        table.push(cells, []);
    }
    Ok(table)
}

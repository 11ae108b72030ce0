//! How often each peephole rule fires, and what it gains.

use super::Lab;
use super::judge::{Judgement, mean_ratio, worst};
use super::table::{Cell, Table};
use super::trial::{Goal, Trial, Without, notes_on_failures};
use crate::Error;
use crate::rules::Origin;

/// A row for each rule, the user's first. Only a rule that fires is tried without.
pub fn rules(lab: &Lab) -> Result<Table, Error> {
    let count = |without| Trial::new(&lab.stages, Goal::Count(without));
    let (source, whole) = (Trial::new([], Goal::Run), count(Without::Nothing));
    let records = lab.perform([source.clone(), whole.clone()])?;
    let (sources, baselines) = (&records[&source], &records[&whole]);
    let firings = |text: &str| -> Vec<u64> {
        let products = baselines.iter().flatten();
        products
            .filter_map(|it| it.cost.firings.get(text).copied())
            .collect()
    };
    let without = |text: &str| count(Without::Rule(text.to_owned()));

    let mut peepholes: Vec<_> = lab.options.rules.all().collect();
    peepholes.sort_by_key(|it| !matches!(it.origin, Origin::File(_)));
    let texts = peepholes.iter().map(|it| &it.rule.text);
    let variants = lab.perform(
        texts
            .filter(|it| !firings(it).is_empty())
            .map(|it| without(it)),
    )?;

    let names = lab.program_names();
    let notes = names.iter().zip(baselines).filter_map(|(name, record)| {
        Some(format!(
            "{name} is left out: {}",
            record.as_ref().err()?.message
        ))
    });
    let notes = notes.chain(notes_on_failures(&names, sources));
    let summary = [
        "rule",
        "from",
        "firings",
        "programs",
        "worst",
        "instruction ratio",
        "size ratio",
        "slower",
        "faster",
    ];
    let mut table = Table::new(&summary, Vec::new(), notes.collect());
    for peephole in peepholes {
        let (text, line) = (&peephole.rule.text, peephole.rule.place.line);
        let (firings, variant) = (
            firings(text),
            variants.get(&without(text)).unwrap_or(baselines),
        );
        let judge =
            |at: usize| Judgement::new(&names[at], &sources[at], &baselines[at], &variant[at]);
        let row: Vec<Judgement> = (0..names.len()).map(judge).collect();
        let cells = [
            Cell::plain(text),
            match &peephole.origin {
                Origin::File(file) => Cell::plain(format_args!("{file}:{line}")),
                Origin::Identity | Origin::Standard => Cell::plain("built in"),
            },
            Cell::plain(firings.iter().sum::<u64>()),
            Cell::plain(firings.len()),
            worst(&row).map(Judgement::cell).unwrap_or_default(),
            mean_ratio(row.iter().map(|it| it.instructions)),
            mean_ratio(row.iter().map(|it| it.sizes)),
            Cell::plain(row.iter().filter(|it| it.is_slower()).count()),
            Cell::plain(row.iter().filter(|it| it.is_faster()).count()),
        ];
        table.push(cells, []);
    }
    Ok(table)
}

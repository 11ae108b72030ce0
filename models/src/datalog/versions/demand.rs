//! Bound queries, which derive only parts of the relations that are not there.

use std::collections::BTreeSet;

use fastrand::Rng;
use trielog::{Database, Limits, Value};

use super::history::History;
use super::version::{Version, expect_rows};
use super::{Checked, Event, ensure, replay};
use crate::datalog::print;
use crate::datalog::syntax::Row;

pub(super) fn check(history: &History, version: &mut Version, seed: u64) -> Checked<Option<Event>> {
    let (answer, rng) = (version.answer()?, &mut Rng::with_seed(seed));
    let heads = Vec::from_iter(version.rules().map(|rule| rule.heads[0].relation));
    let mut event = None;
    for relation in rng.choose_multiple(heads, 3) {
        let rows = &answer.tables[relation];
        let Some((found, other)) = rng.choice(rows).zip(rng.choice(rows)) else {
            continue;
        };
        let mixed = (found.iter().zip(other)).map(|(a, b)| if rng.bool() { a } else { b });
        let mixed: Row = mixed.cloned().collect();
        let mut cold = underived_copy(version, rng)?;
        ask(&mut cold, relation, found, rng)?;
        let mut probe = cold.database.clone();
        probe.set_limits(Limits::new().fuel(0));
        event =
            event.or((probe.len(&cold.relation(relation)?).is_err()).then_some(Event::Demanded));
        ask(&mut cold, relation, &mixed, rng)?;
        ask(version, relation, &mixed, rng)?;
        if let Some(offered) = rng.choice(history.rules.values()) {
            replay::query(&mut cold, offered, rng.u64(..))?;
        }
    }
    Ok(event)
}

/// The same rules and given facts, of which at most one relation has been read.
fn underived_copy<'a>(version: &Version<'a>, rng: &mut Rng) -> Checked<Version<'a>> {
    let mut copy = version.clone();
    copy.database = Database::new(&version.database.program());
    for (index, given) in version.given.iter().enumerate().take(version.declared) {
        let relation = version.relation(index)?;
        for stated in copy.database.given(&relation)? {
            copy.database.remove(&relation, stated)?;
        }
        copy.database.extend(&relation, given.iter().cloned())?;
    }
    if rng.u8(..4) == 0 {
        copy.read(rng.usize(..version.declared))?;
    }
    Ok(copy)
}

/// Asks whether `row` holds, and for the facts that agree with it in some columns.
fn ask(version: &mut Version, relation: usize, row: &Row, rng: &mut Rng) -> Checked {
    let (answer, program) = (version.answer()?, version.database.program());
    let rows = &answer.tables[relation];
    let bound = Vec::from_iter(row.iter().map(|_| rng.bool()));
    let agrees = |other: &&Row| (0..row.len()).all(|at| !bound[at] || other[at] == row[at]);
    let free = |other: &Row| {
        Row::from_iter(
            (0..row.len())
                .filter(|&at| !bound[at])
                .map(|at| other[at].clone()),
        )
    };
    let expected: BTreeSet<Row> = rows.iter().filter(agrees).map(free).collect();

    // Each bound column has a constant or a parameter.
    let (mut arguments, mut names, mut values) = (Vec::new(), Vec::new(), Row::new());
    for (at, value) in row.iter().enumerate() {
        let (name, is_constant) = (format!("v{at}"), bound[at] && rng.bool());
        if bound[at] && !is_constant {
            names.push(name.clone());
            values.push(value.clone());
        }
        arguments.push(if is_constant {
            print::literal(value)
        } else {
            name
        });
    }
    let atom = format!("{}({})", print::name(relation), arguments.join(", "));
    let count = Value::Number(expected.len() as i64);
    let (body, expected) = match rng.u8(..4) {
        0 => (format!("n = count : {atom}"), BTreeSet::from([vec![count]])),
        _ => (atom, expected),
    };
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let query = program.query::<Row, Row>(&names, body.as_str())?;
    if let Some(found) = version.tolerate(version.database.ask(&query, values))? {
        expect_rows(&format!("answer to {body}:"), relation, found, &expected)?;
    }

    let holds = version
        .database
        .contains(&version.relation(relation)?, row.clone());
    let is_right = version
        .tolerate(holds)?
        .is_none_or(|it| it == rows.contains(row));
    ensure(is_right, || {
        format!("`contains` is wrong about {}", print::fact(relation, row))
    })
}

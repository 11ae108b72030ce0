//! Commits and feeds, against single insertions and retractions and the naive evaluator.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use fastrand::Rng;
use trielog::{Changes, Commit, Feed, Line, Relation};

use super::version::{Version, expect_rows};
use super::{Checked, Event, ensure, number};
use crate::datalog::naive::Tables;
use crate::datalog::syntax::Facts;

/// Makes a commit from each list of facts, and applies them in turn.
pub fn check(version: &mut Version, commits: &[Vec<Facts>], seed: u64) -> Checked<Vec<Event>> {
    let (mut rng, mut events) = (Rng::with_seed(seed), Vec::new());
    let watched = (0..version.declared).filter(|_| rng.bool());
    let watched: Vec<Relation> =
        (watched.map(|it| version.relation(it))).collect::<Checked<_>>()?;
    let mut audience = None;
    if rng.bool() {
        let outcome = Audience::new(version, &watched, &mut rng);
        audience = version.tolerate(outcome)?;
    }
    // The facts after each revision.
    let mut states = vec![version.answer()?.tables.clone()];
    for edits in commits {
        let (mut next, mut commit) = (version.clone(), Commit::new());
        for facts in edits.iter().filter(|it| it.relation < version.declared) {
            events.extend(edit(&mut next, &mut commit, facts, &mut rng)?);
        }
        for relation in &watched {
            commit.watch(relation);
        }
        let outcome = match &audience {
            None => version.database.commit(&commit),
            Some(Audience { line, .. }) => line.commit(&commit).map(|update| {
                version.database = update.revision().fork();
                update.changes().clone()
            }),
        };
        let is_worse = next.answer()?.failure > version.answer()?.failure;
        let judge = if is_worse { &mut next } else { &mut *version };
        // After a failure, later reads show whether any edit was left behind.
        let Some(changes) = judge.tolerate(outcome)? else {
            continue;
        };
        next.database = version.database.clone();
        *version = next;
        let after = version.answer()?.tables.clone();
        expect_changes(&changes, &watched, &states[states.len() - 1], &after)?;
        events.extend((!changes.is_empty()).then_some(Event::Committed));
        states.push(after);
    }
    if let Some(audience) = audience {
        events.extend(audience.listen(&watched, &states)?);
    }
    Ok(events)
}

/// Adds one kind of edit with `facts` to `commit`, and makes it on `model` fact by fact.
fn edit(
    model: &mut Version,
    commit: &mut Commit,
    facts: &Facts,
    rng: &mut Rng,
) -> Checked<Option<Event>> {
    let (relation, handle, kind) = (facts.relation, model.relation(facts.relation)?, rng.u8(..4));
    let (names, mut event) = (Vec::from_iter(handle.columns().map(|it| it.0)), None);
    let key = Vec::from_iter((0..names.len()).filter(|_| rng.u8(..3) > 0));
    for row in facts.rows.iter().take(if kind == 0 { 500 } else { 3 }) {
        // Most random rows meet no given fact, so columns are borrowed from one.
        let mut row = row.clone();
        if let Some(given) = rng.choice(&model.given[relation]).filter(|_| kind > 0) {
            for column in (0..row.len()).filter(|it| kind == 1 || key.contains(it)) {
                row[column] = given[column].clone();
            }
        }
        let mut gone = Vec::from_iter(model.given[relation].iter().cloned());
        gone.retain(|given| match kind {
            0 => false,
            1 => *given == row,
            _ => key.iter().all(|&column| given[column] == row[column]),
        });
        event = event.or((kind > 1 && !gone.is_empty()).then_some(Event::RemovedByKey));
        let key_names = Vec::from_iter(key.iter().map(|&column| names[column]));
        match kind {
            0 => commit.insert(&handle, row.clone()),
            1 => commit.remove(&handle, row.clone()),
            2 => commit.replace(&handle, &key_names, row.clone()),
            _ => commit.remove_where(&handle, key.iter().map(|&it| (names[it], row[it].clone()))),
        };
        model.retract(&Facts {
            relation,
            rows: gone,
        })?;
        if matches!(kind, 0 | 2) {
            let rows = vec![row];
            model.insert(&Facts { relation, rows })?;
        }
    }
    Ok(event)
}

/// A line, and a subscriber who listens only at the end.
struct Audience {
    line: Line,
    feed: Feed,
    backlog: usize,
}

impl Audience {
    fn new(version: &Version, watched: &[Relation], rng: &mut Rng) -> Result<Self, trielog::Error> {
        let (line, backlog) = (Line::new(version.database.clone())?, rng.usize(1..=3));
        let most = NonZeroUsize::new(backlog).expect("it is at least 1");
        let feed = line.subscribe_with_backlog(watched.iter().cloned(), most)?;
        Ok(Self {
            line,
            feed,
            backlog,
        })
    }

    fn listen(self, watched: &[Relation], states: &[Tables]) -> Checked<Option<Event>> {
        let differ = |a: usize, b: usize| {
            let mut relations = watched.iter().map(|it| number(it.name()));
            relations.any(|relation| states[a][relation] != states[b][relation])
        };
        let mut due = Vec::from_iter((1..states.len()).filter(|&it| differ(it - 1, it)));
        while due.len() > self.backlog {
            due.remove(self.backlog - 1);
        }
        drop(self.line);
        let (mut updates, mut seen, mut event) = (self.feed, 0, None);
        for revision in due {
            let before = std::mem::replace(&mut seen, revision);
            if !differ(before, revision) {
                continue;
            }
            let update = updates.next();
            let heard = update.as_ref().map(|it| it.revision().number() as usize);
            ensure(heard == Some(revision), || {
                format!("a feed gives revision {heard:?}, not {revision}")
            })?;
            if let Some(update) = update {
                expect_changes(update.changes(), watched, &states[before], &states[seen])?;
            }
            event = Some(Event::Heard);
        }
        ensure(updates.next().is_none(), || {
            "a feed has an update too many".to_owned()
        })?;
        Ok(event)
    }
}

fn expect_changes(changes: &Changes, watched: &[Relation], old: &Tables, new: &Tables) -> Checked {
    let mut changed = BTreeSet::new();
    for handle in watched {
        let (relation, diff) = (number(handle.name()), changes.of(handle)?);
        let (old, new) = (&old[relation], &new[relation]);
        expect_rows("gain", relation, diff.added(), &(new - old))?;
        expect_rows("loss", relation, diff.removed(), &(old - new))?;
        changed.extend((old != new).then_some(relation));
    }
    let listed = changes.iter().map(|(handle, _)| number(handle.name()));
    ensure(listed.eq(changed), || {
        "the changed relations are listed wrongly".to_owned()
    })
}

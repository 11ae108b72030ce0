//! Takes a history's actions on the engine and on the model, and compares them.

use std::collections::BTreeSet;

use fastrand::Rng;
use tempfile::NamedTempFile;
use trielog::{Cancel, ErrorKind, Limits, Value};

use super::history::{Action, History, Offered, SLOTS};
use super::version::{Version, expect_rows};
use super::{Checked, Event, Halt, commits, ensure, explanations, number, saving};
use crate::datalog::naive::Evaluator;
use crate::datalog::print;
use crate::datalog::syntax::{Expr, Facts, Row, Term, Var};

/// Gives what the history has exercised, or a description of the first disagreement.
pub fn replay(history: &History) -> Result<BTreeSet<Event>, String> {
    let mut pool = Pool {
        history,
        versions: vec![Version::new(history); SLOTS],
        events: BTreeSet::new(),
        snapshot: NamedTempFile::new().expect("a scratch file"),
    };
    let last_reads: Vec<_> = (0..SLOTS).map(|slot| (slot, Action::ReadAll)).collect();
    for (index, (slot, action)) in history.actions.iter().chain(&last_reads).enumerate() {
        match pool.take(*slot, action) {
            Ok(event) => pool.events.extend(event),
            Err(Halt::TooMuchWork) => return Ok(pool.events),
            Err(Halt::Disagreement(fault)) => {
                return Err(format!("action {index}, on version {slot}: {fault}"));
            }
        }
    }
    pool.events.insert(Event::Finished);
    Ok(pool.events)
}

struct Pool<'a> {
    history: &'a History,
    versions: Vec<Version<'a>>,
    events: BTreeSet<Event>,
    snapshot: NamedTempFile,
}

impl Pool<'_> {
    fn take(&mut self, slot: usize, action: &Action) -> Checked<Option<Event>> {
        let version = &mut self.versions[slot];
        match *action {
            Action::Insert(Facts { relation, .. })
            | Action::Retract(Facts { relation, .. })
            | Action::ExplainAbsence(Facts { relation, .. })
            | Action::RetractSome { relation, .. }
            | Action::Diff { relation, .. }
            | Action::Explain { relation, .. }
            | Action::Read(relation)
                if relation >= version.declared => {}
            Action::ForkFrom(other) => self.versions[slot] = self.versions[other].clone(),
            Action::Reopen(slots) => {
                saving::reopen(&mut self.versions, slots, self.snapshot.path())?;
                return Ok(Some(Event::Reopened));
            }
            Action::Insert(ref facts) => version.insert(facts)?,
            Action::Retract(ref facts) => version.retract(facts)?,
            Action::RetractSome {
                relation,
                count,
                seed,
            } => {
                let rows = sample(&version.given[relation], count, seed);
                version.retract(&Facts { relation, rows })?;
            }
            Action::Commit { ref commits, seed } => {
                self.events.extend(commits::check(version, commits, seed)?);
            }
            Action::Add(ref source) => version.add(source)?,
            Action::Replace(ref source) => version.replace(source)?,
            Action::Merge { other, base } => {
                let [other, base] = [other, base].map(|slot| self.versions[slot].clone());
                return Ok(self.versions[slot]
                    .merge(&other, &base)?
                    .then_some(Event::Merged));
            }
            Action::Diff { old, relation } => return self.diff(slot, old, relation),
            Action::Query { rule, seed } => {
                let offered = self.history.rules.get(&rule);
                return offered.map_or(Ok(None), |offered| query(version, offered, seed));
            }
            Action::Demand(seed) => return super::demand::check(self.history, version, seed),
            Action::Evaluate => {
                version.answer()?;
                let outcome = version.database.evaluate();
                let Some(report) = version.tolerate(outcome)? else {
                    return Ok(Some(Event::DividedByZero));
                };
                let was_warm = std::mem::replace(&mut version.is_warm, true);
                self.events
                    .extend((report.repaired_strata() > 0).then_some(Event::Repaired));
                return Ok((was_warm && report.fresh_strata() > 0).then_some(Event::FellBack));
            }
            Action::Cancel => {
                let cancel = Cancel::new();
                cancel.cancel();
                let has_stopped =
                    interrupt(version, Limits::new().cancel(&cancel), ErrorKind::Cancelled)?;
                return Ok(has_stopped.then_some(Event::Cancelled));
            }
            Action::Starve(percent) => {
                version.answer()?;
                let steps =
                    (version.database.clone().evaluate()).map_or(100, |report| report.steps());
                let has_stopped = interrupt(
                    version,
                    Limits::new().fuel(steps * percent / 100),
                    ErrorKind::Limit,
                )?;
                return Ok(has_stopped.then_some(Event::RanOutOfFuel));
            }
            Action::Read(relation) => {
                return Ok((!version.read(relation)?).then_some(Event::DividedByZero));
            }
            Action::ReadAll => return Ok((!version.read_all()?).then_some(Event::DividedByZero)),
            Action::Explain { relation, seed } => {
                for row in sample(&version.answer()?.tables[relation], 4, seed) {
                    self.events
                        .extend(explanations::check_proof(version, relation, row)?);
                }
            }
            Action::ExplainAbsence(Facts { relation, ref rows }) => {
                for row in rows.iter().take(4) {
                    self.events
                        .extend(explanations::check_absence(version, relation, row)?);
                }
            }
        }
        Ok(None)
    }

    fn diff(&mut self, new: usize, old: usize, relation: usize) -> Checked<Option<Event>> {
        let (ours, theirs) = (self.versions[new].answer()?, self.versions[old].answer()?);
        let handle = self.versions[new].relation(relation)?;
        let diff = match self.versions[new]
            .database
            .diff(&self.versions[old].database, &handle)
        {
            Ok(diff) => diff,
            Err(error) => {
                let worse = if ours.failure > theirs.failure {
                    new
                } else {
                    old
                };
                return self.versions[worse].tolerate(Err(error));
            }
        };
        let (ours, theirs) = (&ours.tables[relation], &theirs.tables[relation]);
        expect_rows("gain", relation, diff.added(), &(ours - theirs))?;
        expect_rows("loss", relation, diff.removed(), &(theirs - ours))?;
        Ok((ours != theirs).then_some(Event::Differed))
    }
}

/// Evaluates under `limits`, and tells whether they stopped it. Later reads show any damage.
fn interrupt(version: &mut Version, limits: Limits, kind: ErrorKind) -> Checked<bool> {
    version.answer()?;
    version.database.set_limits(limits);
    let outcome = version.database.evaluate();
    // This version and its forks go on with threads.
    version
        .database
        .set_limits(super::super::threads::eager(Limits::new()));
    match outcome {
        Err(error) if error.kind() == kind => Ok(true),
        outcome => version.tolerate(outcome).map(|_| false),
    }
}

pub(super) fn query(version: &mut Version, offered: &Offered, seed: u64) -> Checked<Option<Event>> {
    let body = &offered.rule.body;
    // A query needs the same variables on each side of a `;`.
    let has_sides = body.iter().any(|term| matches!(term, Term::Either(_)));
    let Some(Term::Positive(first)) = body
        .first()
        .filter(|_| !has_sides && offered.needs <= version.declared)
    else {
        return Ok(None);
    };
    let (matches, may_fail) = Evaluator::new(version.answer()?.tables.clone()).query(body)?;
    let mut rng = Rng::with_seed(seed);
    let parameter: Option<(Var, &Value)> =
        match (rng.choice(&first.arguments), rng.choice(&matches)) {
            (Some(Some(Expr::Var(var))), Some(found)) if rng.bool() => Some((*var, &found[var])),
            _ => None,
        };
    let name = parameter.map(|(var, _)| format!("v{}", var.0));
    let query = (version.database.program()).query::<Row, Row>(
        name.as_deref().as_slice(),
        print::body(&offered.rule).as_str(),
    )?;
    let outcome = version.database.ask(
        &query,
        Row::from_iter(parameter.map(|(_, value)| value.clone())),
    );
    if may_fail
        && outcome
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Evaluation)
    {
        return Ok(None);
    }
    let Some(rows) = version.tolerate(outcome)? else {
        return Ok(None);
    };
    let columns: Vec<Var> = query.columns().map(|(name, _)| Var(number(name))).collect();
    let is_returned =
        |var: &Var| columns.contains(var) || parameter.is_some_and(|(bound, _)| bound == *var);
    ensure(body[0].variables().iter().all(is_returned), || {
        "a query lacks a column".to_owned()
    })?;
    let expected: BTreeSet<Row> = (matches.iter())
        .filter(|found| parameter.is_none_or(|(var, value)| found[&var] == *value))
        .map(|found| columns.iter().map(|var| found[var].clone()).collect())
        .collect();
    expect_rows("answer", offered.rule.heads[0].relation, rows, &expected)?;
    Ok((!expected.is_empty()).then_some(Event::Answered))
}

fn sample(rows: &BTreeSet<Row>, count: usize, seed: u64) -> Vec<Row> {
    Rng::with_seed(seed).choose_multiple(rows.iter().cloned(), count)
}

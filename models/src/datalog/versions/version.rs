//! A database beside a plain record of its rules and given facts.

use std::collections::BTreeSet;
use std::rc::Rc;

use trielog::{Database, ErrorKind, Program, Relation};

use super::history::{History, Source};
use super::{Checked, ensure};
use crate::datalog::naive::{self, Answer, Failure, Tables};
use crate::datalog::print;
use crate::datalog::syntax::{self, Facts, Kind, Row, Rule};

#[derive(Clone)]
pub struct Version<'a> {
    history: &'a History,
    pub database: Database,
    pub declared: usize,
    rules: BTreeSet<usize>,
    pub given: Tables,
    /// The facts in the program's text, given or not.
    stated: Tables,
    /// The stated facts that the caller has given too, which stay when the text drops them.
    pinned: Tables,
    /// Whether `evaluate` has succeeded since the program changed.
    pub is_warm: bool,
    answer: Option<Rc<Answer>>,
}

impl<'a> Version<'a> {
    pub fn new(history: &'a History) -> Self {
        let empty = vec![BTreeSet::new(); history.relations.len()];
        // Values are reclaimed all the time, in cycles that take from a part of a call to many.
        let program = Program::default();
        program.collect_eagerly(1 << (history.actions.len() % 12));
        Self {
            history,
            database: Database::new(&program),
            declared: 0,
            rules: BTreeSet::new(),
            given: empty.clone(),
            stated: empty.clone(),
            pinned: empty,
            is_warm: false,
            answer: None,
        }
    }

    pub fn relation(&self, relation: usize) -> Checked<Relation> {
        Ok(self.database.program().relation(&print::name(relation))?)
    }

    pub fn kind(&self, relation: usize) -> &'a Kind {
        &self.history.relations[relation].kind
    }

    pub fn rules(&self) -> impl Iterator<Item = &'a Rule> {
        self.rules
            .iter()
            .map(|number| &self.history.rules[number].rule)
    }

    /// What a fresh naive evaluation gives.
    pub fn answer(&mut self) -> Checked<Rc<Answer>> {
        if let Some(answer) = &self.answer {
            return Ok(answer.clone());
        }
        let mut strata: Vec<Vec<Rule>> = Vec::new();
        for offered in self.rules.iter().map(|number| &self.history.rules[number]) {
            strata.resize(offered.stratum + 1, Vec::new());
            strata[offered.stratum].push(offered.rule.clone());
        }
        let program = syntax::Program {
            relations: self.history.relations.clone(),
            facts: Vec::new(),
            strata,
        };
        let answer = Rc::new(naive::evaluate(&program, &self.given)?);
        Ok(self.answer.insert(answer).clone())
    }

    /// The result of a call that evaluates, or `None` after a failure that the model allows.
    pub fn tolerate<T>(&mut self, result: Result<T, trielog::Error>) -> Checked<Option<T>> {
        let may_fail = self.answer()?.failure != Failure::Never;
        match result {
            Err(error) if may_fail && error.kind() == ErrorKind::Evaluation => Ok(None),
            result => Ok(Some(result?)),
        }
    }

    fn pin<'r>(&mut self, relation: usize, rows: impl IntoIterator<Item = &'r Row>) {
        let stated = rows
            .into_iter()
            .filter(|row| self.stated[relation].contains(*row));
        self.pinned[relation].extend(stated.cloned());
    }

    pub fn insert(&mut self, facts: &Facts) -> Checked {
        self.pin(facts.relation, &facts.rows);
        let (relation, given) = (
            self.relation(facts.relation)?,
            &mut self.given[facts.relation],
        );
        let expected = facts
            .rows
            .iter()
            .filter(|&row| given.insert(row.clone()))
            .count();
        let count = self
            .database
            .extend(&relation, facts.rows.iter().cloned())?;
        self.answer = None;
        ensure(count == expected as u64, || {
            format!("{count} facts are new, not {expected}")
        })
    }

    pub fn retract(&mut self, facts: &Facts) -> Checked {
        let relation = self.relation(facts.relation)?;
        self.answer = None;
        facts.rows.iter().try_for_each(|row| {
            let was_given = self.database.remove(&relation, row.clone())?;
            ensure(was_given == self.given[facts.relation].remove(row), || {
                format!(
                    "retracting {} gives {was_given}",
                    print::fact(facts.relation, row)
                )
            })
        })
    }

    pub fn add(&mut self, source: &Source) -> Checked {
        let text = self.take_in(source);
        for facts in &source.facts {
            self.given[facts.relation].extend(facts.rows.iter().cloned());
        }
        Ok(self.database.add(text.as_str())?)
    }

    pub fn replace(&mut self, source: &Source) -> Checked {
        let before = std::mem::replace(&mut self.stated, vec![BTreeSet::new(); self.given.len()]);
        (self.declared, self.rules) = (0, BTreeSet::new());
        let text = self.take_in(source);
        let mut losses = 0;
        for (relation, given) in self.given.iter_mut().enumerate() {
            let (stated, pinned) = (&self.stated[relation], &mut self.pinned[relation]);
            pinned.extend(&(stated - &before[relation]) & given);
            let kept = &*pinned & given;
            apply(given, &before[relation], stated);
            if relation < self.declared {
                given.extend(kept);
            } else {
                losses += usize::from(!std::mem::take(given).is_empty());
                pinned.clear();
            }
        }
        let warnings = self.database.replace_program([text.as_str()])?;
        ensure(warnings.len() == losses, || {
            format!("{losses} relations lose facts: {warnings:?}")
        })
    }

    /// Records a source, and gives the text of what is new in it.
    fn take_in(&mut self, source: &Source) -> String {
        let (first, mut lines) = (self.declared, Vec::new());
        self.declared = first.max(source.declared);
        for number in &source.rules {
            if let Some(offered) = self.history.rules.get(number)
                && self.rules.insert(*number)
            {
                self.declared = self.declared.max(offered.needs);
                lines.push(print::rule(&offered.rule));
            }
        }
        for facts in &source.facts {
            self.declared = self.declared.max(facts.relation + 1);
            self.stated[facts.relation].extend(facts.rows.iter().cloned());
            lines.push(print::facts(facts));
        }
        lines.extend(print::declarations(
            &self.history.relations[..self.declared],
            first,
        ));
        (self.answer, self.is_warm) = (None, false);
        lines.join("\n")
    }

    /// Tells whether it changed anything.
    pub fn merge(&mut self, other: &Self, base: &Self) -> Checked<bool> {
        let outcome = self.database.merge(&other.database, &base.database);
        if (self.declared..other.declared)
            .any(|relation| other.given[relation] != base.given[relation])
        {
            return ensure(outcome.is_err(), || "a merge dropped facts".to_owned()).map(|()| false);
        }
        outcome?;
        let before = self.given.clone();
        for relation in 0..other.declared {
            self.pin(
                relation,
                other.given[relation].difference(&base.given[relation]),
            );
            apply(
                &mut self.given[relation],
                &base.given[relation],
                &other.given[relation],
            );
        }
        self.answer = None;
        Ok(self.given != before)
    }

    /// Compares one relation with the model, and tells whether it could be evaluated.
    pub fn read(&mut self, index: usize) -> Checked<bool> {
        let (answer, relation) = (self.answer()?, self.relation(index)?);
        expect_rows(
            "given",
            index,
            self.database.given(&relation)?,
            &self.given[index],
        )?;
        let Some(rows) = self.tolerate(self.database.rows(&relation))? else {
            return Ok(false);
        };
        expect_rows("fact", index, rows, &answer.tables[index]).map(|()| true)
    }

    pub fn read_all(&mut self) -> Checked<bool> {
        let mut succeeds = true;
        for relation in 0..self.declared {
            succeeds &= self.read(relation)?;
        }
        let must_fail = self.answer()?.failure == Failure::Certain;
        ensure(!(succeeds && must_fail), || {
            "a failed division went unreported".to_owned()
        })?;
        Ok(succeeds)
    }
}

/// Makes the changes that lead from `before` to `after`.
fn apply(rows: &mut BTreeSet<Row>, before: &BTreeSet<Row>, after: &BTreeSet<Row>) {
    rows.retain(|row| after.contains(row) || !before.contains(row));
    rows.extend(after.difference(before).cloned());
}

pub fn expect_rows(
    what: &str,
    relation: usize,
    rows: impl ExactSizeIterator<Item = Row>,
    expected: &BTreeSet<Row>,
) -> Checked {
    let (len, found) = (rows.len(), rows.collect::<BTreeSet<Row>>());
    ensure(found == *expected && len == expected.len(), || match found
        .symmetric_difference(expected)
        .next()
    {
        Some(row) if found.contains(row) => {
            format!("unexpected {what} {}", print::fact(relation, row))
        }
        Some(row) => format!("missing {what} {}", print::fact(relation, row)),
        None => format!("{} counts {len} rows ({what})", print::name(relation)),
    })
}

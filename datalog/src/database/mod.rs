//! The database: one version of the facts of a program.

mod actions;
mod columns;
mod commit;
mod compare;
mod demand;
mod feed;
mod files;
mod line;
mod load;
mod memory;
mod origin;
mod outputs;
mod readers;
mod roots;
mod rows;
mod rules;
#[doc(hidden)]
pub mod shard;
mod snapshot;
mod version;
mod write;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use trielog_trie::TupleSet;

pub use actions::Edit;
pub use commit::{Changes, Commit};
pub use feed::Feed;
pub use line::{Line, Revision, Update};
pub use load::Inputs;
pub use memory::{Memory, RelationMemory};
pub use outputs::Outputs;
pub use rows::{Change, Diff, Rows};
pub use snapshot::Snapshot;
pub(crate) use version::Version;

use self::demand::Demand;
use self::readers::Slot;
use self::version::answers_on;
use crate::control::{Alarm, Evaluation, Limits, Options, Report};
use crate::error::{Diagnostic, Error};
use crate::join::JoinOptions;
use crate::keys::Root;
use crate::program::{Prepared, Program, Query, Relation};
use crate::row::{IntoRow, Row};
use crate::source::Text;

/// The facts of a [`Program`], given and derived.
///
/// A database is a value: `clone` is a fork that costs O(1), and no change to one fork shows in
/// another. Forks can be evaluated on different threads at once.
///
/// Reading a relation first derives what it needs, so an answer is never out of date. A relation
/// that has been derived once is repaired after each change. A call that fails leaves the database
/// as it was.
///
/// Threads can share a database by reference. No read waits for another, except to let a
/// [host rule](Database::on) that is due run once. What one read derives serves all later ones, also
/// on the forks that have not changed since they parted.
pub struct Database {
    own: Slot,
    /// What it and its unchanged forks have derived between them.
    twins: OnceLock<Arc<Slot>>,
    /// Held by the reader that runs the host rules.
    acting: Mutex<()>,
}

impl Database {
    /// A database with the facts that the program states.
    pub fn new(program: &Program) -> Self {
        Self::holding(Version::new(program.0.clone()))
    }

    /// Adds a given fact, and tells whether it was not given before.
    pub fn insert<T: Row>(
        &mut self,
        relation: &Relation<T>,
        row: impl IntoRow<T>,
    ) -> Result<bool, Error> {
        Ok(self.extend(relation, [row])? > 0)
    }

    /// Adds many given facts, which is faster than adding each. Counts the new ones.
    pub fn extend<T: Row>(
        &mut self,
        relation: &Relation<T>,
        rows: impl IntoIterator<Item = impl IntoRow<T>>,
    ) -> Result<u64, Error> {
        let mut version = self.version_mut();
        version.program.expect(relation)?;
        let facts =
            relation.encode_all(rows.into_iter().map(|row| row.into_row().into_values()))?;
        Ok(version.give(relation.id(), &facts))
    }

    /// Retracts a given fact, and tells whether it was given. It still holds if rules derive it.
    pub fn remove<T: Row>(
        &mut self,
        relation: &Relation<T>,
        row: impl IntoRow<T>,
    ) -> Result<bool, Error> {
        let mut version = self.version_mut();
        version.program.expect(relation)?;
        let keys = relation.find(&row.into_row().into_values())?;
        Ok(
            keys.is_some_and(|keys| {
                version.retract(relation.id(), &TupleSet::singleton(&keys)) > 0
            }),
        )
    }

    /// Bounds each later evaluation of this version and of its future forks.
    pub fn set_limits(&mut self, limits: Limits) {
        self.version_mut().limits = limits;
    }

    /// An alarm for a call that starts now.
    #[doc(hidden)]
    pub fn alarm(&self) -> Alarm {
        Alarm::new(&self.version().limits)
    }

    /// Repairs all that has been derived, and derives what `.output` and `.printsize` name.
    pub fn evaluate(&mut self) -> Result<Report, Error> {
        self.evaluate_with(Options::new())
    }

    /// Like [`Database::evaluate`], with a profile or progress.
    pub fn evaluate_with(&mut self, options: Options<'_>) -> Result<Report, Error> {
        let mut run = Evaluation::new(options, &self.version().limits);
        let outcome = self.evaluate_alone(|version| {
            let results = if version.has_results {
                Vec::new()
            } else {
                version.program.results().collect()
            };
            version.evaluate(&results, &mut run)?;
            version.has_results = true;
            Ok(())
        });
        if let Err(error) = outcome {
            run.fail();
            return Err(error);
        }
        Ok(run.into_report())
    }

    /// Like [`Database::evaluate_with`], for a caller that will read nothing afterwards but what
    /// `.output` and `.printsize` name, and nothing at all after a failure. Every other relation is
    /// freed after its last reader, and indexes hold only what their rules read.
    #[doc(hidden)]
    pub fn evaluate_finally(
        &mut self,
        outputs: &Outputs,
        mut options: Options<'_>,
    ) -> Result<Report, Error> {
        options.is_final = true;
        let mut version = self.version_mut();
        version.forget_origins(|place| outputs.replaces(place));
        let mut run = Evaluation::new(options, &version.limits);
        let results = Vec::from_iter(version.program.results());
        if let Err(error) = version.derive(&results, &mut run) {
            run.fail();
            return Err(error);
        }
        Ok(run.into_report())
    }

    /// Removes and returns the warnings of evaluations, which name malformed patterns of `match`.
    /// All versions of a program share them.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.version().program.family.values.malformed().take()
    }

    /// The number of facts of a relation.
    pub fn len<T>(&self, relation: &Relation<T>) -> Result<u64, Error> {
        Ok(self.facts(relation)?.len())
    }

    /// Whether a fact is given or derived.
    pub fn contains<T: Row>(
        &self,
        relation: &Relation<T>,
        row: impl IntoRow<T>,
    ) -> Result<bool, Error> {
        let row = row.into_row().into_values();
        if let Some(holds) = Demand::new(self).contains(relation, &row)? {
            return Ok(holds);
        }
        let facts = self.facts(relation)?;
        Ok(relation
            .find(&row)?
            .is_some_and(|keys| facts.contains(&keys)))
    }

    /// The facts of a relation, given and derived.
    pub fn rows<T: Row>(&self, relation: &Relation<T>) -> Result<Rows<T>, Error> {
        let _lease = self.lease();
        Rows::new(&self.facts(relation)?, relation.clone())
    }

    /// The facts of a relation that were stated, loaded or inserted. It evaluates nothing.
    pub fn given<T: Row>(&self, relation: &Relation<T>) -> Result<Rows<T>, Error> {
        let (_lease, version) = (self.lease(), self.version());
        version.program.expect(relation)?;
        Rows::new(&version.tables[relation.id()].given, relation.clone())
    }

    /// The answers of a rule body: its variables, in order of appearance.
    pub fn query<T: Row>(&self, body: impl Into<Text>) -> Result<Rows<T>, Error> {
        self.ask(&self.program().query::<(), T>(&[], body)?, ())
    }

    /// The answers of a [prepared query](Program::query).
    pub fn ask<P: Row, T: Row>(
        &self,
        query: &Query<P, T>,
        parameters: impl IntoRow<P>,
    ) -> Result<Rows<T>, Error> {
        let _lease = self.lease();
        let parameters = parameters.into_row().into_values();
        let mut version = self.version();
        let (mut run, mut all) = (
            Evaluation::new(Options::new(), &version.limits),
            TupleSet::new(),
        );
        let mut demand = Demand::new(self);
        for part in &*query.alternatives {
            let reads = version.reads_of(part)?;
            let demanded = demand.ask(&version, (part, &reads), &parameters, &mut run)?;
            if let Some((head, answers)) = demanded {
                all.add_all(&[], &query.answers.adopt(&head, &answers)?);
                continue;
            }
            version = self.evaluated(version, &reads, &mut run)?;
            let parameters = part.parameters.encode_all([&parameters])?;
            let answers = self.answers(&version, part, &parameters, &mut run)?;
            all.add_all(&[], &query.answers.adopt(&part.rule.head, &answers)?);
        }
        demand.finish(&mut run);
        Rows::new(&all, query.answers.clone())
    }

    /// Runs a query on a version that has what it reads, and keeps the indexes that it builds.
    fn answers(
        &self,
        version: &Root<Version>,
        query: &Prepared,
        parameters: &TupleSet,
        run: &mut Evaluation<'_>,
    ) -> Result<TupleSet, Error> {
        let (mut tables, options) = (version.tables.clone(), JoinOptions::default());
        let answers = answers_on(
            &version.program,
            &mut tables,
            query,
            parameters,
            run,
            options,
        );
        if !tables.ptr_eq(&version.tables) {
            let mut indexed = Version::clone(version);
            indexed.tables = tables;
            self.improve(version, indexed);
        }
        answers
    }

    fn facts<T>(&self, relation: &Relation<T>) -> Result<TupleSet, Error> {
        let version = self.version();
        if version.program.expect(relation)?.is_only_given() && !version.actions.can_run() {
            return Ok(version.tables[relation.id()].given.clone());
        }
        let mut run = Evaluation::new(Options::new(), &version.limits);
        let version = self.evaluated(version, &[relation.id()], &mut run)?;
        Ok(version.tables[relation.id()].full.clone())
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}

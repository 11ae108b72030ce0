//! The database: one version of the facts of a program.

mod files;
mod rows;
mod version;

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use trielog_trie::{TupleBuilder, TupleSet};

pub use rows::Rows;
use version::Version;

use crate::error::Error;
use crate::eval::{Options, Report};
use crate::program::{Program, Relation};
use crate::value::Value;

/// The facts of a [`Program`], given and derived.
///
/// A database is a value: `clone` costs O(1), and no change to one clone shows in another.
/// Reading a relation first derives what it needs, so an answer is never out of date. A call that
/// fails leaves the database as it was.
pub struct Database(Mutex<Version>);

impl Database {
    /// A database with the facts that the program states.
    pub fn new(program: &Program) -> Self {
        Self(Mutex::new(Version::new(program.0.clone())))
    }

    /// Adds a given fact, and tells whether it is a new one.
    pub fn insert(&mut self, relation: &Relation, row: Vec<Value>) -> Result<bool, Error> {
        let facts = self.encode(relation, [row])?;
        Ok(self.version_mut().give(relation.id(), &facts) > 0)
    }

    /// Adds many given facts, which is faster than adding each.
    pub fn extend(
        &mut self,
        relation: &Relation,
        rows: impl IntoIterator<Item = Vec<Value>>,
    ) -> Result<(), Error> {
        let facts = self.encode(relation, rows)?;
        self.version_mut().give(relation.id(), &facts);
        Ok(())
    }

    /// Derives the relations that `.output` and `.printsize` name.
    pub fn evaluate(&mut self) -> Result<Report, Error> {
        self.evaluate_with(Options::new())
    }

    /// Like [`Database::evaluate`], with a profile or progress.
    pub fn evaluate_with(&mut self, options: Options<'_>) -> Result<Report, Error> {
        let version = self.version_mut();
        let results: Vec<_> = version.program.results().collect();
        version.evaluate(&results, options)
    }

    /// The number of facts of a relation.
    pub fn len(&self, relation: &Relation) -> Result<u64, Error> {
        Ok(self.facts(relation)?.len())
    }

    /// The facts of a relation, in an order that depends only on the calls made so far.
    pub fn rows(&self, relation: &Relation) -> Result<Rows, Error> {
        let facts = self.facts(relation)?;
        Ok(Rows::new(
            &facts,
            relation.clone(),
            self.version().program.interner.clone(),
        ))
    }

    fn facts(&self, relation: &Relation) -> Result<TupleSet, Error> {
        let mut version = self.version();
        version.program.expect(relation)?;
        version.evaluate(&[relation.id()], Options::new())?;
        Ok(version.tables[relation.id()].full.clone())
    }

    fn encode(
        &mut self,
        relation: &Relation,
        rows: impl IntoIterator<Item = Vec<Value>>,
    ) -> Result<TupleSet, Error> {
        let program = &self.version_mut().program;
        program.expect(relation)?;
        let (mut builder, mut keys) = (TupleBuilder::new(), Vec::new());
        for row in rows {
            let cells: Vec<_> = row.iter().map(Value::cell).collect();
            relation.check(&cells)?;
            // The lock is not held across rows, which may come from a relative of this database.
            relation.encode(&cells, &mut program.interner.write(), &mut keys);
            builder.push(&keys);
        }
        Ok(builder.finish())
    }

    fn version(&self) -> MutexGuard<'_, Version> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn version_mut(&mut self) -> &mut Version {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Database {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.version().clone()))
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}

//! Facts in and out in bulk, as columns.

use trielog_trie::TupleSet;

use super::{Database, Rows};
use crate::control::{LimitChecker, Limits};
use crate::error::Error;
use crate::io::{Column, ColumnSink, for_each_batch};
use crate::program::Relation;
use crate::store::Loader;
use crate::value::Value;

impl Database {
    /// Adds as given facts the rows that `fill` pushes, and counts the new ones.
    ///
    /// Messages call their origin `source`, and count its rows from 0.
    ///
    /// ```
    /// use trielog::{Column, Database, Error, Program};
    ///
    /// let program = Program::parse(".decl age(name: symbol, years: number)")?;
    /// let (mut db, age) = (Database::new(&program), program.relation("age")?);
    /// let columns = [Column::Texts(vec![b"ada", b"bo"]), Column::Numbers(vec![36, 4].into())];
    /// db.insert_columns(&age, "the census", |sink| sink.push(2, &columns))?;
    /// db.rows(&age)?.for_each_batch(|rows, batch| {
    ///     assert_eq!((rows, batch), (2, &columns[..]));
    ///     Ok::<(), Error>(())
    /// })?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn insert_columns<T, E: From<Error>>(
        &mut self,
        relation: &Relation<T>,
        source: &str,
        fill: impl FnOnce(&mut ColumnSink<'_>) -> Result<(), E>,
    ) -> Result<u64, E> {
        let _lease = self.lease();
        let facts = self.gather(&relation.untyped(), source, true, fill)?;
        Ok(self.version_mut().give(relation.id(), &facts))
    }

    /// Like [`Database::insert_columns`], but retracts the rows, and counts those that were given.
    pub fn remove_columns<T, E: From<Error>>(
        &mut self,
        relation: &Relation<T>,
        source: &str,
        fill: impl FnOnce(&mut ColumnSink<'_>) -> Result<(), E>,
    ) -> Result<u64, E> {
        let _lease = self.lease();
        let facts = self.gather(&relation.untyped(), source, false, fill)?;
        Ok(self.version_mut().retract(relation.id(), &facts))
    }

    fn gather<E: From<Error>>(
        &self,
        relation: &Relation,
        source: &str,
        adds: bool,
        fill: impl FnOnce(&mut ColumnSink<'_>) -> Result<(), E>,
    ) -> Result<TupleSet, E> {
        let version = self.version();
        version.program.expect(relation)?;
        let (guard, pool) = (LimitChecker::new(&version.limits), version.limits.pool());
        let mut loader = Loader::new(&pool);
        fill(&mut ColumnSink {
            relation,
            source,
            next_row: 0,
            adds,
            emit: &mut |row| loader.push(row),
            proceed: &mut || guard.check_while("reading", relation.name()),
        })?;
        Ok(loader.finish())
    }
}

impl<T> Relation<T> {
    /// The rows that `fill` pushes, in order, checked as by [`Database::insert_columns`].
    #[doc(hidden)]
    pub fn rows_of_columns<E: From<Error>>(
        &self,
        source: &str,
        fill: impl FnOnce(&mut ColumnSink<'_>) -> Result<(), E>,
    ) -> Result<Vec<Vec<Value>>, E> {
        let _lease = self.collector().lease();
        let (guard, mut rows) = (LimitChecker::new(&Limits::new()), Vec::new());
        fill(&mut ColumnSink {
            relation: &self.untyped(),
            source,
            next_row: 0,
            adds: true,
            emit: &mut |row| rows.push(self.values(row)),
            proceed: &mut || guard.check_while("reading", self.name()),
        })?;
        Ok(rows)
    }
}

impl<T> Rows<T> {
    /// Calls `visit` with the number of rows and the columns of each batch of the rows still to come.
    ///
    /// It fails if `visit` does, or if a record is too long to print.
    pub fn for_each_batch<E: From<Error>>(
        &self,
        mut visit: impl FnMut(usize, &[Column<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (facts, passed) = self.facts();
        for_each_batch(
            &self.relation().untyped(),
            self.tables(),
            facts,
            passed,
            &mut visit,
        )
    }
}

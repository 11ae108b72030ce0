//! Why a fact holds, and why one does not.
//!
//! Evaluation records nothing for this. Each answer is found by running the rules backwards, as
//! queries whose parameters are the columns of the head.

mod absence;
mod dot;
mod links;
mod opened;
mod proof;
mod search;
mod tree;
mod words;

pub use absence::{Absence, Attempt};
pub use proof::Proof;

use crate::control::{Evaluation, Options};
use crate::database::{Database, Version};
use crate::error::{Error, ErrorKind};
use crate::program::Relation;
use crate::row::{IntoRow, Row};
use crate::value::Value;

impl Database {
    /// A proof of a fact, down to given facts. It is an error if the fact does not hold.
    ///
    /// ```
    /// use trielog::{Database, Program, Text};
    ///
    /// let program = Program::parse(Text::new(
    ///     "odd.dl",
    ///     ".decl n, even, odd(x: number) n(3).
    ///      odd(x) :- n(x), !even(x).",
    /// ))?;
    /// let proof = Database::new(&program).explain(&program.typed::<i64>("odd")?, 3)?;
    /// assert_eq!(proof.to_string(), "odd(3)  [odd.dl:2]\n  n(3)  [given]\n  !even(3)");
    /// # Ok::<(), trielog::Error>(())
    /// ```
    pub fn explain<T: Row>(
        &self,
        relation: &Relation<T>,
        row: impl IntoRow<T>,
    ) -> Result<Proof, Error> {
        let values = row.into_row().into_values();
        search::prove(
            self.inquiry(relation, &values, true)?,
            relation.id(),
            values,
        )
    }

    /// How far each rule gets towards a fact. It is an error if the fact holds.
    pub fn explain_absence<T: Row>(
        &self,
        relation: &Relation<T>,
        row: impl IntoRow<T>,
    ) -> Result<Absence, Error> {
        let values = row.into_row().into_values();
        absence::explain(
            self.inquiry(relation, &values, false)?,
            relation.id(),
            &values,
        )
    }

    fn inquiry<T>(
        &self,
        relation: &Relation<T>,
        values: &[Value],
        must_hold: bool,
    ) -> Result<Inquiry, Error> {
        let version = self.version();
        version.program.expect(relation)?;
        let mut run = Evaluation::new(Options::new(), &version.limits);
        let version = self.evaluated(version, &[relation.id()], &mut run)?;
        let keys = relation.find(values)?;
        let holds = keys.is_some_and(|keys| version.tables[relation.id()].full.contains(&keys));
        if holds != must_hold {
            let verdict = if holds { "holds" } else { "does not hold" };
            let message = format!("`{}` {verdict}", words::fact(relation.name(), values));
            return Err(Error::plain(ErrorKind::Fact, message));
        }
        Ok(Inquiry {
            version: Version::clone(&version),
            run,
        })
    }
}

/// A version in which the relation in question is up to date.
struct Inquiry {
    version: Version,
    run: Evaluation<'static>,
}

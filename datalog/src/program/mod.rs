//! A program that has passed its checks, linked for evaluation and shared by its databases.
//!
//! [`Program`] is the public handle of a [`Compiled`]. `link.rs` adds checked text to one, and
//! `order.rs` keeps its strata in order.

mod compiled;
mod constants;
mod convert;
mod demand;
mod family;
mod functors;
mod history;
mod host;
mod link;
mod merges;
mod order;
mod query;
mod reachable;
mod relation;
mod rewrite;
mod rule;
mod shared_list;
mod step;
mod written;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use compiled::{Compiled, Node, Stratum, StratumId};
pub(crate) use demand::{DemandPlan, Shape};
pub(crate) use family::{Family, RelationIds};
pub(crate) use history::{Placement, Step, StepSource};
pub(crate) use host::Host;
pub(crate) use link::Added;
pub(crate) use merges::Merges;
pub(crate) use query::Prepared;
pub use query::Query;
pub use relation::Relation;
pub(crate) use rule::{CompiledRule, Inverse};
pub(crate) use step::LinkedStep;
pub use written::WrittenRule;

use crate::Preprocessor;
use crate::check::{self, Dialect};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::DirectiveKind;
use crate::row::Row;
use crate::source::Text;
use crate::value::Value;

/// Declarations, rules and facts, checked and ready to run. Cloning is O(1).
///
/// The default program is empty.
#[derive(Clone, Default)]
pub struct Program(pub(crate) Arc<Compiled>);

impl Program {
    /// Checks a program in Soufflé's language.
    pub fn parse(text: impl Into<Text>) -> Result<Self, Error> {
        Self::new(&[text.into()], Host::default(), Dialect::default())
    }

    /// Reads a program, [preprocesses](Preprocessor) it and checks it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(Preprocessor::new().expand(Text::from_file(path)?)?.0)
    }

    pub(crate) fn new(texts: &[Text], host: Host, dialect: Dialect) -> Result<Self, Error> {
        let empty = Compiled::empty(Arc::new(host), dialect);
        Ok(Self(Arc::new(empty.extended(texts)?.0)))
    }

    /// The relation declared as `name`, with facts as lists of values. It must not be `inline`.
    pub fn relation(&self, name: &str) -> Result<Relation, Error> {
        let id =
            (self.0.scope.stored(name)).map_err(|why| Error::plain(ErrorKind::Program, why))?;
        Ok(self.0[id].relation.clone())
    }

    /// The relation declared as `name`, with facts of the Rust type `T`.
    pub fn typed<T: Row>(&self, name: &str) -> Result<Relation<T>, Error> {
        self.relation(name)?.typed()
    }

    /// Reads a fact such as `edge(1, 2)`, with or without its full stop.
    pub fn fact(&self, text: impl Into<Text>) -> Result<(Relation, Vec<Value>), Error> {
        let fact = check::fact(&text.into(), &self.0.scope)?;
        Ok((self.0[fact.relation].relation.clone(), fact.values))
    }

    /// Prepares a rule body as a query. Each run binds the variables named in `parameters`. An
    /// answer holds the other variables, in order of appearance.
    ///
    /// ```
    /// use trielog::{Database, Program};
    ///
    /// let program = Program::parse(".decl edge(a: number, b: number) edge(1, 2). edge(2, 3).")?;
    /// let two_steps = program.query::<i64, (i64, i64)>(&["x"], "edge(x, y), edge(y, z)")?;
    /// let answers: Vec<_> = Database::new(&program).ask(&two_steps, 1)?.collect();
    /// assert_eq!(answers, [(2, 3)]);
    /// # Ok::<(), trielog::Error>(())
    /// ```
    pub fn query<P: Row, T: Row>(
        &self,
        parameters: &[&str],
        text: impl Into<Text>,
    ) -> Result<Query<P, T>, Error> {
        Query::new(&self.0, parameters, &text.into())
    }

    /// All relations that are not `inline`, in the order of their declarations.
    pub fn relations(&self) -> Vec<Relation> {
        let is_stored = |relation: &&Relation| {
            self.0
                .scope
                .relation(relation.name())
                .is_some_and(|id| !self.0.scope.is_inline(id))
        };
        self.0
            .nodes()
            .map(|node| &node.relation)
            .filter(is_stored)
            .cloned()
            .collect()
    }

    /// The `.input` relations that an `.output` or a `.printsize` needs.
    pub fn needed_inputs(&self) -> Vec<Relation> {
        let needed = self.0.needed();
        let mut inputs = self.directed(DirectiveKind::Input);
        inputs.retain(|relation| needed.contains(&relation.id()));
        inputs
    }

    /// The `.input` relations.
    pub fn inputs(&self) -> Vec<Relation> {
        self.directed(DirectiveKind::Input)
    }

    /// The `.output` relations.
    pub fn outputs(&self) -> Vec<Relation> {
        self.directed(DirectiveKind::Output)
    }

    /// The `.printsize` relations.
    pub fn printed_sizes(&self) -> Vec<Relation> {
        self.directed(DirectiveKind::PrintSize)
    }

    /// What is legal but looks like a mistake.
    pub fn warnings(&self) -> &[Diagnostic] {
        let all = || {
            [&self.0.text_warnings[..], &self.0.empty_relations()]
                .concat()
                .into()
        };
        self.0.all_warnings.get_or_init(all)
    }

    fn directed(&self, kind: DirectiveKind) -> Vec<Relation> {
        self.0
            .directed(kind)
            .map(|id| self.0[id].relation.clone())
            .collect()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("relations", &self.relations())
            .field("rules", &self.0.rules.len())
            .finish()
    }
}

//! A program that has passed its checks.

mod compiled;
mod demand;
mod relation;
mod rule;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use compiled::{Compiled, StratumId};
pub use relation::Relation;
pub(crate) use rule::CompiledRule;

use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::DirectiveKind;
use crate::source::Source;

/// Declarations, rules and facts, checked and ready to run. Cloning is O(1).
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Compiled>);

impl Program {
    /// Checks a program in Soufflé's language. Errors call the text `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Ok(Self(Arc::new(
            Compiled::default().extended(&Source::new(name, text))?,
        )))
    }

    /// Reads and checks a program.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let unreadable = |cause| {
            Error::new(
                ErrorKind::Io,
                Diagnostic::new(format!("cannot read {name}: {cause}")),
            )
        };
        Self::parse(&name, &std::fs::read_to_string(&path).map_err(unreadable)?)
    }

    /// The relation declared as `name`.
    pub fn relation(&self, name: &str) -> Result<Relation, Error> {
        let undeclared = || {
            Error::new(
                ErrorKind::Program,
                Diagnostic::new(format!("relation `{name}` is not declared")),
            )
        };
        let id = self.0.scope.relation(name).ok_or_else(undeclared)?;
        Ok(self.0[id].relation.clone())
    }

    /// All relations, in the order of their declarations.
    pub fn relations(&self) -> Vec<Relation> {
        let is_declared = |relation: &&Relation| self.0.scope.relation(relation.name()).is_some();
        self.0
            .nodes()
            .map(|node| &node.relation)
            .filter(is_declared)
            .cloned()
            .collect()
    }

    /// The `.input` relations that an `.output` or a `.printsize` needs.
    pub fn inputs(&self) -> Vec<Relation> {
        let demanded = self.0.demanded();
        let mut inputs = self.directed(DirectiveKind::Input);
        inputs.retain(|relation| demanded.contains(&relation.id()));
        inputs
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
        &self.0.warnings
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

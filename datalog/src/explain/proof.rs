//! Proof trees.

use std::fmt;
use std::sync::Arc;

use super::opened::{Bindings, Opened};
use super::words::{self, Words};
use crate::ir::{RelationId, TermKind};
use crate::program::{Compiled, Relation};
use crate::value::Value;

/// Why a fact holds. No fact is among its own premises, however indirectly.
///
/// It displays as an indented tree, in which a derived fact is proved only where it first appears.
#[derive(Clone)]
pub struct Proof {
    pub(super) graph: Arc<Graph>,
    pub(super) index: usize,
    /// How many levels of premises are shown, if not all.
    pub(super) depth: Option<usize>,
}

/// Facts with their reasons. Only those that the proved fact leads to are sure to have one.
pub(super) struct Graph {
    pub program: Arc<Compiled>,
    pub goals: Vec<Goal>,
}

pub(super) struct Goal {
    pub relation: RelationId,
    pub values: Vec<Value>,
    pub reason: Option<Reason>,
}

pub(super) enum Reason {
    Given,
    /// No one derivation from the final facts gives it.
    Merged,
    Derived(Derivation),
}

pub(super) struct Derivation {
    pub rule: Arc<Opened>,
    pub bindings: Bindings,
    /// A goal for each positive atom.
    pub premises: Vec<usize>,
}

impl Proof {
    /// The relation of the fact.
    pub fn relation(&self) -> &Relation {
        &self.graph.program[self.goal().relation].relation
    }

    /// The values of the fact.
    pub fn row(&self) -> &[Value] {
        &self.goal().values
    }

    /// The fact as a program writes it, without the full stop.
    pub fn fact(&self) -> String {
        words::fact(self.relation().name(), self.row())
    }

    /// Whether the fact is a given one.
    pub fn is_given(&self) -> bool {
        matches!(self.goal().reason, Some(Reason::Given))
    }

    /// The text of the rule that derives the fact. A given fact has none, and nor has one that
    /// comes of merging several.
    pub fn rule(&self) -> Option<&str> {
        Some(self.derivation()?.rule.rule.span.text())
    }

    /// The file and the line of that rule, as `file:line`.
    pub fn location(&self) -> Option<String> {
        Some(self.derivation()?.rule.rule.span.location())
    }

    /// The named variables of that rule, outside its aggregates, with their values.
    pub fn bindings(&self) -> impl Iterator<Item = (&str, &Value)> {
        let pairs = self
            .derivation()
            .into_iter()
            .flat_map(|step| step.rule.rule.variables.iter().zip(&step.bindings));
        pairs.filter_map(|(variable, value)| variable.name.as_deref().zip(value.as_ref()))
    }

    /// A proof for each positive atom of that rule, in the order of the text.
    pub fn premises(&self) -> impl DoubleEndedIterator<Item = Self> {
        let premises = self.derivation().map_or(&[][..], |step| &step.premises);
        premises.iter().map(|&index| Self {
            graph: self.graph.clone(),
            index,
            depth: self.depth.map(|depth| depth.saturating_sub(1)),
        })
    }

    /// The negations, comparisons and aggregates of that rule, with values for their variables.
    pub fn conditions(&self) -> Vec<String> {
        let Some(Derivation { rule, bindings, .. }) = self.derivation() else {
            return Vec::new();
        };
        let words = Words::new(&self.graph.program, &rule.rule, bindings);
        let conditions = (rule.rule.body.iter())
            .filter(|term| !matches!(term.kind, TermKind::Positive(_)) && !words.is_trivial(term));
        conditions.map(|term| words.term(term)).collect()
    }

    /// The same proof, whose text and [picture](Proof::to_dot) show only so many levels of premises.
    /// A fact whose premises are left out ends in `…`. [`Proof::premises`] still leads to them.
    #[must_use]
    pub fn to_depth(&self, depth: usize) -> Self {
        Self {
            depth: Some(depth),
            ..self.clone()
        }
    }

    /// Whether it has premises or conditions that are too deep to show.
    pub(super) fn is_cut(&self) -> bool {
        self.depth == Some(0) && (self.premises().next().is_some() || !self.conditions().is_empty())
    }

    /// The place of its rule, or why it has none, and a mark if it is cut.
    pub(super) fn source(&self) -> String {
        let reason = if self.is_given() { "given" } else { "merged" };
        let place = self.location().unwrap_or_else(|| reason.to_owned());
        format!("[{place}]{}", if self.is_cut() { " …" } else { "" })
    }

    fn goal(&self) -> &Goal {
        &self.graph.goals[self.index]
    }

    fn derivation(&self) -> Option<&Derivation> {
        match &self.goal().reason {
            Some(Reason::Derived(derivation)) => Some(derivation),
            _ => None,
        }
    }
}

impl fmt::Debug for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Proof").field(&self.fact()).finish()
    }
}

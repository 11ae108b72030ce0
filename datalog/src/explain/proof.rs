//! Proof trees.

use std::fmt;
use std::sync::Arc;

use super::opened::{Bindings, Opened};
use super::words::{self, Words};
use crate::ir::{RelationId, TermKind};
use crate::program::{Compiled, Relation};
use crate::value::Value;

/// Deeper lines of a printed proof give their depth as a number.
const MAX_INDENTS: usize = 32;

/// Why a fact holds. No fact is among its own premises, however indirectly.
///
/// It displays as an indented tree, in which a derived fact is proved only where it first appears.
#[derive(Clone)]
pub struct Proof {
    pub(super) graph: Arc<Graph>,
    pub(super) index: usize,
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

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        enum Line {
            Fact(Proof),
            Condition(String),
        }
        let mut is_shown = vec![false; self.graph.goals.len()];
        let mut lines = vec![(0, Line::Fact(self.clone()))];
        while let Some((depth, line)) = lines.pop() {
            let start = if depth == 0 { "" } else { "\n" };
            write!(f, "{start}{:1$}", "", 2 * depth.min(MAX_INDENTS))?;
            if depth > MAX_INDENTS {
                write!(f, "{depth}: ")?;
            }
            let proof = match line {
                Line::Fact(proof) => proof,
                Line::Condition(text) => {
                    f.write_str(&text)?;
                    continue;
                }
            };
            let source = match proof.location() {
                None if proof.is_given() => "given".to_owned(),
                None => "merged".to_owned(),
                Some(_) if std::mem::replace(&mut is_shown[proof.index], true) => {
                    "see above".to_owned()
                }
                Some(location) => {
                    let below = (proof.premises().map(Line::Fact))
                        .chain(proof.conditions().into_iter().map(Line::Condition));
                    lines.extend(below.rev().map(|line| (depth + 1, line)));
                    location
                }
            };
            write!(f, "{}  [{source}]", proof.fact())?;
        }
        Ok(())
    }
}

impl fmt::Debug for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Proof").field(&self.fact()).finish()
    }
}

//! The rules of a program as its texts have them, for the shell to list and to drop.

use std::sync::Arc;

use ahash::AHashMap;

use super::{Program, Relation};
use crate::ir::{Effect, RelationId};
use crate::source::{Span, Text};

/// One clause, with all its heads and alternatives, in all instances of its component.
#[derive(Clone, Debug)]
pub struct WrittenRule {
    span: Span,
    heads: Vec<RelationId>,
}

impl Program {
    /// The rules, in the order in which they were checked.
    #[doc(hidden)]
    pub fn written_rules(&self) -> Vec<WrittenRule> {
        let (mut written, mut positions) = (Vec::new(), AHashMap::new());
        for rule in self.0.source_rules() {
            let is_written = matches!(rule.effect, Effect::Derive | Effect::Delete);
            if !is_written || !self.0[rule.head].relation.is_declared() {
                continue;
            }
            let place = (Arc::as_ptr(&rule.span.source), rule.span.bytes.start);
            let position = *positions.entry(place).or_insert_with(|| {
                let (span, heads) = (rule.span.clone(), Vec::new());
                written.push(WrittenRule { span, heads });
                written.len() - 1
            });
            written[position].heads.push(rule.head);
        }
        written
    }
}

impl WrittenRule {
    /// The rule as it was written, with its macros expanded.
    pub fn text(&self) -> &str {
        self.span.text()
    }

    /// Its file and line, as `file:line`.
    pub fn location(&self) -> String {
        self.span.location()
    }

    /// Whether it derives or subsumes facts of `relation`.
    pub fn has_head(&self, relation: &Relation) -> bool {
        self.heads.contains(&relation.id())
    }

    /// What is left of `text` without the rule, if that is where it was written.
    pub fn removed_from(&self, text: &Text) -> Option<Text> {
        text.without_clause(&self.span)
    }
}

//! A rule, ready to run.

use std::sync::OnceLock;

use super::Relation;
use crate::ir;
use crate::plan::{Join, Query, TermId};

pub(crate) struct CompiledRule {
    pub source: ir::Rule,
    pub head: Relation,
    /// The join of the whole body.
    pub whole: Join,
    /// For each term, the join in which it reads a delta. Most are never needed.
    deltas: Vec<OnceLock<Box<Join>>>,
}

impl CompiledRule {
    pub(super) fn new(source: ir::Rule, head: Relation, query: Query) -> Self {
        let deltas = query.terms.iter().map(|_| OnceLock::new()).collect();
        Self {
            source,
            head,
            whole: Join::new(query),
            deltas,
        }
    }

    #[inline]
    pub fn with_delta(&self, term: TermId) -> &Join {
        self.deltas[term.0].get_or_init(|| Box::new(Join::new(self.whole.query.with_delta(term))))
    }
}

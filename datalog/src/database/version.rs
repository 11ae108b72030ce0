//! The state of a database, and which parts of it are up to date.

use std::collections::BTreeSet;
use std::sync::Arc;

use trielog_trie::TupleSet;

use crate::error::Error;
use crate::eval::{Engine, Options, Report};
use crate::ir::RelationId;
use crate::program::{Compiled, StratumId};
use crate::store::{Table, Tables};

#[derive(Clone)]
pub(super) struct Version {
    pub program: Arc<Compiled>,
    pub tables: Tables,
}

impl Version {
    pub fn new(program: Arc<Compiled>) -> Self {
        let mut tables = Tables::default();
        for node in program.nodes() {
            tables.insert(node.relation.id(), Table::new(node.facts.clone()));
        }
        Self { program, tables }
    }

    /// Adds given facts, and counts the new ones.
    pub fn give(&mut self, relation: RelationId, facts: &TupleSet) -> u64 {
        let added = self.tables[relation].given.add_all(&[], facts);
        let mut stale = vec![self.program[relation].stratum; usize::from(added > 0)];
        while let Some(id) = stale.pop() {
            if self.is_evaluated(id) {
                self.program[id]
                    .relations
                    .iter()
                    .for_each(|&relation| self.tables[relation].is_evaluated = false);
                stale.extend(&self.program[id].readers);
            }
        }
        added
    }

    /// Brings `relations` up to date, or changes nothing.
    pub fn evaluate(
        &mut self,
        relations: &[RelationId],
        options: Options<'_>,
    ) -> Result<Report, Error> {
        let mut needed = BTreeSet::new();
        let mut frontier: Vec<StratumId> = relations
            .iter()
            .map(|&relation| self.program[relation].stratum)
            .collect();
        while let Some(id) = frontier.pop() {
            if !self.is_evaluated(id) && needed.insert(id) {
                frontier.extend(&self.program[id].reads);
            }
        }
        let mut tables = self.tables.clone();
        let mut engine = Engine::new(&self.program, &mut tables, options);
        needed.into_iter().try_for_each(|id| engine.derive(id))?;
        let report = engine.finish();
        self.tables = tables;
        Ok(report)
    }

    fn is_evaluated(&self, id: StratumId) -> bool {
        self.tables[self.program[id].relations[0]].is_evaluated
    }
}

//! Conjunctive queries, modulo aliases.

use trielog::raw;

use super::Env;
use crate::id::{Codes, Id, SchemaId};
use crate::pattern::Pattern;

/// A [`Pattern`] that is planned once, and asked of any environment of its schema.
#[derive(Clone, Debug)]
pub struct Query {
    query: raw::Query,
    /// The ids in the pattern, which go in before the parameters.
    ids: Vec<Id>,
    schema: SchemaId,
}

impl Env {
    /// Prepares a pattern whose first `parameters` variables are given at each [`Env::ask`].
    pub fn prepare(&self, pattern: &Pattern, parameters: usize) -> Query {
        let ids = pattern.ids();
        let lowered = pattern.lower(&self.shared, ids.len(), 0);
        Query {
            query: self.store.prepare(&lowered, ids.len() + parameters),
            ids,
            schema: self.shared.names.schema,
        }
    }

    /// The other variables of each match, sorted. Aliases count as one.
    pub fn ask(&self, query: &Query, parameters: &[Id]) -> Vec<Vec<Id>> {
        self.shared.check_table(query.schema);
        let roots: Codes = query
            .ids
            .iter()
            .chain(parameters)
            .map(|&id| self.root(id))
            .collect();
        let mut answers: Vec<Vec<Id>> = Vec::new();
        let matches = self.store.ask(&query.query, &roots);
        matches.for_each(|found| {
            answers.push(found.iter().map(|&root| self.id_of_root(root)).collect())
        });
        answers.sort_unstable();
        answers
    }

    /// The matches of a pattern that is asked only once.
    pub fn query(&self, pattern: &Pattern) -> Vec<Vec<Id>> {
        self.ask(&self.prepare(pattern, 0), &[])
    }
}

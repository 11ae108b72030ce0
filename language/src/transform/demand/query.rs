//! Demand that starts from a query.

use super::parts::{Fixed, Parts};
use super::sideways::Caller;
use super::{Definitions, MAX_TERMS, is_requested};
use crate::ir::{Argument, Functor, Program, Relation, RelationId, Rule, Var};

/// A query that reads parts of relations.
pub struct DemandedQuery {
    pub query: Rule,
    /// The parts and their demand, to be added to the program. They have their originals' names.
    pub addition: Program,
    /// The relations that have parts. Where the addition reads one, it means just the given facts.
    pub partial: Vec<RelationId>,
    /// Whether the text has asked for any of those parts.
    pub is_requested: bool,
}

/// Rewrites a query, unless it needs all its relations whole. The relation `row` is to hold the
/// values of its `parameters`. The relations with [`Access::Whole`](super::Access) must be there.
pub fn demand_query(
    program: &dyn Definitions,
    (query, parameters): (&Rule, &[Var]),
    row: &Relation,
    fresh_id: &dyn Fn() -> RelationId,
) -> Option<DemandedQuery> {
    if query.body.len() > MAX_TERMS || query.calls(|it| matches!(it, Functor::Counter)) {
        return None;
    }
    let values = Vec::from_iter((0..parameters.len()).map(Fixed::Parameter));
    let (parts, query) = Parts::for_calls(program, fresh_id, Some(row), |parts| {
        let (mut query, arguments) = (query.clone(), parameters.iter().copied().map(Argument::Var));
        let guard = query.atom(row.id, arguments.collect());
        query.body.insert(0, guard);
        let caller = Caller {
            values: &values,
            ..Caller::new(RelationId::NONE, parts.new_context())
        };
        parts.pass_sideways(&mut query, &caller);
        query.body.remove(0);
        query
    });
    let mut partial = Vec::from_iter(parts.calls.iter().map(|call| call.relation));
    partial.sort_unstable();
    partial.dedup();
    let relations = parts.relations.into_iter().map(|(relation, _)| relation);
    (!partial.is_empty()).then(|| DemandedQuery {
        query,
        addition: Program {
            relations: relations.chain([row.clone()]).collect(),
            rules: parts.rules,
            ..Program::default()
        },
        is_requested: partial.iter().any(|&id| is_requested(program, id)),
        partial,
    })
}

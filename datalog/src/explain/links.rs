//! The pairs that the classes of an `eqrel` were made from.
//!
//! Any member of a class would do as the middle of a transitive step, so trying them all takes
//! cubic time. A proof need only follow these links.

use ahash::AHashMap;

use super::Inquiry;
use super::opened::{Bindings, Opened};
use crate::database::Rows;
use crate::error::Error;
use crate::ir::{self, Expr, RelationId};
use crate::join::{JoinOptions, OnFault};
use crate::program::Prepared;
use crate::value::Value;

/// The values that each is paired with, on either side, by a given fact or by a rule.
pub(super) struct Links(AHashMap<Value, Vec<Value>>);

impl Links {
    pub fn new(inquiry: &mut Inquiry, relation: RelationId) -> Result<Self, Error> {
        let Inquiry { version, run } = inquiry;
        let program = version.program.clone();
        let node = &program[relation];
        let mut sources = vec![Rows::new(
            &version.tables[relation].given,
            node.relation.clone(),
        )?];
        for rule in &node.rules {
            let query = Prepared::new(
                &program,
                "the links",
                Opened::new(&rule.source, version).rule,
                &[],
            );
            let start = query.parameters.encode_all([[]])?;
            let pairs = version.answers(
                &query,
                &start,
                run,
                JoinOptions {
                    on_fault: OnFault::Ignore,
                    ..JoinOptions::default()
                },
            )?;
            sources.push(Rows::new(&pairs, query.rule.head)?);
        }
        let mut links = AHashMap::<Value, Vec<Value>>::new();
        for pair in sources.into_iter().flatten() {
            for [from, to] in [[&pair[0], &pair[1]], [&pair[1], &pair[0]]] {
                links.entry(from.clone()).or_default().push(to.clone());
            }
        }
        Ok(Self(links))
    }

    /// The bindings of `x`, `y` and `z` under which a law derives `pair` and `x` is linked to `y`.
    pub fn matches(&self, law: &ir::Rule, pair: &[Value]) -> Vec<Bindings> {
        let neighbours = self.0.get(&pair[0]).into_iter().flatten();
        let all = neighbours.map(|y| [&pair[0], y, &pair[1]]);
        let gives_pair = |values: &[&Value; 3]| matches!(law.arguments[1], Expr::Var(var) if *values[var.0 as usize] == pair[1]);
        let bindings = |values: [&Value; 3]| {
            values[..law.variables.len()]
                .iter()
                .map(|&value| Some(value.clone()))
                .collect()
        };
        all.filter(gives_pair).map(bindings).collect()
    }
}

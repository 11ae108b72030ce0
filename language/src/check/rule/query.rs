//! Queries: a body without a head becomes a rule whose head lists its variables.

use ahash::AHashSet;

use super::walk_twice;
use crate::check::dnf::Conjunction;
use crate::check::{Checked, Scope};
use crate::ir::{self, RelationId};
use crate::syntax::{Clause, Literal, Name};

/// The most variables of an answer.
const MAX_COLUMNS: usize = 256;

pub(in crate::check) fn check_query<'a>(
    clause: &Clause<'a>,
    parameters: &'a [&'a str],
    bodies: &[Conjunction<'a>],
    scope: &'a Scope,
) -> Checked<Vec<ir::Rule>> {
    let mut answers: Vec<Name<'a>> = Vec::new();
    for operand in bodies.iter().flatten().flat_map(Literal::operands) {
        operand.for_each_variable(&mut |name| answers.push(name));
    }
    answers.sort_by_key(|name| name.at.start);
    let mut seen = AHashSet::new();
    if let Some(twice) = parameters.iter().find(|name| !seen.insert(**name)) {
        return Err(clause
            .at
            .error(format!("the parameter `{twice}` is named twice")));
    }
    answers.retain(|name| seen.insert(name.text));
    if answers.len().max(parameters.len()) > MAX_COLUMNS {
        return Err(clause
            .at
            .error(format!("a query has at most {MAX_COLUMNS} variables")));
    }
    let check = |body: &Conjunction<'a>| {
        walk_twice(scope, |walk| {
            parameters.iter().for_each(|&text| {
                _ = walk.named(Name {
                    text,
                    at: clause.at,
                })
            });
            let arguments = answers
                .iter()
                .map(|&name| ir::Expr::Var(walk.named(name)))
                .collect();
            walk.given = parameters;
            walk.conjunction(body, false)?;
            walk.finish(clause, RelationId::NONE, arguments)
        })
    };
    let rules: Vec<ir::Rule> = bodies.iter().map(check).collect::<Checked<_>>()?;
    // A misspelt parameter would bind nothing, and let every answer through.
    if let Some(name) = first_unused(parameters, &rules) {
        return Err(clause
            .at
            .error(format!("the query does not use the parameter `{name}`")));
    }
    for rule in &rules {
        let mut shared = rule
            .variables
            .iter()
            .zip(&rules[0].variables)
            .take(seen.len());
        if let Some((variable, _)) = shared.find(|(ours, theirs)| ours.ty != theirs.ty) {
            let name = variable.name.as_deref().unwrap_or_default();
            return Err(clause
                .at
                .error(format!("`{name}` has another type on each side of `;`")));
        }
    }
    Ok(rules)
}

/// The parameters are the first variables of each rule.
fn first_unused<'a>(parameters: &[&'a str], rules: &[ir::Rule]) -> Option<&'a str> {
    if parameters.is_empty() {
        return None;
    }
    let terms = rules.iter().flat_map(|rule| &rule.body);
    let used: AHashSet<_> = terms.flat_map(ir::Term::variables).collect();
    let mut numbered = parameters.iter().zip((0..).map(ir::Var));
    numbered.find_map(|(&name, var)| (!used.contains(&var)).then_some(name))
}

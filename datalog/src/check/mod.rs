//! From a syntax tree to the checked program: names, types, grounding and strata.

mod declare;
mod ground;
mod infer;
mod rule;
mod stratify;
mod subtype;
mod types;

use std::sync::Arc;

use bumpalo::Bump;

pub(crate) use declare::Scope;
pub(crate) use stratify::stratify;

use crate::error::{Diagnostic, Error, ErrorKind, MAX_DIAGNOSTICS};
use crate::expand;
use crate::ir::{self, RelationIds, Unit};
use crate::source::Source;
use crate::syntax::{self, Clause, Item};

type Checked<T> = Result<T, Diagnostic>;

/// Checks text that may use the names in `scope`. Returns what it adds, and the wider scope.
pub(crate) fn check(
    source: &Arc<Source>,
    scope: &Scope,
    ids: &RelationIds,
) -> Result<(Unit, Scope), Error> {
    let arena = Bump::new();
    let items = syntax::parse(source, &arena)?;
    Error::if_any(ErrorKind::Program, items.iter().filter_map(unsupported))?;
    let (mut scope, mut unit) = (scope.clone(), Unit::default());
    // Clauses are not checked against broken declarations, which would only give false errors.
    fail_on(scope.types.define(&items))?;
    fail_on(scope.declare_relations(&items, ids, &mut unit))?;
    let mut faults = scope.add_directives(&items, &mut unit);
    for item in &items {
        if let Item::Clause(clause) = item
            && faults.len() <= MAX_DIAGNOSTICS
        {
            faults.extend(add_clause(clause, &scope, &mut unit).err());
        }
    }
    fail_on(faults)?;
    Ok((unit, scope))
}

fn fail_on(mut faults: Vec<Diagnostic>) -> Result<(), Error> {
    faults.sort_by_key(|fault| (fault.line(), fault.column()));
    Error::if_any(ErrorKind::Program, faults)
}

fn unsupported(item: &Item<'_>) -> Option<Diagnostic> {
    Some(match item {
        Item::Component(component) => component.header.name.at.unsupported("components"),
        Item::Instance(name, _) | Item::Override(name) => name.at.unsupported("components"),
        Item::Functor(functor) => functor.name.at.unsupported("`.functor`"),
        Item::Lattice(name, _) => name.at.unsupported("`.lattice`"),
        Item::Pragma(key, _) if !key.text.starts_with("magic-transform") => {
            key.at.unsupported("this pragma")
        }
        Item::Clause(clause) if clause.dominant.is_some() => clause.at.unsupported("subsumption"),
        _ => return None,
    })
}

fn add_clause(clause: &Clause<'_>, scope: &Scope, unit: &mut Unit) -> Checked<()> {
    let alternatives = clause.body.map_or(Ok(vec![Vec::new()]), |body| {
        expand::alternatives(&body, clause.at)
    })?;
    for head in clause.heads {
        for body in &alternatives {
            let rule = rule::check(clause, head, body, scope)?;
            match as_fact(&rule) {
                Some(fact) => unit.facts.push(fact),
                None => unit.rules.push(rule),
            }
        }
    }
    Ok(())
}

fn as_fact(rule: &ir::Rule) -> Option<ir::Fact> {
    let value = |argument: &ir::Expr| match argument {
        ir::Expr::Constant(value) => Some(value.clone()),
        _ => None,
    };
    let values = rule.arguments.iter().map(value).collect::<Option<_>>()?;
    (rule.body.is_empty() && rule.plans.is_empty()).then_some(ir::Fact {
        relation: rule.head,
        values,
    })
}

//! From a syntax tree to the checked program: names, types, grounding and strata.

mod declare;
mod ground;
mod host;
mod infer;
mod rule;
mod stratify;
mod subtype;
mod types;

use bumpalo::Bump;

pub(crate) use declare::Scope;
pub(crate) use ground::spread as spread_grounding;
pub(crate) use host::Host;
pub(crate) use stratify::stratify;

use crate::error::{Diagnostic, Error, ErrorKind, MAX_DIAGNOSTICS};
use crate::expand;
use crate::ir::{self, RelationId, Unit};
use crate::source::Text;
use crate::syntax::{self, Clause, Item};

type Checked<T> = Result<T, Diagnostic>;

/// Checks text that may use the names in `scope`. Returns what it adds, and the wider scope.
/// `choose_id` is given each new relation.
pub(crate) fn check(
    texts: &[Text],
    scope: &Scope,
    choose_id: &dyn Fn(&ir::Relation) -> RelationId,
) -> Result<(Unit, Scope), Error> {
    let (arena, mut items) = (Bump::new(), Vec::new());
    for text in texts {
        items.append(&mut syntax::parse(&text.0, &arena)?);
    }
    Error::if_any(ErrorKind::Program, items.iter().filter_map(unsupported))?;
    let (mut scope, mut unit) = (scope.clone(), Unit::default());
    // Clauses are not checked against broken declarations, which would only give false errors.
    fail_on(scope.types.define(&items))?;
    fail_on(scope.declare_relations(&items, choose_id, &mut unit))?;
    fail_on(scope.check_functors(&items))?;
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

/// Checks a rule body, and returns a rule for each side of its `;`. Their first variables are the
/// `parameters`, and their heads hold the other named ones.
pub(crate) fn query(
    text: &Text,
    parameters: &[&str],
    scope: &Scope,
) -> Result<Vec<ir::Rule>, Error> {
    let arena = Bump::new();
    let clause = syntax::parse_query(&text.0, &arena)?;
    let rules = alternatives(&clause)
        .and_then(|bodies| rule::check_query(&clause, parameters, &bodies, scope));
    rules.map_err(|fault| Error::new(ErrorKind::Program, fault))
}

/// Checks an atom whose arguments are literals.
pub(crate) fn fact(text: &Text, scope: &Scope) -> Result<ir::Fact, Error> {
    let arena = Bump::new();
    let clause = syntax::parse_fact(&text.0, &arena)?;
    let fact = rule::check(&clause, &clause.heads[0], &[], scope).and_then(|rule| {
        as_fact(&rule).ok_or_else(|| clause.at.error("each argument must be a literal here"))
    });
    fact.map_err(|fault| Error::new(ErrorKind::Fact, fault))
}

fn fail_on(mut faults: Vec<Diagnostic>) -> Result<(), Error> {
    faults.sort_by_key(|fault| (fault.line(), fault.column()));
    Error::if_any(ErrorKind::Program, faults)
}

fn unsupported(item: &Item<'_>) -> Option<Diagnostic> {
    Some(match item {
        Item::Component(component) => component.header.name.at.unsupported("components"),
        Item::Instance(name, _) | Item::Override(name) => name.at.unsupported("components"),

        Item::Lattice(name, _) => name.at.unsupported("`.lattice`"),
        Item::Pragma(key, _) if !key.text.starts_with("magic-transform") => {
            key.at.unsupported("this pragma")
        }
        Item::Clause(clause) if clause.dominant.is_some() => clause.at.unsupported("subsumption"),
        _ => return None,
    })
}

fn alternatives<'a>(clause: &Clause<'a>) -> Checked<Vec<expand::Conjunction<'a>>> {
    clause.body.map_or(Ok(vec![Vec::new()]), |body| {
        expand::alternatives(&body, clause.at)
    })
}

fn add_clause(clause: &Clause<'_>, scope: &Scope, unit: &mut Unit) -> Checked<()> {
    let alternatives = alternatives(clause)?;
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

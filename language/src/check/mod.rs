//! From a syntax tree to the checked program.
//!
//! [`check`] takes these steps:
//! 1. `component` replaces each instance by renamed copies of its component's items.
//! 2. `types`, `declare` and `qualifiers` add the declarations to the [`Scope`].
//! 3. `dnf` splits each body into conjunctions, and `rule` types each with each head.
//! 4. `inline` replaces the atoms of `inline` relations.
//! 5. `ground` checks that every variable gets a value, and `desugar` spells out what remains.
//!
//! A text is checked against the scope that earlier texts left, so a program can grow.

mod component;
mod declare;
mod desugar;
mod dnf;
mod ground;
mod host;
mod infer;
mod inline;
mod layered;
mod link;
mod lint;
mod qualifiers;
mod rule;
mod scope;
mod subtype;
mod types;

use std::sync::Arc;

use ahash::AHashSet;
use bumpalo::Bump;

pub use host::HostSignatures;
pub use scope::{Dialect, Scope};

use self::desugar::Desugarer;
use crate::error::{Diagnostic, Error, ErrorKind, MAX_DIAGNOSTICS};
use crate::ir::{self, Program, RelationId};
use crate::source::{Span, Text};
use crate::syntax::{self, Clause, Item, Name};

type Checked<T> = Result<T, Diagnostic>;

/// What some texts add to a program.
pub struct Addition {
    pub added: Program,
    /// The old scope, with the new names.
    pub scope: Scope,
    pub warnings: Vec<Diagnostic>,
}

/// Checks texts that may use the names in `scope`. `choose_id` numbers each new relation.
///
/// Whether the rules can be [stratified](ir::stratify) depends on the earlier ones too, and is left
/// to the caller.
pub fn check(
    texts: &[Text],
    scope: &Scope,
    choose_id: &dyn Fn(&ir::Relation) -> RelationId,
) -> Result<Addition, Error> {
    let (arena, mut items) = (Bump::new(), Vec::new());
    let is_component = |item: &Item<'_>| matches!(item, Item::Component(_));
    let (earlier, mut scope) = (&scope.components, scope.clone());
    for text in texts {
        let mut parsed = syntax::parse(&text.0, &arena)?;
        if parsed.iter().any(is_component) {
            scope.components.push(text.clone());
        }
        items.append(&mut parsed);
    }
    // A syntax tree dies with its arena, so earlier components are read again.
    if (items.iter()).any(|item| matches!(item, Item::Component(_) | Item::Instance(..))) {
        for text in earlier {
            let parsed = syntax::parse(&text.0, &arena)?;
            items.splice(..0, parsed.into_iter().filter(is_component));
        }
    }
    let items = component::instantiate(items, &arena).map_err(program_error)?;

    let mut added = Program::default();
    let has_pragma =
        |word| (items.iter()).any(|item| matches!(item, Item::Pragma(key, _) if key.text == word));
    scope.dialect.is_legacy |= has_pragma("legacy");
    scope.dialect.honours_plans |= has_pragma("honour-plans");
    // Clauses are not checked against broken declarations, which would only give false errors.
    if items.iter().any(|item| matches!(item, Item::Type(..))) {
        fail_on(Arc::make_mut(&mut scope.types).define(&items))?;
    }
    added.types = scope.record_types().clone();
    fail_on(scope.declare_functors(&items))?;
    fail_on(scope.link_functors(&items, &mut added))?;
    fail_on(scope.declare_lattices(&items))?;
    fail_on(scope.declare_relations(&items, choose_id, &mut added))?;
    qualifiers::follow_magic_pragmas(&items, &mut added.relations);
    fail_on(scope.check_functors(&items))?;
    let mut faults = Vec::new();
    let directive_faults = scope.add_directives(&items, &mut added).into_iter();
    for fault in directive_faults.chain(scope.limit_sizes(&items, &mut added)) {
        fault.add_to(&mut faults);
    }
    let mut rules = Vec::new();
    for item in &items {
        if let Item::Clause(clause) = item
            && faults.len() <= MAX_DIAGNOSTICS
            && let Err(fault) = add_clause(clause, &scope, &mut rules)
        {
            fault.add_to(&mut faults);
        }
    }
    let inlined = inline_relations(&items, &added, &mut faults);
    match scope.inlines.define(&inlined, &rules) {
        Ok(()) => finish_rules(rules, &scope, &mut added, &mut faults),
        Err(fault) => faults.push(fault),
    }
    fail_on(faults)?;
    let warnings = lint::warnings(&items);
    Ok(Addition {
        added,
        scope,
        warnings,
    })
}

/// Checks a rule body, and returns a rule for each side of its `;`. Their first variables are the
/// `parameters`, and their heads hold the other named ones.
pub fn query(text: &Text, parameters: &[&str], scope: &Scope) -> Result<Vec<ir::Rule>, Error> {
    let arena = Bump::new();
    let clause = syntax::parse_query(&text.0, &arena)?;
    let rules = alternatives(&clause)
        .and_then(|bodies| rule::check_query(&clause, parameters, &bodies, scope));
    let (mut desugarer, mut finished) = (Desugarer::default(), Vec::new());
    for rule in rules.map_err(program_error)? {
        for rule in scope.inlines.expand(rule).map_err(program_error)? {
            finished.push(
                desugarer
                    .desugar(rule, parameters.len())
                    .map_err(program_error)?,
            );
        }
    }
    Ok(finished)
}

/// Checks an atom whose arguments are literals.
pub fn fact(text: &Text, scope: &Scope) -> Result<ir::Fact, Error> {
    let arena = Bump::new();
    let clause = syntax::parse_fact(&text.0, &arena)?;
    let fact = rule::check(&clause, &clause.heads[0], &[], scope).and_then(|rule| {
        let name = clause.heads[0].name;
        scope.stored(name.text).map_err(|why| name.at.error(why))?;
        as_fact(&rule).ok_or_else(|| clause.at.error("each argument must be a literal here"))
    });
    fact.map_err(|fault| Error::new(ErrorKind::Fact, fault))
}

fn program_error(fault: Diagnostic) -> Error {
    Error::new(ErrorKind::Program, fault)
}

/// Says that nothing of the kind `what` has this name, and which of those `known` is like it.
fn undeclared<'k>(what: &str, name: Name<'_>, known: impl Iterator<Item = &'k str>) -> Diagnostic {
    let fault = name
        .at
        .error(format!("{what} `{}` is not declared", name.text));
    match nearest(name.text, known) {
        Some(nearest) => fault.help(format!("did you mean `{nearest}`?")),
        None => fault,
    }
}

/// Which of `known` may have been mistyped as `name`.
fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let (written, most) = (name.to_lowercase(), name.len() / 3);
    let near =
        known.filter(|known| known.len().abs_diff(written.len()) <= most && known.len() <= 100);
    let distances =
        near.map(|known| (strsim::osa_distance(&known.to_lowercase(), &written), known));
    let close = distances.filter(|(distance, _)| *distance <= most);
    close.min().map(|(_, known)| known)
}

/// The new relations that are `inline`, with their names.
fn inline_relations(
    items: &[Item<'_>],
    added: &Program,
    faults: &mut Vec<Diagnostic>,
) -> Vec<(RelationId, Span)> {
    let (mut names, mut excluded) = (AHashSet::new(), AHashSet::new());
    for item in items {
        match item {
            Item::Pragma(key, Some(list)) if key.text == "inline-exclude" => {
                excluded.extend(list.split(',').map(str::trim))
            }
            Item::Relation(declaration) => {
                let has = |word| {
                    declaration
                        .qualifiers
                        .iter()
                        .any(|qualifier| qualifier.text == word)
                };
                if has("inline") && !has("no_inline") {
                    names.extend(declaration.names.iter().map(|name| name.text));
                }
            }
            _ => {}
        }
    }
    // Only a stored relation can merge, choose or have classes.
    let is_plain = |relation: &&ir::Relation| {
        relation.merge.is_none() && relation.traits == ir::Traits::default()
    };
    let relations =
        added.relations.iter().filter(is_plain).filter(|relation| {
            names.contains(&*relation.name) && !excluded.contains(&*relation.name)
        });
    let directed: AHashSet<RelationId> = added
        .directives
        .iter()
        .map(|directive| directive.relation)
        .collect();
    let check = |relation: &&ir::Relation| {
        if directed.contains(&relation.id) {
            faults.push(Diagnostic::at(
                &relation.span,
                "an `inline` relation cannot be read or written",
            ));
        }
    };
    relations
        .inspect(check)
        .map(|relation| (relation.id, relation.span.clone()))
        .collect()
}

/// Expands and grounds `rules`, and adds them to `added` as rules or as facts.
fn finish_rules(
    rules: Vec<ir::Rule>,
    scope: &Scope,
    added: &mut Program,
    faults: &mut Vec<Diagnostic>,
) {
    let (mut desugarer, mut failed) = (Desugarer::default(), None);
    for rule in rules
        .into_iter()
        .filter(|rule| !scope.inlines.is_abstract(rule.head))
    {
        // One fault is enough for all the rules of a clause.
        let clause = (Arc::as_ptr(&rule.span.source), rule.span.bytes.start);
        if faults.len() > MAX_DIAGNOSTICS || failed == Some(clause) {
            continue;
        }
        let outcome = scope.inlines.expand(rule).and_then(|rules| {
            rules.into_iter().try_for_each(|rule| {
                let rule = desugarer.desugar(rule, 0)?;
                match as_fact(&rule) {
                    Some(fact) => added.facts.push(fact),
                    None => added.rules.push(rule),
                }
                Ok(())
            })
        });
        if let Err(fault) = outcome {
            failed = Some(clause);
            fault.add_to(faults);
        }
    }
}

fn fail_on(mut faults: Vec<Diagnostic>) -> Result<(), Error> {
    faults.sort_by_key(Diagnostic::offset);
    Error::if_any(ErrorKind::Program, faults)
}

fn alternatives<'a>(clause: &Clause<'a>) -> Checked<Vec<dnf::Conjunction<'a>>> {
    clause.body.map_or(Ok(vec![Vec::new()]), |body| {
        dnf::alternatives(&body, clause.at)
    })
}

fn add_clause(clause: &Clause<'_>, scope: &Scope, rules: &mut Vec<ir::Rule>) -> Checked<()> {
    let alternatives = alternatives(clause)?;
    for head in clause.heads {
        for body in &alternatives {
            rules.push(rule::check(clause, head, body, scope)?);
        }
    }
    Ok(())
}

fn as_fact(rule: &ir::Rule) -> Option<ir::Fact> {
    let values = rule
        .arguments
        .iter()
        .map(ir::Expr::literal)
        .collect::<Option<_>>()?;
    (rule.body.is_empty() && rule.plans.is_empty()).then_some(ir::Fact {
        relation: rule.head,
        values,
    })
}

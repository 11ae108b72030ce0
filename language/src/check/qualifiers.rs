//! The declarations that make a relation more than a set: `eqrel`, `choice-domain`, `.limitsize`,
//! `.lattice` and `debug_delta`. Also the requests for magic sets.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::types::Declared;
use super::{Checked, Scope, rule, undeclared};
use crate::error::Diagnostic;
use crate::ir::{
    self, Argument, Comparison, Effect, Functor, Magic, Program, RelationId, TermKind, Traits, Var,
};
use crate::source::{Span, Text};
use crate::syntax::{Declaration, Directive, Expr, ExprKind, Item, Name};
use crate::value::Type;

/// The names of its functors, which need closures only once a column uses them.
pub(super) struct Lattice {
    pub join: String,
    /// Absent unless it has both `Glb` and `Bottom`.
    pub meet: Option<Meet>,
}

pub(super) struct Meet {
    pub functor: String,
    pub bottom: ir::Expr,
    pub ty: Declared,
}

pub(super) fn traits(
    declaration: &Declaration<'_>,
    columns: &[ir::Column],
    types: &[&Declared],
    scope: &Scope,
) -> Checked<Traits> {
    let eqrel = declaration
        .qualifiers
        .iter()
        .find(|qualifier| qualifier.text == "eqrel");
    if let Some(eqrel) = eqrel {
        if !matches!(types, [a, b] if scope.types.is_subtype(a, b) && scope.types.is_subtype(b, a))
        {
            return Err(declaration.names[0]
                .at
                .to(eqrel.at)
                .error("an `eqrel` needs two columns of one type"));
        } else if !declaration.choice_domains.is_empty() {
            return Err(eqrel.at.error("an `eqrel` cannot have a `choice-domain`"));
        }
    }
    let names = || columns.iter().map(|column| column.name.as_str());
    let position = |name: &Name<'_>| {
        names()
            .position(|known| known == name.text)
            .ok_or_else(|| undeclared("column", *name, names()))
    };
    let keys = (declaration.choice_domains.iter()).map(|key| key.iter().map(position).collect());
    Ok(Traits {
        is_equivalence: eqrel.is_some(),
        keys: keys.collect::<Checked<_>>()?,
        size_limit: None,
    })
}

pub(super) fn magic(declaration: &Declaration<'_>) -> Magic {
    let has = |word| declaration.qualifiers.iter().any(|it| it.text == word);
    match (has("no_magic"), has("magic")) {
        (true, _) => Magic::Refused,
        (false, true) => Magic::Requested,
        (false, false) => Magic::Unstated,
    }
}

/// Follows the last of each pragma about magic sets. A refusal overrides a request.
pub(super) fn follow_magic_pragmas(items: &[Item<'_>], relations: &mut [ir::Relation]) {
    for (pragma, magic) in [
        ("magic-transform", Magic::Requested),
        ("magic-transform-exclude", Magic::Refused),
    ] {
        let list = items.iter().rev().find_map(|item| match item {
            Item::Pragma(key, list) if key.text == pragma => *list,
            _ => None,
        });
        let Some(list) = list else { continue };
        let names: AHashSet<&str> = list.split(',').map(str::trim).collect();
        for relation in relations.iter_mut().filter(|it| it.magic != Magic::Refused) {
            if names.contains("*") || names.contains(&*relation.name) {
                relation.magic = magic;
            }
        }
    }
}

impl Scope {
    pub(super) fn limit_sizes(&self, items: &[Item<'_>], added: &mut Program) -> Vec<Diagnostic> {
        let positions: AHashMap<_, _> = (added.relations.iter().enumerate())
            .map(|(position, relation)| (relation.id, position))
            .collect();
        let mut limit = |directive: &Directive<'_>| {
            let size = directive.options.iter().find(|(key, _)| key.text == "n");
            let size = (size.and_then(|(_, value)| value.parse().ok())).ok_or_else(|| {
                directive
                    .keyword
                    .at
                    .error("`.limitsize` needs a whole number, as in `(n=100)`")
            })?;
            for &name in directive.relations {
                let position = (positions.get(&self.find(name)?.id)).ok_or_else(|| {
                    name.at
                        .error("`.limitsize` must come with the declaration of its relation")
                })?;
                if added.relations[*position]
                    .traits
                    .size_limit
                    .replace(size)
                    .is_some()
                {
                    return Err(name
                        .at
                        .error(format!("`{}` already has a `.limitsize`", name.text)));
                }
            }
            Ok(())
        };
        let faults = items.iter().filter_map(|item| match item {
            Item::Directive(directive) if directive.keyword.text == ".limitsize" => {
                limit(directive).err()
            }
            _ => None,
        });
        faults.collect()
    }

    pub(super) fn declare_lattices(&mut self, items: &[Item<'_>]) -> Vec<Diagnostic> {
        let faults = items.iter().filter_map(|item| match item {
            Item::Lattice(name, operators) => self.declare_lattice(*name, operators).err(),
            _ => None,
        });
        faults.collect()
    }

    fn declare_lattice(
        &mut self,
        name: Name<'_>,
        operators: &[(Name<'_>, Expr<'_>)],
    ) -> Checked<()> {
        const OPERATORS: [&str; 4] = ["Bottom", "Top", "Lub", "Glb"];
        if let Some((unknown, _)) = operators
            .iter()
            .find(|(operator, _)| !OPERATORS.contains(&operator.text))
        {
            return Err(unknown
                .at
                .error("a lattice has only `Bottom`, `Top`, `Lub` and `Glb`"));
        }
        let operator = |word: &str| {
            let found = operators.iter().find(|(operator, _)| operator.text == word);
            found
                .map(|(_, expr)| expr)
                .ok_or_else(|| name.at.error(format!("this lattice lacks `{word}`")))
        };
        let ty = self.types.get(name)?;
        let functor = |word| {
            let expr = operator(word)?;
            let ExprKind::UserCall(functor, [_, _]) = expr.kind else {
                return Err(expr.at.error(format!(
                    "`{word}` must be a functor of your own, as in `@f(_, _)`"
                )));
            };
            match self.host.functors.get(functor.text) {
                Some(bound)
                    if *bound.parameters != [ty.primitive; 2] || bound.result != ty.primitive =>
                {
                    Err(expr.at.error(format!(
                        "`{word}` must take and return values of type `{}`",
                        ty.name
                    )))
                }
                _ => Ok(functor.text.to_owned()),
            }
        };
        let meet = match (operator("Glb"), operator("Bottom")) {
            (Ok(_), Ok(bottom)) => Some(Meet {
                functor: functor("Glb")?,
                bottom: rule::constant(bottom, ty, self)?,
                ty: ty.clone(),
            }),
            _ => None,
        };
        let lattice = Lattice {
            join: functor("Lub")?,
            meet,
        };
        if self.lattices.get(name.text).is_some() {
            return Err(name
                .at
                .error(format!("lattice `{}` is already declared", name.text)));
        }
        self.lattices.insert(name.text.into(), Arc::new(lattice));
        Ok(())
    }
}

/// The laws of an `eqrel`, as rules for proofs to cite. Each head starts with `x`.
pub(super) fn laws(relation: &ir::Relation) -> Vec<ir::Rule> {
    const NAMES: [&str; 3] = ["x", "y", "z"];
    let laws: [(&str, &[[u32; 2]]); 3] = [
        ("<symmetry>", &[[0, 1], [1, 0]]),
        ("<reflexivity>", &[[0, 0], [0, 1]]),
        ("<transitivity>", &[[0, 2], [0, 1], [1, 2]]),
    ];
    let rule = |(law, atoms): (&str, &[[u32; 2]])| {
        let words = |[a, b]: &[u32; 2]| {
            format!(
                "{}({}, {})",
                relation.name, NAMES[*a as usize], NAMES[*b as usize]
            )
        };
        let body: Vec<String> = atoms[1..].iter().map(words).collect();
        let text = format!("{} :- {}.", words(&atoms[0]), body.join(", "));
        let span = Span {
            bytes: 0..text.len(),
            source: Text::new(law, text).0,
        };
        let term = |atom: &[u32; 2]| ir::Term {
            kind: TermKind::Positive(ir::Atom {
                relation: relation.id,
                arguments: atom.map(|var| Argument::Var(Var(var))).into(),
            }),
            span: span.clone(),
        };
        let variable = |name: &&str| ir::Variable {
            name: Some((*name).to_owned()),
            ty: relation.columns[0].ty,
            shape: relation.columns[0].shape.clone(),
            span: span.clone(),
        };
        ir::Rule {
            head: relation.id,
            arguments: atoms[0].map(|var| ir::Expr::Var(Var(var))).into(),
            body: atoms[1..].iter().map(term).collect(),
            variables: NAMES[..atoms.len()].iter().map(variable).collect(),
            plans: Vec::new(),
            effect: Effect::Explain,
            inlined: Vec::new(),
            span,
        }
    };
    laws.into_iter().map(rule).collect()
}

/// The rule `trace(x, …, round - 1) :- traced(x, …), round > 0` of a `debug_delta`. A fact is read
/// in the round after the one that found it. Outside a recursion the round is 0, so nothing is listed.
pub(super) fn trace_rule(trace: &ir::Relation, traced: RelationId, span: &Span) -> ir::Rule {
    let call = |functor, ty, arguments| {
        let span = span.clone();
        ir::Expr::Call(Box::new(ir::Call {
            shape: None,
            functor,
            ty,
            arguments,
            span,
        }))
    };
    let number = |n: i64| ir::Expr::Constant(n.into());
    let mut variables: Vec<_> = (trace.columns.iter())
        .map(|column| ir::Variable {
            shape: column.shape.clone(),
            name: Some(column.name.clone()),
            ty: column.ty,
            span: span.clone(),
        })
        .collect();
    let last = variables.len() - 1;
    (variables[last].name, variables[last].ty) = (None, Type::Number);
    let (row, round) = ((0..last as u32).map(Var), ir::Expr::Var(Var(last as u32)));
    let body = [
        TermKind::Positive(ir::Atom {
            relation: traced,
            arguments: row.clone().map(Argument::Var).collect(),
        }),
        TermKind::Compare(
            Comparison::Eq,
            round.clone(),
            call(Functor::Round, Type::Number, Vec::new()),
        ),
        TermKind::Compare(Comparison::Gt, round.clone(), number(0)),
    ];
    let found = call(Functor::Subtract, Type::Number, vec![round, number(1)]);
    let found = call(Functor::Cast(Type::Number), Type::Unsigned, vec![found]);
    ir::Rule {
        head: trace.id,
        arguments: row.map(ir::Expr::Var).chain([found]).collect(),
        body: body
            .map(|kind| ir::Term {
                kind,
                span: span.clone(),
            })
            .into(),
        variables,
        plans: Vec::new(),
        effect: Effect::Trace,
        inlined: Vec::new(),
        span: span.clone(),
    }
}

//! From one head and one conjunction to a rule with numbered, typed variables.

mod aggregate;
mod expression;
mod query;

use ahash::AHashMap;

pub(super) use self::query::check_query;
use super::infer::{Inference, Kinds, Slot};
use super::subtype::{Flows, Use};
use super::{Checked, Scope, ground};
use crate::ir::{self, Argument, Comparison, RelationId, Term, TermKind, Var};
use crate::syntax::{Atom, Clause, Expr, ExprKind, Literal, LiteralKind, Name, Place};
use crate::value::Value;

/// The most variables of a rule, wildcards included. A join nests a loop for each.
const MAX_VARIABLES: usize = 2000;

pub(super) fn check<'a>(
    clause: &Clause<'a>,
    head: &Atom<'a>,
    body: &[Literal<'a>],
    scope: &'a Scope,
) -> Checked<ir::Rule> {
    walk_twice(scope, 0, |walk| walk.rule(clause, head, body))
}

/// The first walk infers the types that the second one uses. The first `given` variables need no
/// grounding.
fn walk_twice<'a>(
    scope: &'a Scope,
    given: usize,
    visit: impl Fn(&mut Walk<'a, '_>) -> Checked<ir::Rule>,
) -> Checked<ir::Rule> {
    let mut inference = Inference::new();
    visit(&mut Walk::new(scope, &mut inference))?;
    inference.rewind();
    let mut walk = Walk::new(scope, &mut inference);
    let mut rule = visit(&mut walk)?;
    walk.flows.check(&scope.types, rule.variables.len())?;
    let places: Vec<Place<'_>> = walk.variables.iter().map(|variable| variable.at).collect();
    ground::ground(&mut rule, &places, given)?;
    Ok(rule)
}

struct Variable<'a> {
    name: Option<&'a str>,
    slot: Slot,
    at: Place<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Head,
    Positive,
    Negative,
}

struct Walk<'a, 'i> {
    scope: &'a Scope,
    inference: &'i mut Inference,
    variables: Vec<Variable<'a>>,
    /// The names in view.
    names: AHashMap<&'a str, Var>,
    /// The terms of the innermost body being walked.
    terms: Vec<Term>,
    flows: Flows<'a>,
    wildcards: usize,
}

impl<'a, 'i> Walk<'a, 'i> {
    fn new(scope: &'a Scope, inference: &'i mut Inference) -> Self {
        Self {
            scope,
            inference,
            variables: Vec::new(),
            names: AHashMap::new(),
            terms: Vec::new(),
            flows: Flows::default(),
            wildcards: 0,
        }
    }

    fn rule(
        &mut self,
        clause: &Clause<'a>,
        head: &Atom<'a>,
        body: &[Literal<'a>],
    ) -> Checked<ir::Rule> {
        let relation = self.scope.signature(head)?.id;
        self.introduce(
            body.iter()
                .flat_map(Literal::operands)
                .chain(head.arguments),
        );
        if let (None, Some(variable)) = (clause.body, self.variables.first()) {
            return Err(variable
                .at
                .error("a fact cannot hold a variable")
                .help("a symbol needs double quotes"));
        }
        self.conjunction(body, false)?;
        let arguments = (0..head.arguments.len())
            .map(|column| self.column(head, column, Role::Head))
            .collect::<Checked<_>>()?;
        self.finish(clause, relation, arguments, body)
    }

    fn finish(
        &mut self,
        clause: &Clause<'a>,
        head: RelationId,
        arguments: Vec<ir::Expr>,
        body: &[Literal<'a>],
    ) -> Checked<ir::Rule> {
        if self.variables.len() + self.wildcards > MAX_VARIABLES {
            return Err(clause.at.error(format!(
                "this rule has more than the limit of {MAX_VARIABLES} variables"
            )));
        }
        let variables = self.variables.iter().map(|variable| ir::Variable {
            name: variable.name.map(str::to_owned),
            ty: self.inference.ty(variable.slot),
        });
        Ok(ir::Rule {
            head,
            arguments,
            variables: variables.collect(),
            body: std::mem::take(&mut self.terms),
            plans: plan_hints(clause, body)?,
            span: clause.at.span(),
        })
    }

    /// Makes a variable for each name in `exprs` that is not in view yet.
    fn introduce(&mut self, exprs: impl IntoIterator<Item = &'a Expr<'a>>) {
        for expr in exprs {
            expr.for_each_variable(&mut |name| _ = self.named(name));
        }
    }

    fn named(&mut self, Name { text, at }: Name<'a>) -> Var {
        if let Some(&var) = self.names.get(text) {
            return var;
        }
        let slot = self.inference.slot(Kinds::ANY);
        let var = self.variable(Some(text), slot, at);
        self.names.insert(text, var);
        var
    }

    fn variable(&mut self, name: Option<&'a str>, slot: Slot, at: Place<'a>) -> Var {
        self.variables.push(Variable { name, slot, at });
        Var(self.variables.len() as u32 - 1)
    }

    fn push(&mut self, kind: TermKind, at: Place<'_>) {
        self.terms.push(Term {
            kind,
            span: at.span(),
        });
    }

    /// Positive atoms come first, so that a type error is blamed on a use and not on a source.
    fn conjunction(&mut self, body: &[Literal<'a>], names_wildcards: bool) -> Checked<()> {
        let (atoms, others): (Vec<&Literal<'a>>, Vec<_>) = body
            .iter()
            .partition(|literal| positive_atom(literal).is_some());
        for literal in atoms.into_iter().chain(others) {
            let kind = match (literal.kind, literal.is_negated) {
                (LiteralKind::Atom(atom), false) => {
                    TermKind::Positive(self.atom(&atom, Role::Positive, names_wildcards)?)
                }
                (LiteralKind::Atom(atom), true) => {
                    TermKind::Negative(self.atom(&atom, Role::Negative, false)?)
                }
                (LiteralKind::Compare(comparison, sides), false) => {
                    self.compare(comparison, sides)?
                }
                (LiteralKind::Compare(comparison, sides), true) => {
                    self.compare(comparison.negated(), sides)?
                }
                (LiteralKind::Test(test), _) => {
                    return Err(test.name.at.unsupported(&format!("`{}`", test.name.text)));
                }
                (LiteralKind::True, false) => continue,
                (LiteralKind::True, true) => {
                    let zero = || ir::Expr::Constant(Value::Number(0));
                    TermKind::Compare(Comparison::Ne, zero(), zero())
                }
            };
            self.push(kind, literal.at);
        }
        Ok(())
    }

    fn atom(&mut self, atom: &Atom<'a>, role: Role, names_wildcards: bool) -> Checked<ir::Atom> {
        let signature = self.scope.signature(atom)?;
        let mut arguments = Vec::new();
        for (column, (argument, (_, ty))) in
            atom.arguments.iter().zip(&*signature.columns).enumerate()
        {
            let fresh = |walk: &mut Self| {
                let slot = walk.inference.slot(Kinds::of(ty.primitive));
                walk.variable(None, slot, argument.at)
            };
            arguments.push(match argument.kind {
                ExprKind::Wildcard if names_wildcards => Argument::Var(fresh(self)),
                ExprKind::Wildcard => {
                    self.wildcards += 1;
                    Argument::Wildcard
                }
                _ => match self.column(atom, column, role)? {
                    ir::Expr::Var(var) => Argument::Var(var),
                    ir::Expr::Constant(value) => Argument::Constant(value),
                    call => {
                        let var = fresh(self);
                        self.push(
                            TermKind::Compare(Comparison::Eq, ir::Expr::Var(var), call),
                            argument.at,
                        );
                        Argument::Var(var)
                    }
                },
            });
        }
        Ok(ir::Atom {
            relation: signature.id,
            arguments,
        })
    }

    fn column(&mut self, atom: &Atom<'a>, position: usize, role: Role) -> Checked<ir::Expr> {
        let (argument, (name, column)) = (
            &atom.arguments[position],
            &self.scope.signature(atom)?.columns[position],
        );
        let (expr, slot) = self.expression(argument)?;
        if !self.inference.narrow(slot, Kinds::of(column.primitive)) {
            let (relation, found) = (atom.name.text, self.inference.kinds(slot));
            return Err(argument.at.error(format!(
                "column `{name}` of `{relation}` has type `{}`, but this is {found}",
                column.name
            )));
        }
        if let (ExprKind::Variable(text), &ir::Expr::Var(var)) = (argument.kind, &expr) {
            let used = Use {
                var,
                name: Name {
                    text,
                    at: argument.at,
                },
                column,
            };
            match role {
                Role::Head => self.flows.sinks.push(used),
                Role::Positive => self.flows.sources.push(used),
                Role::Negative => {}
            }
        }
        Ok(expr)
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        [left, right]: &'a [Expr<'a>; 2],
    ) -> Checked<TermKind> {
        let mut side = |side: &Expr<'a>, other: &Expr<'a>| match (side.kind, other.kind) {
            (ExprKind::Wildcard, ExprKind::Aggregate(_)) if comparison == Comparison::Eq => {
                let slot = self.inference.slot(Kinds::ANY);
                Ok((ir::Expr::Var(self.variable(None, slot, side.at)), slot))
            }
            _ => self.expression(side),
        };
        let ((a, a_slot), (b, b_slot)) = (side(left, right)?, side(right, left)?);
        if !self.inference.unify(a_slot, b_slot) {
            let (a, b) = (self.inference.kinds(a_slot), self.inference.kinds(b_slot));
            return Err(left
                .at
                .to(right.at)
                .error(format!("cannot compare {a} with {b}")));
        }
        if let (Comparison::Eq, ir::Expr::Var(a), ir::Expr::Var(b)) = (comparison, &a, &b) {
            self.flows.equations.push((*a, *b));
        }
        Ok(TermKind::Compare(comparison, a, b))
    }
}

fn positive_atom<'a>(literal: &Literal<'a>) -> Option<Atom<'a>> {
    match literal.kind {
        LiteralKind::Atom(atom) if !literal.is_negated => Some(atom),
        _ => None,
    }
}

fn plan_hints(clause: &Clause<'_>, body: &[Literal<'_>]) -> Checked<Vec<ir::PlanHint>> {
    let atoms = body.iter().filter_map(positive_atom).count();
    let hints = clause.plans.iter().map(|hint| {
        let mut order = hint.order.to_vec();
        order.sort_unstable();
        if !order.into_iter().eq(1..=atoms) {
            return Err(hint.at.error(format!(
                "a plan must list each of the atoms 1 to {atoms} once"
            )));
        }
        Ok(ir::PlanHint {
            version: hint.version,
            span: hint.at.span(),
        })
    });
    hints.collect()
}

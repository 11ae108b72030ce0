//! Queries with their constants made parameters, so that one rewriting serves all values.

use crate::ir::{
    self, Argument, Atom, Column, Expr, RelationId, Rule, RuleId, Term, TermKind, Var,
};
use crate::program::query::declaration;
use crate::program::{Compiled, Prepared};
use crate::value::{Type, Value};

pub(crate) struct Shape {
    pub(super) rule: Rule,
    pub(super) parameters: Vec<Var>,
    /// A value for each parameter.
    pub values: Vec<Value>,
}

/// Equal for shapes that have the same answers and the same messages.
#[derive(PartialEq, Eq)]
pub(super) struct ShapeId {
    rule: RuleId,
    record_types: Vec<String>,
    /// The text, if an error or a warning could point into it.
    text: Option<String>,
}

impl Shape {
    /// The first variables of `query` are its parameters, which have the `values`.
    pub fn of_query(program: &Compiled, query: &Prepared, values: &[Value]) -> Self {
        let mut shape = Self {
            rule: query.rule.source.clone(),
            parameters: (0..values.len() as u32).map(Var).collect(),
            values: values.to_vec(),
        };
        let mut body = std::mem::take(&mut shape.rule.body);
        shape.lift_constants(program, &mut body);
        shape.rule.body = body;
        shape
    }

    /// The query that has one empty answer if `relation` has the `row`.
    pub fn of_fact(relation: &ir::Relation, row: &[Value]) -> Self {
        let mut rule = Rule::empty(RelationId::NONE, &relation.span);
        let parameters = Vec::from_iter(relation.columns.iter().map(|it| rule.fresh_variable(it)));
        rule.body.push(term_of(&rule, relation.id, &parameters));
        Self {
            rule,
            parameters,
            values: row.to_vec(),
        }
    }

    fn lift_constants(&mut self, program: &Compiled, terms: &mut [Term]) {
        for term in terms {
            match &mut term.kind {
                TermKind::Positive(atom) | TermKind::Negative(atom) => {
                    let columns = &program[atom.relation].relation.declaration().columns;
                    for (argument, column) in atom.arguments.iter_mut().zip(columns) {
                        if let Argument::Constant(value) = argument {
                            *argument = Argument::Var(self.add_parameter(column, value.clone()));
                        }
                    }
                }
                TermKind::Compare(_, Expr::Var(var), other)
                | TermKind::Compare(_, other, Expr::Var(var)) => {
                    let ir::Variable { ty, shape, .. } = self.rule.variables[var.index()].clone();
                    // A float is equal to a constant by its value, but to a variable by its bits.
                    let is_liftable = ty != Type::Float && (ty != Type::Record || shape.is_some());
                    if let Some(value) = other.literal().filter(|_| is_liftable) {
                        let name = String::new();
                        *other = Expr::Var(self.add_parameter(&Column { name, ty, shape }, value));
                    }
                }
                TermKind::Compare(..) => {}
                TermKind::Aggregate(aggregate) => {
                    let outer = self.parameters.len();
                    self.lift_constants(program, &mut aggregate.body);
                    aggregate.parameters.extend(&self.parameters[outer..]);
                }
            }
        }
    }

    fn add_parameter(&mut self, column: &Column, value: Value) -> Var {
        let var = self.rule.fresh_variable(column);
        self.parameters.push(var);
        self.values.push(value);
        var
    }

    /// The values of the parameters that a positive atom has. Without each, there is no answer.
    pub fn needed_values(&self) -> impl Iterator<Item = (&Value, &ir::Variable)> {
        let is_needed = |var| {
            self.rule
                .positive_atoms()
                .flat_map(Atom::variables)
                .any(|it| it == var)
        };
        let needed =
            (self.parameters.iter().zip(&self.values)).filter(move |(var, _)| is_needed(**var));
        needed.map(|(var, value)| (value, &self.rule.variables[var.index()]))
    }

    pub(super) fn id(&self) -> ShapeId {
        let mut rule = self.rule.clone();
        rule.body
            .push(term_of(&rule, RelationId::NONE, &self.parameters));
        let shapes = rule.variables.iter().filter_map(|it| it.shape.as_ref());
        let mut is_quoted = false;
        rule.for_each_call(&mut |call| is_quoted |= !call.functor.is_operator() || call.can_fail());
        ShapeId {
            rule: rule.id(),
            record_types: shapes.map(|it| it.definition().name.clone()).collect(),
            text: is_quoted.then(|| rule.span.text().to_owned()),
        }
    }

    /// The declaration of a relation for the parameters.
    pub(super) fn row(&self, id: RelationId) -> ir::Relation {
        let columns = Vec::from_iter(self.parameters.iter().copied().map(Expr::Var));
        declaration(id, "parameters", &self.rule, &columns)
    }
}

fn term_of(rule: &Rule, relation: RelationId, variables: &[Var]) -> Term {
    rule.atom(
        relation,
        variables.iter().copied().map(Argument::Var).collect(),
    )
}

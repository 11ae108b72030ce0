//! Queries, prepared once and asked of any version.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Added, Compiled, CompiledRule, Relation, StepSource};
use crate::check;
use crate::error::Error;
use crate::ir::{self, RelationId, Var};
use crate::plan::{self, Layout};
use crate::row::Row;
use crate::source::Text;
use crate::value::{Type, Value};

/// A rule body whose parameters go in as `P` and whose answers come out as `T`.
///
/// [`Program::query`](crate::Program::query) prepares it, and
/// [`Database::ask`](crate::Database::ask) runs it. It keeps its plans, and cloning is cheap.
pub struct Query<P = (), T = Vec<Value>> {
    /// One for each side of a `;`.
    pub(crate) alternatives: Arc<[Prepared]>,
    pub(crate) answers: Relation<T>,
    parameters: PhantomData<fn(P)>,
}

/// A conjunction that reads its parameters as its delta. Its head has no table.
pub(crate) struct Prepared {
    pub rule: CompiledRule,
    pub parameters: Relation,
    pub reads: Vec<Relation>,
}

impl<P: Row, T: Row> Query<P, T> {
    pub(super) fn new(program: &Compiled, parameters: &[&str], text: &Text) -> Result<Self, Error> {
        let rules = check::query(text, parameters, &program.scope)?;
        let given: Vec<Var> = (0..parameters.len() as u32).map(Var).collect();
        let prepare = |rule| Prepared::new(program, "query", rule, &given);
        let alternatives: Arc<[Prepared]> = rules.into_iter().map(prepare).collect();
        alternatives[0].parameters.typed::<P>()?;
        Ok(Self {
            answers: alternatives[0].rule.head.typed()?,
            alternatives,
            parameters: PhantomData,
        })
    }

    /// The name and the type of each variable of an answer.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, Type)> {
        self.answers.columns()
    }
}

impl Prepared {
    /// Messages call the answers `name`.
    pub fn new(program: &Compiled, name: &str, rule: ir::Rule, parameters: &[Var]) -> Self {
        let (query, [given, answers]) = plan::lower_query(&rule, parameters, program);
        let relation = |name: &str, columns: &[ir::Expr], layout: Layout| {
            Relation::new(
                declaration(RelationId::NONE, name, &rule, columns),
                layout,
                program,
            )
        };
        let parameters: Vec<_> = parameters.iter().copied().map(ir::Expr::Var).collect();
        let (parameters, head) = (
            relation("parameters", &parameters, given),
            relation(name, &rule.arguments, answers),
        );
        let mut reads = Vec::new();
        rule.for_each_atom(|atom, _| reads.push(program[atom.relation].relation.clone()));
        Self {
            rule: CompiledRule::new(rule, head, query),
            parameters,
            reads,
        }
    }
}

impl Compiled {
    /// This program with a nameless relation that holds the answers of a query.
    pub fn with_view(&self, text: &Text) -> Result<(Self, Added, Relation), Error> {
        let (id, source) = (self.family.ids.fresh(), StepSource::View(text.clone()));
        let new = self.view(text, id)?;
        let (program, added) = self.clone().with(source, new, Vec::new(), &|_| None)?;
        let view = program[id].relation.clone();
        Ok((program, added, view))
    }

    /// The declaration and the rules of such a relation.
    pub(super) fn view(&self, text: &Text, id: RelationId) -> Result<ir::Program, Error> {
        let mut rules = check::query(text, &[], &self.scope)?;
        rules.iter_mut().for_each(|rule| rule.head = id);
        let relations = vec![declaration(
            id,
            "the host rule",
            &rules[0],
            &rules[0].arguments,
        )];
        Ok(ir::Program {
            relations,
            rules,
            ..ir::Program::default()
        })
    }
}

pub(super) fn declaration(
    id: RelationId,
    name: &str,
    rule: &ir::Rule,
    columns: &[ir::Expr],
) -> ir::Relation {
    let column = |expr: &ir::Expr| {
        let name = match expr {
            ir::Expr::Var(var) => rule.variables[var.0 as usize].name.clone(),
            _ => None,
        };
        ir::Column {
            shape: rule.shape_of(expr).cloned(),
            name: name.unwrap_or_default(),
            ty: rule.type_of(expr),
        }
    };
    ir::Relation {
        id,
        name: name.to_owned(),
        columns: columns.iter().map(column).collect(),
        merge: None,
        traits: ir::Traits::default(),
        magic: ir::Magic::Unstated,
        is_declared: false,
        span: rule.span.clone(),
    }
}

impl<P, T> Clone for Query<P, T> {
    fn clone(&self) -> Self {
        Self {
            alternatives: self.alternatives.clone(),
            answers: self.answers.clone(),
            parameters: PhantomData,
        }
    }
}

impl<P, T> fmt::Debug for Query<P, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Query")
            .field(&self.answers.declaration().span.text())
            .finish()
    }
}

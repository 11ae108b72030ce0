//! A rule turned around, so that it takes a fact and finds the bindings that derive it.

use trielog_trie::TupleSet;

use super::Inquiry;
use crate::database::{Rows, Version};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{self, Argument, Comparison, Expr, Functor, Term, TermKind, Var};
use crate::join::{JoinOptions, OnFault};
use crate::program::{Compiled, Prepared};
use crate::value::Value;

/// A value for some of a rule's variables.
pub(super) type Bindings = Vec<Option<Value>>;

pub(super) struct Opened {
    /// The wildcards of its positive atoms have become variables.
    pub rule: ir::Rule,
    /// A variable for each column of the head, and its equation with the head's argument.
    pub parameters: Vec<Var>,
    pub equations: Vec<Term>,
}

/// Finds the bindings of some terms of an [`Opened`] rule.
pub(super) struct Matcher {
    query: Prepared,
    variables: Vec<Var>,
}

impl Opened {
    pub fn new(source: &ir::Rule, version: &Version) -> Self {
        let program = &version.program;
        let mut rule = source.clone();
        let mut body = std::mem::take(&mut rule.body);
        for term in &mut body {
            // No fact remembers its round, so any round of the fixpoint will do.
            if let TermKind::Compare(_, _, Expr::Call(call)) = &mut term.kind
                && let Functor::Round = call.functor
            {
                let limits = [0, version.tables[rule.head].last_run.rounds as i64 + 1];
                call.functor = Functor::Range;
                call.arguments = limits.map(|n| Expr::Constant(n.into())).into();
            }
            let TermKind::Positive(atom) = &mut term.kind else {
                continue;
            };
            let columns = &program[atom.relation].relation.declaration().columns;
            for (argument, column) in atom.arguments.iter_mut().zip(columns) {
                if *argument == Argument::Wildcard {
                    *argument = Argument::Var(rule.fresh_variable(column));
                }
            }
        }
        rule.body = body;
        let parameters: Vec<Var> = (program[rule.head].relation.declaration().columns.iter())
            .map(|column| rule.fresh_variable(column))
            .collect();
        let equation = |(&parameter, argument): (&Var, &Expr)| Term {
            kind: TermKind::Compare(Comparison::Eq, Expr::Var(parameter), argument.clone()),
            span: rule.span.clone(),
        };
        let equations = parameters
            .iter()
            .zip(&rule.arguments)
            .map(equation)
            .collect();
        Self {
            rule,
            parameters,
            equations,
        }
    }

    /// `terms` must ground all their variables, with the help of the parameters.
    pub fn matcher(&self, terms: Vec<Term>, program: &Compiled) -> Result<Matcher, Error> {
        let mut variables: Vec<Var> = terms.iter().flat_map(Term::variables).collect();
        variables.sort_unstable();
        variables.dedup();
        if variables.len() > TupleSet::MAX_ARITY {
            let message = format!(
                "a rule with more than {} variables cannot be explained",
                TupleSet::MAX_ARITY
            );
            return Err(Error::new(
                ErrorKind::Program,
                Diagnostic::at(&self.rule.span, message),
            ));
        }
        Ok(self.matcher_of(variables, terms, program))
    }

    /// Only tells whether the terms have a binding, and so need not walk every way of failing.
    pub fn test(&self, terms: Vec<Term>, program: &Compiled) -> Matcher {
        self.matcher_of(Vec::new(), terms, program)
    }

    fn matcher_of(&self, variables: Vec<Var>, terms: Vec<Term>, program: &Compiled) -> Matcher {
        let arguments = variables.iter().copied().map(Expr::Var).collect();
        let rule = ir::Rule {
            arguments,
            body: terms,
            ..self.rule.clone()
        };
        Matcher {
            query: Prepared::new(program, "the bindings", rule, &self.parameters),
            variables,
        }
    }
}

impl Inquiry {
    /// The bindings under which the head is `fact`: all of them, or at least one if `wants_one`.
    pub(super) fn matches<'m>(
        &mut self,
        matcher: &'m Matcher,
        fact: &[Value],
        wants_one: bool,
    ) -> Result<impl Iterator<Item = Bindings> + use<'m>, Error> {
        let Matcher { query, variables } = matcher;
        let parameters = query.parameters.encode_all([fact])?;
        let answers = self.version.answers(
            query,
            &parameters,
            &mut self.run,
            JoinOptions {
                on_fault: OnFault::Ignore,
                wants_one,
                ..JoinOptions::default()
            },
        )?;
        Ok(Rows::new(&answers, query.rule.head.clone())?.map(|values| {
            let mut bindings = vec![None; query.rule.source.variables.len()];
            for (var, value) in variables.iter().zip(values) {
                bindings[var.0 as usize] = Some(value);
            }
            bindings
        }))
    }
}

//! Walks over rules, terms and expressions.

use super::{
    Aggregate, Argument, Atom, Call, Comparison, Expr, Functor, Rule, Term, TermKind, Var,
};
use crate::source::Span;
use crate::value::{Record, Type, Value, deeply};

impl Rule {
    /// Visits each use of a variable.
    pub(crate) fn visit_variables(&mut self, visit: &mut dyn FnMut(&mut Var)) {
        (self.body.iter_mut()).for_each(|term| term.visit_variables(visit));
        (self.arguments.iter_mut()).for_each(|argument| argument.visit_variables(visit));
    }

    /// Visits each call in the head and the body.
    pub fn for_each_call<'a>(&'a self, visit: &mut dyn FnMut(&'a Call)) {
        (self.arguments.iter()).for_each(|argument| argument.for_each_call(visit));
        self.body.iter().for_each(|term| term.for_each_call(visit));
    }

    /// Whether it calls a functor for which `test` holds.
    pub fn calls(&self, test: impl Fn(&Functor) -> bool) -> bool {
        let mut is_found = false;
        self.for_each_call(&mut |call| is_found |= test(&call.functor));
        is_found
    }
}

impl Call {
    /// Whether it may have no value although its arguments have.
    pub fn can_fail(&self) -> bool {
        match (&self.functor, &self.arguments[..]) {
            // The least number divided by -1 overflows.
            (Functor::Divide | Functor::Remainder, [_, Expr::Constant(divisor)])
                if self.ty != Type::Float =>
            {
                matches!(divisor, Value::Number(0 | -1) | Value::Unsigned(0))
            }
            (functor, _) => functor.is_partial(self.ty),
        }
    }
}

impl Term {
    pub fn positive_atom(&self) -> Option<&Atom> {
        match &self.kind {
            TermKind::Positive(atom) => Some(atom),
            _ => None,
        }
    }

    /// Visits the term and, if it is an aggregate, each term inside it.
    pub fn for_each<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        if let TermKind::Aggregate(aggregate) = &self.kind {
            aggregate.body.iter().for_each(|term| term.for_each(visit));
        }
    }

    /// Like [`Term::for_each`], for changing them.
    pub(crate) fn for_each_mut(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
        if let TermKind::Aggregate(aggregate) = &mut self.kind {
            (aggregate.body.iter_mut()).for_each(|term| term.for_each_mut(visit));
        }
    }

    /// Visits each call, those inside aggregates too. The reducer of an aggregate is no call.
    pub(crate) fn for_each_call<'a>(&'a self, visit: &mut dyn FnMut(&'a Call)) {
        self.for_each(&mut |term| match &term.kind {
            TermKind::Compare(_, left, right) => {
                left.for_each_call(visit);
                right.for_each_call(visit);
            }
            TermKind::Aggregate(Aggregate {
                target: Some(target),
                ..
            }) => target.for_each_call(visit),
            _ => {}
        });
    }

    /// The variables that it shares with its neighbours, with repeats.
    pub fn variables(&self) -> Vec<Var> {
        match &self.kind {
            TermKind::Positive(atom) | TermKind::Negative(atom) => atom.variables().collect(),
            TermKind::Compare(_, left, right) => [left.variables(), right.variables()].concat(),
            TermKind::Aggregate(aggregate) => {
                [&aggregate.parameters[..], &[aggregate.result]].concat()
            }
        }
    }

    /// Visits each use of a variable, those inside aggregates too.
    pub(crate) fn visit_variables(&mut self, visit: &mut dyn FnMut(&mut Var)) {
        match &mut self.kind {
            TermKind::Positive(atom) | TermKind::Negative(atom) => {
                for argument in &mut atom.arguments {
                    if let Argument::Var(var) = argument {
                        visit(var);
                    }
                }
            }
            TermKind::Compare(_, left, right) => {
                left.visit_variables(visit);
                right.visit_variables(visit);
            }
            TermKind::Aggregate(inner) => {
                visit(&mut inner.result);
                inner.parameters.iter_mut().for_each(&mut *visit);
                inner.visit_inner_variables(visit);
            }
        }
    }

    /// The two parts of `variable = call`.
    pub fn definition(&self) -> Option<(Var, &Call)> {
        match &self.kind {
            TermKind::Compare(Comparison::Eq, Expr::Var(var), Expr::Call(call)) => {
                Some((*var, call))
            }
            _ => None,
        }
    }

    pub(crate) fn is_range(&self) -> bool {
        (self.definition()).is_some_and(|(_, call)| matches!(call.functor, Functor::Range))
    }

    /// The first term here or inside that calls a functor for which `test` holds.
    pub(crate) fn calling(&self, test: fn(&Functor) -> bool) -> Option<&Self> {
        match &self.kind {
            TermKind::Aggregate(aggregate) => {
                aggregate.body.iter().find_map(|term| term.calling(test))
            }
            _ => self
                .definition()
                .filter(|(_, call)| test(&call.functor))
                .map(|_| self),
        }
    }

    /// Adds `left = right` to `terms`, field by field if both build the same kind of record.
    pub(crate) fn equate(left: Expr, right: Expr, span: &Span, terms: &mut Vec<Self>) {
        if let (Some(ours), Some(theirs)) = (left.parts(), right.parts())
            && left.branch() == right.branch()
            && ours.len() == theirs.len()
        {
            for (a, b) in ours.iter().zip(theirs) {
                Self::equate(a.clone(), b.clone(), span, terms);
            }
            return;
        }
        terms.push(Self {
            kind: TermKind::Compare(Comparison::Eq, left, right),
            span: span.clone(),
        });
    }
}

impl Atom {
    /// Its variables, with repeats.
    pub fn variables(&self) -> impl Iterator<Item = Var> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Var(var) => Some(*var),
            _ => None,
        })
    }
}

impl Expr {
    /// Visits the expression and each part of it, outer ones first.
    pub(crate) fn for_each<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        if let Self::Call(call) = self {
            deeply(|| {
                call.arguments
                    .iter()
                    .for_each(|argument| argument.for_each(visit))
            });
        }
    }

    fn for_each_call<'a>(&'a self, visit: &mut dyn FnMut(&'a Call)) {
        self.for_each(&mut |part| {
            if let Self::Call(call) = part {
                visit(call);
            }
        });
    }

    /// Its variables, with repeats.
    pub(crate) fn variables(&self) -> Vec<Var> {
        let mut variables = Vec::new();
        self.for_each(&mut |part| variables.extend(part.as_var()));
        variables
    }

    pub fn as_var(&self) -> Option<Var> {
        match self {
            Self::Var(var) => Some(*var),
            _ => None,
        }
    }

    pub fn visit_variables(&mut self, visit: &mut dyn FnMut(&mut Var)) {
        match self {
            Self::Var(var) => visit(var),
            Self::Constant(_) => {}
            Self::Call(call) => call
                .arguments
                .iter_mut()
                .for_each(|argument| argument.visit_variables(visit)),
        }
    }

    /// The name of the branch that it builds.
    fn branch(&self) -> Option<&str> {
        match self {
            Self::Call(call) if let Functor::Pack(branch) = &call.functor => branch.as_deref(),
            _ => None,
        }
    }

    /// Its value, if it is a literal, or a record of such.
    pub fn literal(&self) -> Option<Value> {
        if let Self::Constant(value) = self {
            return Some(value.clone());
        }
        let fields = self.parts()?.iter().map(|field| deeply(|| field.literal()));
        let fields: Vec<Value> = fields.collect::<Option<_>>()?;
        Some(Value::Record(match self.branch() {
            None => Record::new(fields),
            Some(name) => Record::of_branch(name, fields),
        }))
    }

    /// The fields, if it builds a record.
    pub fn parts(&self) -> Option<&[Self]> {
        match self {
            Self::Call(call) if matches!(call.functor, Functor::Pack(_)) => Some(&call.arguments),
            _ => None,
        }
    }
}

impl Argument {
    pub(crate) fn to_expr(&self) -> Option<Expr> {
        match self {
            Self::Var(var) => Some(Expr::Var(*var)),
            Self::Constant(value) => Some(Expr::Constant(value.clone())),
            Self::Wildcard => None,
        }
    }
}

impl Aggregate {
    /// Visits each use of a variable in the reducer, the target and the body.
    pub(crate) fn visit_inner_variables(&mut self, visit: &mut dyn FnMut(&mut Var)) {
        if let Some(reducer) = &mut self.reducer {
            visit(&mut reducer.initial);
        }
        self.target
            .iter_mut()
            .for_each(|target| target.visit_variables(visit));
        self.body
            .iter_mut()
            .for_each(|term| term.visit_variables(visit));
    }
}

//! A rule restated on keys and stored columns.

use std::sync::Arc;

use crate::ir::{Comparison, Fold, Functor, PlanHint, RelationId};
use crate::keys::{BoundFunctor, ColumnTypes, Constructor, Encoding, Hold};
use crate::source::Span;
use crate::value::key::key_number;
use crate::value::{Shape, Type};

/// A register, which holds the key of a variable or of a constant during a join.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reg(pub usize);

/// An index into [`Query::terms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TermId(pub usize);

#[derive(Clone, Debug, Default)]
pub(crate) struct Query {
    /// The columns of the result, in stored order.
    pub head: Vec<Reg>,
    pub body: Vec<TermId>,
    /// The terms of the body and of every aggregate in it.
    pub terms: Vec<Term>,
    pub registers: Vec<Register>,
    /// The positive atoms of the body, in the order of the text.
    pub written: Vec<TermId>,
    /// The orders of those that a `.plan` gives, each by the atom that reads the delta.
    pub hints: Vec<(TermId, Vec<TermId>)>,
    /// Whether those orders must be followed, and are not just rivals of the planner's.
    pub obeys_hints: bool,
    /// These keep the values whose codes it relies on.
    pub holds: Vec<Hold>,
}

#[derive(Clone, Debug)]
pub(crate) struct Register {
    pub name: Arc<str>,
    pub encoding: Encoding,
    /// The key that it holds from the start, if it is a constant.
    pub constant: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) enum Term {
    Present(Atom),
    Absent(Atom),
    /// An `Eq` binds either side once the other is bound.
    Compare(Comparison, Reg, Reg),
    /// Binds the register, or checks it if something else has bound it. If the register is bound
    /// first, this may [bind an operand](Expr::solved_for).
    Let(Reg, Expr),
    /// Holds if the expression has no value.
    Fails(Expr),
    Aggregate(Aggregate),
}

#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub relation: RelationId,
    pub name: Arc<str>,
    /// In stored order. Each wildcard has a register of its own.
    pub arguments: Vec<Reg>,
    /// Whether the atom reads the tuples that a run is given, in place of its relation.
    pub is_delta: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Reg(Reg),
    /// The key of a register's value in another encoding: from, to.
    Recode(Reg, Encoding, Encoding),
    Call(Arc<Call>),
}

#[derive(Debug)]
pub(crate) struct Call {
    pub functor: Functor,
    pub ty: Type,
    pub linkage: Linkage,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

/// What a call needs beyond its functor, which depends on the types of its records.
#[derive(Debug)]
pub(crate) enum Linkage {
    None,
    Pack(Packing),
    /// The shape that a cast must find.
    Cast(Shape),
    Host(BoundFunctor),
    /// The types of the keys that tell apart the matches of `autoinc()`.
    Counter(ColumnTypes),
}

/// How to build or match a record, and the types of its fields.
#[derive(Clone, Debug)]
pub(crate) struct Packing {
    pub constructor: Constructor,
    pub types: Vec<Type>,
}

#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub result: Reg,
    pub fold: Fold,
    pub target: Option<Reg>,
    pub reducer: Option<Arc<Reducer>>,
    pub parameters: Vec<Reg>,
    /// The fold sees each distinct binding of these once.
    pub distinct: Vec<Reg>,
    pub body: Vec<TermId>,
}

/// How a [`Fold::Custom`] combines its targets.
#[derive(Debug)]
pub(crate) struct Reducer {
    /// The first value, from the aggregate's parameters.
    pub initial: Expr,
    /// The next value, from two registers of its own: the value so far, and a target.
    pub step: Expr,
}

impl Expr {
    pub fn for_each_reg(&self, visit: &mut impl FnMut(Reg)) {
        match self {
            Self::Reg(reg) | Self::Recode(reg, ..) => visit(*reg),
            Self::Call(call) => call
                .arguments
                .iter()
                .for_each(|argument| argument.for_each_reg(visit)),
        }
    }

    /// The expression for `unknown`, which occurs once, given that this one equals `value`.
    ///
    /// Wrapping sums can be undone exactly, so `r(x - 1)` finds `x` without a search.
    pub fn solved_for(&self, unknown: Reg, value: Self) -> Option<Self> {
        let call = match (self, &value) {
            (Self::Reg(reg), _) => return (*reg == unknown).then_some(value),
            (Self::Recode(_, from, to), Self::Reg(result)) => {
                return Some(Self::Recode(*result, *to, *from));
            }
            (Self::Call(call), _) if !self.can_fail() && call.ty != Type::Float => call,
            _ => return None,
        };
        let side = call.arguments.iter().position(|argument| {
            let mut is_here = false;
            argument.for_each_reg(&mut |reg| is_here |= reg == unknown);
            is_here
        })?;
        let other = || call.arguments[1 - side].clone();
        let (functor, arguments) = match (&call.functor, side) {
            (Functor::Add, _) => (Functor::Subtract, vec![value, other()]),
            (Functor::Subtract, 0) => (Functor::Add, vec![value, other()]),
            (Functor::Subtract, _) => (Functor::Subtract, vec![other(), value]),
            (Functor::Negate, _) => (Functor::Negate, vec![value]),
            _ => return None,
        };
        let inverse = Call {
            functor,
            ty: call.ty,
            linkage: Linkage::None,
            arguments,
            span: call.span.clone(),
        };
        call.arguments[side].solved_for(unknown, Self::Call(Arc::new(inverse)))
    }

    fn can_fail(&self) -> bool {
        matches!(self, Self::Call(call) if call.functor.is_partial(call.ty) || call.arguments.iter().any(Self::can_fail))
    }
}

impl Term {
    pub fn atom(&self) -> Option<&Atom> {
        match self {
            Self::Present(atom) | Self::Absent(atom) => Some(atom),
            _ => None,
        }
    }

    /// The outermost functor of a `Let`.
    pub fn functor(&self) -> Option<&Functor> {
        match self {
            Self::Let(_, Expr::Call(call)) => Some(&call.functor),
            _ => None,
        }
    }

    /// How the term builds or matches a record, if it does.
    pub fn packing(&self) -> Option<&Packing> {
        match self {
            Self::Let(_, Expr::Call(call)) if let Linkage::Pack(packing) = &call.linkage => {
                Some(packing)
            }
            _ => None,
        }
    }

    /// The register that the term computes from the others.
    pub fn result(&self) -> Option<Reg> {
        match self {
            Self::Let(result, _) | Self::Aggregate(Aggregate { result, .. }) => Some(*result),
            _ => None,
        }
    }

    /// The registers that the term shares with its neighbours, apart from its result.
    pub fn operands(&self) -> Vec<Reg> {
        match self {
            Self::Present(atom) | Self::Absent(atom) => atom.arguments.clone(),
            Self::Compare(_, left, right) => vec![*left, *right],
            Self::Let(_, expr) | Self::Fails(expr) => {
                let mut regs = Vec::new();
                expr.for_each_reg(&mut |reg| regs.push(reg));
                regs
            }
            Self::Aggregate(aggregate) => aggregate.parameters.clone(),
        }
    }
}

impl Query {
    pub fn term(&self, id: TermId) -> &Term {
        &self.terms[id.0]
    }

    /// Takes the entries of a `.plan`. Returns those that do not fit the body.
    pub fn add_hints<'h>(
        &mut self,
        hints: &'h [PlanHint],
        is_recursive: impl Fn(RelationId) -> bool,
    ) -> Vec<&'h PlanHint> {
        let is_recursive = |id: &TermId| {
            self.terms[id.0]
                .atom()
                .is_some_and(|atom| is_recursive(atom.relation))
        };
        let versions: Vec<TermId> = self.written.iter().copied().filter(is_recursive).collect();
        let fits = |hint: &&PlanHint| {
            hint.version < versions.len() && hint.order.len() == self.written.len()
        };
        let (fitting, misfits): (Vec<_>, _) = hints.iter().partition(fits);
        for hint in fitting {
            let order = hint.order.iter().map(|&atom| self.written[atom]).collect();
            self.hints.push((versions[hint.version], order));
        }
        misfits
    }

    /// The atom that reads the delta.
    pub fn delta(&self) -> Option<TermId> {
        let reads_delta = |&id: &TermId| self.term(id).atom().is_some_and(|atom| atom.is_delta);
        self.body.iter().copied().find(reads_delta)
    }

    /// The order that a `.plan` gives for this delta.
    pub fn hinted_order(&self) -> Option<&[TermId]> {
        let (_, order) = self
            .hints
            .iter()
            .find(|(id, _)| Some(*id) == self.delta())?;
        Some(order)
    }

    /// The order in which the atoms must be joined, if there is one.
    pub fn dictated_order(&self) -> Option<&[TermId]> {
        self.hinted_order().filter(|_| self.obeys_hints)
    }

    /// Adds a term to the body.
    pub fn push(&mut self, term: Term) {
        self.body.push(TermId(self.terms.len()));
        self.terms.push(term);
    }

    /// The terms of the body and, depth first, of its aggregates.
    pub fn all_terms(&self) -> Vec<TermId> {
        let mut all = Vec::new();
        let mut todo: Vec<TermId> = self.body.iter().rev().copied().collect();
        while let Some(id) = todo.pop() {
            all.push(id);
            if let Term::Aggregate(aggregate) = self.term(id) {
                todo.extend(aggregate.body.iter().rev());
            }
        }
        all
    }

    /// Whether a term, or one inside it, calls a functor that may have no value.
    pub fn can_fail(&self, id: TermId) -> bool {
        match self.term(id) {
            Term::Let(_, expr) => self.is_partial(expr),
            Term::Aggregate(aggregate) => {
                aggregate.reducer.is_some() || aggregate.body.iter().any(|&id| self.can_fail(id))
            }
            _ => false,
        }
    }

    fn is_partial(&self, expr: &Expr) -> bool {
        let Expr::Call(call) = expr else { return false };
        let is_safe_divisor = |key| match call.ty {
            Type::Number => !matches!(key_number(key), 0 | -1),
            _ => key != 0,
        };
        let is_total = match (&call.functor, &call.arguments[..]) {
            (Functor::Divide | Functor::Remainder, [_, Expr::Reg(divisor)])
                if call.ty != Type::Float =>
            {
                self.registers[divisor.0]
                    .constant
                    .is_some_and(is_safe_divisor)
            }
            (functor, _) => !functor.is_partial(call.ty),
        };
        !is_total || call.arguments.iter().any(|expr| self.is_partial(expr))
    }

    /// Drops the computations that nothing reads and that cannot fail. They would keep their
    /// operands from being projected away.
    pub(super) fn drop_unused_values(&mut self) {
        let mut uses = vec![0; self.registers.len()];
        let terms = self.all_terms().into_iter().map(|id| self.term(id));
        let regs = terms.flat_map(|term| term.operands().into_iter().chain(term.result()));
        regs.chain(self.head.iter().copied())
            .for_each(|reg| uses[reg.0] += 1);
        let is_unused = |id: TermId| match self.term(id) {
            term @ Term::Let(result, _) => {
                uses[result.0] == 1
                    && self.registers[result.0].constant.is_none()
                    && term.functor().is_some_and(Functor::is_operator)
                    && !self.can_fail(id)
            }
            _ => false,
        };
        self.body = Vec::from_iter(self.body.iter().copied().filter(|&id| !is_unused(id)));
    }

    /// Marks the registers that stand once in an atom and nowhere else.
    pub fn wildcards(&self) -> Vec<bool> {
        let mut uses: Vec<usize> = self
            .registers
            .iter()
            .map(|register| if register.constant.is_some() { 2 } else { 0 })
            .collect();
        self.head.iter().for_each(|reg| uses[reg.0] += 2);
        for term in self.all_terms().into_iter().map(|id| self.term(id)) {
            let weight = if term.atom().is_some() { 1 } else { 2 };
            term.operands()
                .iter()
                .chain(&term.result())
                .for_each(|reg| uses[reg.0] += weight);
            if let Term::Aggregate(aggregate) = term {
                aggregate
                    .distinct
                    .iter()
                    .chain(&aggregate.target)
                    .for_each(|reg| uses[reg.0] += 2);
            }
        }
        uses.into_iter().map(|count| count == 1).collect()
    }
}

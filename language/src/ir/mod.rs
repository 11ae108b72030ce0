//! The checked program: plain data that knows nothing of syntax or of tries.
//!
//! A rule has one head and a conjunction of terms. Its variables are numbered, typed and grounded, and
//! the arguments of its body's atoms are only variables, constants and wildcards.

pub mod grounding;
mod identity;
mod print;
mod signature;
mod strata;
mod visit;

pub use self::identity::RuleId;
pub use self::signature::Signature;
pub use self::strata::stratify;
pub use crate::builtin::{Functor, HostFunction};
use crate::source::Span;
use crate::value::{RecordTypes, Shape, Type, Value};

/// Names a relation in every version of a database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RelationId(pub u32);

impl RelationId {
    /// The id of a relation that has no table: the answers or the parameters of a query, or one
    /// that is still being made.
    pub const NONE: Self = Self(u32::MAX);
}

/// An index into [`Rule::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A whole program, or what one text adds to one. A whole one displays as Datalog that means the same.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// All record types and algebraic data types. Other declared types end with the checks.
    pub types: RecordTypes,
    /// The declared functors whose code the host makes on demand.
    pub functors: Vec<Signature>,
    pub relations: Vec<Relation>,
    pub directives: Vec<Directive>,
    /// Clauses without a body whose arguments are all literals. Any other clause is a rule.
    pub facts: Vec<Fact>,
    pub rules: Vec<Rule>,
}

impl Program {
    /// The relations that have facts in the text, or an `.input`. Some may come twice.
    pub(crate) fn given(&self) -> impl Iterator<Item = RelationId> {
        let inputs = self
            .directives
            .iter()
            .filter(|it| it.kind == DirectiveKind::Input);
        (self.facts.iter().map(|fact| fact.relation)).chain(inputs.map(|input| input.relation))
    }

    /// The relations that an `.output` or a `.printsize` names. Some may come twice.
    pub fn results(&self) -> impl Iterator<Item = RelationId> {
        let results = self
            .directives
            .iter()
            .filter(|it| it.kind != DirectiveKind::Input);
        results.map(|result| result.relation)
    }
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub id: RelationId,
    pub name: String,
    pub columns: Vec<Column>,
    /// How facts that differ only in their merged columns become one.
    pub merge: Option<Merge>,
    pub traits: Traits,
    pub magic: Magic,
    /// False for the answers of a query, and for a relation that a rewrite made up.
    pub is_declared: bool,
    pub span: Span,
}

/// What the text says about deriving a relation only in part, on demand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Magic {
    #[default]
    Unstated,
    /// By `magic` or the pragma `magic-transform`.
    Requested,
    /// By `no_magic` or the pragma `magic-transform-exclude`.
    Refused,
}

/// What makes a relation more than the set of the facts that are given or derived.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    pub is_equivalence: bool,
    /// The keys of `choice-domain`, as declared columns.
    pub keys: Vec<Vec<usize>>,
    /// The size at which `.limitsize` ends its recursion.
    pub size_limit: Option<u64>,
}

impl Relation {
    /// The columns that are a function of the others, in order.
    pub fn merged_columns(&self) -> Vec<usize> {
        match &self.merge {
            None => Vec::new(),
            Some(Merge::Lattices(joins)) => joins.iter().map(|(column, _)| *column).collect(),
            Some(_) => vec![self.columns.len() - 1],
        }
    }
}

#[derive(Clone, Debug)]
pub enum Merge {
    Min,
    Max,
    Host(HostFunction),
    /// Each lattice column, in order, with its join.
    Lattices(Vec<(usize, HostFunction)>),
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    /// What its records look like, if `ty` is [`Type::Record`].
    pub shape: Option<Shape>,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub relation: RelationId,
    pub values: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub kind: DirectiveKind,
    pub relation: RelationId,
    /// Keys and values, as written.
    pub options: Vec<(String, String)>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    Input,
    Output,
    PrintSize,
}

/// One head and a conjunction, in which every variable is grounded.
#[derive(Clone, Debug)]
pub struct Rule {
    pub head: RelationId,
    pub arguments: Vec<Expr>,
    pub body: Vec<Term>,
    /// The variables of the head, the body and every aggregate in it.
    pub variables: Vec<Variable>,
    pub plans: Vec<PlanHint>,
    pub effect: Effect,
    /// The rules of `inline` relations that it was expanded with.
    pub inlined: Vec<Span>,
    /// The whole clause, which several rules share if it has `;` or several heads.
    pub span: Span,
}

/// What becomes of the heads that a rule finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Derive,
    /// They are deleted, by subsumption.
    Delete,
    /// Nothing: the rule is a law of an `eqrel`, which the engine keeps by other means. Proofs cite it.
    Explain,
    /// They are derived in the stratum of the body's relation, if that is recursive, so that a
    /// `debug_delta` sees each round.
    Trace,
}

/// An entry of a `.plan`.
#[derive(Clone, Debug)]
pub struct PlanHint {
    /// Which of the recursive atoms reads the new facts.
    pub version: usize,
    /// The positive atoms, each by its position among them. It is empty if what was written is no
    /// permutation.
    pub order: Vec<usize>,
    pub span: Span,
}

impl PlanHint {
    /// What is wrong with it, if that is plain without a look at its rule.
    pub fn defect(&self) -> Option<String> {
        match self.order.len() {
            0 => Some("this plan does not list each atom once, by its position from 1".to_owned()),
            atoms if self.version >= atoms => Some(format!(
                "this plan is for version {}, but an order of {atoms} atoms allows at most {}",
                self.version,
                atoms - 1
            )),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// `None` if the checker made the variable up.
    pub name: Option<String>,
    pub ty: Type,
    /// What its records look like, unless the rule leaves that open.
    pub shape: Option<Shape>,
    /// Its first use.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TermKind {
    Positive(Atom),
    Negative(Atom),
    /// Both sides have one type. `=` grounds a lone variable on either side, or those in a record.
    Compare(Comparison, Expr, Expr),
    Aggregate(Aggregate),
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub relation: RelationId,
    pub arguments: Vec<Argument>,
}

/// Any other expression in a body atom becomes a fresh variable and an equation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Var(Var),
    Constant(Value),
    Wildcard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Var(Var),
    /// Never a record other than `nil`: those are calls, which know their shapes.
    Constant(Value),
    Call(Box<Call>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub functor: Functor,
    /// The type of the result.
    pub ty: Type,
    pub shape: Option<Shape>,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

/// `result = fold target : { body }`.
///
/// The fold sees each distinct binding of the body's own variables once; wildcards do not count.
/// Where the dialect counts every row of a lone atom, the checker has named its wildcards.
#[derive(Clone, Debug)]
pub struct Aggregate {
    /// A variable that only this term grounds.
    pub result: Var,
    pub fold: Fold,
    /// Absent for `count`.
    pub target: Option<Expr>,
    /// Present for [`Fold::Custom`].
    pub reducer: Option<Reducer>,
    /// The variables grounded outside. All others in `target` and `body` occur nowhere else.
    pub parameters: Vec<Var>,
    pub body: Vec<Term>,
}

/// The functor of a user-defined aggregate, which takes the value so far and a target.
#[derive(Clone, Debug)]
pub struct Reducer {
    pub function: HostFunction,
    /// The parameter of the aggregate that holds the first value.
    pub initial: Var,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fold {
    Count,
    Sum,
    Mean,
    Min,
    Max,
    /// `@@functor`.
    Custom,
}

impl Fold {
    /// Whether it matters how many bindings there are, and not just which targets.
    pub fn counts_bindings(self) -> bool {
        !matches!(self, Self::Min | Self::Max)
    }
}

impl Comparison {
    /// The comparison with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::Eq | Self::Ne => self,
        }
    }

    /// The comparison that holds when this one does not.
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }

    #[inline]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Eq => left == right,
            Self::Ne => left != right,
            Self::Lt => left < right,
            Self::Le => left <= right,
            Self::Gt => left > right,
            Self::Ge => left >= right,
        }
    }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Eq => "=",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        })
    }
}

impl Rule {
    /// A rule that has no arguments and no body yet.
    pub fn empty(head: RelationId, span: &Span) -> Self {
        Self {
            head,
            arguments: Vec::new(),
            body: Vec::new(),
            variables: Vec::new(),
            plans: Vec::new(),
            effect: Effect::Derive,
            inlined: Vec::new(),
            span: span.clone(),
        }
    }

    /// A positive atom that the text does not have, for its body.
    pub fn atom(&self, relation: RelationId, arguments: Vec<Argument>) -> Term {
        Term {
            kind: TermKind::Positive(Atom {
                relation,
                arguments,
            }),
            span: self.span.clone(),
        }
    }

    /// Visits each atom with its term, those inside aggregates too.
    pub fn for_each_atom<'a>(&'a self, mut visit: impl FnMut(&'a Atom, &'a Term)) {
        let mut terms: Vec<&Term> = self.body.iter().rev().collect();
        while let Some(term) = terms.pop() {
            match &term.kind {
                TermKind::Positive(atom) | TermKind::Negative(atom) => visit(atom, term),
                TermKind::Aggregate(aggregate) => terms.extend(aggregate.body.iter().rev()),
                TermKind::Compare(..) => {}
            }
        }
    }

    /// The variables of the head, with repeats.
    pub(crate) fn head_variables(&self) -> Vec<Var> {
        self.arguments.iter().flat_map(Expr::variables).collect()
    }

    /// The atoms that must match for the rule to fire, in the order of the text.
    pub fn positive_atoms(&self) -> impl Iterator<Item = &Atom> {
        self.body.iter().filter_map(Term::positive_atom)
    }

    /// Adds a variable that the text does not have, for the values of `column`.
    pub fn fresh_variable(&mut self, column: &Column) -> Var {
        self.variables.push(Variable {
            name: None,
            ty: column.ty,
            shape: column.shape.clone(),
            span: self.span.clone(),
        });
        Var(self.variables.len() as u32 - 1)
    }

    /// Renumbers the variables, and forgets those that no longer occur.
    pub(crate) fn drop_unused_variables(&mut self) {
        let mut is_used = vec![false; self.variables.len()];
        self.visit_variables(&mut |var| is_used[var.index()] = true);
        let mut count = 0;
        let mut number = |&is_used| {
            count += u32::from(is_used);
            Var(count - u32::from(is_used))
        };
        let renumbered: Vec<Var> = is_used.iter().map(&mut number).collect();
        self.visit_variables(&mut |var| *var = renumbered[var.index()]);
        let mut is_used = is_used.into_iter();
        self.variables.retain(|_| is_used.next() == Some(true));
    }

    pub fn shape_of<'a>(&'a self, expr: &'a Expr) -> Option<&'a Shape> {
        match expr {
            Expr::Var(var) => self.variables[var.index()].shape.as_ref(),
            Expr::Constant(_) => None,
            Expr::Call(call) => call.shape.as_ref(),
        }
    }

    pub fn type_of(&self, expr: &Expr) -> Type {
        match expr {
            Expr::Var(var) => self.variables[var.index()].ty,
            Expr::Constant(value) => value.ty(),
            Expr::Call(call) => call.ty,
        }
    }
}

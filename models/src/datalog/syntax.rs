//! The syntax tree of a generated program, and what is done to its database.

use trielog::{Record, Type, Value};

pub type Row = Vec<Value>;

/// A program and the steps to take on its database, after which every relation is checked.
#[derive(Clone)]
pub struct Case {
    pub program: Program,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub enum Step {
    /// Gives the rows one by one.
    Insert(Facts),
    /// Gives the rows at once.
    Extend(Facts),
    /// Checks every relation, so that later steps meet an evaluated database.
    Check,
}

#[derive(Clone)]
pub struct Facts {
    pub relation: usize,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Program {
    pub relations: Vec<Relation>,
    pub facts: Vec<Facts>,
    /// A rule negates and aggregates only what earlier strata derive.
    pub strata: Vec<Vec<Rule>>,
}

#[derive(Clone)]
pub struct Relation {
    pub columns: Vec<Type>,
    pub is_output: bool,
    pub kind: Kind,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Set,
    Equivalence,
    /// A row goes if each of its columns compares so with that of another. This is a partial order,
    /// and the relation has a stratum to itself, so the result does not depend on the plan.
    Subsumed(Vec<Comparison>),
    /// Its last column is `min` or `max`, and its rules must be monotone.
    Merged {
        is_min: bool,
    },
}

#[derive(Clone)]
pub struct Rule {
    pub heads: Vec<Atom>,
    /// In an order that can be evaluated from left to right, as is every list of terms.
    pub body: Vec<Term>,
    /// Seeds the order in which the terms are printed.
    pub shuffle: u64,
}

#[derive(Clone)]
pub struct Atom {
    pub relation: usize,
    /// `None` is a wildcard.
    pub arguments: Vec<Option<Expr>>,
}

#[derive(Clone)]
pub enum Term {
    Positive(Atom),
    Negative(Atom),
    Compare(Expr, Comparison, Expr),
    /// An equation that is the first to mention its variable.
    Bind(Var, Expr),
    /// Matches a record with a pattern of variables, old or new, and wildcards.
    Unpack(Var, [Option<Var>; 2]),
    Either(Vec<Vec<Term>>),
}

/// No two scopes of a rule declare the same variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Var(pub usize);

#[derive(Clone)]
pub enum Expr {
    Var(Var),
    Constant(Value),
    /// Of the one record type, a list of numbers.
    Record(Box<[Expr; 2]>),
    Negate(Box<Expr>),
    Binary(Box<Expr>, Operator, Box<Expr>),
    Aggregate(Box<Aggregate>),
}

#[derive(Clone)]
pub struct Aggregate {
    pub fold: Fold,
    pub ty: Type,
    /// Absent for `count`.
    pub target: Option<Expr>,
    pub body: Vec<Term>,
    /// Variables of the body that the rest of the rule may read. Only under [`Term::Bind`].
    pub witnesses: Vec<Var>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Count,
    Sum,
    Min,
    Max,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Term {
    /// Visits every expression and its parts, those in aggregates too.
    pub fn visit(&self, visitor: &mut dyn FnMut(&Expr)) {
        match self {
            Self::Positive(atom) | Self::Negative(atom) => atom.visit(visitor),
            Self::Compare(left, _, right) => {
                left.visit(visitor);
                right.visit(visitor);
            }
            Self::Bind(var, expr) => {
                visitor(&Expr::Var(*var));
                expr.visit(visitor);
            }
            Self::Unpack(record, fields) => {
                for var in fields.iter().flatten().chain([record]) {
                    visitor(&Expr::Var(*var));
                }
            }
            Self::Either(alternatives) => {
                alternatives
                    .iter()
                    .flatten()
                    .for_each(|term| term.visit(visitor));
            }
        }
    }

    /// Every occurrence of a variable.
    pub fn variables(&self) -> Vec<Var> {
        let mut variables = Vec::new();
        self.visit(&mut |expr| {
            if let Expr::Var(var) = expr {
                variables.push(*var);
            }
        });
        variables
    }
}

impl Atom {
    fn visit(&self, visitor: &mut dyn FnMut(&Expr)) {
        self.arguments
            .iter()
            .flatten()
            .for_each(|expr| expr.visit(visitor));
    }
}

impl Expr {
    pub fn binary(left: Self, operator: Operator, right: Self) -> Self {
        Self::Binary(Box::new(left), operator, Box::new(right))
    }

    /// A small constant of a numeric type.
    pub fn integer(ty: Type, n: usize) -> Self {
        Self::Constant(integer(ty, n as u64))
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Expr)) {
        visitor(self);
        match self {
            Self::Var(_) | Self::Constant(_) => {}
            Self::Record(fields) => fields.iter().for_each(|field| field.visit(visitor)),
            Self::Negate(operand) => operand.visit(visitor),
            Self::Binary(left, _, right) => {
                left.visit(visitor);
                right.visit(visitor);
            }
            Self::Aggregate(aggregate) => {
                aggregate.target.iter().for_each(|expr| expr.visit(visitor));
                aggregate.body.iter().for_each(|term| term.visit(visitor));
            }
        }
    }
}

/// The value of a numeric type that has these bits.
pub fn integer(ty: Type, bits: u64) -> Value {
    match ty {
        Type::Number => Value::Number(bits as i64),
        Type::Unsigned => Value::Unsigned(bits),
        _ => unreachable!("{ty} is not an integer type"),
    }
}

pub fn is_integer(ty: Type) -> bool {
    matches!(ty, Type::Number | Type::Unsigned)
}

pub fn record(first: Value, rest: Value) -> Value {
    Record::new([first, rest]).into()
}

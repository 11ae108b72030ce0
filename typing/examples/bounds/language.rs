//! A language of 64-bit integers that wrap, and arrays whose lengths never change.

pub type Variable = &'static str;

pub enum Expression {
    Int(i64),
    Read(Variable),
    Length(Variable),
    Binary(Operator, Box<[Expression; 2]>),
}

pub enum Operator {
    Plus,
    Minus,
    Less,
}

/// A condition holds unless it is 0.
pub enum Statement {
    Let(Variable, Expression),
    /// Reads an array at an index, and stops the program if that is out of bounds.
    Access(Variable, Expression),
    Block(Vec<Statement>),
    If(Expression, Vec<Statement>, Vec<Statement>),
    While(Expression, Vec<Statement>),
}

impl From<i64> for Expression {
    fn from(n: i64) -> Self {
        Self::Int(n)
    }
}

impl From<Variable> for Expression {
    fn from(variable: Variable) -> Self {
        Self::Read(variable)
    }
}

pub fn length(array: Variable) -> Expression {
    Expression::Length(array)
}

pub fn plus(a: impl Into<Expression>, b: impl Into<Expression>) -> Expression {
    Expression::Binary(Operator::Plus, Box::new([a.into(), b.into()]))
}

pub fn minus(a: impl Into<Expression>, b: impl Into<Expression>) -> Expression {
    Expression::Binary(Operator::Minus, Box::new([a.into(), b.into()]))
}

pub fn less(a: impl Into<Expression>, b: impl Into<Expression>) -> Expression {
    Expression::Binary(Operator::Less, Box::new([a.into(), b.into()]))
}

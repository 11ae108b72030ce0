//! The terms and expressions of a built program. Each is held as its Datalog text.

use std::ops;

use crate::value::Value;

/// Datalog text, or why there can be none. Names are checked and symbols are quoted, so nothing
/// that a caller passes in can change the structure.
#[derive(Clone, Debug)]
pub(super) struct Piece(pub Result<String, String>);

impl Piece {
    pub fn fixed(text: &str) -> Self {
        Self(Ok(text.to_owned()))
    }

    pub fn faulty(fault: String) -> Self {
        Self(Err(fault))
    }

    pub fn name(name: &str) -> Self {
        let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '?';
        if name.starts_with(is_letter) && name.chars().all(|c| is_letter(c) || c.is_ascii_digit()) {
            Self::fixed(name)
        } else {
            Self::faulty(format!(
                "{name:?} is not a name: use letters, digits and `_`"
            ))
        }
    }

    pub fn applied(self, arguments: impl IntoIterator<Item = Self>) -> Self {
        self + "(" + Self::list(arguments).unwrap_or_else(|| Self::fixed("")) + ")"
    }

    pub fn conjunction(terms: impl IntoIterator<Item = Term>) -> Self {
        Self::list(terms.into_iter().map(|term| term.0)).unwrap_or_else(|| Self::fixed("true"))
    }

    fn list(pieces: impl IntoIterator<Item = Self>) -> Option<Self> {
        pieces.into_iter().reduce(|all, next| all + ", " + next)
    }
}

impl ops::Add<&str> for Piece {
    type Output = Self;

    fn add(self, text: &str) -> Self {
        Self(self.0.map(|start| start + text))
    }
}

impl ops::Add for Piece {
    type Output = Self;

    fn add(self, next: Self) -> Self {
        Self(self.0.and_then(|start| Ok(start + &next.0?)))
    }
}

/// An argument. Numbers and strings convert to constants, and `+ - * / %` compute.
#[derive(Clone, Debug)]
pub struct Expr(Piece);

/// An atom or a comparison. `!` negates it.
#[derive(Clone, Debug)]
pub struct Term(pub(super) Piece);

/// `relation(arguments…)`.
pub fn atom(relation: &str, arguments: impl IntoIterator<Item = Expr>) -> Term {
    Term(Piece::name(relation).applied(arguments.into_iter().map(|argument| argument.0)))
}

/// A variable.
pub fn var(name: &str) -> Expr {
    Expr(Piece::name(name))
}

/// `_`.
pub fn wildcard() -> Expr {
    Expr(Piece::fixed("_"))
}

/// A call of a [functor](super::Builder::functor).
pub fn call(functor: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    Expr(Piece::fixed("@") + atom(functor, arguments).0)
}

/// The number of matches of `body`.
pub fn count(body: impl IntoIterator<Item = Term>) -> Expr {
    aggregate(Piece::fixed("count"), body)
}

/// The sum of `target` over the matches of `body`.
pub fn sum(target: Expr, body: impl IntoIterator<Item = Term>) -> Expr {
    aggregate(Piece::fixed("sum ") + target.0, body)
}

/// The least `target` among the matches of `body`.
pub fn min(target: Expr, body: impl IntoIterator<Item = Term>) -> Expr {
    aggregate(Piece::fixed("min ") + target.0, body)
}

/// The greatest `target` among the matches of `body`.
pub fn max(target: Expr, body: impl IntoIterator<Item = Term>) -> Expr {
    aggregate(Piece::fixed("max ") + target.0, body)
}

fn aggregate(fold: Piece, body: impl IntoIterator<Item = Term>) -> Expr {
    Expr(Piece::fixed("(") + fold + " : { " + Piece::conjunction(body) + " })")
}

macro_rules! comparisons {
    ($($method:ident $operator:literal),*) => {
        impl Expr {$(
            #[doc = concat!("`self ", $operator, " other`.")]
            pub fn $method(self, other: impl Into<Self>) -> Term {
                Term(self.0 + concat!(" ", $operator, " ") + other.into().0)
            }
        )*}
    };
}

comparisons!(equals "=", differs_from "!=", less_than "<", at_most "<=", greater_than ">", at_least ">=");

macro_rules! operators {
    ($($operation:ident $method:ident $operator:literal),*) => {$(
        impl<Other: Into<Expr>> ops::$operation<Other> for Expr {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.infix($operator, other.into())
            }
        }
    )*};
}

operators!(Add add " + ", Sub sub " - ", Mul mul " * ", Div div " / ", Rem rem " % ");

impl Expr {
    fn infix(self, operator: &str, other: Self) -> Self {
        Self(Piece::fixed("(") + self.0 + operator + other.0 + ")")
    }
}

impl ops::Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        Self(Piece::fixed("!(") + self.0 + ")")
    }
}

impl From<Value> for Expr {
    fn from(value: Value) -> Self {
        Self(match &value {
            Value::Unsigned(n) => Piece(Ok(format!("{n}u"))),
            Value::Symbol(bytes) if str::from_utf8(bytes).is_err() => Piece::faulty(format!(
                "a symbol in a program must be UTF-8, and `{value}` is not"
            )),
            _ => Piece(Ok(value.literal())),
        })
    }
}

impl From<i64> for Expr {
    fn from(n: i64) -> Self {
        Value::from(n).into()
    }
}

impl From<&str> for Expr {
    fn from(text: &str) -> Self {
        Value::from(text).into()
    }
}

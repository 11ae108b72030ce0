//! The grammar of rules, read by recursive descent with precedence climbing.
//!
//! ```text
//! rule   = clause ("," clause)* (":-" clause ("," clause)*)? "."
//! clause = term "=" term | term "in" term (".." term)? | "remove" term | "!"? term
//! term   = NAME | NUMBER | NAME "(" terms ")" | "(" term ")" | PREFIX term | term OPERATOR term
//! ```

use super::lexer::{Lexeme, Lexer, Token};
use super::{Place, RuleError};

/// The most tokens in one rule. It bounds every recursion over a rule, and the time to plan it.
const MAX_TOKENS: usize = 256;

/// By rising precedence, as in Rust.
const OPERATORS: [&[&str]; 7] = [
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) struct Tree<'a> {
    pub text: String,
    pub place: Place,
    pub heads: Vec<Clause<'a>>,
    pub body: Vec<Clause<'a>>,
}

pub(super) enum Clause<'a> {
    Equation(Term<'a>, Term<'a>),
    Within(Term<'a>, Term<'a>),
    Remove(Term<'a>),
    Not(Term<'a>),
    Bare(Term<'a>),
}

pub(super) struct Term<'a> {
    pub shape: Shape<'a>,
    pub place: Place,
    /// Where it lies in [`Tree::text`].
    pub span: std::ops::Range<usize>,
}

pub(super) enum Shape<'a> {
    Name(&'a str),
    Number(i64),
    Call(&'a str, Vec<Term<'a>>),
    Prefix(&'static str, Box<Term<'a>>),
    Infix(&'static str, Box<[Term<'a>; 2]>),
}

impl Shape<'_> {
    pub fn is_comparison(&self) -> bool {
        matches!(self, Self::Infix(operator, _) if OPERATORS[0].contains(operator))
    }
}

pub(super) struct Parser<'a> {
    lexer: Lexer<'a>,
    next: Lexeme<'a>,
    /// The tokens of the current rule so far, and their number.
    text: String,
    tokens: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Result<Self, RuleError> {
        let mut lexer = Lexer::new(text);
        Ok(Self {
            next: lexer.next()?,
            lexer,
            text: String::new(),
            tokens: 0,
        })
    }

    /// The next rule, or `None` at the end of the text.
    pub fn rule(&mut self) -> Result<Option<Tree<'a>>, RuleError> {
        if self.next.token == Token::End {
            return Ok(None);
        }
        let (place, heads) = (self.next.place, self.list(Self::clause)?);
        let (body, expected) = match self.accept(":-")? {
            true => (self.list(Self::clause)?, "`,` or `.`"),
            false => (Vec::new(), "`,`, `:-` or `.`"),
        };
        self.expect(".", expected)?;
        self.tokens = 0;
        Ok(Some(Tree {
            text: std::mem::take(&mut self.text),
            place,
            heads,
            body,
        }))
    }

    fn list<T>(
        &mut self,
        item: fn(&mut Self) -> Result<T, RuleError>,
    ) -> Result<Vec<T>, RuleError> {
        let mut items = vec![item(self)?];
        while self.accept(",")? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn clause(&mut self) -> Result<Clause<'a>, RuleError> {
        if self.accept("remove")? {
            return self.term().map(Clause::Remove);
        } else if self.accept("!")? {
            return self.term().map(Clause::Not);
        }
        let left = self.term()?;
        if self.accept("=")? {
            if self.next.token == Token::Symbol(">") {
                return Err(self
                    .next
                    .place
                    .error("a rule is an equation; write `=` for `=>`"));
            }
            return Ok(Clause::Equation(left, self.term()?));
        } else if !self.accept("in")? {
            return Ok(Clause::Bare(left));
        }
        let mut value = self.term()?;
        if self.accept("..")? {
            let start = (value.place, value.span.start);
            let ends = vec![value, self.term()?];
            value = self.finish(start, Shape::Call("range", ends));
        }
        Ok(Clause::Within(left, value))
    }

    fn term(&mut self) -> Result<Term<'a>, RuleError> {
        self.infix(0)
    }

    /// A term whose operators have at least this precedence.
    fn infix(&mut self, least: usize) -> Result<Term<'a>, RuleError> {
        let mut left = self.operand()?;
        while let Token::Symbol(operator) = self.next.token
            && let Some(level) = OPERATORS.iter().position(|it| it.contains(&operator))
            && level >= least
        {
            if level == 0 && left.shape.is_comparison() {
                return Err(self.next.place.error("comparisons do not chain; use `,`"));
            }
            self.advance()?;
            let start = (left.place, left.span.start);
            let operands = Box::new([left, self.infix(level + 1)?]);
            left = self.finish(start, Shape::Infix(operator, operands));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Term<'a>, RuleError> {
        let first = self.next;
        if !matches!(
            first.token,
            Token::Word(_) | Token::Number(_) | Token::Symbol("(" | "-" | "~")
        ) {
            return Err(self.unexpected("a term"));
        }
        self.advance()?;
        let start = (first.place, self.text.len() - first.text.len());
        let shape = match first.token {
            Token::Number(n) => Shape::Number(n),
            Token::Symbol("(") => {
                let inner = self.term()?;
                self.expect(")", "`)`")?;
                inner.shape
            }
            Token::Symbol(operator) => match self.operand()? {
                Term {
                    shape: Shape::Number(n),
                    ..
                } if operator == "-" => Shape::Number(n.wrapping_neg()),
                operand => Shape::Prefix(operator, Box::new(operand)),
            },
            _ if !self.accept("(")? => Shape::Name(first.text),
            _ if self.accept(")")? => Shape::Call(first.text, Vec::new()),
            _ => {
                let arguments = self.list(Self::term)?;
                self.expect(")", "`,` or `)`")?;
                Shape::Call(first.text, arguments)
            }
        };
        Ok(self.finish(start, shape))
    }

    fn finish(&self, (place, start): (Place, usize), shape: Shape<'a>) -> Term<'a> {
        let span = start..self.text.len();
        Term { shape, place, span }
    }

    fn advance(&mut self) -> Result<(), RuleError> {
        if self.tokens == MAX_TOKENS {
            let cause = format!("a rule may have at most {MAX_TOKENS} tokens");
            return Err(self.next.place.error(cause));
        } else if self.next.is_spaced && self.tokens > 0 {
            self.text.push(' ');
        }
        self.tokens += 1;
        self.text.push_str(self.next.text);
        self.next = self.lexer.next()?;
        Ok(())
    }

    fn accept(&mut self, text: &str) -> Result<bool, RuleError> {
        let is_next = self.next.text == text;
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn expect(&mut self, text: &str, expected: &str) -> Result<(), RuleError> {
        match self.accept(text)? {
            true => Ok(()),
            false => Err(self.unexpected(expected)),
        }
    }

    fn unexpected(&self, expected: &str) -> RuleError {
        self.next.place.error(match self.next.token {
            Token::End => format!("expected {expected}, found the end of the text"),
            _ => format!("expected {expected}, found `{}`", self.next.text),
        })
    }
}

//! Rules as text, such as `sub(add(x, y), y) = x.`
//!
//! `lexer` and `parser` make a tree, which `flatten` turns into a [`Rule`]: a conjunction of rows
//! and guards over variables, and a list of heads. `plan` orders the conjunction once for each way
//! in which a match can be completed. `install` binds a rule to the tables of a schema, and
//! `matcher` runs it.
//!
//! The plans are index nested-loop joins, and not the engine's. A peephole's delta is one row, and
//! its first guard nearly always fails, so starting a general join would cost far more than the
//! match. All rules that read a table therefore share one trigger.
//!
//! Clients call [`Schema::add_rules`](crate::Schema::add_rules). This module is public for
//! `trielog-compiler`, which resolves the names of tables itself and tests rules on concrete values.

mod expression;
mod flatten;
mod install;
mod lexer;
mod matcher;
mod parser;
mod plan;

use std::fmt;
use std::sync::Arc;

pub use self::expression::Expression;
pub use self::install::Table;
pub(crate) use self::install::{Installed, Seed};

/// The index of a variable in its rule. Each nested term and each literal has one too.
pub type Variable = usize;

/// A rule with its nested terms flattened.
#[derive(Debug)]
pub struct Rule {
    /// Its source on one line, which is also its name.
    pub text: String,
    /// Where it starts.
    pub place: Place,
    /// For each variable, the source of the term that it stands for, and its first place.
    pub variables: Vec<(String, Place)>,
    /// Each mention of a table. Goals and heads refer to these by index.
    pub atoms: Vec<Atom>,
    /// What must be known.
    pub goals: Vec<Goal>,
    /// What then follows, in order.
    pub heads: Vec<Head>,
    /// The integers that its text spells.
    pub literals: Vec<i64>,
    plans: Vec<plan::Plan>,
}

/// A table applied to variables.
#[derive(Debug)]
pub struct Atom {
    /// The name of the table.
    pub name: String,
    /// Its arguments.
    pub key: Vec<Variable>,
    /// The result of a function. A lattice has none.
    pub result: Option<Variable>,
    /// Where its name is.
    pub place: Place,
}

/// A value of a domain, as [`Domain::spelled`](crate::Domain::spelled) takes it.
#[derive(Debug)]
pub struct Spelling {
    /// Its name. `a..b` is `range(a, b)`.
    pub name: String,
    /// Its arguments.
    pub arguments: Vec<Expression>,
    /// Where it starts.
    pub place: Place,
}

/// One condition of a rule.
#[derive(Debug)]
pub enum Goal {
    /// A function has the row of this atom.
    Row(usize),
    /// What a lattice knows of this atom's key implies the value.
    Within(usize, Spelling),
    /// The variable is the integer that the expression gives.
    Is(Variable, Expression),
    /// The expression is not 0.
    Test(Expression),
    /// Whether the variable is known to be a constant.
    Constant(Variable, bool),
}

/// One conclusion of a rule.
#[derive(Debug)]
pub enum Head {
    /// Gives a new variable the integer that the expression gives.
    Compute(Variable, Expression),
    /// Assumes that this atom's term is defined, and gives its value to the atom's new result.
    Build(usize),
    /// Assumes the row of this atom, whose result has a value.
    Set(usize),
    /// Assumes that two variables are equal.
    Equate(Variable, Variable),
    /// Assumes a value of this atom's key.
    Restrict(usize, Spelling),
    /// Forgets the row of this atom.
    Remove(usize),
    /// Assumes that this point cannot be reached.
    Contradict,
}

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// Why a text of rules is refused. It displays as `line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleError {
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// The cause.
    pub message: String,
}

impl Place {
    /// An error here.
    pub fn error(self, message: impl Into<String>) -> RuleError {
        RuleError {
            line: self.line,
            column: self.column,
            message: message.into(),
        }
    }
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for RuleError {}

/// Reads and plans the rules of a text. It does not look at the names of tables.
pub fn parse(text: &str) -> Result<Vec<Arc<Rule>>, RuleError> {
    let (mut parser, mut rules) = (parser::Parser::new(text)?, Vec::new());
    while let Some(tree) = parser.rule()? {
        let mut rule = flatten::flatten(&tree)?;
        rule.plans = plan::plans(&rule)?;
        rules.push(Arc::new(rule));
    }
    Ok(rules)
}

impl Rule {
    /// Whether signed integers of `bits` bits can hold all its literals.
    pub fn fits(&self, bits: u32) -> bool {
        (self.literals.iter()).all(|&n| expression::wrap(n, bits) == n)
    }

    /// The values of domains that it spells, each with its atom.
    pub fn spellings(&self) -> impl Iterator<Item = (usize, &Spelling)> {
        let guards = self.goals.iter().filter_map(|goal| match goal {
            Goal::Within(atom, value) => Some((*atom, value)),
            _ => None,
        });
        guards.chain(self.heads.iter().filter_map(|head| match head {
            Head::Restrict(atom, value) => Some((*atom, value)),
            _ => None,
        }))
    }

    /// Whether a goal reads this atom. If not, a head writes it.
    pub fn matches(&self, atom: usize) -> bool {
        (self.goals.iter())
            .any(|goal| matches!(goal, Goal::Row(it) | Goal::Within(it, _) if *it == atom))
    }
}

impl Atom {
    /// Its key, and then its result.
    pub fn columns(&self) -> impl Iterator<Item = Variable> {
        self.key.iter().copied().chain(self.result)
    }

    /// Refuses it unless it has `arity` arguments, and a result just if its table `is_function`.
    pub fn check_shape(&self, arity: usize, is_function: bool) -> Result<(), RuleError> {
        let (name, found) = (&self.name, self.key.len());
        let fault = match (is_function, self.result.is_some()) {
            (true, false) => format!("`{name}` is a function, and takes `=`, not `in`"),
            (false, true) => format!("`{name}` is a lattice, and takes `in`, not `=`"),
            _ if found == arity => return Ok(()),
            _ if arity == 1 => format!("`{name}` takes 1 argument, found {found}"),
            _ => format!("`{name}` takes {arity} arguments, found {found}"),
        };
        Err(self.place.error(fault))
    }
}

impl Spelling {
    /// Refuses it unless it is among `known`, the [spellings](crate::Domain::SPELLINGS) of `table`.
    pub fn check(&self, table: &str, known: &[(&str, usize)]) -> Result<(), RuleError> {
        if known.contains(&(&self.name, self.arguments.len())) {
            return Ok(());
        }
        let show = |&(name, arity): &(&str, usize)| match (name, arity) {
            ("range", 2) => "`_.._`".to_owned(),
            (_, 0) => format!("`{name}`"),
            _ => format!("`{name}({})`", vec!["_"; arity].join(", ")),
        };
        let known: Vec<String> = known.iter().map(show).collect();
        Err(self.place.error(match known.is_empty() {
            true => format!("the values of `{table}` have no spelling"),
            false => format!("a value of `{table}` is one of {}", known.join(", ")),
        }))
    }
}

//! Facts and terms as a program writes them, with values in place of variables.

use crate::ir::{self, Argument, Expr, Functor, Term, TermKind, Var};
use crate::program::Compiled;
use crate::value::Value;

pub(super) fn fact(name: &str, values: &[Value]) -> String {
    call(name, values.iter().map(Value::literal))
}

/// Text that may span lines, on one line.
pub(super) fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn call(name: &str, arguments: impl Iterator<Item = String>) -> String {
    format!("{name}({})", arguments.collect::<Vec<_>>().join(", "))
}

pub(super) struct Words<'a> {
    pub program: &'a Compiled,
    pub rule: &'a ir::Rule,
    pub bindings: &'a [Option<Value>],
}

impl Words<'_> {
    pub fn head(&self) -> String {
        let arguments = self
            .rule
            .arguments
            .iter()
            .map(|argument| self.expr(argument));
        call(self.program[self.rule.head].relation.name(), arguments)
    }

    pub fn term(&self, term: &Term) -> String {
        match &term.kind {
            TermKind::Positive(atom) => self.atom(atom),
            TermKind::Negative(atom) => format!("!{}", self.atom(atom)),
            TermKind::Compare(comparison, left, right) => {
                format!("{} {comparison} {}", self.expr(left), self.expr(right))
            }
            TermKind::Aggregate(aggregate) => {
                let target = (aggregate.target.as_ref())
                    .map_or_else(String::new, |target| format!("{} ", self.operand(target)));
                let body: Vec<String> = aggregate.body.iter().map(|term| self.term(term)).collect();
                let fold = format!("{:?}", aggregate.fold).to_lowercase();
                format!(
                    "{} = {fold} {target}: {{ {} }}",
                    self.variable(aggregate.result),
                    body.join(", ")
                )
            }
        }
    }

    /// Whether the term only names the result of an aggregate, and so would read `3 = 3`.
    pub fn is_trivial(&self, term: &Term) -> bool {
        let is_made_up = |var: &Var| self.rule.variables[var.0 as usize].name.is_none();
        matches!(&term.kind, TermKind::Compare(ir::Comparison::Eq, Expr::Var(a), Expr::Var(b)) if is_made_up(a) || is_made_up(b))
    }

    fn atom(&self, atom: &ir::Atom) -> String {
        let arguments = atom.arguments.iter().map(|argument| match argument {
            Argument::Var(var) => self.variable(*var),
            Argument::Constant(value) => value.literal(),
            Argument::Wildcard => "_".to_owned(),
        });
        call(self.program[atom.relation].relation.name(), arguments)
    }

    fn variable(&self, var: Var) -> String {
        let name = || {
            self.rule.variables[var.0 as usize]
                .name
                .as_deref()
                .unwrap_or("_")
                .to_owned()
        };
        self.bindings[var.0 as usize]
            .as_ref()
            .map_or_else(name, Value::literal)
    }

    fn expr(&self, expr: &Expr) -> String {
        let ir::Call {
            functor, arguments, ..
        } = match expr {
            Expr::Var(var) => return self.variable(*var),
            Expr::Constant(value) => return value.literal(),
            Expr::Call(call) => &**call,
        };
        let operator = match functor {
            Functor::Add => "+",
            Functor::Subtract => "-",
            Functor::Multiply => "*",
            Functor::Divide => "/",
            Functor::Remainder => "%",
            Functor::Power => "^",
            Functor::Negate => return format!("-({})", self.expr(&arguments[0])),
            Functor::Host(function) => {
                return call(
                    &format!("@{}", function.name),
                    arguments.iter().map(|argument| self.expr(argument)),
                );
            }
        };
        format!(
            "{} {operator} {}",
            self.operand(&arguments[0]),
            self.operand(&arguments[1])
        )
    }

    fn operand(&self, expr: &Expr) -> String {
        match expr {
            Expr::Call(_) => format!("({})", self.expr(expr)),
            _ => self.expr(expr),
        }
    }
}

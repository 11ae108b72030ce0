//! What makes two rules the same rule.

use std::fmt::Write;

use ahash::AHashMap;

use super::{Argument, Expr, Rule, Term, TermKind, Var};

/// The structure of a rule or of its body. It leaves out places, layout, plans and the names of
/// variables, so equal ids mean equal results.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleId(String);

impl Rule {
    pub fn id(&self) -> RuleId {
        let mut writer = IdWriter::of_body(self);
        writer.word(format_args!("{:?} {:?}", self.effect, self.head));
        self.arguments
            .iter()
            .for_each(|argument| writer.expr(argument));
        RuleId(writer.text)
    }

    /// The id of the body alone, and a number for each of its variables. Where two bodies have one
    /// id, the variables with one number correspond.
    pub(crate) fn body_id(&self) -> (RuleId, AHashMap<Var, usize>) {
        let writer = IdWriter::of_body(self);
        (RuleId(writer.text), writer.numbers)
    }
}

/// Writes a rule in prefix notation, with its variables numbered in the order of their first uses.
struct IdWriter<'a> {
    rule: &'a Rule,
    numbers: AHashMap<Var, usize>,
    text: String,
}

impl<'a> IdWriter<'a> {
    fn of_body(rule: &'a Rule) -> Self {
        let mut writer = Self {
            rule,
            numbers: AHashMap::new(),
            text: String::new(),
        };
        writer.terms(&rule.body);
        writer
    }

    fn word(&mut self, word: std::fmt::Arguments<'_>) {
        write!(self.text, "{word} ").expect("a string takes any text");
    }

    fn terms(&mut self, terms: &[Term]) {
        self.word(format_args!("{}", terms.len()));
        for term in terms {
            match &term.kind {
                TermKind::Positive(atom) | TermKind::Negative(atom) => {
                    let sign = if term.positive_atom().is_some() {
                        '+'
                    } else {
                        '!'
                    };
                    self.word(format_args!("{sign}{}", atom.relation.0));
                    for argument in atom.arguments.iter().map(Argument::to_expr) {
                        match argument {
                            Some(expr) => self.expr(&expr),
                            None => self.word(format_args!("_")),
                        }
                    }
                }
                TermKind::Compare(comparison, left, right) => {
                    self.word(format_args!("{comparison}"));
                    self.expr(left);
                    self.expr(right);
                }
                TermKind::Aggregate(aggregate) => {
                    self.word(format_args!("{:?}", aggregate.fold));
                    self.expr(&Expr::Var(aggregate.result));
                    if let Some(reducer) = &aggregate.reducer {
                        self.word(format_args!("{}", reducer.function.name));
                        self.expr(&Expr::Var(reducer.initial));
                    }
                    aggregate.target.iter().for_each(|target| self.expr(target));
                    self.terms(&aggregate.body);
                }
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        expr.for_each(&mut |part| {
            let ty = self.rule.type_of(part);
            match part {
                Expr::Var(var) => {
                    let next = self.numbers.len();
                    let number = *self.numbers.entry(*var).or_insert(next);
                    self.word(format_args!("v{number}:{ty}"));
                }
                Expr::Constant(value) => self.word(format_args!("{}:{ty}", value.literal())),
                Expr::Call(call) => {
                    let (name, arity) = (call.functor.spelling(ty), call.arguments.len());
                    let shape = call.shape.as_ref().map(|shape| &shape.definition().name);
                    self.word(format_args!("{name}/{arity}:{ty}:{shape:?}"));
                }
            }
        });
    }
}

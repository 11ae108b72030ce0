//! Prints programs in the Soufflé dialect.

use std::fmt;

use fastrand::Rng;
use trielog::Value;

use super::syntax::{
    Aggregate, Atom, Case, Comparison, Expr, Facts, Fold, Kind, Operator, Program, Relation, Rule,
    Step, Term,
};

/// The order of the terms in every body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Shuffled,
    /// The reverse of `Shuffled`.
    Reversed,
}

pub fn name(relation: usize) -> String {
    format!("r{relation}")
}

pub fn program(program: &Program, order: Order) -> String {
    let mut lines = declarations(&program.relations, 0);
    lines.extend(program.facts.iter().map(facts));
    lines.extend(
        program
            .strata
            .iter()
            .flatten()
            .map(|rule| Printer::new(rule, order).rule(rule)),
    );
    lines.join("\n") + "\n"
}

/// Declares the relations from number `first` on.
pub fn declarations(relations: &[Relation], first: usize) -> Vec<String> {
    let mut lines = Vec::new();
    if first == 0 && !relations.is_empty() {
        lines.push(".type record = [first: number, rest: record]".to_owned());
    }
    for (index, relation) in relations.iter().enumerate().skip(first) {
        let columns = relation
            .columns
            .iter()
            .enumerate()
            .map(|(column, ty)| format!("c{column}: {ty}"));
        let qualifier = match relation.kind {
            Kind::Equivalence => " eqrel",
            Kind::Merged { is_min: true } => " min",
            Kind::Merged { is_min: false } => " max",
            Kind::Set | Kind::Subsumed(_) => "",
        };
        lines.push(format!(
            ".decl {}({}){qualifier}",
            name(index),
            list(columns, ", ")
        ));
        if let Kind::Subsumed(order) = &relation.kind {
            lines.push(subsumption(&name(index), order));
        }
        if relation.is_output {
            lines.push(format!(".output {}", name(index)));
        }
    }
    lines
}

fn subsumption(name: &str, order: &[Comparison]) -> String {
    let (mut ours, mut theirs, mut body) = (Vec::new(), Vec::new(), vec!["true".to_owned()]);
    for (column, &comparison) in order.iter().enumerate() {
        ours.push(format!("a{column}"));
        if comparison == Comparison::Eq {
            theirs.push(format!("a{column}"));
        } else {
            theirs.push(format!("b{column}"));
            body.push(format!("a{column} {} b{column}", sign(comparison)));
        }
    }
    let [ours, theirs, body] = [ours, theirs, body].map(|parts| parts.join(", "));
    format!("{name}({ours}) <= {name}({theirs}) :- {body}.")
}

fn sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Eq => "=",
        Comparison::Ne => "!=",
        Comparison::Lt => "<",
        Comparison::Le => "<=",
        Comparison::Gt => ">",
        Comparison::Ge => ">=",
    }
}

pub fn rule(rule: &Rule) -> String {
    Printer::new(rule, Order::Shuffled).rule(rule)
}

pub fn body(rule: &Rule) -> String {
    Printer::new(rule, Order::Shuffled).conjunction(&rule.body)
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", program(&self.program, Order::Shuffled))?;
        self.steps.iter().try_for_each(|step| match step {
            Step::Insert(given) => writeln!(f, "// insert {}", facts(given)),
            Step::Extend(given) => writeln!(f, "// extend {}", facts(given)),
            Step::Check => writeln!(f, "// check"),
        })
    }
}

pub fn fact(relation: usize, row: &[Value]) -> String {
    format!(
        "{}({}).",
        name(relation),
        list(row.iter().map(literal), ", ")
    )
}

pub fn facts(facts: &Facts) -> String {
    list(facts.rows.iter().map(|row| fact(facts.relation, row)), " ")
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::Unsigned(n) => format!("{n}u"),
        Value::Symbol(_) => format!(
            "\"{}\"",
            value.to_string().replace('\\', "\\\\").replace('"', "\\\"")
        ),
        _ => value.to_string(),
    }
}

fn list(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}

struct Printer {
    order: Order,
    rng: Rng,
}

impl Printer {
    fn new(rule: &Rule, order: Order) -> Self {
        Self {
            order,
            rng: Rng::with_seed(rule.shuffle),
        }
    }

    fn rule(&mut self, rule: &Rule) -> String {
        let heads = list(rule.heads.iter().map(|head| self.atom(head)), ", ");
        // A clause without a body is a fact, which can have no aggregate and no second head.
        let body = if rule.body.is_empty() {
            "0 = 0".to_owned()
        } else {
            self.conjunction(&rule.body)
        };
        format!("{heads} :- {body}.")
    }

    fn conjunction(&mut self, terms: &[Term]) -> String {
        let mut terms: Vec<String> = terms.iter().map(|term| self.term(term)).collect();
        self.rng.shuffle(&mut terms);
        if self.order == Order::Reversed {
            terms.reverse();
        }
        terms.join(", ")
    }

    fn term(&mut self, term: &Term) -> String {
        match term {
            Term::Positive(atom) => self.atom(atom),
            Term::Negative(atom) => format!("!{}", self.atom(atom)),
            Term::Compare(left, comparison, right) => {
                format!(
                    "{} {} {}",
                    self.expr(left),
                    sign(*comparison),
                    self.expr(right)
                )
            }
            Term::Bind(var, expr) => {
                let mut sides = [self.expr(&Expr::Var(*var)), self.expr(expr)];
                self.rng.shuffle(&mut sides);
                sides.join(" = ")
            }
            Term::Unpack(record, fields) => {
                let [first, rest] = fields
                    .map(|field| field.map_or("_".to_owned(), |var| self.expr(&Expr::Var(var))));
                let mut sides = [self.expr(&Expr::Var(*record)), format!("[{first}, {rest}]")];
                self.rng.shuffle(&mut sides);
                sides.join(" = ")
            }
            Term::Either(alternatives) => {
                format!(
                    "({})",
                    list(
                        alternatives.iter().map(|terms| self.conjunction(terms)),
                        "; "
                    )
                )
            }
        }
    }

    fn atom(&mut self, atom: &Atom) -> String {
        let arguments = atom.arguments.iter().map(|argument| match argument {
            Some(expr) => self.expr(expr),
            None => "_".to_owned(),
        });
        format!("{}({})", name(atom.relation), list(arguments, ", "))
    }

    fn expr(&mut self, expr: &Expr) -> String {
        match expr {
            Expr::Var(var) => format!("v{}", var.0),
            Expr::Constant(value) => literal(value),
            Expr::Record(fields) => {
                format!("[{}, {}]", self.expr(&fields[0]), self.expr(&fields[1]))
            }
            Expr::Negate(operand) => format!("-({})", self.expr(operand)),
            Expr::Binary(left, operator, right) => {
                let sign = match operator {
                    Operator::Add => '+',
                    Operator::Subtract => '-',
                    Operator::Multiply => '*',
                    Operator::Divide => '/',
                    Operator::Remainder => '%',
                };
                format!("{} {sign} {}", self.operand(left), self.operand(right))
            }
            Expr::Aggregate(aggregate) => self.aggregate(aggregate),
        }
    }

    fn operand(&mut self, expr: &Expr) -> String {
        match expr {
            Expr::Binary(..) | Expr::Aggregate(_) => format!("({})", self.expr(expr)),
            _ => self.expr(expr),
        }
    }

    fn aggregate(&mut self, aggregate: &Aggregate) -> String {
        let fold = match aggregate.fold {
            Fold::Count => "count",
            Fold::Sum => "sum",
            Fold::Min => "min",
            Fold::Max => "max",
        };
        let target = aggregate
            .target
            .as_ref()
            .map_or(String::new(), |target| self.expr(target) + " ");
        format!(
            "{fold} {target}: {{ {} }}",
            self.conjunction(&aggregate.body)
        )
    }
}

//! From nested terms to rows over variables.
//!
//! Only the right side of a head's `=` is *built*. Every other term is *matched*, and so becomes a
//! goal. `not(lt(x, y)) = le(y, x).` has the goals `lt(x, y) = t` and `not(t) = z`, and the head
//! `le(y, x) = z`.

use super::parser::{Clause, Shape, Term, Tree};
use super::{Atom, Expression, Goal, Head, Rule, RuleError, Spelling, Variable};

/// The names that stand for numbers.
const NUMBERS: [&str; 5] = ["true", "false", "WIDTH", "MIN", "MAX"];

struct Flattener<'a> {
    rule: Rule,
    names: Vec<(&'a str, Variable)>,
}

pub(super) fn flatten(tree: &Tree<'_>) -> Result<Rule, RuleError> {
    let mut flattener = Flattener {
        rule: Rule {
            text: tree.text.clone(),
            place: tree.place,
            variables: Vec::new(),
            atoms: Vec::new(),
            goals: Vec::new(),
            heads: Vec::new(),
            literals: Vec::new(),
            plans: Vec::new(),
        },
        names: Vec::new(),
    };
    tree.body.iter().try_for_each(|it| flattener.goal(it))?;
    tree.heads.iter().try_for_each(|it| flattener.head(it))?;
    Ok(flattener.rule)
}

impl<'a> Term<'a> {
    fn as_variable(&self) -> Option<&'a str> {
        match self.shape {
            Shape::Name(name) if !NUMBERS.contains(&name) => Some(name),
            _ => None,
        }
    }

    /// The name and the arguments of the table that it applies.
    fn as_application(&self) -> Option<(&'a str, &[Self])> {
        match &self.shape {
            Shape::Call(name, arguments) if *name != "log2" => Some((name, arguments)),
            _ => None,
        }
    }
}

impl<'a> Flattener<'a> {
    fn goal(&mut self, clause: &Clause<'a>) -> Result<(), RuleError> {
        let goal = match clause {
            Clause::Equation(left, right) => {
                let (first, second) = match (left.as_variable(), right.as_variable()) {
                    (Some(_), Some(_)) => {
                        return Err(left.place.error("use one variable for both sides"));
                    }
                    (_, Some(_)) => (right, left),
                    _ => (left, right),
                };
                let value = self.matched(first)?;
                return self.match_with(second, value);
            }
            Clause::Within(term, value) => {
                Goal::Within(self.atom(term, None, Self::matched)?, self.spelling(value)?)
            }
            Clause::Bare(term) if term.shape.is_comparison() => Goal::Test(self.expression(term)?),
            Clause::Bare(term) | Clause::Not(term) => match term.as_application() {
                Some(("const", [inner])) => {
                    Goal::Constant(self.matched(inner)?, matches!(clause, Clause::Bare(_)))
                }
                _ => {
                    let cause = "a goal is `a = b`, `table(…) in value`, a comparison of \
                        constants, `const(x)` or `!const(x)`";
                    return Err(term.place.error(cause));
                }
            },
            Clause::Remove(term) => return Err(term.place.error("only a head can remove a row")),
        };
        self.rule.goals.push(goal);
        Ok(())
    }

    fn head(&mut self, clause: &Clause<'a>) -> Result<(), RuleError> {
        let head = match clause {
            Clause::Equation(left, right) => {
                let value = self.matched(left)?;
                match right.as_application() {
                    Some(_) => Head::Set(self.atom(right, Some(value), Self::built)?),
                    None => Head::Equate(value, self.built(right)?),
                }
            }
            Clause::Within(term, value) => {
                Head::Restrict(self.atom(term, None, Self::matched)?, self.spelling(value)?)
            }
            Clause::Remove(term) => {
                let result = self.fresh(term);
                let atom = self.atom(term, Some(result), Self::matched)?;
                self.rule.goals.push(Goal::Row(atom));
                Head::Remove(atom)
            }
            Clause::Bare(Term {
                shape: Shape::Name("false"),
                ..
            }) => Head::Contradict,
            Clause::Bare(term) | Clause::Not(term) => {
                let cause = "a head is `a = b`, `table(…) in value`, `remove table(…)` or `false`";
                return Err(term.place.error(cause));
            }
        };
        self.rule.heads.push(head);
        Ok(())
    }

    /// The variable for a term that must be known.
    fn matched(&mut self, term: &Term<'a>) -> Result<Variable, RuleError> {
        if let Some(name) = term.as_variable() {
            return Ok(self.named(name, term));
        }
        let value = self.fresh(term);
        self.match_with(term, value).map(|()| value)
    }

    /// Asks that `term`, which is not a variable, equal `value`.
    fn match_with(&mut self, term: &Term<'a>, value: Variable) -> Result<(), RuleError> {
        let goal = match term.as_application() {
            Some(_) => Goal::Row(self.atom(term, Some(value), Self::matched)?),
            None => Goal::Is(value, self.expression(term)?),
        };
        self.rule.goals.push(goal);
        Ok(())
    }

    /// The variable for a term that a head makes.
    fn built(&mut self, term: &Term<'a>) -> Result<Variable, RuleError> {
        if let Some(name) = term.as_variable() {
            return Ok(self.named(name, term));
        }
        let value = self.fresh(term);
        let head = match term.as_application() {
            Some(_) => Head::Build(self.atom(term, Some(value), Self::built)?),
            None => Head::Compute(value, self.expression(term)?),
        };
        self.rule.heads.push(head);
        Ok(value)
    }

    fn atom(
        &mut self,
        term: &Term<'a>,
        result: Option<Variable>,
        argument: fn(&mut Self, &Term<'a>) -> Result<Variable, RuleError>,
    ) -> Result<usize, RuleError> {
        let Some((name, arguments)) = term.as_application() else {
            return Err(term.place.error("expected a table and its arguments"));
        };
        let key = arguments.iter().map(|term| argument(self, term));
        let atom = Atom {
            name: name.to_owned(),
            key: key.collect::<Result<_, _>>()?,
            result,
            place: term.place,
        };
        self.rule.atoms.push(atom);
        Ok(self.rule.atoms.len() - 1)
    }

    fn spelling(&mut self, term: &Term<'a>) -> Result<Spelling, RuleError> {
        let (name, arguments) = match &term.shape {
            Shape::Name(name) => (*name, &[][..]),
            Shape::Call(name, arguments) => (*name, &arguments[..]),
            _ => return Err(term.place.error("expected a value, such as `0..9`")),
        };
        let arguments = arguments.iter().map(|term| self.expression(term));
        Ok(Spelling {
            name: name.to_owned(),
            arguments: arguments.collect::<Result<_, _>>()?,
            place: term.place,
        })
    }

    /// Also asks that each variable in it be a constant.
    fn expression(&mut self, term: &Term<'a>) -> Result<Expression, RuleError> {
        let binary = |operator, a, b| Expression::Binary(operator, Box::new([a, b]));
        Ok(match &term.shape {
            Shape::Number(n) => {
                self.rule.literals.push(*n);
                Expression::Number(*n)
            }
            Shape::Name(name @ ("true" | "false")) => Expression::Truth(*name == "true"),
            Shape::Name("WIDTH") => Expression::Width,
            Shape::Name("MIN") => Expression::Min,
            Shape::Name("MAX") => binary("^", Expression::Number(-1), Expression::Min),
            Shape::Name(name) => {
                let variable = self.named(name, term);
                let asks =
                    |goal: &Goal| matches!(goal, Goal::Constant(it, true) if *it == variable);
                if !self.rule.goals.iter().any(asks) {
                    self.rule.goals.push(Goal::Constant(variable, true));
                }
                Expression::Variable(variable)
            }
            Shape::Prefix("-", n) => binary("-", Expression::Number(0), self.expression(n)?),
            Shape::Prefix(_, n) => binary("^", Expression::Number(-1), self.expression(n)?),
            Shape::Infix(operator, operands) => {
                let [a, b] = &**operands;
                binary(operator, self.expression(a)?, self.expression(b)?)
            }
            Shape::Call("log2", arguments) => match &arguments[..] {
                [n] => Expression::Log2(Box::new(self.expression(n)?)),
                _ => return Err(term.place.error("`log2` takes 1 argument")),
            },
            Shape::Call(name, _) => {
                let cause = format!("operators compute on constants, and `{name}` is a table");
                return Err(term.place.error(cause));
            }
        })
    }

    /// Each `_` is a variable of its own.
    fn named(&mut self, name: &'a str, term: &Term<'a>) -> Variable {
        let known = (self.names.iter()).find(|(other, _)| *other == name && name != "_");
        known.map(|&(_, variable)| variable).unwrap_or_else(|| {
            let variable = self.fresh(term);
            self.names.push((name, variable));
            variable
        })
    }

    fn fresh(&mut self, term: &Term<'a>) -> Variable {
        let text = self.rule.text[term.span.clone()].to_owned();
        self.rule.variables.push((text, term.place));
        self.rule.variables.len() - 1
    }
}

//! Runs a program on a typing environment.
//!
//! An id never changes its value, so each variable maps to the id that it holds now. Where paths
//! meet, the variables are the parameters of the join.

use std::collections::BTreeMap;

use trielog_typing::{Const, Env, Function, Id, Ints, Joined, Order, Schema};

use crate::language::{Expression, Operator, Statement, Variable};

const ZERO: Id = Id::int(0);

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is in bounds whenever it is reached.
    Safe,
    Fails,
    Unknown,
}

/// A verdict for each access, in the order of the text.
pub fn judge_accesses(program: &[Statement]) -> Vec<Verdict> {
    let mut schema = Schema::new();
    let (ints, length) = (schema.ints::<64>(), schema.function("length"));
    // A comparison, unlike an interval, lets joins relate the length to a counter.
    schema.on(length, move |env, _, n| {
        env.set(ints.le, [ZERO, n], Id::int(1));
    });
    let mut point = Point {
        ints,
        length,
        env: schema.build(),
        variables: BTreeMap::new(),
    };
    point.run_all(program)
}

#[derive(Clone)]
struct Point {
    ints: Ints,
    length: Function<1>,
    env: Env,
    variables: BTreeMap<Variable, Id>,
}

impl Point {
    fn run_all(&mut self, block: &[Statement]) -> Vec<Verdict> {
        block.iter().flat_map(|next| self.run(next)).collect()
    }

    fn run(&mut self, statement: &Statement) -> Vec<Verdict> {
        match statement {
            Statement::Let(variable, value) => {
                let value = self.evaluate(value);
                self.variables.insert(variable, value);
                Vec::new()
            }
            Statement::Access(array, index) => vec![self.access(array, index)],
            Statement::Block(block) => self.run_all(block),
            Statement::If(condition, yes, no) => self.branch(condition, yes, no),
            Statement::While(condition, body) => self.repeat(condition, body),
        }
    }

    fn access(&mut self, array: Variable, index: &Expression) -> Verdict {
        let key = [index, &Expression::Length(array)].map(|operand| self.evaluate(operand));
        let fits = self.env.apply(self.ints.ult, key);
        let verdict = match self.env.constant(fits) {
            _ if self.env.is_bottom() => Verdict::Safe,
            Some(Const::Int(0)) => Verdict::Fails,
            Some(_) => Verdict::Safe,
            None => Verdict::Unknown,
        };
        self.env.equate(fits, Id::int(1));
        verdict
    }

    fn branch(&mut self, test: &Expression, yes: &[Statement], no: &[Statement]) -> Vec<Verdict> {
        let [mut then, mut otherwise] = self.sides(test);
        let mut verdicts = then.run_all(yes);
        verdicts.extend(otherwise.run_all(no));
        let joined = self.env.join([self.edge(then), self.edge(otherwise)]);
        *self = self.at(&joined);
        verdicts
    }

    fn repeat(&mut self, test: &Expression, body: &[Statement]) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        let header = self.env.stable_header([self.edge(self.clone())], |guess| {
            let [mut inside, _] = self.at(guess).sides(test);
            // Only the last guess is true, so each round replaces the verdicts.
            verdicts = inside.run_all(body);
            vec![self.edge(inside)]
        });
        [_, *self] = self.at(&header).sides(test);
        verdicts
    }

    /// Forks where a condition holds, and where it does not.
    fn sides(&mut self, condition: &Expression) -> [Self; 2] {
        let value = self.evaluate(condition);
        [Order::NE, Order::EQ].map(|order| {
            let mut side = self.clone();
            side.env.restrict(self.ints.order, [value, ZERO], order);
            side
        })
    }

    /// The jump from a later point to a join that has this point's variables as its parameters.
    fn edge(&self, from: Self) -> (Env, Vec<Id>) {
        let arguments = self.variables.keys().map(|name| from.variables[name]);
        (from.env, arguments.collect())
    }

    /// The point after such a join. Variables that first appeared on the way are out of scope.
    fn at(&self, joined: &Joined) -> Self {
        let names = self.variables.keys().copied();
        Self {
            env: joined.env.clone(),
            variables: names.zip(joined.params.iter().copied()).collect(),
            ..*self
        }
    }

    fn evaluate(&mut self, expression: &Expression) -> Id {
        match expression {
            Expression::Int(n) => Id::int(*n),
            Expression::Read(variable) => {
                let entry = self.variables.entry(variable);
                *entry.or_insert_with(|| self.env.declare())
            }
            Expression::Length(array) => {
                let array = self.evaluate(&Expression::Read(array));
                self.env.apply(self.length, [array])
            }
            Expression::Binary(operator, operands) => {
                let key = operands.each_ref().map(|operand| self.evaluate(operand));
                let table = match operator {
                    Operator::Plus => self.ints.add,
                    Operator::Minus => self.ints.sub,
                    Operator::Less => self.ints.lt,
                };
                self.env.apply(table, key)
            }
        }
    }
}

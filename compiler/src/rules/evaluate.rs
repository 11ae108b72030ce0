//! Judges a rule on one choice of concrete values.
//!
//! At a real width the primitives are those of the folder. Every integer, bool and char is held
//! as a [`Const::I64`], since the typing environment does not tell them apart either.

use trielog_typing::rules::{Expression, Goal, Head, Rule, Spelling, Variable};
use trielog_typing::{Bits, Domain, Interval, Order, Tags};

use super::{Instance, Meaning};
use crate::ir::{Const, IntOp, Kind, Prim};
use crate::prims::{self, Folded};

#[derive(Clone, PartialEq)]
enum Value {
    Unset,
    /// Its term traps, or one within it does.
    Trapped,
    Is(Const),
}

/// Why a case does not bear a rule out.
pub(super) enum Failure {
    /// The rule says nothing of it.
    Vacuous,
    False(String),
}

/// Evaluates one instance of a rule, at its own width or at a narrower one.
pub(super) struct Evaluator<'a> {
    rule: &'a Rule,
    instance: &'a Instance,
    bits: u32,
    /// The variables whose values decide all others.
    pub inputs: Vec<Variable>,
    /// The goals, each after those that give its inputs.
    order: Vec<&'a Goal>,
    values: Vec<Value>,
}

impl<'a> Evaluator<'a> {
    pub fn new(rule: &'a Rule, instance: &'a Instance, bits: u32) -> Self {
        let (mut inputs, mut order) = (Vec::new(), Vec::new());
        let mut is_known = vec![false; rule.variables.len()];
        let output = |goal: &Goal| match *goal {
            Goal::Row(atom) => rule.atoms[atom].result,
            Goal::Is(variable, _) => Some(variable),
            _ => None,
        };
        let (mut open, guards): (Vec<&Goal>, Vec<&Goal>) =
            rule.goals.iter().partition(|goal| output(goal).is_some());
        loop {
            let ready = open.iter().position(|goal| match goal {
                Goal::Row(atom) => rule.atoms[*atom].key.iter().all(|&it| is_known[it]),
                Goal::Is(_, expression) => expression.reads_only(&|it| is_known[it]),
                _ => false,
            });
            let matched = (0..rule.atoms.len()).filter(|&atom| rule.matches(atom));
            let unknown = (matched.flat_map(|atom| rule.atoms[atom].columns()))
                .filter(|&it| !is_known[it])
                .min_by_key(|&it| open.iter().any(|goal| output(goal) == Some(it)));
            let variable = match (ready, unknown) {
                (Some(place), _) => {
                    order.push(open.remove(place));
                    output(order[order.len() - 1])
                }
                (None, unknown) => unknown.inspect(|&it| inputs.push(it)),
            };
            let Some(variable) = variable else { break };
            is_known[variable] = true;
        }
        order.extend(guards);
        Self {
            rule,
            instance,
            bits,
            inputs,
            order,
            values: vec![Value::Unset; rule.variables.len()],
        }
    }

    /// Whether the heads are true where the inputs have these values.
    pub fn judge(&mut self, inputs: &[Const]) -> Result<(), Failure> {
        self.values.fill(Value::Unset);
        for (&variable, value) in self.inputs.iter().zip(inputs) {
            self.values[variable] = Value::Is(value.clone());
        }
        for place in 0..self.order.len() {
            if self.meets(self.order[place]) != Some(true) {
                return Err(Failure::Vacuous);
            }
        }
        let has_trap = self.values.contains(&Value::Trapped);
        for head in &self.rule.heads {
            if let Head::Compute(variable, expression) = head {
                let n = self.compute(expression).ok_or(Failure::Vacuous)?;
                self.values[*variable] = Value::Is(Const::I64(n));
            }
        }
        (self.rule.heads.iter()).try_for_each(|head| self.conclude(head, has_trap))?;
        if has_trap {
            Err(Failure::Vacuous)
        } else {
            Ok(())
        }
    }

    fn meets(&mut self, goal: &Goal) -> Option<bool> {
        let (variable, value) = match goal {
            Goal::Row(atom) => (self.rule.atoms[*atom].result?, self.apply(*atom).ok()?),
            Goal::Is(variable, it) => (*variable, Value::Is(Const::I64(self.compute(it)?))),
            Goal::Within(atom, value) => return self.lies_within(*atom, value),
            Goal::Test(expression) => return Some(self.compute(expression)? != 0),
            Goal::Constant(..) => return Some(true),
        };
        if self.values[variable] == Value::Unset {
            self.values[variable] = value;
            return Some(true);
        }
        Some(self.values[variable] == value)
    }

    /// `has_trap` tells whether a matched term traps. Then so may a built one.
    fn conclude(&mut self, head: &Head, has_trap: bool) -> Result<(), Failure> {
        let rule = self.rule;
        let text = |variable: Variable| rule.variables[variable].0.clone();
        let fault = match *head {
            Head::Compute(variable, _)
                if self
                    .as_kind(variable, self.instance.kinds[variable])
                    .is_none() =>
            {
                let (value, kind) = (self.show(variable), self.instance.kinds[variable]);
                format!("`{}` {value}, which is no {kind}", text(variable))
            }
            Head::Build(atom) | Head::Set(atom) => {
                let result = rule.atoms[atom].result.ok_or(Failure::Vacuous)?;
                match self.apply(atom) {
                    Err(Unfit::Shift) => return Err(Failure::Vacuous),
                    Err(Unfit::Shape) if has_trap => return Err(Failure::Vacuous),
                    Err(Unfit::Shape) => format!("`{}` is not defined", self.term(atom)),
                    Ok(Value::Trapped) if !has_trap => format!("`{}` traps", self.term(atom)),
                    Ok(value) if self.values[result] == Value::Unset => {
                        self.values[result] = value;
                        return Ok(());
                    }
                    Ok(value) => return self.compare(result, &value, has_trap, || self.term(atom)),
                }
            }
            Head::Equate(a, b) if self.may_be_twins(a, b) => {
                format!(
                    "`{}` and `{}` may be two objects with equal contents",
                    text(a),
                    text(b)
                )
            }
            Head::Equate(a, b) => return self.compare(a, &self.values[b], has_trap, || text(b)),
            _ if has_trap => return Ok(()),
            Head::Restrict(atom, ref value) => match self.lies_within(atom, value) {
                Some(true) => return Ok(()),
                Some(false) => format!("`{}` lies outside its value", self.term(atom)),
                None => return Err(Failure::Vacuous),
            },
            Head::Contradict => "its goals all hold".to_owned(),
            Head::Compute(..) | Head::Remove(_) => return Ok(()),
        };
        Err(Failure::False(fault))
    }

    /// Equal samples are one object, but a program's need not be, unless a goal says what `eq` or `ne` gives for them.
    fn may_be_twins(&self, a: Variable, b: Variable) -> bool {
        let rule = self.rule;
        let is_input = |variable| rule.atoms.iter().all(|atom| atom.result != Some(variable));
        let is_decided = |result| {
            (rule.goals.iter()).any(
                |goal| matches!(goal, Goal::Is(it, _) | Goal::Constant(it, true) if *it == result),
            )
        };
        let is_tied = rule
            .atoms
            .iter()
            .zip(&self.instance.meanings)
            .any(|(atom, meaning)| {
                matches!(meaning, Meaning::Prim(Prim::Int(IntOp::Eq | IntOp::Ne, _)))
                    && atom.key.contains(&a)
                    && atom.key.contains(&b)
                    && atom.result.is_some_and(is_decided)
            });
        let are_alike =
            matches!(self.values[a], Value::Is(Const::Data(_))) && self.values[a] == self.values[b];
        are_alike && a != b && is_input(a) && is_input(b) && !is_tied
    }

    /// An equation must keep a trap of its left side. Where some other matched term traps, the rule
    /// cannot fire.
    fn compare(
        &self,
        left: Variable,
        right: &Value,
        has_trap: bool,
        right_text: impl Fn() -> String,
    ) -> Result<(), Failure> {
        if self.values[left] == *right || has_trap && self.values[left] != Value::Trapped {
            return Ok(());
        }
        let (text, ours) = (&self.rule.variables[left].0, self.show(left));
        let (theirs, right_text) = (describe(right, self.instance.kinds[left]), right_text());
        Err(Failure::False(
            match theirs.strip_prefix("is ") == Some(&right_text) {
                true => format!("`{text}` {ours}, not {right_text}"),
                false => format!("`{text}` {ours}, but `{right_text}` {theirs}"),
            },
        ))
    }

    fn apply(&self, atom: usize) -> Result<Value, Unfit> {
        let (key, meaning) = (&self.rule.atoms[atom].key, self.instance.meanings[atom]);
        let Meaning::Prim(prim) = meaning else {
            return Err(Unfit::Shape);
        };
        if key.iter().any(|&it| self.values[it] == Value::Trapped) {
            return Ok(Value::Trapped);
        } else if let Prim::Int(op, _) = prim
            && self.bits < self.instance.bits()
        {
            let [a, b] = [0, 1].map(|place| self.integer(key[place]).ok_or(Unfit::Shape));
            let result = narrow(op, self.bits, a?, b?)?;
            return Ok(result.map_or(Value::Trapped, |n| Value::Is(Const::I64(n))));
        }
        let args =
            (key.iter().zip(meaning.signature().0)).map(|(&it, kind)| self.as_kind(it, kind));
        match prims::fold(prim, &args.collect::<Option<Vec<_>>>().ok_or(Unfit::Shape)?) {
            Folded::Value(it) => Ok(Value::Is(it.as_integer().map_or(it, Const::I64))),
            Folded::Undefined(_) => Ok(Value::Trapped),
            Folded::Stays => Err(Unfit::Shape),
        }
    }

    /// The lattices of integers take a block for an integer of which nothing is known, so it lies
    /// only within what allows the extremes.
    fn lies_within(&self, atom: usize, value: &Spelling) -> Option<bool> {
        let arguments = value.arguments.iter().map(|it| self.compute(it));
        let (name, arguments) = (&*value.name, &arguments.collect::<Option<Vec<_>>>()?);
        let key = self.rule.atoms[atom]
            .key
            .iter()
            .map(|&it| self.constant(it));
        let key = key.collect::<Option<Vec<_>>>()?;
        let min = -1 << (self.bits - 1);
        let ends = |place: usize| key[place].as_integer().map_or([min, !min], |n| [n; 2]);
        let holds = match self.instance.meanings[atom] {
            Meaning::Interval(_) => Interval::spelled(name, arguments)
                .map(|range| ends(0).iter().all(|&n| range.contains(n))),
            Meaning::Bits(_) => {
                Bits::spelled(name, arguments).map(|bits| ends(0).iter().all(|&n| bits.contains(n)))
            }
            Meaning::Order(_) => Order::spelled(name, arguments).map(|order| {
                let ([a, b], [c, d]) = (ends(0), ends(1));
                match key[0] == key[1] {
                    true => Order::EQ.implies(&order),
                    false => {
                        order == Order::NE || order.allows(a.cmp(&d)) && order.allows(b.cmp(&c))
                    }
                }
            }),
            Meaning::Tags => Tags::spelled(name, arguments).map(|tags| match key[0] {
                Const::Data(data) => Tags::block(data.tag().into()).implies(&tags),
                _ => tags.may_be_int(),
            }),
            Meaning::Prim(_) => None,
        };
        Some(holds == Some(true))
    }

    fn constant(&self, variable: Variable) -> Option<&Const> {
        match &self.values[variable] {
            Value::Is(constant) => Some(constant),
            _ => None,
        }
    }

    fn integer(&self, variable: Variable) -> Option<i64> {
        self.constant(variable)?.as_integer()
    }

    fn as_kind(&self, variable: Variable, kind: Kind) -> Option<Const> {
        match self.constant(variable)? {
            Const::I64(n) => Const::integer(kind, *n),
            other => Some(other.clone()),
        }
    }

    fn compute(&self, expression: &Expression) -> Option<i64> {
        expression.evaluate(self.bits, &|variable| self.integer(variable))
    }

    /// The source of an atom.
    fn term(&self, atom: usize) -> String {
        let (atom, variables) = (&self.rule.atoms[atom], &self.rule.variables);
        let key: Vec<&str> = atom.key.iter().map(|&it| &*variables[it].0).collect();
        format!("{}({})", atom.name, key.join(", "))
    }

    /// What a variable is in the last case, such as `is 3` or `traps`.
    pub fn show(&self, variable: Variable) -> String {
        describe(&self.values[variable], self.instance.kinds[variable])
    }
}

fn describe(value: &Value, kind: Kind) -> String {
    match value {
        Value::Is(Const::I64(n @ (0 | 1))) if kind == Kind::BOOL => format!("is {}", *n == 1),
        Value::Is(Const::I64(n)) => format!("is {n}"),
        Value::Is(other) => format!("is {other}"),
        Value::Trapped | Value::Unset => "traps".to_owned(),
    }
}

/// Why a primitive has neither a result nor a trap.
#[derive(Debug, PartialEq)]
enum Unfit {
    /// An operand has the wrong shape, which passes may assume never happens.
    Shape,
    /// A count is out of range at a narrow width, which tells nothing of the real ones.
    Shift,
}

/// An operation on integers of `bits` bits. `None` is a trap.
fn narrow(op: IntOp, bits: u32, a: i64, b: i64) -> Result<Option<i64>, Unfit> {
    let unsigned = |n: i64| n & ((1 << bits) - 1);
    let exact = match op {
        IntOp::Div | IntOp::Rem if b == 0 => return Ok(None),
        IntOp::Shl | IntOp::Shr | IntOp::Ushr if !(0..bits.into()).contains(&b) => {
            return Err(Unfit::Shift);
        }
        IntOp::Add => a + b,
        IntOp::Sub => a - b,
        IntOp::Mul => a * b,
        IntOp::Div => a / b,
        IntOp::Rem => a % b,
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a << b,
        IntOp::Shr => a >> b,
        IntOp::Ushr => unsigned(a) >> b,
        IntOp::Eq => (a == b).into(),
        IntOp::Ne => (a != b).into(),
        IntOp::Lt => (a < b).into(),
        IntOp::Le => (a <= b).into(),
        IntOp::Gt => (a > b).into(),
        IntOp::Ge => (a >= b).into(),
        IntOp::Ult => (unsigned(a) < unsigned(b)).into(),
    };
    Ok(Some(exact << (64 - bits) >> (64 - bits)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Width;
    use crate::text::prim_named;

    #[test]
    fn narrow_arithmetic_is_the_folders_at_32_bits() {
        let numbers = [i32::MIN, -77, -1, 0, 1, 5, 31, 46_341, i32::MAX];
        let names = "add sub mul div rem and or xor shl shr ushr eq ne lt le gt ge ult";
        for name in names.split(' ') {
            let Some(prim @ Prim::Int(op, Width::I32)) = prim_named(&format!("{name}.i32")) else {
                panic!("{name} is no operation");
            };
            for (a, b) in numbers.iter().flat_map(|&a| numbers.map(|b| (a, b))) {
                let folded = match prims::fold(prim, &[Const::I32(a), Const::I32(b)]) {
                    Folded::Value(constant) => constant.as_integer(),
                    _ => None,
                };
                match narrow(op, 32, a.into(), b.into()) {
                    Ok(result) => assert_eq!(result, folded, "{name}({a}, {b})"),
                    Err(_) => assert!(name.contains("sh") && !(0..32).contains(&b)),
                }
            }
        }
    }
}

//! From Lambda to the IR, as directly as `ocamlc` goes to bytecode.
//!
//! A method that returns an `Option` gives `None` when control does not get past what it translated.

mod bigarrays;
mod builder;
mod control;
mod linking;
mod operations;
mod recursion;
mod selectors;

use std::mem::{replace, take};

use ahash::AHashMap;

use super::lambda::{Expr, Id, Local, Unit};
use super::with_stack;
use crate::Error;
use crate::ir::{Boxed, Const, ContId, Function, Kind, Meta, Op, Operand, Prim, Stmt, Var};
use builder::{Builder, Label};
use linking::Linker;
pub(super) use linking::link;
use selectors::Selector;

const UNIT: Operand = Operand::Const(Const::Int(0));

/// The value of an expression. A number is put in its box only if something needs the box.
enum Value {
    Plain(Operand),
    Unboxed(Boxed, Operand),
}

/// What becomes of the value of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Return,
    Pass(Label),
    Discard(Label),
    Test { yes: Label, no: Label },
}

#[derive(Clone)]
enum Binding {
    Fixed(Operand),
    /// An index into [`Builder::mutables`].
    Mutable(usize),
}

struct Translator<'a> {
    units: &'a [Unit],
    /// The index of the unit that is being translated.
    current: usize,
    /// By unit and by variable.
    bindings: Vec<Vec<Binding>>,
    /// The label of each `catch` in scope, by its number.
    catches: AHashMap<u32, Label>,
    builder: Builder,
    /// The number of functions around the one that is being built.
    nesting: usize,
    linker: Linker,
    /// The one [`Meta::INTEGER`], which all marked bindings share.
    integer: Meta,
    /// The functions such as `max`, by their variables.
    selectors: AHashMap<Var, Selector>,
    error: Option<Error>,
}

impl<'a> Translator<'a> {
    fn unit(&self) -> &'a Unit {
        &self.units[self.current]
    }

    fn fail<T>(&mut self, cause: &str) -> Option<T> {
        let error = Error::new(None, format!("in the module {}: {cause}", self.unit().name));
        self.error.get_or_insert(error);
        None
    }

    fn define(&mut self, local: Local, value: Operand) {
        if let (Some(var), Some(name)) = (value.var(), &self.unit().names[local.index()]) {
            self.builder.vars.suggest_name(var, name);
        }
        self.bindings[self.current][local.index()] = Binding::Fixed(value);
    }

    /// Binds `local` to a new variable.
    fn declare(&mut self, local: Local) -> Var {
        let var = self.builder.value(None);
        self.define(local, var.into());
        var
    }

    fn value(&mut self, id: Id) -> Option<Operand> {
        let value = self.evaluate(id)?;
        Some(self.boxed(value))
    }

    fn values(&mut self, ids: &[Id]) -> Option<Vec<Operand>> {
        let mut values: Vec<_> = ids
            .iter()
            .rev()
            .map(|&id| self.value(id))
            .collect::<Option<_>>()?;
        values.reverse();
        Some(values)
    }

    fn boxed(&mut self, value: Value) -> Operand {
        match value {
            Value::Plain(value) => value,
            Value::Unboxed(boxed, number) => {
                self.builder
                    .bind(Kind::VALUE, Prim::Box(boxed), vec![number])
            }
        }
    }

    fn evaluate(&mut self, id: Id) -> Option<Value> {
        let depth = self.builder.mutables.len();
        let value = with_stack(|| self.prefix(id).and_then(|id| self.evaluate_last(id)))?;
        self.builder.mutables.truncate(depth);
        Some(value)
    }

    /// Runs the bindings and the steps that an expression starts with, and gives the rest of it.
    fn prefix(&mut self, mut id: Id) -> Option<Id> {
        loop {
            id = match self.unit()[id] {
                Expr::Seq(step, rest) => self.perform(step).map(|()| rest)?,
                Expr::LetRec { ref bindings, body } => self.letrec(bindings).map(|()| body)?,
                Expr::Let {
                    local,
                    is_mutable: true,
                    value,
                    body,
                } => {
                    let value = self.value(value)?;
                    self.bindings[self.current][local.index()] =
                        Binding::Mutable(self.builder.mutables.len());
                    self.builder.mutables.push((local, value));
                    body
                }
                Expr::Let {
                    local, value, body, ..
                } => {
                    if let Expr::Function { .. } = self.unit()[value] {
                        self.functions(&[(local, value)]);
                    } else {
                        let value = self.value(value)?;
                        self.keep(local, &value);
                        self.define(local, value);
                    }
                    body
                }
                _ => return Some(id),
            };
        }
    }

    /// Evaluates an expression for its effects.
    fn perform(&mut self, id: Id) -> Option<()> {
        let next = self.builder.label();
        self.deliver(id, Destination::Discard(next));
        self.builder.enter(next).map(drop)
    }

    fn evaluate_last(&mut self, id: Id) -> Option<Value> {
        Some(Value::Plain(match &self.unit()[id] {
            Expr::Local(local) => match &self.bindings[self.current][local.index()] {
                Binding::Fixed(value) => value.clone(),
                Binding::Mutable(slot) => self.builder.mutables[*slot].1.clone(),
            },
            Expr::Const(constant) => constant.clone().into(),
            Expr::Global(name) => self.exports(name)?,
            Expr::Function { .. } => {
                let var = self.builder.value(None);
                self.closures(vec![(var, id)]);
                var.into()
            }
            Expr::Apply { callee, args } => {
                let (values, mut callee) = (self.values(args)?, self.value(*callee)?);
                if let Some((selector, number)) = self.selector(&callee, args) {
                    return self.select(selector, number, &values).map(Value::Plain);
                }
                // Only code that cannot run calls a bool.
                if self.builder.vars.kind_of(&callee) == Kind::BOOL {
                    callee = UNIT;
                }
                self.builder.call(callee, values)
            }
            Expr::External { name, args } => {
                let args = self.values(args)?;
                self.builder
                    .call(Const::External(name.clone()).into(), args)
            }
            Expr::Operation(operation, args) => return self.operation(*operation, args),
            Expr::Bigarray(access, args) => return self.bigarray(*access, args),
            Expr::CopyRecord { record, .. } => {
                let record = self.value(*record)?;
                self.builder
                    .bind(Kind::VALUE, Prim::Op(Op::Duplicate), vec![record])
            }
            Expr::Assign(local, value) => {
                let Binding::Mutable(slot) = self.bindings[self.current][local.index()] else {
                    return self.fail("an immutable variable is assigned to");
                };
                self.builder.mutables[slot].1 = self.value(*value)?;
                UNIT
            }
            Expr::While {
                test,
                body,
                assigned,
            } => self.while_loop(*test, *body, assigned).map(|()| UNIT)?,
            &Expr::For {
                counter,
                first,
                last,
                is_upward,
                body,
                ref assigned,
            } => {
                let bounds = [self.value(first)?, self.value(last)?];
                self.for_loop(counter, bounds, is_upward, body, assigned)
                    .map(|()| UNIT)?
            }
            _ => {
                let next = self.builder.label();
                self.deliver(id, Destination::Pass(next));
                self.builder.enter(next)?.pop()?
            }
        }))
    }

    /// Ends the current path by sending a value on.
    fn send(&mut self, value: Value, destination: Destination) {
        if let Destination::Discard(next) = destination {
            return self.builder.jump(next, []);
        }
        let value = self.boxed(value);
        match destination {
            Destination::Pass(next) => self.builder.jump(next, [value]),
            Destination::Test { yes, no } => self.builder.branch(value, yes, no),
            _ => self.builder.go(ContId::RETURN, vec![value]),
        }
    }

    /// Binds functions that may refer to each other.
    fn functions(&mut self, bindings: &[(Local, Id)]) {
        let group = bindings
            .iter()
            .map(|&(local, id)| (self.declare(local), id))
            .collect();
        self.closures(group);
    }

    fn translate_group(&mut self, group: &[(Var, Id)]) -> Stmt {
        Stmt::Functions(
            group
                .iter()
                .filter_map(|&(var, id)| Some((var, self.function(var, id)?)))
                .collect(),
        )
    }

    fn function(&mut self, var: Var, id: Id) -> Option<Function> {
        let Expr::Function { params, body } = &self.unit()[id] else {
            unreachable!("groups hold only functions")
        };
        if self.nesting == Function::MAX_NESTING {
            return self.fail(&format!(
                "functions nest more than {} deep",
                Function::MAX_NESTING
            ));
        }
        let name = self
            .builder
            .vars
            .name(var)
            .cloned()
            .unwrap_or_else(|| "fun".into());
        let params = params.iter().map(|&param| self.declare(param)).collect();
        let inner = Builder::new(
            Function::new(name, params, vec![Kind::VALUE]),
            take(&mut self.builder.vars),
        );
        let outer = replace(&mut self.builder, inner);
        self.nesting += 1;
        self.deliver(*body, Destination::Return);
        self.nesting -= 1;
        let inner = replace(&mut self.builder, outer);
        self.builder.vars = inner.vars;
        Some(inner.function)
    }
}

//! Branches, handlers and loops.

use super::builder::Label;
use super::{Destination, Translator, UNIT};
use crate::ir::{Const, Data, IntOp, Kind, Let, Meta, Operand, Prim, Stmt, Width};
use crate::ocaml::lambda::{Expr, Id, Local, Switch};
use crate::ocaml::with_stack;

/// More strings than this are searched by halves, as in bytecode.
const STRINGS_TRIED_IN_TURN: usize = 8;

impl Translator<'_> {
    /// Evaluates an expression, and sends its value on along each path. No path is left open.
    pub(super) fn deliver(&mut self, id: Id, to: Destination) {
        with_stack(|| self.prefix(id).and_then(|id| self.deliver_last(id, to)));
    }

    fn deliver_last(&mut self, id: Id, to: Destination) -> Option<()> {
        match self.unit()[id] {
            Expr::If { test, yes, no } => {
                let arms = [yes, no].map(|arm| (self.builder.label(), arm));
                self.deliver(
                    test,
                    Destination::Test {
                        yes: arms[0].0,
                        no: arms[1].0,
                    },
                );
                self.arms(arms, to);
            }
            Expr::Switch(ref switch) => self.switch(switch, to)?,
            Expr::StringSwitch {
                on,
                ref cases,
                default,
            } => {
                let (on, otherwise) = (self.value(on)?, self.builder.label());
                self.search(&on, cases, default.map(|_| otherwise), to);
                self.arms(default.map(|arm| (otherwise, arm)), to);
            }
            Expr::Catch {
                body,
                number,
                ref params,
                handler,
            } => {
                let label = self.builder.label();
                let outer = self.catches.insert(number, label);
                self.deliver(body, to);
                match outer {
                    Some(outer) => self.catches.insert(number, outer),
                    None => self.catches.remove(&number),
                };
                self.handler(label, params, handler, to)?;
            }
            Expr::Exit { number, ref args } => {
                let args = self.values(args)?;
                match self.catches.get(&number) {
                    Some(&label) => self.builder.jump(label, args),
                    None => return self.fail("an `exit` has no `catch`"),
                }
            }
            Expr::Try {
                body,
                exception,
                handler,
            } => {
                let label = self.builder.label();
                let outer = self.builder.handler.replace(label);
                self.deliver(body, to);
                self.builder.handler = outer;
                self.handler(label, &[exception], handler, to)?;
            }
            Expr::Raise(exception) => {
                let exception = self.value(exception)?;
                self.builder.raise(exception);
            }
            _ => match (to, self.equality(id)) {
                (Destination::Test { yes, no }, Some((tested, n, is_equal))) => {
                    let (same, other) = if is_equal { (yes, no) } else { (no, yes) };
                    self.test_equality(tested, n, same, other)?;
                }
                _ => {
                    let value = self
                        .export(id, to)
                        .unwrap_or_else(|| self.evaluate_last(id))?;
                    self.send(value, to);
                }
            },
        }
        Some(())
    }

    /// What is compared, the integer, and whether it is `==`, if that or `!=` has a constant operand.
    fn equality(&self, id: Id) -> Option<(Id, i64, bool)> {
        let Expr::Operation(operation, args) = &self.unit()[id] else {
            return None;
        };
        let Prim::Int(op @ (IntOp::Eq | IntOp::Ne), Width::I63) = operation.prim else {
            return None;
        };
        [(args[0], args[1]), (args[1], args[0])]
            .into_iter()
            .find_map(|(tested, other)| match self.unit()[other] {
                Expr::Const(Const::Int(n)) => Some((tested, n, op == IntOp::Eq)),
                _ => None,
            })
    }

    fn test_equality(&mut self, tested: Id, n: i64, same: Label, other: Label) -> Option<()> {
        if n == 0 {
            self.deliver(
                tested,
                Destination::Test {
                    yes: other,
                    no: same,
                },
            );
        } else {
            let tested = self.value(tested)?;
            self.builder.switch(tested, vec![(n, same)], Some(other));
        }
        Some(())
    }

    fn arms(&mut self, arms: impl IntoIterator<Item = (Label, Id)>, to: Destination) {
        for (label, arm) in arms {
            self.handler(label, &[], arm, to);
        }
    }

    fn handler(&mut self, label: Label, params: &[Local], body: Id, to: Destination) -> Option<()> {
        for (&param, value) in params.iter().zip(self.builder.enter(label)?) {
            self.define(param, value);
        }
        self.deliver(body, to);
        Some(())
    }

    fn switch(&mut self, switch: &Switch, to: Destination) -> Option<()> {
        let on = self.value(switch.on)?;
        let (builder, mut arms) = (&mut self.builder, Vec::new());
        let mut label = |arm| {
            arms.push((builder.label(), arm));
            arms[arms.len() - 1].0
        };
        let [ints, tags] = [&switch.ints, &switch.tags].map(|cases| {
            cases
                .iter()
                .map(|&(key, arm)| (key, label(arm)))
                .collect::<Vec<_>>()
        });
        let default = switch.default.map(label);
        if tags.is_empty() {
            builder.switch(on, ints, default);
        } else {
            let block = builder.label();
            match default {
                None if ints.is_empty() => builder.jump(block, []),
                None => builder.switch(on.clone(), ints, Some(block)),
                Some(default) => {
                    let int = if ints.is_empty() {
                        default
                    } else {
                        builder.label()
                    };
                    let is_int = builder.vars.fresh(Kind::BOOL, None);
                    let mut test = Let::new(Some(is_int), Prim::IsInt, vec![on.clone()]);
                    if let Some(count) = switch.constants {
                        test.meta.set(Meta::CONSTANTS, &count.to_string());
                    }
                    builder.push(Stmt::Let(test));
                    builder.branch(is_int.into(), int, block);
                    if int != default {
                        builder.enter(int)?;
                        builder.switch(on.clone(), ints, Some(default));
                    }
                }
            }
            builder.enter(block)?;
            if let ([(_, only)], None) = (&tags[..], default) {
                builder.jump(*only, []);
            } else {
                let tag = builder.bind(Kind::VALUE, Prim::GetTag, vec![on]);
                builder.switch(tag, tags, default);
            }
        }
        self.arms(arms, to);
        Some(())
    }

    /// Looks for a string among ascending cases. With no default, one of them is sure to match.
    fn search(
        &mut self,
        on: &Operand,
        cases: &[(Vec<u8>, Id)],
        default: Option<Label>,
        to: Destination,
    ) {
        let operands =
            |key: &Vec<u8>| vec![on.clone(), Const::from(Data::Bytes(key.clone())).into()];
        match (cases, default) {
            ([], Some(default)) => self.builder.jump(default, []),
            ([], None) => self.builder.raise(UNIT),
            ([(_, only)], None) => self.deliver(*only, to),
            ([(key, arm), rest @ ..], _) if cases.len() <= STRINGS_TRIED_IN_TURN => {
                let (found, other) = (self.builder.label(), self.builder.label());
                let is_equal = self
                    .builder
                    .call_external("caml_string_equal", operands(key));
                self.builder.branch(is_equal, found, other);
                self.arms([(found, *arm)], to);
                self.builder.enter(other);
                self.search(on, rest, default, to);
            }
            _ => {
                let middle = cases.len() / 2;
                let [below, found, above] = [(); 3].map(|()| self.builder.label());
                let order = self
                    .builder
                    .call_external("caml_string_compare", operands(&cases[middle].0));
                self.builder
                    .switch(order, vec![(-1, below), (0, found)], Some(above));
                self.arms([(found, cases[middle].1)], to);
                for (label, half) in [(below, &cases[..middle]), (above, &cases[middle + 1..])] {
                    self.builder.enter(label);
                    self.search(on, half, default, to);
                }
            }
        }
    }

    pub(super) fn while_loop(&mut self, test: Id, body: Id, assigned: &[Local]) -> Option<()> {
        let (again, done) = (self.builder.label(), self.builder.label());
        let header = self.builder.start_loop(assigned, None);
        self.deliver(
            test,
            Destination::Test {
                yes: again,
                no: done,
            },
        );
        if self
            .builder
            .enter(again)
            .and_then(|_| self.perform(body))
            .is_some()
        {
            self.builder.repeat(&header, None);
        }
        self.builder.enter(done).map(drop)
    }

    /// The counter steps only while it is short of its last value, so it never overflows.
    pub(super) fn for_loop(
        &mut self,
        counter: Local,
        [first, last]: [Operand; 2],
        is_upward: bool,
        body: Id,
        assigned: &[Local],
    ) -> Option<()> {
        let (beyond, short, step) = if is_upward {
            (IntOp::Gt, IntOp::Lt, IntOp::Add)
        } else {
            (IntOp::Lt, IntOp::Gt, IntOp::Sub)
        };
        let [start, again, done] = [(); 3].map(|()| self.builder.label());
        let is_empty = self.integers(beyond, first.clone(), last.clone());
        self.builder.branch(is_empty, done, start);
        self.builder.enter(start)?;
        let counter = self.declare(counter);
        let header = self.builder.start_loop(assigned, Some((counter, first)));
        if self.perform(body).is_some() {
            let is_short = self.integers(short, counter.into(), last);
            self.builder.branch(is_short, again, done);
            self.builder.enter(again)?;
            let next = self.integers(step, counter.into(), Const::Int(1).into());
            self.builder.repeat(&header, Some(next));
        }
        self.builder.enter(done).map(drop)
    }
}

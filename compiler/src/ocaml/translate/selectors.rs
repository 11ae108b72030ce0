//! Expands the calls of functions such as `min` and `max`, on operands that the dump shows to be numbers.
//!
//! Such a function is polymorphic, so it calls the runtime to compare. The IR has no types for
//! parameters, so once it had been inlined, nothing might be left to show that this is needless.

use super::Translator;
use crate::ir::{Boxed, IntOp, Kind, Op, Operand, Prim, Var, comparison};
use crate::ocaml::lambda::{Expr, Id, Number};

/// A function of two parameters that compares them and gives one.
#[derive(Clone, Copy)]
pub(super) struct Selector {
    comparison: (IntOp, Op),
    /// The positions of the parameters: the two that are compared, and the results if true and if false.
    places: [usize; 4],
}

impl Translator<'_> {
    /// Remembers the function `id` if it is a selector.
    pub(super) fn note_selector(&mut self, var: Var, id: Id) -> Option<()> {
        let unit = self.unit();
        let Expr::Function { params, body } = &unit[id] else {
            return None;
        };
        let (2, &Expr::If { test, yes, no }) = (params.len(), &unit[*body]) else {
            return None;
        };
        let Expr::External { name, args } = &unit[test] else {
            return None;
        };
        let place = |id: Id| match unit[id] {
            Expr::Local(local) => params.iter().position(|&param| param == local),
            _ => None,
        };
        let &[left, right] = &args[..] else {
            return None;
        };
        let selector = Selector {
            comparison: comparison::specialised(name)?,
            places: [place(left)?, place(right)?, place(yes)?, place(no)?],
        };
        self.selectors.insert(var, selector);
        Some(())
    }

    /// The selector that a call applies to two numbers, and their type.
    pub(super) fn selector(&self, callee: &Operand, args: &[Id]) -> Option<(Selector, Number)> {
        let (selector, &[a, b]) = (*self.selectors.get(&callee.var()?)?, args) else {
            return None;
        };
        let [a, b] = [a, b].map(|arg| self.unit().numbers.get(&arg));
        Some((selector, *a.filter(|_| a == b)?))
    }

    pub(super) fn select(
        &mut self,
        selector: Selector,
        number: Number,
        args: &[Operand],
    ) -> Option<Operand> {
        let [left, right, if_true, if_false] = selector.places.map(|place| args[place].clone());
        let test = match number {
            Number::Integer => self.integers(selector.comparison.0, left, right),
            Number::Float => {
                let unbox = Prim::Unbox(Boxed::Float);
                let floats = [left, right].map(|it| self.builder.bind(Kind::F64, unbox, vec![it]));
                (self.builder).bind(Kind::BOOL, Prim::Op(selector.comparison.1), floats.into())
            }
        };
        let [yes, no, done] = [(); 3].map(|()| self.builder.label());
        self.builder.branch(test, yes, no);
        for (arm, result) in [(yes, if_true), (no, if_false)] {
            self.builder.enter(arm)?;
            self.builder.jump(done, [result]);
        }
        self.builder.enter(done)?.pop()
    }
}

//! What is known of functions, and which calls to inline.

use std::rc::Rc;

use trielog_typing::Id;

use super::{Frame, Point, Simplifier, Target, Value, higher_order};
use crate::Error;
use crate::analysis::Callee;
use crate::ir::{Function, Vars};

/// How deep inlining may go, in all and for functions that are copied.
pub(super) const MOST_DEPTH: usize = 48;
const MOST_COPY_DEPTH: usize = 8;
/// A body no larger than this, plus its arguments, is no larger than a call.
const CALL_SIZE: usize = 3;
/// A function that is given a known function may be this many times larger than the budget.
const HIGHER_ORDER_BONUS: usize = 3;

pub(super) struct Known {
    pub arity: usize,
    /// Its simplified form, if that may be inlined.
    body: Option<Rc<Function>>,
    size: usize,
    is_used_once: bool,
    pub is_curried: bool,
    /// If it is recursive, the places of the parameters to which its body is specialised.
    steady: Vec<usize>,
}

impl Known {
    pub fn opaque(function: &Function, vars: &Vars) -> Self {
        Self {
            arity: function.params().len(),
            body: None,
            size: 0,
            is_used_once: false,
            is_curried: function.is_curried(vars),
            steady: Vec::new(),
        }
    }
}

impl Simplifier<'_> {
    pub(super) fn is_called_once(&self, callee: &Callee) -> bool {
        self.options.inline_budget > 0
            && self
                .calls
                .get(callee)
                .is_some_and(|usage| usage.uses == 1 && usage.is_only_called())
    }

    /// Keeps a simplified function for inlining, if it is small, or has one use and `may_move` there.
    pub(super) fn learn(&mut self, id: Id, callee: &Callee, function: &Function, may_move: bool) {
        let (size, is_used_once) = (function.size(), may_move && self.is_called_once(callee));
        if is_used_once
            || size
                <= self
                    .options
                    .inline_budget
                    .saturating_mul(HIGHER_ORDER_BONUS)
        {
            let mut is_recursive = false;
            function.for_each_operand(&mut |operand| {
                is_recursive |= Callee::of(operand).as_ref() == Some(callee)
            });
            let (mut body, mut steady) = (
                (!is_recursive).then(|| Rc::new(function.clone())),
                Vec::new(),
            );
            if is_recursive {
                steady = higher_order::steady_functions(callee, function);
                body = (!steady.is_empty())
                    .then(|| Rc::new(higher_order::wrapper(callee, function, &steady, self.vars)));
            }
            self.functions.insert(
                id,
                Known {
                    body,
                    size,
                    is_used_once: is_used_once && !is_recursive,
                    steady,
                    ..Known::opaque(function, self.vars)
                },
            );
        }
    }

    pub(super) fn choose_to_inline(
        &mut self,
        point: &Point,
        id: Id,
        args: &[Value],
    ) -> Option<Rc<Function>> {
        let is_function = |arg: &Value| self.functions.contains_key(&point.env.preferred(arg.id));
        let (takes_function, steady) = (
            args.iter().any(is_function),
            &self.functions.get(&id)?.steady,
        );
        if !steady.is_empty() && !steady.iter().any(|&place| is_function(&args[place])) {
            return None;
        }
        let most = self
            .options
            .inline_budget
            .saturating_mul(if takes_function {
                HIGHER_ORDER_BONUS
            } else {
                1
            });
        let known = self
            .functions
            .get_mut(&id)
            .filter(|_| self.inlining.len() < MOST_DEPTH && !self.inlining.contains(&id))?;
        if known.is_used_once {
            return known.body.take();
        }
        let cost = known.size.saturating_sub(CALL_SIZE + args.len());
        let copies = self
            .inlining
            .iter()
            .filter(|&&outer| outer != Id::int(0))
            .count();
        let body = known
            .body
            .clone()
            .filter(|_| known.size <= most && cost <= self.growth && copies < MOST_COPY_DEPTH)?;
        self.growth -= cost;
        Some(body)
    }

    /// `id` is 0 for a function that is moved here, and so cannot be met again.
    pub(super) fn inline<'f>(
        &mut self,
        id: Id,
        body: &'f Function,
        frame: &mut Frame<'f>,
        point: Point,
        args: &[Value],
        exits: [Target; 2],
    ) -> Result<(), Error> {
        self.rewrites += 1;
        self.wants_round = true;
        self.inlining.push(id);
        self.walk(
            body,
            frame,
            point,
            &args.iter().map(|arg| arg.id).collect::<Vec<_>>(),
            exits,
        )?;
        self.inlining.pop();
        Ok(())
    }
}

//! The inliner: what is known of functions, and which calls to replace by their callee's body.
//!
//! To inline is to walk the callee's body at the call, in the caller's environment. So the copy is
//! simplified as it is written, and the arms that the arguments rule out are never copied.
//!
//! - A function with a single call is *moved* there, whatever its size.
//! - A function within the inlining budget is *copied*, as far as [`Growth`](super::growth::Growth) allows.
//! - A *functor* is copied into `main` whatever the budget, if its argument is a module of known functions.
//!   The functions that it defines then call those directly, and the unused ones go.
//! - A directly recursive function is never inlined, but may be specialised (`higher_order`).
//!
//! Recursion through a closure or a record shows only during the walk, when a call turns out to be one that
//! is already being inlined. That call is marked `noinline`, so that later rounds and runs leave it too.

use std::rc::Rc;

use trielog_typing::Id;

use super::{Frame, Point, Simplifier, Target, Value, higher_order};
use crate::Error;
use crate::analysis::Callee;
use crate::edit::Signature;
use crate::ir::{ContId, Exit, Function, Meta, Operand, Vars, lets};

/// How deep inlined calls may nest.
pub(super) const MAX_DEPTH: usize = 48;
/// The depth of nesting from which callees are no longer copied, though they may still be moved.
const MAX_COPY_DEPTH: usize = 8;
/// The size of a call without its arguments. Inlining saves this much, so it is not charged as growth.
const CALL_SIZE: usize = 3;
/// The budget is multiplied by this if an argument is a known function, whose calls then become direct,
/// or a constant that decides the callee's first switch.
const HIGHER_ORDER_BONUS: usize = 3;

/// The largest functor that is copied, and how many fields of its argument are searched for a function.
const MAX_FUNCTOR_SIZE: usize = 4000;
const MODULE_FIELDS: u64 = 4;

/// What is known of a function.
pub(super) struct Known {
    pub signature: Signature,
    /// Its simplified form, if that may be inlined.
    body: Option<Rc<Function>>,
    size: usize,
    is_used_once: bool,
    /// If it is recursive, its [static function parameters](higher_order::steady_functions). `body` is
    /// then a [wrapper](higher_order::wrapper).
    steady: Vec<usize>,
    /// The parameter that alone decides its first switch.
    decisive: Option<usize>,
    is_functor: bool,
}

/// A call whose callee's body is being walked.
#[derive(PartialEq)]
pub(super) struct Inlining {
    /// `None` for a local function that is visited only at its one call.
    callee: Option<Id>,
    /// For each argument, the function that it is known to be.
    functions: Vec<Option<Id>>,
}

impl Known {
    /// A function that can be called directly, but not inlined.
    pub fn opaque(function: &Function, vars: &Vars) -> Self {
        Self {
            signature: Signature::of(function, vars),
            body: None,
            size: 0,
            is_used_once: false,
            steady: Vec::new(),
            decisive: None,
            is_functor: false,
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

    /// Keeps a simplified function for inlining if it is small, or if it is to move to its only call.
    pub(super) fn learn(
        &mut self,
        id: Id,
        callee: &Callee,
        function: &Function,
        is_used_once: bool,
    ) {
        let size = function.size();
        let is_functor = size <= MAX_FUNCTOR_SIZE && is_like_functor(function);
        if is_used_once
            || is_functor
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
                    decisive: decisive_parameter(function),
                    is_functor: is_functor && !is_recursive,
                    ..Known::opaque(function, self.vars)
                },
            );
        }
    }

    /// The body to inline at a call of the function `id` with its exact arity, if that is worthwhile.
    pub(super) fn choose_to_inline(
        &mut self,
        point: &Point,
        id: Id,
        args: &[Value],
    ) -> Option<Rc<Function>> {
        let call = self.describe_call(Some(id), point, args);
        let is_in_main = self.out.function.is_main();
        let applies_functor = self.functions.get(&id)?.is_functor
            && is_in_main
            && args.iter().any(|arg| self.is_known_module(point, arg.id));
        let known = self.functions.get_mut(&id)?;
        let is_function = |&place: &usize| call.functions[place].is_some();
        if known.body.is_none() || !known.steady.is_empty() && !known.steady.iter().any(is_function)
        {
            return None;
        }
        let copies = || self.inlining.iter().filter_map(|outer| outer.callee);
        let may_nest = self.inlining.len() < MAX_DEPTH && copies().all(|outer| outer != id);
        if known.is_used_once {
            let body = known.body.take_if(|_| may_nest)?;
            self.growth.absorb(&body);
            self.moves += 1;
            return Some(body);
        }
        if applies_functor && may_nest && self.growth.take_for_functor(known.size) {
            return known.body.clone();
        }
        let is_decided =
            (known.decisive).is_some_and(|at| point.env.constant(args[at].id).is_some());
        let bonus = if is_decided || call.functions.iter().any(Option::is_some) {
            HIGHER_ORDER_BONUS
        } else {
            1
        };
        if known.size > self.options.inline_budget.saturating_mul(bonus) {
            return None;
        }
        let cost = known.size.saturating_sub(CALL_SIZE + args.len());
        if bonus == 1 && cost > self.growth.most_for_plain_copy(is_in_main) {
            return None;
        }
        // The same callee with the same functions as arguments is recursion, perhaps through a closure or
        // a record. With other functions it is only a nested use, such as `iter` within `iter`.
        let is_recursive = self.inlining.contains(&call);
        let is_cut_off = copies().count() >= MAX_COPY_DEPTH || !self.growth.function_allows(cost);
        // A later round starts with nothing being inlined. Without a mark, it would unroll further from here.
        let meta = &mut self.out.function[point.at].exit_meta;
        if is_recursive || is_cut_off {
            meta.set(Meta::NOINLINE, "");
        }
        if !may_nest || meta.has(Meta::NOINLINE) || !self.growth.allows(cost) {
            return None;
        }
        self.growth.charge(cost);
        known.body.clone()
    }

    /// Whether `id` is a block that starts with a known function.
    fn is_known_module(&self, Point { env, .. }: &Point, id: Id) -> bool {
        let mut fields =
            (0..MODULE_FIELDS).filter_map(|at| env.get(self.theory.field, [id, Id::opaque(at)]));
        fields.any(|field| self.functions.contains_key(&env.preferred(field)))
    }

    fn describe_call(&self, callee: Option<Id>, point: &Point, args: &[Value]) -> Inlining {
        let function = |arg: &Value| {
            Some(point.env.preferred(arg.id)).filter(|id| self.functions.contains_key(id))
        };
        Inlining {
            callee,
            functions: args.iter().map(function).collect(),
        }
    }

    /// Walks `body` in place of a call, with its returns and raises sent to `exits`.
    pub(super) fn inline<'f>(
        &mut self,
        callee: Option<Id>,
        body: &'f Function,
        frame: &mut Frame<'f>,
        point: Point,
        args: &[Value],
        exits: [Target; 2],
    ) -> Result<(), Error> {
        self.rewrites += 1;
        let call = self.describe_call(callee, &point, args);
        // The copy is simplified as it is written, so only closures leave much for another round.
        self.wants_round |= self.growth.is_cheap_to_walk()
            || call.functions.iter().any(Option::is_some)
            || body.locals().next().is_some();
        self.inlining.push(call);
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

/// Whether it takes one or two values and defines several functions, as an OCaml functor does.
fn is_like_functor(function: &Function) -> bool {
    function.params().len() <= 2 && function.locals().nth(2).is_some()
}

/// The position of the parameter from which, with constants alone, the entry computes what it switches on.
fn decisive_parameter(function: &Function) -> Option<usize> {
    let entry = &function[ContId::ENTRY];
    let Exit::Switch { on, .. } = &entry.exit else {
        return None;
    };
    let mut source = on.var()?;
    for binding in lets(&entry.body).rev() {
        if binding.var == Some(source) {
            let mut inputs = binding.args.iter().filter_map(Operand::var);
            source = (inputs.next()).filter(|_| inputs.next().is_none() && binding.is_total())?;
        }
    }
    entry.params.iter().position(|&param| param == source)
}

//! Limits on the code that inlining and jump threading copy.
//!
//! One run of the simplifier may add half the size of the program to the program, and the size of
//! each function to that function. With only the first limit, one small function could use up the
//! whole program's budget.

use ahash::AHashMap;

use crate::analysis::Callee;
use crate::ir::{Function, Program};

/// What the program may add beyond half its size, in multiples of the inlining budget. Without this
/// allowance, a small program could inline nothing.
const PROGRAM_SPARE: usize = 4;
/// What a function may add beyond its own size, in the same unit.
const FUNCTION_SPARE: usize = 8;
/// What copies of functors may add, in the same unit: this much, and one more for each [`FUNCTOR_SHARE`] of
/// the program's size.
const FUNCTOR_SPARE: usize = 64;
const FUNCTOR_SHARE: usize = 100;
/// A function with more handlers is not walked again just because a small call was inlined in it.
const CHEAP_HANDLERS: usize = 100;

/// The remaining budgets, which last for all rounds of a run.
pub(super) struct Growth {
    /// Whether the program is [large](Program::is_large).
    pub is_frugal: bool,
    program: usize,
    /// What is left for copies of functors. Most of such a copy is dead, so they have a budget of their own.
    functors: usize,
    function_spare: usize,
    /// The budgets of the function that is being written and of those around it. A copy is charged to all.
    open: Vec<usize>,
    /// The number of handlers in each of those.
    handlers: Vec<usize>,
    /// What the finished functions have left for the next round.
    closed: AHashMap<Callee, usize>,
}

impl Growth {
    pub fn new(program: &Program, inline_budget: usize) -> Self {
        Self {
            is_frugal: program.is_large(),
            program: inline_budget
                .saturating_mul(PROGRAM_SPARE)
                .saturating_add(program.size() / 2),
            functors: inline_budget.saturating_mul(FUNCTOR_SPARE + program.size() / FUNCTOR_SHARE),
            function_spare: inline_budget.saturating_mul(FUNCTION_SPARE),
            open: Vec::new(),
            handlers: Vec::new(),
            closed: AHashMap::new(),
        }
    }

    /// Starts charging copies to a function, by its name in the input of the round.
    pub fn enter(&mut self, old: &Callee, function: &Function) {
        self.handlers.push(function.conts.len());
        let left = self.closed.get(old).copied();
        self.open
            .push(left.unwrap_or_else(|| self.function_spare.saturating_add(function.size())));
    }

    /// Ends the last [`Self::enter`], with the function's name in the output of the round.
    pub fn leave(&mut self, new: Callee) {
        self.handlers.pop();
        self.closed.extend(self.open.pop().map(|left| (new, left)));
    }

    /// Raises the open budgets by the size of a function that is moved in, since it brings calls of its own.
    pub fn absorb(&mut self, moved: &Function) {
        let size = moved.size();
        self.open
            .iter_mut()
            .for_each(|left| *left = left.saturating_add(size));
    }

    /// Whether the current function is worth another walk for a small gain.
    pub fn is_cheap_to_walk(&self) -> bool {
        !self.is_frugal && self.handlers.last() <= Some(&CHEAP_HANDLERS)
    }

    /// The most that a copy may add if it saves only the call. A large program would otherwise spend all
    /// its budget on such copies in its first modules. Its `main` mostly initialises them, and runs once.
    pub fn most_for_plain_copy(&self, is_in_main: bool) -> usize {
        match (self.is_frugal, is_in_main) {
            (false, _) => usize::MAX,
            (true, false) => 20,
            (true, true) => 2,
        }
    }

    /// Charges the copy of a functor, if that is allowed.
    pub fn take_for_functor(&mut self, size: usize) -> bool {
        let left = self.functors.checked_sub(size);
        self.functors = left.unwrap_or(self.functors);
        left.is_some()
    }

    pub fn allows(&self, size: usize) -> bool {
        size <= self.program && self.function_allows(size)
    }

    pub fn function_allows(&self, size: usize) -> bool {
        self.open.iter().all(|&left| size <= left)
    }

    /// Charges a copy that it [allows](Self::allows).
    pub fn charge(&mut self, size: usize) {
        self.program -= size;
        self.open.iter_mut().for_each(|left| *left -= size);
    }
}

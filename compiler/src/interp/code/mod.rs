//! The register code.
//!
//! The stack starts with the constants and the static variables. A frame holds the variables in
//! scope, in the order of their binding, and a callee's frame starts where those end. Results and
//! exceptions arrive at the start of the callee's frame.

mod instr;

pub(super) use self::instr::{Instr, List, Slot, Target, Ways};
use crate::ir::{Dialect, Kind, Meta, Prim};

/// Where [`Instr::Halt`] is returned to.
pub(super) const HALT: u32 = 1;
/// Where [`Instr::Resume`] is returned to.
pub(super) const RESUME: u32 = 2;
/// No handler, or the empty scope.
pub(super) const NONE: u32 = u32::MAX;

/// The signature of a function on `count` values that gives one. Others have higher numbers.
pub(super) const fn curried_signature(count: u32) -> u32 {
    count
}

/// The least signature that is not [curried](curried_signature).
pub(super) const UNCURRIED: u32 = 1 << 31;

/// What is known about the frame just after an instruction.
#[derive(Clone, Debug)]
pub(super) struct Site {
    /// The innermost of the [`Code::roots`] in scope.
    pub scope: u32,
    /// No instruction before this one can run again in the frame.
    pub horizon: u32,
    /// Where an exception from this call goes.
    pub handler: Target,
    /// The start of the callee's frame.
    pub top: u32,
    pub meta: Meta,
}

/// A slot that may hold an object.
#[derive(Clone, Copy, Debug)]
pub(super) struct Root {
    pub offset: u32,
    pub last_use: u32,
    /// The next one out.
    pub outer: u32,
}

/// A function. Its closures hold `traced` words that may be objects, and then the others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Routine {
    pub entry: u32,
    pub signature: u32,
    pub traced: u32,
}

/// The first word of a closure.
pub(super) fn closure_word(routine: u32, traced: u32) -> u64 {
    u64::from(routine) << 32 | u64::from(traced)
}

/// The index of the routine in such a word.
#[inline(always)]
pub(super) fn routine_of(word: u64) -> usize {
    (word >> 32) as usize
}

/// Closures that are made together, in consecutive slots, and may hold each other.
#[derive(Debug)]
pub(super) struct Group {
    pub members: Vec<(u32, List)>,
    /// The size of the one block that OCaml makes for them.
    pub words: u64,
}

/// The arms of a switch.
#[derive(Debug)]
pub(super) struct Table {
    /// Those for the keys 0, 1, 2 and so on.
    pub dense: Vec<Target>,
    /// The others, ascending.
    pub sparse: Vec<(i64, Target)>,
    pub default: Target,
    /// 1 if keys are held doubled.
    pub shift: u32,
}

impl Table {
    #[inline(always)]
    pub fn target(&self, word: u64) -> Target {
        // An object is odd, and so is rotated out of range.
        match self.dense.get(word.rotate_right(self.shift) as usize) {
            Some(&target) => target,
            None => self.search(word as i64),
        }
    }

    fn search(&self, word: i64) -> Target {
        let found = self
            .sparse
            .binary_search_by_key(&word, |&(key, _)| key << self.shift);
        found.map_or(self.default, |index| self.sparse[index].1)
    }
}

/// A whole program.
#[derive(Debug, Default)]
pub(super) struct Code {
    pub instrs: Vec<Instr>,
    /// One for each instruction.
    pub sites: Vec<Site>,
    pub operands: Vec<Slot>,
    pub roots: Vec<Root>,
    pub routines: Vec<Routine>,
    pub groups: Vec<Group>,
    pub tables: Vec<Table>,
    pub slow_prims: Vec<(Prim, Vec<Kind>)>,
    pub messages: Vec<String>,
    /// The first words of the stack.
    pub statics: Vec<u64>,
    /// Those that may hold objects. OCaml's predefined exceptions come first.
    pub static_roots: Vec<u32>,
    /// The size of the largest frame, with the arguments of its calls.
    pub headroom: u32,
    pub main: u32,
    pub dialect: Dialect,
}

impl Code {
    #[inline(always)]
    pub fn list(&self, list: List) -> &[Slot] {
        &self.operands[list.start as usize..list.end as usize]
    }
}

//! The instructions and their operands.

use trielog_runtime::heap::Shape;
use trielog_runtime::ocaml::External;

use crate::ir::{IntOp, Width};

/// Where an operand is. The mask keeps or drops the frame's base, so reading it takes no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    mask: u32,
    pub offset: u32,
}

impl Slot {
    pub fn local(offset: u32) -> Self {
        Self { mask: !0, offset }
    }

    pub fn fixed(offset: u32) -> Self {
        Self { mask: 0, offset }
    }

    pub fn is_local(self) -> bool {
        self.mask != 0
    }

    #[inline(always)]
    pub fn index(self, base: u32) -> usize {
        (base & self.mask).wrapping_add(self.offset) as usize
    }
}

/// A run of [`Code::operands`](super::Code::operands).
#[derive(Clone, Copy, Debug)]
pub(crate) struct List {
    pub start: u32,
    pub end: u32,
}

/// A label while a function is translated, and then an index into [`Code::instrs`](super::Code::instrs).
pub(crate) type Target = u32;

/// The arms of a two-way switch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ways {
    pub yes: Target,
    pub no: Target,
    pub cost: u32,
}

/// `to` and `top` are offsets in the frame. A transfer of control pays the `cost` of its whole
/// continuation. An operand with a bit of `guard` is an object where an integer must be.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Instr {
    Move {
        to: u32,
        a: Slot,
    },
    SetStatic {
        index: u32,
        a: Slot,
    },
    Add {
        guard: u8,
        to: u32,
        a: Slot,
        b: Slot,
    },
    Sub {
        guard: u8,
        to: u32,
        a: Slot,
        b: Slot,
    },
    Int63 {
        op: IntOp,
        to: u32,
        a: Slot,
        b: Slot,
    },
    Int {
        op: IntOp,
        width: Width,
        to: u32,
        a: Slot,
        b: Slot,
    },
    Word {
        guard: u8,
        to: u32,
        a: Slot,
        b: Slot,
        apply: fn(u64, u64) -> u64,
    },
    IsInt {
        to: u32,
        a: Slot,
    },
    GetTag {
        to: u32,
        a: Slot,
    },
    Field {
        to: u32,
        a: Slot,
        index: u32,
    },
    SetField {
        a: Slot,
        index: u32,
        b: Slot,
    },
    Length {
        to: u32,
        a: Slot,
    },
    Get {
        to: u32,
        a: Slot,
        b: Slot,
    },
    Set {
        a: Slot,
        b: Slot,
        c: Slot,
    },
    GetAny {
        to: u32,
        a: Slot,
        b: Slot,
    },
    SetAny {
        a: Slot,
        b: Slot,
        c: Slot,
    },
    GetFloat {
        to: u32,
        a: Slot,
        b: Slot,
    },
    SetFloat {
        a: Slot,
        b: Slot,
        c: Slot,
    },
    BytesLength {
        to: u32,
        a: Slot,
    },
    GetByte {
        to: u32,
        a: Slot,
        b: Slot,
    },
    SetByte {
        a: Slot,
        b: Slot,
        c: Slot,
    },
    Box {
        shape: Shape,
        to: u32,
        a: Slot,
    },
    Unbox {
        shape: Shape,
        to: u32,
        a: Slot,
    },
    Pair {
        tag: u8,
        to: u32,
        a: Slot,
        b: Slot,
    },
    Block {
        tag: u8,
        to: u32,
        args: List,
    },
    Closures {
        to: u32,
        group: u32,
    },
    /// Copies the closure that was called, and then what it holds, into the frame.
    Unpack {
        to: u32,
        count: u32,
    },
    /// Any other primitive, from [`Code::slow_prims`].
    Slow {
        to: u32,
        index: u32,
        args: List,
    },
    /// Traps if a flag says that a variable is unset.
    CheckSet {
        a: Slot,
    },
    /// Uses fuel without counting, so that a cycle of free exits ends too.
    Burn,
    Goto {
        target: Target,
        cost: u32,
    },
    Jump {
        to: u32,
        args: List,
        target: Target,
        cost: u32,
    },
    IfEq {
        a: Slot,
        b: Slot,
        ways: Ways,
    },
    IfLt {
        guard: u8,
        a: Slot,
        b: Slot,
        ways: Ways,
    },
    IfUlt {
        guard: u8,
        a: Slot,
        b: Slot,
        ways: Ways,
    },
    IfInt {
        a: Slot,
        ways: Ways,
    },
    Switch {
        on_tag: bool,
        a: Slot,
        table: u32,
        cost: u32,
    },
    Call {
        top: u32,
        args: List,
        closure: Slot,
        routine: u32,
        cost: u32,
    },
    TailCall {
        args: List,
        closure: Slot,
        routine: u32,
        cost: u32,
    },
    /// A call of an unknown function, which is checked against the `signature`.
    Apply {
        is_tail: bool,
        top: u32,
        args: List,
        closure: Slot,
        signature: u32,
        cost: u32,
    },
    External {
        top: u32,
        args: List,
        cost: u32,
        external: &'static External,
    },
    Return {
        a: Slot,
        cost: u32,
    },
    ReturnAll {
        args: List,
        cost: u32,
    },
    Raise {
        a: Slot,
        cost: u32,
    },
    /// Traps with one of [`Code::messages`].
    Trap {
        message: u32,
    },
    /// Applies a result to the arguments that were left over, which are its frame after their count.
    Resume,
    Halt,
}

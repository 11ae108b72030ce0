//! What the optimised program is to run on, which decides costs and the last passes.

use std::fmt;

use crate::analysis::has_bril_types;
use crate::ir::{Dialect, Program};

/// The machine whose costs the passes minimise. It never affects what a program means.
///
/// A new target is a variant here, its costs, and passes that are [limited to
/// it](crate::pipeline::Pass::for_target) in the pipeline `finish`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Bril text. A constant, a copy and a `jmp` each cost an instruction. Falling through and
    /// passing an argument are free.
    Bril,
    /// The IR, as [`interp`](crate::interp) runs it. Each binding and exit costs an instruction.
    /// Constants and the arguments of edges are free.
    Interpreter,
    /// Machine code, as `trielogc build` makes it. Jumps are nearly free. Calls and allocations cost, and so does size.
    Native,
}

/// How much code growth is worth its gain on a target, in bindings and exits.
pub(crate) struct Costs {
    /// What unrolling one loop may add, after folding.
    pub unrolled_loop: usize,
    /// What unrolling may add in all, beyond half the size of the program.
    pub unrolled_spare: usize,
    /// The longest tail that is copied to save a jump that runs at most once per call.
    pub cold_tail: usize,
    /// The longest tail that is copied to save a jump in a loop.
    pub hot_tail: usize,
}

impl Target {
    /// The `wanted` target, or else the dialect's own. A program with data that Bril has no
    /// types for can only be interpreted.
    pub(crate) fn choose(program: &Program, wanted: Option<Self>) -> Self {
        let wanted = wanted.unwrap_or(match program.dialect {
            Dialect::Bril => Self::Bril,
            Dialect::Ocaml => Self::Interpreter,
        });
        match wanted {
            Self::Bril if !has_bril_types(program) => Self::Interpreter,
            wanted => wanted,
        }
    }

    pub(crate) fn costs(self) -> Costs {
        match self {
            // Bril has no bounds checks for unrolling to remove, so unrolling gains less.
            Self::Bril => Costs {
                unrolled_loop: 128,
                unrolled_spare: 64,
                cold_tail: 8,
                hot_tail: 20,
            },
            // No jump is worth a copy, and an unrolled loop gains only what folds in it.
            Self::Native => Costs {
                unrolled_loop: 128,
                unrolled_spare: 256,
                cold_tail: 0,
                hot_tail: 0,
            },
            Self::Interpreter => Costs {
                unrolled_loop: 256,
                unrolled_spare: 512,
                cold_tail: 4,
                hot_tail: 10,
            },
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bril => "bril",
            Self::Interpreter => "interpreter",
            Self::Native => "native",
        })
    }
}

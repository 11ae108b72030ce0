//! The reference interpreter.
//!
//! A program is translated to a register code on untyped words, and run on a stack of the interpreter's
//! own, with the heap and the externals of `trielog-runtime`. So no program's recursion uses Rust's stack.

mod apply;
mod code;
mod collect;
mod execute;
mod machine;
mod slow_prims;
mod translate;

use std::ffi::OsString;
use std::io::{BufWriter, Write};

use trielog_runtime::heap::Heap;
use trielog_runtime::{Step, Stop, trap};

use crate::Error;
use crate::ir::{Dialect, Program};

/// The most words that may be live.
const MAX_LIVE_WORDS: usize = 1 << 28;

/// The settings of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOptions {
    /// The command line: the arguments of `main`, or `Sys.argv` from 1 on if it takes none.
    pub args: Vec<OsString>,
    /// The most instructions to execute. It is checked at each transfer of control.
    pub fuel: Option<u64>,
    /// Whether the output is the process's stdout, so that the program can seek in it.
    pub(crate) writes_to_stdout: bool,
}

/// What a run did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it stopped.
    pub ending: Ending,
    /// Its work.
    pub counters: Counters,
}

/// Why a run stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// `main` returned, which is status 0, or the program asked to exit.
    Exit(i32),
    /// `main` raised this exception, shown as OCaml shows it.
    Uncaught(String),
    /// It did something undefined, had wrong arguments, or could not write its output.
    Trap(Error),
    /// It used up [its fuel](RunOptions::fuel).
    OutOfFuel,
}

impl Ending {
    /// The exit status, which is 2 for any failure.
    pub fn status(&self) -> i32 {
        match self {
            Self::Exit(status) => *status,
            _ => 2,
        }
    }
}

/// The work of a run. After a trap, the bindings since the last transfer of control are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Bindings, with one for each local function, and exits that are not [free](crate::ir::Meta::FREE).
    pub instructions: u64,
    /// Switches.
    pub branches: u64,
    /// Blocks, boxes, closures and Bril's regions.
    pub allocations: u64,
    /// Their size as OCaml would lay them out, with headers.
    pub allocated_words: u64,
}

/// Runs a program that has been verified. Its standard output goes to `out`.
///
/// OCaml's runtime also reaches the process's other streams, its environment and its files.
pub fn run(program: &Program, options: &RunOptions, out: &mut dyn Write) -> Outcome {
    let mut out = BufWriter::new(out);
    let mut outcome = start(program, options, &mut out).unwrap_or_else(|error| Outcome {
        ending: Ending::Trap(error),
        counters: Counters::default(),
    });
    if let (Err(error), Ending::Exit(_)) = (out.flush(), &outcome.ending) {
        outcome.ending = Ending::Trap(Error::new(None, format!("cannot write: {error}")));
    }
    outcome
}

/// Whether the runtime has the external `name`. A run that calls any other traps.
#[cfg(feature = "cli")]
pub(crate) fn has_external(name: &str) -> bool {
    trielog_runtime::ocaml::external(name).is_some()
}

fn start(program: &Program, options: &RunOptions, out: &mut dyn Write) -> Result<Outcome, Error> {
    let main = program.main()?;
    // SAFETY: in a verified program only values are taken for objects, and the machine reports every root.
    #[allow(unsafe_code)]
    let heap = unsafe { Heap::new(MAX_LIVE_WORDS) };
    let heap = heap.map_err(|cause| Error::new(None, format!("cannot reserve a heap: {cause}")))?;
    let (code, heap) = translate::program(program, heap);
    let mut machine = machine::Machine::new(&code, heap, options, out);
    let kinds: Vec<_> = (main.params().iter())
        .map(|&param| program.vars.kind(param))
        .collect();
    let args = machine
        .runtime
        .arguments(&kinds, code.dialect != Dialect::Bril);
    Ok(machine.run(&args.map_err(|cause| Error::new(main.meta.location(), cause))?))
}

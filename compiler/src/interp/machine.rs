//! The state of a run, and all that happens outside the loop over instructions.

use std::io::Write;

use trielog_runtime::heap::{Heap, Statistics};
use trielog_runtime::ocaml::Exception;
use trielog_runtime::{Process, Runtime};

use super::code::{Code, HALT, NONE};
use super::{Counters, Ending, Outcome, RunOptions, Step, Stop, trap};
use crate::Error;
use crate::ir::Dialect;

/// What a program takes for its own name.
const NAME: &str = "trielogc";

/// The most calls that may be under way. That is more than fit on `ocamlrun`'s stack.
pub(super) const MAX_FRAMES: usize = 1 << 20;
const MAX_STACK_WORDS: usize = 1 << 26;

/// A function that is running or waiting, and its next instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub pc: u32,
    pub base: u32,
}

/// What the loop over instructions leaves to the machine.
pub(super) enum Request {
    Halt,
    /// Collect, and go on. The index is that of a result which is not yet in scope.
    Collect(Option<usize>),
    /// Make room for a call, and try it again.
    Grow,
    /// Apply [`Machine::closure`] to this many values, which make up the current frame.
    Curry(u32),
    /// See [`super::code::Instr::Resume`].
    Resume,
}

pub(super) struct Machine<'a> {
    pub code: &'a Code,
    pub stack: Vec<u64>,
    /// The callers.
    pub frames: Vec<Frame>,
    pub current: Frame,
    /// The closure that was called last.
    pub closure: u64,
    pub runtime: Runtime<'a>,
    pub fuel: i64,
    /// The fuel that would be left if no instruction had counted.
    pub full_tank: i64,
    pub branches: u64,
}

impl<'a> Machine<'a> {
    pub fn new(
        code: &'a Code,
        mut heap: Heap,
        options: &'a RunOptions,
        out: &'a mut dyn Write,
    ) -> Self {
        let fuel = options
            .fuel
            .and_then(|fuel| fuel.try_into().ok())
            .unwrap_or(i64::MAX);
        heap.statistics = Statistics::default();
        let process = Process {
            name: NAME.into(),
            executable: NAME.into(),
            args: &options.args,
            out,
            writes_to_stdout: options.writes_to_stdout,
        };
        Self {
            code,
            stack: code.statics.clone(),
            frames: Vec::new(),
            current: Frame { pc: 0, base: 0 },
            closure: 0,
            runtime: Runtime::new(heap, &code.statics, process),
            fuel,
            full_tank: fuel,
            branches: 0,
        }
    }

    pub fn run(mut self, args: &[u64]) -> Outcome {
        self.start(args);
        self.current.pc = self.code.routines[self.code.main as usize].entry;
        let ending = match self.finish().map_err(|stop| *stop) {
            Ok(()) => match self.runtime.cells.require_all_freed().map_err(|stop| *stop) {
                Err(Stop::Trap(cause)) => Ending::Trap(Error::new(None, cause)),
                _ => Ending::Exit(0),
            },
            Err(Stop::Exit(status)) => Ending::Exit(status),
            Err(Stop::OutOfFuel) => Ending::OutOfFuel,
            Err(Stop::Raise(exception)) => self.uncaught(exception),
            Err(Stop::Trap(cause)) => {
                let site = &self.code.sites[self.current.pc as usize - 1];
                let ending = Ending::Trap(Error::new(site.meta.location(), cause));
                // `Format` keeps output of its own, which only `at_exit` writes.
                if let Some(at_exit) = self.runtime.at_exit() {
                    _ = self.call_last(at_exit, &[0]);
                }
                ending
            }
        };
        if matches!(ending, Ending::Trap(_) | Ending::OutOfFuel) {
            self.runtime.flush_all();
        }
        let counters = Counters {
            instructions: self.full_tank.abs_diff(self.fuel),
            branches: self.branches,
            allocations: self.runtime.heap.statistics.allocations,
            allocated_words: self.runtime.heap.statistics.allocated_words,
        };
        Outcome { ending, counters }
    }

    /// Makes the outermost frame.
    fn start(&mut self, args: &[u64]) {
        let base = self.code.statics.len();
        self.stack.truncate(base);
        self.stack.extend(args);
        self.stack
            .resize(base + args.len() + self.code.headroom as usize, 0);
        self.current = Frame {
            pc: HALT,
            base: base as u32,
        };
        self.frames = vec![self.current];
    }

    /// As OCaml does, leaves an exception to `Printexc`, or else runs `at_exit`, which flushes.
    fn uncaught(&mut self, exception: u64) -> Ending {
        let unreported = Ending::Uncaught(self.runtime.describe(exception));
        let (function, args, ending) = match (self.runtime.on_uncaught(), self.runtime.at_exit()) {
            (Some(report), _) => (report, &[exception, 0][..], Ending::Exit(2)),
            (None, Some(at_exit)) => (at_exit, &[0][..], unreported),
            (None, None) => return unreported,
        };
        match self.call_last(function, args).map_err(|stop| *stop) {
            Err(Stop::Exit(status)) => Ending::Exit(status),
            Err(Stop::OutOfFuel) => Ending::OutOfFuel,
            _ => ending,
        }
    }

    /// Calls a function on a fresh stack, after `main` has ended.
    fn call_last(&mut self, function: u64, args: &[u64]) -> Step<()> {
        // In control-flow form it is a block, whose code takes it last.
        let code = self.runtime.heap.field(function, 0).ok();
        let args: Vec<u64> = args.iter().copied().chain(code.map(|_| function)).collect();
        self.start(&args);
        self.closure = code.unwrap_or(function);
        self.curry(args.len()).and_then(|()| self.finish())
    }

    fn finish(&mut self) -> Step<()> {
        loop {
            let result = match self.execute() {
                Ok(Request::Halt) => return Ok(()),
                Ok(Request::Collect(result)) => {
                    self.frames.push(self.current);
                    self.collect(result);
                    self.frames.pop();
                    self.runtime.require_memory()
                }
                Ok(Request::Grow) => self.grow(),
                Ok(Request::Curry(count)) => self.curry(count as usize),
                Ok(Request::Resume) => self.resume(),
                Err(stop) => Err(stop),
            };
            if let Err(stop) = result {
                match *stop {
                    Stop::Raise(exception) => {
                        match unwind(self.code, &mut self.frames, self.current) {
                            Some((handler, slot)) => {
                                (self.current, self.stack[slot]) = (handler, exception)
                            }
                            None => return Err(stop),
                        }
                    }
                    _ => return Err(stop),
                }
            }
        }
    }

    fn grow(&mut self) -> Step<()> {
        if self.frames.len() < MAX_FRAMES && self.stack.len() < MAX_STACK_WORDS {
            self.stack.resize(self.stack.len() * 2, 0);
            self.current.pc -= 1;
            Ok(())
        } else if self.code.dialect == Dialect::Bril {
            trap("stack overflow")
        } else {
            self.runtime.raise(Exception::StackOverflow)
        }
    }
}

pub(super) const MISTYPED_CALL: &str =
    "the call does not match the function's parameters or results";

/// Drops frames up to the nearest handler. Gives that, and the index at which it wants its exception.
#[inline]
pub(super) fn unwind(
    code: &Code,
    frames: &mut Vec<Frame>,
    mut frame: Frame,
) -> Option<(Frame, usize)> {
    loop {
        let site = &code.sites[frame.pc as usize - 1];
        if site.handler != NONE {
            let handler = Frame {
                pc: site.handler,
                ..frame
            };
            return Some((handler, (frame.base + site.top) as usize));
        }
        frame = frames.pop()?;
    }
}

//! The end of an executable, which is reported as `trielogc run` reports it.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{image, machine, runtime};
use crate::Stop;
use crate::image::NURSERY;

/// The exit status for any error.
pub(super) const FAILURE: i32 = 2;

pub(super) fn note(text: impl Display) {
    // There is nowhere left to report that stderr is closed.
    _ = writeln!(io::stderr(), "{text}");
}

/// Calls a closure once the program has stopped. A failure within it calls none again.
fn call_last(closure: u64, args: &[u64]) {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if let Ok(code) = runtime().heap.field(closure, 0)
        && !HAS_BEGUN.swap(true, Ordering::Relaxed)
    {
        // The allocation pointer may have been left in a register, so the nursery is taken to be full.
        image().allocation = NURSERY as u64 + 1;
        machine::enter(
            image().entries[args.len()],
            code,
            [args, &[closure]].concat().as_ptr(),
        );
    }
}

/// `Format` keeps output of its own, which only `at_exit` writes.
fn run_at_exit() {
    if let Some(at_exit) = runtime().at_exit() {
        call_last(at_exit, &[0]);
    }
}

/// `place` is the text that goes before the cause of a trap.
#[cold]
pub(super) fn stop(stop: Stop, place: Option<u64>) -> ! {
    let mut status = FAILURE;
    let mut complaint = match stop {
        Stop::Exit(wanted) => {
            status = wanted;
            None
        }
        Stop::Raise(exception) if let Some(report) = runtime().on_uncaught() => {
            call_last(report, &[exception, 0]);
            None
        }
        Stop::Raise(exception) => {
            let shown = runtime().describe(exception);
            run_at_exit();
            Some(format!("Fatal error: exception {shown}"))
        }
        Stop::Trap(cause) => {
            let place = place.and_then(|place| runtime().heap.bytes(place).ok());
            let text = format!(
                "error: {}{cause}",
                String::from_utf8_lossy(place.unwrap_or_default())
            );
            run_at_exit();
            runtime().flush_all();
            Some(text)
        }
        Stop::OutOfFuel => unreachable!("only the interpreter has fuel"),
    };
    if let (Err(error), None) = (runtime().process.out.flush(), &complaint) {
        (status, complaint) = (FAILURE, Some(format!("error: cannot write: {error}")));
    }
    complaint.into_iter().for_each(note);
    std::process::exit(status)
}

//! `Sys.signal`. The system's handler only notes a signal, and the program takes it as a callback.

// A disposition can be changed only through C.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use super::external::Value;
use crate::heap::is_object;
use crate::word;

/// A bit for each signal, from 1, that has come and has not been taken.
static PENDING: AtomicU64 = AtomicU64::new(0);

const DEFAULT: Value = word::of_int(0);
const IGNORE: Value = word::of_int(1);

externals! { rt;
    "install_signal_handler"(number: i64, behaviour: Value) => {
        let portable = usize::try_from(!number).ok().and_then(|index| platform::PORTABLE.get(index));
        let signal = portable.map_or(number, |&signal| signal.into());
        if !(1..=64).contains(&signal) {
            return rt.invalid("Sys.signal: unavailable signal");
        }
        let function = is_object(behaviour).then(|| rt.heap.field(behaviour, 0)).transpose()?;
        let before = rt.ocaml.signals.install(signal as i32, behaviour, function);
        match rt.system(before)? {
            function if is_object(function) => rt.heap.block(0, [function]),
            behaviour => behaviour,
        }
    };
}

/// Dropping it puts back what the process did before the run.
#[derive(Default)]
pub(super) struct Signals {
    functions: BTreeMap<i32, Value>,
    original: BTreeMap<i32, platform::Disposition>,
}

impl Signals {
    /// Gives the function that the signal had, or else its behaviour.
    fn install(
        &mut self,
        signal: i32,
        behaviour: Value,
        function: Option<Value>,
    ) -> io::Result<Value> {
        let before = platform::install(signal, behaviour)?;
        let was_ignored = platform::is_ignored(&before);
        self.original.entry(signal).or_insert(before);
        let replaced = match function {
            Some(function) => self.functions.insert(signal, function),
            None => self.functions.remove(&signal),
        };
        Ok(replaced.unwrap_or(if was_ignored { IGNORE } else { DEFAULT }))
    }

    fn first_due(&self) -> Option<(i32, Value)> {
        let pending = PENDING.load(Ordering::Relaxed);
        let mut handled = self
            .functions
            .iter()
            .map(|(&signal, &function)| (signal, function));
        handled.find(|(signal, _)| pending >> (signal - 1) & 1 == 1)
    }

    pub fn has_handlers(&self) -> bool {
        !self.functions.is_empty()
    }

    pub fn is_due(&self) -> bool {
        self.first_due().is_some()
    }

    /// The function of a signal that has come, and OCaml's number for that signal.
    pub fn next_due(&self) -> Option<[Value; 2]> {
        let (signal, function) = self.first_due()?;
        PENDING.fetch_and(!(1 << (signal - 1)), Ordering::Relaxed);
        let portable = platform::PORTABLE.iter().position(|&known| known == signal);
        Some([
            function,
            word::of_int(portable.map_or(signal.into(), |index| !(index as i64))),
        ])
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Value> {
        self.functions.values_mut()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        for (&signal, disposition) in &self.original {
            _ = platform::exchange(signal, disposition);
        }
    }
}

#[cfg(unix)]
mod platform {
    use libc::*;

    use super::{DEFAULT, IGNORE, Ordering, PENDING, Value, io};

    pub type Disposition = sigaction;

    /// The signals that OCaml numbers from -1 down.
    pub const PORTABLE: &[c_int] = &[
        SIGABRT, SIGALRM, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGSEGV,
        SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGVTALRM,
        SIGPROF, SIGBUS, SIGIO, SIGSYS, SIGTRAP, SIGURG, SIGXCPU, SIGXFSZ,
    ];

    /// A program that only computes takes no callbacks, so a second request to stop ends it.
    extern "C" fn note(number: c_int) {
        let bit = 1 << (number - 1);
        if PENDING.fetch_or(bit, Ordering::Relaxed) & bit != 0 && matches!(number, SIGINT | SIGTERM)
        {
            // SAFETY: both may be called in a handler.
            unsafe {
                signal(number, SIG_DFL);
                raise(number);
            }
        }
    }

    pub fn install(number: c_int, behaviour: Value) -> io::Result<Disposition> {
        // SAFETY: zeros are no flags and an empty mask.
        let mut wanted: Disposition = unsafe { std::mem::zeroed() };
        // The program's own stack may be full.
        wanted.sa_flags = SA_ONSTACK;
        wanted.sa_sigaction = match behaviour {
            DEFAULT => SIG_DFL,
            IGNORE => SIG_IGN,
            _ => note as *const () as sighandler_t,
        };
        exchange(number, &wanted)
    }

    pub fn exchange(number: c_int, wanted: &Disposition) -> io::Result<Disposition> {
        let mut before = *wanted;
        // SAFETY: the handler is `note`, or one that the process had.
        match unsafe { sigaction(number, wanted, &mut before) } {
            0 => Ok(before),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn is_ignored(disposition: &Disposition) -> bool {
        disposition.sa_sigaction == SIG_IGN
    }
}

#[cfg(not(unix))]
mod platform {
    use super::{Value, io};

    pub type Disposition = ();
    pub const PORTABLE: &[i32] = &[];

    pub fn install(number: i32, _: Value) -> io::Result<()> {
        exchange(number, &())
    }

    pub fn exchange(_: i32, _: &()) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn is_ignored(_: &()) -> bool {
        false
    }
}

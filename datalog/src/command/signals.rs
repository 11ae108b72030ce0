//! SIGINT and SIGTERM. They end the process, but first let a writer of files remove its staging
//! folder and roll its transactions back.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::Cancel;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::low_level;

/// How long a writer gets to clean up. One that is blocked on a pipe never sees the cancellation,
/// but it has staged nothing yet.
const GRACE: Duration = Duration::from_secs(5);

/// The status of a process that Ctrl-C ends.
pub const INTERRUPTED: u8 = 130;

#[derive(Default)]
pub struct Signals {
    /// Raised to stop the work in hand.
    pub cancel: Cancel,
    /// Whether Ctrl-C only raises `cancel`.
    is_shell: AtomicBool,
    is_script: AtomicBool,
    state: Mutex<State>,
    idle: Condvar,
}

#[derive(Default)]
struct State {
    is_writing: bool,
    /// The signal that is ending the process.
    fatal: Option<i32>,
}

impl Signals {
    /// Leaves alone a signal that the parent has set to be ignored, as for a script's background job.
    pub fn catch() -> io::Result<Arc<Self>> {
        let wanted = [SIGINT, SIGTERM]
            .into_iter()
            .filter(|&signal| !is_ignored(signal));
        let mut arrivals = signal_hook::iterator::Signals::new(wanted)?;
        let signals = Arc::new(Self::default());
        let shared = signals.clone();
        thread::Builder::new()
            .spawn(move || arrivals.forever().for_each(|signal| shared.handle(signal)))?;
        Ok(signals)
    }

    /// From now on Ctrl-C stops only a command. A script that has not heeded one ends at the next.
    pub fn start_shell(&self, is_script: bool) {
        self.is_script.store(is_script, Ordering::SeqCst);
        self.is_shell.store(true, Ordering::SeqCst);
    }

    /// Runs `write`, which must watch `cancel`. A signal ends the process only after it.
    pub fn writing<T>(&self, write: impl FnOnce() -> T) -> T {
        self.state().is_writing = true;
        let outcome = write();
        let mut state = self.state();
        state.is_writing = false;
        self.idle.notify_one();
        if let Some(signal) = state.fatal {
            self.die(signal);
        }
        outcome
    }

    fn handle(&self, signal: i32) {
        let is_unheeded = self.is_script.load(Ordering::SeqCst) && self.cancel.is_cancelled();
        if signal == SIGINT && self.is_shell.load(Ordering::SeqCst) && !is_unheeded {
            return self.cancel.cancel();
        }
        let mut state = self.state();
        state.fatal = Some(signal);
        if state.is_writing {
            self.cancel.cancel();
        }
        // The lock is held to the end, so that no writer can start.
        let _state = (self.idle).wait_timeout_while(state, GRACE, |state| state.is_writing);
        self.die(signal);
    }

    fn die(&self, signal: i32) -> ! {
        if signal != SIGINT || !self.is_shell.load(Ordering::SeqCst) {
            _ = low_level::emulate_default_handler(signal);
        }
        low_level::exit(INTERRUPTED.into())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[expect(unsafe_code, reason = "only `sigaction` tells a signal's disposition")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills the old.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut old) == 0
            && old.sa_sigaction == libc::SIG_IGN
    }
}

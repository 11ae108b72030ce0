//! Ctrl-C during a call that has released the GIL.
//!
//! Python's own handler only notes the signal until the interpreter next runs. So for the length of
//! a call on the main thread, ours stands in its place: it notes the signal for Python in the same
//! way, and also raises the flag that the engine watches. It is installed anew for each call
//! because a notebook replaces the handler for each cell.

use std::sync::LazyLock;

use trielog::Cancel;

/// The flag of the main thread's calls.
pub static FLAG: LazyLock<Cancel> = LazyLock::new(Cancel::new);

#[cfg(unix)]
pub use unix::Handler;

#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe interface puts back an earlier handler")]
mod unix {
    use std::sync::LazyLock;
    use std::{mem, ptr};

    use super::FLAG;

    /// Holds the action that it displaced, and puts that back when it is dropped.
    pub struct Handler(libc::sigaction);

    extern "C" fn on_interrupt(_: libc::c_int) {
        // SAFETY: CPython documents this as safe in a signal handler, without the GIL.
        unsafe { pyo3::ffi::PyErr_SetInterrupt() };
        FLAG.cancel();
    }

    impl Handler {
        /// `None` if the signal is ignored, or ends the process.
        pub fn install() -> Option<Self> {
            LazyLock::force(&FLAG);
            // SAFETY: all zeros are a valid `sigaction`, and each pointer is null or to a local. The
            // handler only calls the function above and stores to an atomic that exists by now.
            unsafe {
                let [mut old, mut new] = [mem::zeroed::<libc::sigaction>(); 2];
                libc::sigaction(libc::SIGINT, ptr::null(), &mut old);
                if matches!(old.sa_sigaction, libc::SIG_IGN | libc::SIG_DFL) {
                    return None;
                }
                new.sa_sigaction = on_interrupt as *const () as libc::sighandler_t;
                new.sa_flags = libc::SA_ONSTACK;
                libc::sigaction(libc::SIGINT, &new, ptr::null_mut());
                Some(Self(old))
            }
        }
    }

    impl Drop for Handler {
        fn drop(&mut self) {
            // SAFETY: the system gave us this action.
            unsafe { libc::sigaction(libc::SIGINT, &self.0, ptr::null_mut()) };
        }
    }
}

/// Elsewhere, Python hears Ctrl-C when the call ends.
#[cfg(not(unix))]
pub struct Handler;

#[cfg(not(unix))]
impl Handler {
    pub fn install() -> Option<Self> {
        None
    }
}

//! One call into the engine: without the GIL, open to cancellation, and with no panic let through.

use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use trielog::Cancel;

use crate::errors::{Failure, Result, guarded};
use crate::interrupt::{FLAG, Handler};
use crate::strays::Strays;

thread_local! {
    /// This thread's calls under way. A functor may start one inside another.
    static CALLS: RefCell<Vec<Call>> = const { RefCell::new(Vec::new()) };
}

struct Call {
    cancel: Cancel,
    /// The latest exception of a functor, with the message that the engine got for it.
    raised: Option<(PyErr, String)>,
}

/// No code panics while it holds one of our locks with the contents half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, which gets the flag that cancels it.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Cancel) -> Result<T> + Send) -> Result<T> {
    let outer = CALLS.with_borrow(|calls| calls.last().map(|call| call.cancel.clone()));
    let (cancel, handler) = match outer {
        Some(cancel) => (cancel, None),
        None if is_main_thread(py)? => {
            FLAG.reset();
            (FLAG.clone(), Handler::install())
        }
        None => (Cancel::new(), None),
    };
    // A signal that came before our handler would otherwise wait for the end of the call.
    py.check_signals()?;
    let call = Call {
        cancel: cancel.clone(),
        raised: None,
    };
    CALLS.with_borrow_mut(|calls| calls.push(call));
    let strays = Strays::listen();
    let outcome = py.detach(|| guarded(|| cancel.watch(|| work(&cancel))));
    let raised = CALLS.with_borrow_mut(Vec::pop).and_then(|call| call.raised);
    drop(handler);
    py.check_signals()?;
    let (error, own) = match (outcome, raised) {
        (_, Some((raised, _))) if is_final(py, &raised) => return Err(raised.into()),
        (Err(Failure::Engine(error)), raised) => (error, raised),
        (outcome, _) => return outcome,
    };
    // One exception's words may be the start of another's, so the longest that fit are the cause's.
    let causes = strays.all(py).into_iter().chain(own);
    let causes = causes.filter(|(_, words)| error.diagnostics()[0].message().contains(words));
    match causes.max_by_key(|(_, words)| words.len()) {
        None => Err(error.into()),
        Some((raised, _)) if is_final(py, &raised) => Err(raised.into()),
        Some((raised, _)) => {
            let error = PyErr::from(Failure::Engine(error));
            error.set_cause(py, Some(raised));
            Err(error.into())
        }
    }
}

fn is_final(py: Python<'_>, raised: &PyErr) -> bool {
    !raised.is_instance_of::<PyException>(py)
}

/// Keeps a functor's exception as the cause of the call's error, and returns words for it. One that
/// is no `Exception`, such as `KeyboardInterrupt`, ends the call and is raised itself.
pub fn note_exception(py: Python<'_>, raised: PyErr) -> String {
    let message = raised.to_string();
    if CALLS.with_borrow(Vec::is_empty) {
        Strays::note(raised, message.clone());
        return message;
    }
    // Dropping an exception may run Python, so none is dropped while the calls are borrowed.
    let _displaced = CALLS.with_borrow_mut(|calls| {
        let new = (raised, message.clone());
        match calls.last_mut() {
            Some(call) if !call.raised.as_ref().is_some_and(|old| is_final(py, &old.0)) => {
                if is_final(py, &new.0) {
                    call.cancel.cancel();
                }
                call.raised.replace(new)
            }
            _ => Some(new),
        }
    });
    message
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    static CURRENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static MAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let current = CURRENT.import(py, "threading", "current_thread")?.call0()?;
    Ok(current.is(MAIN.import(py, "threading", "main_thread")?.call0()?))
}

//! The limits of a call, as a slow closure sees them.
//!
//! A join polls its limits every so many steps, and a closure's call is one step however long it takes.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use super::limits::{LimitChecker, Limits, StopCause};
use super::scoped::with_value;
use crate::error::Error;

/// Tells the closures of one call, on any of its threads, when to fail instead of working.
#[doc(hidden)]
#[derive(Clone)]
pub struct Alarm(Arc<(LimitChecker, OnceLock<StopCause>)>);

thread_local! {
    static CURRENT: RefCell<Option<Alarm>> = const { RefCell::new(None) };
}

impl Alarm {
    /// Starts the clock of `limits`, and heeds the flag that this thread watches.
    pub(crate) fn new(limits: &Limits) -> Self {
        Self(Arc::new((LimitChecker::new(limits), OnceLock::new())))
    }

    /// Runs `work`, during which this is the current alarm here and on the threads that it starts.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        with_value(&CURRENT, self.clone(), work)
    }

    /// A function that makes this thread's alarm that of the thread which calls it.
    pub(super) fn bequest() -> impl Fn() + Send + Sync {
        let alarm = CURRENT.with_borrow(Clone::clone);
        move || CURRENT.set(alarm.clone())
    }

    /// Whether the current alarm rings. Once it has, it always does, since the engine repeats a
    /// failed call and must get the same outcome.
    pub fn rings() -> bool {
        CURRENT.with_borrow(|alarm| {
            alarm.as_ref().is_some_and(|alarm| {
                let (limits, stop) = &*alarm.0;
                if let Err(cause) = limits.check(0) {
                    stop.get_or_init(|| cause);
                }
                stop.get().is_some()
            })
        })
    }

    /// Why it rang, if it did.
    pub fn error(&self) -> Option<Error> {
        let (kind, cause) = self.0.1.get()?.cause();
        Some(Error::plain(kind, cause))
    }
}

impl std::fmt::Debug for Alarm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Alarm").finish_non_exhaustive()
    }
}

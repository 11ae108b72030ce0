//! Watching the evaluations that reads start, which take no [`Options`](super::Options).

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Progress, Report};

/// Hears the progress of all evaluations under some [`Limits`](super::Limits), and adds up their
/// profiles. Clones share both.
#[derive(Clone)]
pub struct Observer(Arc<Mutex<State>>);

struct State {
    on_progress: Box<dyn FnMut(&Progress<'_>) + Send>,
    /// Absent unless it profiles.
    total: Option<Report>,
}

impl Observer {
    /// `on_progress` is as in [`Options::on_progress`](super::Options::on_progress).
    pub fn new(is_profiled: bool, on_progress: impl FnMut(&Progress<'_>) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(State {
            on_progress: Box::new(on_progress),
            total: is_profiled.then(Report::default),
        })))
    }

    /// Ends the profile, and returns the rules that ran and the count of their facts.
    pub fn take_report(&self) -> Report {
        self.state().total.take().unwrap_or_default()
    }

    pub(super) fn is_profiled(&self) -> bool {
        self.state().total.is_some()
    }

    pub(super) fn show(&self, progress: &Progress<'_>) {
        (self.state().on_progress)(progress);
    }

    pub(super) fn add(&self, report: Report) {
        if let Some(total) = &mut self.state().total {
            total.add(report);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").finish_non_exhaustive()
    }
}

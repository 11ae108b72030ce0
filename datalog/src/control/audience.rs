//! Telling the caller of progress, on its own thread and not too often.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::options::Progress;
use super::tasks::Guard;

const INTERVAL: Duration = Duration::from_millis(20);

pub(super) enum Audience<'a> {
    /// This is the calling thread. It tells this callback, and any observer.
    Caller(Option<&'a mut dyn FnMut(&Progress<'_>)>),
    /// The way to the calling thread, and the facts derived before this task began.
    Relay(&'a Sender<(String, u64)>, u64),
}

impl Audience<'_> {
    pub fn tell(&mut self, progress: &Progress<'_>, guard: Guard<'_>) {
        match self {
            Self::Caller(callback) => {
                callback.iter_mut().for_each(|callback| callback(progress));
                guard.observer().inspect(|observer| observer.show(progress));
            }
            Self::Relay(caller, before) => {
                _ = caller.send((progress.relation.into(), *before + progress.derived));
            }
        }
    }

    pub fn reborrow(&mut self) -> Audience<'_> {
        match self {
            Self::Caller(callback) => Audience::Caller(callback.as_mut().map(|it| &mut **it as _)),
            Self::Relay(caller, before) => Audience::Relay(caller, *before),
        }
    }
}

/// Whether it is time to show progress again. If so, this notes that it was shown.
pub(super) fn is_due(last_shown: &mut Option<Instant>) -> bool {
    let is_due = last_shown.is_none_or(|last| last.elapsed() >= INTERVAL);
    if is_due {
        *last_shown = Some(Instant::now());
    }
    is_due
}

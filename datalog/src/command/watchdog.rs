//! A thread that ends the process at a limit, during work that does not poll for it.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::Limits;

use super::failure::LIMIT_STATUS;

const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Watches until it is dropped. Nothing may be written to files meanwhile, since it does not let
/// the main thread clean up.
pub struct Watchdog(Option<(Sender<()>, JoinHandle<()>)>);

impl Watchdog {
    /// `doing` completes the message: "the memory limit was reached while …".
    pub fn start(limits: Option<Limits>, doing: &'static str) -> Self {
        Self::with_reporter(limits, doing, |message| eprintln!("{message}"))
    }

    /// Like [`Watchdog::start`], but hands the message to `report` before the process ends.
    pub fn with_reporter(
        limits: Option<Limits>,
        doing: &'static str,
        report: impl FnOnce(String) + Send + 'static,
    ) -> Self {
        Self(limits.map(|limits| {
            let (stop, stopped) = mpsc::channel();
            let watch = move || {
                while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    if let Err(error) = limits.check() {
                        report(format!("{} while {doing}", error.to_string().trim_end()));
                        signal_hook::low_level::exit(LIMIT_STATUS.into());
                    }
                }
            };
            (stop, thread::spawn(watch))
        }))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

//! Runs a worker's steps so that none can end an experiment.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::trial::{Cause, Failure, MARK, Message, TIMED_OUT};

pub struct Watch {
    /// Sets the time that is left, or lifts the limit.
    timer: Sender<Duration>,
    fatal: BTreeMap<u64, Failure>,
}

impl Watch {
    /// The timer is in the worker itself, so that an endless pass does not outlive a killed parent.
    pub fn new(fatal: BTreeMap<u64, Failure>) -> Self {
        let (timer, limits) = channel();
        std::thread::spawn(move || {
            let mut limit = Duration::MAX;
            loop {
                match limits.recv_timeout(limit) {
                    Ok(next) => limit = next,
                    Err(RecvTimeoutError::Timeout) => std::process::exit(TIMED_OUT),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self { timer, fatal }
    }

    /// Runs `work`, unless the step of this name and input has ended a worker before.
    pub fn step<T>(
        &self,
        name: &str,
        input: u64,
        limit: Duration,
        work: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let key = key((name, input));
        if let Some(failure) = self.fatal.get(&key) {
            return Err(failure.clone());
        }
        send(&Message::Starting(key, name.into()));
        self.timer
            .send(limit)
            .expect("the timer runs until it is dropped");
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.timer
            .send(Duration::MAX)
            .expect("the timer runs until it is dropped");
        outcome.unwrap_or_else(|panic| {
            let words = panic
                .downcast_ref::<String>()
                .map(|words| &**words)
                .or(panic.downcast_ref().copied());
            Err(Failure::new(
                Cause::Crashed,
                format_args!("{name} panicked: {}", words.unwrap_or("no message")),
            ))
        })
    }
}

/// A hash on which all workers agree.
pub fn key(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn send(message: &Message) {
    let json = serde_json::to_string(message).expect("a message is plain data");
    if std::io::stdout()
        .write_all(format!("\n{MARK}{json}\n").as_bytes())
        .is_err()
    {
        // The parent has gone.
        std::process::exit(1);
    }
}

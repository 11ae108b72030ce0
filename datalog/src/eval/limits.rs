//! When an evaluation must stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Asking the system for the size of the process takes some microseconds.
const MEMORY_INTERVAL: Duration = Duration::from_millis(2);

/// Bounds on each call that evaluates. A call that passes one fails, names the rule that was
/// running, and leaves its database as it was.
///
/// ```
/// use trielog::{Database, ErrorKind, Limits, Program};
///
/// let endless = Program::parse(".decl n(x: number) output n(0). n(x + 1) :- n(x).")?;
/// let mut db = Database::new(&endless);
/// db.set_limits(Limits::new().fuel(10_000));
/// assert_eq!(db.evaluate().unwrap_err().kind(), ErrorKind::Limit);
/// # Ok::<(), trielog::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Limits {
    time: Option<Duration>,
    memory: Option<u64>,
    fuel: Option<u64>,
    cancel: Option<Cancel>,
}

impl Limits {
    /// No limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most time on the clock.
    #[must_use]
    pub fn time(mut self, time: Duration) -> Self {
        self.time = Some(time);
        self
    }

    /// The most resident memory of the whole process, in bytes.
    #[must_use]
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// The most [steps](crate::Report::steps). Unlike time, they do not depend on the machine.
    #[must_use]
    pub fn fuel(mut self, steps: u64) -> Self {
        self.fuel = Some(steps);
        self
    }

    /// Stops evaluations while `cancel` is raised.
    #[must_use]
    pub fn cancel(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }
}

/// A flag with which another thread stops evaluations. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is down.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops the evaluations that watch the flag, now and until [`Cancel::reset`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets evaluations run again.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether the flag is raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Why a join was halted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Time,
    Memory,
    Fuel,
    Cancelled,
    /// A repair has cost too much.
    Budget,
}

/// The limits of one call.
pub(super) struct Guard {
    limits: Limits,
    /// Absent unless a limit needs the clock.
    started: Option<Instant>,
    next_memory_check: Duration,
}

impl Guard {
    pub fn new(limits: &Limits) -> Self {
        Self {
            started: (limits.time.is_some() || limits.memory.is_some()).then(Instant::now),
            limits: limits.clone(),
            next_memory_check: Duration::ZERO,
        }
    }

    pub fn fuel(&self) -> u64 {
        self.limits.fuel.unwrap_or(u64::MAX)
    }

    pub fn check(&mut self, steps: u64) -> Result<(), Stop> {
        let elapsed = self
            .started
            .map_or(Duration::ZERO, |started| started.elapsed());
        if self
            .limits
            .cancel
            .as_ref()
            .is_some_and(Cancel::is_cancelled)
        {
            return Err(Stop::Cancelled);
        } else if steps > self.fuel() {
            return Err(Stop::Fuel);
        } else if self.limits.time.is_some_and(|time| elapsed >= time) {
            return Err(Stop::Time);
        }
        if let Some(most) = self.limits.memory
            && elapsed >= self.next_memory_check
        {
            self.next_memory_check = elapsed + MEMORY_INTERVAL;
            if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 > most) {
                return Err(Stop::Memory);
            }
        }
        Ok(())
    }
}

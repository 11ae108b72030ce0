//! When an evaluation must stop.

use std::cell::RefCell;
use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::observer::Observer;
use super::scoped::with_value;
use super::threads::Pool;
use crate::error::{Error, ErrorKind};
use crate::tuning::threads::GRAIN;

/// Shared subtries let a few rules double a relation until its size overflows. Moving 32 facts
/// counts as a step, so this bounds all sizes. Single steps would take months to reach it.
const MAX_STEPS: u64 = 1 << 48;
/// Asking the system for the size of the process takes some microseconds.
const MEMORY_INTERVAL_MS: u64 = 2;

/// Bounds on each call that evaluates, loads or writes. A call that passes one fails, names the rule that was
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
    deadline: Option<Instant>,
    memory: Option<u64>,
    fuel: Option<u64>,
    cancel: Option<Cancel>,
    threads: Option<NonZeroUsize>,
    grain: Option<NonZeroU64>,
    observer: Option<Observer>,
}

impl Limits {
    /// One thread, and no other limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most time on the clock.
    #[must_use]
    pub fn time(mut self, time: Duration) -> Self {
        self.time = Some(time);
        self
    }

    /// The latest time on the clock, which several calls can share.
    #[must_use]
    pub fn deadline(mut self, deadline: Instant) -> Self {
        self.deadline = Some(deadline);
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

    /// The most threads, the caller's included. No result depends on their number, and neither does
    /// the order of rows or the count of steps.
    ///
    /// A call starts its threads when it first has enough work for them. One that comes from a
    /// thread of a rayon pool starts none.
    #[must_use]
    pub fn threads(mut self, threads: NonZeroUsize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// The fewest facts on which threads share a job. It is a hint that also sizes the batches of a
    /// recursion, so it may change the count of steps and whatever depends on the order of
    /// derivation, such as `autoinc`. Tests lower it to share small jobs.
    #[doc(hidden)]
    #[must_use]
    pub fn grain(mut self, facts: NonZeroU64) -> Self {
        self.grain = Some(facts);
        self
    }

    /// Lets `observer` watch each evaluation under these limits.
    #[doc(hidden)]
    #[must_use]
    pub fn observer(mut self, observer: &Observer) -> Self {
        self.observer = Some(observer.clone());
        self
    }

    pub(crate) fn pool(&self) -> Pool {
        let threads = self.threads.map_or(1, NonZeroUsize::get);
        Pool::new(threads, self.grain.map_or(GRAIN, NonZeroU64::get))
    }

    /// Fails if the deadline has passed, memory is over its limit or the flag is raised. It lets
    /// the caller's own long loops keep the same limits, and takes some microseconds.
    pub fn check(&self) -> Result<(), Error> {
        LimitChecker::new(self).check(0).map_err(|stop| {
            let (kind, cause) = stop.cause();
            Error::plain(kind, cause)
        })
    }
}

/// A flag with which another thread stops evaluations. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

thread_local! {
    /// The flag of the innermost [`Cancel::watch`] on this thread.
    static WATCHED: RefCell<Option<Cancel>> = const { RefCell::new(None) };
}

impl Cancel {
    /// A flag that is down.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops the evaluations that watch the flag, now and until [`Cancel::reset`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Runs `work`, whose calls on this thread watch this flag as well as their [`Limits`]. So one
    /// reader of a shared database can be stopped alone.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        with_value(&WATCHED, self.clone(), work)
    }

    /// The flag that this thread watches, or else one that stays down, for its helpers to watch too.
    pub(crate) fn watched() -> Self {
        WATCHED.with_borrow(Clone::clone).unwrap_or_default()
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
pub(crate) enum StopCause {
    Time,
    Memory,
    Fuel,
    Cancelled,
    /// See [`MAX_STEPS`].
    Size,
}

impl StopCause {
    pub fn cause(self) -> (ErrorKind, &'static str) {
        match self {
            Self::Cancelled => (ErrorKind::Cancelled, "the evaluation was cancelled"),
            Self::Time => (ErrorKind::Limit, "the time limit was reached"),
            Self::Memory => (ErrorKind::Limit, "the memory limit was reached"),
            Self::Size => (ErrorKind::Limit, "the limit of 2^53 facts was reached"),
            Self::Fuel => (ErrorKind::Limit, "the fuel ran out"),
        }
    }
}

/// The limits of one call.
pub(crate) struct LimitChecker {
    limits: Limits,
    watched: Option<Cancel>,
    /// Absent unless a limit needs the clock.
    started: Option<Instant>,
    /// In milliseconds from the start.
    next_memory_check: AtomicU64,
}

impl LimitChecker {
    pub fn new(limits: &Limits) -> Self {
        let is_timed = limits.time.is_some() || limits.deadline.is_some();
        Self {
            started: (is_timed || limits.memory.is_some()).then(Instant::now),
            limits: limits.clone(),
            watched: WATCHED.with_borrow(Clone::clone),
            next_memory_check: AtomicU64::new(0),
        }
    }

    pub fn observer(&self) -> Option<&Observer> {
        self.limits.observer.as_ref()
    }

    pub fn fuel(&self) -> u64 {
        self.limits.fuel.unwrap_or(u64::MAX)
    }

    pub fn set_fuel(&mut self, fuel: u64) {
        self.limits.fuel = Some(fuel);
    }

    /// Checks the limits during work on a relation that runs no rule, such as `reading` it.
    pub fn check_while(&self, doing: &str, relation: &str) -> Result<(), Error> {
        self.check(0).map_err(|stop| {
            let (kind, cause) = stop.cause();
            Error::plain(kind, format!("{cause} while {doing} `{relation}`"))
        })
    }

    pub(crate) fn check(&self, steps: u64) -> Result<(), StopCause> {
        let elapsed = self
            .started
            .map_or(Duration::ZERO, |started| started.elapsed());
        let mut flags = self.limits.cancel.iter().chain(&self.watched);
        if flags.any(Cancel::is_cancelled) {
            return Err(StopCause::Cancelled);
        } else if steps > MAX_STEPS {
            return Err(StopCause::Size);
        } else if steps > self.fuel() {
            return Err(StopCause::Fuel);
        } else if self.limits.time.is_some_and(|time| elapsed >= time)
            || (self.started.zip(self.limits.deadline))
                .is_some_and(|(start, end)| start + elapsed >= end)
        {
            return Err(StopCause::Time);
        }
        if let Some(most) = self.limits.memory
            && let now = elapsed.as_millis() as u64
            && now >= self.next_memory_check.load(Ordering::Relaxed)
        {
            self.next_memory_check
                .store(now + MEMORY_INTERVAL_MS, Ordering::Relaxed);
            if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 > most) {
                return Err(StopCause::Memory);
            }
        }
        Ok(())
    }
}

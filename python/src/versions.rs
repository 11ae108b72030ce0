//! A database that changes in place, and that Python's threads may share.
//!
//! A reader takes the current version and holds no lock. A writer changes a fork, which becomes the
//! current version only on success. While the database has feeds, a [`Line`] follows its versions.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, TryLockError};
use std::thread::{self, ThreadId};

use pyo3::Python;
use trielog::{Cancel, Feed, Limits, Line};

use crate::call::{self, lock};
use crate::errors::{Failure, Result, guarded, warn};
use crate::functors::{self, Functors};

#[derive(Clone)]
pub struct Version {
    pub db: trielog::Database,
    pub functors: Functors,
}

pub struct Versions {
    current: Mutex<Arc<Version>>,
    /// Held for the whole of a change. It is never awaited with the GIL, which a functor may need.
    writing: Mutex<Option<Subscribers>>,
    running: Mutex<Vec<Running>>,
}

struct Subscribers {
    line: Line,
    /// Each open feed holds a clone.
    token: Arc<()>,
}

struct Running {
    thread: ThreadId,
    cancel: Cancel,
    is_writing: bool,
}

impl Versions {
    pub fn new(version: Version) -> Self {
        Self {
            current: Mutex::new(Arc::new(version)),
            writing: Mutex::default(),
            running: Mutex::default(),
        }
    }

    pub fn current(&self) -> Arc<Version> {
        lock(&self.current).clone()
    }

    pub fn read<T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&trielog::Database) -> Result<T> + Send,
    ) -> Result<T> {
        self.run(py, false, || read(&self.current().db))
    }

    pub fn write<T: Send>(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut Version) -> Result<T> + Send,
    ) -> Result<T> {
        self.take_turn(py, |subscribers| {
            let mut next = Version::clone(&self.current());
            let result = change(&mut next)?;
            // Ctrl-C keeps the version, even if the change was too far along to notice it.
            Limits::new().check()?;
            if let Some(Subscribers { line, .. }) = subscribers {
                let revision = line.change(|db| {
                    *db = next.db;
                    Ok(())
                })?;
                next.db = revision.fork();
            }
            // The old version outlives the guard, so that no reader waits while it is freed.
            let _old = std::mem::replace(&mut *lock(&self.current), Arc::new(next));
            Ok(result)
        })
    }

    /// A feed, and the token that it must hold.
    pub fn subscribe(
        &self,
        py: Python<'_>,
        names: &[String],
        backlog: NonZeroUsize,
    ) -> Result<(Feed, Arc<()>)> {
        self.take_turn(py, |subscribers| {
            let (db, mut relations) = (&self.current().db, Vec::new());
            for name in names {
                // The next change starts from this version, so this is the one to derive in.
                db.len(relations.push_mut(db.program().relation(name)?))?;
            }
            let Subscribers { line, token } = match subscribers {
                Some(subscribers) => subscribers,
                None => subscribers.insert(Subscribers {
                    line: Line::new(db.clone())?,
                    token: Arc::default(),
                }),
            };
            Ok((
                line.subscribe_with_backlog(relations, backlog)?,
                token.clone(),
            ))
        })
    }

    fn take_turn<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Option<Subscribers>) -> Result<T> + Send,
    ) -> Result<T> {
        let thread = thread::current().id();
        let nested = || {
            let message = "the database cannot be changed from inside another of its changes";
            Failure::Own("Error", message.to_owned())
        };
        if (lock(&self.running).iter()).any(|call| call.thread == thread && call.is_writing) {
            return Err(nested());
        }
        self.run(py, true, || {
            let mut subscribers = match self.writing.try_lock() {
                Ok(free) => free,
                Err(TryLockError::Poisoned(free)) => free.into_inner(),
                // A functor may run on any thread, and the writer may be waiting for it.
                Err(TryLockError::WouldBlock) if functors::is_calling() => return Err(nested()),
                Err(TryLockError::WouldBlock) => lock(&self.writing),
            };
            // Without feeds, repairs wait for a read again.
            subscribers.take_if(|it| Arc::strong_count(&it.token) == 1);
            work(&mut subscribers)
        })
    }

    /// Stops the calls that are under way.
    pub fn cancel(&self) {
        (lock(&self.running).iter()).for_each(|call| call.cancel.cancel());
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        is_writing: bool,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let thread = thread::current().id();
        let (result, warnings) = call::run(py, |cancel| {
            lock(&self.running).push(Running {
                thread,
                cancel: cancel.clone(),
                is_writing,
            });
            let alarm = self.current().db.alarm();
            let result = match (alarm.watch(|| guarded(work)), alarm.error()) {
                (Err(Failure::Engine(error)), Some(stop)) if error.kind() == stop.kind() => {
                    Err(error.into())
                }
                // To the engine, a functor that was stopped has failed, and `why_not` would say so.
                (result, Some(stop)) if result.is_err() || !is_writing => Err(stop.into()),
                (result, _) => result,
            };
            let mut running = lock(&self.running);
            let own = running.iter().rposition(|call| call.thread == thread);
            running.remove(own.expect("the call was added above"));
            drop(running);
            Ok((result?, self.current().db.take_warnings()))
        })?;
        warn(py, &warnings)?;
        Ok(result)
    }
}

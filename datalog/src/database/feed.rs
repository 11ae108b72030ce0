//! Subscriptions to a line of versions.
//!
//! The writer queues revisions and not changes, and the subscriber takes the diff from the last
//! one that it has seen. So a full queue can skip revisions without losing a change.

use std::collections::VecDeque;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::Changes;
use super::line::{Revision, Update, lock};
use crate::program::Relation;

/// The gains and losses of some relations along a [`Line`](crate::Line), in order.
///
/// There is an update for each revision in which one of the relations has changed. As an iterator
/// it waits for the next, and ends once the line is dropped and all have been taken.
///
/// A writer never waits for a feed. When the backlog is full, a new revision takes the place of the
/// latest waiting one, so the subscriber hears their net change as one update. A feed therefore
/// keeps at most its backlog and one more version alive, and none once it is dropped.
pub struct Feed {
    queue: Arc<Queue>,
    seen: Revision,
}

struct Queue {
    relations: Arc<[Relation]>,
    backlog: NonZeroUsize,
    state: Mutex<State>,
    has_news: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Revision>,
    is_closed: bool,
}

/// The writer's end of a feed, which it closes when dropped.
pub(super) struct Subscription {
    relations: Arc<[Relation]>,
    queue: Weak<Queue>,
}

impl Feed {
    pub(super) fn new(
        relations: Vec<Relation>,
        seen: Revision,
        backlog: NonZeroUsize,
    ) -> (Self, Subscription) {
        let queue = Arc::new(Queue {
            relations: relations.into(),
            backlog,
            state: Mutex::default(),
            has_news: Condvar::new(),
        });
        let subscription = Subscription {
            relations: queue.relations.clone(),
            queue: Arc::downgrade(&queue),
        };
        (Self { queue, seen }, subscription)
    }

    /// The revision that the next update starts from. At first, read the relations' facts from it.
    pub fn revision(&self) -> &Revision {
        &self.seen
    }

    /// The next update, unless none comes within `timeout`. With [`Duration::ZERO`] it only polls.
    pub fn next_timeout(&mut self, timeout: Duration) -> Result<Update, RecvTimeoutError> {
        let start = Instant::now();
        loop {
            let revision = self.queue.pop(timeout.saturating_sub(start.elapsed()))?;
            let old = std::mem::replace(&mut self.seen, revision.clone());
            let changes =
                Changes::between(&self.queue.relations, &old.version(), &revision.version());
            // Skipped revisions may have undone each other.
            if !changes.is_empty() {
                return Ok(Update { revision, changes });
            }
        }
    }
}

impl Iterator for Feed {
    type Item = Update;

    fn next(&mut self) -> Option<Update> {
        self.next_timeout(Duration::MAX).ok()
    }
}

impl Queue {
    fn pop(&self, timeout: Duration) -> Result<Revision, RecvTimeoutError> {
        let is_idle = |state: &mut State| state.waiting.is_empty() && !state.is_closed;
        let (mut state, _) = (self.has_news)
            .wait_timeout_while(lock(&self.state), timeout, is_idle)
            .unwrap_or_else(PoisonError::into_inner);
        state.waiting.pop_front().ok_or(match state.is_closed {
            true => RecvTimeoutError::Disconnected,
            false => RecvTimeoutError::Timeout,
        })
    }

    /// Returns the revision that `revision` displaces, to be freed outside the lock.
    fn push(&self, revision: Revision) -> Option<Revision> {
        let waiting = &mut lock(&self.state).waiting;
        let is_full = waiting.len() == self.backlog.get();
        let skipped = is_full.then(|| waiting.pop_back()).flatten();
        waiting.push_back(revision);
        self.has_news.notify_one();
        skipped
    }
}

impl Subscription {
    pub fn relations(&self) -> &[Relation] {
        &self.relations
    }

    pub fn is_alive(&self) -> bool {
        self.queue.strong_count() > 0
    }

    /// Queues `new` if a subscribed relation differs from `old`, the revision before it.
    pub fn announce(&self, old: &Revision, new: &Revision) {
        let (before, now) = (old.version(), new.version());
        let differs = |relation| before.facts_of(relation) != now.facts_of(relation);
        if let Some(queue) = self.queue.upgrade()
            && self.relations.iter().any(differs)
        {
            queue.push(new.clone());
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if let Some(queue) = self.queue.upgrade() {
            lock(&queue.state).is_closed = true;
            queue.has_news.notify_one();
        }
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed")
            .field("relations", &self.queue.relations)
            .field("revision", &self.seen.number())
            .finish_non_exhaustive()
    }
}

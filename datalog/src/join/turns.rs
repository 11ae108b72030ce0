//! The order in which the pieces of a run make new values.
//!
//! Codes are given out in the order of first appearance, and show in the order of the output. So a
//! piece may add a value only when all pieces before it have ended, as in OpenMP's `ordered`. Until
//! then it can only look values up.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(super) struct Turns {
    queue: Mutex<Queue>,
    has_moved: Condvar,
}

struct Queue {
    has_ended: Vec<bool>,
    /// The first piece that has not ended.
    head: usize,
}

/// The place of one piece in the queue, which it leaves when this is dropped.
pub(super) struct Turn<'a> {
    turns: &'a Turns,
    piece: usize,
}

impl Turns {
    /// The pieces must start in order, or one could wait for a piece that no thread is running.
    pub fn new(pieces: usize) -> Self {
        let has_ended = vec![false; pieces];
        Self {
            queue: Mutex::new(Queue { has_ended, head: 0 }),
            has_moved: Condvar::new(),
        }
    }

    pub fn of(&self, piece: usize) -> Turn<'_> {
        Turn { turns: self, piece }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn<'_> {
    /// Blocks until all earlier pieces have ended.
    pub fn wait(&self) {
        let is_early = |queue: &mut Queue| queue.head < self.piece;
        drop(
            self.turns
                .has_moved
                .wait_while(self.turns.queue(), is_early),
        );
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queue = self.turns.queue();
        queue.has_ended[self.piece] = true;
        while queue.has_ended.get(queue.head) == Some(&true) {
            queue.head += 1;
        }
        self.turns.has_moved.notify_all();
    }
}

//! The exceptions of functors that ran on the engine's own threads.
//!
//! Such a thread does not know which call it works for. So its exceptions are kept while any call is
//! under way, and a call that fails finds its cause among them by the words of its error.

use std::sync::Mutex;
use std::thread::{self, ThreadId};

use pyo3::prelude::*;

use crate::call::lock;

/// A rule may guard against any number of exceptions, so only the latest are kept.
const MAX_PER_THREAD: usize = 64;
const MAX_IN_ALL: usize = 4096;

struct Kept {
    listeners: usize,
    raised: Vec<(ThreadId, PyErr, String)>,
}

/// Dropping an exception may run Python, so none is dropped under this lock.
static KEPT: Mutex<Kept> = Mutex::new(Kept {
    listeners: 0,
    raised: Vec::new(),
});

/// Keeps the exceptions for as long as it lives.
pub struct Strays(());

impl Strays {
    pub fn listen() -> Self {
        lock(&KEPT).listeners += 1;
        Self(())
    }

    pub fn note(raised: PyErr, words: String) {
        let (thread, mut kept) = (thread::current().id(), lock(&KEPT));
        let mut own = (0..kept.raised.len()).filter(|&at| kept.raised[at].0 == thread);
        let oldest = (own.nth_back(MAX_PER_THREAD - 1))
            .or_else(|| (kept.raised.len() == MAX_IN_ALL).then_some(0));
        let _displaced = oldest.map(|at| kept.raised.remove(at));
        kept.raised.push((thread, raised, words));
        drop(kept);
    }

    /// Each exception with its words, oldest first.
    pub fn all(&self, py: Python<'_>) -> Vec<(PyErr, String)> {
        let kept = lock(&KEPT);
        let all = kept.raised.iter();
        all.map(|(_, raised, words)| (raised.clone_ref(py), words.clone()))
            .collect()
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        let mut kept = lock(&KEPT);
        kept.listeners -= 1;
        let _raised = (kept.listeners == 0).then(|| std::mem::take(&mut kept.raised));
        drop(kept);
    }
}

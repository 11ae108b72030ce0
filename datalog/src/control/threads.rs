//! The threads of one call.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::tuning::threads::{IDLE_SPIN, MAX_THREADS, PIECES_PER_THREAD, STACK_BYTES};

/// The calling thread and its helpers, which start with the first job that is worth sharing.
///
/// Each call has its own, so that a quick call never queues behind the jobs of a slow one.
pub(crate) struct Pool {
    threads: usize,
    grain: u64,
    helpers: OnceLock<Option<ThreadPool>>,
}

impl Default for Pool {
    fn default() -> Self {
        Self::new(1, u64::MAX)
    }
}

impl Pool {
    pub fn new(threads: usize, grain: u64) -> Self {
        Self {
            threads: threads.min(MAX_THREADS),
            grain,
            helpers: OnceLock::new(),
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The fewest facts that make a job large.
    pub fn grain(&self) -> u64 {
        self.grain
    }

    /// Whether a job on that many facts should be cut into pieces.
    #[inline]
    pub fn is_worth_splitting(&self, facts: u64) -> bool {
        self.threads > 1 && facts >= self.grain
    }

    /// How many pieces to cut sets into. Each cut copies a path of every set.
    pub fn pieces(&self) -> usize {
        self.threads * PIECES_PER_THREAD
    }

    /// The results of `work` on each of `jobs`, in their order.
    pub fn map<J: Send, R: Send>(&self, jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
        self.map_with(jobs, || (), |(), job| work(job), drop).0
    }

    /// Like [`Pool::map`], but each thread passes a state of its own from job to job. Also returns
    /// what `finish` makes of each state, in no fixed order.
    pub fn map_with<J: Send, R: Send, S, T: Send>(
        &self,
        jobs: Vec<J>,
        start: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, J) -> R + Sync,
        finish: impl Fn(S) -> T + Sync,
    ) -> (Vec<R>, Vec<T>) {
        let wanted = self.threads.min(jobs.len()).saturating_sub(1);
        let mut results: Vec<Option<R>> = jobs.iter().map(|_| None).collect();
        let queue = Mutex::new(jobs.into_iter().zip(&mut results));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let finished = Mutex::new(Vec::new());
        let drain = || {
            let mut state = start();
            while let Some((job, result)) = next() {
                *result = Some(work(&mut state, job));
            }
            let rest = finish(state);
            (finished.lock().unwrap_or_else(PoisonError::into_inner)).push(rest);
        };
        let working = AtomicUsize::new(wanted);
        match (wanted > 0).then(|| self.helpers()).flatten() {
            None => drain(),
            Some(helpers) => helpers.in_place_scope(|scope| {
                for _ in 0..wanted {
                    scope.spawn(|_| {
                        drain();
                        let ran_next_job = || rayon_core::yield_now() == Some(Yield::Executed);
                        rayon_core::spawn(move || stay_awake(ran_next_job));
                        working.fetch_sub(1, Ordering::Relaxed);
                    });
                }
                drain();
                stay_awake(|| working.load(Ordering::Relaxed) == 0);
            }),
        }
        let finished = finished
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        (results.into_iter().flatten().collect(), finished)
    }

    /// Has a helper run `job` while this thread goes on.
    pub fn start<R: Send + 'static>(
        &self,
        job: impl FnOnce() -> R + Send + 'static,
    ) -> Receiver<R> {
        let (sender, result) = mpsc::channel();
        // A caller that has failed no longer listens.
        let job = move || _ = sender.send(job());
        match (self.threads > 1).then(|| self.helpers()).flatten() {
            Some(helpers) => helpers.spawn(job),
            None => job(),
        }
        result
    }

    fn helpers(&self) -> Option<&ThreadPool> {
        // A thread of the host's pool would run the host's jobs while it waits, under our locks.
        let start = || match rayon_core::current_thread_index() {
            Some(_) => None,
            None => (ThreadPoolBuilder::new().num_threads(self.threads - 1))
                .stack_size(STACK_BYTES)
                .build()
                .ok(),
        };
        self.helpers.get_or_init(start).as_ref()
    }
}

/// Waits a moment for `is_over` without going to sleep. Waking a thread takes longer than the gap
/// between two jobs of a recursion.
fn stay_awake(is_over: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < IDLE_SPIN {
        std::thread::yield_now();
    }
}

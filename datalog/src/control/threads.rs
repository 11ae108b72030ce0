//! The threads of one call.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

use super::Alarm;
use crate::tuning::threads::{IDLE_SPIN, MAX_THREADS, PIECES_PER_THREAD, SMALL_JOBS, STACK_BYTES};

/// The calling thread and its helpers, which start with the first job that is worth sharing.
///
/// The calling thread cannot take jobs that others hand out. So work whose jobs hand out further
/// jobs moves to the *crew*, which has one thread more, while the calling thread waits.
///
/// Each call has its own, so that a quick call never queues behind the jobs of a slow one.
pub(crate) struct Pool {
    threads: usize,
    grain: u64,
    helpers: OnceLock<Option<ThreadPool>>,
    crew: OnceLock<Option<ThreadPool>>,
}

thread_local! {
    static ACTIVITY: Cell<Activity> = const { Cell::new(Activity::Idle) };
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Idle,
    /// In the middle of a job. It is offered another only if the host's closure uses rayon, and
    /// declines, since that job might wait for this one to end.
    Working,
    /// Waiting for jobs that it has handed out.
    Waiting,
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
            crew: OnceLock::new(),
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

    /// Like [`Pool::map`] if the jobs handle enough `facts` to be worth it, or else on this thread.
    pub fn map_if_large<J: Send, R: Send>(
        &self,
        facts: u64,
        jobs: Vec<J>,
        work: impl Fn(J) -> R + Sync,
    ) -> Vec<R> {
        match self.threads > 1 && facts >= self.grain / SMALL_JOBS {
            true => self.map(jobs, work),
            false => jobs.into_iter().map(work).collect(),
        }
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
            let (mut state, before) = (start(), ACTIVITY.replace(Activity::Working));
            while let Some((job, result)) = next() {
                *result = Some(work(&mut state, job));
            }
            ACTIVITY.set(before);
            let rest = finish(state);
            (finished.lock().unwrap_or_else(PoisonError::into_inner)).push(rest);
        };
        let (working, before) = (AtomicUsize::new(wanted), ACTIVITY.get());
        match (wanted > 0).then(|| self.helpers()).flatten() {
            None => drain(),
            Some(helpers) => helpers.in_place_scope(|scope| {
                for _ in 0..wanted {
                    scope.spawn(|_| {
                        if ACTIVITY.get() != Activity::Working {
                            drain();
                        }
                        rayon_core::spawn(await_next_job);
                        working.fetch_sub(1, Ordering::Relaxed);
                    });
                }
                drain();
                ACTIVITY.set(Activity::Waiting);
                while stay_awake(|| working.load(Ordering::Relaxed) == 0 || run_job())
                    && working.load(Ordering::Relaxed) > 0
                {}
            }),
        }
        ACTIVITY.set(before);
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

    /// The crew, unless this thread belongs to it or there is to be none.
    pub(super) fn crew_to_join(&self) -> Option<&ThreadPool> {
        (self.threads > 1 && self.own_crew().is_none())
            .then(|| self.crew.get_or_init(|| start(self.threads)).as_ref())?
    }

    fn own_crew(&self) -> Option<&ThreadPool> {
        let crew = self.crew.get()?.as_ref()?;
        crew.current_thread_index().map(|_| crew)
    }

    fn helpers(&self) -> Option<&ThreadPool> {
        (self.own_crew()).or_else(|| {
            self.helpers
                .get_or_init(|| start(self.threads - 1))
                .as_ref()
        })
    }
}

/// A thread of the host's pool starts none, since it would run the host's jobs while it waits.
fn start(threads: usize) -> Option<ThreadPool> {
    let inherit = Alarm::bequest();
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .start_handler(move |_| inherit());
    (rayon_core::current_thread_index().is_none())
        .then(|| builder.stack_size(STACK_BYTES).build().ok())?
}

/// Runs a job of this thread's pool, and tells whether there was one.
fn run_job() -> bool {
    rayon_core::yield_now() == Some(Yield::Executed)
}

/// Keeps an idle thread awake for a moment. One that waits for jobs of its own has no time for that.
fn await_next_job() {
    if ACTIVITY.get() == Activity::Idle {
        stay_awake(run_job);
    }
}

/// Waits a moment for `is_over` without going to sleep, and tells whether it came. Waking a thread
/// takes longer than the gap between two jobs of a recursion.
fn stay_awake(is_over: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !is_over() {
        if start.elapsed() >= IDLE_SPIN {
            return false;
        }
        std::thread::yield_now();
    }
    true
}

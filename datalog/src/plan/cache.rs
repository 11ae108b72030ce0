//! A query with the plans made for it so far, which all versions share.
//!
//! A plan is replaced in two ways. It is *made again* from fresh estimates when it has run so often
//! that a further index may pay, or when the sizes that it was made for have drifted. It is
//! *reviewed*, which means measured against rivals, each time that the query's steps have doubled.
//! A plan that has beaten a rival is *proven*, and only another review replaces it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use ahash::AHashMap;

use super::{Effect, Plan, Query, TermId};
use crate::tuning::race::FIRST_REVIEW;
use crate::tuning::replan::{DELTA_CLASSES, MIN_RUNS, PATIENCE, PLANNING_STEPS};

#[derive(Debug)]
pub(crate) struct PlannedQuery {
    pub query: Query,
    effect: OnceLock<Effect>,
    /// For small, middling and large deltas.
    records: [PlanRecord; DELTA_CLASSES.len() + 1],
    failures: Mutex<AHashMap<TermId, Arc<PlannedQuery>>>,
}

/// The plan for deltas of one class of sizes, and how it has fared.
///
/// Forks on several threads may lose each other's updates of the counters, which only delays a
/// review.
#[derive(Debug, Default)]
pub(crate) struct PlanRecord {
    plan: Mutex<Option<Arc<Plan>>>,
    /// The plan that it has displaced in a review, which stays a rival.
    displaced: Mutex<Option<Arc<Plan>>>,
    is_proven: AtomicBool,
    /// The runs and the steps of all plans so far.
    runs: Counter,
    steps: Counter,
    /// The run at which the plan is made again, and the steps at the last review.
    expiry: Counter,
    reviewed_at: Counter,
    /// The steps that this plan has taken, and the tuples of its deltas.
    own_steps: Counter,
    own_tuples: Counter,
}

#[derive(Debug, Default)]
struct Counter(AtomicU64);

impl Counter {
    #[inline]
    fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    fn set(&self, count: u64) {
        self.0.store(count, Relaxed);
    }

    #[inline]
    fn add(&self, count: u64) {
        self.set(self.get().saturating_add(count));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl PlannedQuery {
    pub fn new(query: Query) -> Self {
        Self {
            query,
            effect: OnceLock::new(),
            records: Default::default(),
            failures: Mutex::default(),
        }
    }

    pub fn effect(&self) -> Effect {
        *self.effect.get_or_init(|| self.query.effect())
    }

    /// The record for a delta of that many tuples.
    #[inline]
    pub fn record(&self, delta: u64) -> &PlanRecord {
        &self.records[DELTA_CLASSES.iter().filter(|&&most| delta > most).count()]
    }

    /// The join of [`Query::failing_at`].
    pub fn failing_at(&self, term: TermId) -> Arc<Self> {
        let new = || Arc::new(Self::new(self.query.failing_at(term)));
        lock(&self.failures).entry(term).or_insert_with(new).clone()
    }
}

impl PlanRecord {
    /// Counts the start of a run.
    #[inline]
    pub fn start_run(&self) {
        self.runs.add(1);
    }

    pub fn plan(&self) -> Option<Arc<Plan>> {
        lock(&self.plan).clone()
    }

    /// Whether the plan has run so often that a further index may pay.
    #[inline]
    pub fn has_expired(&self) -> bool {
        self.runs.get() > self.expiry.get()
    }

    #[inline]
    pub fn is_proven(&self) -> bool {
        self.is_proven.load(Relaxed)
    }

    /// Whether the plan has taken more steps than planning again would.
    #[inline]
    pub fn is_costly(&self) -> bool {
        self.own_steps.get() >= PLANNING_STEPS
    }

    /// How many runs a new plan should expect, of which the caller knows `foreseen`.
    pub fn expected_runs(&self, foreseen: u64) -> u64 {
        foreseen
            .max(self.runs.get().saturating_sub(1) * PATIENCE)
            .max(1)
    }

    /// The steps that a run should take by the plan's earlier ones, if it has had any.
    #[inline]
    pub fn expected_steps(&self, delta: u64) -> Option<u64> {
        // Dividing floats is several times faster than dividing 64-bit integers.
        let (steps, tuples) = (self.own_steps.get() as f64, self.own_tuples.get());
        (tuples > 0).then(|| (steps * delta.max(1) as f64 / tuples as f64) as u64)
    }

    #[inline]
    pub fn end_run(&self, delta: u64, steps: u64) {
        self.steps.add(steps);
        self.own_steps.add(steps);
        self.own_tuples.add(delta.max(1));
    }

    /// The steps of all runs so far.
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    #[inline]
    pub fn steps_until_review(&self) -> u64 {
        let due = self.reviewed_at.get().saturating_mul(2).max(FIRST_REVIEW);
        due.saturating_sub(self.steps.get())
    }

    pub fn displaced(&self) -> Option<Arc<Plan>> {
        lock(&self.displaced).clone()
    }

    pub fn set_plan(&self, plan: Arc<Plan>) {
        *lock(&self.plan) = Some(plan);
        let runs = self.runs.get();
        self.expiry.set(runs + (runs * PATIENCE).max(MIN_RUNS));
        self.own_steps.set(0);
        self.own_tuples.set(0);
    }

    /// Ends a review, at which the steps so far and those of the current run came to `steps`.
    pub fn conclude_review(&self, steps: u64, winner: Option<Arc<Plan>>, is_proven: bool) {
        self.reviewed_at.set(steps);
        self.is_proven.fetch_or(is_proven, Relaxed);
        if let Some(winner) = winner {
            *lock(&self.displaced) = lock(&self.plan).clone();
            self.set_plan(winner);
        }
    }
}

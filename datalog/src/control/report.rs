//! What an evaluation did.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::source::Span;

/// What an evaluation did.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) derived: u64,
    pub(crate) steps: u64,
    pub(crate) repaired_strata: u64,
    pub(crate) fresh_strata: u64,
    /// By the place of their text.
    rules: BTreeMap<(usize, usize), RuleReport>,
}

impl Report {
    /// How many facts the rules derived.
    pub fn derived(&self) -> u64 {
        self.derived
    }

    /// The work done, in the unit of [fuel](crate::Limits::fuel). A step is about one binding of
    /// one variable.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How many strata were repaired. A stratum is a group of relations that derive each other.
    pub fn repaired_strata(&self) -> u64 {
        self.repaired_strata
    }

    /// How many strata were derived from the start.
    pub fn fresh_strata(&self) -> u64 {
        self.fresh_strata
    }

    /// The rules that ran, in the order of the text. Empty unless a
    /// [profile](crate::Options::profile) was asked for.
    pub fn rules(&self) -> impl Iterator<Item = &RuleReport> {
        self.rules.values()
    }

    /// Adds what a task, or another evaluation, did.
    pub(super) fn add(&mut self, part: Self) {
        self.derived += part.derived;
        self.repaired_strata += part.repaired_strata;
        self.fresh_strata += part.fresh_strata;
        for rule in part.rules.into_values() {
            let entry = self.entry(&rule.span);
            entry.time += rule.time;
            entry.runs += rule.runs;
            entry.derived += rule.derived;
            rule.plans.into_iter().for_each(|plan| entry.add_plan(plan));
        }
    }

    pub(crate) fn entry(&mut self, span: &Span) -> &mut RuleReport {
        let place = (
            span.bytes.start,
            std::sync::Arc::as_ptr(&span.source).addr(),
        );
        let new = || RuleReport {
            span: span.clone(),
            time: Duration::ZERO,
            runs: 0,
            derived: 0,
            plans: Vec::new(),
            joins: BTreeSet::new(),
        };
        self.rules.entry(place).or_insert_with(new)
    }
}

/// What one rule did in an evaluation.
#[derive(Clone, Debug)]
pub struct RuleReport {
    span: Span,
    time: Duration,
    runs: u64,
    derived: u64,
    plans: Vec<String>,
    /// The addresses of the joins that have run.
    joins: BTreeSet<usize>,
}

impl RuleReport {
    /// The file and the line of the rule, as `file:line`.
    pub fn location(&self) -> String {
        self.span.location()
    }

    /// The rule as it was written.
    pub fn text(&self) -> &str {
        self.span.text()
    }

    /// The time that it took, with planning and the building of its indexes.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// How often it ran. A recursive rule runs once for each batch of new facts.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// How many new facts it derived.
    pub fn derived(&self) -> u64 {
        self.derived
    }

    /// The join orders and indexes that were planned for it, in words meant for people.
    pub fn plans(&self) -> &[String] {
        &self.plans
    }

    pub(crate) fn add_run(&mut self, time: Duration, derived: u64) {
        self.time += time;
        self.runs += 1;
        self.derived += derived;
    }

    /// Notes that one of its joins runs, and tells whether that is the first time.
    pub(crate) fn add_join<T>(&mut self, join: &T) -> bool {
        self.joins.insert(std::ptr::from_ref(join).addr())
    }

    pub(super) fn add_facts(&mut self, derived: u64) {
        self.derived += derived;
    }

    pub(crate) fn add_plan(&mut self, plan: String) {
        // Plans that differ only in the sizes they were made for are listed once.
        let shape = |plan: &str| plan.replace(|c: char| c.is_ascii_digit(), "");
        if self.plans.iter().all(|known| shape(known) != shape(&plan)) {
            self.plans.push(plan);
        }
    }
}

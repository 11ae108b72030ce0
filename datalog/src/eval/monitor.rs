//! Watching an evaluation as it runs.

use std::fmt;
use std::time::{Duration, Instant};

use super::report::{Report, RuleReport};
use crate::program::CompiledRule;

/// The steps of a join between two looks at the clock.
const POLL_STEPS: u64 = 4096;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(20);

type ProgressCallback<'a> = Box<dyn FnMut(&Progress<'_>) + 'a>;

/// How to watch an evaluation.
#[derive(Default)]
pub struct Options<'a> {
    is_profiled: bool,
    on_progress: Option<ProgressCallback<'a>>,
}

impl<'a> Options<'a> {
    /// No profile and no progress.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the [`Report`] lists each rule with its time, its facts and its plans.
    #[must_use]
    pub fn profile(mut self, is_profiled: bool) -> Self {
        self.is_profiled = is_profiled;
        self
    }

    /// Calls `callback` up to 50 times a second while rules run.
    #[must_use]
    pub fn on_progress(mut self, callback: impl FnMut(&Progress<'_>) + 'a) -> Self {
        self.on_progress = Some(Box::new(callback));
        self
    }
}

impl fmt::Debug for Options<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("profile", &self.is_profiled)
            .finish_non_exhaustive()
    }
}

/// How far an evaluation has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    relation: &'a str,
    derived: u64,
}

impl Progress<'_> {
    /// The relation that is being derived.
    pub fn relation(&self) -> &str {
        self.relation
    }

    /// The facts derived so far, in all relations.
    pub fn derived(&self) -> u64 {
        self.derived
    }
}

/// What a join asks when it has used up its steps.
pub(super) trait Meter {
    /// More steps, or `None` to halt.
    fn renew(&mut self) -> Option<u64>;
}

pub(super) struct Monitor<'a> {
    options: Options<'a>,
    pub report: Report,
    /// The rule that is running.
    rule: Option<&'a CompiledRule>,
    rule_started: Option<Instant>,
    last_progress: Option<Instant>,
    /// The steps left until the next poll.
    pub allowance: u64,
}

impl<'a> Monitor<'a> {
    pub fn new(options: Options<'a>) -> Self {
        Self {
            options,
            report: Report::default(),
            rule: None,
            rule_started: None,
            last_progress: None,
            allowance: POLL_STEPS,
        }
    }

    #[inline]
    pub fn start(&mut self, rule: &'a CompiledRule) {
        self.rule = Some(rule);
        self.rule_started = self.options.is_profiled.then(Instant::now);
    }

    #[inline]
    pub fn finish(&mut self, derived: u64) {
        self.report.derived += derived;
        if let Some(started) = self.rule_started
            && let Some(entry) = self.profile()
        {
            entry.add_run(started.elapsed(), derived);
        }
    }

    /// The running rule's part of the report, if there is to be one.
    pub fn profile(&mut self) -> Option<&mut RuleReport> {
        let rule = self.rule.filter(|_| self.options.is_profiled)?;
        Some(self.report.entry(&rule.source.span))
    }
}

impl Meter for Monitor<'_> {
    fn renew(&mut self) -> Option<u64> {
        if let (Some(callback), Some(rule)) = (&mut self.options.on_progress, self.rule)
            && self
                .last_progress
                .is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL)
        {
            self.last_progress = Some(Instant::now());
            callback(&Progress {
                relation: rule.head.name(),
                derived: self.report.derived,
            });
        }
        Some(POLL_STEPS)
    }
}

//! Counting the work of an evaluation, and stopping it.
//!
//! Work is counted in steps, each about as long as one binding of a join takes. Fuel is measured in
//! them, and so is the choice between a repair and a fresh run, which keeps both repeatable.

use std::time::Instant;

use super::audience::{Audience, is_due};
use super::limits::{LimitChecker, Limits, StopCause};
use super::options::{Options, Progress};
use super::report::{Report, RuleReport};
use super::tasks::Guard;
use super::threads::Pool;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::RelationId;
use crate::source::Span;
use crate::tuning::steps::BETWEEN_POLLS;

/// What messages and reports say of the rule that is running.
pub(crate) trait RunningRule {
    fn span(&self) -> &Span;
    /// The name of its head, unless the text declares no such relation.
    fn declared_head(&self) -> Option<&str>;
}

/// Why work ends early.
pub(crate) enum Interrupt {
    Failed(Error),
    /// The steps of [`Monitor::set_budget`] ran out, perhaps on an index of some relation. A repair
    /// in which a host's functor has failed also ends so, budget or none.
    OverBudget {
        unindexed: Option<RelationId>,
    },
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Interrupt> for Error {
    fn from(interrupt: Interrupt) -> Self {
        match interrupt {
            Interrupt::Failed(error) => error,
            Interrupt::OverBudget { .. } => unreachable!("whoever sets a budget handles its end"),
        }
    }
}

/// One call of the library, which may evaluate several times.
pub(crate) struct Evaluation<'o> {
    options: Options<'o>,
    limits: LimitChecker,
    pool: Pool,
    accounts: Accounts,
}

/// What a call, or one of its tasks, has done.
#[derive(Default)]
pub(super) struct Accounts {
    pub report: Report,
    pub last_progress: Option<Instant>,
    /// The steps allowed so far, and how many of them are left.
    granted: u64,
    allowance: i64,
}

impl Accounts {
    fn steps(&self) -> u64 {
        self.granted.wrapping_add_signed(-self.allowance)
    }

    pub fn add(&mut self, task: Self) {
        self.allowance -= task.steps() as i64;
        self.last_progress = self.last_progress.max(task.last_progress);
        self.report.add(task.report);
    }
}

/// What all monitors of one call have in common, on whichever thread.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub guard: Guard<'a>,
    pub pool: &'a Pool,
    /// Whether anyone wants to hear of progress.
    is_watched: bool,
    is_profiled: bool,
    is_final: bool,
}

/// An observer also hears of an evaluation that fails.
impl Drop for Evaluation<'_> {
    fn drop(&mut self) {
        if let Some(observer) = self.limits.observer() {
            observer.add(std::mem::take(&mut self.accounts.report));
        }
    }
}

impl<'o> Evaluation<'o> {
    pub fn new(mut options: Options<'o>, limits: &Limits) -> Self {
        let checker = LimitChecker::new(limits);
        options.is_profiled |= checker.observer().is_some_and(|it| it.is_profiled());
        Self {
            options,
            limits: checker,
            pool: limits.pool(),
            accounts: Accounts::default(),
        }
    }

    pub fn monitor(&mut self) -> Monitor<'_> {
        let setting = Setting {
            guard: Guard::of(&self.limits),
            pool: &self.pool,
            is_watched: self.options.on_progress.is_some() || self.limits.observer().is_some(),
            is_profiled: self.options.is_profiled,
            is_final: self.options.is_final,
        };
        let callback = self.options.on_progress.as_mut();
        let audience = Audience::Caller(callback.map(|callback| &mut **callback as _));
        Monitor::new(&mut self.accounts, audience, setting)
    }

    pub fn steps(&mut self) -> u64 {
        self.monitor().steps()
    }

    /// Does `work`, unless that takes more than so many `steps`.
    pub fn within<T>(
        &mut self,
        steps: u64,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let (start, fuel) = (self.steps(), self.limits.fuel());
        let end = start.saturating_add(steps);
        (self.accounts.granted, self.accounts.allowance) = (start, 0);
        self.limits.set_fuel(end.min(fuel));
        let outcome = work(self);
        self.limits.set_fuel(fuel);
        match outcome {
            Err(error) if error.kind() == ErrorKind::Limit && end < fuel && self.steps() > end => {
                // The last charge may be for an index that was then not built.
                (self.accounts.granted, self.accounts.allowance) = (end, 0);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn into_report(mut self) -> Report {
        self.report_so_far()
    }

    pub fn report_so_far(&mut self) -> Report {
        self.accounts.report.steps = self.monitor().steps();
        self.accounts.report.clone()
    }

    pub fn fail(mut self) {
        if let Some(callback) = self.options.on_failure.take() {
            callback(self.into_report());
        }
    }
}

/// Watches the evaluation of one program.
pub(crate) struct Monitor<'a> {
    pub(super) accounts: &'a mut Accounts,
    pub(super) audience: Audience<'a>,
    pub(super) setting: Setting<'a>,
    /// The rule that is running.
    rule: Option<&'a dyn RunningRule>,
    rule_started: Option<Instant>,
    /// The count of steps at which a repair gives up.
    budget: u64,
    stop: Option<StopCause>,
}

/// What a join asks when it has used up its steps.
pub(crate) trait StepSource {
    /// More steps, or `None` to halt. `left` is negative.
    fn renew(&mut self, left: i64) -> Option<i64>;
}

impl<'a> Monitor<'a> {
    #[inline]
    pub(super) fn new(
        accounts: &'a mut Accounts,
        audience: Audience<'a>,
        setting: Setting<'a>,
    ) -> Self {
        Self {
            accounts,
            audience,
            setting,
            rule: None,
            rule_started: None,
            budget: u64::MAX,
            stop: None,
        }
    }

    #[inline]
    pub fn start(&mut self, rule: &'a dyn RunningRule) {
        self.rule = Some(rule);
        self.rule_started = self.setting.is_profiled.then(Instant::now);
    }

    #[inline]
    pub(crate) fn finish(&mut self, derived: u64) {
        self.accounts.report.derived += derived;
        self.stop_clock(derived);
    }

    /// Like [`Monitor::finish`], but counts the facts only in the rule's profile.
    #[inline]
    pub(crate) fn stop_clock(&mut self, derived: u64) {
        if let Some(started) = self.rule_started.take()
            && let Some(entry) = self.profile()
        {
            entry.add_run(started.elapsed(), derived);
        }
    }

    /// Counts facts as derived by a rule that has finished.
    pub(crate) fn credit(&mut self, rule: &dyn RunningRule, derived: u64) {
        self.accounts.report.derived += derived;
        self.credit_in_profile(rule, || derived);
    }

    /// Like [`Monitor::credit`], but counts the facts only in the rule's profile, if there is one.
    pub(crate) fn credit_in_profile(&mut self, rule: &dyn RunningRule, derived: impl Fn() -> u64) {
        if self.setting.is_profiled {
            self.accounts.report.entry(rule.span()).add_facts(derived());
        }
    }

    pub(crate) fn report(&mut self) -> &mut Report {
        &mut self.accounts.report
    }

    /// The running rule's part of the report, if there is to be one.
    pub(crate) fn profile(&mut self) -> Option<&mut RuleReport> {
        let rule = self.rule.filter(|_| self.setting.is_profiled)?;
        Some(self.accounts.report.entry(rule.span()))
    }

    pub(crate) fn steps(&self) -> u64 {
        self.accounts.steps()
    }

    /// The steps left until the next poll. A join counts down a copy.
    #[inline]
    pub(crate) fn allowance(&mut self) -> &mut i64 {
        &mut self.accounts.allowance
    }

    #[inline]
    pub fn charge(&mut self, steps: u64) -> Result<(), Interrupt> {
        self.accounts.allowance -= steps as i64;
        if self.accounts.allowance < 0 && self.renew(self.accounts.allowance).is_none() {
            return Err(self.interrupt());
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn pool(&self) -> &'a Pool {
        self.setting.pool
    }

    pub(crate) fn guard(&self) -> Guard<'a> {
        self.setting.guard
    }

    /// Whether a join may run on several threads. It may not if it has to stop at a certain step.
    #[inline]
    pub(crate) fn can_split(&self) -> bool {
        self.pool().threads() > 1 && self.budget.min(self.guard().fuel()) == u64::MAX
    }

    /// Whether only the outputs will be read, and nothing will be repaired or forked.
    pub(crate) fn is_final(&self) -> bool {
        self.setting.is_final
    }

    pub(crate) fn has_budget(&self) -> bool {
        self.budget != u64::MAX
    }

    /// Halts the evaluation after `steps` more.
    pub(crate) fn set_budget(&mut self, steps: u64) {
        self.budget = self.steps().saturating_add(steps);
        self.accounts.granted = self.steps();
        self.accounts.allowance = 0;
    }

    pub(crate) fn budget_left(&self) -> u64 {
        self.budget.saturating_sub(self.steps())
    }

    pub(crate) fn lower_budget(&mut self, steps: u64) {
        self.set_budget(self.budget_left().saturating_sub(steps));
    }

    pub(crate) fn raise_budget(&mut self, steps: u64) {
        self.budget = self.budget.saturating_add(steps);
    }

    pub(crate) fn end_budget(&mut self) {
        self.budget = u64::MAX;
    }

    /// Why [`StepSource::renew`] has refused.
    #[cold]
    pub(crate) fn interrupt(&mut self) -> Interrupt {
        match self.stop.take() {
            Some(stop) => self.error(stop).into(),
            None => Interrupt::OverBudget { unindexed: None },
        }
    }

    #[cold]
    pub(crate) fn error(&self, stop: StopCause) -> Error {
        let (kind, cause) = stop.cause();
        let Some(rule) = self.rule else {
            return Error::plain(kind, cause);
        };
        let message = match rule.declared_head() {
            Some(head) => format!("{cause} while this rule was deriving `{head}`"),
            None => format!("{cause} while this was running"),
        };
        Error::new(kind, Diagnostic::at(rule.span(), message))
    }

    fn show_progress(&mut self) {
        if let Some(rule) = self.rule
            && self.setting.is_watched
            && is_due(&mut self.accounts.last_progress)
        {
            let progress = Progress {
                relation: rule.declared_head().unwrap_or("a query"),
                derived: self.accounts.report.derived,
            };
            self.audience.tell(&progress, self.setting.guard);
        }
    }
}

/// Counts the steps of one thread's piece of a join.
pub(crate) struct PieceSteps<'a> {
    guard: Guard<'a>,
    granted: u64,
    stop: Option<StopCause>,
}

impl<'a> PieceSteps<'a> {
    pub fn new(guard: Guard<'a>) -> Self {
        Self {
            guard,
            granted: 0,
            stop: None,
        }
    }

    /// The steps taken, given those that are `left`.
    pub fn finish(self, left: i64) -> Result<u64, StopCause> {
        self.stop
            .map_or(Ok(self.granted.wrapping_add_signed(-left)), Err)
    }
}

impl StepSource for PieceSteps<'_> {
    fn renew(&mut self, left: i64) -> Option<i64> {
        self.granted = self.granted.wrapping_add_signed(-left) + BETWEEN_POLLS;
        self.stop = self.guard.check(self.granted).err();
        self.stop.is_none().then_some(BETWEEN_POLLS as i64)
    }
}

impl StepSource for Monitor<'_> {
    #[cold]
    fn renew(&mut self, left: i64) -> Option<i64> {
        self.accounts.allowance = left;
        self.show_progress();
        let steps = self.steps();
        self.stop = self.guard().check(steps).err();
        if self.stop.is_some() || steps > self.budget {
            return None;
        }
        let grant = BETWEEN_POLLS.min(self.budget.min(self.guard().fuel()) - steps);
        (self.accounts.granted, self.accounts.allowance) = (steps + grant, grant as i64);
        Some(self.accounts.allowance)
    }
}

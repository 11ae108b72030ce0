//! Running parts of an evaluation at once, each under a monitor of its own.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use super::Observer;
use super::audience::{Audience, is_due};
use super::limits::{LimitChecker, StopCause};
use super::monitor::{Accounts, Interrupt, Monitor};
use super::options::Progress;

/// Tells running work whether to stop.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    limits: &'a LimitChecker,
    task: Option<&'a Standing<'a>>,
}

/// The place of a task among its siblings. It is abandoned once an earlier one has failed, since one
/// thread would never have begun it.
struct Standing<'a> {
    position: usize,
    first_failure: &'a AtomicUsize,
    parent: Option<&'a Standing<'a>>,
}

impl<'a> Guard<'a> {
    pub(super) fn of(limits: &'a LimitChecker) -> Self {
        Self { limits, task: None }
    }

    pub(super) fn observer(self) -> Option<&'a Observer> {
        self.limits.observer()
    }

    pub fn fuel(self) -> u64 {
        self.limits.fuel()
    }

    pub fn check(self, steps: u64) -> Result<(), StopCause> {
        let mut tasks = std::iter::successors(self.task, |task| task.parent);
        match tasks.any(|task| task.first_failure.load(Relaxed) < task.position) {
            true => Err(StopCause::Cancelled),
            false => self.limits.check(steps),
        }
    }
}

impl Monitor<'_> {
    /// Runs `work` on each of `tasks`, and fails as the first of them to fail does. The first
    /// `chained` run one after another, and the others at any time. There must be no budget.
    pub fn run_tasks<T: Send>(
        &mut self,
        tasks: &mut [T],
        chained: usize,
        work: impl for<'t> Fn(Monitor<'t>, &'t mut T) -> Result<(), Interrupt> + Sync,
    ) -> Result<(), Interrupt> {
        if !self.can_split() || chained.max(1) >= tasks.len() {
            return self.run_in_order(tasks, &work);
        }
        self.with_crew(|mut monitor| match monitor.audience {
            Audience::Relay(caller, before) => {
                let derived = before + monitor.accounts.report.derived;
                monitor.share_tasks(tasks, chained, (caller, derived), &work)
            }
            // No crew could start.
            Audience::Caller(_) => monitor.run_in_order(tasks, &work),
        })
    }

    fn run_in_order<T>(
        &mut self,
        tasks: &mut [T],
        work: &impl for<'t> Fn(Monitor<'t>, &'t mut T) -> Result<(), Interrupt>,
    ) -> Result<(), Interrupt> {
        (tasks.iter_mut()).try_for_each(|task| work(self.reborrow(), task))
    }

    /// Whether [`Monitor::with_crew`] would move to another thread.
    pub fn can_join_crew(&self) -> bool {
        self.can_split() && self.setting.pool.crew_to_join().is_some()
    }

    /// Runs `work` on a thread of the pool's crew, if there is one. Progress is still shown from
    /// this thread. There must be no budget.
    pub fn with_crew<R: Send>(&mut self, work: impl FnOnce(Monitor<'_>) -> R + Send) -> R {
        let setting = self.setting;
        let Some(crew) = (self.can_split())
            .then(|| setting.pool.crew_to_join())
            .flatten()
        else {
            return work(self.reborrow());
        };
        let (mut result, mut last_shown) = (None, self.accounts.last_progress);
        let (sender, news) = mpsc::channel();
        crew.in_place_scope(|scope| {
            let (result, accounts) = (&mut result, &mut *self.accounts);
            scope.spawn(move |_| {
                let audience = Audience::Relay(&sender, 0);
                *result = Some(work(Monitor::new(accounts, audience, setting)));
            });
            // Each task knows only its own facts, so the greatest count is the nearest.
            let mut derived = 0;
            for (relation, count) in news {
                derived = count.max(derived);
                if is_due(&mut last_shown) {
                    let relation = &relation;
                    self.audience
                        .tell(&Progress { relation, derived }, setting.guard);
                }
            }
        });
        result.expect("the scope has waited for it")
    }

    /// Runs `tasks` on the crew. They tell `caller` of their progress beyond the facts `derived`.
    fn share_tasks<T: Send>(
        self,
        tasks: &mut [T],
        chained: usize,
        (caller, derived): (&mpsc::Sender<(String, u64)>, u64),
        work: &(impl for<'t> Fn(Monitor<'t>, &'t mut T) -> Result<(), Interrupt> + Sync),
    ) -> Result<(), Interrupt> {
        let (setting, first_failure) = (self.setting, AtomicUsize::new(usize::MAX));
        let last_progress = self.accounts.last_progress;
        let run_chain = |(position, chain): (usize, &mut [T])| {
            let standing = Standing {
                position,
                first_failure: &first_failure,
                parent: setting.guard.task,
            };
            let (mut setting, mut accounts) = (setting, Accounts::default());
            (setting.guard.task, accounts.last_progress) = (Some(&standing), last_progress);
            let outcome = chain.iter_mut().try_for_each(|task| {
                let audience = Audience::Relay(caller, derived);
                work(Monitor::new(&mut accounts, audience, setting), task)
            });
            if outcome.is_err() {
                first_failure.fetch_min(position, Relaxed);
            }
            (accounts, outcome)
        };
        let (chain, others) = tasks.split_at_mut(chained);
        let chains = (chained > 0)
            .then_some(chain)
            .into_iter()
            .chain(others.chunks_mut(1));
        let mut first = Ok(());
        for (accounts, outcome) in setting.pool.map(chains.enumerate().collect(), run_chain) {
            self.accounts.add(accounts);
            first = first.and(outcome);
        }
        first
    }

    /// The same monitor for a shorter time, with no rule running.
    pub fn reborrow(&mut self) -> Monitor<'_> {
        debug_assert!(!self.has_budget());
        Monitor::new(self.accounts, self.audience.reborrow(), self.setting)
    }
}

//! Running triggers, extensions and splits on what has changed, until nothing more follows.
//!
//! Triggers are evaluated semi-naively by the store: each sees only the matches that use a changed
//! row. When none is due, one woken class has its extensions tested. When no class is left either,
//! one split is joined again, which costs the most. Any of these may wake the others.
//!
//! The loop need not end, since triggers can make new names or tighten a bound for ever. So each
//! step costs *fuel*, and when that runs out the remaining work is dropped. That loses facts, but
//! never adds a wrong one.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use smallvec::SmallVec;
use trielog::raw::{self, Host, Stop, Store, Trigger};

use super::Env;
use crate::id::{Code, Id};
use crate::schema::{Action, Shared};

/// How many rows actions may visit for each unit of a call's fuel. Without this bound,
/// one match could scan all the rows of a value that has very many.
const VISITS_PER_FUEL: u64 = 4;

/// What is left to do within a call. Between calls there is nothing.
#[derive(Default)]
pub(super) struct Work {
    pub unions: Vec<(Code, Code)>,
    /// The watched classes that have changed, each with whether the change should wake its splits.
    classes: Vec<(Code, bool)>,
    /// The numbers of the splits that have been woken.
    pub splits: BTreeSet<u64>,
    /// Whether [`Env::settle`] is running. Changes that its actions make must not start it again.
    is_settling: bool,
    allowance: Allowance,
}

/// How many more rows actions may visit in this call.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowance {
    visits: u64,
    /// Whether a visit has been refused.
    is_spent: bool,
}

impl Allowance {
    /// Pays for one visit, and tells whether it could.
    #[inline]
    pub fn spend(&mut self) -> bool {
        self.is_spent |= self.visits == 0;
        self.visits = self.visits.saturating_sub(1);
        !self.is_spent
    }
}

impl Work {
    fn has_wakes(&self) -> bool {
        !self.classes.is_empty() || !self.splits.is_empty()
    }

    pub fn emptied(&self) -> Self {
        Self {
            is_settling: self.is_settling,
            ..Self::default()
        }
    }
}

/// An action may fork the environment while it is settling. The fork inherits the woken classes and
/// splits, and runs them at its own next change.
impl Clone for Work {
    fn clone(&self) -> Self {
        Self {
            classes: self.classes.clone(),
            splits: self.splits.clone(),
            ..Self::default()
        }
    }
}

struct Actions<'a>(&'a mut Env, &'a Shared);

impl Host for Actions<'_> {
    fn store(&mut self) -> &mut Store {
        &mut self.0.store
    }

    fn on_match(&mut self, trigger: Trigger, found: &[u64]) -> ControlFlow<()> {
        let Self(env, shared) = self;
        let info = &shared.triggers[trigger.index()];
        info.nanoseconds
            .time(shared.times_triggers, || match &info.action {
                Action::Rules(table) => env.run_rules(shared, *table, found),
                Action::Call(action) => {
                    // An earlier action of the batch may have merged these classes.
                    let ids: SmallVec<[Id; 4]> = (found[..info.variables].iter())
                        .map(|&code| env.id_of_root(env.classes.find(code)))
                        .collect();
                    action(env, &ids);
                }
            });
        // The action may have replaced the environment, say by a join's result, and so lost the
        // flag.
        env.work.is_settling = true;
        if env.is_bottom {
            Break(())
        } else {
            Continue(())
        }
    }
}

impl Env {
    /// Queues the watchers of `root`, if it has any, after its row in `table` has changed. Any
    /// table can decide a guard. Splits care only for constants, tags and unions.
    #[inline]
    pub(super) fn wake_watchers(&mut self, root: Code, table: raw::Table) {
        let Shared {
            constants,
            watchers,
            tags,
            ..
        } = &*self.shared;
        let is_idle = self.extensions.is_empty() && self.splits.is_empty();
        if !is_idle
            && self
                .classes
                .uses(root)
                .may_have(self.shared.info(watchers.table()).first_column)
        {
            let wakes_splits = table == *constants
                || table == watchers.table()
                || tags.is_some_and(|tags| tags.0.table() == table);
            if wakes_splits || !self.extensions.is_empty() {
                self.work.classes.push((root, wakes_splits));
            }
        }
    }

    pub(crate) fn wake_split(&mut self, number: u64) {
        self.work.splits.insert(number);
    }

    /// Calls `visit` with the first `N` ids of each row that has `root` in `column`. It is for the
    /// actions of triggers, and stops early when the call's allowance of visits is spent.
    pub(crate) fn visit_rows<const N: usize>(
        &mut self,
        (table, column): (raw::Table, usize),
        root: Code,
        mut visit: impl FnMut([Id; N]),
    ) {
        let mut allowance = self.allowance();
        _ = self.store.try_for_each_with(table, column, root, |row| {
            if !allowance.spend() {
                return Break(());
            }
            visit(std::array::from_fn(|at| self.id_of_root(row[at])));
            Continue(())
        });
        self.set_allowance(allowance);
    }

    pub(crate) fn allowance(&self) -> Allowance {
        self.work.allowance
    }

    pub(crate) fn set_allowance(&mut self, allowance: Allowance) {
        self.work.allowance = allowance;
    }

    /// Ends a public change by settling it, unless the change comes from within an action.
    #[inline]
    pub(crate) fn finish(&mut self) {
        if !self.work.is_settling && (self.store.has_work() || self.work.has_wakes()) {
            self.settle(&mut { self.shared.limits.fuel });
        }
    }

    /// Runs all that is due. If the fuel runs out, it drops the rest, which only loses facts.
    pub(crate) fn settle(&mut self, fuel: &mut u64) {
        let shared = self.shared.clone();
        self.work.is_settling = true;
        self.work.allowance = Allowance {
            visits: fuel.saturating_mul(VISITS_PER_FUEL),
            is_spent: false,
        };
        while Store::step(&mut Actions(self, &shared), fuel) != Stop::Halted {
            let is_done = !self.store.has_work() && !self.work.has_wakes();
            if is_done || *fuel == 0 {
                shared
                    .totals
                    .out_of_fuel
                    .add(u64::from(!is_done || self.work.allowance.is_spent));
                break;
            }
            *fuel -= 1;
            if let Some((code, wakes_splits)) = self.work.classes.pop() {
                self.review_watchers(code, wakes_splits);
                self.work.is_settling = true;
            } else if let Some(number) = self.work.splits.pop_last() {
                self.review_split(number, fuel);
            }
        }
        self.store.drop_work();
        self.work = Work::default();
    }
}

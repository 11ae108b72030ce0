//! Running triggers, extensions and splits on what has changed.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use smallvec::SmallVec;
use trielog::raw::{self, Host, Stop, Store, Trigger};

use super::Env;
use crate::id::{Code, Id};
use crate::schema::Shared;

/// An action that looks at all the rows of a value may visit this many for each unit of fuel.
const VISITS_PER_FUEL: u64 = 4;

/// What is left to do within a call. Between calls there is nothing.
#[derive(Default)]
pub(super) struct Work {
    pub unions: Vec<(Code, Code)>,
    /// The watched classes that have changed, and whether in a way that matters to a split.
    classes: Vec<(Code, bool)>,
    pub splits: BTreeSet<u64>,
    /// Whether an action is running, whose changes the call around it will settle.
    is_settling: bool,
    /// The rows that actions may still visit in this call, and whether one was refused.
    visits: u64,
    lacks_visits: bool,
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

/// A fork made by an action settles on its own, starting with what was due when it was made.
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
        // An earlier action of the batch may have merged these classes.
        let ids: SmallVec<[Id; 4]> = (found[..info.variables].iter())
            .map(|&code| env.id_of_root(env.classes.find(code)))
            .collect();
        info.nanoseconds
            .time(shared.measures_time, || (info.action)(env, &ids));
        // The action may have put a join's result in place of the environment.
        env.work.is_settling = true;
        if env.is_bottom {
            Break(())
        } else {
            Continue(())
        }
    }
}

impl Env {
    /// Notes that a row of `table` about `root` is new, in case something waits for that.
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
            let decides = table == *constants
                || table == watchers.table()
                || tags.is_some_and(|tags| tags.0.table() == table);
            if decides || !self.extensions.is_empty() {
                self.work.classes.push((root, decides));
            }
        }
    }

    pub(crate) fn wake_split(&mut self, number: u64) {
        self.work.splits.insert(number);
    }

    /// For an action: the first `N` ids of the rows that have `root` in `column`, as far as the
    /// call's fuel goes.
    pub(crate) fn visit_rows<const N: usize>(
        &mut self,
        (table, column): (raw::Table, usize),
        root: Code,
        mut visit: impl FnMut([Id; N]),
    ) {
        let mut visits = self.work.visits;
        let flow = self.store.try_for_each_with(table, column, root, |row| {
            visits = visits.checked_sub(1).map_or(Break(()), Continue)?;
            visit(std::array::from_fn(|at| self.id_of_root(row[at])));
            Continue(())
        });
        self.work.visits = visits;
        self.work.lacks_visits |= flow.is_break();
    }

    /// Ends a public call.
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
        self.work.visits = fuel.saturating_mul(VISITS_PER_FUEL);
        while Store::step(&mut Actions(self, &shared), fuel) != Stop::Halted {
            let is_done = !self.store.has_work() && !self.work.has_wakes();
            if is_done || *fuel == 0 {
                shared
                    .totals
                    .out_of_fuel
                    .add(u64::from(!is_done || self.work.lacks_visits));
                break;
            }
            *fuel -= 1;
            if let Some((code, decides)) = self.work.classes.pop() {
                self.review_watchers(code, decides);
                self.work.is_settling = true;
            } else if let Some(number) = self.work.splits.pop_last() {
                self.review_split(number, fuel);
            }
        }
        self.store.drop_work();
        self.work = Work::default();
    }
}

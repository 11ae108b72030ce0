//! The course of a collection, which the calls that add pressure pay for in steps.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::fence;
use std::sync::{Arc, Weak};

use super::root::AnyRoot;
use super::trace::Tracer;
use super::{Collector, Current, Cycle, Holdings, lock};
use crate::keys::ValueTables;
use crate::keys::storage::{Storage, TableId};
use crate::tuning::collect::{GARBAGE_SHARE, MIN_GARBAGE, PACE, STEPS_PER_GARBAGE, WORTH_COPYING};

#[derive(Default)]
pub(super) struct Work {
    phase: Phase,
    /// The pressure when the last cycle began, and the steps that it has taken to mark.
    began_at: u64,
    steps: u64,
    /// The weight of the values that the last copy kept, and that of all ever added by then. The
    /// second count is approximate, and starting anew at each copy keeps its errors from adding up.
    kept: u64,
    added_at_copy: u64,
    /// For tests: the steps that every call takes, whatever the pressure.
    eager_steps: Option<u64>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    Marking(Box<Marking>),
    Copying(Box<Copying>),
}

struct Marking {
    cycle: Arc<Cycle>,
    /// Alive while a call that began before the cycle goes on. It may hold any code at all.
    older_epoch: Weak<u64>,
    /// The roots that are left to visit. They are listed once those calls have ended.
    roots: Option<std::vec::IntoIter<Weak<dyn AnyRoot>>>,
    tracer: Tracer,
}

impl Marking {
    /// Whether a call from before the cycle is still running. The cycle must not be abandoned then,
    /// since the next one would wait only for the calls of this one's epoch.
    fn is_waiting(&self) -> bool {
        self.older_epoch.strong_count() > 0
    }
}

struct Copying {
    cycle: Arc<Cycle>,
    next: Storage,
    /// For each table, the first row that has not been looked at.
    cursors: Vec<(TableId, usize)>,
    /// The weight of the rows that have been copied.
    kept: u64,
}

impl Work {
    /// The state after a cycle that has found all values to be held.
    pub fn after(pressure: u64) -> Self {
        Self {
            began_at: pressure,
            ..Self::default()
        }
    }
}

impl Collector {
    /// Has every call end with `steps` of collecting, one cycle after another.
    pub fn collect_eagerly(&self, steps: u64) {
        lock(&self.work).eager_steps = Some(steps);
        self.due_at.store(0, Relaxed);
    }

    /// Does the work that a call owes for adding `pressure`, unless another thread is at it.
    #[cold]
    pub(super) fn advance(&self, pressure: u64) {
        let Ok(work) = &mut self.work.try_lock() else {
            return;
        };
        let mut budget = (work.eager_steps).unwrap_or((pressure + 1).saturating_mul(PACE));
        while budget > 0 {
            let before = budget;
            work.phase = match std::mem::take(&mut work.phase) {
                Phase::Idle => match self.begin(work) {
                    Some(marking) => Phase::Marking(marking),
                    None => return,
                },
                Phase::Marking(marking) if self.pins.load(Relaxed) > 0 && !marking.is_waiting() => {
                    self.stop_marking(true);
                    self.end(work, marking.cycle.from.clone())
                }
                Phase::Marking(mut marking) => {
                    let is_done = self.mark(&mut marking, &mut budget);
                    work.steps += before - budget;
                    match is_done {
                        true => self.decide(work, marking.cycle),
                        false => return work.phase = Phase::Marking(marking),
                    }
                }
                Phase::Copying(mut copying) => match copying.copy(&mut budget) {
                    true => self.hand_over(work, *copying),
                    false => Phase::Copying(copying),
                },
            };
            if work.eager_steps.is_some() && matches!(work.phase, Phase::Idle) {
                return;
            }
        }
    }

    /// Traces what has been shaded, so that old states do not pile up while a cycle waits.
    #[cold]
    pub(super) fn trace_backlog(&self) {
        if let Ok(work) = &mut self.work.try_lock()
            && let Phase::Marking(marking) = &mut work.phase
        {
            marking.tracer.waiting.append(&mut lock(&self.shaded));
            while marking.tracer.step(&marking.cycle) {}
        }
    }

    /// Notes that the last database has gone, and has `released` values that a running cycle may have
    /// marked. Marking starts again only if they alone make a cycle due. Otherwise a series of
    /// short-lived databases would never let one end.
    pub(super) fn start_afresh(&self, released: u64) {
        let Ok(work) = &mut self.work.try_lock() else {
            return;
        };
        if released < MIN_GARBAGE.max(self.weight(work) / GARBAGE_SHARE) {
            return;
        }
        let tables = match &work.phase {
            Phase::Idle => lock(&self.current).tables.clone(),
            Phase::Marking(marking) if !marking.is_waiting() => marking.cycle.from.clone(),
            Phase::Marking(_) | Phase::Copying(_) => return,
        };
        work.steps = 0;
        self.stop_marking(true);
        work.phase = self.end(work, tables);
    }

    /// The weight of the values in the tables.
    fn weight(&self, work: &Work) -> u64 {
        work.kept + (self.shared.added.load(Relaxed)).saturating_sub(work.added_at_copy)
    }

    /// Starts a new epoch and its cycle, if one is due and could pay.
    fn begin(&self, work: &mut Work) -> Option<Box<Marking>> {
        let pressure = self.pressure();
        let is_slight = work.eager_steps.is_none() && self.weight(work) < MIN_GARBAGE;
        if pressure < self.due_at.load(Relaxed) {
            return None;
        } else if is_slight || self.pins.load(Relaxed) > 0 {
            let due_at = work.eager_steps.map_or(pressure + MIN_GARBAGE, |_| 0);
            self.due_at.store(due_at, Relaxed);
            return None;
        }
        (work.began_at, work.steps) = (pressure, 0);
        self.due_at.store(0, Relaxed);

        let Current { tables, epoch } = lock(&self.current).clone();
        let cycle = Arc::new(Cycle::new(tables.clone()));
        let watched = Arc::new(ValueTables {
            storage: tables.storage.clone(),
            cycle: Some(cycle.clone()),
            checked: Default::default(),
            shared: self.shared.clone(),
        });
        self.marking.store(*epoch + 1, Release);
        *lock(&self.current) = Current {
            tables: watched,
            epoch: Arc::new(*epoch + 1),
        };
        Some(Box::new(Marking {
            cycle,
            older_epoch: Arc::downgrade(&epoch),
            roots: None,
            tracer: Tracer::new(&self.restored),
        }))
    }

    /// Marks until the `budget` is spent, or it must wait for an older call. Tells whether all that
    /// any root or call holds is marked.
    fn mark(&self, marking: &mut Marking, budget: &mut u64) -> bool {
        let epoch = self.marking.load(Relaxed);
        while *budget > 0 {
            *budget -= 1;
            if marking.tracer.step(&marking.cycle) {
                continue;
            }
            marking.tracer.waiting.append(&mut lock(&self.shaded));
            if marking.tracer.waiting.len() > 0 {
                continue;
            } else if marking.is_waiting() {
                return false;
            }
            // Reading a count is relaxed. This makes visible the roots that the older calls have
            // made, and the sets that dropped roots have shaded.
            fence(Acquire);
            let roots = (marking.roots).get_or_insert_with(|| lock(&self.roots).all().into_iter());
            match roots.next() {
                Some(root) => _ = root.upgrade().map(|root| root.shade(epoch)),
                None if self.stop_marking(false) => return true,
                None => {}
            }
        }
        false
    }

    /// Turns off the barrier of roots, and tells whether it did. It declines while shaded sets are
    /// waiting to be traced, unless it `abandons` the cycle.
    fn stop_marking(&self, abandons: bool) -> bool {
        let mut shaded = lock(&self.shaded);
        let stops = abandons || shaded.len() == 0;
        if stops {
            self.marking.store(0, Release);
            *shaded = Holdings::default();
        }
        stops
    }

    /// Goes on to copy the survivors, if enough would be left behind.
    fn decide(&self, work: &mut Work, cycle: Arc<Cycle>) -> Phase {
        let enough = work
            .eager_steps
            .map_or(self.weight(work) / WORTH_COPYING, |_| 0);
        let (storage, mut garbage) = (&cycle.from.storage, 0);
        let is_worthwhile = storage.tables().any(|(id, table)| {
            let mut unmarked = cycle.marks(id).into_iter().flat_map(|it| it.unmarked());
            unmarked.any(|position| {
                garbage += table.weight_at(position);
                garbage > enough
            })
        });
        // A call that the cycle has waited for may have added a pin.
        if !is_worthwhile || self.pins.load(Relaxed) > 0 {
            return self.end(work, cycle.from.clone());
        }
        cycle.close();
        let mut copying = Box::new(Copying {
            cycle,
            next: Storage::default(),
            cursors: Vec::new(),
            kept: 0,
        });
        copying.next.has_gaps = true;
        copying.add_tables();
        Phase::Copying(copying)
    }

    /// Copies the rows that were added meanwhile, and makes the copy the current tables.
    fn hand_over(&self, work: &mut Work, mut copying: Copying) -> Phase {
        let cycle = copying.cycle.clone();
        let stopped = cycle.stop_adding();
        copying.add_tables();
        copying.copy(&mut { u64::MAX });
        for (id, table) in cycle.from.storage.tables() {
            table.end_copy(&mut copying.next, id);
        }
        let next = Arc::new(ValueTables {
            storage: Arc::new(copying.next),
            cycle: None,
            checked: Default::default(),
            shared: self.shared.clone(),
        });
        (work.kept, work.added_at_copy) = (copying.kept, self.shared.added.load(Relaxed));
        cycle.hand_over(next.clone(), stopped);
        work.steps += next.prune_counters();
        self.end(work, next)
    }

    /// Ends a cycle: lends out `tables` from now on, and sets the pressure at which the next is due.
    fn end(&self, work: &Work, tables: Arc<ValueTables>) -> Phase {
        let _watched = std::mem::replace(&mut lock(&self.current).tables, tables);
        let allowance = (self.weight(work) / GARBAGE_SHARE).max(work.steps / STEPS_PER_GARBAGE);
        let due_at = work.began_at + allowance.max(MIN_GARBAGE);
        (self.due_at).store(work.eager_steps.map_or(due_at, |_| 0), Relaxed);
        Phase::Idle
    }
}

impl Copying {
    /// Starts the copies of the tables that have none yet.
    fn add_tables(&mut self) {
        for (id, table) in self.cycle.from.storage.tables() {
            if self.cursors.iter().all(|&(known, _)| known != id) {
                let dead = self.cycle.marks(id).map_or(0, |it| it.count_unmarked());
                table.begin_copy(&mut self.next, id, table.len() - dead);
                self.cursors.push((id, 0));
            }
        }
    }

    /// Tells whether it has caught up with every table.
    fn copy(&mut self, budget: &mut u64) -> bool {
        for (id, position) in &mut self.cursors {
            let table = (self.cycle.from.storage.table(*id)).expect("the table exists");
            while *position < table.len() {
                if *budget == 0 {
                    return false;
                }
                if self.cycle.survives(*id, *position) {
                    let weight = table.weight_at(*position);
                    table.copy_row(&mut self.next, *id, *position);
                    *budget = budget.saturating_sub(weight);
                    self.kept += weight;
                }
                *budget = budget.saturating_sub(1);
                *position += 1;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_racing_threads_lose_do_not_add_up() {
        let collector = Arc::new(Collector::default());
        for n in 0..40 * MIN_GARBAGE {
            let tables = collector.lease();
            tables.encode_symbol(n.to_string().as_bytes());
            // Every other symbol goes uncounted.
            collector.shared.added.fetch_sub(n % 2, Relaxed);
            let rows = tables.storage.symbols.len() as u64;
            assert!(rows < 4 * MIN_GARBAGE, "{rows} of {n} symbols are left");
        }
    }
}

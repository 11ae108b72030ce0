//! Work done, per table and trigger. A store and all its forks count together. Threads that
//! count at the same moment may lose each other's counts.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{Store, Table, Trigger};

#[derive(Default)]
pub(super) struct Count(AtomicU64);

impl Count {
    #[inline]
    pub fn add(&self, count: u64) {
        // A locked addition would cost as much as the lookup that it counts.
        self.0
            .store(self.get().wrapping_add(count), Ordering::Relaxed);
    }

    #[inline]
    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub(super) struct TableCounts {
    pub probes: Count,
    pub seeks: Count,
}

#[derive(Default)]
pub(super) struct TriggerCounts {
    pub wakes: Count,
    pub matches: Count,
}

/// The work done on one table, by a store and all its relatives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableCounters {
    /// Lookups by key or by column, and the rows that the latter visited.
    pub probes: u64,
    /// Moves of a cursor over its changes.
    pub seeks: u64,
}

/// The work done by one trigger, in a store and all its relatives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TriggerCounters {
    /// Batches of new rows that it was run on.
    pub wakes: u64,
    /// Matches handed to the host.
    pub matches: u64,
}

impl Store {
    /// The work done on a table.
    pub fn table_counters(&self, table: Table) -> TableCounters {
        let TableCounts { probes, seeks } = &*self.definition(table).counts;
        TableCounters {
            probes: probes.get(),
            seeks: seeks.get(),
        }
    }

    /// The work done by a trigger.
    pub fn trigger_counters(&self, trigger: Trigger) -> TriggerCounters {
        let TriggerCounts { wakes, matches } = self.agenda.counts(trigger);
        TriggerCounters {
            wakes: wakes.get(),
            matches: matches.get(),
        }
    }
}

//! Reclaiming the symbols, records and large numbers that nothing holds.
//!
//! The collector is incremental: it marks from a snapshot of the roots (Yuasa), and copies the
//! survivors, with their codes, to new tables. Epochs tell it when the calls that began before it
//! have ended. `docs/internals/collection.md` has the argument.
//!
//! No code is ever given out again, and no table ever loses a row. So a mistake here could lose a
//! value, which decoding reports, but could not make a code read as another value.
//!
//! A code is safe in three places:
//!
//! - In a [`Root`], such as a version at rest or the constants of a rule. The collector traces these.
//! - Anywhere, for as long as the [`Lease`] lasts under which it was made or read from a root.
//! - Beside the tables of [`Lease::lasting`], for decoding only.

mod census;
mod cycle;
mod lease;
mod phases;
mod root;
mod trace;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use census::Census;
pub(super) use cycle::Cycle;
pub(crate) use lease::{Lease, Tenancy};
pub(crate) use root::{Hold, Holder, Root, RootMut};
pub(crate) use trace::{ColumnTypes, Holdings, Role};

use self::phases::Work;
use self::root::Registry;
use super::tables::Shared;
use super::{Restored, TableId, ValueTables};
use crate::builtin::regex::MalformedPatterns;
use crate::tuning::collect::{GARBAGE_SHARE, MIN_GARBAGE};

/// Owns the tables of values of a family of versions.
pub(crate) struct Collector {
    current: Mutex<Current>,
    shared: Arc<Shared>,
    /// For each table, a bound on the codes that came from a snapshot.
    restored: Vec<(TableId, u64)>,
    roots: Mutex<Registry>,
    /// The epoch of the cycle that is marking, or 0.
    marking: AtomicU64,
    /// What roots held when they changed or went, before that cycle had traced them.
    shaded: Mutex<Holdings>,
    /// Held by the one thread that is collecting. The others go on without waiting.
    work: Mutex<Work>,
    /// A guess at the weight of all values that have lost a holder.
    released: AtomicU64,
    /// The [pressure](Collector::pressure) from which there is work to do.
    due_at: AtomicU64,
    /// The number of holds on all values. While there are any, nothing is reclaimed.
    pins: AtomicUsize,
    /// The databases that were made anew, and of which some fork is alive.
    lineages: AtomicU64,
}

/// What a new lease gets.
#[derive(Clone)]
struct Current {
    tables: Arc<ValueTables>,
    /// The number of cycles that have begun. Its owners are the leases since the last of them.
    epoch: Arc<u64>,
}

impl Default for Collector {
    fn default() -> Self {
        Self::of(ValueTables::default())
    }
}

impl Collector {
    /// The collector of the values of a snapshot. The lease must last until its versions are roots.
    pub fn restored(values: Restored) -> (Arc<Self>, Lease) {
        let collector = Arc::new(Self::of(values.finish()));
        let lease = collector.lease();
        (collector, lease)
    }

    fn of(tables: ValueTables) -> Self {
        let weight = tables.shared.added.load(Relaxed);
        let bounds = tables.storage.tables();
        Self {
            restored: Vec::from_iter(bounds.map(|(id, table)| (id, table.next_code()))),
            shared: tables.shared.clone(),
            current: Mutex::new(Current {
                tables: Arc::new(tables),
                epoch: Arc::new(0),
            }),
            roots: Mutex::default(),
            marking: AtomicU64::new(0),
            shaded: Mutex::default(),
            work: Mutex::new(Work::after(weight)),
            released: AtomicU64::new(0),
            due_at: AtomicU64::new(weight + MIN_GARBAGE.max(weight / GARBAGE_SHARE)),
            pins: AtomicUsize::new(0),
            lineages: AtomicU64::new(0),
        }
    }

    /// The symbols that `match` could not use as patterns.
    pub fn malformed(&self) -> &MalformedPatterns {
        &self.shared.malformed
    }

    /// Notes that about `count` values may have lost their last holder.
    pub fn release(&self, count: u64) {
        self.released.fetch_add(count, Relaxed);
    }

    /// Reclaims nothing from now on.
    pub fn keep_all(&self) {
        self.pins.fetch_add(1, Relaxed);
    }

    /// The clock of the collector: the values that were added or released, of which any may be
    /// garbage by now. It does not depend on time, nor on the number of threads.
    fn pressure(&self) -> u64 {
        self.shared.added.load(Relaxed) + self.released.load(Relaxed)
    }
}

/// Nothing that is done under these locks calls the user's code or leaves a change half made.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

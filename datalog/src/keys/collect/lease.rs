//! Access to the tables of values, for the length of a call.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::{Collector, Current, lock};
use crate::keys::ValueTables;

thread_local! {
    /// The leases that this thread has taken, each under the address of its collector.
    static TAKEN: RefCell<Vec<(usize, Weak<Terms>)>> = const { RefCell::new(Vec::new()) };
}

/// The tables of values. Until the lease ends, no code is reclaimed that was made or looked up under
/// it, or read from a root. So one that is kept for long only delays collections.
///
/// The leases that a thread takes while it has one are all that one. Codes can therefore pass freely
/// among the parts of a call.
#[derive(Clone)]
pub(crate) struct Lease(Arc<Terms>);

struct Terms {
    tables: Arc<ValueTables>,
    epoch: Arc<u64>,
    /// It is dropped last, so that the collecting that it does need not wait for this lease's epoch.
    _toll: Option<Toll>,
}

/// The collector's work that a call owes, in proportion to the pressure that it has added.
struct Toll {
    collector: Arc<Collector>,
    pressure: u64,
}

impl Drop for Toll {
    fn drop(&mut self) {
        let pressure = self.collector.pressure();
        if pressure >= self.collector.due_at.load(Relaxed) && !std::thread::panicking() {
            (self.collector).advance(pressure.saturating_sub(self.pressure));
        }
    }
}

impl Collector {
    /// The lease for a call that makes codes, or takes them out of roots. It must last until they
    /// are in a root again, or decoded. Its end pays for some collecting.
    pub fn lease(self: &Arc<Self>) -> Lease {
        self.taken().unwrap_or_else(|| {
            let lease = self.lend(Some(Toll {
                collector: self.clone(),
                pressure: self.pressure(),
            }));
            // A thread that is ending has no list, and runs only destructors.
            _ = TAKEN.try_with(|taken| {
                let mut taken = taken.borrow_mut();
                taken.retain(|(_, terms)| terms.strong_count() > 0);
                taken.push((Arc::as_ptr(self).addr(), Arc::downgrade(&lease.0)));
            });
            lease
        })
    }

    /// The tables for codes that something else keeps alive. It never collects, so the threads of a
    /// pool can use it without changing when collections happen.
    pub fn tables(self: &Arc<Self>) -> Lease {
        self.taken().unwrap_or_else(|| self.lend(None))
    }

    /// Like [`Collector::tables`], for codes that will outlast it, and so need the caller's lease.
    #[track_caller]
    pub fn leased(self: &Arc<Self>) -> Lease {
        debug_assert!(
            self.taken().is_some(),
            "the call must begin with `let _lease = db.lease();`"
        );
        self.tables()
    }

    /// The lease that this thread already has, if any.
    fn taken(self: &Arc<Self>) -> Option<Lease> {
        let find = |taken: &RefCell<Vec<(usize, Weak<Terms>)>>| {
            let taken = taken.borrow();
            let own = taken.iter().find(|(at, _)| *at == Arc::as_ptr(self).addr());
            own?.1.upgrade()
        };
        TAKEN.try_with(find).ok()?.map(Lease)
    }

    fn lend(&self, toll: Option<Toll>) -> Lease {
        let Current { tables, epoch } = lock(&self.current).clone();
        Lease(Arc::new(Terms {
            tables,
            epoch,
            _toll: toll,
        }))
    }
}

impl Lease {
    /// Tables that decode and find every code that is safe now, for ever. Nothing may be added to
    /// them. They hold up no collection, but keep the memory of their generation.
    pub fn lasting(&self) -> Arc<ValueTables> {
        let cycle = self.0.tables.cycle.as_ref();
        let tables = cycle.and_then(|cycle| cycle.successor());
        tables.unwrap_or(&self.0.tables).clone()
    }

    pub(super) fn epoch(&self) -> u64 {
        *self.0.epoch
    }
}

impl Deref for Lease {
    type Target = ValueTables;

    #[inline]
    fn deref(&self) -> &ValueTables {
        &self.0.tables
    }
}

/// The part of a version that keeps its codes safe while it is in no [`Root`](super::Root). Cloning
/// gives the copy a lease, which it gives up when it becomes a root.
pub(crate) struct Tenancy {
    lineage: Arc<Lineage>,
    lease: Option<Lease>,
}

/// Shared by a new database and all its forks. When the last goes, the values that were added in
/// their time count as released, divided by the number of lineages that may have added them.
struct Lineage {
    collector: Arc<Collector>,
    added_before: u64,
}

impl Tenancy {
    pub fn new(collector: &Arc<Collector>) -> Self {
        collector.lineages.fetch_add(1, Relaxed);
        Self {
            lease: Some(collector.lease()),
            lineage: Arc::new(Lineage {
                collector: collector.clone(),
                added_before: collector.shared.added.load(Relaxed),
            }),
        }
    }

    pub fn take_lease(&mut self) -> Option<Lease> {
        self.lease.take()
    }
}

impl Clone for Tenancy {
    fn clone(&self) -> Self {
        let new = || self.lineage.collector.lease();
        Self {
            lease: Some(self.lease.clone().unwrap_or_else(new)),
            lineage: self.lineage.clone(),
        }
    }
}

impl Drop for Lineage {
    fn drop(&mut self) {
        let (collector, _lease) = (&self.collector, self.collector.lease());
        let added = (collector.shared.added.load(Relaxed)).saturating_sub(self.added_before);
        let lineages = collector.lineages.fetch_sub(1, Relaxed);
        collector.release(added / lineages);
        if lineages == 1 {
            collector.start_afresh(added);
        }
    }
}

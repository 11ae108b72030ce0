//! The holders of codes that the collector traces.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};
use std::sync::{Arc, Weak};

use trielog_trie::TupleSet;

use super::{Collector, ColumnTypes, Holdings, Lease, Role, lock};
use crate::tuning::collect::MAX_BACKLOG;

/// Something that holds codes.
pub(crate) trait Holder: Send + Sync + 'static {
    fn collector(&self) -> &Arc<Collector>;

    /// Lists every set of keys that may yet be decoded, or joined with other keys.
    fn trace(&self, holdings: &mut Holdings);

    /// Gives up the lease that it has had while it was in no root.
    fn take_lease(&mut self) -> Option<Lease> {
        None
    }
}

/// Like an `Arc`, for a holder whose codes must stay.
pub(crate) struct Root<T: Holder>(Arc<Traced<T>>);

struct Traced<T> {
    holder: T,
    /// The last epoch whose cycle need not trace it: it has, or all its codes were got under a
    /// lease of that epoch.
    stamp: AtomicU64,
    /// It is dropped last, so that the collecting that it does finds the holder gone.
    _departure: Departure,
}

/// Lets the collector do some work when a root goes.
#[derive(Clone)]
struct Departure(Arc<Collector>);

impl Drop for Departure {
    fn drop(&mut self) {
        let _lease = self.0.lease();
        self.0.release(1);
    }
}

impl<T: Clone> Clone for Traced<T> {
    fn clone(&self) -> Self {
        Self {
            holder: self.holder.clone(),
            stamp: AtomicU64::new(0),
            _departure: self._departure.clone(),
        }
    }
}

pub(super) trait AnyRoot: Send + Sync {
    /// Adds the holder's sets to those that the cycle of `epoch` must trace, unless it has them.
    /// Returns how many sets are waiting.
    fn shade(&self, epoch: u64) -> usize;
}

impl<T: Holder> AnyRoot for Traced<T> {
    fn shade(&self, epoch: u64) -> usize {
        if self.stamp.load(Acquire) >= epoch {
            return 0;
        }
        let (collector, mut holdings) = (self.holder.collector(), Holdings::default());
        self.holder.trace(&mut holdings);
        let mut shaded = lock(&collector.shaded);
        if collector.marking.load(Relaxed) == epoch {
            shaded.append(&mut holdings);
        }
        self.stamp.fetch_max(epoch, Release);
        shaded.len()
    }
}

impl<T: Holder> Root<T> {
    pub fn new(holder: T) -> Self {
        let lease = holder.collector().tables();
        Self::under(&lease, holder)
    }

    fn under(lease: &Lease, holder: T) -> Self {
        let mut root = Self(Arc::new(Traced {
            _departure: Departure(holder.collector().clone()),
            holder,
            stamp: AtomicU64::new(0),
        }));
        root.register(lease);
        root
    }

    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The holder, which is first copied if it is shared.
    pub fn make_mut(&mut self) -> RootMut<'_, T>
    where
        T: Clone,
    {
        let lease = self.collector().lease();
        self.barrier();
        Arc::make_mut(&mut self.0);
        RootMut { root: self, lease }
    }

    /// The root must be unshared, and unknown to the collector.
    fn register(&mut self, lease: &Lease) {
        let traced = Arc::get_mut(&mut self.0).expect("the root is unshared");
        let own = traced.holder.take_lease();
        let epoch = own.as_ref().unwrap_or(lease).epoch().min(lease.epoch());
        *traced.stamp.get_mut() = epoch;
        let weak = Arc::downgrade(&self.0);
        lock(&self.collector().roots).push(weak);
    }

    /// Yuasa's deletion barrier, which runs before the holder is changed or dropped. A call may have
    /// copied its codes into a root that this cycle will not trace, so its sets are queued for tracing.
    #[inline]
    fn barrier(&self) {
        let collector = self.collector();
        let epoch = collector.marking.load(Acquire);
        if epoch != 0 && self.0.shade(epoch) > MAX_BACKLOG {
            collector.trace_backlog();
        }
    }
}

impl<T: Holder> Clone for Root<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Holder> Deref for Root<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0.holder
    }
}

impl<T: Holder> Drop for Root<T> {
    fn drop(&mut self) {
        self.barrier();
    }
}

/// A root that is being changed. A lease keeps its codes safe meanwhile.
pub(crate) struct RootMut<'a, T: Holder> {
    root: &'a mut Root<T>,
    lease: Lease,
}

impl<T: Holder> Deref for RootMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.root
    }
}

impl<T: Holder> DerefMut for RootMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        let traced = Arc::get_mut(&mut self.root.0);
        &mut traced.expect("the root is unshared").holder
    }
}

impl<T: Holder> Drop for RootMut<'_, T> {
    fn drop(&mut self) {
        self.root.register(&self.lease);
    }
}

/// Every root, and some that have gone, from the oldest on.
#[derive(Default)]
pub(super) struct Registry {
    roots: Vec<Weak<dyn AnyRoot>>,
    /// The length at which those that have gone are dropped.
    limit: usize,
}

impl Registry {
    fn push(&mut self, root: Weak<dyn AnyRoot>) {
        if self.roots.len() >= self.limit {
            self.prune();
        }
        self.roots.push(root);
    }

    pub fn all(&mut self) -> Vec<Weak<dyn AnyRoot>> {
        self.prune();
        self.roots.clone()
    }

    fn prune(&mut self) {
        self.roots.retain(|root| root.strong_count() > 0);
        // Reading a count is relaxed. This makes visible the sets that dropped roots have shaded.
        fence(Acquire);
        self.limit = self.roots.len() + self.roots.len() / 4 + 8;
        self.roots.shrink_to(2 * self.limit);
    }
}

/// Keeps codes from being reclaimed, for a part of a program.
#[derive(Clone)]
pub(crate) struct Hold {
    kept: Kept,
}

#[derive(Clone)]
enum Kept {
    Facts(Arc<Root<Facts>>),
    All { _pin: Arc<Pin> },
}

impl Hold {
    /// Adds what it keeps. Returns false if that is every value.
    pub fn trace(&self, holdings: &mut Holdings) -> bool {
        match &self.kept {
            Kept::Facts(facts) => facts.trace(holdings),
            Kept::All { .. } => return false,
        }
        true
    }
}

struct Facts {
    collector: Arc<Collector>,
    types: ColumnTypes,
    facts: TupleSet,
}

impl Holder for Facts {
    fn collector(&self) -> &Arc<Collector> {
        &self.collector
    }

    fn trace(&self, holdings: &mut Holdings) {
        holdings.add(&self.types, [(Role::Stated, &self.facts)]);
    }
}

impl Drop for Facts {
    fn drop(&mut self) {
        self.collector.release(self.facts.len());
    }
}

/// Suspends reclaiming until it is dropped.
struct Pin(Arc<Collector>);

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.pins.fetch_sub(1, Relaxed);
    }
}

impl Collector {
    /// A hold on the codes of `facts`, which were encoded under `lease`.
    pub fn hold(self: &Arc<Self>, lease: &Lease, types: ColumnTypes, facts: TupleSet) -> Hold {
        let holder = Facts {
            collector: self.clone(),
            types,
            facts,
        };
        let kept = Kept::Facts(Arc::new(Root::under(lease, holder)));
        Hold { kept }
    }

    /// A hold on every value, present and future.
    pub fn hold_all(self: &Arc<Self>) -> Hold {
        self.keep_all();
        let _pin = Arc::new(Pin(self.clone()));
        Hold {
            kept: Kept::All { _pin },
        }
    }
}

impl fmt::Debug for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hold")
    }
}

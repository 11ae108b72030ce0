//! A generational heap of objects behind real pointers.
//!
//! Objects are made in a nursery, by moving a pointer down. A minor collection copies those that survive to
//! the end of the old space, by Cheney's algorithm, and a major one marks that space and slides it together.
//!
//! Allocating never collects, so externals need not register their locals. An object for which the nursery has
//! no room goes to the old space, and the next minor collection scans it as if it had been copied there.

// Objects are read through their pointers, which the contract of `Heap::new` makes valid.
#![allow(unsafe_code)]

mod access;
mod allocate;
mod finalisers;
mod major;
mod marks;
mod minor;
mod object;
mod policy;
mod spaces;
#[cfg(test)]
mod tests;

use std::io;

use finalisers::Finalisers;
pub(crate) use object::{ABSENT, DATA, FIRST_KEY, MAX_WORDS};
pub use object::{Header, Shape, index, is_object};
pub use policy::MAX_NURSERY_BYTES;
use spaces::{Nursery, OldSpace};

/// Calls its argument once on each place outside the heap that holds a value.
pub type Roots<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&mut u64));

/// A kind of collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Collection {
    Minor,
    Major,
}

/// What has happened so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// Native code counts only the objects that the runtime makes for it.
    pub allocations: u64,
    /// As OCaml would lay the objects out, with headers.
    pub allocated_words: u64,
    pub(crate) promoted_words: u64,
    pub(crate) minor_collections: u64,
    pub(crate) major_collections: u64,
}

pub struct Heap {
    nursery: Nursery,
    old: OldSpace,
    /// The fields of [settled](OldSpace::is_settled) objects that may point into the nursery.
    remembered: Vec<usize>,
    /// The length at which `remembered` is next rid of repeats.
    remembered_limit: usize,
    due: Option<Collection>,
    /// The address past which the old space is due for a major collection.
    major_limit: usize,
    /// Whether to leave room for only one allocation, which shows up a missing root at once.
    collects_always: bool,
    /// Whether the program can tell when a value dies, and the words it had allocated at the last major collection.
    pub(crate) is_watched: bool,
    allocated_by_major: u64,
    pub(crate) finalisers: Finalisers,
    pub statistics: Statistics,
}

impl Heap {
    /// A heap with room for `words` that are live, or for as many as the system grants addresses for.
    ///
    /// # Safety
    ///
    /// Each odd word that is given to the heap as a value, or stored in it as one, must be one of its objects
    /// that no collection has missed, or an object laid out alike in memory that outlives it.
    pub unsafe fn new(words: usize) -> io::Result<Self> {
        Self::around(Nursery::anywhere()?, words)
    }

    /// The same, with its nursery from `floor` on.
    ///
    /// # Safety
    ///
    /// As for [`Heap::new`]. The [`MAX_NURSERY_BYTES`] there must be writable, and the heap's alone.
    pub unsafe fn with_nursery_at(floor: usize, words: usize) -> io::Result<Self> {
        Self::around(Nursery::at(floor), words)
    }

    fn around(nursery: Nursery, words: usize) -> io::Result<Self> {
        let old = OldSpace::new(words)?;
        Ok(Self {
            major_limit: old.start + policy::old_bytes(0),
            nursery,
            old,
            remembered: Vec::new(),
            remembered_limit: policy::MIN_REMEMBERED,
            due: None,
            collects_always: false,
            is_watched: false,
            allocated_by_major: 0,
            finalisers: Finalisers::default(),
            statistics: Statistics::default(),
        })
    }

    /// Whether [`Heap::collect`] should be called as soon as the roots are known.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.due.is_some()
    }

    /// From now on, leaves room for only one allocation at a time. The nursery must be empty.
    pub fn collect_always(&mut self) {
        self.collects_always = true;
        self.nursery.reset(0);
    }

    pub fn old_start(&self) -> usize {
        self.old.start
    }

    pub(crate) fn request(&mut self, collection: Collection) {
        self.due = self.due.max(Some(collection));
    }

    /// Empties the nursery, leaving room there for `words`, and compacts the old space if that is due.
    pub fn collect(&mut self, words: usize, roots: Roots) {
        let work = self.empty_nursery(roots);
        let is_stressed = self.collects_always
            && policy::is_stress_major(self.statistics.minor_collections, self.old.used());
        let allocated = self.statistics.allocated_words - self.allocated_by_major;
        let is_late = self.is_watched && allocated > policy::watched_words(self.old.used());
        if is_late || self.due == Some(Collection::Major) || self.is_overgrown() || is_stressed {
            self.compact(roots);
            self.allocated_by_major = self.statistics.allocated_words;
            let allowed = policy::old_bytes(self.old.used()).min(self.old.capacity);
            self.major_limit = self.old.start + allowed;
        }
        self.old.settle();
        self.due = None;
        let bytes = if self.collects_always {
            0
        } else {
            policy::nursery_bytes(self.nursery.size(), work, self.old.used())
        };
        self.nursery.reset(bytes.max(8 * words));
    }

    /// The words that may be live, if the last collection left more than that.
    pub(crate) fn exceeded_limit(&self) -> Option<usize> {
        (self.old.used() > self.old.capacity).then_some(self.old.capacity / 8)
    }

    /// Whether the old space is due for a major collection.
    pub(crate) fn is_overgrown(&self) -> bool {
        self.old.next > self.major_limit
    }

    /// The words in the old space.
    pub(crate) fn old_words(&self) -> usize {
        self.old.used() / 8
    }

    /// The words that are left in the nursery.
    pub(crate) fn free_words(&self) -> usize {
        (self.nursery.next - self.nursery.floor) / 8
    }

    /// Lets native code allocate in the nursery, and gives the address below which it may. Until
    /// [`Heap::take_back`], the heap's own objects go to the old space.
    #[inline(always)]
    pub fn lend(&mut self) -> usize {
        let next = std::mem::replace(&mut self.nursery.next, self.nursery.floor);
        self.nursery.lent = if self.is_full() {
            self.nursery.floor
        } else {
            next
        };
        self.nursery.lent
    }

    /// Takes the nursery back, with the address down to which native code has filled it.
    #[inline(always)]
    pub fn take_back(&mut self, next: usize) {
        self.statistics.allocated_words += (self.nursery.lent.saturating_sub(next) / 8) as u64;
        self.nursery.next = next;
    }
}

//! The minor collection: Cheney's algorithm, from the nursery to the end of the old space.

use super::object::{address, object_at, traced};
use super::policy::{MAX_NURSERY_BYTES, Work};
use super::spaces::is_within;
use super::{Header, Heap, Roots, is_object};

/// Up to this many words are copied in a loop, which beats a call.
const SHORT_COPY: usize = 16;

#[derive(Clone, Copy)]
struct Copier {
    floor: usize,
    next: *mut u64,
}

impl Copier {
    /// Redirects a place to the copy of the young object that it holds, if it holds one.
    #[inline(always)]
    fn promote(&mut self, place: &mut u64) {
        if !is_within(*place, self.floor, MAX_NURSERY_BYTES) {
            return;
        }
        let (from, to) = (address(*place), self.next);
        // SAFETY: it is an object of the nursery, and the old space keeps room for all of those.
        unsafe {
            // The header of an object that has moved is its copy.
            if is_object(*from) {
                *place = *from;
                return;
            }
            let size = 1 + Header(*from).count();
            if size <= SHORT_COPY {
                for offset in 0..size {
                    // Volatile, so that the loop is not turned into a call.
                    to.add(offset).write_volatile(*from.add(offset));
                }
            } else {
                to.copy_from_nonoverlapping(from, size);
            }
            self.next = to.add(size);
            *from = object_at(to);
        }
        *place = object_at(to);
    }

    /// Promotes all that the objects from `object` on can reach. It takes `self` by value, into registers.
    fn scan(mut self, mut object: *mut u64) -> *mut u64 {
        while object < self.next {
            // SAFETY: objects lie end to end up to `next`, and their headers count their words.
            unsafe {
                let header = Header(*object);
                for offset in traced(object, header) {
                    self.promote(&mut *object.add(offset));
                }
                object = object.add(1 + header.count());
            }
        }
        self.next
    }
}

impl Heap {
    /// Ephemerons and finalisers hold their values here. Only a major collection finds those dead.
    pub(super) fn empty_nursery(&mut self, roots: Roots) -> Work {
        let mut copier = Copier {
            floor: self.nursery.floor,
            next: self.old.next as *mut u64,
        };
        let mut count = 0;
        roots(&mut |root| {
            count += 1;
            copier.promote(root);
        });
        (self.finalisers.take_recent()).for_each(|value| copier.promote(value));
        for field in self.remembered.drain(..) {
            // SAFETY: it is in a settled object, and those have not moved since.
            copier.promote(unsafe { &mut *(field as *mut u64) });
        }
        let end = copier.scan(self.old.settled as *mut u64) as usize;
        let promoted = (end - self.old.next) / 8;
        self.old.next = end;
        self.statistics.promoted_words += promoted as u64;
        self.statistics.minor_collections += 1;
        Work {
            roots: count,
            promoted,
        }
    }
}

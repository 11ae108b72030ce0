//! The major collection: marking, and then one pass that slides the live objects together, in their order.

use super::marks::Marks;
use super::object::traced;
use super::spaces::is_within;
use super::{Header, Heap, Roots};

/// Where each live object goes.
struct Relocation {
    marks: Marks,
    /// The live words before each word of the bitmap, and last all of them.
    before: Vec<usize>,
    /// The address of the first gap. Objects below it stay.
    gap: usize,
    /// The bytes from there to the end.
    moving: usize,
}

impl Relocation {
    fn new(marks: Marks) -> Self {
        let mut before = Vec::with_capacity(marks.bits.len() + 1);
        before.push(0);
        before.extend(marks.bits.iter().scan(0, |sum, bits| {
            *sum += bits.count_ones() as usize;
            Some(*sum)
        }));
        let full = marks.bits.iter().take_while(|&&bits| bits == !0).count();
        let staying = 8 * (64 * full + marks.bits[full].trailing_ones() as usize);
        Self {
            gap: marks.start + staying,
            moving: marks.bytes - staying,
            before,
            marks,
        }
    }

    #[inline(always)]
    fn moved(&self, value: u64) -> u64 {
        if !is_within(value, self.gap, self.moving) {
            return value;
        }
        let position = self.marks.position(value);
        let below = self.marks.bits[position / 64] & !(!0 << (position % 64));
        (self.marks.start + 8 * (self.before[position / 64] + below.count_ones() as usize)) as u64
            + 1
    }

    /// The position of the first live word from `position` on, of which there must be one.
    #[inline(always)]
    fn next_live(&self, mut position: usize) -> usize {
        loop {
            match self.marks.bits[position / 64] >> (position % 64) {
                0 => position = (position / 64 + 1) * 64,
                bits => return position + bits.trailing_zeros() as usize,
            }
        }
    }

    /// Moves the objects and updates their fields. Gives the address of their end.
    fn slide(&self) -> usize {
        let (start, live) = (
            self.marks.start as *mut u64,
            self.before[self.marks.bits.len()],
        );
        let (mut from, mut to) = (0, 0);
        while to < live && self.moving > 0 {
            from = self.next_live(from);
            // SAFETY: a live word after a whole object is a header, and no object moves up.
            unsafe {
                let (source, target) = (start.add(from), start.add(to));
                let header = Header(*source);
                let size = 1 + header.count();
                if from != to && header.holds_values() {
                    *target = header.0;
                    (1..size).for_each(|at| *target.add(at) = self.moved(*source.add(at)));
                } else {
                    if from != to {
                        target.copy_from(source, size);
                    }
                    for at in traced(target, header) {
                        // Most of what stays points at what stays, and its memory need not be written.
                        if is_within(*target.add(at), self.gap, self.moving) {
                            *target.add(at) = self.moved(*target.add(at));
                        }
                    }
                }
                (from, to) = (from + size, to + size);
            }
        }
        self.marks.start + 8 * live
    }
}

impl Heap {
    /// The nursery must be empty.
    pub(super) fn compact(&mut self, roots: Roots) {
        let mut marks = Marks::new(&self.old);
        roots(&mut |root| marks.reach(*root));
        self.finalisers.mark(&mut marks);
        marks.clear_ephemerons();
        let relocation = Relocation::new(marks);
        let mut update = |root: &mut u64| *root = relocation.moved(*root);
        roots(&mut update);
        self.finalisers.values().for_each(update);
        self.old.next = relocation.slide();
        self.statistics.major_collections += 1;
    }
}

//! The two ranges of addresses that hold objects. Each is reserved whole, and takes memory as it is touched.

use std::io;

use memmap2::{MmapMut, MmapOptions};

use super::policy::{MAX_NURSERY_BYTES, MIN_NURSERY_BYTES};

/// The least capacity that is worth starting with.
const MIN_CAPACITY: usize = 1 << 22;

fn reserve(bytes: usize) -> io::Result<MmapMut> {
    MmapOptions::new().len(bytes).no_reserve_swap().map_anon()
}

/// Asks for huge pages, which save most of the faults of a growing heap. The first few megabytes keep small ones,
/// so that a small program stays small.
fn prefer_huge_pages(start: usize, bytes: usize) {
    const SMALL: usize = 4 << 20;
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents, and a refusal does no harm.
    unsafe {
        libc::madvise((start + SMALL) as _, bytes - SMALL, libc::MADV_HUGEPAGE);
    }
}

/// Whether `value` is an object within `bytes` of `start`. An integer is rotated out of range.
#[inline(always)]
pub(super) fn is_within(value: u64, start: usize, bytes: usize) -> bool {
    value.wrapping_sub(start as u64 + 1).rotate_right(1) < bytes as u64 / 2
}

/// Filled from `top` down to `floor`.
pub(super) struct Nursery {
    pub floor: usize,
    pub next: usize,
    top: usize,
    /// What `next` was when native code was last lent it.
    pub lent: usize,
    _memory: Option<MmapMut>,
}

impl Nursery {
    pub fn anywhere() -> io::Result<Self> {
        let mut memory = reserve(MAX_NURSERY_BYTES)?;
        let mut nursery = Self::at(memory.as_mut_ptr() as usize);
        nursery._memory = Some(memory);
        Ok(nursery)
    }

    pub fn at(floor: usize) -> Self {
        prefer_huge_pages(floor, MAX_NURSERY_BYTES);
        let top = floor + MIN_NURSERY_BYTES;
        Self {
            floor,
            next: top,
            top,
            lent: top,
            _memory: None,
        }
    }

    pub fn size(&self) -> usize {
        self.top - self.floor
    }

    #[inline(always)]
    pub fn holds(&self, value: u64) -> bool {
        is_within(value, self.floor, MAX_NURSERY_BYTES)
    }

    pub fn reset(&mut self, bytes: usize) {
        self.top = self.floor + bytes.min(MAX_NURSERY_BYTES);
        self.next = self.top;
    }
}

/// Filled from `start` up.
pub(super) struct OldSpace {
    pub start: usize,
    pub next: usize,
    /// What `next` was after the last collection.
    pub settled: usize,
    /// The bytes that may be live. The space is larger, for what is made before the next collection.
    pub capacity: usize,
    pub end: usize,
    _memory: MmapMut,
}

impl OldSpace {
    pub fn new(words: usize) -> io::Result<Self> {
        let mut capacity = 8 * words;
        loop {
            match reserve(2 * capacity + MAX_NURSERY_BYTES) {
                Err(_) if capacity > MIN_CAPACITY => capacity /= 2,
                reserved => return reserved.map(|memory| Self::within(memory, capacity)),
            }
        }
    }

    fn within(mut memory: MmapMut, capacity: usize) -> Self {
        let start = memory.as_mut_ptr() as usize;
        prefer_huge_pages(start, memory.len());
        Self {
            start,
            next: start,
            settled: start,
            capacity,
            end: start + memory.len(),
            _memory: memory,
        }
    }

    pub fn used(&self) -> usize {
        self.next - self.start
    }

    /// Whether an address is that of an object which the next minor collection will not scan.
    #[inline(always)]
    pub fn is_settled(&self, address: usize) -> bool {
        (self.start..self.settled).contains(&address)
    }

    pub fn settle(&mut self) {
        self.settled = self.next;
    }

    /// The bytes that can be added, with room left for all of the nursery.
    pub fn room(&self) -> usize {
        (self.end - MAX_NURSERY_BYTES).saturating_sub(self.next)
    }
}

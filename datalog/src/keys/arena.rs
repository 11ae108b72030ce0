//! The text of symbols, packed end to end in slabs that never move.

#![expect(unsafe_code, reason = "a text is read while later ones are added")]

use std::{mem, slice};

/// Slabs double in size up to this, so that a small table stays small.
const MAX_SLAB: usize = 1 << 20;
/// A text follows its length. That is one byte, or else this byte and then a `usize`.
const LONG: u8 = u8::MAX;
const LONG_HEADER: usize = 1 + size_of::<usize>();

#[derive(Default)]
pub(crate) struct Arena {
    /// It is filled only up to its capacity, and so is never reallocated.
    open: Vec<u8>,
    closed: Vec<Vec<u8>>,
}

/// A text in an [`Arena`], which takes one word.
pub(crate) struct ArenaText(*const u8);

// SAFETY: the bytes never change, so this is like a `&[u8]`.
unsafe impl Send for ArenaText {}
// SAFETY: likewise.
unsafe impl Sync for ArenaText {}

impl Arena {
    /// # Safety
    ///
    /// The result must not be read once the arena has been dropped.
    #[inline]
    pub unsafe fn add(&mut self, text: &[u8]) -> ArenaText {
        let slab = self.slab_for(LONG_HEADER + text.len());
        let start = slab.len();
        match u8::try_from(text.len()) {
            Ok(length) if length < LONG => slab.push(length),
            _ => slab.extend([LONG].into_iter().chain(text.len().to_ne_bytes())),
        }
        slab.extend_from_slice(text);
        ArenaText(slab.as_ptr().wrapping_add(start))
    }

    pub fn bytes(&self) -> usize {
        self.closed
            .iter()
            .chain([&self.open])
            .map(Vec::capacity)
            .sum()
    }

    #[inline]
    fn slab_for(&mut self, bytes: usize) -> &mut Vec<u8> {
        if self.open.capacity() - self.open.len() < bytes {
            // A long text has a slab to itself, which bounds the room left unused in the others.
            if bytes > MAX_SLAB / 64 {
                return self.closed.push_mut(Vec::with_capacity(bytes));
            }
            let next = Vec::with_capacity((2 * self.open.capacity()).clamp(bytes, MAX_SLAB));
            self.closed.push(mem::replace(&mut self.open, next));
        }
        &mut self.open
    }
}

impl ArenaText {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `add` wrote this header and this text, and its caller keeps the arena alive.
        unsafe {
            match self.0.read() {
                LONG => {
                    let length = self.0.add(1).cast::<usize>().read_unaligned();
                    slice::from_raw_parts(self.0.add(LONG_HEADER), length)
                }
                length => slice::from_raw_parts(self.0.add(1), length.into()),
            }
        }
    }

    /// Starts to bring the first lines of a text of about `length` bytes into the cache.
    #[inline]
    pub fn prefetch(&self, length: usize) {
        for offset in (0..length.min(192) + 64).step_by(64) {
            prefetch(self.0.wrapping_add(offset));
        }
    }
}

/// Starts to bring an address into the cache, without waiting for it.
#[inline]
pub(super) fn prefetch<T>(_address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: the instruction is only a hint, and accepts any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

//! Append-only storage whose rows never move, so that readers need no lock.

#![expect(unsafe_code, reason = "rows are read while later ones are written")]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::arena::Arena;

/// The rows of the first chunk. Each further chunk has twice as many as the one before.
const FIRST_ROWS: usize = 32;
const CHUNKS: usize = 28;

/// Rows of `width` items, numbered from 0.
///
/// Invariants: the first `len` rows are initialised and are never written again, and only the
/// holder of `writer` writes a row or allocates a chunk. It publishes both by storing `len`.
pub(super) struct Chunks<T> {
    width: usize,
    len: AtomicUsize,
    chunks: [AtomicPtr<T>; CHUNKS],
    /// It guards the text that items refer to, which so lasts as long as they do.
    writer: Mutex<Arena>,
    /// Any thread may add an item that another reads or drops, as with an `Arc`.
    items: PhantomData<std::sync::Arc<T>>,
}

/// The sole right to add rows.
pub(super) struct Appender<'a, T> {
    rows: &'a Chunks<T>,
    arena: MutexGuard<'a, Arena>,
}

/// The chunk of a row, and its position there.
#[inline]
fn locate(row: usize) -> (usize, usize) {
    let shifted = row + FIRST_ROWS;
    let level = shifted.ilog2();
    (
        (level - FIRST_ROWS.ilog2()) as usize,
        shifted - (1 << level),
    )
}

impl<T> Chunks<T> {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            len: AtomicUsize::new(0),
            chunks: [const { AtomicPtr::new(ptr::null_mut()) }; CHUNKS],
            writer: Mutex::default(),
            items: PhantomData,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.load(Ordering::Acquire)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&[T]> {
        if row >= self.len() {
            return None;
        }
        let (chunk, position) = locate(row);
        let start = self.chunks[chunk].load(Ordering::Relaxed);
        // SAFETY: the row is below `len`, so it and its chunk are published and no longer change.
        Some(unsafe { std::slice::from_raw_parts(start.add(position * self.width), self.width) })
    }

    /// Waits for other writers.
    #[inline]
    pub fn appender(&self) -> Appender<'_, T> {
        // A row counts only once it is whole, so a writer that panicked left nothing half done.
        let arena = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        Appender { rows: self, arena }
    }

    /// The memory of the rows and of their texts.
    pub fn bytes(&self) -> usize {
        let is_made = |&chunk: &usize| !self.chunks[chunk].load(Ordering::Relaxed).is_null();
        let items = (0..CHUNKS)
            .take_while(is_made)
            .map(|chunk| self.items_in(chunk));
        items.sum::<usize>() * size_of::<T>() + self.appender().arena.bytes()
    }

    fn items_in(&self, chunk: usize) -> usize {
        (FIRST_ROWS << chunk) * self.width
    }
}

impl<T> Appender<'_, T> {
    /// Adds the row whose items `item` makes from their positions.
    #[inline]
    pub fn push(&mut self, mut item: impl FnMut(usize, &mut Arena) -> T) {
        let (rows, row) = (self.rows, self.rows.len());
        let (chunk, position) = locate(row);
        let mut start = rows.chunks[chunk].load(Ordering::Relaxed);
        if start.is_null() {
            start = Box::into_raw(Box::<[T]>::new_uninit_slice(rows.items_in(chunk))).cast();
            rows.chunks[chunk].store(start, Ordering::Relaxed);
        }
        for column in 0..rows.width {
            let item = item(column, &mut self.arena);
            // SAFETY: the place lies inside the chunk. It is beyond `len`, so nobody reads it, and
            // the lock keeps other writers out.
            unsafe { start.add(position * rows.width + column).write(item) };
        }
        rows.len.store(row + 1, Ordering::Release);
    }
}

impl<T> Drop for Chunks<T> {
    fn drop(&mut self) {
        let mut left = self.len() * self.width;
        for chunk in 0..CHUNKS {
            let start = *self.chunks[chunk].get_mut();
            if start.is_null() {
                return;
            }
            let (room, used) = (self.items_in(chunk), left.min(self.items_in(chunk)));
            left -= used;
            // SAFETY: the chunk came from a box of `room` items, of which the first `used` are
            // initialised, and `&mut self` rules out readers.
            unsafe {
                ptr::slice_from_raw_parts_mut(start, used).drop_in_place();
                let items = ptr::slice_from_raw_parts_mut(start.cast::<MaybeUninit<T>>(), room);
                drop(Box::from_raw(items));
            }
        }
    }
}

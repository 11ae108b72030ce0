//! Making objects.

use super::object::{address, object_at};
use super::policy::MIN_NURSERY_BYTES;
use super::{Collection, Header, Heap, MAX_WORDS, Shape};
use crate::Step;

/// A larger object goes straight to the old space, so that it is not copied.
const MAX_YOUNG_BYTES: usize = MIN_NURSERY_BYTES / 8;

impl Heap {
    /// Counts an allocation, which OCaml would lay out in `words`.
    #[inline(always)]
    pub fn count(&mut self, words: usize) {
        self.statistics.allocations += 1;
        self.statistics.allocated_words += words as u64;
    }

    /// Whether an object of `count` words can be made. Ask before making one whose size the program chooses.
    #[inline(always)]
    pub(crate) fn has_room(&self, count: usize) -> bool {
        count <= MAX_WORDS && 8 * count < self.old.room().min(self.old.capacity)
    }

    /// An object that is not counted. Its words must be [set](Heap::words_mut) before they are read.
    #[inline(always)]
    pub fn blank(&mut self, header: Header) -> u64 {
        let bytes = 8 + 8 * header.count();
        let place = if bytes <= MAX_YOUNG_BYTES && bytes <= self.nursery.next - self.nursery.floor {
            self.nursery.next -= bytes;
            self.nursery.next
        } else {
            self.old_place(bytes)
        } as *mut u64;
        // SAFETY: the place is within a space, and no object has it.
        unsafe { *place = header.0 };
        object_at(place)
    }

    #[cold]
    fn old_place(&mut self, bytes: usize) -> usize {
        assert!(bytes <= self.old.room(), "out of memory");
        self.old.next += bytes;
        if bytes <= MAX_YOUNG_BYTES || self.is_overgrown() || self.collects_always {
            self.request(Collection::Minor);
        }
        self.old.next - bytes
    }

    /// A counted object of `words`, which are as many as the header says.
    #[inline(always)]
    pub fn object(&mut self, header: Header, words: impl Iterator<Item = u64>) -> u64 {
        // OCaml has two more words in a partial application, and one more in the box of an integer.
        let overhead = match header.shape() {
            Shape::Partial => 3,
            Shape::Int32 | Shape::Int64 | Shape::Native => 2,
            _ => 1,
        };
        self.count(overhead + header.count());
        let object = self.blank(header);
        for (offset, word) in (1..=header.count()).zip(words) {
            // SAFETY: the object has so many words.
            unsafe { *address(object).add(offset) = word };
        }
        object
    }

    #[inline(always)]
    pub fn block<const N: usize>(&mut self, tag: u8, fields: [u64; N]) -> u64 {
        self.block_of(tag, fields.into_iter())
    }

    #[inline(always)]
    pub fn block_of(&mut self, tag: u8, fields: impl ExactSizeIterator<Item = u64>) -> u64 {
        self.object(Header::block(tag, fields.len()), fields)
    }

    #[inline(always)]
    pub fn shaped(&mut self, shape: Shape, words: impl ExactSizeIterator<Item = u64>) -> u64 {
        self.object(Header::new(shape, words.len()), words)
    }

    #[inline(always)]
    pub fn boxed(&mut self, shape: Shape, number: u64) -> u64 {
        self.shaped(shape, [number].into_iter())
    }

    /// An object that has the same word throughout.
    #[inline(always)]
    pub(crate) fn filled(&mut self, header: Header, word: u64) -> u64 {
        self.count(1 + header.count());
        let object = self.blank(header);
        match self.words_mut(object) {
            // Most strings are this short, and need no call.
            [first] => *first = word,
            [first, second] => (*first, *second) = (word, word),
            words => words.fill(word),
        }
        object
    }

    #[inline(always)]
    pub(crate) fn zeroed_bytes(&mut self, length: usize) -> u64 {
        self.filled(Header::bytes(length), 0)
    }

    pub(crate) fn string(&mut self, bytes: &[u8]) -> u64 {
        let object = self.zeroed_bytes(bytes.len());
        // SAFETY: the object is new, and has room for the bytes.
        unsafe { (address(object).add(1).cast::<u8>()).copy_from(bytes.as_ptr(), bytes.len()) };
        object
    }

    /// A shallow copy. An empty block is its own, and so is what cannot be changed.
    pub fn duplicate(&mut self, value: u64) -> Step {
        if !matches!(
            self.shape(value),
            Some(Shape::Block | Shape::Floats | Shape::Bytes | Shape::Ephemeron)
        ) || self.words(value).is_empty()
        {
            return Ok(value);
        }
        let header = self.header(value)?;
        self.count(1 + header.count());
        let copy = self.blank(header);
        self.copy_words(value, 0..header.count(), copy, 0)?;
        Ok(copy)
    }

    /// The block itself, or an array of the floats in it if it holds boxed ones.
    pub fn unbox_floats(&mut self, block: u64) -> Step {
        let items = self.items(block)?;
        let is_float = |&item: &u64| self.is(item, Shape::Float);
        if self.is(block, Shape::Floats) || !items.first().is_some_and(is_float) {
            return Ok(block);
        }
        let floats = items.iter().map(|&item| self.first(item, Shape::Float));
        let floats = floats.collect::<Step<Vec<_>>>()?;
        Ok(self.shaped(Shape::Floats, floats.into_iter()))
    }
}

//! Reading and writing objects. Each access checks the shape and the bounds, and each store of a value passes
//! the write barrier.

use std::ops::Range;
use std::slice;

use super::object::address;
use super::policy::MIN_REMEMBERED;
use super::{Header, Heap, Shape, is_object};
use crate::{Step, misshapen};

impl Heap {
    #[inline(always)]
    fn header_if_object(&self, value: u64) -> Option<Header> {
        // SAFETY: an odd value is an object.
        is_object(value).then(|| Header(unsafe { *address(value) }))
    }

    #[inline(always)]
    pub fn header(&self, value: u64) -> Step<Header> {
        self.header_if_object(value).map_or_else(misshapen, Ok)
    }

    /// `None` for an integer.
    #[inline(always)]
    pub fn shape(&self, value: u64) -> Option<Shape> {
        self.header_if_object(value).map(Header::shape)
    }

    #[inline(always)]
    pub fn is(&self, value: u64, shape: Shape) -> bool {
        self.header_if_object(value).is_some_and(|it| it.is(shape))
    }

    #[inline(always)]
    pub fn tag(&self, value: u64) -> Step<u8> {
        Ok(self.header(value)?.tag())
    }

    pub(crate) fn set_tag(&mut self, block: u64, tag: u8) -> Step<()> {
        let header = Header::block(tag, self.contents(block, Shape::Block)?.len());
        // SAFETY: it is a block, and keeps its size.
        unsafe { *address(block) = header.0 };
        Ok(())
    }

    /// All that follows the header. An integer has nothing.
    #[inline(always)]
    pub fn words(&self, value: u64) -> &[u64] {
        match self.header_if_object(value) {
            // SAFETY: the header counts the words.
            Some(header) => unsafe { slice::from_raw_parts(address(value).add(1), header.count()) },
            None => &[],
        }
    }

    /// The same, with no barrier: for what is no value, or for an object made since the last collection.
    #[inline(always)]
    pub fn words_mut(&mut self, value: u64) -> &mut [u64] {
        match self.header_if_object(value) {
            // SAFETY: the header counts the words, and the heap is borrowed meanwhile.
            Some(it) => unsafe { slice::from_raw_parts_mut(address(value).add(1), it.count()) },
            None => &mut [],
        }
    }

    /// The words of an object that must have this shape.
    #[inline(always)]
    pub(crate) fn contents(&self, value: u64, shape: Shape) -> Step<&[u64]> {
        if self.is(value, shape) {
            Ok(self.words(value))
        } else {
            misshapen()
        }
    }

    #[inline(always)]
    pub fn word(&self, value: u64, shape: Shape, index: usize) -> Step {
        let word = self.contents(value, shape)?.get(index);
        word.copied().map_or_else(misshapen, Ok)
    }

    #[inline(always)]
    pub fn first(&self, value: u64, shape: Shape) -> Step {
        self.word(value, shape, 0)
    }

    #[inline(always)]
    pub fn field(&self, block: u64, index: usize) -> Step {
        self.word(block, Shape::Block, index)
    }

    /// The items of an array of either sort.
    #[inline(always)]
    pub(crate) fn items(&self, array: u64) -> Step<&[u64]> {
        match self.shape(array) {
            Some(Shape::Block | Shape::Floats) => Ok(self.words(array)),
            _ => misshapen(),
        }
    }

    /// `Obj.size`, which for an array is its length.
    #[inline(always)]
    pub fn size(&self, value: u64) -> Step<usize> {
        let header = self.header(value)?;
        match header.shape() {
            Shape::Closure | Shape::Partial => misshapen(),
            Shape::Int32 | Shape::Int64 | Shape::Native => Ok(2),
            _ => Ok(header.count()),
        }
    }

    /// Stores a word in an object that must have this shape.
    #[inline(always)]
    pub fn set_word(&mut self, object: u64, shape: Shape, index: usize, word: u64) -> Step<()> {
        let before = self.word(object, shape, index)?;
        let place: *mut u64 = &mut self.words_mut(object)[index];
        // SAFETY: the place is within the object.
        unsafe { *place = word };
        // A place that held a young object is remembered already.
        if shape <= Shape::Ephemeron && self.nursery.holds(word) && !self.nursery.holds(before) {
            self.remember(place as usize);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn set_field(&mut self, block: u64, index: usize, value: u64) -> Step<()> {
        self.set_word(block, Shape::Block, index, value)
    }

    /// Notes that the field at this address may point into the nursery.
    #[inline]
    pub(crate) fn remember(&mut self, field: usize) {
        if !self.old.is_settled(field) {
            return;
        }
        self.remembered.push(field);
        if self.remembered.len() > self.remembered_limit {
            // A field that takes young and old values by turns would otherwise fill the memory.
            self.remembered.sort_unstable();
            self.remembered.dedup();
            self.remembered_limit = MIN_REMEMBERED.max(4 * self.remembered.len());
        }
    }

    /// Passes the barrier for words that have been stored in bulk.
    #[inline(always)]
    fn remember_all(&mut self, object: u64, range: Range<usize>) -> Step<()> {
        if self.old.is_settled(address(object) as usize) && self.header(object)?.holds_values() {
            for index in range {
                let field = &self.words(object)[index];
                if self.nursery.holds(*field) {
                    self.remember(std::ptr::from_ref(field) as usize);
                }
            }
        }
        Ok(())
    }

    /// Copies words between objects of one shape, which may be one object.
    #[inline]
    pub(crate) fn copy_words(
        &mut self,
        from: u64,
        range: Range<usize>,
        to: u64,
        at: usize,
    ) -> Step<()> {
        if range.is_empty() {
            return Ok(());
        }
        let target = at..at.saturating_add(range.len());
        if range.end > self.words(from).len()
            || target.end > self.words(to).len()
            || self.shape(from) != self.shape(to)
        {
            return misshapen();
        }
        // SAFETY: both ranges have just been checked.
        unsafe {
            (address(to).add(1 + at)).copy_from(address(from).add(1 + range.start), range.len())
        };
        self.remember_all(to, target)
    }

    pub(crate) fn fill(&mut self, object: u64, range: Range<usize>, word: u64) -> Step<()> {
        let words = self.words_mut(object).get_mut(range.clone());
        words.map_or_else(misshapen, Ok)?.fill(word);
        if self.nursery.holds(word) {
            self.remember_all(object, range)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn get_any(&mut self, array: u64, index: usize) -> Step {
        if !self.is(array, Shape::Floats) {
            return self.field(array, index);
        }
        let number = self.word(array, Shape::Floats, index)?;
        Ok(self.boxed(Shape::Float, number))
    }

    #[inline(always)]
    pub fn set_any(&mut self, array: u64, index: usize, value: u64) -> Step<()> {
        if self.is(array, Shape::Floats) {
            let number = self.first(value, Shape::Float)?;
            self.set_word(array, Shape::Floats, index, number)
        } else {
            self.set_field(array, index, value)
        }
    }

    #[inline(always)]
    fn raw_bytes(&self, value: u64) -> Step<*mut [u8]> {
        match self.header(value)? {
            header if header.is(Shape::Bytes) => Ok(std::ptr::slice_from_raw_parts_mut(
                address(value).wrapping_add(1).cast(),
                header.byte_length(),
            )),
            _ => misshapen(),
        }
    }

    #[inline(always)]
    pub fn bytes(&self, value: u64) -> Step<&[u8]> {
        // SAFETY: the header counts the bytes.
        Ok(unsafe { &*self.raw_bytes(value)? })
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self, value: u64) -> Step<&mut [u8]> {
        // SAFETY: the header counts the bytes, and the heap is borrowed meanwhile.
        Ok(unsafe { &mut *self.raw_bytes(value)? })
    }

    /// Copies bytes between strings, which may be one.
    #[inline(always)]
    pub(crate) fn copy_bytes(
        &mut self,
        from: u64,
        range: Range<usize>,
        to: u64,
        at: usize,
    ) -> Step<()> {
        let (source, target) = (self.raw_bytes(from)?, self.raw_bytes(to)?);
        if range.end > source.len() || at.saturating_add(range.len()) > target.len() {
            return misshapen();
        }
        let (source, target) = (source.cast::<u8>(), target.cast::<u8>());
        // SAFETY: both ranges have just been checked.
        unsafe { (target.add(at)).copy_from(source.wrapping_add(range.start), range.len()) };
        Ok(())
    }
}

//! Arrays. One whose items are floats holds them unboxed.

use std::iter::repeat_n;
use std::ops::Range;

use super::external::{Value, span};
use super::{EMPTY_ARRAY, Exception, MAX_ARRAY_LENGTH, Runtime};
use crate::interp::Step;
use crate::interp::heap::{MAX_WORDS, Shape, address, block_header, is_object, misshapen};
use crate::ir::Boxed;

externals! { rt;
    "make_vect"(length: i64, item: Value) => {
        let is_float = rt.heap.is(item, Shape::Boxed(Boxed::Float));
        let word = if is_float { rt.heap.words[address(item) + 1] } else { item };
        rt.filled(is_float, length, word, "Array.make")?
    };
    "make_float_vect" | "floatarray_create"(length: i64) => rt.filled(true, length, 0, "Float.Array.create")?;
    "make_array"(block: Value) => rt.heap.unbox_floats(block)?;
    "array_sub"(array: Value, start: i64, length: i64) => rt.gather(&[(array, rt.slice(array, start, length)?)])?;
    "array_append"(a: Value, b: Value) => rt.gather(&[(a, rt.heap.items(a)?), (b, rt.heap.items(b)?)])?;
    "array_concat"(list: Value) => {
        let (mut list, mut parts) = (list, Vec::new());
        while is_object(list) && parts.len() <= MAX_WORDS {
            let array = *rt.heap.field(list, 0)?;
            parts.push((array, rt.heap.items(array)?));
            list = *rt.heap.field(list, 1)?;
        }
        rt.gather(&parts)?
    };
    "array_blit" | "floatarray_blit"(from: Value, start: i64, to: Value, at: i64, length: i64) => {
        let (source, target) = (rt.slice(from, start, length)?, rt.slice(to, at, length)?);
        if length > 0 && rt.heap.shape(from) != rt.heap.shape(to) {
            return misshapen();
        }
        rt.heap.words.copy_within(source, target.start)
    };
    "array_fill"(array: Value, start: i64, length: i64, item: Value) => {
        let (range, is_float) = (rt.slice(array, start, length)?, rt.heap.is(array, Shape::Floats));
        let word = if is_float { rt.heap.first(item, Shape::Boxed(Boxed::Float))? } else { item };
        rt.heap.words[range].fill(word)
    };
    "array_get" | "floatarray_get"(array: Value, index: i64) => {
        let index = rt.checked(array, index)?;
        rt.heap.get_any(array, index)?
    };
    "array_set" | "floatarray_set"(array: Value, index: i64, item: Value) => {
        let index = rt.checked(array, index)?;
        rt.heap.set_any(array, index, item)?
    };
    "array_unsafe_get" | "floatarray_unsafe_get"(array: Value, index: i64) => rt.heap.get_any(array, index as usize)?;
    "array_unsafe_set" | "floatarray_unsafe_set"(array: Value, index: i64, item: Value) => {
        rt.heap.set_any(array, index as usize, item)?
    };
}

impl Runtime<'_> {
    fn checked(&mut self, array: Value, index: i64) -> Step<usize> {
        if index as usize >= self.heap.length(array)? {
            return self.invalid("index out of bounds");
        }
        Ok(index as usize)
    }

    /// Part of an array, as a range of the heap's words.
    pub(super) fn slice(&self, array: Value, start: i64, length: i64) -> Step<Range<usize>> {
        let items = self.heap.items(array)?;
        let part = span(start, length, items.len())?;
        Ok(items.start + part.start..items.start + part.end)
    }

    /// Starts an array, whose items must be pushed next.
    fn begin_array(&mut self, is_float: bool, length: usize) -> Step {
        if length == 0 {
            return Ok(self.roots[EMPTY_ARRAY]);
        }
        if length > MAX_WORDS || self.heap.words.try_reserve(length + 2).is_err() {
            return self.raise(Exception::OutOfMemory);
        }
        let array = self.heap.begin(1 + length);
        if is_float {
            self.heap
                .words
                .extend([Shape::Floats.header(), length as u64]);
        } else {
            self.heap.words.push(block_header(0, length));
        }
        Ok(array)
    }

    pub(super) fn filled(&mut self, is_float: bool, length: i64, word: u64, caller: &str) -> Step {
        if !(0..=MAX_ARRAY_LENGTH).contains(&length) {
            return self.invalid(caller);
        }
        let array = self.begin_array(is_float, length as usize)?;
        self.heap.words.extend(repeat_n(word, length as usize));
        Ok(array)
    }

    /// Joins parts of arrays.
    fn gather(&mut self, parts: &[(Value, Range<usize>)]) -> Step {
        let filled = parts.iter().filter(|(_, part)| !part.is_empty());
        let mut sorts = filled.map(|&(array, _)| self.heap.is(array, Shape::Floats));
        let is_float = sorts.next().unwrap_or(false);
        if sorts.any(|sort| sort != is_float) {
            return misshapen();
        }
        let array = self.begin_array(is_float, parts.iter().map(|(_, part)| part.len()).sum())?;
        for (_, part) in parts {
            self.heap.words.extend_from_within(part.clone());
        }
        Ok(array)
    }
}

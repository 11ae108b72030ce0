//! Arrays. One whose items are floats holds them unboxed.

use std::ops::Range;

use super::external::{Value, span};
use super::{EMPTY_ARRAY, Exception, MAX_ARRAY_LENGTH};
use crate::heap::{Header, MAX_WORDS, Shape, is_object};
use crate::{Runtime, Step};

externals! { rt;
    "make_vect"(length: i64, item: Value) => match rt.heap.is(item, Shape::Float) {
        true => rt.filled(Shape::Floats, length, rt.heap.first(item, Shape::Float)?, "Array.make")?,
        false => rt.filled(Shape::Block, length, item, "Array.make")?,
    };
    "make_float_vect" | "floatarray_create"(length: i64) => rt.filled(Shape::Floats, length, 0, "Float.Array.create")?;
    "make_array"(block: Value) => rt.heap.unbox_floats(block)?;
    "array_sub"(array: Value, start: i64, length: i64) => rt.gather(&[(array, rt.slice(array, start, length)?)])?;
    "array_append"(a: Value, b: Value) => rt.gather(&[rt.whole(a)?, rt.whole(b)?])?;
    "array_concat"(list: Value) => {
        let (mut list, mut parts) = (list, Vec::new());
        while is_object(list) && parts.len() <= MAX_WORDS >> 3 {
            parts.push(rt.whole(rt.heap.field(list, 0)?)?);
            list = rt.heap.field(list, 1)?;
        }
        rt.gather(&parts)?
    };
    #[noalloc] "array_blit" | "floatarray_blit"(from: Value, start: i64, to: Value, at: i64, length: i64) => {
        let (source, target) = (rt.slice(from, start, length)?, rt.slice(to, at, length)?);
        rt.heap.copy_words(from, source, to, target.start)?
    };
    #[noalloc] "array_fill"(array: Value, start: i64, length: i64, item: Value) => {
        let range = rt.slice(array, start, length)?;
        match rt.heap.is(array, Shape::Floats) {
            true => rt.heap.fill(array, range, rt.heap.first(item, Shape::Float)?)?,
            false => rt.heap.fill(array, range, item)?,
        }
    };
    "array_get" | "floatarray_get"(array: Value, index: i64) => {
        let index = rt.checked(array, index)?;
        rt.heap.get_any(array, index)?
    };
    #[noalloc] "array_set" | "floatarray_set"(array: Value, index: i64, item: Value) => {
        let index = rt.checked(array, index)?;
        rt.heap.set_any(array, index, item)?
    };
    "array_unsafe_get" | "floatarray_unsafe_get"(array: Value, index: i64) => rt.heap.get_any(array, index as usize)?;
    #[noalloc] "array_unsafe_set" | "floatarray_unsafe_set"(array: Value, index: i64, item: Value) => {
        rt.heap.set_any(array, index as usize, item)?
    };
}

/// An array, and some of its indexes.
type Part = (Value, Range<usize>);

impl Runtime<'_> {
    fn checked(&mut self, array: Value, index: i64) -> Step<usize> {
        if index as usize >= self.heap.items(array)?.len() {
            return self.invalid("index out of bounds");
        }
        Ok(index as usize)
    }

    fn slice(&self, array: Value, start: i64, length: i64) -> Step<Range<usize>> {
        span(start, length, self.heap.items(array)?.len())
    }

    fn whole(&self, array: Value) -> Step<Part> {
        Ok((array, 0..self.heap.items(array)?.len()))
    }

    /// Raises `Out_of_memory` unless an object of `count` words can be made.
    #[inline]
    pub(super) fn require_room(&self, count: usize) -> Step<()> {
        if self.heap.has_room(count) {
            Ok(())
        } else {
            self.raise(Exception::OutOfMemory)
        }
    }

    #[inline]
    pub(super) fn filled(&mut self, shape: Shape, length: i64, word: u64, caller: &str) -> Step {
        match length {
            0 => Ok(self.ocaml.roots[EMPTY_ARRAY]),
            1..=MAX_ARRAY_LENGTH => {
                self.require_room(length as usize)?;
                Ok(self.heap.filled(Header::new(shape, length as usize), word))
            }
            _ => self.invalid(caller),
        }
    }

    /// Joins parts of arrays.
    fn gather(&mut self, parts: &[Part]) -> Step {
        let Some((first, _)) = parts.iter().find(|(_, part)| !part.is_empty()) else {
            return Ok(self.ocaml.roots[EMPTY_ARRAY]);
        };
        let length = parts.iter().map(|(_, part)| part.len()).sum();
        self.require_room(length)?;
        let header = Header::new(self.heap.header(*first)?.shape(), length);
        // It is filled first, since a part of the wrong shape would leave it unfinished.
        let (array, mut at) = (self.heap.filled(header, 0), 0);
        for (from, part) in parts {
            self.heap.copy_words(*from, part.clone(), array, at)?;
            at += part.len();
        }
        Ok(array)
    }
}

//! From bytes to a value. Bytes that are no value raise `Failure`.

use std::iter::repeat_n;

use super::code;
use crate::Step;
use crate::heap::{Heap, Shape};
use crate::ocaml::bigarray;
use crate::ocaml::external::Value;
use crate::ocaml::{EMPTY_ARRAY, Runtime};
use crate::tag;
use crate::word;

struct Reader<'a> {
    rest: &'a [u8],
    heap: &'a mut Heap,
    /// The one object of its kind.
    empty_array: Value,
    objects: Vec<Value>,
    /// The fields that are yet to be read, with their blocks, the next one last.
    holes: Vec<(Value, usize)>,
}

impl Runtime<'_> {
    pub(super) fn unmarshal(&mut self, data: &[u8]) -> Step {
        let empty_array = self.ocaml.roots[EMPTY_ARRAY];
        let mut reader = Reader {
            rest: data,
            heap: &mut self.heap,
            empty_array,
            objects: Vec::new(),
            holes: Vec::new(),
        };
        let Some(value) = reader.whole() else {
            return self.fail("input_value: ill-formed message");
        };
        // A copy of an object, or of an exception constructor that is not predefined, is a new one.
        for object in reader.objects {
            if self.heap.tag(object)? == tag::OBJECT
                && word::to_int(self.heap.field(object, 1)?) >= 0
            {
                self.renumber(object)?;
            }
        }
        Ok(value)
    }
}

impl<'a> Reader<'a> {
    fn whole(&mut self) -> Option<Value> {
        let value = self.item()?;
        while let Some((block, index)) = self.holes.pop() {
            let field = self.item()?;
            self.heap.words_mut(block)[index] = field;
        }
        Some(value)
    }

    fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        self.rest.split_off(..usize::try_from(length).ok()?)
    }

    fn unsigned(&mut self, bytes: u64) -> Option<u64> {
        Some(
            self.take(bytes)?
                .iter()
                .fold(0, |n, &byte| n << 8 | u64::from(byte)),
        )
    }

    fn signed(&mut self, bytes: u64) -> Option<i64> {
        let unused = 64 - 8 * bytes;
        Some((self.unsigned(bytes)? << unused) as i64 >> unused)
    }

    fn item(&mut self) -> Option<Value> {
        let first = self.unsigned(1)? as u8;
        let size_in = |family: &[u8]| Some(1 << family.iter().position(|&code| code == first)?);
        let object = match first {
            code::SMALL_BLOCK.. => return self.block(first & 15, u64::from(first >> 4 & 7)),
            code::SMALL_INT.. => return Some(word::of_int((first - code::SMALL_INT).into())),
            code::SMALL_STRING.. => self.string((first - code::SMALL_STRING).into())?,
            _ if let Some(bytes) = size_in(&code::INT) => {
                return self.signed(bytes).map(word::of_int);
            }
            _ if let Some(bytes) = size_in(&code::SHARED) => {
                let distance = self.unsigned(bytes)? as usize;
                return self
                    .objects
                    .get(self.objects.len().checked_sub(distance)?)
                    .copied();
            }
            code::BLOCK_32 | code::BLOCK_64 => {
                let header = self.unsigned(if first == code::BLOCK_32 { 4 } else { 8 })?;
                return self.block(header as u8, header >> 10);
            }
            code::STRING_8 | code::STRING_32 => {
                let length = self.unsigned(if first == code::STRING_8 { 1 } else { 4 })?;
                self.string(length)?
            }
            code::FLOATS_8 | code::FLOATS_32 => {
                let length = self.unsigned(if first == code::FLOATS_8 { 1 } else { 4 })?;
                let (floats, _) = self.take(8 * length)?.as_chunks();
                self.heap.shaped(
                    Shape::Floats,
                    floats.iter().copied().map(u64::from_le_bytes),
                )
            }
            code::FLOAT => {
                let bits = self.unsigned(8)?.swap_bytes();
                self.heap.boxed(Shape::Float, bits)
            }
            code::CUSTOM_SIZED => {
                self.rest = self.rest.strip_prefix(bigarray::marshal::NAME)?;
                bigarray::View::unmarshal(self.heap, &mut self.rest)?
            }
            code::CUSTOM => self.boxed_integer()?,
            _ => return None,
        };
        self.objects.push(object);
        Some(object)
    }

    fn string(&mut self, length: u64) -> Option<Value> {
        let bytes = self.take(length)?;
        Some(self.heap.string(bytes))
    }

    fn boxed_integer(&mut self) -> Option<Value> {
        let (boxed, bytes) = match self.take(3)? {
            b"_i\0" => (Shape::Int32, 4),
            b"_j\0" => (Shape::Int64, 8),
            b"_n\0" => (Shape::Native, if self.unsigned(1)? == 1 { 4 } else { 8 }),
            _ => return None,
        };
        let number = self.signed(bytes)?;
        Some(self.heap.boxed(boxed, number as u64))
    }

    fn block(&mut self, tag: u8, size: u64) -> Option<Value> {
        // Each field takes a byte at least, so a false size allocates nothing.
        if size + self.holes.len() as u64 > self.rest.len() as u64 {
            return None;
        }
        if (tag, size) == (0, 0) {
            return Some(self.empty_array);
        }
        let block = self.heap.block_of(tag, repeat_n(0, size as usize));
        self.holes
            .extend((0..size as usize).rev().map(|index| (block, index)));
        self.objects.extend((size > 0).then_some(block));
        Some(block)
    }
}

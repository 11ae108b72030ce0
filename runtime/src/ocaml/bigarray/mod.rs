//! `Bigarray`. An array is a view of bytes on the heap, which its slices share: a block with the tag
//! `tag::CUSTOM` and the fields below. Compiled code reads those itself where it knows the kind.

mod element;
pub(super) mod marshal;

use std::ops::Range;

use smallvec::SmallVec;

pub use self::element::Element;
pub(super) use self::element::Number;
use super::Exception;
use super::external::{Convert, Int32, Int64, Value};
use crate::heap::{Heap, Shape, index};
use crate::{Runtime, Step, misshapen, tag, word};

pub const DATA: u32 = 0;
/// The index in the data of the first byte.
pub const START: u32 = 1;
const KIND: u32 = 2;
/// 0 for C's, and 1 for Fortran's, which is also the first index of each.
const LAYOUT: u32 = 3;
/// The dimensions are the fields from here on.
pub const DIMENSIONS: u32 = 4;

const MAX_DIMENSIONS: usize = 16;

type Numbers = SmallVec<[i64; 4]>;

externals! { rt;
    "ba_create"(kind: i64, layout: i64, dimensions: Value) => {
        let dimensions = rt.dimensions(dimensions, "create")?;
        let view = View { data: 0, start: 0, kind, element: Element::numbered(kind)?, layout, dimensions };
        let Some(length) = view.byte_length() else { return rt.raise(Exception::OutOfMemory) };
        rt.require_room(length / 8 + 1)?;
        View { data: rt.heap.zeroed_bytes(length), ..view }
    };
    #[noalloc] "ba_kind"(array: View) => array.kind;
    #[noalloc] "ba_layout"(array: View) => array.layout;
    #[noalloc] "ba_num_dims"(array: View) => array.dimensions.len() as i64;
    #[noalloc] "ba_dim"(array: Value, axis: i64) => match rt.heap.words(array).get(DIMENSIONS as usize..) {
        Some(dimensions) if let Some(&count) = dimensions.get(axis as usize) => count,
        _ => rt.invalid("Bigarray.dim")?,
    };
    #[noalloc] "ba_dim_1"(array: Value) => rt.heap.field(array, DIMENSIONS as usize)?;
    #[noalloc] "ba_dim_2"(array: Value) => rt.heap.field(array, DIMENSIONS as usize + 1)?;
    #[noalloc] "ba_dim_3"(array: Value) => rt.heap.field(array, DIMENSIONS as usize + 2)?;

    "ba_get_1"(array: Value, i: i64) => rt.get_item(array, &[i])?;
    "ba_get_2"(array: Value, i: i64, j: i64) => rt.get_item(array, &[i, j])?;
    "ba_get_3"(array: Value, i: i64, j: i64, k: i64) => rt.get_item(array, &[i, j, k])?;
    "ba_get_generic"(array: Value, indexes: Value) => rt.get_item(array, &numbers(rt.heap.items(indexes)?))?;
    #[noalloc] "ba_set_1"(array: Value, i: i64, item: Value) => rt.set_item(array, &[i], item)?;
    #[noalloc] "ba_set_2"(array: Value, i: i64, j: i64, item: Value) => rt.set_item(array, &[i, j], item)?;
    #[noalloc] "ba_set_3"(array: Value, i: i64, j: i64, k: i64, item: Value) => rt.set_item(array, &[i, j, k], item)?;
    #[noalloc] "ba_set_generic"(array: Value, indexes: Value, item: Value) => {
        rt.set_item(array, &numbers(rt.heap.items(indexes)?), item)?
    };
    #[noalloc] "ba_uint8_get16"(array: View, at: i64) => i64::from(u16::from_le_bytes(*rt.chunk(&array, at)?));
    "ba_uint8_get32"(array: View, at: i64) => Int32(i32::from_le_bytes(*rt.chunk(&array, at)?));
    "ba_uint8_get64"(array: View, at: i64) => Int64(i64::from_le_bytes(*rt.chunk(&array, at)?));
    #[noalloc] "ba_uint8_set16"(array: View, at: i64, n: i64) => *rt.chunk(&array, at)? = (n as u16).to_le_bytes();
    #[noalloc] "ba_uint8_set32"(array: View, at: i64, n: Int32) => *rt.chunk(&array, at)? = n.0.to_le_bytes();
    #[noalloc] "ba_uint8_set64"(array: View, at: i64, n: Int64) => *rt.chunk(&array, at)? = n.0.to_le_bytes();

    #[noalloc] "ba_fill"(array: View, item: Value) => {
        let (bytes, size) = (array.element.encode(&rt.heap, item)?, array.element.size());
        let items = array.part_mut(&mut rt.heap, array.range())?.chunks_exact_mut(size);
        items.for_each(|place| place.copy_from_slice(&bytes[..size]))
    };
    #[noalloc] "ba_blit"(from: View, to: View) => {
        if from.dimensions != to.dimensions {
            return rt.invalid("Bigarray.blit: dimension mismatch");
        }
        rt.heap.copy_bytes(from.data, from.range(), to.data, to.start)?
    };
    "ba_change_layout"(array: View, layout: i64) => {
        let mut changed = View { layout, ..array.clone() };
        if layout != array.layout {
            changed.dimensions.reverse();
        }
        changed
    };
    "ba_reshape"(array: View, dimensions: Value) => {
        let reshaped = View { dimensions: rt.dimensions(dimensions, "reshape")?, ..array.clone() };
        if reshaped.byte_length() != array.byte_length() {
            return rt.invalid("Bigarray.reshape: size mismatch");
        }
        reshaped
    };
    "ba_sub"(array: View, start: i64, length: i64) => {
        let (mut part, skipped) = (array.clone(), start - array.layout);
        let axis = array.slowest_first().next();
        let Some(axis) = axis.filter(|&axis| skipped >= 0 && length >= 0 && skipped + length <= array.dimensions[axis]) else {
            return rt.invalid("Bigarray.sub: bad sub-array");
        };
        part.dimensions[axis] = skipped;
        part.start = part.range().end;
        part.dimensions[axis] = length;
        part
    };
    "ba_slice"(value: Value, indexes: Value) => {
        let array = View::from_value(&rt.heap, value)?;
        let indexes = numbers(rt.heap.items(indexes)?);
        let Some(kept) = array.dimensions.len().checked_sub(indexes.len()) else {
            return rt.invalid("Bigarray.slice: too many indices");
        };
        // The axes that are fixed are the slowest.
        let (mut corner, mut dimensions) = (Numbers::from_elem(array.layout, kept), array.dimensions.clone());
        let first_fixed = if array.layout == 0 { 0 } else { kept };
        corner.insert_from_slice(first_fixed, &indexes);
        dimensions.drain(first_fixed..first_fixed + indexes.len());
        View { start: rt.locate(value, &corner, "slice")?.2, dimensions, ..array }
    };
}

fn numbers(values: &[Value]) -> Numbers {
    values.iter().map(|&value| word::to_int(value)).collect()
}

#[inline(always)]
fn put<const N: usize>(place: &mut [u8], bytes: [u8; 16]) -> Step<()> {
    (place.get_mut(..N).map_or_else(misshapen, Ok)?).copy_from_slice(&bytes[..N]);
    Ok(())
}

/// The fields of an array.
#[derive(Clone)]
pub(super) struct View {
    data: Value,
    start: usize,
    pub kind: i64,
    pub element: Element,
    pub layout: i64,
    pub dimensions: Numbers,
}

impl Convert for View {
    fn from_value(heap: &Heap, value: Value) -> Step<Self> {
        let number = |index: u32| i64::from_value(heap, heap.field(value, index as usize)?);
        Ok(Self {
            data: heap.field(value, DATA as usize)?,
            start: number(START)? as usize,
            kind: number(KIND)?,
            element: Element::numbered(number(KIND)?)?,
            layout: number(LAYOUT)?,
            dimensions: numbers(&heap.contents(value, Shape::Block)?[DIMENSIONS as usize..]),
        })
    }

    fn into_value(self, heap: &mut Heap) -> Value {
        let numbers = [self.start as i64, self.kind, self.layout]
            .into_iter()
            .chain(self.dimensions);
        let fields: SmallVec<[Value; 8]> = [self.data]
            .into_iter()
            .chain(numbers.map(word::of_int))
            .collect();
        heap.block_of(tag::CUSTOM, fields.into_iter())
    }
}

impl View {
    fn byte_length(&self) -> Option<usize> {
        (self.dimensions.iter()).try_fold(self.element.size(), |size, &count| {
            size.checked_mul(count as usize)
        })
    }

    /// Its bytes within the data.
    fn range(&self) -> Range<usize> {
        self.start..self.start + self.byte_length().unwrap_or(0)
    }

    pub fn bytes<'h>(&self, heap: &'h Heap) -> Step<&'h [u8]> {
        (heap.bytes(self.data)?.get(self.range())).map_or_else(misshapen, Ok)
    }

    fn part_mut<'h>(&self, heap: &'h mut Heap, range: Range<usize>) -> Step<&'h mut [u8]> {
        (heap.bytes_mut(self.data)?.get_mut(range)).map_or_else(misshapen, Ok)
    }

    /// Its axes, from the one whose index changes least often in memory.
    fn slowest_first(&self) -> impl Iterator<Item = usize> {
        let count = self.dimensions.len();
        (0..count).map(move |axis| {
            if self.layout == 0 {
                axis
            } else {
                count - 1 - axis
            }
        })
    }
}

impl Runtime<'_> {
    fn dimensions(&mut self, array: Value, caller: &str) -> Step<Numbers> {
        let dimensions = numbers(self.heap.items(array)?);
        if dimensions.len() > MAX_DIMENSIONS {
            return self.invalid(&format!("Bigarray.{caller}: bad number of dimensions"));
        }
        if dimensions.iter().any(|&count| count < 0) {
            return self.invalid(&format!("Bigarray.{caller}: negative dimension"));
        }
        Ok(dimensions)
    }

    /// The kind of an item, the data that holds it and its index there. It makes no [`View`], which would cost more than
    /// the access.
    #[inline(always)]
    fn locate(
        &mut self,
        array: Value,
        indexes: &[i64],
        caller: &str,
    ) -> Step<(Element, Value, usize)> {
        let &[data, start, kind, layout, ref dimensions @ ..] =
            self.heap.contents(array, Shape::Block)?
        else {
            return misshapen();
        };
        if indexes.len() != dimensions.len() {
            return self.miscounted(caller);
        }
        let mut position = 0_usize;
        for step in 0..indexes.len() {
            let axis = if layout == 0 {
                step
            } else {
                indexes.len() - 1 - step
            };
            let (at, count) = (
                (indexes[axis] - word::to_int(layout)) as usize,
                index(dimensions[axis]),
            );
            if at >= count {
                return self.invalid("index out of bounds");
            }
            position = position.wrapping_mul(count).wrapping_add(at);
        }
        let element = Element::numbered(word::to_int(kind))?;
        Ok((
            element,
            data,
            position
                .wrapping_mul(element.size())
                .wrapping_add(index(start)),
        ))
    }

    #[cold]
    fn miscounted<T>(&mut self, caller: &str) -> Step<T> {
        self.invalid(&format!("Bigarray.{caller}: wrong number of indices"))
    }

    #[inline(always)]
    fn get_item(&mut self, array: Value, indexes: &[i64]) -> Step {
        let (element, data, start) = self.locate(array, indexes, "get")?;
        element.read(&mut self.heap, data, start)
    }

    #[inline(always)]
    fn set_item(&mut self, array: Value, indexes: &[i64], item: Value) -> Step<()> {
        let (element, data, start) = self.locate(array, indexes, "set")?;
        let bytes = element.encode(&self.heap, item)?;
        let place = self
            .heap
            .bytes_mut(data)?
            .get_mut(start..)
            .unwrap_or_default();
        // A length that is known needs no call.
        match element.size() {
            1 => put::<1>(place, bytes),
            2 => put::<2>(place, bytes),
            4 => put::<4>(place, bytes),
            8 => put::<8>(place, bytes),
            _ => put::<16>(place, bytes),
        }
    }

    /// Bytes of an array of them.
    pub(super) fn chunk<const N: usize>(&mut self, array: &View, at: i64) -> Step<&mut [u8; N]> {
        if at < 0 || at as usize + N > array.range().len() {
            return self.invalid("index out of bounds");
        }
        let rest = &mut array.part_mut(&mut self.heap, array.range())?[at as usize..];
        rest.first_chunk_mut().map_or_else(misshapen, Ok)
    }
}

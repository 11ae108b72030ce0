//! Bigarrays in the format of `Marshal`, whose numbers are big-endian.

use super::{Element, MAX_DIMENSIONS, Number, Numbers, View};
use crate::Step;
use crate::heap::Heap;
use crate::ocaml::external::{Convert, Value};

/// The name of the custom block, as OCaml writes it.
pub(in crate::ocaml) const NAME: &[u8] = b"_bigarr02\0";

/// Stands for a dimension that follows in 8 bytes.
const LONG: i64 = 0xffff;

fn take(rest: &mut &[u8], bytes: usize) -> Option<i64> {
    let taken = rest.split_off(..bytes)?;
    Some(taken.iter().fold(0, |n, &byte| n << 8 | i64::from(byte)))
}

impl View {
    /// Writes what follows the name, and gives the words that OCaml would take at 32 and at 64 bits.
    pub fn marshal(&self, heap: &Heap, data: &mut Vec<u8>) -> Step<[usize; 2]> {
        let mut put = |n: i64, bytes: usize| data.extend(&n.to_be_bytes()[8 - bytes..]);
        let (words, count) = (4 + self.dimensions.len(), self.dimensions.len());
        for (n, bytes) in [(4 * words, 4), (8 * words, 8), (count, 4)] {
            put(n as i64, bytes);
        }
        put(self.layout << 8 | self.kind, 4);
        for &count in &self.dimensions {
            put(count.min(LONG), 2);
            put(count, if count < LONG { 0 } else { 8 });
        }
        let (bytes, size) = (self.bytes(heap)?, self.element.number_size());
        let mut kept = size;
        if self.element.is_word() {
            // OCaml writes `int`s in 4 bytes if a machine of 32 bits could hold them all, and `nativeint`s never.
            let is_int = self.element == Element::Signed(8);
            let is_wide = |number| !matches!(number, Number::Integer(n) if is_int && matches!(n >> 30, 0 | -1));
            let has_wide = self.element.numbers(bytes).any(is_wide);
            put(has_wide.into(), 1);
            kept = if has_wide { 8 } else { 4 };
        }
        data.extend(
            bytes
                .chunks_exact(size)
                .flat_map(|number| number[..kept].iter().rev()),
        );
        Ok([1 + words; 2])
    }

    /// The reverse. `None` for bytes that are no bigarray.
    pub fn unmarshal(heap: &mut Heap, rest: &mut &[u8]) -> Option<Value> {
        rest.split_off(..12)?;
        let (count, flags) = (take(rest, 4)?, take(rest, 4)?);
        let dimension = |_| match take(rest, 2)? {
            LONG => take(rest, 8).filter(|&count| count >= 0),
            count => Some(count),
        };
        let counts = (count <= MAX_DIMENSIONS as i64).then_some(0..count)?;
        let mut view = Self {
            data: 0,
            start: 0,
            kind: flags & 0xff,
            element: Element::numbered(flags & 0xff).ok()?,
            layout: flags >> 8 & 1,
            dimensions: counts.map(dimension).collect::<Option<Numbers>>()?,
        };
        let (length, size) = (view.byte_length()?, view.element.number_size());
        let kept = if view.element.is_word() && take(rest, 1)? == 0 {
            4
        } else {
            size
        };
        let numbers = rest.split_off(..length / size * kept)?.chunks_exact(kept);
        view.data = heap.zeroed_bytes(length);
        for (place, number) in heap
            .bytes_mut(view.data)
            .ok()?
            .chunks_exact_mut(size)
            .zip(numbers)
        {
            place.fill((number[0] as i8 >> 7) as u8);
            place
                .iter_mut()
                .zip(number.iter().rev())
                .for_each(|(to, &byte)| *to = byte);
        }
        Some(view.into_value(heap))
    }
}

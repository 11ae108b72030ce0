//! `Hashtbl.hash`, bit for bit, since programs see it in the order of their tables.

use smallvec::{SmallVec, smallvec};

use super::bigarray::{Number, View};
use super::external::{Convert, Value};
use crate::Step;
use crate::heap::{Heap, Shape};
use crate::tag;
use crate::word;

/// The most values that are looked at.
const MAX_VISITS: usize = 256;
/// The longest chain of forced lazy values that is followed, since it may be a cycle.
const MAX_FORWARDS: usize = 1000;

externals! { rt;
    #[noalloc] "hash"(meaningful: i64, total: i64, seed: i64, value: Value) => {
        let mut state = Murmur(seed as u32);
        match rt.heap.shape(value) {
            // The commonest keys need no queue.
            None if meaningful > 0 => state.integer(value as i64 | 1),
            Some(Shape::Bytes) if meaningful > 0 => state.bytes(rt.heap.bytes(value)?),
            _ => state.value(&rt.heap, value, meaningful, (total as usize).min(MAX_VISITS))?,
        }
        i64::from(state.finish() & 0x3fff_ffff)
    };
    #[noalloc] "string_hash"(seed: i64, text: Value) => {
        let mut state = Murmur(seed as u32);
        state.bytes(rt.heap.bytes(text)?);
        i64::from(state.finish() & 0x3fff_ffff)
    };
}

/// The state of MurmurHash3.
struct Murmur(u32);

impl Murmur {
    fn mix(&mut self, n: u32) {
        let n = n
            .wrapping_mul(0xcc9e_2d51)
            .rotate_left(15)
            .wrapping_mul(0x1b87_3593);
        self.0 = (self.0 ^ n)
            .rotate_left(13)
            .wrapping_mul(5)
            .wrapping_add(0xe654_6b64);
    }

    fn finish(self) -> u32 {
        let h = (self.0 ^ self.0 >> 16).wrapping_mul(0x85eb_ca6b);
        let h = (h ^ h >> 13).wrapping_mul(0xc2b2_ae35);
        h ^ h >> 16
    }

    fn integer(&mut self, n: i64) {
        self.mix((n >> 32 ^ n >> 63 ^ n) as u32);
    }

    fn float(&mut self, bits: u64) {
        let bits = match f64::from_bits(bits) {
            x if x.is_nan() => 0x7ff0_0000_0000_0001,
            0.0 => 0,
            _ => bits,
        };
        self.mix(bits as u32);
        self.mix((bits >> 32) as u32);
    }

    /// Mixes in bytes four at a time.
    fn words(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words
            .iter()
            .for_each(|&word| self.mix(u32::from_le_bytes(word)));
        if !rest.is_empty() {
            self.mix(
                rest.iter()
                    .rev()
                    .fold(0, |n, &byte| n << 8 | u32::from(byte)),
            );
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.words(bytes);
        self.0 ^= bytes.len() as u32;
    }

    /// Goes breadth first, until it has mixed in `meaningful` leaves or queued `total` values.
    fn value(&mut self, heap: &Heap, root: Value, mut meaningful: i64, total: usize) -> Step<()> {
        let (mut queue, mut next): (SmallVec<[Value; 32]>, _) = (smallvec![root], 0);
        while next < queue.len() && meaningful > 0 {
            let value = forced(heap, queue[next]);
            next += 1;
            let Some(value) = value else { continue };
            match heap.shape(value) {
                // OCaml hashes an integer with its tag bit.
                None => self.integer(value as i64 | 1),
                Some(Shape::Bytes) => self.bytes(heap.bytes(value)?),
                Some(Shape::Float) => self.float(heap.first(value, Shape::Float)?),
                Some(Shape::Int64) => {
                    let n = heap.first(value, Shape::Int64)?;
                    self.mix((n >> 32 ^ n) as u32);
                }
                Some(shape @ (Shape::Int32 | Shape::Native)) => {
                    self.integer(heap.first(value, shape)? as i64)
                }
                Some(Shape::Floats) => {
                    for &bits in heap.words(value).iter().take(meaningful as usize) {
                        self.float(bits);
                        meaningful -= 1;
                    }
                    continue;
                }
                // What a closure holds depends on the passes.
                Some(Shape::Closure | Shape::Partial) => {}
                Some(Shape::Ephemeron) => continue,
                Some(Shape::Block) => match (heap.tag(value)?, heap.words(value)) {
                    (tag::CLOSURE, _) => {}
                    (tag::CUSTOM, _) => self.mix(bigarray(heap, value)?),
                    (tag::OBJECT, &[_, id, ..]) => self.integer(word::to_int(id)),
                    (tag, fields) => {
                        self.mix((fields.len() << 10) as u32 | u32::from(tag));
                        queue.extend(
                            fields
                                .iter()
                                .copied()
                                .take(total.saturating_sub(queue.len())),
                        );
                        continue;
                    }
                },
            }
            meaningful -= 1;
        }
        Ok(())
    }
}

/// The hash of the first items of a bigarray, which OCaml takes by their width.
#[cold]
fn bigarray(heap: &Heap, value: Value) -> Step<u32> {
    let array = View::from_value(heap, value)?;
    let (bytes, element, mut state) = (array.bytes(heap)?, array.element, Murmur(0));
    let is_word = element.is_word();
    let bytes = &bytes[..bytes.len().min(if is_word { 512 } else { 256 })];
    for number in element.numbers(bytes) {
        match (number, element.number_size()) {
            (Number::Integer(n), _) if is_word => state.integer(n),
            (Number::Integer(n), 8) => [n, n >> 32]
                .into_iter()
                .for_each(|half| state.mix(half as u32)),
            (Number::Integer(_), _) => {
                state.words(bytes);
                break;
            }
            (Number::Float(x), 8) => state.float(x.to_bits()),
            (Number::Float(x), _) if x.is_nan() => state.mix(0x7f80_0001),
            // Adding zero turns -0 into 0.
            (Number::Float(x), _) => state.mix((x as f32 + 0.0).to_bits()),
        }
    }
    Ok(state.0)
}

fn forced(heap: &Heap, mut value: Value) -> Option<Value> {
    for _ in 0..=MAX_FORWARDS {
        if heap.shape(value) != Some(Shape::Block) || heap.tag(value).ok()? != tag::FORWARD {
            return Some(value);
        }
        value = *heap.words(value).first()?;
    }
    None
}

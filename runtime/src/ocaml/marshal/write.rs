//! From a value to bytes.

use rustc_hash::FxHashMap;

use super::{HEADER_SIZE, MAGIC, code};
use crate::Step;
use crate::heap::{Heap, Shape, is_object};
use crate::ocaml::bigarray;
use crate::ocaml::external::{Convert, Value};
use crate::ocaml::{Exception, Runtime};
use crate::tag;
use crate::word;

/// `Marshal.No_sharing`.
const NO_SHARING: Value = 0;
/// The tags of lazy values and of floats, to which a forced lazy value must go on pointing.
const KEEP_FORWARD: [u8; 3] = [tag::LAZY, tag::FORWARD, tag::FLOAT];

#[derive(Default)]
struct Writer {
    data: Vec<u8>,
    /// The number of each object that has been written, if sharing is kept.
    numbers: FxHashMap<Value, usize>,
    /// The size of those objects in words of 32 and of 64 bits.
    words: [usize; 2],
}

impl Runtime<'_> {
    pub(super) fn marshal(&mut self, value: Value, mut flags: Value) -> Step<Vec<u8>> {
        let (mut writer, mut todo, mut shares) = (Writer::default(), vec![value], true);
        while is_object(flags) {
            shares &= self.heap.field(flags, 0)? != NO_SHARING;
            flags = self.heap.field(flags, 1)?;
        }
        while let Some(mut value) = todo.pop() {
            // Without sharing, a cycle would never end.
            if writer.data.len().max(todo.len() * 8) > u32::MAX as usize {
                return self.raise(Exception::OutOfMemory);
            }
            if is_object(value) && self.heap.tag(value)? == tag::FORWARD {
                let forced = self.heap.field(value, 0)?;
                if !is_object(forced) || !KEEP_FORWARD.contains(&self.heap.tag(forced)?) {
                    value = forced;
                }
            }
            match (self.heap.shape(value), writer.numbers.get(&value)) {
                (None, _) => writer.integer(word::to_int(value)),
                _ if self.heap.tag(value)? == tag::CLOSURE => {
                    return self.invalid("output_value: functional value");
                }
                (Some(Shape::Ephemeron), _) => {
                    return self.invalid("output_value: abstract value (Abstract)");
                }
                (_, Some(number)) => writer.shared(writer.numbers.len() - number),
                (Some(shape), None) => {
                    let size = writer.object(&self.heap, value, shape, &mut todo)?;
                    if size != [0, 0] {
                        writer.words = [0, 1].map(|index| writer.words[index] + 1 + size[index]);
                        writer
                            .numbers
                            .extend(shares.then_some((value, writer.numbers.len())));
                    }
                }
            }
        }
        let header = [
            MAGIC as usize,
            writer.data.len(),
            writer.numbers.len(),
            writer.words[0],
            writer.words[1],
        ];
        let mut bytes = Vec::with_capacity(HEADER_SIZE + writer.data.len());
        bytes.extend(
            header
                .iter()
                .flat_map(|&field| (field as u32).to_be_bytes()),
        );
        bytes.extend(writer.data);
        Ok(bytes)
    }
}

impl Writer {
    fn item(&mut self, code: u8, number: u64, bytes: usize) {
        self.data.push(code);
        self.data.extend(&number.to_be_bytes()[8 - bytes..]);
    }

    fn integer(&mut self, n: i64) {
        if (0..64).contains(&n) {
            return self.data.push(code::SMALL_INT + n as u8);
        }
        let size = [7, 15, 30]
            .iter()
            .take_while(|&&bits| !matches!(n >> bits, 0 | -1))
            .count();
        self.item(code::INT[size], n as u64, 1 << size);
    }

    fn shared(&mut self, distance: usize) {
        let size = [8, 16]
            .iter()
            .take_while(|&&bits| distance >> bits != 0)
            .count();
        self.item(code::SHARED[size], distance as u64, 1 << size);
    }

    /// Gives its words at 32 and at 64 bits, without the header. Fields are left in `todo`.
    fn object(
        &mut self,
        heap: &Heap,
        value: Value,
        shape: Shape,
        todo: &mut Vec<Value>,
    ) -> Step<[usize; 2]> {
        Ok(match shape {
            Shape::Bytes => {
                let bytes = heap.bytes(value)?;
                match bytes.len() as u64 {
                    length @ ..32 => self.data.push(code::SMALL_STRING + length as u8),
                    length @ ..256 => self.item(code::STRING_8, length, 1),
                    length => self.item(code::STRING_32, length, 4),
                }
                self.data.extend(bytes);
                [bytes.len() / 4 + 1, bytes.len() / 8 + 1]
            }
            Shape::Floats => {
                let floats = heap.words(value);
                match floats.len() as u64 {
                    length @ ..256 => self.item(code::FLOATS_8, length, 1),
                    length => self.item(code::FLOATS_32, length, 4),
                }
                self.data
                    .extend(floats.iter().flat_map(|bits| bits.to_le_bytes()));
                [2 * floats.len(), floats.len()]
            }
            Shape::Float | Shape::Int32 | Shape::Int64 | Shape::Native => {
                self.number(shape, heap.first(value, shape)?)
            }
            _ if heap.tag(value)? == tag::CUSTOM => {
                self.data.push(code::CUSTOM_SIZED);
                self.data.extend(bigarray::marshal::NAME);
                bigarray::View::from_value(heap, value)?.marshal(heap, &mut self.data)?
            }
            _ => {
                let (tag, fields) = (heap.tag(value)?, heap.words(value));
                let header = (fields.len() as u64) << 10 | u64::from(tag);
                match fields.len() {
                    size @ ..8 if tag < 16 => self
                        .data
                        .push(code::SMALL_BLOCK + ((size as u8) << 4) + tag),
                    _ if header >> 32 == 0 => self.item(code::BLOCK_32, header, 4),
                    _ => self.item(code::BLOCK_64, header, 8),
                }
                todo.extend(fields.iter().rev());
                [fields.len(); 2]
            }
        })
    }

    fn number(&mut self, boxed: Shape, bits: u64) -> [usize; 2] {
        let (name, bytes): (&[u8], usize) = match boxed {
            Shape::Float => {
                self.item(code::FLOAT, bits.swap_bytes(), 8);
                return [2, 1];
            }
            Shape::Int32 => (b"_i\0", 4),
            Shape::Int64 => (b"_j\0", 8),
            Shape::Native if i32::try_from(bits as i64).is_ok() => (b"_n\0\x01", 4),
            _ => (b"_n\0\x02", 8),
        };
        self.data.push(code::CUSTOM);
        self.data.extend(name);
        self.data.extend(&bits.to_be_bytes()[8 - bytes..]);
        [2 + usize::from(boxed == Shape::Int64), 2]
    }
}

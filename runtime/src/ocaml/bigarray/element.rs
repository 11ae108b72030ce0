//! The kinds of the items of a bigarray, and their bytes, which are little-endian.

use crate::heap::{Heap, Shape};
use crate::ocaml::external::{Convert, Value};
use crate::{Step, misshapen, word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// An `int` of so many bytes.
    Signed(usize),
    Unsigned(usize),
    /// The box of an integer.
    Boxed(Shape),
    Float(usize),
    /// Two floats of so many bytes each.
    Complex(usize),
}

/// An item, or half of a complex one.
#[derive(Clone, Copy)]
pub(in crate::ocaml) enum Number {
    Integer(i64),
    Float(f64),
}

impl Element {
    /// By the number of its constructor in `Bigarray.kind`.
    #[inline(always)]
    pub(super) fn numbered(kind: i64) -> Step<Self> {
        Ok(match kind {
            0 => Self::Float(4),
            1 => Self::Float(8),
            2 => Self::Signed(1),
            3 | 12 => Self::Unsigned(1),
            4 => Self::Signed(2),
            5 => Self::Unsigned(2),
            6 => Self::Boxed(Shape::Int32),
            7 => Self::Boxed(Shape::Int64),
            8 => Self::Signed(8),
            9 => Self::Boxed(Shape::Native),
            10 => Self::Complex(4),
            11 => Self::Complex(8),
            _ => return misshapen(),
        })
    }

    /// In bytes.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.number_size() << u8::from(matches!(self, Self::Complex(_)))
    }

    /// Whether its size is that of the machine's word.
    pub(in crate::ocaml) fn is_word(self) -> bool {
        matches!(self, Self::Signed(8) | Self::Boxed(Shape::Native))
    }

    #[inline(always)]
    pub(in crate::ocaml) fn number_size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) | Self::Complex(size) => {
                size
            }
            Self::Boxed(Shape::Int32) => 4,
            Self::Boxed(_) => 8,
        }
    }

    /// The number that `bytes` start with, if they are enough.
    #[inline(always)]
    fn number(self, bytes: &[u8]) -> Option<Number> {
        Some(Number::Integer(match self {
            Self::Float(4) | Self::Complex(4) => {
                return Some(Number::Float(
                    f32::from_le_bytes(*bytes.first_chunk()?).into(),
                ));
            }
            Self::Float(_) | Self::Complex(_) => {
                return Some(Number::Float(f64::from_le_bytes(*bytes.first_chunk()?)));
            }
            Self::Unsigned(1) => (*bytes.first()?).into(),
            Self::Signed(1) => (*bytes.first()? as i8).into(),
            Self::Unsigned(_) => u16::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::Signed(2) => i16::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::Boxed(Shape::Int32) => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::Signed(_) | Self::Boxed(_) => i64::from_le_bytes(*bytes.first_chunk()?),
        }))
    }

    /// The numbers in whole items.
    pub(in crate::ocaml) fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = Number> {
        (bytes.chunks_exact(self.number_size())).filter_map(move |bytes| self.number(bytes))
    }

    /// The item at `start` in an object of bytes.
    #[inline(always)]
    pub(super) fn read(self, heap: &mut Heap, data: Value, start: usize) -> Step {
        let bytes = heap.bytes(data)?.get(start..).unwrap_or_default();
        Ok(match (self, self.number(bytes)) {
            (Self::Boxed(shape), Some(Number::Integer(n))) => heap.boxed(shape, n as u64),
            (_, Some(Number::Integer(n))) => word::of_int(n),
            (Self::Float(_), Some(Number::Float(x))) => heap.boxed(Shape::Float, x.to_bits()),
            (_, Some(Number::Float(x)))
                if let Some(Number::Float(y)) = self.number(&bytes[self.number_size()..]) =>
            {
                heap.shaped(Shape::Floats, [x, y].map(f64::to_bits).into_iter())
            }
            _ => return misshapen(),
        })
    }

    /// The item is the first [`Element::size`] of the bytes.
    #[inline(always)]
    pub(super) fn encode(self, heap: &Heap, item: Value) -> Step<[u8; 16]> {
        let float = |bits: u64| match self.number_size() {
            4 => u128::from((f64::from_bits(bits) as f32).to_bits()),
            _ => bits.into(),
        };
        let bits = match self {
            Self::Signed(_) | Self::Unsigned(_) => i64::from_value(heap, item)? as u128,
            Self::Boxed(shape) => heap.first(item, shape)?.into(),
            Self::Float(_) => float(heap.first(item, Shape::Float)?),
            Self::Complex(size) => {
                let part = |index| heap.word(item, Shape::Floats, index).map(float);
                part(0)? | part(1)? << (8 * size)
            }
        };
        Ok(bits.to_le_bytes())
    }
}

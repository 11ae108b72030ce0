//! The layout of an object: a header, and the words that it counts.
//!
//! An integer is held doubled. An object is known by the address of its header, plus 1.

use std::ops::Range;

use crate::tag;

/// What follows a header. The numbers are even, which tells a header from a forwarding pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Shape {
    /// Its fields.
    Block = 0,
    /// For the interpreter: a function, and its first arguments.
    Partial = 2,
    /// One unused word, the data and the keys. Each may be `ABSENT`.
    Ephemeron = 4,
    /// For the interpreter: a word whose low half counts the values that follow, and then other words.
    Closure = 6,
    /// Bytes, and then one zero or more. Big integers and strings are held so too.
    Bytes = 8,
    Floats = 10,
    Float = 12,
    /// It is sign-extended. OCaml orders boxes of unlike integers as these three are.
    Int32 = 14,
    Int64 = 16,
    Native = 18,
}

/// The most words in one object, without its header.
pub(crate) const MAX_WORDS: usize = (1 << 31) - 1;

// The places in an ephemeron.
pub(crate) const DATA: usize = 1;
pub(crate) const FIRST_KEY: usize = 2;

/// An empty place of an ephemeron. It is odd and in no space, so it is no value, and is never followed.
pub(crate) const ABSENT: u64 = 1;

/// From the low byte up: the shape, the tag, nothing, the padding of bytes, and in the upper half the count of
/// words. The last two are doubled, so that native code loads them as integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u64);

impl Header {
    // Offsets from an object's value, for native code.
    pub const OFFSET: i32 = -1;
    pub const TAG_OFFSET: i32 = 0;
    pub const PADDING_OFFSET: i32 = 2;
    pub const COUNT_OFFSET: i32 = 3;
    pub const FIELDS_OFFSET: i32 = 7;

    #[inline(always)]
    pub const fn block(tag: u8, count: usize) -> Self {
        Self((count as u64) << 33 | (tag as u64) << 8)
    }

    /// That of an object with the tag that OCaml gives its shape.
    #[inline(always)]
    pub const fn new(shape: Shape, count: usize) -> Self {
        let tag = match shape {
            Shape::Block => 0,
            Shape::Partial | Shape::Closure => tag::CLOSURE,
            Shape::Ephemeron => tag::ABSTRACT,
            Shape::Bytes => tag::STRING,
            Shape::Floats => tag::FLOATS,
            Shape::Float => tag::FLOAT,
            Shape::Int32 | Shape::Int64 | Shape::Native => tag::CUSTOM,
        };
        Self(Self::block(tag, count).0 | shape as u64)
    }

    #[inline(always)]
    pub const fn bytes(length: usize) -> Self {
        Self(Self::new(Shape::Bytes, length / 8 + 1).0 | (8 - length as u64 % 8) << 25)
    }

    #[inline(always)]
    pub fn shape(self) -> Shape {
        match self.0 as u8 {
            0 => Shape::Block,
            2 => Shape::Partial,
            4 => Shape::Ephemeron,
            6 => Shape::Closure,
            8 => Shape::Bytes,
            10 => Shape::Floats,
            12 => Shape::Float,
            14 => Shape::Int32,
            16 => Shape::Int64,
            _ => Shape::Native,
        }
    }

    #[inline(always)]
    pub fn is(self, shape: Shape) -> bool {
        self.0 as u8 == shape as u8
    }

    #[inline(always)]
    pub fn tag(self) -> u8 {
        (self.0 >> 8) as u8
    }

    /// The words after the header.
    #[inline(always)]
    pub fn count(self) -> usize {
        (self.0 >> 33) as usize
    }

    #[inline(always)]
    pub(super) fn byte_length(self) -> usize {
        8 * self.count() - usize::from((self.0 >> 24) as u8 / 2)
    }

    /// Whether all its words are values.
    #[inline(always)]
    pub(super) fn holds_values(self) -> bool {
        self.0 as u8 <= Shape::Ephemeron as u8
    }
}

#[inline(always)]
pub const fn is_object(value: u64) -> bool {
    value & 1 == 1
}

/// The index that a value stands for. A negative one, or an object, is out of bounds.
#[inline(always)]
pub const fn index(value: u64) -> usize {
    value.rotate_right(1) as usize
}

/// The address of an object's header.
#[inline(always)]
pub(super) fn address(object: u64) -> *mut u64 {
    (object - 1) as *mut u64
}

#[inline(always)]
pub(super) fn object_at(address: *mut u64) -> u64 {
    address as u64 + 1
}

/// Which words of an object are values, counted from its header.
///
/// # Safety
///
/// An object with this header must be at `address`.
#[inline(always)]
pub(super) unsafe fn traced(address: *const u64, header: Header) -> Range<usize> {
    if header.holds_values() {
        1..1 + header.count()
    } else if header.is(Shape::Closure) {
        // SAFETY: a closure has a first word.
        2..2 + unsafe { *address.add(1) } as u32 as usize
    } else {
        0..0
    }
}

//! Strings and bytes, which are held alike.

use super::MAX_ARRAY_LENGTH;
use super::external::{Value, span};
use crate::Step;
use crate::heap::{Heap, Shape};

externals! { rt;
    "create_bytes" | "create_string"(length: i64) => {
        if !(0..MAX_ARRAY_LENGTH * 8).contains(&length) {
            return rt.invalid("Bytes.create");
        }
        rt.require_room(length as usize / 8 + 1)?;
        rt.heap.zeroed_bytes(length as usize)
    };
    #[noalloc] "blit_bytes" | "blit_string"(from: Value, start: i64, to: Value, at: i64, length: i64) => {
        let source = span(start, length, rt.heap.bytes(from)?.len())?;
        rt.heap.copy_bytes(from, source, to, at as usize)?
    };
    #[noalloc] "fill_bytes" | "fill_string"(bytes: Value, start: i64, length: i64, byte: i64) => {
        let bytes = rt.heap.bytes_mut(bytes)?;
        let range = span(start, length, bytes.len())?;
        bytes[range].fill(byte as u8)
    };
    #[noalloc] "ml_string_length" | "ml_bytes_length"(bytes: Value) => rt.heap.bytes(bytes)?.len() as i64;
    #[noalloc] "string_of_bytes" | "bytes_of_string"(bytes: Value) => bytes;
    #[noalloc] "string_compare" | "bytes_compare"(a: Value, b: Value) => rt.heap.bytes(a)?.cmp(rt.heap.bytes(b)?) as i64;
    #[noalloc] "string_equal" | "bytes_equal"(a: Value, b: Value) => are_equal(&rt.heap, a, b)?;
    #[noalloc] "string_notequal" | "bytes_notequal"(a: Value, b: Value) => !are_equal(&rt.heap, a, b)?;
    #[noalloc] "string_lessthan" | "bytes_lessthan"(a: Value, b: Value) => rt.heap.bytes(a)? < rt.heap.bytes(b)?;
    #[noalloc] "string_lessequal" | "bytes_lessequal"(a: Value, b: Value) => rt.heap.bytes(a)? <= rt.heap.bytes(b)?;
    #[noalloc] "string_greaterthan" | "bytes_greaterthan"(a: Value, b: Value) => rt.heap.bytes(a)? > rt.heap.bytes(b)?;
    #[noalloc] "string_greaterequal" | "bytes_greaterequal"(a: Value, b: Value) => rt.heap.bytes(a)? >= rt.heap.bytes(b)?;
    "md5_string"(text: Value, start: i64, length: i64) => {
        let bytes = rt.heap.bytes(text)?;
        md5::compute(&bytes[span(start, length, bytes.len())?]).to_vec()
    };
}

/// By whole words, since the padding is zeros. Most strings that are compared are too short to repay a call.
#[inline]
fn are_equal(heap: &Heap, a: Value, b: Value) -> Step<bool> {
    let (xs, ys) = (heap.contents(a, Shape::Bytes)?, heap.words(b));
    Ok(a == b || heap.header(a)? == heap.header(b)? && xs.iter().zip(ys).all(|(x, y)| x == y))
}

//! Strings and bytes, which are held alike.

use super::external::{Value, span};
use super::{Exception, MAX_ARRAY_LENGTH};
use crate::interp::heap::{MAX_WORDS, address};

externals! { rt;
    "create_bytes" | "create_string"(length: i64) => {
        if !(0..MAX_ARRAY_LENGTH * 8).contains(&length) {
            return rt.invalid("Bytes.create");
        }
        let words = length as usize / 8 + 3;
        if words > MAX_WORDS || rt.heap.words.try_reserve(words).is_err() {
            return rt.raise(Exception::OutOfMemory);
        }
        rt.heap.zeroed_bytes(length as usize)
    };
    "blit_bytes" | "blit_string"(from: Value, start: i64, to: Value, at: i64, length: i64) => {
        let source = span(start, length, rt.heap.bytes(from)?.len())?;
        let target = span(at, length, rt.heap.bytes(to)?.len())?;
        let (from, to) = ((address(from) + 2) * 8, (address(to) + 2) * 8);
        let memory: &mut [u8] = bytemuck::cast_slice_mut(&mut rt.heap.words);
        memory.copy_within(from + source.start..from + source.end, to + target.start)
    };
    "fill_bytes" | "fill_string"(bytes: Value, start: i64, length: i64, byte: i64) => {
        let bytes = rt.heap.bytes_mut(bytes)?;
        let range = span(start, length, bytes.len())?;
        bytes[range].fill(byte as u8)
    };
    "ml_string_length" | "ml_bytes_length"(bytes: Value) => rt.heap.bytes(bytes)?.len() as i64;
    "string_of_bytes" | "bytes_of_string"(bytes: Value) => bytes;
    "string_compare" | "bytes_compare"(a: Value, b: Value) => rt.heap.bytes(a)?.cmp(rt.heap.bytes(b)?) as i64;
    "string_equal" | "bytes_equal"(a: Value, b: Value) => rt.heap.bytes(a)? == rt.heap.bytes(b)?;
    "string_notequal" | "bytes_notequal"(a: Value, b: Value) => rt.heap.bytes(a)? != rt.heap.bytes(b)?;
    "string_lessthan" | "bytes_lessthan"(a: Value, b: Value) => rt.heap.bytes(a)? < rt.heap.bytes(b)?;
    "string_lessequal" | "bytes_lessequal"(a: Value, b: Value) => rt.heap.bytes(a)? <= rt.heap.bytes(b)?;
    "string_greaterthan" | "bytes_greaterthan"(a: Value, b: Value) => rt.heap.bytes(a)? > rt.heap.bytes(b)?;
    "string_greaterequal" | "bytes_greaterequal"(a: Value, b: Value) => rt.heap.bytes(a)? >= rt.heap.bytes(b)?;
    "md5_string"(text: Value, start: i64, length: i64) => {
        let bytes = rt.heap.bytes(text)?;
        md5::compute(&bytes[span(start, length, bytes.len())?]).to_vec()
    };
}

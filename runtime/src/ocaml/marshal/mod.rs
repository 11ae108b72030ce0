//! `Marshal`, in OCaml's own format, for data of less than 4 GiB.

mod read;
mod write;

use super::Runtime;
use super::external::{Native, Value, span};
use crate::Step;

const MAGIC: u32 = 0x8495_a6be;
/// The magic number, the size of the data, the number of objects, and their words at 32 and 64 bits.
const HEADER_SIZE: usize = 20;

/// What an item starts with. Those of a family are followed by a number of 1, 2, 4 or 8 bytes.
mod code {
    pub const INT: [u8; 4] = [0, 1, 2, 3];
    pub const SHARED: [u8; 3] = [4, 5, 6];
    pub const FLOATS_32: u8 = 0x07;
    pub const BLOCK_32: u8 = 0x08;
    pub const STRING_8: u8 = 0x09;
    pub const STRING_32: u8 = 0x0a;
    pub const FLOAT: u8 = 0x0c;
    pub const FLOATS_8: u8 = 0x0e;
    pub const BLOCK_64: u8 = 0x13;
    pub const CUSTOM_SIZED: u8 = 0x18;
    pub const CUSTOM: u8 = 0x19;
    // These have their length, their value, or their size and tag in the low bits.
    pub const SMALL_STRING: u8 = 0x20;
    pub const SMALL_INT: u8 = 0x40;
    pub const SMALL_BLOCK: u8 = 0x80;
}

externals! { rt;
    "output_value_to_string" | "output_value_to_bytes"(value: Value, flags: Value) => rt.marshal(value, flags)?;
    "output_value"(channel: Native, value: Value, flags: Value) => {
        let bytes = rt.marshal(value, flags)?;
        rt.output(&channel, &bytes)?
    };
    "output_value_to_buffer"(buffer: Value, start: i64, room: i64, value: Value, flags: Value) => {
        let bytes = rt.marshal(value, flags)?;
        if bytes.len() as i64 > room {
            return rt.fail("Marshal.to_buffer: buffer overflow");
        }
        let buffer = rt.heap.bytes_mut(buffer)?;
        let range = span(start, bytes.len() as i64, buffer.len())?;
        buffer[range].copy_from_slice(&bytes);
        bytes.len() as i64
    };
    "marshal_data_size"(buffer: Value, start: i64) => {
        let header = rt.part(buffer, start, HEADER_SIZE)?;
        rt.data_size(&header, "Marshal.data_size")? as i64
    };
    "input_value_from_bytes"(buffer: Value, start: i64) => {
        let header = rt.part(buffer, start, HEADER_SIZE)?;
        let size = rt.data_size(&header, "input_val_from_string")?;
        let data = rt.part(buffer, start + HEADER_SIZE as i64, size)?;
        rt.unmarshal(&data)?
    };
    "input_value"(channel: Native) => {
        let mut header = vec![rt.input_byte(&channel)?];
        header.extend(rt.input_exactly(&channel, HEADER_SIZE - 1)?);
        let size = rt.data_size(&header, "input_value")?;
        let data = rt.input_exactly(&channel, size)?;
        rt.unmarshal(&data)?
    };
}

impl Runtime<'_> {
    fn part(&self, buffer: Value, start: i64, length: usize) -> Step<Vec<u8>> {
        let bytes = self.heap.bytes(buffer)?;
        Ok(bytes[span(start, length as i64, bytes.len())?].to_vec())
    }

    fn input_exactly(&mut self, channel: &Native, length: usize) -> Step<Vec<u8>> {
        let mut bytes = Vec::new();
        while let part @ [_, ..] = self.input_some(channel, length - bytes.len())? {
            bytes.extend_from_slice(part);
        }
        if bytes.len() < length {
            return self.fail("input_value: truncated object");
        }
        Ok(bytes)
    }

    fn data_size(&mut self, header: &[u8], caller: &str) -> Step<usize> {
        match header.as_chunks().0 {
            [magic, size, ..] if *magic == MAGIC.to_be_bytes() => {
                Ok(u32::from_be_bytes(*size) as usize)
            }
            _ => self.fail(&format!("{caller}: bad object")),
        }
    }
}

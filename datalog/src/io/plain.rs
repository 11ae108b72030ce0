//! The fast path for rows as programs write them. It may decline any row, and reports nothing.

use super::{Format, Options, number};
use crate::ir::{Column, Relation};
use crate::keys::Cell;
use crate::value::Type;

/// Text with one byte between its fields, and its columns in order.
#[derive(Clone, Copy)]
pub enum Dialect {
    Tabs,
    /// Quotes and brackets may have a meaning.
    Other(u8),
}

impl Dialect {
    pub fn of(options: &Options, relation: &Relation) -> Option<Self> {
        let has = |is_such: fn(&Column) -> bool| relation.columns.iter().any(is_such);
        match *options.delimiter.as_bytes() {
            _ if options.columns.is_some() => None,
            _ if has(|column| column.ty == Type::Record && column.shape.is_none()) => None,
            [b'\t'] if options.format == Format::Plain => Some(Self::Tabs),
            // The delimiter may stand inside a record.
            _ if has(|column| column.ty == Type::Record) => None,
            [byte @ (b'\t' | b',' | b';' | b'|' | b' ')] => Some(Self::Other(byte)),
            _ => None,
        }
    }
}

/// Reads the row at the start of `text` into `cells`, and returns the text after it. A record is
/// left unparsed, as a symbol.
#[inline(always)]
pub fn row<'a>(
    text: &'a [u8],
    dialect: Dialect,
    types: &[Type],
    cells: &mut [Cell<'a>],
) -> Option<&'a [u8]> {
    match dialect {
        Dialect::Tabs => fields::<false>(text, b'\t', types, cells),
        Dialect::Other(delimiter) => fields::<true>(text, delimiter, types, cells),
    }
}

#[inline(always)]
fn fields<'a, const HAS_MARKS: bool>(
    mut text: &'a [u8],
    delimiter: u8,
    types: &[Type],
    cells: &mut [Cell<'a>],
) -> Option<&'a [u8]> {
    let (last, mut empty) = (types.len().checked_sub(1)?, 0);
    for (column, (ty, cell)) in types.iter().zip(cells).enumerate() {
        (*cell, text) = match (ty, text) {
            (Type::Symbol | Type::Record, _) => {
                let end = memchr::memchr3(delimiter, b'\n', b'\r', text)?;
                let (symbol, rest) = text.split_at(end);
                empty += usize::from(symbol.is_empty());
                // A blank line and a padded symbol may each earn a warning.
                if empty > last
                    || symbol.trim_ascii().len() < symbol.len()
                    || HAS_MARKS && memchr::memchr2(b'"', b'[', symbol).is_some()
                {
                    return None;
                }
                (Cell::Symbol(symbol), rest)
            }
            (Type::Number, [b'-', text @ ..]) => {
                let (n, rest) = digits(text)?;
                (Cell::Number(0i64.checked_sub_unsigned(n)?), rest)
            }
            (Type::Float, _) => {
                let (field, rest) = text.split_at(memchr::memchr3(delimiter, b'\n', b'\r', text)?);
                (number::parse(field, Type::Float).ok()?, rest)
            }
            (Type::Number, _) => {
                let (n, rest) = digits(text)?;
                (Cell::Number(n.try_into().ok()?), rest)
            }
            (Type::Unsigned, [b'0', b'x', text @ ..]) => {
                let (n, rest) = hexadecimal(text)?;
                (Cell::Unsigned(n), rest)
            }
            (Type::Unsigned, _) => {
                let (n, rest) = digits(text)?;
                (Cell::Unsigned(n), rest)
            }
        };
        text = match (column == last, text) {
            (false, [byte, rest @ ..]) if *byte == delimiter => rest,
            (true, [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..]) => rest,
            _ => return None,
        };
    }
    Some(text)
}

/// Reads a run of hexadecimal digits, in which addresses are often written.
#[inline]
fn hexadecimal(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().position(|byte| !byte.is_ascii_hexdigit())?);
    let n = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    Some((n, rest))
}

/// Reads a run of decimal digits. The first eight are taken in one word, because a loop over
/// numbers of mixed lengths would mispredict its end for most of them.
#[inline(always)]
fn digits(text: &[u8]) -> Option<(u64, &[u8])> {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let word = u64::from_le_bytes(*text.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    // Digits are now 0 to 9. Adding 0x76 sets the top bit of a larger byte, and a carry can only
    // spoil bytes after the first such one.
    let others = (word | word.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
    let length = others.trailing_zeros() / 8;
    let word = word.checked_shl(64 - 8 * length)?;
    let pairs = (word * 10 + (word >> 8)) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let mut n = (quads.wrapping_mul(10_000) + (quads >> 32)) & 0xffff_ffff;
    let mut rest = &text[length as usize..];
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        n = n.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
        rest = after;
    }
    Some((n, rest))
}

//! Strings, whose positions count code points.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::Scalar;
use super::Scalar::{Big, Bool, F32, F64, Str};
use super::big::constant as big;
use super::{Evaluated, Failure, Format, require};
use crate::Op;

fn string(text: impl AsRef<str>) -> Evaluated {
    Ok(Str(text.as_ref().into()))
}

/// `limit` is in bytes, and is checked before any long computation.
pub(super) fn evaluate(op: Op, args: &[Scalar], limit: usize) -> Evaluated {
    match (op, args) {
        (Op::Concat, [Str(a), Str(b)]) => string([&**a, b].concat()),
        (Op::LengthStr, [Str(text)]) => Ok(big(text.chars().count())),
        (Op::Chr, [Big(code)]) => {
            let c = code.to_u32().and_then(char::from_u32);
            string(
                c.ok_or(Failure::Undefined(super::NOT_A_CHARACTER))?
                    .to_string(),
            )
        }
        (Op::Ord, [Str(text)]) => {
            let c = text
                .parse::<char>()
                .or(Err(Failure::Undefined("the string is not one character")))?;
            Ok(big(u32::from(c)))
        }
        (Op::Substr, [Str(text), Big(start), Big(end)]) => {
            require(start <= end, "the substring ends before it starts")?;
            string(&text[offset(text, start)?..offset(text, end)?])
        }
        (
            Op::Find | Op::FindChar | Op::Rfind | Op::RfindChar,
            [Str(text), Str(sought), Big(start)],
        ) => {
            let (start, is_sought) = (offset(text, start)?, |c| sought.contains(c));
            let found = match op {
                Op::Find => text[start..].find(&**sought).map(|at| start + at),
                Op::FindChar => text[start..].find(is_sought).map(|at| start + at),
                Op::Rfind => {
                    text[..text.floor_char_boundary(start + sought.len())].rfind(&**sought)
                }
                _ => text[..text.ceil_char_boundary(start + 1)].rfind(is_sought),
            };
            Ok(found.map_or(big(-1), |at| big(text[..at].chars().count())))
        }
        (Op::ReplaceFirst, [Str(text), Str(old), Str(new)]) => replace(text, old, new, 1, limit),
        (Op::ReplaceAll, [Str(text), Str(old), Str(new)]) => {
            replace(text, old, new, usize::MAX, limit)
        }
        (Op::Replace, [Str(text), Str(old), Str(new), Big(count)]) => {
            require(!count.is_negative(), "the count is negative")?;
            replace(
                text,
                old,
                new,
                count.to_usize().unwrap_or(usize::MAX),
                limit,
            )
        }
        (Op::Count, [Str(text), Str(sought)]) => Ok(big(occurrences(text, sought)?)),
        (Op::EqStr, [Str(a), Str(b)]) => Ok(Bool(a == b)),
        (Op::NeStr, [Str(a), Str(b)]) => Ok(Bool(a != b)),
        (Op::LtStr, [Str(a), Str(b)]) => Ok(Bool(a < b)),
        (Op::LeStr, [Str(a), Str(b)]) => Ok(Bool(a <= b)),
        (Op::GtStr, [Str(a), Str(b)]) => Ok(Bool(a > b)),
        (Op::GeStr, [Str(a), Str(b)]) => Ok(Bool(a >= b)),
        (Op::FormatF64, [F64(bits), Str(format)]) => {
            let text = Format::parse(format).and_then(|format| format.float(f64::from_bits(*bits)));
            string(text.ok_or(Failure::Undefined("the format is not that of one float"))?)
        }
        (Op::BigToStr, [Big(n)]) => string(n.to_string()),
        (Op::StrToBig, [Str(text)]) => parse_integer(text, 10),
        (Op::BigToBase, [Big(n), Big(base)]) => string(n.to_str_radix(radix(base)?)),
        (Op::BaseToBig, [Str(text), Big(base)]) => parse_integer(text, radix(base)?),
        (Op::F64ToStr, &[F64(bits)]) => {
            string(format!("{:?}", f64::from_bits(bits)).replace("inf", "Infinity"))
        }
        (Op::F32ToStr, &[F32(bits)]) => {
            string(format!("{:?}", f32::from_bits(bits)).replace("inf", "Infinity"))
        }
        (Op::StrToF64, [Str(text)]) => text.parse().map(Scalar::f64).or(Err(NOT_A_FLOAT)),
        (Op::StrToF32, [Str(text)]) => text
            .parse()
            .map(|x: f32| F32(x.to_bits()))
            .or(Err(NOT_A_FLOAT)),
        (Op::StrToId | Op::IdToStr, [Str(text)]) => {
            let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            require(
                is_word && text.starts_with(|c: char| !c.is_ascii_digit()),
                "the string is not an identifier",
            )?;
            string(text)
        }
        _ => Err(Failure::Unknown),
    }
}

const NOT_A_FLOAT: Failure = Failure::Undefined("the string is not a float");

/// The byte at which a code point starts. The end of the string is a position too.
fn offset(text: &str, position: &BigInt) -> Result<usize, Failure> {
    let mut offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let found = position
        .to_usize()
        .and_then(|position| offsets.nth(position));
    found.ok_or(Failure::Undefined("the index is outside the string"))
}

fn occurrences(text: &str, sought: &str) -> Result<usize, Failure> {
    require(!sought.is_empty(), "the string to look for is empty")?;
    Ok(text.matches(sought).count())
}

fn replace(text: &str, old: &str, new: &str, most: usize, limit: usize) -> Evaluated {
    if occurrences(text, old)?.min(most).saturating_mul(new.len()) > limit {
        return Err(Failure::TooLarge);
    }
    string(text.replacen(old, new, most))
}

fn radix(base: &BigInt) -> Result<u32, Failure> {
    let radix = base.to_u32().filter(|radix| (2..=36).contains(radix));
    radix.ok_or(Failure::Undefined("the base is not from 2 to 36"))
}

fn parse_integer(text: &str, radix: u32) -> Evaluated {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_plain = digits.chars().all(|c| c.is_digit(radix));
    let n = BigInt::parse_bytes(text.as_bytes(), radix).filter(|_| is_plain);
    n.map(big)
        .ok_or(Failure::Undefined("the string is not an integer"))
}

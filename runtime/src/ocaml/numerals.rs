//! Numbers to and from text.

use super::Runtime;
use super::external::{Int32, Int64, Native, Value};
use crate::Step;
use crate::scalar::{Format, parse_float, parse_integer};

externals! { rt;
    "format_int"(format: Value, n: i64) => match rt.heap.bytes(format)? {
        // That of `string_of_int`.
        b"%d" => rt.heap.string(itoa::Buffer::new().format(n).as_bytes()),
        _ => rt.format_integer(&String::from_value(&rt.heap, format)?, n, 63)?.into_value(&mut rt.heap),
    };
    "int32_format"(format: String, n: Int32) => rt.format_integer(&format, n.0.into(), 32)?;
    "int64_format"(format: String, n: Int64) => rt.format_integer(&format, n.0, 64)?;
    "nativeint_format"(format: String, n: Native) => rt.format_integer(&format, n.0, 64)?;
    "format_float"(format: String, x: f64) => match Format::parse(&format).and_then(|format| format.float(x)) {
        Some(text) => text,
        None => rt.invalid("format_float: bad format")?,
    };
    "hexstring_of_float"(x: f64, precision: i64, style: i64) => {
        if precision > Format::MAX_SIZE as i64 {
            return rt.invalid("hexstring_of_float: bad precision");
        }
        hexadecimal(x, precision.try_into().ok(), style as u8)
    };
    "int_of_string"(text: String) => rt.parse_integer(&text, 63, "int_of_string")?;
    "int32_of_string"(text: String) => Int32(rt.parse_integer(&text, 32, "Int32.of_string")? as i32);
    "int64_of_string"(text: String) => Int64(rt.parse_integer(&text, 64, "Int64.of_string")?);
    "nativeint_of_string"(text: String) => Native(rt.parse_integer(&text, 64, "Nativeint.of_string")?);
    "float_of_string"(text: String) => parse_float(&text).map_or_else(|| rt.fail("float_of_string"), Ok)?;
}

impl Runtime<'_> {
    fn format_integer(&mut self, format: &str, n: i64, bits: u32) -> Step<String> {
        let text = Format::parse(format).and_then(|format| format.integer(n, bits));
        text.map_or_else(|| self.invalid("format_int: bad format"), Ok)
    }

    fn parse_integer(&mut self, text: &str, bits: u32, caller: &str) -> Step<i64> {
        parse_integer(text, bits).map_or_else(|| self.fail(caller), Ok)
    }
}

/// `%h`. `style` is what a positive number starts with, if it is a plus or a space.
fn hexadecimal(x: f64, precision: Option<usize>, style: u8) -> String {
    let sign = match style {
        _ if x.is_sign_negative() => "-",
        b'+' => "+",
        b' ' => " ",
        _ => "",
    };
    if !x.is_finite() {
        return format!("{sign}{}", if x.is_nan() { "nan" } else { "infinity" });
    }
    let (biased, fraction) = (
        (x.abs().to_bits() >> 52) as i32,
        x.to_bits() & ((1 << 52) - 1),
    );
    let exponent = if x == 0.0 { 0 } else { biased.max(1) - 1023 };
    let mut mantissa = u64::from(biased > 0) << 52 | fraction;
    if let Some(kept @ ..13) = precision {
        let dropped = 52 - 4 * kept;
        let to_even = (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
        mantissa = (mantissa + to_even) >> dropped << dropped;
    }
    let digits = format!("{mantissa:014x}");
    let (whole, fraction) = (&digits[..1], digits[1..].trim_end_matches('0'));
    let zeros = "0".repeat(precision.map_or(0, |wanted| wanted - fraction.len()));
    let point = if fraction.len() + zeros.len() == 0 {
        ""
    } else {
        "."
    };
    format!("{sign}0x{whole}{point}{fraction}{zeros}p{exponent:+}")
}

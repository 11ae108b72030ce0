//! Numbers to and from text.

use super::Runtime;
use super::external::{Int32, Int64, Native};
use crate::eval::Format;
use crate::interp::Step;

externals! { rt;
    "format_int"(format: String, n: i64) => rt.format_integer(&format, n, 63)?;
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

/// Whether there is a minus sign, and what follows any sign.
fn split_sign(text: &str) -> (bool, &str) {
    (
        text.starts_with('-'),
        text.strip_prefix(['-', '+']).unwrap_or(text),
    )
}

/// A numeral with a prefix may use the sign bit too.
fn parse_integer(text: &str, bits: u32) -> Option<i64> {
    let (is_negative, text) = split_sign(text);
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        [b'0', b'u' | b'U', ..] => Some(10),
        _ => None,
    };
    let (radix, digits, greatest) = match radix {
        Some(radix) => (radix, &text[2..], u64::MAX >> (64 - bits)),
        None => (10, text, (1 << (bits - 1)) - u64::from(!is_negative)),
    };
    digits.chars().next()?.to_digit(radix)?;
    let n = u64::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    (n <= greatest).then_some(if is_negative { n.wrapping_neg() } else { n } as i64)
}

fn parse_float(text: &str) -> Option<f64> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let text = text.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    let (is_negative, unsigned) = split_sign(text);
    let Some(digits) = unsigned.strip_prefix("0x") else {
        return text.parse().ok();
    };
    parse_hexadecimal(digits).map(|x| if is_negative { -x } else { x })
}

fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let is_numeral = split_sign(exponent)
        .1
        .bytes()
        .all(|byte| byte.is_ascii_digit());
    if !is_numeral || whole.len() + fraction.len() == 0 {
        return None;
    }
    // As a float, an exponent cannot overflow.
    let (mut mantissa, mut exponent) = (
        0u64,
        exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64,
    );
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 56 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Past 60 bits, rounding needs to know only whether anything is left.
            mantissa |= u64::from(digit != 0);
            exponent += 4.0;
        }
    }
    Some(libm::ldexp(mantissa as f64, exponent as i32))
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

//! How `print` shows a number, a bool, a char or a string.

use std::fmt;

use super::Scalar;

/// The text that Bril prints.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(n) | Self::I64(n) => n.fmt(f),
            Self::I32(n) => n.fmt(f),
            Self::Big(n) => n.fmt(f),
            Self::Bool(b) => b.fmt(f),
            Self::Char(c) => c.fmt(f),
            Self::Str(text) => text.fmt(f),
            Self::F64(bits) => float(f64::from_bits(*bits)).fmt(f),
            Self::F32(bits) => float(f32::from_bits(*bits).into()).fmt(f),
        }
    }
}

fn float(x: f64) -> String {
    if x.is_nan() {
        return "NaN".into();
    }
    let (sign, x) = (if x.is_sign_negative() { "-" } else { "" }, x.abs());
    if x.is_infinite() {
        return format!("{sign}Infinity");
    }
    // Rust rounds ties to even. Only a short binary fraction can be a tie, so those are written
    // out exactly, and any other with just enough digits to be cut again.
    let is_scientific = x != 0.0 && x.log10().abs() >= 10.0;
    let may_tie = (x * 2f64.powi(64)).fract() == 0.0 && x.fract() != 0.0;
    let decimals = if may_tie { 84 } else { 17 };
    let text = if is_scientific {
        format!("{x:.decimals$e}")
    } else {
        format!("{x:.decimals$}")
    };
    match text.split_once('e') {
        Some((digits, exponent)) => {
            let plus = if exponent.starts_with('-') { "" } else { "+" };
            format!("{sign}{}e{plus}{exponent}", round_half_up(digits))
        }
        None => format!("{sign}{}", round_half_up(&text)),
    }
}

/// Cuts a decimal fraction to 17 places.
fn round_half_up(text: &str) -> String {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = whole.bytes().chain(fraction.bytes().take(17));
    let mut scaled = digits.fold(0, |n, digit| n * 10 + u128::from(digit - b'0'));
    scaled += u128::from(
        fraction
            .as_bytes()
            .get(17)
            .is_some_and(|&next| next >= b'5'),
    );
    let unit = 10u128.pow(17);
    format!("{}.{:017}", scaled / unit, scaled % unit)
}

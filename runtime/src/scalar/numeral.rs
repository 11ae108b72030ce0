//! Reads numbers as OCaml writes them.

/// Whether there is a minus sign, and what follows any sign.
fn split_sign(text: &str) -> (bool, &str) {
    (
        text.starts_with('-'),
        text.strip_prefix(['-', '+']).unwrap_or(text),
    )
}

/// A numeral with a prefix may use the sign bit too.
pub(crate) fn parse_integer(text: &str, bits: u32) -> Option<i64> {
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

/// Decimal or hexadecimal, with any underscores.
pub fn parse_float(text: &str) -> Option<f64> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let text = text.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    let (is_negative, unsigned) = split_sign(text);
    if let Some(payload) = unsigned.strip_prefix("nan(") {
        return parse_nan(payload.strip_suffix(')')?).map(|x| if is_negative { -x } else { x });
    }
    let Some(digits) = unsigned.strip_prefix("0x") else {
        return text.parse().ok();
    };
    parse_hexadecimal(digits).map(|x| if is_negative { -x } else { x })
}

/// C's `nan(…)`: a quiet NaN, whose low bits are `payload` if that is an integer in C's notation.
fn parse_nan(payload: &str) -> Option<f64> {
    let bits = match payload.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if payload.starts_with('0') => u64::from_str_radix(payload, 8),
        None => payload.parse(),
    };
    let is_word = payload.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_word.then(|| f64::from_bits(0x7ff8 << 48 | bits.unwrap_or(0) & ((1 << 51) - 1)))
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

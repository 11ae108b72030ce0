//! One conversion of C's `printf`.

/// A parsed `%[flags][width][.precision][size]letter`, with the text around it.
pub(crate) struct Format<'a> {
    before: &'a str,
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
    after: &'a str,
}

/// No double has more decimals than this, so any further ones are zeros.
const EXACT_DIGITS: usize = 1100;

fn split_while<'a>(text: &'a str, allowed: &str) -> (&'a str, &'a str) {
    text.split_at(text.find(|c| !allowed.contains(c)).unwrap_or(text.len()))
}

impl<'a> Format<'a> {
    /// The greatest width and precision.
    pub const MAX_SIZE: usize = 1 << 24;

    pub fn parse(text: &'a str) -> Option<Self> {
        let number = |text| {
            let (digits, rest) = split_while(text, "0123456789");
            let n = if digits.is_empty() {
                0
            } else {
                digits.parse().ok()?
            };
            (n <= Self::MAX_SIZE).then_some((n, rest))
        };
        let (before, rest) = text.split_once('%')?;
        let (flags, rest) = split_while(rest, "-+ #0");
        let (width, rest) = number(rest)?;
        let (precision, rest) = match rest.strip_prefix('.') {
            Some(rest) => number(rest).map(|(n, rest)| (Some(n), rest))?,
            None => (None, rest),
        };
        let mut rest = split_while(rest, "lLnR").1.chars();
        let (letter, after) = (rest.next()?, rest.as_str());
        (!after.contains('%')).then_some(Self {
            before,
            flags,
            width,
            precision,
            letter,
            after,
        })
    }

    /// An integer of so many bits. `None` if the letter is not for integers.
    pub fn integer(&self, n: i64, bits: u32) -> Option<String> {
        let unsigned = n as u64 & u64::MAX >> (64 - bits);
        let is_marked = self.flags.contains('#') && n != 0;
        let (prefix, mut digits) = match self.letter {
            'd' | 'i' => (self.sign(n < 0), n.unsigned_abs().to_string()),
            'u' => ("", unsigned.to_string()),
            'x' | 'X' => (if is_marked { "0x" } else { "" }, format!("{unsigned:x}")),
            'o' => (
                "",
                format!("{}{unsigned:o}", if is_marked { "0" } else { "" }),
            ),
            _ => return None,
        };
        match self.precision {
            Some(0) if n == 0 => digits.clear(),
            Some(least) => digits.insert_str(0, &"0".repeat(least.saturating_sub(digits.len()))),
            None => {}
        }
        Some(self.pad(prefix, &digits, self.precision.is_none()))
    }

    /// `None` if the letter is not for floats.
    pub fn float(&self, x: f64) -> Option<String> {
        let (sign, x) = (self.sign(x.is_sign_negative()), x.abs());
        let (precision, keeps_point) = (self.precision.unwrap_or(6), self.flags.contains('#'));
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            'e' | 'f' | 'g' if !x.is_finite() => {
                return Some(self.pad(sign, if x.is_nan() { "nan" } else { "inf" }, false));
            }
            'f' => (fixed(x, precision), None),
            'e' => scientific(x, precision),
            'g' => {
                let decimals = precision.saturating_sub(1);
                let (mut digits, exponent) = match scientific(x, decimals) {
                    (_, Some(exponent)) if (-4..=decimals as i64).contains(&exponent) => {
                        (fixed(x, (decimals as i64 - exponent) as usize), None)
                    }
                    far => far,
                };
                if !keeps_point && digits.contains('.') {
                    digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
                }
                (digits, exponent)
            }
            _ => return None,
        };
        if keeps_point && !digits.contains('.') {
            digits.push('.');
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        Some(self.pad(sign, &digits, true))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let asked = ["+", " "]
            .into_iter()
            .find(|sign| self.flags.contains(sign));
        if is_negative {
            "-"
        } else {
            asked.unwrap_or("")
        }
    }

    fn pad(&self, prefix: &str, digits: &str, allows_zeros: bool) -> String {
        let room = self.width.saturating_sub(prefix.len() + digits.len());
        let mut text = if self.flags.contains('-') {
            [prefix, digits, &" ".repeat(room)].concat()
        } else if allows_zeros && self.flags.contains('0') {
            [prefix, &"0".repeat(room), digits].concat()
        } else {
            [&" ".repeat(room), prefix, digits].concat()
        };
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        [self.before, &text, self.after].concat()
    }
}

fn fixed(x: f64, decimals: usize) -> String {
    let exact = decimals.min(EXACT_DIGITS);
    format!("{x:.exact$}") + &"0".repeat(decimals - exact)
}

fn scientific(x: f64, decimals: usize) -> (String, Option<i64>) {
    let exact = decimals.min(EXACT_DIGITS);
    let text = format!("{x:.exact$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, ""));
    (
        digits.to_string() + &"0".repeat(decimals - exact),
        exponent.parse().ok(),
    )
}

//! Arithmetic on the constants of a match.

use super::Variable;

/// An integer that a rule computes from literals and from variables that are constants.
#[derive(Debug)]
pub enum Expression {
    /// A literal.
    Number(i64),
    /// `true` or `false`, which is 1 or 0.
    Truth(bool),
    /// The constant of a variable.
    Variable(Variable),
    /// `WIDTH`, the number of bits.
    Width,
    /// `MIN`, the least integer.
    Min,
    /// `log2(n)`, rounded down.
    Log2(Box<Self>),
    /// An operator and its operands. `-n` is `0 - n`, `~n` is `-1 ^ n`, and `MAX` is `~MIN`.
    Binary(&'static str, Box<[Self; 2]>),
}

/// The low `bits` bits of `n`, sign-extended.
pub(super) fn wrap(n: i64, bits: u32) -> i64 {
    n << (64 - bits) >> (64 - bits)
}

impl Expression {
    /// Its value, where each operator wraps at `bits` bits. There is none if a variable has no
    /// `constant`, or for a division by 0, a shift out of range or the logarithm of less than 1.
    pub fn evaluate(&self, bits: u32, constant: &impl Fn(Variable) -> Option<i64>) -> Option<i64> {
        let (operator, [a, b]) = match self {
            Self::Number(n) => return Some(*n),
            Self::Truth(truth) => return Some((*truth).into()),
            Self::Variable(variable) => return constant(*variable),
            Self::Width => return Some(wrap(bits.into(), bits)),
            Self::Min => return Some(-1 << (bits - 1)),
            Self::Log2(n) => return n.evaluate(bits, constant)?.checked_ilog2().map(i64::from),
            Self::Binary(operator, operands) => (*operator, &**operands),
        };
        let (a, b) = (a.evaluate(bits, constant)?, b.evaluate(bits, constant)?);
        let count = || u32::try_from(b).ok().filter(|&count| count < bits);
        let exact = match operator {
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" | "%" if b == 0 => return None,
            "/" => a.wrapping_div(b),
            "%" => a.wrapping_rem(b),
            "<<" => a << count()?,
            ">>" => a >> count()?,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "==" => (a == b).into(),
            "!=" => (a != b).into(),
            "<" => (a < b).into(),
            "<=" => (a <= b).into(),
            ">" => (a > b).into(),
            ">=" => (a >= b).into(),
            _ => unreachable!("the parser knows no other operator"),
        };
        Some(wrap(exact, bits))
    }

    /// Whether each variable that it reads passes `test`.
    pub fn reads_only(&self, test: &impl Fn(Variable) -> bool) -> bool {
        match self {
            Self::Number(_) | Self::Truth(_) | Self::Width | Self::Min => true,
            Self::Variable(variable) => test(*variable),
            Self::Log2(n) => n.reads_only(test),
            Self::Binary(_, operands) => operands.iter().all(|it| it.reads_only(test)),
        }
    }
}

//! Every spelling of a number that a fact file may use.

use std::num::{IntErrorKind, ParseIntError};

use crate::value::{Cell, Type};

/// Why a field does not fit its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    Malformed,
    OutOfRange,
}

impl From<ParseIntError> for Misfit {
    fn from(error: ParseIntError) -> Self {
        match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => Self::OutOfRange,
            _ => Self::Malformed,
        }
    }
}

/// Reads one field as a value of the given type.
pub fn parse(field: &[u8], ty: Type) -> Result<Cell<'_>, Misfit> {
    let text = || str::from_utf8(field.trim_ascii()).map_err(|_| Misfit::Malformed);
    Ok(match ty {
        Type::Symbol => Cell::Symbol(field),
        Type::Float => Cell::Float(float(text()?)?),
        Type::Record => return Err(Misfit::Malformed),
        Type::Number => Cell::Number(text()?.parse()?),
        Type::Unsigned => Cell::Unsigned(unsigned(text()?)?),
    })
}

fn float(text: &str) -> Result<f64, Misfit> {
    let x: f64 = text.parse().map_err(|_| Misfit::Malformed)?;
    let digits = text.split(['e', 'E']).next().unwrap_or(text);
    let is_lost = (x.is_infinite() || x == 0.0) && digits.contains(|c| matches!(c, '1'..='9'));
    if is_lost {
        Err(Misfit::OutOfRange)
    } else {
        Ok(x)
    }
}

fn unsigned(text: &str) -> Result<u64, Misfit> {
    let wide = match text.split_at_checked(2) {
        Some(("0x" | "0b", digits)) if digits.starts_with(['+', '-']) => {
            return Err(Misfit::Malformed);
        }
        Some(("0x", digits)) => i128::from_str_radix(digits, 16)?,
        Some(("0b", digits)) => i128::from_str_radix(digits, 2)?,
        _ => text.parse()?,
    };
    u64::try_from(wide).map_err(|_| Misfit::OutOfRange)
}

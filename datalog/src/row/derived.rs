//! What the code of `#[derive(Row)]` and `#[derive(Field)]` calls. It may change in any release.

use std::fmt::Display;

use super::Field;
use super::schema::rust_name;
pub use super::schema::{Member, Schema};
use crate::value::{Value, deeply};

/// The most boxes inside each other. Rust drops, clones and prints them by plain recursion, which
/// must fit a thread's default stack.
const MAX_DEPTH: usize = 2000;

/// The most boxes in one value. Records share their parts and boxes do not, so a few dozen records
/// can stand for more boxes than any memory holds.
const MAX_BOXES: usize = 4_000_000;

/// A struct that stands for a record type, so that `None` can stand for `nil`.
#[diagnostic::on_unimplemented(
    message = "`Option<{Self}>` is no field, as only a record type has `nil`",
    label = "not a struct that derives `Field` as a record"
)]
pub trait Nullable: Field {
    /// Whether decoding can fail on a value other than `nil`.
    const FIELDS_CAN_FAIL: bool;
}

/// What the decoding of one value has used of its limits.
#[derive(Default)]
pub struct Budget {
    depth: usize,
    boxes: usize,
}

impl Budget {
    pub(super) fn inside_box<T>(
        &mut self,
        decode: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!(
                "it nests deeper than the limit of {MAX_DEPTH} boxes"
            ));
        } else if self.boxes == MAX_BOXES {
            return Err(format!("it needs more than the limit of {MAX_BOXES} boxes"));
        }
        self.depth += 1;
        self.boxes += 1;
        let decoded = deeply(|| decode(self));
        self.depth -= 1;
        decoded
    }

    /// Decodes a part of the value. Its type is checked first, as a field that is implemented by
    /// hand may panic on another.
    pub fn part<F: Field>(&mut self, value: Value) -> Result<F, String> {
        match value.ty() == F::TYPE {
            true => F::decode(value, self),
            false => Err(misfit::<F>(&value)),
        }
    }

    /// Decodes a part as a `Stored`, and converts that.
    pub fn part_via<Stored, F>(&mut self, value: Value) -> Result<F, String>
    where
        Stored: Field,
        F: TryFrom<Stored, Error: Display>,
    {
        let converted = F::try_from(self.part(value.clone())?);
        converted.map_err(|cause| format!("{}: {cause}", misfit::<F>(&value)))
    }
}

/// Decodes a whole value.
pub fn field<F: Field>(value: Value) -> Result<F, String> {
    Budget::default().part(value)
}

/// Decodes the value of the column `name`.
pub fn column<F: Field>(name: &str, value: Value) -> Result<F, String> {
    field(value).map_err(|cause| format!("in column `{name}`, {cause}"))
}

/// The values for an `R` that has `N` columns.
pub fn columns<R, const N: usize>(values: Vec<Value>) -> Result<[Value; N], String> {
    values.try_into().map_err(|values: Vec<Value>| {
        let (rust, found) = (rust_name::<R>(), values.len());
        format!("`{rust}` has {N} columns, but the row has {found}")
    })
}

/// The branch and the fields of a record.
pub fn open(value: &Value) -> Option<(Option<&str>, &[Value])> {
    match value {
        Value::Record(record) => Some((record.branch(), record.fields())),
        _ => None,
    }
}

/// The text of a symbol that is UTF-8.
pub fn symbol(value: &Value) -> Option<&str> {
    match value {
        Value::Symbol(bytes) => str::from_utf8(bytes).ok(),
        _ => None,
    }
}

/// Says that `value` has no form as a `T`.
#[cold]
pub fn misfit<T>(value: &Value) -> String {
    format!("`{}` does not fit `{}`", excerpt(value), rust_name::<T>())
}

/// The result of a conversion whose caller has promised that it fits.
#[inline]
pub fn expect_fit<T>(converted: Result<T, String>) -> T {
    converted.unwrap_or_else(|cause| panic!("{cause}"))
}

/// The start of a value's literal.
pub(super) fn excerpt(value: &Value) -> String {
    const SHOWN: usize = 60;
    let literal = value.literal();
    match literal.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &literal[..end]),
        None => literal,
    }
}

//! Facts as Rust types.
//!
//! A Rust type is checked twice. Its [`Schema`] is compared with the declaration when a relation or
//! a query is typed. If some values of the right type have no Rust form, as 300 has none in a `u8`,
//! a read also tries each row before it returns any, so that iteration cannot fail.

pub mod derived;
mod fields;
mod rows;
mod schema;

use derived::Budget;
pub(crate) use schema::check_columns;
use schema::{Member, Schema};

use crate::error::{Error, ErrorKind};
use crate::value::{Type, Value};

/// A Rust type that stands for the values of one column type.
///
/// | Column | Rust |
/// |---|---|
/// | `number` | `i64`; `i8`, `i16`, `i32` and `isize` within their ranges; `bool` for 0 and 1 |
/// | `unsigned` | `u64`; `u8`, `u16`, `u32` and `usize` within their ranges |
/// | `float` | `f64` |
/// | a record type | `Option<Record>`, where `None` is `nil`, or a struct that derives `Field` |
/// | an algebraic data type | `Option<Record>`, which is never `None`, or an enum that derives `Field` |
/// | `symbol` | `Vec<u8>`, or `String`, which replaces bytes that are not UTF-8 |
///
/// With the feature `macros`, `#[derive(Field)]` implements it, and checks records and branches
/// against their declarations. By hand, implement it for a wrapper by way of the wrapped type:
///
/// ```
/// use trielog::{Field, Type, Value};
///
/// struct Block(i64);
///
/// impl Field for Block {
///     const TYPE: Type = i64::TYPE;
///
///     fn into_value(self) -> Value {
///         self.0.into_value()
///     }
///
///     fn from_value(value: Value) -> Self {
///         Self(i64::from_value(value))
///     }
/// }
/// ```
///
/// If the wrapped type can fail, as `u8` can, also pass on [`Field::CAN_FAIL`] and
/// [`Field::try_from_value`].
pub trait Field: Sized {
    /// The type of the column.
    const TYPE: Type;

    /// Whether [`Field::try_from_value`] refuses some values of that type. A read then tries each
    /// row before it returns any.
    const CAN_FAIL: bool = false;

    /// The value, which must have that type.
    fn into_value(self) -> Value;

    /// Converts a value of that type that [`Field::try_from_value`] accepts, and may panic on any
    /// other.
    fn from_value(value: Value) -> Self;

    /// Converts a value of that type, or says why it has no Rust form.
    fn try_from_value(value: Value) -> Result<Self, String> {
        Ok(Self::from_value(value))
    }

    /// [`Field::try_from_value`] for a part of a value, which shares the limits of the whole.
    #[doc(hidden)]
    fn decode(value: Value, _: &mut Budget) -> Result<Self, String> {
        Self::try_from_value(value)
    }

    #[doc(hidden)]
    fn schema() -> Schema {
        Schema::primitive::<Self>()
    }
}

/// A Rust type that stands for a fact: a [`Field`], a tuple of up to 12, `Vec<Value>` for any, or
/// with the feature `macros` a struct that has `#[derive(Row)]`.
pub trait Row: Sized {
    /// The types of the columns, or `None` if any will do.
    fn types() -> Option<Vec<Type>>;

    /// Whether [`Row::try_from_values`] refuses some values of the right types. A read then tries
    /// each row before it returns any.
    fn can_fail() -> bool {
        false
    }

    /// A value for each column.
    fn into_values(self) -> Vec<Value>;

    /// Converts values of the right types that [`Row::try_from_values`] accepts, and may panic on
    /// any others.
    fn from_values(values: Vec<Value>) -> Self;

    /// Converts values of the right types, or says why they have no Rust form.
    fn try_from_values(values: Vec<Value>) -> Result<Self, String> {
        Ok(Self::from_values(values))
    }

    /// What each column must be, if more is known of it than [`Row::types`] says.
    #[doc(hidden)]
    fn members() -> Option<Vec<Member>> {
        None
    }
}

/// What can be passed for the field `F`: itself, or `&str` for a `String`.
pub trait IntoField<F> {
    /// The field.
    fn into_field(self) -> F;
}

/// What can be passed for the row `R`: itself, with any field replaced by an [`IntoField`].
pub trait IntoRow<R> {
    /// The row.
    fn into_row(self) -> R;
}

/// A fact of `relation` as a `T`, or an error that shows the fact.
pub(crate) fn decode_row<T: Row>(relation: &str, values: Vec<Value>) -> Result<T, Error> {
    if !T::can_fail() {
        return Ok(T::from_values(values));
    }
    T::try_from_values(values.clone()).map_err(|cause| {
        let literals: Vec<_> = values.iter().map(derived::excerpt).collect();
        let (literals, rust) = (literals.join(", "), schema::rust_name::<T>());
        let message = format!("cannot read `{relation}({literals})` as `{rust}`: {cause}");
        Error::plain(ErrorKind::Fact, message)
    })
}

//! The standard types that are fields.

use std::sync::Arc;

use super::derived::{Budget, Nullable, expect_fit, misfit};
use super::schema::Schema;
use super::{Field, IntoField};
use crate::value::{Record, Type, Value, deeply};

/// Implements [`Field`] by a conversion to the contents of a variant of [`Value`], and a partial one
/// back.
macro_rules! field {
    ($rust:ty, $variant:ident, can_fail: $can_fail:literal, $into:expr, $from:expr) => {
        impl Field for $rust {
            const TYPE: Type = Type::$variant;
            const CAN_FAIL: bool = $can_fail;

            fn into_value(self) -> Value {
                Value::$variant($into(self))
            }

            fn from_value(value: Value) -> Self {
                expect_fit(Self::try_from_value(value))
            }

            #[inline]
            fn try_from_value(value: Value) -> Result<Self, String> {
                let converted = match &value {
                    Value::$variant(inner) => $from(inner),
                    _ => None,
                };
                converted.ok_or_else(|| misfit::<Self>(&value))
            }
        }
    };
}

macro_rules! narrow_integers {
    ($variant:ident, $wide:ty: $($rust:ty),*) => {
        $(field!($rust, $variant, can_fail: true, |n| n as $wide, |&n| Self::try_from(n).ok());)*
    };
}

type Bytes = Arc<[u8]>;

field!(i64, Number, can_fail: false, |n| n, |&n| Some(n));
field!(u64, Unsigned, can_fail: false, |n| n, |&n| Some(n));
field!(f64, Float, can_fail: false, |x| x, |&x| Some(x));
narrow_integers!(Number, i64: i8, i16, i32, isize);
narrow_integers!(Unsigned, u64: u8, u16, u32, usize);
field!(bool, Number, can_fail: true, i64::from, |&n| matches!(n, 0 | 1).then_some(n == 1));
field!(Vec<u8>, Symbol, can_fail: false, Bytes::from, |bytes: &Bytes| Some(bytes.to_vec()));
field!(
    String,
    Symbol,
    can_fail: false,
    |text: String| Bytes::from(text.as_bytes()),
    |bytes: &Bytes| Some(String::from_utf8_lossy(bytes).into_owned())
);

impl Field for Option<Record> {
    const TYPE: Type = Type::Record;

    fn into_value(self) -> Value {
        self.map_or(Value::Nil, Value::Record)
    }

    fn from_value(value: Value) -> Self {
        expect_fit(Self::try_from_value(value))
    }

    fn try_from_value(value: Value) -> Result<Self, String> {
        match value {
            Value::Nil => Ok(None),
            Value::Record(record) => Ok(Some(record)),
            _ => Err(misfit::<Self>(&value)),
        }
    }
}

/// A struct that derives `Field`, or `None` for `nil`.
impl<T: Nullable> Field for Option<T> {
    const TYPE: Type = Type::Record;
    const CAN_FAIL: bool = T::FIELDS_CAN_FAIL;

    fn into_value(self) -> Value {
        self.map_or(Value::Nil, T::into_value)
    }

    fn from_value(value: Value) -> Self {
        expect_fit(Self::try_from_value(value))
    }

    fn try_from_value(value: Value) -> Result<Self, String> {
        Self::decode(value, &mut Budget::default())
    }

    fn decode(value: Value, budget: &mut Budget) -> Result<Self, String> {
        match value {
            Value::Nil => Ok(None),
            _ => T::decode(value, budget).map(Some),
        }
    }

    fn schema() -> Schema {
        T::schema()
    }
}

/// The same values as `T`, for recursive types. One value has at most 2,000 boxes inside each other,
/// and 4,000,000 in all.
impl<T: Field> Field for Box<T> {
    const TYPE: Type = T::TYPE;
    const CAN_FAIL: bool = true;

    fn into_value(self) -> Value {
        deeply(|| T::into_value(*self))
    }

    fn from_value(value: Value) -> Self {
        expect_fit(Self::try_from_value(value))
    }

    fn try_from_value(value: Value) -> Result<Self, String> {
        Self::decode(value, &mut Budget::default())
    }

    fn decode(value: Value, budget: &mut Budget) -> Result<Self, String> {
        budget.inside_box(|budget| T::decode(value, budget).map(Box::new))
    }

    fn schema() -> Schema {
        T::schema()
    }
}

impl<T: Nullable> Nullable for Box<T> {
    const FIELDS_CAN_FAIL: bool = true;
}

impl<F: Field> IntoField<F> for F {
    fn into_field(self) -> F {
        self
    }
}

impl IntoField<String> for &str {
    fn into_field(self) -> String {
        self.to_owned()
    }
}

impl IntoField<String> for &String {
    fn into_field(self) -> String {
        self.clone()
    }
}

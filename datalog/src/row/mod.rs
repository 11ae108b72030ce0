//! Facts as Rust types.

use crate::value::{Record, Type, Value};

/// A Rust type that stands for the values of one column type.
///
/// | Column | Rust |
/// |---|---|
/// | `number` | `i64` |
/// | `unsigned` | `u64` |
/// | `float` | `f64` |
/// | a record type | `Option<Record>`, where `None` is `nil` |
/// | an algebraic data type | `Option<Record>`, which is never `None` |
/// | `symbol` | `Vec<u8>`, or `String`, which replaces bytes that are not UTF-8 |
///
/// Implement it for a wrapper of your own by way of the wrapped type:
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
pub trait Field: Sized {
    /// The type of the column.
    const TYPE: Type;

    /// The value, which must have that type.
    fn into_value(self) -> Value;

    /// Converts a value of that type, and may panic on any other.
    fn from_value(value: Value) -> Self;
}

/// A Rust type that stands for a fact: a [`Field`], a tuple of up to 12, or `Vec<Value>` for any.
pub trait Row: Sized {
    /// The types of the columns, or `None` if any will do.
    fn types() -> Option<Vec<Type>>;

    /// A value for each column.
    fn into_values(self) -> Vec<Value>;

    /// Converts values of the right types, and may panic on any others.
    fn from_values(values: Vec<Value>) -> Self;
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

macro_rules! field {
    ($rust:ty, $variant:ident, $into:expr, $from:expr) => {
        impl Field for $rust {
            const TYPE: Type = Type::$variant;

            fn into_value(self) -> Value {
                Value::$variant($into(self))
            }

            fn from_value(value: Value) -> Self {
                match value {
                    Value::$variant(inner) => $from(inner),
                    _ => panic!("expected a {}, found a {}", Self::TYPE, value.ty()),
                }
            }
        }
    };
}

type Bytes = std::sync::Arc<[u8]>;

field!(i64, Number, |n| n, |n| n);
field!(u64, Unsigned, |n| n, |n| n);
field!(f64, Float, |x| x, |x| x);
field!(Vec<u8>, Symbol, Bytes::from, |bytes: Bytes| bytes.to_vec());
field!(
    String,
    Symbol,
    |text: String| Bytes::from(text.as_bytes()),
    |bytes: Bytes| String::from_utf8_lossy(&bytes).into_owned()
);

impl Field for Option<Record> {
    const TYPE: Type = Type::Record;

    fn into_value(self) -> Value {
        self.map_or(Value::Nil, Value::Record)
    }

    fn from_value(value: Value) -> Self {
        match value {
            Value::Nil => None,
            Value::Record(record) => Some(record),
            _ => panic!("expected a record, found a {}", value.ty()),
        }
    }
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

impl<F: Field> Row for F {
    fn types() -> Option<Vec<Type>> {
        <(F,)>::types()
    }

    fn into_values(self) -> Vec<Value> {
        (self,).into_values()
    }

    fn from_values(values: Vec<Value>) -> Self {
        <(F,)>::from_values(values).0
    }
}

impl<F: Field, X: IntoField<F>> IntoRow<F> for X {
    fn into_row(self) -> F {
        self.into_field()
    }
}

impl Row for Vec<Value> {
    fn types() -> Option<Vec<Type>> {
        None
    }

    fn into_values(self) -> Vec<Value> {
        self
    }

    fn from_values(values: Vec<Value>) -> Self {
        values
    }
}

impl<X: Into<Vec<Value>>> IntoRow<Vec<Value>> for X {
    fn into_row(self) -> Vec<Value> {
        self.into()
    }
}

impl Row for () {
    fn types() -> Option<Vec<Type>> {
        Some(Vec::new())
    }

    fn into_values(self) -> Vec<Value> {
        Vec::new()
    }

    fn from_values(_: Vec<Value>) {}
}

impl IntoRow<()> for () {
    fn into_row(self) {}
}

macro_rules! tuples {
    ([$($field:ident $passed:ident $index:tt)*]) => {};
    ([$($done:tt)*] $field:ident $passed:ident $index:tt $($rest:tt)*) => {
        tuples!(@one $($done)* $field $passed $index);
        tuples!([$($done)* $field $passed $index] $($rest)*);
    };
    (@one $($field:ident $passed:ident $index:tt)*) => {
        impl<$($field: Field),*> Row for ($($field,)*) {
            fn types() -> Option<Vec<Type>> {
                Some(vec![$($field::TYPE),*])
            }

            fn into_values(self) -> Vec<Value> {
                vec![$(self.$index.into_value()),*]
            }

            fn from_values(values: Vec<Value>) -> Self {
                let mut values = values.into_iter();
                ($($field::from_value(values.next().expect("a value for each column")),)*)
            }
        }

        impl<$($field: Field, $passed: IntoField<$field>),*> IntoRow<($($field,)*)> for ($($passed,)*) {
            fn into_row(self) -> ($($field,)*) {
                ($(self.$index.into_field(),)*)
            }
        }
    };
}

tuples!([] A M 0 B N 1 C O 2 D P 3 E Q 4 F R 5 G S 6 H T 7 I U 8 J V 9 K W 10 L X 11);

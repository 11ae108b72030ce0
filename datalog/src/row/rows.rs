//! The standard types that are rows.

use super::derived::{columns, field};
use super::schema::Member;
use super::{Field, IntoField, IntoRow, Row};
use crate::value::{Type, Value};

impl<F: Field> Row for F {
    fn types() -> Option<Vec<Type>> {
        <(F,)>::types()
    }

    fn can_fail() -> bool {
        F::CAN_FAIL
    }

    fn into_values(self) -> Vec<Value> {
        (self,).into_values()
    }

    fn from_values(values: Vec<Value>) -> Self {
        <(F,)>::from_values(values).0
    }

    fn try_from_values(values: Vec<Value>) -> Result<Self, String> {
        Ok(<(F,)>::try_from_values(values)?.0)
    }

    fn members() -> Option<Vec<Member>> {
        <(F,)>::members()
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

            fn can_fail() -> bool {
                $($field::CAN_FAIL)||*
            }

            fn into_values(self) -> Vec<Value> {
                vec![$(self.$index.into_value()),*]
            }

            fn from_values(values: Vec<Value>) -> Self {
                let mut values = values.into_iter();
                ($($field::from_value(values.next().expect("a value for each column")),)*)
            }

            fn try_from_values(values: Vec<Value>) -> Result<Self, String> {
                let mut values = columns::<Self, { [$($index),*].len() }>(values)?.into_iter();
                Ok(($(field::<$field>(values.next().expect("they were counted"))?,)*))
            }

            fn members() -> Option<Vec<Member>> {
                Some(vec![$(Member::of::<$field>(None)),*])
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

//! Rows from hosts whose numbers have no declared type.

use super::{Query, Relation};
use crate::value::Value;

impl<T> Relation<T> {
    /// Gives each integer of `row`, inside records too, the numeric type of its column if that holds
    /// it exactly. Other values stay as they are.
    #[doc(hidden)]
    pub fn convert(&self, row: &mut [Value]) {
        for (value, column) in row.iter_mut().zip(&self.declaration().columns) {
            if let Some(converted) = value.convert(column.ty, column.shape.as_ref()) {
                *value = converted;
            }
        }
    }
}

impl<P, T> Query<P, T> {
    /// Like [`Relation::convert`], for the parameters.
    #[doc(hidden)]
    pub fn convert(&self, parameters: &mut [Value]) {
        self.alternatives[0].parameters.convert(parameters);
    }
}

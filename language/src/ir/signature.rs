//! The types of a functor that the host implements.

use crate::value::{Shape, Type, Value};

/// What a `.functor` declares.
#[derive(Clone, Debug)]
pub struct Signature {
    pub(crate) name: String,
    pub(crate) parameters: Vec<Type>,
    pub(crate) result: Type,
    pub(crate) field_types: Vec<Type>,
    /// For each parameter, and last for the result.
    pub(crate) shapes: Vec<Option<Shape>>,
    pub(crate) is_stateful: bool,
}

impl Signature {
    /// The name, without `@`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The primitive type of each parameter.
    pub fn parameters(&self) -> &[Type] {
        &self.parameters
    }

    /// The primitive type of the result.
    pub fn result(&self) -> Type {
        self.result
    }

    /// The primitive types of the fields of its records and branches, at any depth, each once.
    #[doc(hidden)]
    pub fn field_types(&self) -> &[Type] {
        &self.field_types
    }

    /// Gives each integer of a result, inside records too, its declared numeric type if that holds
    /// it exactly. Any other value stays as it is.
    #[doc(hidden)]
    pub fn convert(&self, result: Value) -> Value {
        let shape = self.shapes.last().and_then(Option::as_ref);
        result.convert(self.result, shape).unwrap_or(result)
    }

    /// Whether it is declared `stateful`. Only then can it take or return records.
    pub fn is_stateful(&self) -> bool {
        self.is_stateful
    }
}

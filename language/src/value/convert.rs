//! Conversions for hosts whose numbers have no declared type.

use super::{Record, Shape, Type, Value, deeply};

impl Value {
    /// The equal value of type `ty`, if there is one. An integer becomes a `number`, an `unsigned`
    /// or a `float` that holds it exactly, inside records too.
    #[doc(hidden)]
    pub fn convert(&self, ty: Type, shape: Option<&Shape>) -> Option<Self> {
        match (self, shape) {
            (Self::Number(n), None) => Self::of_integer((*n).into(), ty),
            (Self::Unsigned(n), None) => Self::of_integer((*n).into(), ty),
            (Self::Record(record), Some(shape)) => {
                let form = shape.definition().form(record.branch())?;
                if form.fields.len() != record.fields().len() {
                    return None;
                }
                let fields = (form.fields.iter().zip(record.fields()))
                    .map(|(slot, field)| deeply(|| field.convert(slot.ty, shape.of(slot).as_ref())))
                    .collect::<Option<Vec<_>>>()?;
                Some(Self::Record(match record.branch() {
                    None => Record::new(fields),
                    Some(name) => Record::of_branch(name, fields),
                }))
            }
            (_, Some(shape)) => shape.admits(self).then(|| self.clone()),
            (_, None) => (self.ty() == ty).then(|| self.clone()),
        }
    }

    /// The value of type `ty` that is exactly `n`.
    #[doc(hidden)]
    #[inline]
    pub fn of_integer(n: i128, ty: Type) -> Option<Self> {
        match ty {
            Type::Number => n.try_into().ok().map(Self::Number),
            Type::Unsigned => n.try_into().ok().map(Self::Unsigned),
            Type::Float => (n as f64 as i128 == n).then_some(Self::Float(n as f64)),
            Type::Symbol | Type::Record => None,
        }
    }
}

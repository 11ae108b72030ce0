//! The values of aggregates.

use crate::ir::Fold;
use crate::value::Type;
use crate::value::codec::{float_key, key_float, number_key};

/// An aggregate under way.
#[derive(Clone, Copy)]
pub(super) struct Accumulator {
    fold: Fold,
    ty: Type,
    count: u64,
    /// The key of the sum or of the extreme so far.
    value: u64,
}

impl Accumulator {
    pub fn new(fold: Fold, ty: Type) -> Self {
        let value = match (fold, ty) {
            (Fold::Min, _) => u64::MAX,
            (Fold::Max, _) | (_, Type::Unsigned) => 0,
            (_, Type::Float) => float_key(0.0),
            _ => number_key(0),
        };
        Self {
            fold,
            ty,
            count: 0,
            value,
        }
    }

    #[inline]
    pub fn add(&mut self, target: u64) {
        self.count += 1;
        self.value = match (self.fold, self.ty) {
            (Fold::Count, _) => return,
            (Fold::Min, _) => self.value.min(target),
            (Fold::Max, _) => self.value.max(target),
            (_, Type::Float) => float_key(key_float(self.value) + key_float(target)),
            (_, Type::Unsigned) => self.value.wrapping_add(target),
            _ => self.value.wrapping_add(target ^ number_key(0)),
        };
    }

    /// Counts many bindings at once.
    pub fn tally(&mut self, count: u64) {
        self.count = self.count.wrapping_add(count);
    }

    pub fn finish(self) -> Option<u64> {
        match self.fold {
            Fold::Count => Some(number_key(self.count as i64)),
            Fold::Sum => Some(self.value),
            _ if self.count == 0 => None,
            Fold::Mean => Some(float_key(key_float(self.value) / self.count as f64)),
            Fold::Min | Fold::Max => Some(self.value),
        }
    }
}

//! The values that some sets hold, found by the collector's tracing but apart from its cycles.

use std::sync::Arc;

use super::trace::Tracer;
use super::{Cycle, Holdings};
use crate::keys::tables::NIL;
use crate::keys::{ColumnTypes, TableId, ValueTables};
use crate::value::{Shape, Type};

pub(crate) struct Census {
    /// Its marks are the result. No lookup sees it, so only the tracer sets them.
    cycle: Cycle,
    /// The next code of each table at the start, sorted. A cycle would let later rows survive.
    bounds: Vec<(TableId, u64)>,
}

impl Census {
    /// `tables` must have every value of `holdings`, all of whose sets are decoded.
    pub fn take(tables: Arc<ValueTables>, holdings: Holdings) -> Self {
        let bounds = tables.storage.tables();
        let bounds = Vec::from_iter(bounds.map(|(id, table)| (id, table.next_code())));
        let (cycle, mut tracer) = (Cycle::new(tables), Tracer::default());
        tracer.waiting = holdings;
        while tracer.step(&cycle) {}
        Self { cycle, bounds }
    }

    pub fn has(&self, id: TableId, code: u64) -> bool {
        let at = self.bounds.binary_search_by_key(&id, |&(id, _)| id);
        let position = || self.cycle.from.storage.table(id)?.position(code);
        at.is_ok_and(|at| code < self.bounds[at].1)
            && position().is_some_and(|position| self.cycle.survives(id, position))
    }

    /// Whether it has each symbol and record among `keys`.
    pub(in crate::keys) fn has_all(&self, keys: &[u64], types: &ColumnTypes) -> bool {
        let has_record = |word, Shape { all, position }: &Shape| {
            let record = self.cycle.from.stored(word, all, *position)?;
            let (form, _) = record.parts()?;
            Some(record.rows(form).all(|(id, code)| self.has(id, code)))
        };
        let mut columns = keys.iter().zip(types.iter());
        columns.all(|(&key, (encoding, shape))| match (encoding.ty, shape) {
            (Type::Symbol, _) => self.has(TableId::Symbols, key),
            (Type::Record, Some(shape)) => key == NIL || has_record(key, shape) == Some(true),
            _ => true,
        })
    }
}

//! Writes rows as a stream of one batch. A column of text is a string only if all of it is UTF-8, so
//! its type is not known before its end.

use std::mem;
use std::sync::Arc;

use arrow_array::builder::make_view;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, BinaryViewArray, Float64Array, Int64Array, LargeBinaryArray, LargeStringArray,
    RecordBatch, RecordBatchIterator, RecordBatchOptions, UInt64Array,
};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::{Field, Schema};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use trielog::{Column, Limits, Rows, Type};

use super::CAPSULE_NAME;
use crate::call;
use crate::errors::{Failure, Result};

/// With `has_views`, text has the layout that Polars uses, and otherwise that of pandas.
pub fn export<'py>(py: Python<'py>, rows: &Rows, has_views: bool) -> Result<Bound<'py, PyCapsule>> {
    let batch = call::run(py, |_| batch(rows, has_views))?;
    let schema = batch.schema();
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
    Ok(PyCapsule::new_with_value(py, stream, CAPSULE_NAME)?)
}

fn batch(rows: &Rows, has_views: bool) -> Result<RecordBatch> {
    let (count, columns) = (rows.len(), || rows.relation().columns());
    let builder = |(_, ty)| Builder::new(ty, count, has_views);
    let mut builders: Vec<Builder> = columns().map(builder).collect();
    rows.for_each_batch(|_, batch| {
        Limits::new().check()?;
        (builders.iter_mut().zip(batch)).try_for_each(|(builder, column)| builder.extend(column))
    })?;
    let arrays: Vec<ArrayRef> = builders.into_iter().map(Builder::finish).collect();
    let field =
        |((name, _), array): (_, &ArrayRef)| Field::new(name, array.data_type().clone(), true);
    let schema = Schema::new(Vec::from_iter(columns().zip(&arrays).map(field)));
    let options = RecordBatchOptions::new().with_row_count(Some(count));
    let batch = RecordBatch::try_new_with_options(Arc::new(schema), arrays, &options);
    Ok(batch.expect("each array has a value for each row"))
}

enum Builder {
    Numbers(Vec<i64>),
    Unsigned(Vec<u64>),
    Floats(Vec<f64>),
    /// The bytes of all texts, and where each starts and the last ends.
    Texts(Vec<u8>, Vec<i64>),
    Views(Views),
}

impl Builder {
    fn new(ty: Type, rows: usize, has_views: bool) -> Self {
        // A relation shares its parts, so it may have more rows than any memory can list.
        let rows = rows.min(1 << 28);
        match ty {
            Type::Number => Self::Numbers(Vec::with_capacity(rows)),
            Type::Unsigned => Self::Unsigned(Vec::with_capacity(rows)),
            Type::Float => Self::Floats(Vec::with_capacity(rows)),
            Type::Symbol | Type::Record if has_views => Self::Views(Views::new(rows)),
            Type::Symbol | Type::Record => {
                let mut offsets = Vec::with_capacity(rows + 1);
                offsets.push(0);
                Self::Texts(Vec::new(), offsets)
            }
        }
    }

    fn extend(&mut self, column: &Column<'_>) -> Result<()> {
        match (self, column) {
            (Self::Numbers(all), Column::Numbers(new)) => all.extend_from_slice(new),
            (Self::Unsigned(all), Column::Unsigned(new)) => all.extend_from_slice(new),
            (Self::Floats(all), Column::Floats(new)) => all.extend_from_slice(new),
            (Self::Texts(bytes, offsets), Column::Texts(new)) => {
                offsets.extend(new.iter().map(|text| {
                    bytes.extend_from_slice(text);
                    bytes.len() as i64
                }));
            }
            (Self::Views(views), Column::Texts(new)) => views.extend(new)?,
            _ => unreachable!("a column comes out in its declared type"),
        }
        Ok(())
    }

    fn finish(self) -> ArrayRef {
        match self {
            Self::Numbers(all) => Arc::new(Int64Array::from(all)),
            Self::Unsigned(all) => Arc::new(UInt64Array::from(all)),
            Self::Floats(all) => Arc::new(Float64Array::from(all)),
            Self::Texts(bytes, offsets) => {
                let offsets = OffsetBuffer::new(offsets.into());
                let binary = LargeBinaryArray::new(offsets, Buffer::from_vec(bytes), None);
                match LargeStringArray::try_from_binary(binary.clone()) {
                    Ok(strings) => Arc::new(strings),
                    Err(_) => Arc::new(binary),
                }
            }
            Self::Views(views) => views.finish(),
        }
    }
}

/// Arrow's view layout, in which rows can share one copy of a text.
///
/// Arrow's own builder would check each row for UTF-8. Rows are sorted, and within one batch equal
/// symbols have one address, so this copies and checks a run of them once.
struct Views {
    views: Vec<u128>,
    full: Vec<Buffer>,
    block: Vec<u8>,
    is_utf8: bool,
}

impl Views {
    /// A longer text is not held in its view.
    const INLINE_BYTES: usize = 12;
    const BLOCK_BYTES: usize = 4 << 20;

    fn new(rows: usize) -> Self {
        Self {
            views: Vec::with_capacity(rows),
            full: Vec::new(),
            block: Vec::new(),
            is_utf8: true,
        }
    }

    fn extend(&mut self, texts: &[&[u8]]) -> Result<()> {
        let mut above = None;
        for &text in texts {
            let view = match above {
                Some((same, view)) if std::ptr::eq(same, text) => view,
                _ => self.view(text)?,
            };
            above = Some((text, view));
            self.views.push(view);
        }
        Ok(())
    }

    #[inline]
    fn view(&mut self, text: &[u8]) -> Result<u128> {
        self.is_utf8 &= text.is_ascii() || str::from_utf8(text).is_ok();
        if text.len() <= Self::INLINE_BYTES {
            return Ok(make_view(text, 0, 0));
        } else if i32::try_from(text.len()).is_err() {
            let message = "a symbol of 2 GiB does not fit a view of Arrow".to_owned();
            return Err(Failure::Own("LimitError", message));
        } else if !self.block.is_empty() && self.block.len() + text.len() > Self::BLOCK_BYTES {
            let next = Vec::with_capacity(Self::BLOCK_BYTES);
            self.full
                .push(Buffer::from_vec(mem::replace(&mut self.block, next)));
        }
        let view = make_view(text, self.full.len() as u32, self.block.len() as u32);
        self.block.extend_from_slice(text);
        Ok(view)
    }

    #[expect(
        unsafe_code,
        reason = "the checked constructors would read every row again"
    )]
    fn finish(mut self) -> ArrayRef {
        self.full.push(Buffer::from_vec(self.block));
        // SAFETY: `view` made each view from its text, and from the place where it then put that.
        let binary =
            unsafe { BinaryViewArray::new_unchecked(self.views.into(), self.full.into(), None) };
        match self.is_utf8 {
            // SAFETY: `view` has checked each text.
            true => Arc::new(unsafe { binary.to_string_view_unchecked() }),
            false => Arc::new(binary),
        }
    }
}

//! Reads a stream's columns in place, or a slice at a time where their type must be widened.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::types::*;
use arrow_array::{Array, ArrayReader, ArrayRef};
use arrow_schema::{ArrowError, DataType, Field};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use trielog::{Column, ColumnSink, Relation};

use super::CAPSULE_NAME;
use crate::errors::{Failure, Result};

/// The rows that are widened at a time, which then stay in the cache.
const SLICE_ROWS: usize = 8192;

pub struct Stream(FFI_ArrowArrayStream);

impl Stream {
    /// What messages call a stream.
    pub const NAME: &str = "the frame";

    #[expect(unsafe_code, reason = "the capsule holds a C struct")]
    pub fn take(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(CAPSULE_NAME))?;
        // SAFETY: by Arrow's PyCapsule interface, a capsule of this name holds a stream, which its
        // consumer moves out. This leaves a released one in its place.
        Ok(Self(unsafe {
            FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr())
        }))
    }

    pub fn pour(self, relation: &Relation, sink: &mut ColumnSink<'_>) -> Result<()> {
        let failed =
            |cause: ArrowError| Failure::fact(format!("cannot read {}: {cause}", Self::NAME));
        // A reader of record batches would take a row that is null for one of zeros.
        let reader = ArrayStreamReader::try_new(self.0).map_err(failed)?;
        let DataType::Struct(fields) = reader.field().data_type().clone() else {
            let message = format!("{} is a bare array, and has no columns", Self::NAME);
            return Err(Failure::fact(message));
        };
        let names = Vec::from_iter(fields.iter().map(|field| field.name().as_str()));
        let places = relation.match_columns(&names, Self::NAME)?;
        for batch in reader {
            let batch = batch.map_err(failed)?;
            let batch = batch.as_struct();
            if let Some(row) = first_null(batch).filter(|_| !places.is_empty()) {
                return Err(sink.misfit(0, row, "a null").into());
            }
            for start in (0..batch.len()).step_by(SLICE_ROWS) {
                let rows = SLICE_ROWS.min(batch.len() - start);
                let slice = |&place: &usize| batch.column(place).slice(start, rows);
                let arrays: Vec<ArrayRef> = places.iter().map(slice).collect();
                let columns = arrays.iter().enumerate().map(|(own, array)| {
                    column(&fields[places[own]], array)
                        .map_err(|(row, found)| sink.misfit(own, row, &found))
                });
                let columns = columns.collect::<std::result::Result<Vec<_>, _>>()?;
                sink.push(rows, &columns)?;
            }
        }
        Ok(())
    }
}

fn first_null(array: &dyn Array) -> Option<usize> {
    let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    nulls?.iter().position(|is_valid| !is_valid)
}

/// Fails with a row, and words for what is there.
fn column<'a>(
    field: &Field,
    array: &'a dyn Array,
) -> std::result::Result<Column<'a>, (usize, String)> {
    if let Some(row) = first_null(array) {
        return Err((row, "a null".to_owned()));
    }
    // What an extension stores is not what it means: a month or a boolean may be an integer.
    if let Some(name) = field.extension_type_name().filter(|&it| it != "arrow.json") {
        return Err((0, format!("a value of Arrow's type {name}")));
    }
    let column = match array.data_type() {
        DataType::Int64 => Some(Column::Numbers(borrow::<Int64Type>(array))),
        DataType::UInt64 => Some(Column::Unsigned(borrow::<UInt64Type>(array))),
        DataType::Float64 => Some(Column::Floats(borrow::<Float64Type>(array))),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            gather(
                dictionary.values(),
                dictionary.normalized_keys().into_iter(),
            )
        }
        _ => gather(array, 0..array.len()),
    };
    column.ok_or_else(|| (0, format!("a value of Arrow's type {}", array.data_type())))
}

fn borrow<T: ArrowPrimitiveType>(array: &dyn Array) -> Cow<'_, [T::Native]> {
    Cow::Borrowed(array.as_primitive::<T>().values())
}

/// The given `rows` of an array, unless facts have no such type.
fn gather(array: &dyn Array, rows: impl Iterator<Item = usize>) -> Option<Column<'_>> {
    macro_rules! widened {
        ($from:ty => $to:ty) => {{
            let values = array.as_primitive::<$from>().values();
            rows.map(|row| <$to>::from(values[row])).collect()
        }};
    }
    macro_rules! texts {
        ($array:expr) => {{
            let array = $array;
            Column::Texts(rows.map(|row| array.value(row).as_ref()).collect())
        }};
    }
    Some(match *array.data_type() {
        DataType::Int8 => Column::Numbers(widened!(Int8Type => i64)),
        DataType::Int16 => Column::Numbers(widened!(Int16Type => i64)),
        DataType::Int32 => Column::Numbers(widened!(Int32Type => i64)),
        DataType::Int64 => Column::Numbers(widened!(Int64Type => i64)),
        DataType::UInt8 => Column::Numbers(widened!(UInt8Type => i64)),
        DataType::UInt16 => Column::Numbers(widened!(UInt16Type => i64)),
        DataType::UInt32 => Column::Numbers(widened!(UInt32Type => i64)),
        DataType::UInt64 => Column::Unsigned(widened!(UInt64Type => u64)),
        DataType::Float16 => Column::Floats(widened!(Float16Type => f64)),
        DataType::Float32 => Column::Floats(widened!(Float32Type => f64)),
        DataType::Float64 => Column::Floats(widened!(Float64Type => f64)),
        DataType::Decimal32(_, scale) => {
            Column::Decimals(widened!(Decimal32Type => i128), scale.into())
        }
        DataType::Decimal64(_, scale) => {
            Column::Decimals(widened!(Decimal64Type => i128), scale.into())
        }
        DataType::Decimal128(_, scale) => {
            Column::Decimals(widened!(Decimal128Type => i128), scale.into())
        }
        DataType::Utf8 => texts!(array.as_string::<i32>()),
        DataType::LargeUtf8 => texts!(array.as_string::<i64>()),
        DataType::Utf8View => texts!(array.as_string_view()),
        DataType::Binary => texts!(array.as_binary::<i32>()),
        DataType::LargeBinary => texts!(array.as_binary::<i64>()),
        DataType::BinaryView => texts!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => texts!(array.as_fixed_size_binary()),
        _ => return None,
    })
}

//! The rows that Python passes for one relation.

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use trielog::{Column, ColumnSink, Relation, Value};

use crate::arrow::Stream;
use crate::errors::Result;
use crate::values::from_python;

/// The values that are converted between two looks for Ctrl-C.
const POLL_VALUES: usize = 1 << 16;

/// What `trielog._sources` makes of a user's data.
#[derive(FromPyObject)]
pub enum Passed<'py> {
    Stream(Bound<'py, PyCapsule>),
    /// What messages call them, the number of rows, and an iterable for each column of the relation.
    Columns(String, usize, Vec<Bound<'py, PyAny>>),
}

/// The same, in a form that needs no GIL.
pub struct Source {
    name: String,
    rows: Rows,
}

enum Rows {
    Stream(Stream),
    Columns(usize, Vec<Vec<Value>>),
    /// A column, a row, and words for an object there that is no value.
    Misfit(usize, usize, String),
}

impl Source {
    pub fn new(passed: Passed<'_>) -> PyResult<Self> {
        Ok(match passed {
            Passed::Stream(capsule) => Self {
                name: Stream::NAME.to_owned(),
                rows: Rows::Stream(Stream::take(&capsule)?),
            },
            Passed::Columns(name, count, columns) => Self {
                name,
                rows: convert(count, &columns)?,
            },
        })
    }

    /// What messages call it, and a closure that pushes its rows.
    pub fn into_filler(
        self,
        relation: &Relation,
    ) -> (String, impl FnOnce(&mut ColumnSink<'_>) -> Result<()>) {
        let fill = move |sink: &mut ColumnSink<'_>| match self.rows {
            Rows::Stream(stream) => stream.pour(relation, sink),
            Rows::Columns(count, columns) => {
                let columns = Vec::from_iter(columns.iter().map(|values| Column::Values(values)));
                Ok(sink.push(count, &columns)?)
            }
            Rows::Misfit(column, row, found) => Err(sink.misfit(column, row, &found).into()),
        };
        (self.name, fill)
    }
}

fn convert(count: usize, columns: &[Bound<'_, PyAny>]) -> PyResult<Rows> {
    let mut converted = Vec::new();
    for (column, objects) in columns.iter().enumerate() {
        let mut values = Vec::with_capacity(count);
        for (row, object) in objects.try_iter()?.enumerate() {
            if row % POLL_VALUES == 0 {
                objects.py().check_signals()?;
            }
            match from_python(&object?)? {
                Ok(value) => values.push(value),
                Err(found) => return Ok(Rows::Misfit(column, row, found)),
            }
        }
        converted.push(values);
    }
    Ok(Rows::Columns(count, converted))
}
